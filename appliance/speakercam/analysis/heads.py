"""Everyone's head over time: pictures in, behaviour out."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from speakercam.analysis.behaviour import Behaviour, Expression, Gesture
from speakercam.analysis.expression import Looks
from speakercam.analysis.gestures import Gestures
from speakercam.analysis.pose import Face, FaceReader
from speakercam.frame import Frame
from speakercam.lens import Direction
from speakercam.people import Person
from speakercam.settings.analysis import MOST_PEOPLE, AnalysisSettings

FRESH_S = 0.6  # how long a reading stands, beyond the time to the next
RETRY_S = 0.4  # between tries at a face that does not show
KEEP_PLACE_S = 10.0  # for someone lost from sight


class InView(NamedTuple):
    frame: Frame
    person: Person


@dataclass
class Head:
    person: Person
    seen_s: float
    due_s: float = -math.inf
    read_s: float = -math.inf  # when a face was last found
    spoke_s: float = -math.inf
    face: Face | None = None
    lost: bool = True  # the last try found none
    gesture: Gesture | None = None
    expression: Expression | None = None
    gestures: Gestures = field(default_factory=Gestures)
    looks: Looks = field(default_factory=Looks)


class Heads:
    def __init__(self, settings: AnalysisSettings) -> None:
        self._settings, self._reader = settings, FaceReader()
        self._heads: dict[int, Head] = {}
        self._followed: list[int] = []
        self._t_s = -math.inf

    def step(self, t_s: float, in_view: Sequence[InView], speaking: Collection[int]) -> None:
        heads = {k: head for k, head in self._heads.items() if t_s - head.seen_s < KEEP_PLACE_S}
        for _, person in in_view:
            head = heads.setdefault(person.id, Head(person, t_s))
            head.person, head.seen_s = person, t_s
        for k in heads.keys() & speaking:
            heads[k].spoke_s = t_s
        self._heads, self._t_s = heads, t_s
        self._followed = sorted(sorted(heads, key=lambda k: -heads[k].spoke_s)[:MOST_PEOPLE])
        for frame, person in in_view:
            if person.id in self._followed and t_s >= heads[person.id].due_s - 1e-3:
                self._read(t_s, frame, heads[person.id])

    def _read(self, t_s: float, frame: Frame, head: Head) -> None:
        face = self._reader.read(frame, head.person.head, None if head.lost else head.face)
        period_s = 1 / self._settings.rate_hz
        head.due_s = max(head.due_s, t_s - period_s / 2) + period_s
        if face is None and head.lost:
            head.due_s = max(head.due_s, t_s + RETRY_S)
        head.lost = face is None
        if face:
            head.face, head.read_s = face, t_s
            head.gesture = head.gestures.add(t_s, face.pose)
            if self._settings.expression:
                head.expression = (
                    None if head.person.mouth == "masked" else head.looks.add(t_s, face)
                )

    def behaviours(self) -> list[Behaviour]:
        """By id. In a crowd, of those who spoke last."""
        return [self._behaviour(self._heads[k]) for k in self._followed]

    def _behaviour(self, head: Head) -> Behaviour:
        person = head.person
        fresh = self._t_s - head.read_s < FRESH_S + 1 / self._settings.rate_hz
        return Behaviour(
            person.id,
            Direction(person.azimuth_deg, person.elevation_deg),
            person.distance_m,
            speaking=head.spoke_s == self._t_s,
            pose=head.face.pose if head.face and fresh else None,
            gesture=head.gesture if fresh else None,
            expression=head.expression if fresh else None,
            present=head.seen_s == self._t_s,
        )
