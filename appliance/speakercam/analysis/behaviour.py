"""What one person is seen and heard to do: all that the conversation model is told."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from speakercam.lens import Direction

TICK_S = 0.2  # the conversation model's step
FAR_END = 0  # the id of the other side of the call, who sit where the camera is
Gesture = Literal["nod", "shake"]
Expression = Literal["neutral", "happy", "angry", "sad", "surprised"]


class Pose(NamedTuple):
    """All zero for an upright face that is turned to the camera."""

    yaw_deg: float  # toward the picture's left
    pitch_deg: float  # up
    roll_deg: float  # clockwise in the picture


@dataclass(frozen=True, slots=True)
class Behaviour:
    id: int
    direction: Direction  # of the head, from the camera
    distance_m: float
    speaking: bool = False
    pose: Pose | None = None  # None while the face cannot be read
    gesture: Gesture | None = None
    expression: Expression | None = None
    present: bool = True  # False for someone just lost from sight, whose place is kept

    @property
    def place_m(self) -> complex:
        """Seen from above, as x + iy."""
        azimuth, elevation = map(math.radians, self.direction)
        return self.distance_m * math.cos(elevation) * complex(math.cos(azimuth), math.sin(azimuth))
