"""From a file and KEY=VALUE overrides to checked settings, or to one message that says why not."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from speakercam.errors import BadInput
from speakercam.settings import catalogue
from speakercam.settings.schema import FORMAT_VERSION, Settings
from speakercam.settings.text import MOST_BYTES, Document, KeyPath, parse

DECIMAL_COMMA = "write decimals with a point, not a comma"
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


def put(tree: Tree, key: str, value: Any) -> Tree:
    """A copy of the tree with a dotted key set."""
    name, _, rest = key.partition(".")
    if rest:
        inner = tree.get(name)
        value = put(inner if isinstance(inner, dict) else {}, rest, value)
    return {**tree, name: value}


def _given(tree: Tree, prefix: str = "") -> Tree:
    """Without the settings left empty, which take their defaults. An unknown key stays, to be named."""
    known = catalogue.names()
    return {
        key: _given(value, f"{prefix}{key}.") if isinstance(value, dict) else value
        for key, value in tree.items()
        if value is not None or not (prefix + key in known or prefix == "room.presets.")
    }


def merge(tree: Tree, over: Tree) -> Tree:
    for key, value in over.items():
        inner = tree.get(key)
        if isinstance(value, dict):
            value = merge(inner if isinstance(inner, dict) else {}, value)
        tree = put(tree, key, value)
    return tree


def _explain(error: ErrorDetails) -> str:
    path, value, kind = error["loc"], error["input"], error["type"]
    key = ".".join(part for part in path if isinstance(part, str))
    if kind == "extra_forbidden":
        if str(path[-1]).isdigit():
            return f"{key.rpartition('.')[0]}: {DECIMAL_COMMA}"
        guess = catalogue.nearest(key)
        return f"{key!r} is not a setting. " + (
            f"Did you mean {guess}?" if guess else "See docs/settings.md"
        )
    if kind == "value_error":
        return f"{key}: {error['msg'].removeprefix('Value error, ')}".removeprefix(": ")
    if kind == "missing" and isinstance(path[-1], str):
        return f"{key} is missing: add it"
    if kind == "string_pattern_mismatch":
        return f"{key} is {value!r:.60}, which is too long or has characters it cannot: use a plain name"
    if kind == "model_type":
        return f"{key} is a section: put its settings under it, indented, as `name: value`"
    if key == "array.mics_m" and len(path) > 2 and kind in ("missing", "too_long", "tuple_type"):
        return f"{key}: each position is three numbers, [x, y, z]; {DECIMAL_COMMA}"
    if isinstance(value, str) and re.fullmatch(r"[-+]?\d+,\d+", value) and kind.endswith("parsing"):
        return f"{key} is {value}: {DECIMAL_COMMA}"
    entry = catalogue.entries().get(key)
    problem = "input should be a list, as in [1, 2]" if kind == "tuple_type" else error["msg"]
    allowed = f" ({entry.allowed})" if entry and entry.allowed and kind != "literal_error" else ""
    return f"{key} is {value!r:.60}: {problem[0].lower()}{problem[1:]}{allowed}"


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


def validate(tree: Tree, document: Document, overridden: Iterable[str] = ()) -> Settings:
    """`document` is where the tree came from, apart from the `overridden` keys."""
    try:
        return Settings.model_validate(_given(tree))
    except ValidationError as failure:
        error = failure.errors()[0]
        key = ".".join(map(str, error["loc"])) + "."
        mine = [k for k in overridden if key.startswith(k + ".") or k.startswith(key)]
        where = f"--set {mine[-1]}" if mine else _find(document, error["loc"])
        raise BadInput(f"{where}: {_explain(error)}" if where else _explain(error)) from None


def load(path: Path | None, overrides: Iterable[str] = (), base: Tree | None = None) -> Settings:
    document = read_document(path) if path else Document("settings")
    tree, keys = merge(base or {}, tree_of(document)), []
    for override in overrides:
        key, equals, text = (part.strip() for part in override.partition("="))
        if not equals or not key:
            raise BadInput(f"--set {override}: write KEY=VALUE, such as detector.model=tiny")
        tree = merge(tree, {key: parse(text.encode(errors="replace"), f"--set {key}").value})
        keys.append(key)
    return validate(tree, document, keys)


def dump(settings: Settings, everything: bool = False) -> str:
    """As a settings file: those that were given, or all of them."""
    values = settings.model_dump(mode="json", exclude_unset=not everything)
    tree = {**values, "version": FORMAT_VERSION}
    return yaml.dump({"version": None, **tree}, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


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
