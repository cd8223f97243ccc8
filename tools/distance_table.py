"""Bodies and mouths by distance and light, for each model: talkers scaled as a 1080p camera sees them.

usage: distance_table.py [DATA]. The right mouth is the product's own answer on the full-size clip,
so it is model-labelled. No model was trained on these clips.
"""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path

import av
import cv2
import numpy as np

from speakercam import boxes
from speakercam.frame import Frame
from speakercam.lens import Pinhole
from speakercam.seeing.detector import SURE, Detector
from speakercam.seeing.stills import StillReader
from speakercam.seeing.tracks import FACE_HEIGHT_M

LENS, FRAMES_EACH = Pinhole((1920, 1080), 69.4), 16


def talkers(data: Path) -> list[np.ndarray]:
    """Frames from the middle of each person's first clip, where they are speaking."""
    pictures = []
    for person in sorted(p for p in (data / "video/talkers").iterdir() if p.is_dir()):
        with av.open(min(person.glob("*.mp4"))) as clip:
            frames = [frame.to_ndarray(format="bgr24") for frame in clip.decode(video=0)]
        pictures += [
            frames[round(share * len(frames))] for share in np.linspace(0.1, 0.7, FRAMES_EACH)
        ]
    return pictures


def staged(
    picture: np.ndarray, head: np.ndarray, distance_m: int, dim: bool, room: np.ndarray, x_px: int
) -> Frame:
    scale = LENS.focal_px * FACE_HEIGHT_M / distance_m / boxes.size(head)[1]
    small = cv2.resize(
        picture,
        None,
        fx=scale,
        fy=scale,
        interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR,
    )
    move = np.column_stack([np.eye(2), ((x_px, 480) - boxes.centre(head) * scale).round()])
    out = cv2.warpAffine(small, move, LENS.size, room.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    if dim:
        noise = 3 * np.random.default_rng(x_px).standard_normal((1080, 1920), np.float32)
        out = cv2.add(
            cv2.convertScaleAbs(out, alpha=0.3),
            cv2.merge([noise.astype(np.int8)] * 3),
            dtype=cv2.CV_8U,
        )
    return Frame.from_bgr(
        cv2.imdecode(cv2.imencode(".jpg", out, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR)
    )


def main(data: Path) -> None:
    rooms = [
        cv2.resize(cv2.imread(str(p)), LENS.size)
        for p in sorted((data / "video/backgrounds").iterdir())
    ]
    reader, detectors = StillReader("nano"), {model: Detector(model) for model in ("nano", "tiny")}
    results = defaultdict(list)
    for n, picture in enumerate(talkers(data)):
        (sighting, mouth), *_ = reader.people(Frame.from_bgr(picture))
        for distance_m in range(1, 6):
            for light in ("lit", "dim"):
                x_px = 400 + 277 * (n % 5)
                frame = staged(
                    picture, sighting.head, distance_m, light == "dim", rooms[n % len(rooms)], x_px
                )
                for model, detector in detectors.items():
                    near = [
                        s
                        for s in detector.look(frame, frame.whole)
                        if s.score >= SURE and s.head[0] < x_px < s.head[2]
                    ]
                    results[model, light, distance_m].append(
                        (bool(near), bool(near) and reader.mouth(frame, near[0]) == mouth)
                    )
    for (model, light, distance_m), rows in sorted(results.items()):
        body, mouth = np.mean(rows, 0).round(3).tolist()
        print(
            json.dumps(
                {
                    "model": model,
                    "light": light,
                    "m": distance_m,
                    "frames": len(rows),
                    "body": body,
                    "mouth": mouth,
                }
            )
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    main(Path(sys.argv[1] if sys.argv[1:] else os.environ["SPEAKERCAM_DATA"]))
