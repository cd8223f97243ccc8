"""What the director hands to the picture and the head."""

from dataclasses import dataclass
from typing import NamedTuple

from speakercam.arrays import Floats
from speakercam.frame import Frame, Pose, Size

Area = tuple[int, int, int, int]  # x0, y0, x1, y1 of the outgoing picture; all even


class Tile(NamedTuple):
    crop: Floats  # in camera pixels
    area: Area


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


def grid(count: int, output: tuple[int, int]) -> list[Area]:
    """Equal areas in reading order; a short last row is centred."""
    rows = 1 if count <= 3 else 2 if count <= 8 else 3
    columns = max(-(-count // rows), 1)
    w, h = output[0] // columns // 2 * 2, output[1] // rows // 2 * 2
    areas = []
    for k in range(count):
        row, column = divmod(k, columns)
        x = column * w + max((row + 1) * columns - count, 0) * w // 4 * 2
        areas.append((x, row * h, x + w, (row + 1) * h))
    return areas
