"""The schema as a flat list, for suggestions, help and the reference page."""

import difflib
from collections.abc import Iterator
from functools import cache, reduce
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

import yaml
from pydantic.fields import FieldInfo

from speakercam.settings.schema import Settings
from speakercam.settings.section import Section


class Entry(NamedTuple):
    key: str
    default: Any
    allowed: str
    help: str


def _form(kind: Any) -> str:
    """How a list or a mapping is typed, with N for each number."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is tuple:
        return f"[{', '.join('...' if part is ... else _form(part) for part in parts)}]"
    if origin is dict:
        return f"{{NAME: {_form(parts[1])}, ...}}"
    return "{...}" if isinstance(kind, type) and issubclass(kind, Section) else "N"


def _allowed(info: FieldInfo) -> str:
    kind: Any = info.annotation
    if type(None) in get_args(kind):
        kind = get_args(kind)[0]
    if get_origin(kind) is Annotated:
        return _allowed(FieldInfo.from_annotation(kind))
    if get_origin(kind) is Literal:
        return ", ".join(get_args(kind))
    if get_origin(kind) in (tuple, dict):
        return _form(kind)
    if kind is bool:
        return "true, false"
    low, high, step = (
        next((getattr(m, k) for m in info.metadata if hasattr(m, k)), None)
        for k in ("ge", "le", "multiple_of")
    )
    if low is None or high is None:
        return ""
    return ", ".join(map(str, range(low, high + 1, step))) if step else f"{low} to {high}"


def _walk(section: type[Section], prefix: str) -> Iterator[Entry]:
    for name, info in section.model_fields.items():
        if isinstance(info.default, Section):
            yield from _walk(type(info.default), f"{prefix}{name}.")
        else:
            yield Entry(prefix + name, info.default, _allowed(info), info.description or "")


@cache
def entries() -> dict[str, Entry]:
    return {entry.key: entry for entry in _walk(Settings, "")}


@cache
def names() -> tuple[str, ...]:
    """Of settings and of sections."""
    return tuple(dict.fromkeys([*entries(), *(key.partition(".")[0] for key in entries())]))


def values(settings: Settings, name: str = "") -> dict[str, Any]:
    """By dotted key: one setting, a section, or all."""
    tree = settings.model_dump(mode="json")
    keys = (key for key in entries() if f"{key}.".startswith(name and f"{name}."))
    return {key: reduce(dict.__getitem__, key.split("."), tree) for key in keys}


def nearest(key: str) -> str | None:
    """The setting or section that a mistyped, misplaced or shortened key most likely means."""
    key, known = key.lower(), names()
    last = key.rpartition(".")[2]
    misplaced = [k for k in known if k.rpartition(".")[2] == last]
    shortened = [k for k in known if len(last) > 2 and last in k]
    return next(iter(misplaced or difflib.get_close_matches(key, known, 1, 0.6) or shortened), None)


def unknown(key: str, otherwise: str) -> str:
    guess = nearest(key)
    return f"{key!r:.60} is not a setting. " + (f"Did you mean {guess}?" if guess else otherwise)


def as_text(value: Any) -> str:
    """One value on one line, as it is typed."""
    text = yaml.safe_dump([value], default_flow_style=True, width=10**6, allow_unicode=True)
    return text.strip()[1:-1]
