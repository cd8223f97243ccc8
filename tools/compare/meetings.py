"""Who is speaking. Each meeting is seen once, and every method is given the same people."""

import json
import time
from collections import Counter
from pathlib import Path

import numpy as np

from compare.bearings import METHODS
from speakercam import boxes
from speakercam.fusion.methods import fusion_for
from speakercam.hearing.listener import Listener
from speakercam.loop import Moment
from speakercam.recording.folder import RIG, Recording
from speakercam.replay import replay
from speakercam.settings.load import load

ONSET_S, OFFSET_S = 0.3, 0.5  # unscored after a turn starts and ends
RIVALS = {
    "Default (learned)": [],
    "Evidence": ["fusion.method=evidence"],
    "Oscillator binding": ["fusion.method=oscillator"],
    **{
        k: METHODS[k]
        for k in ("Default with MUSCLE-VAD", "SI-GCC-CNN", "Binaural", "Baseline rule")
    },
}


def _tally(moment: Moment, speaking: set[int], faces: list[dict]) -> Counter:
    t_s, counts = moment.frame.t_s, Counter()
    bodies = [moment.frame.fractions(p.body) for p in moment.people if p.id in speaking]
    heads = [
        boxes.centre(p.head)[0] / moment.frame.size[0] for p in moment.people if p.id in speaking
    ]
    middles = boxes.centre(np.array([face["face"] for face in faces]))[:, 0]
    said = set()
    for head, (x0, _, x1, _) in zip(heads, bodies, strict=True):
        gaps = np.abs((middles - head + 0.5) % 1 - 0.5)
        said.add(int(gaps.argmin()) if gaps.min() < (x1 - x0) / 2 else -1)
    counts["wrong"] += -1 in said
    for k, face in enumerate(faces):
        turns = face["turns"] if face["kind"] in ("person", "masked") else []
        if not any(0 <= t_s - a < ONSET_S or 0 <= t_s - b < OFFSET_S for a, b in turns):
            if any(a <= t_s < b for a, b in turns):
                counts["right" if k in said else "missed"] += 1
            else:
                counts["wrong"] += k in said
    return counts


def _meeting(folder: Path) -> dict[str, Counter]:
    truth = json.loads((folder / "truth.json").read_text())
    counts = {name: Counter(seconds=truth["seconds"]) for name in RIVALS}
    with Recording(folder) as recording:
        settings = {name: load(folder / RIG, overrides) for name, overrides in RIVALS.items()}
        rivals = {
            k: (Listener(s, recording.sound.rate_hz), fusion_for(s)) for k, s in settings.items()
        }
        for moment, sound in replay(recording):
            for name, (listener, fusion) in rivals.items():
                began_s = time.process_time()
                listener.feed(sound)
                if look := getattr(fusion, "look", None):
                    look(moment.frame, moment.lens)
                floor = fusion.step(moment.frame.t_s, list(listener.poll()), moment.people)
                counts[name]["cpu"] += time.process_time() - began_s
                counts[name].update(_tally(moment, set(floor.turns), truth["faces"]))
    return counts


def _recall_and_precision(counts: Counter) -> str:
    right = counts["right"]
    return ", ".join(f"{right / max(right + counts[k], 1):.2f}" for k in ("missed", "wrong"))


def who_speaks(data: Path) -> list[dict[str, str]]:
    meetings = {folder.name: _meeting(folder) for folder in sorted(data.glob("meetings/*/"))}
    rows = []
    for name in RIVALS:
        total = sum((counts[name] for counts in meetings.values()), Counter())
        each = {
            meeting: _recall_and_precision(counts[name]) for meeting, counts in meetings.items()
        }
        cpu = f"{total['cpu'] / total['seconds']:.3f}"
        rows.append({"Method": name, "All": _recall_and_precision(total), **each, "CPU": cpu})
    return rows
