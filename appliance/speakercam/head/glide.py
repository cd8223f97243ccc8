"""A jerk-limited path to a goal that may change at any time."""

from collections import deque

import numpy as np

from speakercam.arrays import Floats

TICK_S = 0.02
SPEED_UP_TICKS, EASE_TICKS = 15, 6


class Glide:
    """A ramp at constant speed through two moving averages.

    The first bounds acceleration and the second jerk. As every position is an average of points
    on the way to a goal, the path cannot overshoot, nor leave limits that the goals keep.
    """

    def __init__(self, start: Floats) -> None:
        self._ramp = deque([start] * SPEED_UP_TICKS, SPEED_UP_TICKS)
        self._eased = deque([start] * EASE_TICKS, EASE_TICKS)

    def tick(self, goal: Floats, speed_deg_per_s: float) -> Floats:
        left, step_deg = goal - self._ramp[-1], speed_deg_per_s * TICK_S
        far_deg = float(np.hypot(*left))
        self._ramp.append(goal if far_deg <= step_deg else goal - left * (1 - step_deg / far_deg))
        self._eased.append(np.mean(self._ramp, 0))
        position: Floats = np.mean(self._eased, 0)
        return position
