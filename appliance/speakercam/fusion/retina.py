"""The video network's input: a coarse grid, on where two of motion, object and face agree."""

import math
from collections.abc import Sequence

import numpy as np

from speakercam.arrays import Floats, Integers
from speakercam.frame import Frame, placement
from speakercam.people import Person

COLUMNS, ROWS = 72, 58
MOVED, DIFFERS, BACKGROUND_RATE = 10, 20, 0.02  # grey levels, and a share per look
FACE_WIDTH = 0.7  # of its height


def _cells(box: Floats, frame: Frame, width: float = 1.0) -> tuple[slice, Integers]:
    """At least one, however small the box."""
    x0, y0, x1, y1 = (box * np.tile(np.divide((COLUMNS, ROWS), frame.size), 2)).tolist()
    middle, half = (x0 + x1) / 2, max(width * (x1 - x0) / 2, 0.5)
    columns = np.arange(math.floor(middle - half + 0.5), math.floor(middle + half + 0.5))
    columns = columns % COLUMNS if frame.wraps else columns[(columns >= 0) & (columns < COLUMNS)]
    return slice(max(math.floor(y0), 0), max(math.ceil(y1), 0)), columns


class Retina:
    def __init__(self) -> None:
        self._before: Floats | None = None
        # The room without its people. Where it has never been seen, someone is in the way.
        self._background = np.full((ROWS, COLUMNS), np.nan)

    def look(self, frame: Frame, people: Sequence[Person]) -> tuple[Integers, Integers]:
        """Which cells are on, and the index of the person whose face each is (-1 for nobody)."""
        size = COLUMNS, ROWS
        grey = frame.sample(0, placement(frame.whole, size), size).astype(float)
        owners, free = np.full(grey.shape, -1), np.ones(grey.shape, bool)
        for k, person in enumerate(people):
            owners[_cells(person.head, frame, FACE_WIDTH)] = k
            free[_cells(person.body, frame)] = False
        known = ~np.isnan(self._background)
        change = np.where(known, grey - self._background, 0)
        motion = np.abs(grey - (grey if self._before is None else self._before)) > MOVED
        thing = np.where(known, np.abs(change) > DIFFERS, ~free)
        # The paper's reference is a picture of the empty room; ours forgets what a face has covered.
        learned = np.where(known, self._background + BACKGROUND_RATE * change, grey)
        self._background, self._before = np.where(free, learned, self._background), grey
        self._background[owners >= 0] = np.nan
        return (motion.astype(int) + thing + (owners >= 0) >= 2).astype(int), owners
