"""What seeing hands to fusion and the director."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from speakercam.arrays import Floats
from speakercam.frame import Frame
from speakercam.lens import Lens

Mouth = Literal["open", "closed", "masked", "unknown"]
MouthOdds = tuple[float, float, float]  # the detector's own: open, closed, masked


class Jaw(NamedTuple):
    """How a face changed between two frames, once the head's own movement is taken out."""

    start_s: float
    end_s: float
    mouth: float  # as a share of the face's brightness
    head: float  # the same about the eyes and nose: noise, and movement that was not taken out
    drop: float  # of the chin, in thirty-seconds of the face's height

    @property
    def activity(self) -> float:
        """About 0 for a still mouth, and 1 for one that is plainly talking."""
        return math.log((self.mouth + 1e-4) / (self.head + 0.002))


@dataclass(frozen=True, slots=True)
class Person:
    """Boxes are in camera pixels."""

    id: int
    head: Floats  # a square as tall as the face, also for a head seen from behind
    body: Floats  # head and upper body
    azimuth_deg: float
    distance_m: float
    mouth: Mouth = "unknown"
    lip_motion: float | None = None  # 0 is still and 1 is plainly talking; None if not readable
    mouth_odds: MouthOdds | None = None
    speed_deg_per_s: float = 0.0
    elevation_deg: float = 0.0
    ignored: str | None = None  # why this face is not a participant
    facing: float = 0.0  # 1 for a face that looks at this camera, 0 for the back of a head
    jaws: tuple[Jaw, ...] = ()  # the last half second's, the newest last


class Vantage(NamedTuple):
    """What one camera shows."""

    camera: int  # 0 is the main one
    frame: Frame
    lens: Lens
    people: Sequence[Person]
    ignored: Sequence[Person] = ()

    @classmethod
    def of(cls, camera: int, frame: Frame, lens: Lens, seen: Sequence[Person]) -> "Vantage":
        kept = [p for p in seen if not p.ignored]
        return cls(camera, frame, lens, kept, [p for p in seen if p.ignored])


def turned(people: Sequence[Person], by_deg: float) -> Sequence[Person]:
    if not by_deg:
        return people
    return [replace(p, azimuth_deg=(p.azimuth_deg + by_deg) % 360) for p in people]
