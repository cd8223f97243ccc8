"""JPEG to and from YUV planes, with libjpeg-turbo and no colour conversion."""

import math
import warnings
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np
from turbojpeg import TJFLAG_FASTDCT, TurboJPEG

from speakercam.arrays import Pixels
from speakercam.errors import BadInput
from speakercam.frame import Frame, OnDemand, Size

BEST_QUALITY, WORST_QUALITY = 85, 5
WARNINGS = "Corrupt|Premature|Warning|Unknown Adobe|Invalid SOS param|Inconsistent prog"
BLOCK_PX, BASELINE = 16, 0xC0
FULL_LUMA = np.clip((np.arange(256) - 16) * 255 / 219, 0, 255).round().astype(np.uint8)
FULL_CHROMA = np.clip((np.arange(256) - 128) * 255 / 224 + 128, 0, 255).round().astype(np.uint8)


@cache
def _library() -> Any:
    # Many webcams pad their frames, and we stop short of their ends. Both draw harmless warnings.
    warnings.filterwarnings("ignore", module="turbojpeg")
    # An error that follows a warning is also reported as one, and leaves the planes unwritten.
    warnings.filterwarnings("error", f"(?!{WARNINGS})", module="turbojpeg")
    try:
        return TurboJPEG()
    except RuntimeError as error:
        raise BadInput("libjpeg-turbo is missing: sudo apt-get install libturbojpeg0") from error


def _size_of(data: bytes) -> Size | None:
    """What its header claims."""
    try:
        width, height, *_ = _library().decode_header(data)
    except (OSError, UserWarning):
        return None
    return width, height


def _planes(data: bytes) -> list[Pixels] | None:
    try:
        planes: list[Pixels] = _library().decode_to_yuv_planes(data, flags=TJFLAG_FASTDCT)
    except (OSError, UserWarning):
        return None
    return planes + [np.full((2, 2), 128, np.uint8)] * (3 - len(planes))


def _ends(data: bytes) -> bool:
    return b"\xff\xd9" in data.rstrip(b"\0")[-1024:]


def decode(t_s: float, data: bytes) -> Frame | None:
    """None for a frame that is cut short or is not a JPEG, as USB cameras sometimes send."""
    planes = _planes(data) if _ends(data) else None
    return Frame(t_s, tuple(planes), planes[0].shape[::-1]) if planes else None


def _shortened(data: bytes, rows: int) -> bytes:
    """With a header that claims only so many rows, at which the decoder then stops."""
    at = 2
    while at + 9 < len(data) and data[at] == 0xFF:
        if data[at + 1] == BASELINE:
            return b"".join([data[: at + 5], rows.to_bytes(2), memoryview(data)[at + 7 :]])
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return data


class _Top(OnDemand):
    """The top of a frame, until more is asked for."""

    def __init__(self, data: bytes, height_px: int, top: list[Pixels], reach: list[float]) -> None:
        self._data, self._height_px, self._planes, self._reach = data, height_px, top, reach

    def down_to(self, row_px: float) -> tuple[Sequence[Pixels], int]:
        planes, self._reach[0] = self._planes, max(self._reach[0], row_px)
        if len(planes[0]) < min(row_px, self._height_px):
            rest = self._height_px / len(planes[0]) - 1
            self._planes = planes = _planes(self._data) or [
                np.pad(p, ((0, round(rest * len(p))), (0, 0)), "edge") for p in planes
            ]
        return planes, len(planes[0])

    def __getitem__(self, plane: Any) -> Any:
        return self.down_to(self._height_px)[0][plane]

    def __len__(self) -> int:
        return 3


class Decoder:
    """Decodes a camera's frames only as far down as the last few were looked at.

    A JPEG has to be read from its top, so the table below the shot is what can be left out.
    """

    def __init__(self, size: Size) -> None:
        self._size = self._claimed = size
        self._reaches = deque([[math.inf]] * 2, maxlen=7)

    def __call__(self, t_s: float, data: bytes) -> Frame | None:
        if not (_ends(data) and (size := _size_of(data)) and self._believable(size)):
            return None
        # The furthest is left out: it is the detector's, which decodes the rest on its own thread.
        rows = min(sorted(self._reaches)[-2][0], size[1])
        rows = BLOCK_PX * (int(rows) // BLOCK_PX + 2)
        if not (top := _planes(_shortened(data, rows) if rows < size[1] else data)):
            return None
        self._reaches.append(reach := [0.0])
        return Frame(t_s, _Top(data, size[1], top, reach), size)

    def _believable(self, size: Size) -> bool:
        """One bad byte can claim gigabytes. A camera may be a little off its mode, but steadily."""
        if math.prod(size) > 2 * math.prod(self._size):
            return False
        before, self._claimed = self._claimed, size
        return size in (self._size, before)


class Encoder:
    """Keeps every frame under a size, at the best quality that has lately fitted."""

    def __init__(self) -> None:
        self._quality = BEST_QUALITY

    def __call__(self, picture: Frame, most_bytes: int) -> bytes:
        """Take a 4:2:0 picture whose width is a multiple of 8."""
        planes: Any = picture.planes
        if not picture.colours.full_range:
            planes = [cv2.LUT(p, FULL_CHROMA if k else FULL_LUMA) for k, p in enumerate(planes)]
        packed, (w, h) = planes[0].base, picture.size
        if any(plane.base is not packed for plane in planes) or np.shape(packed) != (
            w * h * 3 // 2,
        ):
            packed = np.concatenate([plane.ravel() for plane in planes])  # it is not from `blank`
        while True:
            data: bytes = _library().encode_from_yuv(
                packed, h, w, self._quality, flags=TJFLAG_FASTDCT
            )
            if len(data) <= most_bytes:
                self._quality = min(self._quality + (len(data) < 0.8 * most_bytes), BEST_QUALITY)
                return data
            if self._quality == WORST_QUALITY:
                packed = (packed >> 1) + 64  # pure noise: all that is left to give up is contrast
            self._quality = max(int(self._quality * 0.9 * most_bytes / len(data)), WORST_QUALITY)
