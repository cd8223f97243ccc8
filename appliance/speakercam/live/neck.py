"""The head's thread. The loop leaves it a goal and reads its poses, and so never waits on the port."""

import math
import time
from contextlib import closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from speakercam.director.shot import PARK, Move
from speakercam.errors import DeviceError
from speakercam.frame import Frame, Pose
from speakercam.head.motors import Strain
from speakercam.head.poses import Poses
from speakercam.live.demand import Status
from speakercam.live.keeper import Keeper, Session
from speakercam.live.rig import Rig
from speakercam.loop import Moment
from speakercam.settings.schema import Settings

if TYPE_CHECKING:
    from speakercam.head.gauge import Gauge

LINGER_S = (
    3.0  # before parking, as a laptop closes and opens the camera several times to start a call
)
REST_S = 30.0  # for a strained motor


class Neck:
    def __init__(self, rig: Rig, settings: Settings) -> None:
        self._rig, self._settings = rig, settings
        self.keeper, self._poses = Keeper("head", self._use), Poses()
        self._move, self._parked = PARK, False
        self._needed_s = self._strained_s = -math.inf
        self._stuck: str | None = None
        self._gauge: Gauge | None = None

    def configure(self, settings: Settings) -> None:
        old, self._settings = self._settings, settings
        if old.head != settings.head:
            self._parked, self._strained_s, self._gauge = False, -math.inf, None
            self.keeper.restart()

    def tick(self, seeing: bool, privacy: bool, gauging: bool) -> None:
        """The port is open from when the camera is wanted until the head has parked again."""
        now_s = time.monotonic()
        if seeing:
            self._needed_s, self._parked = now_s, False
            if self._move is PARK:
                self._move = Move(Pose(*self._settings.room.view("home")[:2]), True)
        elif privacy or now_s - self._needed_s > LINGER_S:
            self._move = PARK
        if not (gauging and seeing):
            self._gauge = None
        elif self._gauge is None:
            from speakercam.head.gauge import Gauge

            self._gauge = Gauge(self._settings)
        rested = now_s - self._strained_s > REST_S
        self.keeper.tick(self._settings.head.fitted and rested and not self._parked)

    def _use(self, session: Session) -> None:
        from speakercam.head.glide import TICK_S
        from speakercam.head.pilot import Pilot

        head = self._settings.head
        with closing(self._rig.open_head(head)) as motors:
            try:
                pilot = Pilot(motors, head, self._poses, time.monotonic)
                while session.alive(motors.name):
                    pilot.step(move := self._move)
                    self._stuck = pilot.problem
                    self._parked = move is PARK and self._move is PARK and pilot.arrived
                    time.sleep(TICK_S - time.monotonic() % TICK_S)
            except Strain:
                self._strained_s = time.monotonic()
                with suppress(DeviceError):
                    motors.relax()
                raise

    def posed(self, frame: Frame) -> Frame:
        """With the head's pose when it was taken; for a head that is away, its last."""
        if not self._settings.head.fitted:
            return frame
        return replace(frame, pose=self._poses.at(frame.t_s))

    def follow(self, moment: Moment) -> None:
        if self._gauge and self.keeper.name:
            self._move = self._gauge.step(moment.frame)
        elif moment.move:
            self._move = moment.move

    def status(self) -> Status:
        if not self._settings.head.fitted:
            return {}
        pose = self._poses.at(time.monotonic())
        return {
            "head": {
                "name": self.keeper.name,
                "problem": self.keeper.problem or self._stuck,
                "pose_deg": pose and [round(deg, 1) for deg in pose],
                "parked": self._parked,
                "gauge": self._gauge and self._gauge.outcome,
            }
        }
