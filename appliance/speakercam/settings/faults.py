"""What is wrong with some settings, and the cure, in an installer's words."""

import re

from pydantic_core import ErrorDetails

from speakercam.settings import catalogue
from speakercam.settings.schema import Settings

DECIMAL_COMMA = "write decimals with a point, not a comma"
MISSHAPEN = "missing", "too_long", "tuple_type", "dict_type", "model_type"


def explain(error: ErrorDetails) -> str:
    path, value, kind = error["loc"], error["input"], error["type"]
    key = ".".join(part for part in path if isinstance(part, str) and part != "[key]")
    entry = catalogue.entries().get(".".join(key.split(".")[:2]))
    if kind == "extra_forbidden":
        if str(path[-1]).isdigit():
            return f"{key.rpartition('.')[0]}: {DECIMAL_COMMA}"
        return catalogue.unknown(key, "See docs/settings.md")
    if kind == "value_error":
        return f"{key}: {error['msg'].removeprefix('Value error, ')}".removeprefix(": ")
    if kind == "missing" and isinstance(path[-1], str):
        return f"{key} is missing: add it"
    if kind == "string_pattern_mismatch":
        return f"{key} is {value!r:.60}, which is too long or has characters it cannot: use a plain name"
    if kind == "model_type" and not entry:
        return f"{key} is a section: put its settings under it, indented, as `name: value`"
    if kind in MISSHAPEN and entry:
        excess = f", with at most {error['ctx']['max_length']} in a list" if "long" in kind else ""
        comma = f"; {DECIMAL_COMMA}" * (kind == "too_long")
        return f"write {entry.key} as {entry.allowed}{excess}{comma}. {entry.help}"
    if isinstance(value, str) and re.fullmatch(r"[-+]?\d+,\d+", value) and kind.endswith("parsing"):
        return f"{key} is {value}: {DECIMAL_COMMA}"
    problem = {
        "float_parsing": "write a plain number, with no unit",
        "int_parsing": "write a whole number, with no unit",
        "bool_parsing": "write yes or no",
        "multiple_of": "write one of these",
    }.get(kind, error["msg"][0].lower() + error["msg"][1:])
    if entry and entry.allowed.startswith(("[", "{")):
        return f"{key} has {value!r:.60}: {problem}. {entry.help}"
    allowed = f" ({entry.allowed})" if entry and entry.allowed and kind != "literal_error" else ""
    return f"{key} is {value!r:.60}: {problem}{allowed}"


def doubts(settings: Settings) -> list[str]:
    """What is allowed, and so cannot be refused, but is seldom meant."""
    found = []
    for key, zones in (("room", settings.room.ignore_deg), ("sound", settings.sound.ignore_deg)):
        for right, left, *_ in zones:
            if (width_deg := (left - right) % 360) > 180:
                found.append(
                    f"{key}.ignore_deg from {right:g} to {left:g} goes the long way round, and covers "
                    f"{width_deg:g} degrees. For the {360 - width_deg:g} between them, put {left:g} first"
                )
    pins = [pin for pin in settings.panel.model_dump().values() if pin]
    for pin in sorted({pin for pin in pins if pins.count(pin) > 1}):
        found.append(f"panel has GPIO {pin} twice, so a light or button is dead: give each its own")
    return found
