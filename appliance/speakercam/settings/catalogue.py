"""The schema as a flat list, for suggestions, help and the reference page."""

import difflib
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NamedTuple, get_args, get_origin

import yaml
from pydantic.fields import FieldInfo

from speakercam.settings.schema import Settings
from speakercam.settings.section import Section


class Entry(NamedTuple):
    key: str
    default: Any
    allowed: str
    help: str


def _allowed(info: FieldInfo) -> str:
    if get_origin(info.annotation) is Literal:
        return ", ".join(get_args(info.annotation))
    if info.annotation is bool:
        return "true, false"
    low, high = (
        next((getattr(m, k) for m in info.metadata if hasattr(m, k)), None) for k in ("ge", "le")
    )
    return "" if low is None or high is None else f"{low:g} to {high:g}"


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


def nearest(key: str) -> str | None:
    """The setting or section that a mistyped or misplaced key most likely means."""
    key, known = key.lower(), names()
    misplaced = [k for k in known if k.rpartition(".")[2] == key.rpartition(".")[2]]
    return next(iter(misplaced or difflib.get_close_matches(key, known, 1, 0.6)), None)


def as_text(value: Any) -> str:
    """One value on one line, as it is typed."""
    text = yaml.safe_dump([value], default_flow_style=True, width=10**6, allow_unicode=True)
    return text.strip()[1:-1]
