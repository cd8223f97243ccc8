"""One person's mouth over time."""

import math
from typing import cast

import cv2
import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.frame import Frame, placement
from speakercam.people import Jaw, Mouth
from speakercam.seeing.jaw import PATCH_FACES, PATCH_PX, compare
from speakercam.seeing.lips import Lips

FRESH_S = 1.5  # how long a reading stands for the mouth's state
WATCH_S, CONSECUTIVE_S = 0.06, 0.25  # the least and most time between cut-outs that are compared
FACING_DEG, LEAST_FACING = 45, 0.6  # in profile the mouth is elsewhere, and would pass for still
STRAYED = 0.1  # of a face's height, before the cut-out follows it
MOST_HEAD_CHANGE = 0.08  # beyond it the face turned or was covered, and the mouth is lost
KEPT_JAWS, MOTION_JAWS = 6, 4


class MouthHistory:
    def __init__(self) -> None:
        self.lips: Lips | None = None
        self.read_s = -math.inf
        self.face_shows = False
        self.jaws: tuple[Jaw, ...] = ()  # the newest last
        self._masked, self._sightings = 0.0, 0
        self._facing, self._aside, self._readings = 0.0, 0.0, 0
        self._watched_s = -math.inf
        self._head: Floats = np.zeros(4)
        self._patch: Floats = np.zeros(0)

    @property
    def masked(self) -> bool:
        return self._masked > 0.5

    def add_sighting(self, masked: float | None) -> None:
        self.face_shows = masked is not None
        if masked is not None:
            self._sightings = min(self._sightings + 1, 6)
            self._masked += (masked - self._masked) / self._sightings

    def add_reading(self, t_s: float, lips: Lips | None) -> None:
        self.lips, self.read_s, self._readings = lips, t_s, min(self._readings + 1, 3)
        faces = lips is not None and abs(lips.yaw_deg) < FACING_DEG
        self._facing += (faces - self._facing) / self._readings
        if lips and faces:
            self._aside += (lips.aside - self._aside) / self._readings

    def watch(self, frame: Frame, head: Floats) -> None:
        """Call with every frame."""
        t_s, tall = frame.t_s, head[3] - head[1]
        if t_s - self._watched_s < WATCH_S:
            return
        if self.masked or not self.face_shows or self._facing < LEAST_FACING:
            self.jaws = ()
            return
        head = boxes.shifted(head, self._aside * tall)
        if np.abs(head - self._head).max() > STRAYED * tall:
            self._head = head
        size = PATCH_PX, PATCH_PX
        crop = boxes.around(boxes.centre(self._head), PATCH_FACES * boxes.size(self._head))
        pixels = frame.sample(0, placement(crop, size), size).astype(np.float32)
        patch = cast(Floats, cv2.GaussianBlur(pixels, (5, 5), 0.8))
        if t_s - self._watched_s > CONSECUTIVE_S:
            self.jaws = ()
        elif (
            jaw := Jaw(self._watched_s, t_s, *compare(self._patch, patch))
        ).head < MOST_HEAD_CHANGE:
            self.jaws = (*self.jaws[1 - KEPT_JAWS :], jaw)
        self._patch, self._watched_s = patch, t_s

    def state(self, t_s: float) -> Mouth:
        if self.masked:
            return "masked"
        return self.lips.mouth if self.lips and t_s - self.read_s < FRESH_S else "unknown"

    def motion(self, t_s: float) -> float | None:
        recent = self.jaws[-MOTION_JAWS:]
        if len(recent) < 2 or t_s - recent[-1].end_s > CONSECUTIVE_S:
            return None
        return max(sum(jaw.activity for jaw in recent) / len(recent), 0)
