"""What the director hands to the picture and the head."""

from dataclasses import dataclass
from typing import NamedTuple

from speakercam.arrays import Floats
from speakercam.frame import Frame, Pose, Size

Area = tuple[int, int, int, int]  # x0, y0, x1, y1 of the outgoing picture; all even
GUTTER_PX = 4


class Tile(NamedTuple):
    crop: Floats  # in camera pixels
    area: Area
    corners: Floats | None = None  # within the area, clockwise, for a plane seen at an angle
    lit: bool = False  # outlined, as the talker's


@dataclass(frozen=True, slots=True)
class Shot:
    kind: str
    reason: str
    tiles: tuple[Tile, ...]


class Held(NamedTuple):
    """An earlier picture, shown in place of one that a fast move has spoiled."""

    frame: Frame
    shot: Shot
    size: Size
    share: float  # falls from 1 to 0 as the new picture fades in


class Move(NamedTuple):
    pose: Pose
    fast: bool  # otherwise gentle enough to be watched


PARK = Move(Pose(0, -90), True)  # as far down as the limits allow
