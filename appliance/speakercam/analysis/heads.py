"""Everyone's head over time: pictures in, behaviour out."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from speakercam.analysis.behaviour import Behaviour, Expression, Gesture, Pose
from speakercam.analysis.gestures import Gestures
from speakercam.analysis.pose import Face, FaceReader, turned_deg
from speakercam.frame import Frame
from speakercam.lens import Direction
from speakercam.people import Person
from speakercam.settings.analysis import MOST_PEOPLE, AnalysisSettings

if TYPE_CHECKING:
    from speakercam.analysis.bridge import Bridge
    from speakercam.analysis.expression import Looks

FRESH_S = 0.6  # how long a reading stands, beyond the time to the next
RETRY_S = 0.4  # between tries at a face that does not show
KEEP_PLACE_S = 10.0  # for someone lost from sight
NewLooks = Callable[[], "Looks"]  # one for each face; without it, no expression is read


class InView(NamedTuple):
    frame: Frame
    person: Person


@dataclass
class Head:
    person: Person
    seen_s: float
    due_s: float = -math.inf
    read_s: float = -math.inf  # when a pose was last found
    spoke_s: float = -math.inf
    face: Face | None = None  # at the last try
    pose: Pose | None = None
    bridge: "Bridge | None" = None
    gesture: Gesture | None = None
    expression: Expression | None = None
    gestures: Gestures = field(default_factory=Gestures)
    looks: "Looks | None" = None


class Heads:
    def __init__(self, settings: AnalysisSettings, looks: NewLooks | None = None) -> None:
        self._settings, self._reader, self._looks = settings, FaceReader(), looks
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
        settings, person, before = self._settings, head.person, head.face
        face = head.face = self._reader.read(frame, person.head, before)
        pose = face.pose if face else None
        if settings.template and face:
            from speakercam.analysis.bridge import Bridge

            head.bridge = Bridge(frame, person.head, face.pose)
        elif head.bridge and not (pose := head.bridge.follow(frame, person.head)):
            head.bridge = None
        head.due_s = max(head.due_s, t_s - 0.5 / settings.rate_hz) + 1 / settings.rate_hz
        if pose:
            head.pose, head.read_s, head.gesture, head.expression = pose, t_s, None, None
        elif not before:
            head.due_s = max(head.due_s, t_s + RETRY_S)
        if face and before:
            head.gesture = head.gestures.add(t_s, turned_deg(before, face))
        if face and self._looks and person.mouth != "masked":
            head.looks = head.looks or self._looks()
            head.expression = head.looks.add(t_s, face)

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
            pose=head.pose if fresh else None,
            gesture=head.gesture if fresh else None,
            expression=head.expression if fresh else None,
            present=head.seen_s == self._t_s,
        )
