"""What the head's own movement costs: a smeared picture, and noise."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from speakercam.director.shot import Held, Shot
from speakercam.frame import Frame, Pose, Size
from speakercam.hearing.heard import Heard

WINDOW_S = 0.1  # longer than the slowest head takes to say where it is
MOVING, SETTLING, WHIP = 3.0, 25.0, 35.0  # degrees a second
START_S = 0.35  # from asking for a fast move until the poses show it
RINGS_S = 0.15  # the room goes on sounding after the motors stop
GENTLE_TRUST = 0.5
BLEND_S = 0.2


class Steadiness:
    def __init__(self) -> None:
        self._past: deque[tuple[float, Pose]] = deque()
        self._t_s = self._expected_s = self._hidden_s = self.moved_s = self.swung_s = -math.inf
        self._last: Held | None = None

    @property
    def swinging(self) -> bool:
        """In a fast move, whose pictures are no use to anyone."""
        return self.swung_s == self._t_s

    def step(self, t_s: float, pose: Pose) -> None:
        past, was_swinging = self._past, bool(self._past) and self.swinging
        past.append((t_s, pose))
        while len(past) > 2 and t_s - past[1][0] >= WINDOW_S:
            past.popleft()
        speed = math.dist(pose, past[0][1]) / max(t_s - past[0][0], WINDOW_S)
        self._t_s = t_s
        if t_s < self._expected_s or speed > (SETTLING if was_swinging else WHIP):
            self.swung_s = t_s
        if self.swinging or speed > MOVING:
            self.moved_s = t_s

    def expect_swing(self) -> None:
        self._expected_s, self.swung_s = self._t_s + START_S, self._t_s

    def discounted(self, heard: Sequence[Heard]) -> Sequence[Heard]:
        """A fast move drowns everything. A gentle one may keep a turn going, but names no talker."""
        if self._t_s - self.swung_s < RINGS_S:
            return ()
        if self._t_s - self.moved_s >= RINGS_S:
            return heard
        return [replace(h.trusted(GENTLE_TRUST), talkers_deg=()) for h in heard]

    def cover(self, frame: Frame, shot: Shot, size: Size, hide: bool) -> Held | None:
        """The last good picture, for as long as this one is hidden and while it fades in."""
        self._hidden_s = frame.t_s if hide else self._hidden_s
        share = 1 - (frame.t_s - self._hidden_s) / BLEND_S
        if share <= 0 or self._last is None or self._last.size != size:
            self._last = Held(frame, shot, size, 1.0)
        return self._last._replace(share=share) if share > 0 else None
