"""Learns how the array sits relative to the camera, from who is seen talking.

A Hebbian map strengthens the link between a place in the picture and a bearing whenever lips move
at the one while a voice comes from the other. A turn, a mirror and an offset are then fitted to it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from speakercam.angles import apart_deg, turn_deg
from speakercam.arrays import Floats
from speakercam.fusion.likelihood import TALKING_LIPS, bearing_fit
from speakercam.hearing.heard import Heard
from speakercam.hearing.shape import ArrayShape
from speakercam.people import Person
from speakercam.settings.schema import CalibrationSettings
from speakercam.settings.section import Point

BEARINGS_DEG = np.arange(360.0)
SAME_PLACE_DEG, MOST_PLACES = 4.0, 24
SURE_SPEECH = 0.8
STANDS_OUT = 0.7  # nobody else's lips may move this much of the talker's
LEAST_WEIGHT, MOST_WEIGHT = 3.0, 400.0  # of a place: about a second of clear speech, and minutes
PLACES_NEEDED = 3
STRAY = 0.03
AGREES = 0.2  # the mean fit of a place that a calibration explains
OFFSET_COST = 0.5  # a metre: an offset has to earn its place, as it is easily confused with a turn
WORTH_CHANGING = 0.04


@dataclass(frozen=True)
class Place:
    person: Person
    links: Floats  # by bearing, in the array's own frame


def _in_array_frame(person: Person, guess: CalibrationSettings) -> Person:
    angle = math.radians(person.azimuth_deg)
    x = person.distance_m * math.cos(angle) - guess.offset_m[0]
    y = person.distance_m * math.sin(angle) - guess.offset_m[1]
    azimuth_deg = math.degrees(math.atan2(y, x)) - guess.rotation_deg
    return replace(
        person, azimuth_deg=180 - azimuth_deg if guess.mirrored else azimuth_deg, speed_deg_per_s=0
    )


class Calibrator:
    def __init__(self, mics_m: Sequence[Point]) -> None:
        """`mics_m` are the positions as declared."""
        self._array = ArrayShape(np.array(mics_m))
        self._folded = [round(self._array.as_heard_deg(a)) % 360 for a in BEARINGS_DEG]
        self._places: list[Place] = []

    def learn(self, heard: Heard, people: Sequence[Person], in_force: CalibrationSettings) -> None:
        """A loudspeaker teaches nothing: it has no lips, and nothing is learned while it plays."""
        least = max(TALKING_LIPS, *(STANDS_OUT * (p.lip_motion or 0) for p in people), 0)
        talking = [p for p in people if (p.lip_motion or 0) > least]
        if heard.far_end or heard.speech < SURE_SPEECH or heard.cues is None or len(talking) != 1:
            return
        (person,), bearings = talking, heard.cues.azimuths_deg - in_force.rotation_deg
        bins = (180 - bearings if in_force.mirrored else bearings).round().astype(int) % 360
        links: Floats = np.bincount(np.take(self._folded, bins), heard.cues.weights, 360).astype(
            float
        )
        near = [
            p
            for p in self._places
            if apart_deg(p.person.azimuth_deg, person.azimuth_deg) < SAME_PLACE_DEG
        ]
        if near:
            share = links.sum() / (near[0].links.sum() + links.sum() + 1e-9)
            azimuth_deg = near[0].person.azimuth_deg
            person = replace(
                person, azimuth_deg=azimuth_deg + share * turn_deg(person.azimuth_deg, azimuth_deg)
            )
            links = links + near[0].links * min(MOST_WEIGHT / (near[0].links.sum() + 1e-9), 1)
        others = [p for p in self._places if not near or p is not near[0]]
        self._places = [*others[1 - MOST_PLACES :], Place(person, links)]

    @property
    def places(self) -> list[Place]:
        return [place for place in self._places if place.links.sum() >= LEAST_WEIGHT]

    def fit(
        self, in_force: CalibrationSettings, needed: int = PLACES_NEEDED
    ) -> CalibrationSettings | None:
        """The best calibration, or None while too few places agree on any. Takes a moment."""
        places = self.places
        if len(places) < needed:
            return None
        links = np.array(
            [p.links / p.links.sum() for p in places]
        )  # so that no one place dominates

        def fits(guess: CalibrationSettings) -> Floats:
            return bearing_fit(
                BEARINGS_DEG, [_in_array_frame(p.person, guess) for p in places], self._array
            )

        def merit(guess: CalibrationSettings) -> float:
            cost = OFFSET_COST * math.hypot(*guess.offset_m)
            return float((links * np.log(fits(guess) + STRAY)).sum(1).mean()) - cost

        def changed(
            guess: CalibrationSettings, turn: float, dx: float = 0, dy: float = 0
        ) -> CalibrationSettings:
            offset_m = round(guess.offset_m[0] + dx, 2), round(guess.offset_m[1] + dy, 2)
            return guess.model_copy(
                update={
                    "rotation_deg": turn_deg(guess.rotation_deg + turn, 0),
                    "offset_m": offset_m,
                }
            )

        starts = [CalibrationSettings(mirrored=m, refine=in_force.refine) for m in (False, True)]
        best = max(
            (changed(start, turn) for start in starts for turn in range(0, 360, 3)), key=merit
        )
        if (front_deg := self._array.front_deg) is not None:  # a mirrored line is also a turned one
            twin = best.model_copy(update={"mirrored": not best.mirrored})
            twin = changed(twin, -2 * front_deg if best.mirrored else 2 * front_deg)
            best = min(best, twin, key=lambda guess: abs(guess.rotation_deg))
        for step in (4, 4, 4, 2, 2, 1, 1, 0.5, 0.5):
            moves = product(np.arange(-2, 3) * step, *[(0, -0.04 * step, 0.04 * step)] * 2)
            best = max((changed(best, float(turn), dx, dy) for turn, dx, dy in moves), key=merit)
        agreeing = int(((links * fits(best)).sum(1) > AGREES).sum())
        if agreeing < max(needed, 0.6 * len(places)):
            return None
        return best if merit(best) > merit(in_force) + WORTH_CHANGING else in_force
