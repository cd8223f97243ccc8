"""A picture in YUV planes, as cameras and codecs hold it. Only cut-outs are ever converted."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, cast

import cv2
import numpy as np

from speakercam.arrays import Floats, Pixels

Size = tuple[int, int]
MOST_GAIN, BRIGHT = 3.0, 190
BLUR_PX = 4  # how far past its edge a cut-out draws on


class Colours(NamedTuple):
    full_range: bool = True  # as in JPEG; video runs from 16 to 235
    bt709: bool = False


JPEG = Colours()


class Pose(NamedTuple):
    """Where a pan-tilt head looks, from straight ahead and level."""

    right_deg: float
    up_deg: float


class OnDemand(Sequence[Pixels]):
    """Planes whose lower rows are decoded only if something looks at them."""

    @abstractmethod
    def down_to(self, row_px: float) -> tuple[Sequence[Pixels], int]:
        """Planes that reach at least that far, and how far they do."""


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
    (x0, y0, x1, y1), (w, h) = box.tolist(), size
    cos, sin = math.cos(roll_rad), math.sin(roll_rad)
    across, down = (x1 - x0) / w, (y1 - y0) / h
    a, b, c, d = cos * across, -sin * down, sin * across, cos * down
    return np.array([[a, b, (x0 + x1 - a * w - b * h) / 2], [c, d, (y0 + y1 - c * w - d * h) / 2]])


@dataclass(frozen=True)
class Frame:
    t_s: float
    planes: Sequence[Pixels]  # Y, U and V, each at any resolution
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

    def sample(self, plane: int, place: Floats, size: Size, out: Pixels | None = None) -> Pixels:
        """One plane of a cut-out, placed to a fraction of a pixel. See `placement`."""
        (a, b, x), (c, d, y) = place.tolist()  # as plain numbers, these sums take a tenth as long
        planes, (w, h) = self.planes, self.size
        if self.upside_down:
            a, b, x, c, d, y = -a, -b, w - x, -c, -d, h - y
        if isinstance(planes, OnDemand):
            planes, h = planes.down_to(y + max(c * size[0], 0) + max(d * size[1], 0) + BLUR_PX)
        source = planes[plane]
        across, down = source.shape[1] / w, source.shape[0] / h
        step = math.hypot(a * across, c * down)
        fine = 1 if step < 1.6 else 2 if step < 5 else 4  # sample finer, then average: no aliasing
        a, b, c, d = a * across / fine, b * across / fine, c * down / fine, d * down / fine
        # From pixel corners to pixel centres
        x, y = x * across + (a + b - 1) / 2, y * down + (c + d - 1) / 2
        cut = cv2.warpAffine(
            source,
            np.array([[a, b, x], [c, d, y]]),
            (size[0] * fine, size[1] * fine),
            out if fine == 1 else None,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP if self.wraps else cv2.BORDER_REPLICATE,
        )
        return cast(
            Pixels, cv2.resize(cut, size, out, interpolation=cv2.INTER_AREA) if fine > 1 else cut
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
    """A black 4:2:0 picture, in the colours of another frame. Its planes share one buffer."""
    w, h = size
    full_range = like is None or like.colours.full_range
    whole = np.empty(h * w + 2 * (h // 2) * (w // 2), np.uint8)
    whole[: h * w], whole[h * w :] = 0 if full_range else 16, 128
    planes = (whole[: h * w].reshape(h, w), *whole[h * w :].reshape(2, h // 2, w // 2))
    return Frame(t_s, planes, size, like.colours) if like else Frame(t_s, planes, size)
