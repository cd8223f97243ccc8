"""Times every stage and command beside its peers, as Markdown. Exits 1 if a target is missed."""

import argparse
from collections.abc import Iterator

from bench import commands, live, stages
from speakercam.settings.load import load
from speakercam.settings.profiles import board_defaults

MOST_OF_MUSIC, MOST_OF_PAPER, PROMPT_S, MOST_REPLAY = 0.4, 0.2, 0.3, 0.2
HEIGHTS_PX = (720, 1080, 2160)
LOOPS = ((5, 1080), (1, 1080), (12, 1080), (5, 720), (5, 2160))  # people and height
# Cores, and how many times slower each is assumed to be than the AMD Zen 3 of docs/speed.md
BOARDS = {"Raspberry Pi 4": (4, 5), "Raspberry Pi 5": (4, 2.5), "Jetson Orin Nano": (6, 4)}
LIVE_LIMITS = {"Frames lost": 0, "Sound gaps": 0, "Memory, MB": 400, "First frame, s": 2}


def row(*cells: object, heading: bool = False) -> None:
    texts = [
        f"{c:.{3 if c < 0.1 else 2 if c < 3 else 1 if c < 100 else 0}f}"
        if isinstance(c, float)
        else str(c)
        for c in cells
    ]
    print("\n" * heading + f"| {' | '.join(texts)} |", flush=True)
    if heading:
        print("|---" * len(cells) + "|")


def columns(corner: str, found: dict[str, dict[str, object]]) -> None:
    row(corner, *found, heading=True)
    for name in next(iter(found.values())):
        row(name, *(column[name] for column in found.values()))


def over(name: str, value: float, limit: float) -> Iterator[str]:
    if value > limit:
        yield f"{name} is {value:.3g}, over {limit:g}"


def sound(_: argparse.Namespace) -> Iterator[str]:
    row("Microphones", "Hearing", "NormMUSIC", "Ours over it", "The call's sound", heading=True)
    for mics in (2, 4, 8, 16):
        cpu = stages.sound(mics)
        share = cpu["hearing"] / cpu["peer"] if "peer" in cpu else 0
        row(mics, cpu["hearing"], cpu.get("peer", ""), share or "", cpu["call"])
        yield from over(f"hearing over NormMUSIC at {mics} microphones", share, MOST_OF_MUSIC)


def picture(_: argparse.Namespace) -> Iterator[str]:
    columns("Milliseconds", {f"{px}p": stages.picture(px) for px in HEIGHTS_PX})
    yield from ()


def budget(board: str, loops: dict[str, dict[str, float]]) -> dict[str, object]:
    """With the board's own camera size and detector, and the detector never resting."""
    settings, (cores, slower) = load(None, [], board_defaults(board)), BOARDS[board]
    height_px, detector = settings.camera.most_height_px, settings.detector
    run, model = loops[f"5 at {height_px}p"], detector.model.capitalize()
    others = [
        cpu for name, cpu in run.items() if name.startswith("CPU:") and "detector" not in name
    ]
    looks = min(slower * stages.picture(height_px)[f"A look, {model}"] / 1000 * detector.rate_hz, 1)
    busy = slower * (run["CPU"] - run["CPU: the detector"]) + looks
    return {
        "Camera and detector": f"{height_px}p, {model} at {detector.rate_hz:g} Hz",
        "Times slower, assumed": f"{slower:g}",
        "Cores busy": f"{busy:.1f} of {cores}",
        "The detector's thread": f"{looks:.1f}",
        "The busiest other thread": f"{slower * max(others):.1f}",
    }


def loop(options: argparse.Namespace) -> Iterator[str]:
    paper, found = stages.paper_design(), {}
    special = options.board or options.core_share or options.set
    for people, height_px in [(5, None)] if special else LOOPS:
        seconds = options.seconds if not found else options.seconds / 2
        height_px, run = live.measure(options, people, height_px, seconds)
        floor = stages.floor(height_px)
        beside = {"The floor": floor, "Over the floor": run["CPU"] / floor}
        beside["Over YOLOX-Tiny on every frame"] = run["CPU"] / paper
        found[f"{people} at {height_px}p"] = {"CPU": run["CPU"], **beside, **run}
    columns("People and camera", found)
    print(f"\nYOLOX-Tiny at 416x416 on every frame takes {paper:.2f}.")
    if not special:
        columns("Estimate", {board: budget(board, found) for board in BOARDS})
    limits = {"Over YOLOX-Tiny on every frame": MOST_OF_PAPER, "Delay, p99, ms": 50}
    for name, limit in (LIVE_LIMITS | ({} if options.core_share else limits)).items():
        yield from over(name, next(iter(found.values()))[name], limit)


def command_line(options: argparse.Namespace) -> Iterator[str]:
    row("Command", "Input, s", "CPU, s", "CPU a second", "Clock, s", "Memory, MB", heading=True)
    for name, seconds, (cpu_s, memory_mb, clock_s) in commands.every(options.lengths_s):
        command, _, remark = name.partition(",")
        label = f"`{command}`" + f",{remark}" * bool(remark)
        row(
            label,
            seconds or "",
            cpu_s,
            cpu_s / seconds if seconds else "",
            clock_s,
            round(memory_mb),
        )
        if name in ("--help", "check"):
            yield from over(name, cpu_s, PROMPT_S)
        elif name == "replay":
            yield from over(name, cpu_s / seconds, MOST_REPLAY)


PARTS = {"loop": loop, "sound": sound, "picture": picture, "commands": command_line}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--lengths-s", nargs="+", type=int, default=[40], help="of recordings")
    parser.add_argument("--seconds", type=float, default=20, help="of the first live loop")
    parser.add_argument("--board", default="", help="take its profile, such as 'Raspberry Pi 4'")
    parser.add_argument("--core-share", type=float, help="throttle each thread; needs cgroup v1")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    if missed := [text for part in arguments.only for text in PARTS[part](arguments)]:
        raise SystemExit("Missed: " + "; ".join(missed))
