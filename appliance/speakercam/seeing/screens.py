"""Tells a face on a display, or in a picture frame, by the dark bezel that closes all round it.

Someone who is really before a display breaks its lower edge, so the test asks for a whole ring.
"""

import math

import cv2
import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats, Pixels
from speakercam.frame import Frame, placement

ON_SCREEN = "on a screen, or in a frame"
CUT_PX, CUT_FACES = 320, 14.0
DARK_SHARES = (0.07, 0.18, 0.45)  # of the way from the cut-out's darkest to its middle grey
LEAST_FILL, LEAST_LIT = 0.97, 0.45  # of the four-sided outline: its blob, and the hole in that
CHECK_S, SURE_CHECKS, MOST_CHECKS = 5.0, 2, 4


def _is_bezel(outline: Pixels, dark: Pixels) -> bool:
    middle, area = CUT_PX / 2, cv2.contourArea(outline)
    if (
        area < (2 * CUT_PX / CUT_FACES) ** 2
        or cv2.pointPolygonTest(outline, (middle, middle), False) < 0
    ):
        return False
    x, y, w, h = cv2.boundingRect(outline)
    corners = cv2.approxPolyDP(outline, 0.006 * cv2.arcLength(outline, True) + 1, True)
    if min(x, y, CUT_PX - x - w, CUT_PX - y - h) < 1 or len(corners) != 4:
        return False
    inside = cv2.fillPoly(np.zeros_like(dark), [corners], (1,)) > 0
    whole = area > LEAST_FILL * cv2.contourArea(cv2.convexHull(outline))
    return bool(whole and 1 - dark[inside].mean() > LEAST_LIT)


def in_bezel(frame: Frame, head: Floats) -> bool:
    size = CUT_PX, CUT_PX
    cut = boxes.around(boxes.centre(head), CUT_FACES * boxes.size(head))
    grey = frame.sample(0, placement(cut, size), size)
    darkest, middle = np.percentile(grey[::3, ::3], (0.3, 50))
    for share in DARK_SHARES:
        dark = (grey < darkest + share * (middle - darkest)).astype(np.uint8)
        outlines, family = cv2.findContours(dark, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        rings = (o for k, o in enumerate(outlines) if family[0, k, 2] >= 0)
        if any(_is_bezel(np.asarray(ring), dark) for ring in rings):
            return True
    return False


class Bezel:
    """One face's standing. A passer-by may hide a bezel for a moment, so it is not lost at once."""

    def __init__(self) -> None:
        self._checked_s, self._checks, self._found = -math.inf, 0, 0

    @property
    def found(self) -> bool:
        return self._found >= SURE_CHECKS

    def watch(self, frame: Frame, head: Floats) -> None:
        if self._checks < SURE_CHECKS or frame.t_s - self._checked_s > CHECK_S:
            self._checked_s, self._checks = frame.t_s, self._checks + 1
            self._found = min(
                max(self._found + (1 if in_bezel(frame, head) else -1), 0), MOST_CHECKS
            )
