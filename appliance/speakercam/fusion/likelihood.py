"""How well a voice's bearing and a person's lips fit that person talking."""

from collections.abc import Sequence

import numpy as np

from speakercam.angles import turn_deg
from speakercam.arrays import Floats
from speakercam.hearing.shape import ArrayShape
from speakercam.people import Person

SPREAD_DEG = 4.2  # of cues about their talker, with the camera's and the array's own errors
PULL_PER_M, MOST_PULL = 0.065, 0.3
TALKING_LIPS, LIPS_SLOPE = 0.4, 1.2
LIPS_RANGE = (-0.7, 0.15)  # log-odds a step. Still lips rule a talker out; chewing moves them too


def bearing_fit(azimuths_deg: Floats, people: Sequence[Person], array: ArrayShape) -> Floats:
    """Person x azimuth, from 0 to 1."""
    bearings = np.array([array.bearing_deg(p) for p in people])
    spreads = np.array([SPREAD_DEG + 0.3 * p.speed_deg_per_s for p in people])
    if array.front_deg is not None:
        # A line hears floor, table and ceiling echoes as nearer its broadside than their talker,
        # and the further off the talker, the more of the sound they are.
        pull = np.minimum([PULL_PER_M * p.distance_m for p in people], MOST_PULL)
        inward = pull * turn_deg(bearings, array.front_deg)
        bearings, spreads = bearings - inward, np.hypot(spreads, inward / 2)
    off = turn_deg(azimuths_deg - bearings[:, None], 0) / spreads[:, None]
    fit: Floats = (1 + off * off / 4) ** -2.5
    return fit


def lips_log_odds(person: Person) -> float:
    if person.lip_motion is None:
        return 0.0
    odds = LIPS_SLOPE * (person.lip_motion - TALKING_LIPS)
    return min(max(odds, LIPS_RANGE[0]), LIPS_RANGE[1])
