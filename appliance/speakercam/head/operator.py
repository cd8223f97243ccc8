"""Where the head should look. Cropping comes first: it moves only when that cannot do."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from speakercam.angles import apart_deg
from speakercam.director.casting import EVERYONE, Cast
from speakercam.director.shot import Move
from speakercam.frame import Frame, Pose
from speakercam.fusion.floor import Floor, Turn
from speakercam.head.chase import Voice, Voices
from speakercam.head.scene import ABOVE_MIDDLE, SIDE, Scene
from speakercam.head.steadiness import Steadiness
from speakercam.hearing.heard import Heard
from speakercam.lens import Direction
from speakercam.people import Person
from speakercam.settings.schema import Settings
from speakercam.settings.section import View

CONFIRM_DEG = 20.0  # between a voice and the face that confirms it
LOOK_S, HIDDEN_LOOK_S = 2.0, 0.7  # waiting for that face; and of that, with the picture held
CLAIM_S = 0.6  # for fusion to take up the turn of someone just found
LOST_S = 6.0  # with nobody in view, before going home
WATCHABLE_DEG = 20.0  # a move on request that is no longer than this is shown


class Chase(NamedTuple):
    voice: Voice
    back: Pose


class Operator:
    def __init__(self) -> None:
        self.steadiness, self.voices = Steadiness(), Voices()
        self._move: Move | None = None
        self._chase: Chase | None = None
        self._claim: tuple[int, Turn] | None = None
        self._manual, self._occupied_s = False, -math.inf

    def hiding(self, t_s: float) -> bool:
        """Whether the far end is better off with the last picture."""
        looking = self._chase is not None and t_s - self.steadiness.swung_s < HIDDEN_LOOK_S
        return looking or self.steadiness.swinging

    def listen(
        self, frame: Frame, heard: Sequence[Heard], array_turn_deg: float, steers: bool
    ) -> Sequence[Heard]:
        """Call first for each frame. Gives what was heard, less what the motors spoiled."""
        if not steers:
            self._move = self._chase = None
        self.steadiness.step(frame.t_s, frame.pose or Pose(0, 0))
        heard = self.steadiness.discounted(heard)
        self.voices.hear(heard, array_turn_deg)
        return heard

    def floor_for_casting(self, t_s: float, floor: Floor, in_view: Sequence[Person]) -> Floor:
        """A face where the chased voice came from has been talking since that voice began."""
        if self._chase and not self.steadiness.swinging:
            voice = self._chase.voice
            apart = {p.id: apart_deg(p.azimuth_deg, voice.azimuth_deg) for p in in_view}
            if apart and apart[nearest := min(apart, key=apart.__getitem__)] < CONFIRM_DEG:
                self._chase, self._claim = None, (nearest, Turn(voice.start_s, t_s))
        if self._claim and t_s - self._claim[1].voiced_s < CLAIM_S:
            return replace(floor, turns=dict([self._claim]), unclaimed_deg=None)
        return replace(floor, unclaimed_deg=None) if self._chase else floor

    def step(
        self,
        frame: Frame,
        in_view: Sequence[Person],
        away: Sequence[Person],
        cast: Cast,
        floor: Floor,
        settings: Settings,
        view: View | None,
    ) -> Move:
        """`away` are those remembered out of view. `view` is someone's own pan and tilt."""
        scene, t_s, mode = Scene(frame, settings), frame.t_s, settings.director.mode
        home = Pose(*settings.room.view("home")[:2])
        view = view or settings.fixed_view
        if in_view or view or self.steadiness.swinging:
            self._occupied_s = t_s
        if view or self._manual or self._move is None or mode in ("group", *EVERYONE):
            goal = scene.allowed(Pose(*view[:2]) if view else home)
            self._manual, self._chase = view is not None, None
            far = math.dist(goal, frame.pose or goal) > WATCHABLE_DEG
            return self._go(Move(goal, far), 0)
        aim, band_deg = self._move.pose, settings.head.dead_band_deg
        if self._chase:
            if t_s - self.steadiness.swung_s > LOOK_S:
                self.voices.shun(t_s, self._chase.voice)
                back, self._chase = self._chase.back, None
                return self._go(Move(back, True), 0)
        elif t_s - self.steadiness.swung_s < (settings.director.hold_s if in_view else 0.1):
            pass
        elif subjects := scene.subjects(in_view, away, cast, floor):
            places = [Direction(p.azimuth_deg, p.elevation_deg) for p in subjects]
            if not scene.shows(aim, places):
                unseen = not {p.id for p in subjects} & {p.id for p in in_view}
                return self._go(Move(scene.toward(places, aim), unseen), band_deg)
        elif mode != "presenter" or not cast.ids:
            return self._wander(scene, aim, [*in_view, *away], floor, home)
        return self._move

    def _wander(
        self, scene: Scene, aim: Pose, known: Sequence[Person], floor: Floor, home: Pose
    ) -> Move:
        """With nobody to show: toward a voice, or home from an empty view."""
        t_s, settings = scene.frame.t_s, scene.settings
        if voice := self.voices.worth_a_look(t_s, floor, settings):
            level_deg = home.up_deg + ABOVE_MIDDLE * settings.camera.field_deg
            place = [
                Direction(
                    voice.azimuth_deg, median([p.elevation_deg for p in known] or [level_deg])
                )
            ]
            goal = scene.toward(place, aim)
            beside = apart_deg(voice.azimuth_deg, 90 - aim.right_deg)
            if beside > (0.5 - SIDE / 2) * settings.camera.field_deg and scene.shows(
                goal, place, 0
            ):
                self._chase = Chase(voice, aim)
                return self._go(Move(goal, True), 0)
        lost = t_s - self._occupied_s > LOST_S
        return self._go(Move(scene.allowed(home) if lost else aim, True), 0)

    def _go(self, move: Move, dead_band_deg: float) -> Move:
        if self._move is None or math.dist(move.pose, self._move.pose) > dead_band_deg:
            self._move = move
            if move.fast:
                self.steadiness.expect_swing()
        return self._move
