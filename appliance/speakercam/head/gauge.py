"""Measures which way the head turns, and how far, from the picture's own motion."""

import math
from typing import Any

import cv2
import numpy as np

from speakercam.arrays import Floats
from speakercam.director.shot import Move
from speakercam.frame import Frame, Pose, placement
from speakercam.lens import Pinhole
from speakercam.settings.schema import Settings

STEP_DEG, DWELL_S = 6.0, 2.0
# Each pair of stills is come to from the same side, so that backlash cancels.
STOPS = ((-1.5, 0), (-1, 0), (1, 0), (0, -1.5), (0, -1), (0, 1))
PAIRS = ((1, 2), (4, 5))
WIDTH_PX, LEAST_MATCHES, AGREE_DEG, LEAST_TURN_DEG = 960, 12, 0.4, 0.3
AXES = ("pan", "tilt")


def _features(frame: Frame, hfov_deg: float) -> tuple[Floats, Any]:
    """Corners, as degrees right and up of the lens's axis, and what each looks like."""
    size = WIDTH_PX, round(WIDTH_PX * frame.size[1] / frame.size[0])
    orb: Any = cv2.ORB.create(1000, nlevels=2, fastThreshold=7)
    points, looks = orb.detectAndCompute(frame.sample(0, placement(frame.whole, size), size), None)
    off_px = (np.reshape([p.pt for p in points], (-1, 2)) - np.divide(size, 2)) * (1, -1)
    return np.degrees(np.arctan(off_px / Pinhole(size, hfov_deg).focal_px)), looks


def turned_deg(before: Frame, after: Frame, hfov_deg: float) -> Floats | None:
    """How far right and up the camera has turned; None if the pictures share too little."""
    (was, was_like), (now, now_like) = (_features(f, hfov_deg) for f in (before, after))
    if min(len(was), len(now)) < LEAST_MATCHES:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(was_like, now_like)
    turns = np.array([was[m.queryIdx] - now[m.trainIdx] for m in matches])
    along = turns[:, np.abs(np.median(turns, 0)).argmax()]
    # The largest group that agrees is the room; the rest are people, and mistakes.
    agree = np.abs(along[:, None] - along) < AGREE_DEG
    room = turns[agree[agree.sum(1).argmax()]]
    return np.median(room, 0) if len(room) >= max(LEAST_MATCHES, len(turns) / 5) else None


class Gauge:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._stills = settings, list[Frame]()
        self._since_s = math.inf
        head = settings.head
        self._middle = np.array(
            [
                np.clip(0, low + 1.5 * STEP_DEG + 1, high - STEP_DEG - 1)
                for low, high in (head.pan_deg, head.tilt_deg)
            ]
        )
        self.outcome: dict[str, Any] | None = None  # "scale", or "problem"

    def step(self, frame: Frame) -> Move:
        """Go from stop to stop, and take a still at each."""
        self._since_s = min(self._since_s, frame.t_s + DWELL_S)  # the first stop may be far
        if self.outcome is None and frame.t_s - self._since_s >= DWELL_S:
            self._stills.append(frame)
            self._since_s = frame.t_s
            if len(self._stills) == len(STOPS):
                self.outcome, self._stills = self._measure(), []
        stop = (0, 0) if self.outcome else STOPS[len(self._stills)]
        return Move(Pose(*(self._middle + STEP_DEG * np.array(stop)).tolist()), True)

    def _measure(self) -> dict[str, Any]:
        scale = list(self._settings.head.scale)
        for axis, pair in enumerate(PAIRS):
            before, after = (self._stills[k] for k in pair)
            told_deg = after.pose[axis] - before.pose[axis] if after.pose and before.pose else 0
            if abs(told_deg) < 1:
                if len(set((self._settings.head.pan_deg, self._settings.head.tilt_deg)[axis])) == 1:
                    continue  # locked by its limits
                return {"problem": f"the {AXES[axis]} did not move: check its power and limits"}
            seen = turned_deg(before, after, self._settings.camera.field_deg)
            if seen is None:
                return {
                    "problem": "the picture has too little detail: add light, or uncover the lens"
                }
            if np.abs(seen).max() < LEAST_TURN_DEG:
                return {
                    "problem": "the picture did not move: check that this camera is on the head"
                }
            if np.abs(seen).argmax() != axis:
                return {"problem": "pan and tilt are swapped: swap the two numbers of head.ids"}
            scale[axis] = round(scale[axis] * float(seen[axis]) / told_deg, 3)
        return {"scale": scale}
