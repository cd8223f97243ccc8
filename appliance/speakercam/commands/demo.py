"""speakercam demo"""

import json
import tempfile
from argparse import Namespace
from collections import defaultdict
from pathlib import Path

from speakercam.angles import apart_deg
from speakercam.commands.progress import say
from speakercam.commands.replay import direct
from speakercam.demo.film import write_recording
from speakercam.demo.scene import DEMO
from speakercam.demo.voices import spoken
from speakercam.errors import BadInput
from speakercam.recording.folder import Recording
from speakercam.settings.load import load

MARK = "made-by-speakercam-demo"


def _make_recording(out: Path) -> Path:
    folder = out / "recording"
    if folder.exists() and not (folder / MARK).exists():
        raise BadInput(f"{folder} exists and is not the demo's own: choose another --out")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot make {folder}: {error.strerror}. Choose another --out") from error
    (folder / MARK).touch()
    say(f"Composing a {DEMO.seconds} s meeting in {folder}")
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        write_recording(DEMO, Path(draft))
        for file in Path(draft).iterdir():
            file.replace(folder / file.name)
    return folder


def run(options: Namespace) -> None:
    load(None, options.set)  # so that a bad one is refused before the wait
    script, folder, video = spoken(DEMO), _make_recording(options.out), options.out / "directed.mp4"
    say("Directing it")
    times_s = defaultdict(list)
    with Recording(folder, options.set) as recording:
        for moment in direct(recording, str(options.out / "events.jsonl"), video):
            for person in (p for p in moment.people if p.id in moment.floor.turns):
                seat = min(DEMO.seats, key=lambda s: apart_deg(s.azimuth_deg, person.azimuth_deg))
                times_s[seat.name].append(moment.frame.t_s)
    for seat_number, start_s, end_s in script:
        name = DEMO.seats[seat_number].name
        found = [t for t in times_s[name] if start_s <= t <= end_s + 1]
        times_s[name] = [t for t in times_s[name] if t not in found]
        span = [found[0], found[-1]] if found else None
        print(json.dumps({"who": name, "script_s": [start_s, round(end_s, 2)], "found_s": span}))
    print(
        json.dumps(
            {"unscripted_s": sum(map(len, times_s.values())) / DEMO.fps, "video": str(video)}
        )
    )
