"""Where tiles go in the outgoing picture."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from speakercam.arrays import Floats
from speakercam.director.shot import Area
from speakercam.frame import Size

STRIP_SHARE = 0.25  # of the picture's height
INSET_AREA, INSET_MARGIN = 0.06, 0.02  # shares of the picture's area and of its height
PLANE_SHAPE, MOST_PLANE = 0.82, 0.56  # width over height; and height, as a share of the picture's
FAR_SHRINK, TURN_NARROWS, TURN_TAPERS = 0.1, 0.15, 0.14
MOST_GAP_DEG = 62.0
SQUARER = 1.8  # than an ellipse, which would waste the picture's corners


def _even(*edges: float) -> Area:
    x0, y0, x1, y1 = (int(edge) // 2 * 2 for edge in edges)
    return x0, y0, x1, y1


def grid(count: int, output: Size, top: int = 0) -> list[Area]:
    """Equal areas in reading order, below `top`; a short last row is centred."""
    rows = 1 if count <= 3 else 2 if count <= 8 else 3
    columns = max(-(-count // rows), 1)
    w, h = output[0] // columns // 2 * 2, (output[1] - top) // rows // 2 * 2
    areas = []
    for k in range(count):
        row, column = divmod(k, columns)
        x = column * w + max((row + 1) * columns - count, 0) * w // 4 * 2
        areas.append((x, top + row * h, x + w, top + (row + 1) * h))
    return areas


def strip(output: Size) -> Area:
    return _even(0, 0, output[0], STRIP_SHARE * output[1])


def inset(picture: Size, output: Size) -> Area:
    """At the bottom right, in the shape of the camera's picture."""
    shape, margin = picture[0] / picture[1], INSET_MARGIN * output[1]
    w = min(math.sqrt(INSET_AREA * output[0] * output[1] * shape), output[0] - 2 * margin)
    right, bottom = output[0] - margin, output[1] - margin
    return _even(right - w, bottom - max(w / shape, 8), right, bottom)


def _spread(azimuths_deg: Sequence[float]) -> Floats:
    """Neighbours push each other apart round the table, and keep their order."""
    order = np.argsort(azimuths_deg)
    angles, least = np.take(azimuths_deg, order).astype(float), min(330 / len(order), MOST_GAP_DEG)
    for _ in range(60):
        push = np.maximum(least - np.diff(angles, append=angles[0] + 360), 0) / 2
        angles += np.roll(push, 1) - push
    spread: Floats = np.radians(angles[np.argsort(order)])
    return spread


def planes(azimuths_deg: Sequence[float], output: Size) -> list[tuple[Area, Floats]]:
    """A plane for each person, standing where they sit, as seen from behind and above the box.

    Each is its bounds and its four corners, clockwise from the top left. They are as large as
    they can be without touching.
    """
    angles, (w, h) = _spread(azimuths_deg), output
    cos, sin = np.cos(angles), np.sin(angles)
    shapes = np.column_stack([PLANE_SHAPE * (1 - TURN_NARROWS * np.abs(cos)), np.ones(len(cos))])
    places = np.column_stack([cos, np.clip(-SQUARER * sin, -1, 1)])
    for share in np.arange(MOST_PLANE, 0.05, -0.01):
        halves = share * h / 2 * shapes * (1 - FAR_SHRINK * sin[:, None])
        middles = places * (0.48 * np.array(output) - halves) + (w / 2, h / 2)
        if all(
            (np.abs(middles[a] - middles[b]) > halves[a] + halves[b] + 0.015 * h).any()
            for a, b in combinations(range(len(cos)), 2)
        ):
            break
    placed = []
    for middle, half, aside in zip(middles, halves, cos.tolist(), strict=True):
        x0, y0, x1, y1 = area = _even(*(middle - half), *(middle + half))
        # It turns toward the table's middle, so its inner edge is the further from the viewer.
        left, right = (max(side * aside, 0) * TURN_TAPERS * (y1 - y0) for side in (1, -1))
        corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)] + np.outer(
            [left, right, -right, -left], (0, 1)
        ) * [[0.3], [0.3], [1], [1]]
        placed.append((area, corners))
    return placed
