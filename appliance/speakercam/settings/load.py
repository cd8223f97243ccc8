"""From a file and KEY=VALUE overrides to checked settings, or to one message that says why not."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from speakercam.errors import BadInput
from speakercam.settings import catalogue
from speakercam.settings.faults import explain
from speakercam.settings.schema import FORMAT_VERSION, Settings
from speakercam.settings.text import MOST_BYTES, NOTHING, Document, KeyPath, parse

Tree = dict[str, Any]


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            document = parse(file.read(MOST_BYTES + 1), str(path))
    except OSError as error:
        raise BadInput(
            f"cannot read {path}: {error.strerror}. Give the path of a settings file"
        ) from error
    if document.value is None:  # as a failed copy leaves it; defaults in its place would hide that
        raise BadInput(
            f"{path} is empty: copy it again, or write `version: 1` in it for all the defaults"
        )
    return document


def _put(tree: Tree, key: str, value: Any) -> Tree:
    """A copy of the tree with a dotted key set."""
    name, _, rest = key.partition(".")
    if rest:
        inner = tree.get(name)
        value = _put(inner if isinstance(inner, dict) else {}, rest, value)
    return {**tree, name: value}


def given(tree: Tree, prefix: str = "") -> Tree:
    """Without the settings left empty, which take their defaults. An unknown key stays, to be named."""
    known = catalogue.names()
    return {
        key: given(value, f"{prefix}{key}.") if isinstance(value, dict) else value
        for key, value in tree.items()
        if value is not None or not (prefix + key in known or prefix == "room.presets.")
    }


def merge(tree: Tree, over: Tree) -> Tree:
    for key, value in over.items():
        inner = tree.get(key)
        if isinstance(value, dict):
            value = merge(inner if isinstance(inner, dict) else {}, value)
        tree = _put(tree, key, value)
    return tree


def tree_of(document: Document) -> Tree:
    if not isinstance(document.value, dict | None):
        raise document.fault(document.lines[()], "expected settings, written as `name: value`")
    tree = merge({}, document.value or {})
    version = str(tree.get("version", ""))
    if version.isdecimal() and float(version) > FORMAT_VERSION:
        raise BadInput(
            f"{document.source} has format version {version:.9}, and this release reads up to "
            f"{FORMAT_VERSION}: update speakercam"
        )
    return tree


def _find(document: Document, path: KeyPath) -> str:
    while path not in document.lines and path:
        path = path[:-1]
    return f"{document.source}, line {document.lines[path]}" if path else document.source


def validate(tree: Tree, document: Document, keys: Iterable[str] = ()) -> Settings:
    """`document` is where the tree came from, apart from the `keys` that --set gave."""
    try:
        return Settings.model_validate(given(tree))
    except ValidationError as failure:
        error = failure.errors()[0]
        key = ".".join(map(str, error["loc"])) + "."
        mine = [k for k in keys if key.startswith(k + ".") or k.startswith(key)]
        where = f"--set {mine[-1]}" if mine else _find(document, error["loc"])
        raise BadInput(f"{where}: {explain(error)}" if where else explain(error)) from None


def value_of(key: str, text: str, source: str) -> Any:
    """Of text typed after a key. For a name, it is taken as it stands: "Room #2" has no comment."""
    entry = catalogue.entries().get(key)
    is_name = entry and isinstance(entry.default, str) and text.lower() not in NOTHING
    if is_name and text[0] not in "'\"\u2018\u201c":
        return text.encode(errors="replace").decode()
    return parse(text.encode(errors="replace"), source).value


def overridden(tree: Tree, overrides: Iterable[str]) -> tuple[Tree, list[str]]:
    """With each KEY=VALUE in turn; and the keys."""
    keys = []
    for override in overrides:
        key, equals, text = (part.strip() for part in override.partition("="))
        if not equals or not key:
            raise BadInput(f"--set {override}: write KEY=VALUE, such as detector.model=tiny")
        tree = merge(tree, {key: value_of(key, text, f"--set {key}")})
        keys.append(key)
    return tree, keys


def load(path: Path | None, overrides: Iterable[str] = (), base: Tree | None = None) -> Settings:
    document = read_document(path) if path else Document("settings")
    tree, keys = overridden(merge(base or {}, tree_of(document)), overrides)
    return validate(tree, document, keys)


def as_file(tree: Tree) -> str:
    tree = {"version": None, **tree} | {"version": FORMAT_VERSION}
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def dump(settings: Settings, everything: bool = False) -> str:
    """As a settings file: those that were given, or all of them."""
    return as_file(settings.model_dump(mode="json", exclude_unset=not everything))


class _Dumper(yaml.SafeDumper):
    def represent_list(self, data: Any) -> yaml.SequenceNode:
        flat = not any(isinstance(item, list | dict) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=flat)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar(
            "tag:yaml.org,2002:str", data, "'" if data.lower() == "none" else None
        )


_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_representer(str, _Dumper.represent_str)
