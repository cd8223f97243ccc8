"""Head yaw on Pointing'04: each person turns from frontal to 60 degrees, 15 at a time, both ways."""

import csv
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from speakercam import boxes
from speakercam.frame import Frame
from speakercam.seeing.detector import Detector, distinct
from speakercam.seeing.lips import LipReader
from speakercam.seeing.mesh import MEDIAPIPE
from speakercam.seeing.template import Pose, TemplateTracker

FRAMES_A_PHOTO, RUN_FRAMES = 5, 25
LIPS = LipReader(MEDIAPIPE)  # the mesh that analysis uses
SMALL_PX = 20  # a face too small for the mesh
Photo = tuple[Frame, np.ndarray, float]


def _photo(folder: Path, row: dict[str, str], face_px: float | None, masked: bool) -> Photo:
    pixels = cv2.imread(str(folder / row["file"]))
    middle, tall = np.array([float(row["face_cx"]), float(row["face_cy"])]), float(row["face_h"])
    if masked:
        half = float(row["face_w"]) / 2
        corners = (middle + np.array([(-half, 0.12 * tall), (half, 0.6 * tall)])).astype(int)
        cv2.rectangle(pixels, *corners.tolist(), (220, 190, 150), -1)
    zoom = face_px / 125 if face_px else 1
    pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return Frame.from_bgr(pixels), zoom * boxes.around(middle, tall), -float(row["pan_deg"])


def sweeps(data: Path, face_px: float | None = None, masked: bool = False) -> Iterator[list[Photo]]:
    folder, level = data / "photos/headpose", defaultdict(dict)
    with (folder / "labels.csv").open() as file:
        for row in csv.DictReader(file):
            if row["tilt_deg"] == "0":
                level[row["person"]][int(row["pan_deg"])] = row
    for rows in level.values():
        for side in (-1, 1):
            yield [_photo(folder, rows[side * pan], face_px, masked) for pan in range(0, 61, 15)]


def by_template(sweep: list[Photo]) -> Iterator[float | None]:
    """Only the frontal photo's box is given."""
    (frame, head, _), *turned = sweep
    tracker = TemplateTracker(frame, Pose(head))
    for frame, _, _ in turned:
        pose = [tracker.step(frame) for _ in range(FRAMES_A_PHOTO)][-1]
        yield pose and pose.yaw_deg


def by_mesh(sweep: list[Photo]) -> Iterator[float | None]:
    """Every photo's box is given."""
    for frame, head, _ in sweep[1:]:
        lips = [LIPS.read(frame, head) for _ in range(FRAMES_A_PHOTO)][-1]
        yield lips and lips.yaw_deg


METHODS = {"Face mesh": by_mesh, "Sparse template": by_template}


def turning_heads(data: Path) -> list[dict[str, str]]:
    sets = {
        "125 px faces": list(sweeps(data)),
        f"{SMALL_PX} px faces": list(sweeps(data, SMALL_PX)),
        "Drawn masks": list(sweeps(data, masked=True)),
    }
    rows = []
    for name, method in METHODS.items():
        row, costs_ms = {"Method": name}, []
        list(method(sets["125 px faces"][0]))  # loads the kernels
        for column, group in sets.items():
            began_s = time.process_time()
            yaws = np.array([list(method(sweep)) for sweep in group], float)
            costs_ms.append(1000 * (time.process_time() - began_s) / yaws.size / FRAMES_A_PHOTO)
            errors = np.abs(yaws - [[yaw for _, _, yaw in sweep[1:]] for sweep in group])
            answered = errors[~np.isnan(errors)]
            mean = answered.mean() if len(answered) else math.nan
            row[column] = f"{mean:.1f} ({len(answered) / errors.size:.0%})".replace("nan", "-")
        rows.append(row | {"ms a frame": f"{costs_ms[0]:.1f}"})
    return rows


def between_readings(data: Path) -> list[dict[str, str]]:
    """On real video, which nothing was tuned on: how far from the mesh, a second after it last read."""
    detector, pairs = Detector("nano"), {"The last reading, held": [], "Sparse template": []}
    for path in sorted(data.glob("video/rooms/head-pose-*.mp4")):
        frames = [
            Frame.from_bgr(p.to_ndarray(format="bgr24"), p.time)
            for p in av.open(path).decode(video=0)
        ]
        for first in range(0, len(frames) - RUN_FRAMES, RUN_FRAMES // 2):
            start, *run = frames[first : first + RUN_FRAMES + 1]
            ends = distinct(detector.look(run[-1], run[-1].whole))
            for head in (s.head for s in distinct(detector.look(start, start.whole)) if ends):
                end = min(ends, key=lambda s: np.abs(s.head - head).sum())
                before, after = LIPS.read(start, head), LIPS.read(run[-1], end.head)
                if before and after:
                    tracker = TemplateTracker(start, Pose(head, before.yaw_deg))
                    yaws = [before.yaw_deg, *(p.yaw_deg for p in map(tracker.step, run) if p)]
                    for errors, yaw_deg in zip(pairs.values(), (yaws[0], yaws[-1]), strict=True):
                        errors.append(abs(yaw_deg - after.yaw_deg))
    return [
        {
            "Method": name,
            "Mean": f"{np.mean(e):.1f}",
            "90th percentile": f"{np.percentile(e, 90):.1f}",
            "Runs": str(len(e)),
        }
        for name, e in pairs.items()
    ]
