"""The one loop: a frame and what was heard since the last one in, a shot out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from speakercam.director.casting import Casting
from speakercam.director.director import Director
from speakercam.director.shot import Held, Move, Shot
from speakercam.frame import Frame, Size
from speakercam.fusion.floor import Floor, Fusion
from speakercam.fusion.loudspeaker import Loudspeakers
from speakercam.hearing.heard import Heard
from speakercam.lens import Lens
from speakercam.people import Person, Vantage, turned
from speakercam.seeing.sight import Sight
from speakercam.settings.schema import Settings
from speakercam.settings.section import View
from speakercam.worker import Worker

if TYPE_CHECKING:
    from speakercam.analysis.conversation import Conversation
    from speakercam.analysis.observer import Observer
    from speakercam.director.switcher import Switcher
    from speakercam.head.operator import Operator
    from speakercam.seeing.cameras import Cameras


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
    camera: int = 0  # whose frame, lens and people these are
    array_turn_deg: float = 0.0  # from the bearings in `heard` to the room's
    move: Move | None = None  # for the head
    held: Held | None = None
    conversation: "Conversation | None" = None


class Loop:
    """It has no clock and no device, so a replay and the live box run the same code."""

    def __init__(
        self,
        settings: Settings,
        sight: Sight,
        fusion: Fusion,
        analyst: "Worker[Conversation] | None" = None,
    ) -> None:
        """Without an `analyst`, any analysis of the conversation is done in step."""
        self.settings, self.sight, self.fusion, self._analyst = settings, sight, fusion, analyst
        self.steers = False  # whether a head is there to obey
        self._casting, self._director, self._floor = Casting(), Director(), Floor()
        self._talkers_deg: tuple[float, ...] = ()
        self._loudspeakers = Loudspeakers()
        # Each of these is made, and imported, only when it is wanted.
        self._operator: Operator | None = None
        self._several: tuple[object, Cameras, Switcher] | None = None
        self._observer: tuple[object, Observer] | None = None
        self._camera = 0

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
        vantages, everyone = self._see(frame, lens)
        main = shown = vantages[0]
        away = self.sight.out_of_view(t_s, lens) if operator else []
        everyone = sorted([*everyone, *away], key=lambda p: p.id) if operator else everyone
        if look := getattr(self.fusion, "look", None):  # a fusion that also uses the picture
            look(frame, lens)
        faces = turned([*everyone, *(p for v in vantages for p in v.ignored)], -turn_deg)
        heard = self._loudspeakers.discount(heard, self._floor, faces)
        floor = self._floor = self._fuse(t_s, heard, everyone, turn_deg)
        conversation = self._converse(main, floor)
        cast = self._casting.step(
            t_s,
            operator.floor_for_casting(t_s, floor, main.people) if operator else floor,
            {p.id for p in everyone},
            settings.director,
            (conversation and conversation.dialogue) or (),
        )
        move = held = None
        if operator and self.steers:
            move = operator.step(frame, main.people, away, cast, floor, settings, view)
        if self._several and not (view or settings.fixed_view):
            shown, cast = self._several[2].step(t_s, vantages, cast)
        if shown.camera != self._camera or (operator and operator.steadiness.swinging):
            self._camera = shown.camera
            self._director.start_afresh()
        shot = self._director.step(
            shown.frame, shown.lens, shown.people, cast, settings, output, view
        )
        if operator:
            held = operator.steadiness.cover(frame, shot, output, operator.hiding(t_s))
        return Moment(
            *shown[1:],
            heard,
            floor,
            self._talkers_deg,
            shot,
            shown.camera,
            turn_deg,
            move,
            held,
            conversation,
        )

    def _see(self, frame: Frame, lens: Lens) -> tuple[list[Vantage], Sequence[Person]]:
        """What each camera shows, and everyone who is in any of their pictures."""
        settings, unclaimed_deg = self.settings, self._floor.unclaimed_deg
        watch = tuple(self._floor.turns)
        if not settings.room.cameras:
            main = Vantage.of(0, frame, lens, self.sight.step(frame, lens, watch, unclaimed_deg))
            self._several = None
            return [main], main.people
        basis = settings.camera, settings.room, settings.detector
        if self._several is None or self._several[0] != basis:
            from speakercam.director.switcher import Switcher
            from speakercam.seeing.cameras import Cameras

            self._several = basis, Cameras(settings, self.sight), Switcher()
        cameras = self._several[1]
        seen = self.sight.step(frame, lens, cameras.watched(0, watch), unclaimed_deg)
        return cameras.step(Vantage(0, frame, lens, seen), watch)

    def _converse(self, main: Vantage, floor: Floor) -> "Conversation | None":
        wishes = self.settings.analysis
        if self._observer and self._observer[0] != wishes:
            self._observer = None
        if not wishes.live:
            return None
        if self._observer is None:
            from speakercam.analysis.observer import Observer

            self._observer = wishes, Observer(self.settings, self._analyst and self._analyst.twin())
        people = () if self.sight.blurred else main.people
        return self._observer[1].step(main.frame, people, floor)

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
