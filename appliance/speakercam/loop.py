"""The one loop: a frame and what was heard since the last one in, a shot out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from speakercam.director.casting import Casting
from speakercam.director.director import Director
from speakercam.director.shot import Held, Move, Shot
from speakercam.frame import Frame, Size
from speakercam.fusion.floor import Floor, Fusion
from speakercam.hearing.heard import Heard
from speakercam.lens import Lens
from speakercam.people import Person, turned
from speakercam.seeing.sight import Sight
from speakercam.settings.schema import Settings
from speakercam.settings.section import View

if TYPE_CHECKING:
    from speakercam.head.operator import Operator


@dataclass(frozen=True, slots=True)
class Moment:
    frame: Frame
    lens: Lens
    people: Sequence[Person]
    ignored: Sequence[Person]
    heard: Sequence[Heard]  # since the last frame
    floor: Floor
    talkers_deg: tuple[float, ...]
    shot: Shot
    array_turn_deg: float = 0.0  # from the bearings in `heard` to the room's
    move: Move | None = None  # for the head
    held: Held | None = None


class Loop:
    """It has no clock and no device, so a replay and the live box run the same code."""

    def __init__(self, settings: Settings, sight: Sight, fusion: Fusion) -> None:
        self.settings, self.sight, self.fusion = settings, sight, fusion
        self.steers = False  # whether a head is there to obey
        self._casting, self._director, self._floor = Casting(), Director(), Floor()
        self._talkers_deg: tuple[float, ...] = ()
        self._operator: Operator | None = None

    def step(
        self,
        frame: Frame,
        lens: Lens,
        heard: Sequence[Heard],
        output: Size,
        view: View | None = None,
    ) -> Moment:
        """`view` is a manual pan, tilt and zoom."""
        t_s, settings, operator = frame.t_s, self.settings, self._operator_for(frame)
        turn_deg = -frame.pose.right_deg if frame.pose and settings.head.carries_array else 0.0
        if operator:
            heard = operator.listen(frame, heard, turn_deg, self.steers)
            self.sight.blurred = operator.steadiness.swinging
        seen = self.sight.step(frame, lens, self._floor.watch, self._floor.unclaimed_deg)
        people, ignored = [p for p in seen if not p.ignored], [p for p in seen if p.ignored]
        away = self.sight.out_of_view(t_s, lens) if operator else []
        everyone = sorted([*people, *away], key=lambda p: p.id) if operator else people
        if look := getattr(self.fusion, "look", None):  # a fusion that also uses the picture
            look(frame, lens)
        floor = self._floor = self._fuse(t_s, heard, everyone, turn_deg)
        stage = operator.floor_for_casting(t_s, floor, people) if operator else floor
        cast = self._casting.step(t_s, stage, {p.id for p in everyone}, settings.director)
        move = held = None
        if operator and self.steers:
            move = operator.step(frame, people, away, cast, floor, settings, view)
        if operator and operator.steadiness.swinging:
            self._director.start_afresh()
        shot = self._director.step(frame, lens, people, cast, settings, output, view)
        if operator:
            held = operator.steadiness.cover(frame, shot, output, operator.hiding(t_s))
        return Moment(
            frame,
            lens,
            people,
            ignored,
            heard,
            floor,
            self._talkers_deg,
            shot,
            turn_deg,
            move,
            held,
        )

    def _operator_for(self, frame: Frame) -> "Operator | None":
        if frame.pose is None:
            self._operator, self.sight.blurred = None, False
        elif self._operator is None:
            from speakercam.head.operator import Operator

            self._operator = Operator()
        return self._operator

    def _fuse(
        self, t_s: float, heard: Sequence[Heard], people: Sequence[Person], turn_deg: float
    ) -> Floor:
        """People are turned to the array, not bearings to the room: a line's blind side turns too."""
        floor = self.fusion.step(t_s, heard, turned(people, -turn_deg))
        if heard:
            self._talkers_deg = tuple((a + turn_deg) % 360 for a in heard[-1].talkers_deg)
        if turn_deg and floor.unclaimed_deg is not None:
            return replace(floor, unclaimed_deg=(floor.unclaimed_deg + turn_deg) % 360)
        return floor
