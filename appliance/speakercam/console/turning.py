"""The console's command for the pan-tilt head."""

import math
from collections.abc import Callable
from typing import Any

from speakercam.console.command import Command, Reply, Visit, one_of
from speakercam.console.configuring import change
from speakercam.console.looking import head_line
from speakercam.errors import BadInput
from speakercam.live.demand import Status

JOG_S, GAUGE_S = 120.0, 45.0
ROUNDS, CLOSE_ENOUGH = 3, 0.15  # a scale that was far out is measured again, over a fuller step
SIDES = {"left": (0, -1), "right": (0, 1), "down": (1, -1), "up": (1, 1)}


def _numbers(words: list[str], counts: tuple[int, ...], usage: str) -> list[float]:
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = [math.nan]
    if len(numbers) not in counts or not all(abs(n) <= 360 for n in numbers):
        raise BadInput(f"write `head {usage}`, with numbers such as 10 or -2.5")
    return numbers


def _working(visit: Visit) -> Status:
    """The head's status, once it answers. Something must be asking for the camera."""

    def settled(status: Status) -> bool:
        head = status.get("head", {})
        return bool(
            (head.get("name") and status["fps"])
            or head.get("problem")
            or status["camera"]["problem"]
        )

    status = visit.await_devices(settled)
    for kind in ("head", "camera"):
        if not (device := status.get(kind, {})).get("name"):
            raise BadInput(device.get("problem") or f"the {kind} has not started: see `status`")
    head: Status = status["head"]
    return head


def _here(visit: Visit) -> list[float]:
    """Where the head was jogged to, or else where it is; straight ahead if it is parked."""
    if visit.held:
        return list(visit.held["jog"][:2])
    loop = visit.await_status()
    return list((loop["shot"] and loop.get("head", {}).get("pose_deg")) or (0, 0))


def _move_to(visit: Visit, right: float, up: float) -> Reply:
    visit.require_capture()
    head = visit.front.store.settings.head
    goal = [
        min(max(deg, low), high)
        for deg, (low, high) in ((right, head.pan_deg), (up, head.tilt_deg))
    ]
    visit.hold(JOG_S, jog=(*goal, 1))
    try:
        _working(visit)
    except BadInput:
        visit.let_go()
        raise
    note = " That is its limit; `head limits` changes it." * (goal != [right, up])
    return Reply(
        f"To {goal[0]:g} right, {goal[1]:g} up.{note} `head auto`, or two minutes, gives it back.",
        {"pose_deg": goal},
    )


def _go(visit: Visit, words: list[str]) -> Reply:
    return _move_to(visit, *_numbers(words, (2,), "go RIGHT UP"))


def _jog(side: str) -> Callable[[Visit, list[str]], Reply]:
    def jog(visit: Visit, words: list[str]) -> Reply:
        (axis, sign), goal = SIDES[side], _here(visit)
        goal[axis] += sign * (_numbers(words, (0, 1), f"{side} [DEGREES]") or [5])[0]
        return _move_to(visit, *goal)

    return jog


def _auto(visit: Visit, _: list[str]) -> Reply:
    visit.let_go()
    return Reply("The box steers the head again.")


def _limits(visit: Visit, words: list[str]) -> Reply:
    head = visit.front.store.settings.head
    limits = [*head.pan_deg, *head.tilt_deg]
    if len(words) == 1:
        side = one_of(words[0], *SIDES)
        limits[list(SIDES).index(side)] = _here(visit)[SIDES[side][0]]
    else:
        limits = _numbers(words, (4,), "limits LEFT RIGHT DOWN UP")
    return change(visit, {"head.pan_deg": limits[:2], "head.tilt_deg": limits[2:]})


def _centre(visit: Visit, _: list[str]) -> Reply:
    head = visit.front.store.settings.head
    axes = zip(head.centre_deg, _here(visit), head.scale, strict=True)
    reply = change(visit, {"head.centre_deg": [round(c + deg / s, 1) for c, deg, s in axes]})
    visit.hold(JOG_S, jog=(0, 0, 1))
    return reply


def _preset(visit: Visit, words: list[str]) -> Reply:
    if not words or "." in words[0]:
        raise BadInput("write `head preset NAME [ZOOM]`; the name `home` is where it starts")
    zoom = _numbers(words[1:], (0, 1), "preset NAME [ZOOM]") or [1]
    return change(visit, {f"room.presets.{words[0]}": [*_here(visit), *zoom]})


def _measure(visit: Visit) -> list[float]:
    visit.await_status(lambda status: not status.get("head", {}).get("gauge"), 5)
    with visit.front.asking(gauging_head=True):
        _working(visit)
        status = visit.await_status(lambda status: status.get("head", {}).get("gauge"), GAUGE_S)
    head = status.get("head", {})
    outcome: dict[str, Any] = head.get("gauge") or {"problem": head.get("problem")}
    if "scale" not in outcome:
        raise BadInput(outcome["problem"] or "the head or the camera stopped: see `status`")
    return list(outcome["scale"])


def _calibrate(visit: Visit, _: list[str]) -> Reply:
    visit.require_capture()
    visit.let_go()
    visit.terminal.say("The head makes six small moves, in 15 s. Keep out of the picture.")
    with visit.front.asking(watching=True):
        for _round in range(ROUNDS):
            was, scale = visit.front.store.settings.head.scale, _measure(visit)
            reply = change(visit, {"head.scale": scale})
            if all(abs(abs(a / b) - 1) < CLOSE_ENOUGH for a, b in zip(scale, was, strict=True)):
                break
    return reply


ACTIONS = {
    **{side: _jog(side) for side in SIDES},
    "go": _go,
    "auto": _auto,
    "limits": _limits,
    "centre": _centre,
    "preset": _preset,
    "calibrate": _calibrate,
}


def _head(visit: Visit, text: str) -> Reply:
    if not visit.front.store.settings.head.fitted:
        raise BadInput("no head is set up: type `help head.driver`, then `set head.driver NAME`")
    if not text:
        head = visit.await_status(lambda status: "head" in status, 5).get("head")
        return Reply(
            f"{head_line(head) if head else 'Starting'}\nAfter `head`: {', '.join(ACTIONS)}.",
            {"head": head},
        )
    action, *words = text.split()
    return ACTIONS[one_of(action.lower().replace("center", "centre"), *ACTIONS)](visit, words)


COMMANDS = [
    Command(
        "head [ACTION ...]",
        "Jog the pan-tilt head, set its limits, calibrate it",
        _head,
        True,
        list(ACTIONS),
    )
]
