"""Lines and text on YUV planes."""

import cv2
import numpy as np

from speakercam.arrays import Floats
from speakercam.frame import Frame

Colour = tuple[int, int, int]  # Y, U, V
WHITE, DARK, GREEN, AMBER, RED = (
    (235, 128, 128),
    (30, 128, 128),
    (170, 70, 50),
    (190, 30, 170),
    (90, 95, 225),
)
FONT = cv2.FONT_HERSHEY_SIMPLEX


def rectangle(picture: Frame, box: tuple[float, ...], colour: Colour, filled: bool = False) -> None:
    for plane, value in zip(picture.planes, colour, strict=True):
        x0, y0, x1, y1 = (round(v * plane.shape[1] / picture.size[0]) for v in box)
        cv2.rectangle(
            plane, (x0, y0), (x1, y1), (value,), -1 if filled else max(len(plane) // 360, 1)
        )


def outline(picture: Frame, corners: Floats, colour: Colour) -> None:
    for plane, value in zip(picture.planes, colour, strict=True):
        points = (corners * plane.shape[1] / picture.size[0]).astype(np.int32)
        cv2.polylines(plane, [points], True, (value,), max(len(plane) // 180, 1), cv2.LINE_AA)


def text_size(picture: Frame, text: str, scale: float = 1.0) -> tuple[int, int]:
    (w, h), _ = cv2.getTextSize(text, FONT, scale * picture.size[1] / 1100, 1)
    return w, h


def label(picture: Frame, text: str, x: float, y: float, scale: float = 1.0) -> None:
    """White on dark, with its baseline starting at x, y, moved if need be to stay in the picture."""
    w, h = text_size(picture, text, scale)
    x, y = round(min(max(x, 4), picture.size[0] - w - 4)), round(max(y, h + 4))
    rectangle(picture, (x - 4, y - h - 4, x + w + 4, y + h // 2), DARK, filled=True)
    size = scale * picture.size[1] / 1100
    cv2.putText(picture.planes[0], text, (x, y), FONT, size, (WHITE[0],), 1, cv2.LINE_AA)
