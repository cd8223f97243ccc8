"""Measures the figures of docs/analysis.md. Exits 1 if one misses its target.

All but `scripted` need the evaluation data, named by SPEAKERCAM_DATA.
"""

import argparse
import csv
import json
import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

import filmed_meetings
import scripted_meetings
from filmed_meetings import FITTED_PEOPLE
from speakercam import boxes
from speakercam.analysis import pose as calibration
from speakercam.analysis.behaviour import TICK_S
from speakercam.analysis.conversation import as_it_stands
from speakercam.analysis.expression import EXPRESSIONS, Classifier, Looks
from speakercam.analysis.gestures import Gestures
from speakercam.analysis.hindsight import with_hindsight
from speakercam.analysis.network import Network
from speakercam.analysis.pose import Face, FaceReader, turned_deg
from speakercam.cli import main as speakercam
from speakercam.frame import Frame
from speakercam.seeing.detector import Detector

HELD_OUT_SEEDS = range(1000, 1012)  # the model's constants were chosen on 0 to 7


def photos(folder: Path) -> Iterator[tuple[dict[str, str], Frame]]:
    for row in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
        yield row, Frame.from_bgr(cv2.imread(str(folder / row["file"])))


def poses(data: Path, fitted: bool) -> np.ndarray:
    """Rows of true yaw and pitch, and those read; NaN where the detector or mesh found no face."""
    detector, reader, rows = Detector("nano"), FaceReader(), []
    for row, frame in photos(data / "photos/headpose"):
        if abs(int(row["pan_deg"])) <= 60 and (int(row["person"]) <= FITTED_PEOPLE) == fitted:
            seen = max(detector.look(frame, frame.whole), key=lambda s: s.score, default=None)
            face = seen and reader.read(frame, seen.head)
            read = face.pose[:2] if face else (np.nan, np.nan)
            rows.append([int(row["pan_deg"]), int(row["tilt_deg"]), *read])
    return np.array(rows)


def pose(data: Path) -> bool:
    table = poses(data, fitted=True)
    pan, tilt, yaw, pitch = table[np.isfinite(table[:, 2])].T
    gain, offset = np.polyfit(
        (pitch - calibration.PITCH_OFFSET_DEG) / calibration.PITCH_GAIN, tilt, 1
    )
    print(
        f"Fit: yaw gain {calibration.YAW_GAIN * (yaw @ pan) / (yaw @ yaw):.2f}, pitch {gain:.2f}, {offset:+.1f}"
    )
    table = poses(data, fitted=False)
    errors = np.abs(table[:, 2:] - table[:, :2])
    blind = np.abs(np.nan_to_num(table[:, 2]) - table[:, 0]).mean()
    print(f"Held out: {len(table)} photos, {np.isnan(errors[:, 0]).sum()} unread")
    print("Mean error: yaw {:.1f}, pitch {:.1f}".format(*np.nanmean(errors, 0)))
    print(f"Yaw, taking the unread to face the camera: {blind:.1f}")
    for turn in range(0, 61, 15):
        print(f"  at {turn}: {np.nanmean(errors[np.abs(table[:, 0]) == turn, 0]):.1f}")
    return blind <= 10


def expression(data: Path) -> bool:
    reader, classifier, counts = FaceReader(), Classifier(), np.zeros((5, 6), int)
    for row, frame in photos(data / "photos/expressions"):  # each is cropped to its face
        face = reader.read(frame, boxes.around(boxes.centre(frame.whole), 0.75 * frame.size[1]))
        judged = classifier.log_odds(face).argmax() if face else 5
        counts[EXPRESSIONS.index(row["expression"]), judged] += 1
    for name, row in (("", (*EXPRESSIONS, "unread")), *zip(EXPRESSIONS, counts, strict=True)):
        print(f"{name:10}", *(f"{cell:>9}" for cell in row))
    print(f"Right: {np.trace(counts) / counts.sum():.3f}")
    return np.trace(counts) / counts.sum() >= 0.55


def _watch(folder: Path, clip: dict) -> Iterator[tuple[Face | None, Face | None]]:
    """The face in every other picture of a clip, with the one before."""
    (x, y, w, h), reader, before = clip["face_box"], FaceReader(), None
    with av.open(folder / clip["file"]) as video:
        for picture in islice(video.decode(video=0), 0, None, 2):
            frame = Frame.from_bgr(picture.to_ndarray(format="bgr24"))
            face = reader.read(frame, boxes.around(np.array([x + w / 2, y + h / 2]), h), before)
            yield face, before
            before = face


def talkers(data: Path) -> bool:
    """What is said of GRID's talkers, who only read out sentences, and of CREMA-D's actor.

    A talker's clips are run together. Before each of the actor's, his neutral one is shown 3 times.
    """
    folder, classifier, step_s = data / "video/talkers", Classifier(), 0.08
    clips = json.loads((folder / "manifest.json").read_text())
    people, looks, nods, t_s = defaultdict(lambda: Looks(classifier)), Counter(), 0, 0.0
    for clip in (clip for clip in clips if clip["source"] == "GRID"):
        gestures, was = Gestures(), None
        for face, before in _watch(folder, clip):
            t_s += step_s
            gesture = face and before and gestures.add(t_s, turned_deg(before, face))
            looks[face and people[clip["person"]].add(t_s, face)] += 1
            nods, was = nods + bool(gesture and not was), gesture
    del looks[None]
    print(f"{t_s:.0f} s, {nods} nods or shakes; readings: {dict(looks)}")
    acted = {
        clip["expression"]: [face for face, _ in _watch(folder, clip)]
        for clip in clips
        if clip["source"] == "CREMA-D"
    }
    for name, faces in acted.items():
        actor, shown = Looks(classifier), 3 * acted["neutral"] + faces
        said = [face and actor.add(n * step_s, face) for n, face in enumerate(shown)]
        print(f"Acting {name}: {dict(Counter(said[-len(faces) :]))}")
    return looks["neutral"] >= 0.9 * looks.total()


def _judge(meetings) -> bool:
    """Takes scripts, each with the network's beliefs."""
    rows, found = [], np.zeros(3, int)
    for script, beliefs in meetings:
        later = list(with_hindsight(beliefs))
        live = scripted_meetings.marks(script, [as_it_stands(belief) for belief in beliefs])
        rows.append([*scripted_meetings.marks(script, later).values(), *live.values()])
        found += scripted_meetings.gesture_counts(script, later)
    for name, values in (("Mean", np.mean(rows, 0)), ("Worst meeting", np.min(rows, 0))):
        print("{}: attention {:.3f}, structure {:.3f}; live {:.3f}, {:.3f}".format(name, *values))
    print("Nods and shakes: {} made, {} found, {} false".format(*found))
    return bool((np.mean(rows, 0)[:2] >= (0.85, 0.9)).all())


def scripted(_: Path) -> bool:
    def meeting(seed: int):
        script, network = scripted_meetings.write(seed, 3 + seed % 4, 600), Network()
        ticks = enumerate(scripted_meetings.as_read(script, seed))
        return script, [network.step(n * TICK_S, now, False) for n, now in ticks]

    return _judge(map(meeting, HELD_OUT_SEEDS))


def filmed(data: Path) -> bool:
    """Through `speakercam analyze`, from pictures and sound."""
    rows = []
    for seed in HELD_OUT_SEEDS[:3]:
        script = scripted_meetings.write(seed, 3 + seed % 4, 180)
        with tempfile.TemporaryDirectory() as scratch:
            filmed_meetings.film(script, data, Path(scratch))
            assert speakercam(["analyze", scratch, "--out", scratch]) == 0
            meeting = json.loads(Path(scratch, "meeting.json").read_text())
        rows.append(filmed_meetings.marks(script, meeting))
        print(seed, *(f"{name} {value:.3f}" for name, value in rows[-1].items()))
    means = {name: np.mean([row[name] for row in rows]) for name in rows[0]}
    print("Mean", *(f"{name} {value:.3f}" for name, value in means.items()))
    return means["attention"] >= 0.85 and means["structure"] >= 0.9


def main() -> None:
    figures = {figure.__name__: figure for figure in (pose, expression, talkers, scripted, filmed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=figures)
    name, data = parser.parse_args().figure, Path(os.environ.get("SPEAKERCAM_DATA", ""))
    if name != "scripted" and not (data / "photos").is_dir():
        parser.error("set SPEAKERCAM_DATA to the evaluation data's folder")
    cv2.setNumThreads(1)
    raise SystemExit(not figures[name](data))


if __name__ == "__main__":
    main()
