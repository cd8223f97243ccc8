"""Several fixed cameras in one room: who is the same person in which picture."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.frame import Frame
from speakercam.lens import lens_of
from speakercam.people import Person, Vantage
from speakercam.seeing.sight import Sight
from speakercam.settings.schema import Settings, in_zone

REVIEW_S, MOST_REMEMBERED = 0.3, 256
ALONG, ACROSS_M, ACROSS = (
    0.2,
    0.1,
    0.03,
)  # a place's spread: a distance is far rougher than a bearing
SAME, STAYS = 2.5, 1.0  # in spreads: how near one person's two places are; and more, once linked

Key = tuple[int, int]  # a camera, and its own id for someone
Place = tuple[Floats, Floats]  # in metres, and its covariance


def _joined(a: Place, b: Place) -> Place:
    gain = a[1] @ np.linalg.inv(a[1] + b[1])
    return a[0] + gain @ (b[0] - a[0]), a[1] - gain @ a[1]


def _apart(a: Place, b: Place) -> float:
    return math.sqrt((a[0] - b[0]) @ np.linalg.solve(a[1] + b[1], a[0] - b[0]))


class Cameras:
    def __init__(self, settings: Settings, main: Sight) -> None:
        self._settings, self._main, further = settings, main, settings.room.cameras
        no_zones = settings.room.model_copy(
            update={"ignore_deg": ()}
        )  # they are in the room's angles
        self._sights = [
            main.twin(settings.model_copy(update={"camera": camera, "room": no_zones}))
            for camera in further
        ]
        self._stands = [((0.0, 0.0), 90.0), *((c.at_m, c.azimuth_deg) for c in further)]
        self._own: list[Vantage | None] = [None] * len(further)
        self._ids: dict[Key, int] = {}
        self._new_ids, self._reviewed_s = count(1), -math.inf
        self._places: dict[Key, tuple[float, float]] = {}  # azimuth and distance in the room
        self._best: dict[int, Key] = {}

    def watched(self, camera: int, watch: Sequence[int]) -> list[int]:
        """Each person's lips are read by the camera that sees them best. Gives its own ids."""
        return [key[1] for k in watch if (key := self._best.get(k)) and key[0] == camera]

    def step(self, main: Vantage, watch: Sequence[int]) -> tuple[list[Vantage], list[Person]]:
        """What each working camera shows, and everyone once, by the room's ids and angles."""
        frames = [*main.frame.others, *[None] * len(self._own)]
        self._own = [self._look(k + 1, frames[k], watch) for k in range(len(self._own))]
        own = [main, *filter(None, self._own)]
        seen = {(v.camera, p.id): p for v in own for p in v.people}
        if seen.keys() != self._places.keys() or main.frame.t_s - self._reviewed_s >= REVIEW_S:
            self._reviewed_s = main.frame.t_s
            self._link(seen)
        placed = {key: self._in_room(key, person) for key, person in seen.items()}
        self._best = {
            placed[key].id: key
            for key in sorted(placed, key=lambda key: round(placed[key].facing, 1))
            if not placed[key].ignored
        }
        vantages = [
            Vantage.of(
                v.camera,
                replace(v.frame, t_s=main.frame.t_s),
                v.lens,
                [placed[v.camera, p.id] for p in v.people],
            )
            for v in own
        ]
        return vantages, [placed[self._best[k]] for k in sorted(self._best)]

    def _look(self, camera: int, frame: Frame | None, watch: Sequence[int]) -> Vantage | None:
        before, sight = self._own[camera - 1], self._sights[camera - 1]
        if frame is None or (before and before.frame.t_s == frame.t_s):
            return before if frame else None
        lens = lens_of(self._settings.room.cameras[camera - 1], frame.size)
        sight.thinning = self._main.thinning
        return Vantage(
            camera, frame, lens, sight.step(frame, lens, self.watched(camera, watch), None)
        )

    def _in_room(self, key: Key, person: Person) -> Person:
        (azimuth_deg, distance_m), ignored = self._places[key], person.ignored
        for number, zone in enumerate(self._settings.room.ignore_deg, 1):
            if in_zone(zone, azimuth_deg, person.elevation_deg):
                ignored = f"in ignore zone {number}"
        return replace(
            person,
            id=self._ids[key],
            azimuth_deg=azimuth_deg,
            distance_m=distance_m,
            ignored=ignored,
        )

    def _place(self, camera: int, person: Person) -> Place:
        at_m, looks_deg = self._stands[camera]
        angle = math.radians(person.azimuth_deg + looks_deg - 90)
        far_m = person.distance_m * math.cos(math.radians(person.elevation_deg))
        turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        spread = turn * (ALONG * far_m, ACROSS_M + ACROSS * far_m)
        return at_m + far_m * turn[:, 0], spread @ spread.T

    def _link(self, seen: dict[Key, Person]) -> None:
        groups: list[tuple[list[Key], Place]] = []
        for camera in range(len(self._stands)):
            keys = [key for key in seen if key[0] == camera]
            places = [self._place(camera, seen[key]) for key in keys]
            costs = [
                _apart(place, there) - STAYS * (self._ids.get(key, 0) == self._ids.get(members[0]))
                for key, place in zip(keys, places, strict=True)
                for members, there in groups
            ]
            pairs = dict(boxes.cheapest_pairs(np.reshape(costs, (len(keys), len(groups))), SAME))
            for k, (key, place) in enumerate(zip(keys, places, strict=True)):
                if k in pairs:
                    members, there = groups[pairs[k]]
                    groups[pairs[k]] = [*members, key], _joined(there, place)
                else:
                    groups.append(([key], place))
        self._places, taken = {}, set[int]()
        for members, ((x, y), _) in groups:
            known = {self._ids.pop(key) for key in members if key in self._ids} - taken
            taken.add(number := min(known) if known else next(self._new_ids))
            self._ids |= dict.fromkeys(members, number)
            self._places |= dict.fromkeys(
                members, (math.degrees(math.atan2(y, x)) % 360, math.hypot(x, y))
            )
        self._ids = dict(list(self._ids.items())[-MOST_REMEMBERED:])
