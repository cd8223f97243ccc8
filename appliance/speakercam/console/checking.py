"""Console commands that test the box and set it up."""

from typing import Any

from speakercam.console.command import Command, Reply, Visit
from speakercam.console.configuring import save
from speakercam.console.looking import device_line, head_line
from speakercam.devices import sysfs
from speakercam.errors import BadInput
from speakercam.live.demand import Status
from speakercam.live.governor import HOT_C
from speakercam.settings.faults import doubts
from speakercam.settings.layouts import layout
from speakercam.settings.store import MEASURED
from speakercam.settings.text import parse

CALIBRATE_S = 120.0
HEARD_DB = 6  # how far the test sound must lift a level
LEAST_FPS = 20

Finding = tuple[bool, str]  # whether it is well, and what was found or what to do


def _open_devices(visit: Visit) -> Status:
    def settled(status: Status) -> bool:
        camera, array = status["camera"], status["array"]
        return bool(
            (status["fps"] or camera["problem"]) and (array["levels_db"] or array["problem"])
        )

    return visit.await_devices(settled)


def _device_findings(status: Status) -> list[Finding]:
    camera, array = status["camera"], status["array"]
    findings = [(bool(camera["name"]), f"camera: {device_line(camera)}")]
    findings.append((bool(array["name"]), f"array: {device_line(array)}"))
    findings += [("allowed for" in fault, f"array: {fault}") for fault in array["faults"]]
    for k, further in enumerate(status["further_cameras"], 2):
        findings.append((bool(further["name"]), f"camera {k}: {device_line(further)}"))
    if head := status.get("head"):
        findings.append((not head["problem"], f"head: {head_line(head)}"))
    if array["channels"] and array["levels_db"]:
        levels = ", ".join(f"{c}: {array['levels_db'][c]}" for c in array["channels"])
        findings.append((True, f"microphone levels in dB, by channel: {levels}"))
    return findings


def _loudspeaker_findings(visit: Visit, before: list[int]) -> list[Finding]:
    with visit.front.asking(test_sound=True):
        visit.terminal.pause(3.0)
        status = visit.await_status()
    during, speaker = status["array"]["levels_db"], status["loudspeaker"]
    if not speaker["name"]:
        problem = speaker["problem"] or "silent"
        return [(False, f"loudspeaker: {problem}. To choose one, set sound.speaker")]
    if not before or len(during) != len(before):
        return []
    *rises, reference = (now - was for now, was in zip(during, before, strict=True))
    return [
        (True, "loudspeaker: heard")
        if max(rises[c] for c in status["array"]["channels"] or [0]) >= HEARD_DB
        else (False, "loudspeaker: not heard: connect it and turn it up, or set sound.speaker"),
        (True, "reference: carries the playback")
        if reference >= HEARD_DB
        else (False, "reference: silent: correct array.reference_channel"),
    ]


def _report(visit: Visit, findings: list[Finding]) -> list[dict[str, Any]]:
    for well, text in findings:
        visit.terminal.say(f"  {'ok ' if well else 'FIX'} {text}")
    return [{"ok": well, "text": text} for well, text in findings]


def _selftest(visit: Visit, _: str) -> Reply:
    visit.require_capture()
    with visit.front.asking(watching=True):
        findings = _device_findings(status := _open_devices(visit))
        findings += _loudspeaker_findings(visit, status["array"]["levels_db"])
        status = visit.await_status()
    if status["camera"]["name"] and status["fps"] < LEAST_FPS:
        findings.append(
            (False, f"only {status['fps']} fps: add light, or lower camera.most_height_px")
        )
    if status["in_use_light_broken"]:
        findings.append((False, "the in-use light's pin cannot be used: correct panel.in_use_pin"))
    if temperature_c := sysfs.temperature_c():
        findings.append(
            (
                temperature_c < HOT_C,
                f"{temperature_c:.0f} C" + ": cool the board" * (temperature_c >= HOT_C),
            )
        )
    store = visit.front.store
    findings += [(False, text) for text in (store.problem, *doubts(store.settings)) if text]
    checks = _report(visit, findings)
    with visit.front.asking(benchmark=True):
        stages = visit.await_status(lambda s: s["benchmark_ms"], 60)["benchmark_ms"] or {}
    lines = [
        "CPU time on this board:",
        *(f"  {ms:7.1f} ms  {stage}" for stage, ms in stages.items()),
    ]
    return Reply("\n".join(lines), {"checks": checks, "benchmark_ms": stages})


def _describe_array(visit: Visit, channels: int) -> None:
    visit.terminal.say(
        f"This array has no profile. It has {channels} channels. Say how its microphones lie, in "
        "channel order: `line COUNT MM` (spacing), `circle COUNT MM` (diameter), or positions in "
        "metres as [[x, y, z], ...]. Enter alone frames by sight only."
    )
    while answer := visit.terminal.ask("layout> ").strip():
        try:
            mics_m = parse(answer.encode(), "layout").value if answer[0] == "[" else layout(answer)
            first = visit.terminal.ask("channel of the first microphone [0]> ").strip() or "0"
            if not (first.isdecimal() and len(first) < 3 and int(first) + len(mics_m) <= channels):
                raise BadInput(
                    f"{len(mics_m)} microphones from channel {first:.9} do not fit in {channels} channels"
                )
            used = list(range(int(first), int(first) + len(mics_m)))
            visit.front.store.change(
                {
                    "array": {"mics_m": mics_m, "channels": used},
                    "calibration": dict.fromkeys(MEASURED),
                }
            )
            return visit.front.update()
        except BadInput as error:
            visit.terminal.say(str(error))
    return None


def _learn(visit: Visit) -> Reply:
    visit.terminal.say(
        "Talk for a few seconds, facing the camera, at three or more places across the picture. A key skips it."
    )
    told = 0
    with visit.front.asking(calibrating=True):
        if not (status := _open_devices(visit))["camera"]["name"]:
            raise BadInput(f"calibration needs the camera: {device_line(status['camera'])}")
        if not status["array"]["channels"]:
            raise BadInput("calibration needs a working array: run `setup`")
        for _tick in range(int(CALIBRATE_S * 4)):
            status = visit.await_status()
            learning = status["calibration"]
            if len(places := learning["places_deg"]) > told:
                told = len(places)
                visit.terminal.say(f"  heard and seen at {', '.join(map(str, places))} degrees")
            if found := learning["asked"] and learning["found"]:
                visit.front.store.keep_calibration(found)
                text = "turned {rotation_deg:g} degrees, offset {offset_m} m".format(**found)
                return Reply(
                    f"Calibrated: {'mirrored, ' * found['mirrored']}{text}.", {"calibration": found}
                )
            if problem := status["camera"]["problem"]:
                visit.terminal.say(f"  {problem}")
                break
            if visit.terminal.interrupted(0.25):
                break
    return Reply(
        "Not calibrated. The box goes on learning in meetings; `calibrate` tries again.",
        {"calibration": None},
    )


def _calibrate(visit: Visit, _: str) -> Reply:
    visit.require_capture()
    text, data, _wrapped = _learn(visit)
    unsaved = bool(data["calibration"]) and visit.front.store.unsaved
    return Reply(text + "\nSome changes are not saved; `save` keeps them." * unsaved, data)


def _setup(visit: Visit, _: str) -> Reply:
    visit.require_capture()
    say, front = visit.terminal.say, visit.front
    with front.asking(watching=True):
        say("1. Devices")
        array = (status := _open_devices(visit))["array"]
        if any("run setup" in fault for fault in array["faults"]) and not visit.terminal.silent:
            _describe_array(visit, len(array["levels_db"]) - 1)
            visit.terminal.pause(1.0)
            status = _open_devices(visit)
        checks = _report(visit, _device_findings(status))
        say("2. Loudspeaker. Keep quiet while it hisses.")
        checks += _report(visit, _loudspeaker_findings(visit, status["array"]["levels_db"]))
        say("3. Calibration")
        ready = status["camera"]["name"] and status["array"]["channels"]
        calibrated = (
            _learn(visit) if ready else Reply("Skipped: it needs the camera and the array.")
        )
    if faults := sum(not check["ok"] for check in checks):
        verdict = f"{faults} thing(s) to fix, above; then run `selftest`."
    elif calibrated.data.get("calibration"):
        verdict = "The room is ready."
    else:
        verdict = "The devices work, but voices may not match faces until it is calibrated."
    return Reply(
        f"{calibrated.text}\n{save(visit).text} {verdict}", {"checks": checks, **calibrated.data}
    )


COMMANDS = [
    Command("setup", "Find the devices, check them, calibrate and save", _setup, True),
    Command("calibrate", "Learn how the array sits relative to the camera", _calibrate, True),
    Command("selftest", "Say what is wrong, and time this board", _selftest, True),
]
