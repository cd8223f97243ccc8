"""Nods and shakes: quick strokes of the head, to and fro, about one axis."""

import math
from collections import deque

import numpy as np

from speakercam.analysis.behaviour import Gesture
from speakercam.arrays import Floats

LEAST_NOD_DEG, LEAST_SHAKE_DEG = 6.0, 7.0  # of a stroke, in the units of Pose
STROKE_S = 0.55  # the longest; a slower one is a look elsewhere
GAP_S = 0.25  # readings further apart cannot show a stroke
STROKES = 3  # two are a glance, down at notes or at a neighbour, and back
DOMINANCE = 1.3  # over the other axis's travel


class _Strokes:
    """The run of alternating strokes that one angle is making."""

    def __init__(self, least_deg: float) -> None:
        self._least_deg = least_deg
        self._recent: deque[tuple[float, float]] = deque()
        self._way, self._count, self._last_s = 0, 0, -math.inf

    def add(self, t_s: float, angle_deg: float) -> int:
        """How many strokes the run has."""
        recent = self._recent
        while recent and t_s - recent[0][0] > STROKE_S:
            recent.popleft()
        if t_s - self._last_s > STROKE_S:
            self._way = self._count = 0
        moves_deg = [angle_deg - then_deg for _, then_deg in recent]
        way = -self._way or (1 if max(moves_deg, key=abs, default=0) > 0 else -1)
        if any(way * move_deg >= self._least_deg for move_deg in moves_deg):
            self._way, self._count, self._last_s = way, self._count + 1, t_s
            recent.clear()
        recent.append((t_s, angle_deg))
        return self._count


class Gestures:
    def __init__(self) -> None:
        self._t_s = -math.inf
        self._begin()

    def _begin(self) -> None:
        self._nods, self._shakes = _Strokes(LEAST_NOD_DEG), _Strokes(LEAST_SHAKE_DEG)
        self._angles_deg, self._travel_deg = np.zeros(2), np.zeros(2)  # yaw and pitch

    def add(self, t_s: float, turned_deg: Floats) -> Gesture | None:
        """Takes the yaw and pitch since the last reading, and gives the gesture under way."""
        elapsed_s, self._t_s = t_s - self._t_s, t_s
        if elapsed_s <= GAP_S:
            self._angles_deg += turned_deg
            self._travel_deg *= math.exp(-elapsed_s / STROKE_S)
            self._travel_deg += np.abs(turned_deg)
        else:
            self._begin()
        (yaw_deg, pitch_deg), (yawed, pitched) = self._angles_deg.tolist(), self._travel_deg
        nods, shakes = self._nods.add(t_s, pitch_deg), self._shakes.add(t_s, yaw_deg)
        if nods >= STROKES and pitched > DOMINANCE * yawed:
            return "nod"
        return "shake" if shakes >= STROKES and yawed > DOMINANCE * pitched else None
