"""The box's settings: those in force, those saved, and the last good copy."""

import hashlib
import logging
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from speakercam.errors import BadInput
from speakercam.output_file import replacing
from speakercam.settings import catalogue
from speakercam.settings.load import (
    Tree,
    as_file,
    given,
    merge,
    overridden,
    read_document,
    tree_of,
    validate,
)
from speakercam.settings.schema import Settings
from speakercam.settings.text import Document

MEASURED = {"mirrored", "rotation_deg", "offset_m"}  # of `calibration`: each box has its own
CALIBRATED_FOR = "array", "camera", "head"
# Windows hides a file's ending, and Notepad and TextEdit add .txt unasked.
CARD_SUFFIXES = ".yaml", ".yaml.txt", ".yml", ".yml.txt", ".txt"
log = logging.getLogger(__name__)


def _flat(own: Tree) -> Tree:
    return {f"{name}.{key}": value for name, part in own.items() for key, value in part.items()}


def _acceptable(tree: Tree) -> Tree:
    """Without each setting that this release refuses."""
    while True:
        try:
            Settings.model_validate(tree)
        except ValidationError as failure:
            holder, name, inner = None, "", tree
            for part in failure.errors()[0]["loc"]:
                if not (isinstance(inner, dict) and str(part) in inner):
                    break
                holder, name, inner = inner, str(part), inner[str(part)]
            if holder is not None:
                del holder[name]
                continue
        return tree


class Store:
    """Only the owner's own choices are saved, so that a new release's better defaults reach them."""

    def __init__(self, folder: Path, base: Tree, overrides: Iterable[str] = ()) -> None:
        """`base` holds the board's defaults. `overrides` are in force from the start, unsaved."""
        self.folder, self._base, self._lock = folder, base, threading.RLock()
        self._file, self._spare = folder / "settings.yaml", folder / "settings.last-good.yaml"
        self.problem: str | None = None
        self._saved: Tree = {}
        for path in (p for p in (self._file, self._spare) if p.exists()):
            try:
                self._saved, _ = self._checked(tree_of(document := read_document(path)), document)
                break
            except BadInput as error:
                self.problem = self.problem or f"{error}. The last good settings are in force"
                log.error("%s", error)
        else:
            if self.problem and (known := self._salvage()):
                self._saved = known
                self.problem = self.problem.replace("The last good", "The other")
        tree, keys = overridden(self._saved, overrides)
        self._own, self.settings = self._checked(tree, Document("settings"), keys)
        self._unreadable = bool(self.problem)

    @property
    def defaults(self) -> Settings:
        return validate(self._base, Document(""))

    @property
    def unsaved(self) -> bool:
        return self._own != self._saved

    def _checked(
        self, tree: Tree, document: Document, keys: Iterable[str] = ()
    ) -> tuple[Tree, Settings]:
        """The owner's choices as plain values, and all the settings that follow from them."""
        tree = given(tree)
        settings = validate(merge(self._base, tree), document, keys)
        sections = settings.model_dump(mode="json", exclude_unset=True, exclude={"version"})
        own = {
            name: {key: value for key, value in section.items() if key in tree[name]}
            for name, section in sections.items()
            if tree.get(name)
        }
        return own, settings

    def _salvage(self) -> Tree:
        """After a roll-back, both copies may hold what only the newer release knew. The rest stands."""
        with suppress(BadInput):
            tree = tree_of(document := read_document(self._spare))
            return self._checked(_acceptable(tree), document)[0]
        return {}

    def change(self, values: Mapping[str, Any]) -> None:
        """Set dotted keys, all or none; None returns one to its default."""
        with self._lock:
            self._own, self.settings = self._checked(merge(self._own, dict(values)), Document(""))

    def export(self, with_calibration: bool) -> str:
        forgotten = {} if with_calibration else {"calibration": dict.fromkeys(MEASURED)}
        return as_file(self._checked(merge(self._own, forgotten), Document(""))[0])

    def replace(self, document: Document) -> Tree:
        """Take a whole file, and return the choices that it has undone, by dotted key.

        This box keeps its calibration unless the file has one.
        """
        with self._lock:
            before, tree = _flat(self._own), given(tree_of(document))
            if not any(key in tree.get("calibration", ()) for key in MEASURED):
                kept = {key: before.get(f"calibration.{key}") for key in MEASURED}
                tree = merge({"calibration": kept}, tree)
            self._own, self.settings = self._checked(tree, document)
            return {key: value for key, value in before.items() if key not in _flat(self._own)}

    def _write(self, tree: Tree) -> None:
        text = as_file(tree).encode()
        self.folder.mkdir(parents=True, exist_ok=True)
        if self._unreadable and self._file.exists():  # it may be a newer release's, or nearly right
            with replacing(self.folder / "settings.unreadable.yaml") as draft:
                draft.write_bytes(self._file.read_bytes())
        for path in (self._file, self._spare):
            with replacing(path) as draft:
                draft.write_bytes(text)
        self._saved, self.problem, self._unreadable = tree, None, False

    def save(self) -> None:
        with self._lock:
            self._write(self._own)

    def keep_calibration(self, found: Tree) -> None:
        """Put a calibration in force and save it, without saving what someone is only trying out."""
        with self._lock:
            trying = any(self._own.get(k) != self._saved.get(k) for k in CALIBRATED_FOR)
            self.change({"calibration": found})
            saved = merge(self._saved, {"calibration": self._own["calibration"]})
            if saved != self._saved and not self._unreadable and not trying:
                self._write(saved)

    def reset(self) -> None:
        with self._lock:
            self._own, self.settings = {}, self.defaults
            self.save()
            (self.folder / "settings.unreadable.yaml").unlink(missing_ok=True)

    def provision(self, path: Path, save: bool = True) -> None:
        """Take a file from the card, once: later changes at the console outlast a restart."""
        found = next(
            (p for p in (path, *map(path.with_suffix, CARD_SUFFIXES)) if p.is_file()), None
        )
        taken = self.folder / "provisioned.sha256"
        try:
            document = found and read_document(found)
            digest = hashlib.sha256(repr(document and document.value).encode()).hexdigest().encode()
            if document and not (taken.exists() and taken.read_bytes() == digest):
                for key, value in self.replace(document).items():
                    log.info("%s has unset %s, which was %s", found, key, catalogue.as_text(value))
                if save:
                    self.save()
                    with replacing(taken) as draft:
                        draft.write_bytes(digest)
        except (BadInput, OSError) as error:
            self.problem = f"{error}. That file was not taken"
            log.error("%s", error)
