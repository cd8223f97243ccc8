"""How a face looks, from the shape of its mesh. It says nothing sure about what anyone feels."""

import json
import math
from functools import cache
from importlib.resources import files
from typing import get_args

import numpy as np

from speakercam.analysis.behaviour import Expression, Pose
from speakercam.analysis.pose import Face, axes_of
from speakercam.arrays import Floats

EXPRESSIONS: tuple[Expression, ...] = get_args(Expression)
WEIGHTS = "expression.json"  # written by tools/fit_expression.py
RIGHT, DOWN = 0, 1
# Each measure runs along one of the face's axes, from some mesh points to others.
MEASURES = {
    "mouth_width": (RIGHT, [61], [291]),
    "corners_up": (DOWN, [61, 291], [13, 14]),
    "corners_to_eyes": (DOWN, [33, 263], [61, 291]),
    "lip_gap": (DOWN, [82, 13, 312], [87, 14, 317]),
    "lip_thickness": (DOWN, [0, 14], [13, 17]),
    "nose_to_lip": (DOWN, [2], [13]),
    "inner_brows_up": (DOWN, [107, 55, 336, 285], [133, 362]),
    "outer_brows_up": (DOWN, [63, 105, 293, 334], [33, 263]),
    "brows_apart": (RIGHT, [55, 107], [285, 336]),
    "eyes_open": (DOWN, [159, 158, 386, 385], [145, 153, 374, 380]),
}
INPUTS = (*MEASURES, "pitch", "pitch_squared", "yaw_squared", "one")
MOST_TURN_DEG = 40  # beyond it, half the measures are guesses
MEMORY_S = 0.6
# How far past a face's usual log-odds an expression must go: a wrong "angry" is unkind.
UNUSUAL = np.array([0, 2.5, 1.3, 1.3, 2.5])  # brows move the mesh less than a mouth does
MOST_USUAL = np.array([0, 0, 99, 99, 99])  # a smile is a smile, however long it lasts
LEARN_S = 3.0  # of watching a face before anything is said of it


def measures_of(points: Floats) -> Floats:
    """In spans of the eyes."""
    own = points @ axes_of(points).T
    lengths = [own[to, axis].mean() - own[at, axis].mean() for axis, at, to in MEASURES.values()]
    measures: Floats = np.array(lengths) / (own[263, RIGHT] - own[33, RIGHT])
    return measures


def pose_terms(pose: Pose) -> Floats:
    """The mesh bends as a head turns, and these predict how."""
    pitch, yaw = pose.pitch_deg / 30, pose.yaw_deg / 30
    return np.array([pitch, pitch**2, yaw**2])


@cache
def _weights() -> Floats:
    rows = json.loads((files("speakercam.analysis") / WEIGHTS).read_text())
    return np.array([[rows[name][key] for key in INPUTS] for name in EXPRESSIONS])


def log_odds(face: Face) -> Floats:
    """Of each of EXPRESSIONS, were all equally common."""
    odds: Floats = _weights() @ np.r_[measures_of(face.points), pose_terms(face.pose), 1]
    return odds


class Looks:
    """One face's, smoothed over syllables and judged against its usual self.

    One picture cannot tell a frown from low brows, but a meeting can.
    """

    def __init__(self) -> None:
        self._odds: Floats = np.zeros(len(EXPRESSIONS))  # each against neutral
        self._usual = self._odds.copy()
        self._t_s, self._watched_s = -math.inf, 0.0

    def add(self, t_s: float, face: Face) -> Expression | None:
        if max(abs(face.pose.yaw_deg), abs(face.pose.pitch_deg)) > MOST_TURN_DEG:
            return None
        elapsed_s, self._t_s, odds = t_s - self._t_s, t_s, log_odds(face)
        self._odds += (1 - math.exp(-elapsed_s / MEMORY_S)) * (odds - odds[0] - self._odds)
        step_s = min(elapsed_s, MEMORY_S)
        self._watched_s += step_s
        if self._watched_s < LEARN_S:
            self._usual += (self._odds - self._usual) * step_s / self._watched_s
            return None
        # A running median, which settles as the meeting goes on
        self._usual += np.sign(self._odds - self._usual) * step_s * max(2 / self._watched_s, 0.02)
        excess = self._odds - np.minimum(self._usual, MOST_USUAL) - UNUSUAL
        return EXPRESSIONS[int(np.where(self._odds > 0, excess, 0).argmax())]
