"""A picture in YUV planes, as cameras and codecs hold it. Only cut-outs are ever converted."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, cast

import cv2
import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats, Pixels

Size = tuple[int, int]
MOST_GAIN, BRIGHT = 3.0, 190


class Colours(NamedTuple):
    full_range: bool = True  # as in JPEG; video runs from 16 to 235
    bt709: bool = False


JPEG = Colours()


class Pose(NamedTuple):
    """Where a pan-tilt head looks, from straight ahead and level."""

    right_deg: float
    up_deg: float


@cache
def _to_bgr(colours: Colours) -> Floats:
    red, blue = (0.2126, 0.0722) if colours.bt709 else (0.299, 0.114)
    u, v, green = 2 * (1 - blue), 2 * (1 - red), 1 - red - blue
    matrix = np.array([[1, u, 0], [1, -u * blue / green, -v * red / green], [1, 0, v]])
    if not colours.full_range:
        matrix *= (255 / 219, 255 / 224, 255 / 224)
    return np.column_stack([matrix, -matrix @ (0 if colours.full_range else 16, 128, 128)])


def placement(box: Floats, size: Size, roll_rad: float = 0.0) -> Floats:
    """The affine map from a cut-out of `size` to the `box` it shows, turned about its centre."""
    cos, sin = math.cos(roll_rad), math.sin(roll_rad)
    linear = np.array([[cos, -sin], [sin, cos]]) * (boxes.size(box) / size)
    return np.column_stack([linear, boxes.centre(box) - linear @ size / 2])


@dataclass(frozen=True)
class Frame:
    t_s: float
    planes: tuple[Pixels, ...]  # Y, U and V, each at any resolution
    size: Size
    colours: Colours = JPEG
    wraps: bool = False  # a full panorama: its left edge continues its right
    depth_m: Callable[[Floats], float | None] | None = None  # along the lens's axis, to a box
    upside_down: bool = False  # the planes are; every box and cut-out is the right way up
    pose: Pose | None = None  # of the head that carries the camera, at t_s
    others: tuple["Frame | None", ...] = ()  # the newest from each of room.cameras that works

    @classmethod
    def from_bgr(cls, pixels: Pixels, t_s: float = 0.0) -> "Frame":
        y, v, u = cast(list[Pixels], cv2.split(cv2.cvtColor(pixels, cv2.COLOR_BGR2YCrCb)))
        return cls(t_s, (y, u, v), (pixels.shape[1], pixels.shape[0]))

    def sample(self, plane: int, place: Floats, size: Size) -> Pixels:
        """One plane of a cut-out, placed to a fraction of a pixel. See `placement`."""
        source = self.planes[plane]
        if self.upside_down:
            place = np.column_stack([-place[:, :2], self.size - place[:, 2]])
        place = place * [[source.shape[1] / self.size[0]], [source.shape[0] / self.size[1]]]
        step = math.hypot(place[0, 0], place[1, 0])
        fine = 1 if step < 1.6 else 2 if step < 5 else 4  # sample finer, then average: no aliasing
        place[:, :2] /= fine
        place[:, 2] += place[:, :2].sum(1) / 2 - 0.5  # from pixel corners to pixel centres
        out = cv2.warpAffine(
            source,
            place,
            (size[0] * fine, size[1] * fine),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP if self.wraps else cv2.BORDER_REPLICATE,
        )
        return cast(
            Pixels, cv2.resize(out, size, interpolation=cv2.INTER_AREA) if fine > 1 else out
        )

    def bgr(self, box: Floats, size: Size, roll_rad: float = 0.0, brighten: bool = False) -> Pixels:
        """A cut-out in colour. `brighten` lifts a dim one to the light that models expect."""
        place = placement(box, size, roll_rad)
        planes = [self.sample(k, place, size) for k in range(3)]
        matrix = _to_bgr(self.colours)
        if brighten:
            sparse = planes[0][::8, ::8].ravel()
            rank = len(sparse) * 97 // 100
            level = matrix[1] @ (np.partition(sparse, rank)[rank], 128, 128, 1)
            matrix = matrix * min(max(BRIGHT / max(level, 1), 1), MOST_GAIN)
        return cast(Pixels, cv2.transform(cv2.merge(planes), matrix))

    @property
    def whole(self) -> Floats:
        return np.array([0, 0, *self.size], float)

    def fractions(self, box: Floats) -> list[float]:
        """A box as fractions of the picture, and within it, except across a panorama's seam."""
        values = (v / side for v, side in zip(box.tolist(), self.size * 2, strict=True))
        return [
            round(v if self.wraps and k % 2 == 0 else min(max(v, 0), 1), 4)
            for k, v in enumerate(values)
        ]


def blank(t_s: float, size: Size, like: Frame | None = None) -> Frame:
    """A black 4:2:0 picture, in the colours of another frame."""
    w, h = size
    full_range = like is None or like.colours.full_range
    luma = np.full((h, w), 0 if full_range else 16, np.uint8)
    planes = (luma, *np.full((2, h // 2, w // 2), 128, np.uint8))
    return Frame(t_s, planes, size, like.colours) if like else Frame(t_s, planes, size)
