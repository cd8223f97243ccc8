"""Stills of the room and of each face, for the report. A longer meeting gets them further apart."""

import base64
import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from speakercam import boxes
from speakercam.analysis.heads import InView
from speakercam.arrays import Floats
from speakercam.frame import Frame, Size
from speakercam.lens import Lens

MOST_BYTES = 14_000_000  # in all, as the report holds them: it must open quickly and pass by mail
FIRST_STEP_S = 0.4
ROOM_PX, FACE_PX, FACE_HEIGHTS, QUALITY = 400_000, 160, 1.9, 70
PANEL_DEG = 6  # the cylinder is drawn as flat panels


def _jpeg(frame: Frame, box: Floats, size: Size) -> str:
    _, data = cv2.imencode(".jpg", frame.bgr(box, size), [cv2.IMWRITE_JPEG_QUALITY, QUALITY])
    return base64.b64encode(data.tobytes()).decode()


def _wall(frame: Frame, lens: Lens, pixels: float) -> dict[str, Any]:
    """A picture, and at even steps across it the azimuth, and the slope up to its top and bottom."""
    w, h = frame.size
    scale = min(math.sqrt(pixels / (w * h)), 1)
    edges = [
        [
            round(lens.direction(x, h / 2).azimuth_deg, 1),
            *(round(math.tan(math.radians(lens.direction(x, y).elevation_deg)), 3) for y in (0, h)),
        ]
        for x in np.linspace(0, w, math.ceil(lens.hfov_deg / PANEL_DEG) + 1).tolist()
    ]
    return {"jpeg": _jpeg(frame, frame.whole, (round(w * scale), round(h * scale))), "edges": edges}


class Album:
    def __init__(self) -> None:
        self.stills: list[dict[str, Any]] = []
        self._step_s, self._bytes = FIRST_STEP_S, list[int]()

    def add(self, t_s: float, views: Sequence[tuple[Frame, Lens]], seen: Sequence[InView]) -> None:
        if self.stills and t_s < self.stills[-1]["t_s"] + self._step_s - 1e-2:
            return
        walls = [_wall(frame, lens, ROOM_PX / len(views)) for frame, lens in views]
        faces = {
            p.id: _jpeg(frame, boxes.around(boxes.centre(p.head), side), (FACE_PX, FACE_PX))
            for frame, p in seen
            if (side := FACE_HEIGHTS * boxes.size(p.head)[1]) > 0
        }
        self.stills.append({"t_s": round(t_s, 2), "walls": walls, "faces": faces})
        self._bytes.append(sum(map(len, [*(wall["jpeg"] for wall in walls), *faces.values()])))
        if sum(self._bytes) > MOST_BYTES:
            del self.stills[1::2], self._bytes[1::2]
            self._step_s *= 2
