"""How well a head's direction fits a look at each other person.

Eyes do part of every turn, and each face reads a little off. So a person's head points at
`rest + share * (target - rest) + bias`, and those three are learned from the meeting itself.
"""

import math
from collections.abc import Sequence

import numpy as np

from speakercam.analysis.behaviour import TICK_S, Behaviour
from speakercam.arrays import Floats

# The habits that are weighed. At rest a head faces the camera (0) or the middle of the others (1).
_GRID = np.meshgrid([0, 0.5, 1], np.linspace(0.4, 1, 7), np.linspace(-15, 15, 11))
REST, SHARE, BIAS_DEG = (values.reshape(-1, 1) for values in _GRID)
HABIT_PRIOR = (-0.5 * ((SHARE - 0.68) / 0.17) ** 2 - 0.5 * (BIAS_DEG / 7) ** 2).ravel()
LOOK_S, MEMORY_S = 3.0, 300.0  # readings within one look are one piece of evidence about a habit
ON_YAW_DEG, ON_PITCH_DEG = 7.0, 6.5  # the spread of a head that is on its target
ROUGH = 0.07  # of a distance judged from a face's size, as it shows in a head's direction
AWAY_YAW_DEG, AWAY_PITCH_DEG, DOWN_DEG = 30.0, 13.0, 22.0
MOST_YAW_DEG = 66  # the mesh reads no further turn than this
# A camera with people behind it is nothing to look at; any other is likely to be on a screen.
AMID_DEG, BARE_CAMERA, SCREEN = 35, 0.05, 3.0


def _bell(off: Floats | float, spread: Floats | float) -> Floats:
    density: Floats = np.exp(-0.5 * np.square(off / spread)) / spread
    return density


class Habit:
    """One person's."""

    def __init__(self) -> None:
        self._evidence = np.zeros(len(HABIT_PRIOR))
        self._level_deg, self._ticks = 0.0, 0  # the pitch of a look at someone

    def fit(self, people: Sequence[Behaviour], me: int, expected: Floats) -> Floats:
        """The likelihood of a look at each of `people`, and learn from it.

        The first of them is the camera, and `me` stands for nobody. `expected` is where the state
        of the talk suggests that this person looks.
        """
        person = people[me]
        if person.pose is None:
            return np.ones(len(people))
        offsets = np.array([other.place_m for other in people]) - person.place_m
        yaws_deg = -np.angle(offsets * np.conj(offsets[0]), deg=True)
        others = [k for k in range(1, len(people)) if k != me]
        middle = np.exp(1j * np.radians(yaws_deg[others])).sum() / max(len(others), 1)
        rest_deg = REST * np.angle(middle, deg=True) * abs(middle) ** 2  # 0 if they are all round
        heads_deg = rest_deg + SHARE * (yaws_deg - rest_deg) + BIAS_DEG
        yaw_deg = min(max(person.pose.yaw_deg, -MOST_YAW_DEG), MOST_YAW_DEG)
        pitch_deg = self._above_level_deg(person.pose.pitch_deg - person.direction.elevation_deg)
        # Distances are rough, which blurs the way to a neighbour who is side-on to the camera.
        aside_m = ROUGH * person.distance_m * np.sin(np.radians(yaws_deg))
        spreads_deg = np.hypot(ON_YAW_DEG, np.degrees(np.arctan2(aside_m, np.abs(offsets))))
        fits = _bell(heads_deg.clip(-MOST_YAW_DEG, MOST_YAW_DEG) - yaw_deg, spreads_deg)
        fits *= _bell(pitch_deg, ON_PITCH_DEG)
        fits[:, 0] *= BARE_CAMERA if (np.abs(yaws_deg[others]) < AMID_DEG).any() else SCREEN
        away = 0.3 * _bell(pitch_deg, AWAY_PITCH_DEG)
        away += 0.7 * _bell(pitch_deg + DOWN_DEG, AWAY_PITCH_DEG)
        fits[:, me] = _bell(rest_deg[:, 0] - yaw_deg, AWAY_YAW_DEG) * away + 1e-9
        odds = HABIT_PRIOR + self._evidence
        weights = np.exp(odds - odds.max())
        self._evidence *= 1 - TICK_S / MEMORY_S
        self._evidence += np.log(fits @ expected) * TICK_S / LOOK_S
        fit: Floats = weights @ fits
        fit /= fit.max()
        return fit + 1e-3  # any reading can be wrong

    def _above_level_deg(self, pitch_deg: float) -> float:
        """Level is a running upper quantile, since most looks at nobody go down."""
        self._ticks += 1
        above_deg = pitch_deg - self._level_deg
        self._level_deg += max(5 / math.sqrt(self._ticks), 0.2) * (0.6 if above_deg > 0 else -0.4)
        return above_deg
