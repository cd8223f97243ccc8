"""Tells a picture of a face from a face: people cannot keep perfectly still."""

import math

import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.frame import Frame, Pose, placement

PATCH_PX = (12, 12)  # coarse, so that sensor noise averages out
CHANGE_SHARE, CHANGE_LEVELS = 0.1, 1.0  # of the patch's contrast, and in grey levels
NEVER_MOVED_S, STOPPED_S = 8.0, 60.0
TURNED_DEG = 0.2


class Stillness:
    def __init__(self) -> None:
        self._box: Floats | None = None
        self._patch: Floats = np.zeros(PATCH_PX)
        self._lifeless_s = math.inf  # when it counts as a picture, unless it moves first
        self._watched_s, self._pose = 0.0, Pose(0, 0)
        self.lifeless = False

    @staticmethod
    def _cut(frame: Frame, box: Floats) -> Floats:
        patch = frame.sample(0, placement(box, PATCH_PX), PATCH_PX).astype(float)
        level: Floats = patch - patch.mean()
        return level

    def _changed(self, now: Floats) -> bool:
        gain = (now * self._patch).sum() / (np.square(self._patch).sum() + 1e-6)  # exposure
        return bool((now - gain * self._patch).std() > CHANGE_SHARE * now.std() + CHANGE_LEVELS)

    def _mark(self, frame: Frame, head: Floats) -> None:
        self._box = boxes.around(boxes.centre(head), 1.3 * boxes.size(head))
        self._patch, self._pose = self._cut(frame, self._box), frame.pose or self._pose

    def look_away(self) -> None:
        """A head that comes back does so only to within its backlash."""
        self._pose = Pose(math.inf, math.inf)

    def watch(self, frame: Frame, head: Floats) -> None:
        if self._box is None:
            self._lifeless_s = frame.t_s + NEVER_MOVED_S
            self._mark(frame, head)
        elif frame.pose and math.dist(frame.pose, self._pose) > TURNED_DEG:
            self._lifeless_s += frame.t_s - self._watched_s  # that time shows nothing either way
            self._mark(frame, head)
        elif self._changed(self._cut(frame, self._box)):
            self._lifeless_s = frame.t_s + STOPPED_S
            self._mark(frame, head)
        self._watched_s, self.lifeless = frame.t_s, frame.t_s > self._lifeless_s
