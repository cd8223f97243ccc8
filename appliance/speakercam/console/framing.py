"""Console commands for what the picture shows: modes, presets, the overlay and zones."""

from typing import Any, get_args

from speakercam.console.command import Command, Reply, Visit, first_word, one_of
from speakercam.console.configuring import change
from speakercam.errors import BadInput
from speakercam.settings.schema import Mode

ZONE_ACTIONS = "add", "face", "remove"
ZONE_USAGE = (
    "write `zone add RIGHT LEFT [LOW HIGH]` in degrees (90 is straight ahead, and 60 is to the "
    "right), `zone face ID` or `zone remove N`"
)


def _words(text: str) -> list[str]:
    return text.replace(", ", " ").split()


def _mode(visit: Visit, text: str) -> Reply:
    mode, preset = first_word(text)
    chosen = {"director.mode": one_of(mode, *get_args(Mode))}
    return change(visit, chosen | ({"director.preset": preset} if preset else {}))


def _overlay(visit: Visit, state: str) -> Reply:
    return change(visit, {"picture.overlay": one_of(state, "on", "off") == "on"})


def _preset(visit: Visit, text: str) -> Reply:
    name, *view = _words(text) or [""]
    room = visit.front.store.settings.room
    if (len(view) != 3 and view != ["remove"]) or "." in name:
        raise BadInput(
            "write `preset NAME RIGHT UP ZOOM`, in degrees and times, or `preset NAME remove`"
        )
    if len(view) == 3:
        return change(visit, {f"room.presets.{name}": view})
    if name not in room.presets:
        raise BadInput(f"there is no preset {name!r:.40}: `get room.presets` lists them")
    values: dict[str, Any] = {f"room.presets.{name}": None}
    director = visit.front.store.settings.director
    if director.preset == name and director.mode != "preset":  # left from when it was last shown
        values["director.preset"] = None
    return change(visit, values)


def _around_face(visit: Visit, number: str) -> list[int]:
    people = {str(p["id"]): p for p in visit.front.link.status.get("people", ())}
    if not (face := people.get(number)):
        raise BadInput(
            f"face {number:.9} is not in view: open the laptop's camera preview, which keeps the "
            "camera on, and take an id from `status`"
        )
    half = round(30 / max(face["distance_m"], 0.5))  # half a metre each way
    azimuth, elevation = face["azimuth_deg"], face["elevation_deg"]
    return [
        (azimuth - half) % 360,
        (azimuth + half) % 360,
        max(elevation - half // 2, -90),
        min(elevation + half // 2 + 1, 90),
    ]


def _zone(visit: Visit, text: str) -> Reply:
    zones: list[Any] = list(visit.front.store.settings.room.ignore_deg)
    if not text:
        row = "{}: azimuth {:g} to {:g}, elevation {:g} to {:g}"
        lines = [row.format(number, *zone) for number, zone in enumerate(zones, 1)]
        return Reply("\n".join(lines) or f"There are no zones: {ZONE_USAGE}.", {"zones": zones})
    word, *numbers = _words(text) or [""]
    action = one_of(word, *ZONE_ACTIONS)
    if action == "add" and len(numbers) in (2, 4):
        zones.append([*numbers, -90, 90][:4])
    elif action == "add" or len(numbers) != 1:
        raise BadInput(ZONE_USAGE)
    elif action == "face":
        zones.append(_around_face(visit, numbers[0]))
    elif numbers[0] in map(str, range(1, len(zones) + 1)):
        del zones[int(numbers[0]) - 1]
    else:
        raise BadInput(f"there is no zone {numbers[0]:.9}: `zone` alone lists them")
    return change(visit, {"room.ignore_deg": zones})


COMMANDS = [
    Command(
        "mode MODE [PRESET]",
        "speaker, group, grid, strip, inset, planes, presenter...",
        _mode,
        True,
        get_args(Mode),
    ),
    Command("preset NAME ...", "Define a fixed view: RIGHT UP ZOOM, or remove", _preset, True),
    Command(
        "overlay on|off", "Draw what the box sees on the picture", _overlay, True, ("on", "off")
    ),
    Command(
        "zone [ACTION ...]",
        "Ignore faces on a screen or poster: add, face, remove",
        _zone,
        True,
        ZONE_ACTIONS,
    ),
]
