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
from speakercam.settings.load import Tree, dump, load, merge, read_document, tree_of, validate
from speakercam.settings.schema import Settings
from speakercam.settings.text import Document

log = logging.getLogger(__name__)


def _own(settings: Settings) -> Tree:
    return settings.model_dump(mode="json", exclude_unset=True, exclude={"version"})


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
                self._saved = self._checked(tree_of(document := read_document(path)), document)
                break
            except BadInput as error:
                self.problem = self.problem or f"{error}. The last good settings are in force"
                log.error("%s", error)
        else:
            if self.problem and (known := self._salvage()):
                self._saved = known
                self.problem = self.problem.replace("The last good", "The other")
        self._own, self.settings, self._unreadable = self._saved, Settings(), bool(self.problem)
        self._adopt(_own(load(None, overrides, self._saved)))

    @property
    def unsaved(self) -> bool:
        return self._own != self._saved

    def _checked(self, tree: Tree, document: Document) -> Tree:
        validate(merge(self._base, tree), document)
        return {key: value for key, value in _own(validate(tree, document)).items() if value != {}}

    def _salvage(self) -> Tree:
        """After a roll-back, both copies may hold what only the newer release knew. The rest stands."""
        with suppress(BadInput):
            tree = tree_of(document := read_document(self._spare))
            return self._checked(_acceptable(tree), document)
        return {}

    def _adopt(self, tree: Tree, document: Document | None = None) -> None:
        document = document or Document("")
        self._own = self._checked(tree, document)
        self.settings = validate(merge(self._base, self._own), document)

    def change(self, values: Mapping[str, Any]) -> None:
        """Set dotted keys, all or none; None returns one to its default."""
        with self._lock:
            self._adopt(merge(self._own, dict(values)))

    def export(self, with_calibration: bool) -> str:
        tree = {
            key: value
            for key, value in self._own.items()
            if with_calibration or key != "calibration"
        }
        return dump(Settings.model_validate(tree))

    def replace(self, document: Document) -> None:
        """Take a whole file. This box keeps its calibration unless the file has one."""
        with self._lock:
            self._adopt(
                {"calibration": self._own.get("calibration"), **tree_of(document)}, document
            )

    def _write(self, tree: Tree) -> None:
        text = dump(Settings.model_validate(tree)).encode()
        self.folder.mkdir(parents=True, exist_ok=True)
        if (
            self._unreadable and self._file.exists()
        ):  # it may be from a newer release, or nearly right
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
            trying_another_array = self._own.get("array") != self._saved.get("array")
            self.change({"calibration": found})
            saved = merge(self._saved, {"calibration": self._own["calibration"]})
            if saved != self._saved and not self._unreadable and not trying_another_array:
                self._write(saved)

    def reset(self) -> None:
        with self._lock:
            self._adopt({})
            self.save()
            (self.folder / "settings.unreadable.yaml").unlink(missing_ok=True)

    def provision(self, path: Path, save: bool = True) -> None:
        """Take a file from the card, once: later changes at the console outlast a restart."""
        # Notepad and TextEdit add .txt unasked, and Windows then hides it.
        found = next((p for p in (path, path.with_name(path.name + ".txt")) if p.is_file()), None)
        taken = self.folder / "provisioned.sha256"
        try:
            document = found and read_document(found)
            digest = hashlib.sha256(repr(document and document.value).encode()).hexdigest()
            if document and not (taken.exists() and taken.read_text() == digest):
                self.replace(document)
                if save:
                    self.save()
                    with replacing(taken) as draft:
                        draft.write_text(digest)
        except (BadInput, OSError) as error:
            self.problem = f"{error}. That file was not taken"
            log.error("%s", error)
