"""Console commands that show what the box is doing."""

import json
from typing import Any

from speakercam import __version__
from speakercam.console.command import Command, Reply, Visit
from speakercam.console.terminal import plain
from speakercam.devices import sysfs
from speakercam.errors import BadInput
from speakercam.gadget.front import Front
from speakercam.settings.faults import doubts

RULER_COLUMNS = 73
HOME, CLEAR_LINE, CLEAR_BELOW = "\x1b[H", "\x1b[K", "\x1b[J"


def whole_status(front: Front) -> dict[str, Any]:
    store, stream = front.store, front.stream
    return {
        "version": __version__,
        "name": store.settings.usb.name,
        "mode": store.settings.director.mode,
        "privacy": front.privacy,
        "temperature_c": sysfs.temperature_c(),
        "laptop_picture": stream and stream.size,
        "settings": {
            "problem": store.problem,
            "unsaved": store.unsaved,
            "warnings": doubts(store.settings),
        },
        "notices": front.notices(),
        "loop": front.link.status or None,
    }


def device_line(device: dict[str, Any]) -> str:
    return str(device["name"] or device["problem"] or "not in use")


def head_line(head: dict[str, Any]) -> str:
    pose = head["pose_deg"] and "{:g} right, {:g} up".format(*head["pose_deg"])
    return ", ".join(filter(None, (head["name"], "parked" * head["parked"], pose, head["problem"])))


def person_line(person: dict[str, Any]) -> str:
    verdict = "SPEAKING" if person["speaking"] else "kept"
    place = (
        "{id:>3} at {azimuth_deg:>3} deg, {elevation_deg:>3} up, {distance_m:.1f} m, mouth {mouth}"
    )
    return f"{place.format(**person)}: " + (
        f"dropped: {person['ignored']}" if person["ignored"] else verdict
    )


def _rows(status: dict[str, Any]) -> list[tuple[str, str]]:
    loop, settings, size = status["loop"], status["settings"], status["laptop_picture"]
    rows = [("box", "{name}, release {version}, {mode} mode".format(**status))]
    rows += [("privacy", "ON: no picture, sound or tracking")] * status["privacy"]
    rows += [("temperature", f"{t:.0f} C") for t in [status["temperature_c"]] if t]
    rows.append(
        (
            "settings",
            settings["problem"]
            or ("changed; `save` keeps them" if settings["unsaved"] else "saved"),
        )
    )
    rows += [("warning", text) for text in settings["warnings"]]
    rows += status["notices"].items()
    if not loop:
        return [*rows, ("loop", "not running; it may be starting. See `log`")]
    uses = [f"picture {size[0]}x{size[1]}"] if size else []
    rows.append(
        (
            "laptop",
            ", ".join(uses + [k for k, on in loop["laptop_sound"].items() if on])
            or "not using the box",
        )
    )
    rows += [(kind, device_line(loop[kind])) for kind in ("camera", "array", "loudspeaker")]
    rows += [("", fault) for fault in loop["array"]["faults"]]
    rows += [(f"camera {k}", device_line(c)) for k, c in enumerate(loop["further_cameras"], 2)]
    rows += [("head", head_line(head)) for head in [loop.get("head")] if head]
    if loop["shot"]:
        lost = f"{loop['camera']['dropped']} frames dropped, {loop['array']['overruns']} sound overruns"
        thinned = f", analysis thinned {loop['thinning']} times" * (loop["thinning"] > 1)
        rows += [
            ("rate", f"{loop['fps']} fps, {lost}{thinned}"),
            ("shot", "{kind}: {reason}".format(**loop["shot"])),
        ]
    rows += [("recording", f"{r['seconds']} s") for r in [loop["recording"]] if r]
    return rows + [("person", person_line(p)) for p in loop["people"]]


def _status(visit: Visit, _: str) -> Reply:
    status = whole_status(visit.front)
    return Reply("\n".join(f"{label:<12}{text}" for label, text in _rows(status)), status)


def room_drawing(loop: dict[str, Any], all_round: bool) -> list[str]:
    """Azimuths run as in the picture, with the highest at the left."""
    left_deg, span_deg = (270, 360) if all_round else (150, 120)

    def row(marks: list[tuple[float, str]], fill: str = " ") -> str:
        cells = [fill] * (RULER_COLUMNS + 5)
        for azimuth_deg, mark in marks:
            across = (left_deg - azimuth_deg + (360 - span_deg) / 2) % 360 - (360 - span_deg) / 2
            start = (
                round(min(max(across / span_deg, 0), 1) * (RULER_COLUMNS - 1)) + 2 - len(mark) // 2
            )
            cells[max(start, 0) : max(start, 0) + len(mark)] = mark
        return "".join(cells).rstrip()

    ticks = [(left_deg - k * span_deg // 4) % 360 for k in range(5 - all_round)]
    faces = [
        (
            p["azimuth_deg"],
            ("x{}x" if p["ignored"] else "[{}]" if p["speaking"] else "({})").format(p["id"]),
        )
        for p in loop["people"]
    ]
    return [
        row(faces),
        row([(a, "^") for a in loop["voices_deg"]]),
        row([(a, "+") for a in ticks], "-"),
        row([(a, str(a)) for a in ticks]),
        "(1) person  [1] speaking  x1x dropped  ^ voice.  Any key stops.",
        *(
            ["{kind}: {reason}".format(**loop["shot"])]
            if loop["shot"]
            else [device_line(loop["camera"])]
        ),
        *map(person_line, loop["people"][:14]),
    ]


def _watch(visit: Visit, _: str) -> Reply:
    visit.require_capture()
    terminal, settings = visit.terminal, visit.front.store.settings
    all_round = settings.camera.field_deg > 120 or settings.head.fitted
    with visit.front.asking(watching=True):
        for _tick in range(2400):  # ten minutes, in case the terminal has gone without a word
            loop = visit.await_status()
            if terminal.silent:
                terminal.put(
                    json.dumps({key: loop[key] for key in ("people", "voices_deg", "shot")}) + "\n"
                )
            else:
                lines = (
                    plain(line)[:79] + CLEAR_LINE + "\n" for line in room_drawing(loop, all_round)
                )
                terminal.put(HOME + "".join(lines) + CLEAR_BELOW)
            if terminal.interrupted(0.25):
                break
    return Reply("Stopped.")


def _log(visit: Visit, count: str) -> Reply:
    if count and not (count.isdecimal() and len(count) < 5 and int(count)):
        raise BadInput("write `log`, or `log 100` for more lines")
    lines = list(visit.front.log.lines)[-int(count or 20) :]
    return Reply("\n".join(lines) or "Nothing has been logged.", {"lines": lines})


COMMANDS = [
    Command("status", "Devices, frame rate, who is speaking, and why this shot", _status),
    Command("watch", "People and voices, live, until a key is pressed", _watch, True),
    Command("log [LINES]", "What has happened lately", _log),
]
