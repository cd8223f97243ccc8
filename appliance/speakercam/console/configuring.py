"""Console commands that read and change any setting."""

import re
from typing import Any

from speakercam.console.command import Command, Reply, Visit, one_of
from speakercam.errors import BadInput
from speakercam.settings import catalogue
from speakercam.settings.catalogue import as_text
from speakercam.settings.faults import doubts
from speakercam.settings.load import value_of
from speakercam.settings.schema import Settings
from speakercam.settings.text import MOST_BYTES, parse

AT_START = {"usb.name", "usb.audio_class", "picture.height_px"}  # the USB device describes these
GEOMETRY = {
    "array.mics_m",
    "array.channels",
    "camera.lens",
    "camera.hfov_deg",
    "camera.upside_down",
}


def _known(key: str) -> str:
    if not key:
        raise BadInput("name a setting; `get` lists them")
    if key.lower() not in catalogue.names():
        raise BadInput(catalogue.unknown(key, "`get` lists them"))
    return key.lower()


def listed(values: dict[str, Any]) -> Reply:
    lines = (f"{key} = {as_text(value)}" for key, value in values.items())
    return Reply("\n".join(lines), {"settings": values})


def _in_force(visit: Visit, before: Settings, reply: Reply) -> Reply:
    """Tell the loop of a change, and add to the reply what follows from it."""
    visit.front.update()
    now = visit.front.store.settings
    was = catalogue.values(before)
    changed = {key for key, value in catalogue.values(now).items() if value != was[key]}
    lines = [
        reply.text,
        "Takes effect after `save` and `reboot`."
        if changed & AT_START
        else "In force now; `save` keeps it.",
    ]
    warnings = [doubt for doubt in doubts(now) if doubt not in doubts(before)]
    if changed & GEOMETRY and now.calibration.moves and now.calibration == before.calibration:
        warnings.append("the calibration was made before this change: run `calibrate` again")
    lines += [f"Warning: {warning}" for warning in warnings]
    return Reply("\n".join(lines), reply.data | ({"warnings": warnings} if warnings else {}))


def change(visit: Visit, values: dict[str, Any]) -> Reply:
    store, before = visit.front.store, visit.front.store.settings
    store.change(values)
    names = (".".join(key.split(".")[:2]) for key in values)
    shown = {k: v for name in names for k, v in catalogue.values(store.settings, name).items()}
    return _in_force(visit, before, listed(shown))


def explain(visit: Visit, name: str) -> Reply:
    """A setting, with the default that this board has; or a whole section."""
    defaults = catalogue.values(visit.front.store.defaults, _known(name))
    entries = [catalogue.entries()[key]._replace(default=d) for key, d in defaults.items()]
    if name.lower() not in defaults:
        lines = (f"{entry.key}: {entry.help}" for entry in entries)
        return Reply("\n".join(lines), {"settings": [entry._asdict() for entry in entries]})
    (entry,) = entries
    allowed = f" Allowed: {entry.allowed}." * bool(entry.allowed)
    default = "unset" if entry.default is None else as_text(entry.default)
    return Reply(f"{entry.help}{allowed} Default: {default}.", entry._asdict())


def _get(visit: Visit, key: str) -> Reply:
    return listed(catalogue.values(visit.front.store.settings, key and _known(key)))


def _set(visit: Visit, text: str) -> Reply:
    name, value, *_ = *re.split(r"\s*[=:]\s*|\s+", text, maxsplit=1), ""
    key = _known(name)
    if not value:
        raise BadInput(f"give a value, as in `set {key} VALUE`, or use `unset {key}`")
    return change(visit, {key: value_of(key, value, key)})


def _unset(visit: Visit, key: str) -> Reply:
    return change(visit, {_known(key): None})


def save(visit: Visit, _: str = "") -> Reply:
    visit.front.store.save()
    overlay = visit.front.store.settings.picture.overlay
    return Reply("Saved." + " The overlay is on, and calls will show it." * overlay)


def _export(visit: Visit, what: str) -> Reply:
    text = visit.front.store.export(with_calibration=bool(one_of(what, "", "all")))
    return Reply(text.rstrip(), {"yaml": text}, wrapped=False)


def _import(visit: Visit, text: str) -> Reply:
    if not text:
        visit.terminal.say("Paste the settings, then a line with only a dot.")
        try:
            while len(text) <= MOST_BYTES and (line := visit.terminal.ask("")).strip() != ".":
                text += line + "\n"
        finally:
            if len(text) > MOST_BYTES:
                visit.terminal.drain()
    document, before = parse(text.encode(), "the pasted settings"), visit.front.store.settings
    if not document.value:
        raise BadInput("nothing was pasted, so nothing has changed")
    reply = Reply("Imported.")
    if undone := visit.front.store.replace(document):
        text = f"Imported. It lacks these, which are now unset:\n{listed(undone).text}"
        reply = Reply(text, {"unset": undone})
    return _in_force(visit, before, reply)


KEYS = list(catalogue.entries())
COMMANDS = [
    Command("get [KEY]", "Show settings: one, a section, or all", _get, False, KEYS),
    Command("set KEY VALUE", "Change a setting, at once", _set, True, KEYS),
    Command("unset KEY", "Return a setting to its default", _unset, True, KEYS),
    Command("save", "Keep the settings through a restart", save, True),
    Command(
        "export [all]",
        "Print settings for another box; all adds calibration",
        _export,
        False,
        ["all"],
    ),
    Command("import [YAML]", "Replace all the settings with pasted ones", _import, True),
]
