"""How a face looks. It says nothing sure about what anyone feels."""

import math
from pathlib import Path
from typing import get_args

import numpy as np
from safetensors.numpy import load_file

from speakercam.analysis.appearance import Appearance
from speakercam.analysis.behaviour import TICK_S, Expression
from speakercam.analysis.pose import Face
from speakercam.arrays import Floats

EXPRESSIONS: tuple[Expression, ...] = get_args(Expression)
WEIGHTS = Path(__file__).with_name("expression.safetensors")  # written by tools/fit_expression.py
MOST_TURN_DEG = 40  # beyond it, an eye is hidden
MEMORY_S = 0.6
# How far past a face's usual log-odds an expression must go: a wrong "angry" is unkind.
UNUSUAL = np.array([0, 1.5, 1.0, 1.2, 1.3])
MOST_USUAL = np.array([0, 0, 99, 99, 99])  # a smile is a smile, however long it lasts
LEARN_S = 3.0  # of watching a face before anything is said of it


class Classifier:
    def __init__(self) -> None:
        self._appearance, self._fit = Appearance(), load_file(WEIGHTS)

    def log_odds(self, face: Face) -> Floats:
        """Of each of EXPRESSIONS, were all equally common."""
        odds: Floats = self._fit["weights"] @ self._appearance(face.picture) + self._fit["biases"]
        return odds


class Looks:
    """One face's, smoothed over syllables and judged against its usual self.

    One picture cannot tell a frown from low brows, but a meeting can.
    """

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._odds: Floats = np.zeros(len(EXPRESSIONS))  # each against neutral
        self._usual = self._odds.copy()
        self._t_s, self._watched_s = -math.inf, 0.0

    def add(self, t_s: float, face: Face) -> Expression | None:
        if max(abs(face.pose.yaw_deg), abs(face.pose.pitch_deg)) > MOST_TURN_DEG:
            return None
        if t_s - self._t_s > 0.9 * TICK_S:  # a reading costs twice what the pose does
            self._learn(t_s, self._classifier.log_odds(face))
        if self._watched_s < LEARN_S:
            return None
        excess = self._odds - np.minimum(self._usual, MOST_USUAL) - UNUSUAL
        return EXPRESSIONS[int(np.where(self._odds > 0, excess, 0).argmax())]

    def _learn(self, t_s: float, odds: Floats) -> None:
        elapsed_s, self._t_s = t_s - self._t_s, t_s
        self._odds += (1 - math.exp(-elapsed_s / MEMORY_S)) * (odds - odds[0] - self._odds)
        step_s, off = min(elapsed_s, MEMORY_S), self._odds - self._usual
        self._watched_s += step_s
        if self._watched_s < LEARN_S:
            self._usual += off * step_s / self._watched_s
        else:  # a running median, which settles as the meeting goes on
            self._usual += np.sign(off) * step_s * max(1 / self._watched_s, 0.01)
