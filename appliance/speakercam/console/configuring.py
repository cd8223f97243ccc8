"""Console commands that read and change settings."""

from functools import reduce
from typing import Any, get_args

from speakercam.console.command import Command, Reply, Visit, one_of
from speakercam.errors import BadInput
from speakercam.settings import catalogue
from speakercam.settings.catalogue import as_text
from speakercam.settings.schema import Mode
from speakercam.settings.text import MOST_BYTES, parse

UNSAVED = "In force now; `save` keeps it."


def _known(key: str, sections: bool = False) -> str:
    if key.lower() in (catalogue.names() if sections else catalogue.entries()):
        return key.lower()
    guess = catalogue.nearest(key)
    raise BadInput(
        f"{key!r:.60} is not a setting. "
        + (f"Did you mean {guess}?" if guess else "`get` lists them")
    )


def _values(visit: Visit, prefix: str) -> dict[str, Any]:
    tree = visit.front.store.settings.model_dump(mode="json")
    keys = (key for key in catalogue.entries() if f"{key}.".startswith(prefix and f"{prefix}."))
    return {key: reduce(dict.__getitem__, key.split("."), tree) for key in keys}


def _listed(values: dict[str, Any], note: str = "") -> Reply:
    lines = [f"{key} = {as_text(value)}" for key, value in values.items()]
    return Reply("\n".join([*lines, *filter(None, [note])]), {"settings": values})


def change(visit: Visit, values: dict[str, Any]) -> Reply:
    visit.front.store.change(values)
    visit.front.update()
    later = (
        "Takes effect after `save` and `reboot`."
        if {"usb.name", "usb.audio_class"} & set(values)
        else UNSAVED
    )
    shown = (".".join(key.split(".")[:2]) for key in values)
    return _listed({k: v for key in shown for k, v in _values(visit, key).items()}, later)


def _get(visit: Visit, key: str) -> Reply:
    return _listed(_values(visit, key and _known(key, sections=True)))


def _set(visit: Visit, text: str) -> Reply:
    first = text.replace("=", " ").split()[:1] or [""]
    key, value = (
        _known(first[0], sections=True),
        text.removeprefix(first[0]).strip().removeprefix("=").strip(),
    )
    if not value:
        raise BadInput(f"give a value, as in `set {key} VALUE`, or use `unset {key}`")
    entry = catalogue.entries().get(key)
    is_text = entry and isinstance(entry.default, str) and value[0] not in "'\"\u2018\u201c"
    return change(
        visit, {key: value if is_text else parse(value.encode(), key).value}
    )  # "Room #2" is a name


def _unset(visit: Visit, key: str) -> Reply:
    return change(visit, {_known(key, sections=True): None})


def _save(visit: Visit, _: str) -> Reply:
    visit.front.store.save()
    return Reply("Saved.")


def _export(visit: Visit, what: str) -> Reply:
    text = visit.front.store.export(with_calibration=bool(one_of(what, "", "all")))
    return Reply(text.rstrip(), {"yaml": text})


def _import(visit: Visit, text: str) -> Reply:
    if not text:
        visit.terminal.say("Paste the settings, then a line with only a dot.")
        try:
            while len(text) <= MOST_BYTES and (line := visit.terminal.ask("")).strip() != ".":
                text += line + "\n"
        finally:
            if len(text) > MOST_BYTES:
                visit.terminal.drain()
    document = parse(text.encode(), "the pasted settings")
    if not document.value:
        raise BadInput("nothing was pasted, so nothing has changed")
    visit.front.store.replace(document)
    visit.front.update()
    return Reply(f"Imported. {UNSAVED}")


def _mode(visit: Visit, text: str) -> Reply:
    mode, _, preset = text.partition(" ")
    chosen = {"director.mode": one_of(mode, *get_args(Mode))}
    return change(visit, chosen | ({"director.preset": preset.strip()} if preset else {}))


def _overlay(visit: Visit, state: str) -> Reply:
    return change(visit, {"picture.overlay": one_of(state, "on", "off") == "on"})


def _preset(visit: Visit, text: str) -> Reply:
    name, *view = text.split() or [""]
    if (len(view) != 3 and view != ["remove"]) or "." in name:
        raise BadInput(
            "write `preset NAME RIGHT UP ZOOM`, in degrees and times, or `preset NAME remove`"
        )
    return change(visit, {f"room.presets.{name}": view if len(view) == 3 else None})


def _zone(visit: Visit, text: str) -> Reply:
    action, *numbers = text.split() or [""]
    zones: list[Any] = list(visit.front.store.settings.room.ignore_deg)
    people = {str(p["id"]): p for p in visit.front.link.status.get("people", ())}
    if one_of(action, "add", "face", "remove") == "add" and len(numbers) in (2, 4):
        zones.append([*numbers, -90, 90][:4])
    elif action == "face" and len(numbers) == 1 and (face := people.get(numbers[0])):
        half = round(30 / face["distance_m"])  # half a metre each way
        azimuth, elevation = face["azimuth_deg"], face["elevation_deg"]
        zones.append(
            [
                (azimuth - half) % 360,
                (azimuth + half) % 360,
                max(elevation - half // 2, -90),
                min(elevation + half // 2 + 1, 90),
            ]
        )
    elif action == "remove" and numbers in ([str(n + 1)] for n in range(len(zones))):
        del zones[int(numbers[0]) - 1]
    else:
        raise BadInput(
            "write `zone add RIGHT LEFT [LOW HIGH]` in degrees, `zone face ID` for a face that "
            f"`status` lists, or `zone remove N` (there are {len(zones)})"
        )
    return change(visit, {"room.ignore_deg": zones})


def _keys(_: Visit) -> list[str]:
    return list(catalogue.entries())


COMMANDS = [
    Command("get [KEY]", "Show settings: one, a section, or all", _get, False, _keys),
    Command("set KEY VALUE", "Change a setting, at once", _set, True, _keys),
    Command("unset KEY", "Return a setting to its default", _unset, True, _keys),
    Command("save", "Keep the settings through a restart", _save, True),
    Command(
        "export [all]",
        "Print settings for another box; all adds calibration",
        _export,
        False,
        lambda _: ["all"],
    ),
    Command("import [YAML]", "Replace the settings with pasted ones", _import, True),
    Command(
        "mode MODE [PRESET]",
        "speaker, group, grid, strip, inset, planes, presenter...",
        _mode,
        True,
        lambda _: [*get_args(Mode)],
    ),
    Command("preset NAME ...", "Define a fixed view: RIGHT UP ZOOM, or remove", _preset, True),
    Command(
        "overlay on|off",
        "Draw what the box sees on the picture",
        _overlay,
        True,
        lambda _: ["on", "off"],
    ),
    Command(
        "zone add|face|remove",
        "Ignore faces on a screen, poster or glass wall",
        _zone,
        True,
        lambda _: ["add", "face", "remove"],
    ),
]
