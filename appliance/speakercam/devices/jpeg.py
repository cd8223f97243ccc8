"""JPEG to and from YUV planes, with libjpeg-turbo and no colour conversion."""

import warnings
from functools import cache
from typing import Any

import cv2
import numpy as np
from turbojpeg import TJFLAG_FASTDCT, TurboJPEG

from speakercam.errors import BadInput
from speakercam.frame import Frame, Size

BEST_QUALITY, WORST_QUALITY = 85, 5
FULL_LUMA = np.clip((np.arange(256) - 16) * 255 / 219, 0, 255).round().astype(np.uint8)
FULL_CHROMA = np.clip((np.arange(256) - 128) * 255 / 224 + 128, 0, 255).round().astype(np.uint8)


@cache
def _library() -> Any:
    # Many webcams pad their frames in ways that draw a warning and do no harm.
    warnings.filterwarnings("ignore", module="turbojpeg")
    try:
        return TurboJPEG()
    except RuntimeError as error:
        raise BadInput("libjpeg-turbo is missing: sudo apt-get install libturbojpeg0") from error


def size_of(data: bytes) -> Size | None:
    """What its header claims."""
    try:
        width, height, *_ = _library().decode_header(data)
    except OSError:
        return None
    return width, height


def decode(t_s: float, data: bytes) -> Frame | None:
    """None for a frame that is cut short or is not a JPEG, as USB cameras sometimes send."""
    if not data.rstrip(b"\0")[-1024:].count(b"\xff\xd9"):
        return None
    try:
        planes = _library().decode_to_yuv_planes(data, flags=TJFLAG_FASTDCT)
    except OSError:
        return None
    planes += [np.full((2, 2), 128, np.uint8)] * (3 - len(planes))
    return Frame(t_s, tuple(planes), planes[0].shape[::-1])


class Encoder:
    """Keeps every frame under a size, at the best quality that has lately fitted."""

    def __init__(self) -> None:
        self._quality = BEST_QUALITY

    def __call__(self, picture: Frame, most_bytes: int) -> bytes:
        """Take a 4:2:0 picture whose width is a multiple of 8."""
        planes: Any = picture.planes
        if not picture.colours.full_range:
            planes = [cv2.LUT(p, FULL_CHROMA if k else FULL_LUMA) for k, p in enumerate(planes)]
        packed, (w, h) = np.concatenate([plane.ravel() for plane in planes]), picture.size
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
