"""Takes the motors to where they are wanted: within limits, smoothly, and never against a stop."""

from collections.abc import Callable

import numpy as np

from speakercam.arrays import Floats
from speakercam.director.shot import Move
from speakercam.frame import Pose
from speakercam.head.glide import TICK_S, Glide
from speakercam.head.motors import Motors
from speakercam.head.poses import Poses
from speakercam.settings.head import HeadSettings

GENTLE_DEG_PER_S = 22.0  # a pan that can be watched
MARGIN_DEG = 1.0  # kept from each limit, for backlash and the servo's own overshoot
LEAP_DEG = 5.0  # room for the overshoot of a move at a hobby servo's full speed
STILL_DEG, ARRIVED_S = 0.3, 0.3
STUCK_DEG, STUCK_S = 4.0, 1.0
MOST_TICKS = 5  # after a hold-up the move runs late, rather than leaping to catch up


class Pilot:
    def __init__(
        self, motors: Motors, settings: HeadSettings, poses: Poses, clock: Callable[[], float]
    ) -> None:
        self._motors, self._settings, self._poses, self._clock = motors, settings, poses, clock
        self._scale, self._centre = np.array(settings.scale), np.array(settings.centre_deg)
        low, high = np.transpose([settings.pan_deg, settings.tilt_deg])
        margin = np.minimum((high - low) / 2, MARGIN_DEG)
        reach = np.sort(self._scale * ([[-motors.reach_deg], [motors.reach_deg]] - self._centre), 0)
        self._low, self._high = np.clip([low + margin, high - margin], *reach)
        self.problem: str | None = None
        # A head that cannot tell where it is leaps to its first goal. It was most likely parked.
        self._at = self._allowed(Move(Pose(0, self._low[1] + LEAP_DEG), True))
        self._read()
        self._goal = self._asked = self._at
        self._glide, self._ticked_s, self._taken = Glide(self._at), clock(), True
        self._still_at, self._still_s = self._at, np.full(2, clock())

    @property
    def arrived(self) -> bool:
        """As near to the last goal as it is going to get."""
        near = np.abs(self._goal - self._at).max() <= STUCK_DEG
        return bool(near and self._clock() - self._still_s.max() > ARRIVED_S)

    def _allowed(self, move: Move) -> Floats:
        allowed: Floats = np.clip(move.pose, self._low, self._high)
        return allowed

    def _read(self) -> None:
        asked_s = self._clock()
        if own := self._motors.position():
            self._at = self._scale * (own - self._centre)
        read_s = (asked_s + self._clock()) / 2 + self._motors.lag_s
        self._poses.add(read_s, Pose(*self._at.tolist()))

    def step(self, move: Move) -> None:
        """Call about every TICK_S. It waits on the port."""
        t_s, goal = self._clock(), self._allowed(move)
        if (goal != self._goal).any():
            if self._taken and np.allclose(self._asked, self._goal):
                self._motors.grip()  # at every start, as servos come back limp from a dip in power
                self._still_s[:] = t_s
            self._goal, self._taken = goal, False
        speed = self._settings.speed_deg_per_s if move.fast else GENTLE_DEG_PER_S
        ticks = round((t_s - self._ticked_s) / TICK_S)
        self._ticked_s += ticks * TICK_S
        if not self._taken:
            self._drive(speed, min(ticks, MOST_TICKS))
        self._read()
        self._watch(t_s)

    def _drive(self, speed_deg_per_s: float, ticks: int) -> None:
        if self._motors.streams:
            for _ in range(ticks):
                self._asked = self._glide.tick(self._goal, speed_deg_per_s)
        else:
            self._asked = self._goal
        own = Pose(*(self._asked / self._scale + self._centre).tolist())
        taken = self._motors.move(own, Pose(*(speed_deg_per_s / np.abs(self._scale)).tolist()))
        self._taken = taken and np.allclose(self._asked, self._goal, 0, 1e-6)

    def _watch(self, t_s: float) -> None:
        """An axis that stops short has met something, which becomes its limit."""
        moved = np.abs(self._at - self._still_at) > STILL_DEG
        self._still_at = np.where(moved, self._at, self._still_at)
        self._still_s[moved] = t_s
        short = (self._asked - self._at) * (t_s - self._still_s > STUCK_S)
        if (stuck := np.abs(short) > STUCK_DEG).any():
            self._low = np.where(stuck & (short < 0), self._at, np.minimum(self._low, self._at))
            self._high = np.where(stuck & (short > 0), self._at, np.maximum(self._high, self._at))
            self._glide, self._asked, self._taken = Glide(self._at), self._at, False
            axis = int(stuck.argmax())
            name = ("pan", "tilt")[axis]
            self.problem = (
                f"the head's {name} stops at {self._at[axis]:.0f} degrees: "
                f"free it, or narrow head.{name}_deg"
            )
