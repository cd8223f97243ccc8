"""Nods and shakes: quick strokes of the head, to and fro, about one axis."""

import math
from collections import deque

from speakercam.analysis.behaviour import Gesture, Pose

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
        moved = max((angle_deg - a for _, a in recent), key=abs, default=0.0)
        for way in (-self._way,) if self._way else (1 if moved > 0 else -1,):
            if any(way * (angle_deg - a) >= self._least_deg for _, a in recent):
                self._way, self._count, self._last_s = way, self._count + 1, t_s
                recent.clear()
        recent.append((t_s, angle_deg))
        return self._count


class Gestures:
    def __init__(self) -> None:
        self._nods, self._shakes = _Strokes(LEAST_NOD_DEG), _Strokes(LEAST_SHAKE_DEG)
        self._before: tuple[float, Pose] | None = None
        self._yawed = self._pitched = 0.0  # recent travel

    def add(self, t_s: float, pose: Pose) -> Gesture | None:
        """The gesture that is under way."""
        if self._before and (elapsed_s := t_s - self._before[0]) <= GAP_S:
            keep, before = math.exp(-elapsed_s / STROKE_S), self._before[1]
            self._yawed = keep * self._yawed + abs(pose.yaw_deg - before.yaw_deg)
            self._pitched = keep * self._pitched + abs(pose.pitch_deg - before.pitch_deg)
        else:
            self._nods, self._shakes = _Strokes(LEAST_NOD_DEG), _Strokes(LEAST_SHAKE_DEG)
            self._yawed = self._pitched = 0.0
        self._before = t_s, pose
        nods, shakes = self._nods.add(t_s, pose.pitch_deg), self._shakes.add(t_s, pose.yaw_deg)
        if nods >= STROKES and self._pitched > DOMINANCE * self._yawed:
            return "nod"
        return "shake" if shakes >= STROKES and self._yawed > DOMINANCE * self._pitched else None
