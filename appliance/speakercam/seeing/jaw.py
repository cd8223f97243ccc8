"""How a mouth moves against the rest of its face, from two small grey cut-outs.

It costs a twentieth of the face mesh, so everyone is watched all the time, and on small, dim
faces it is the surer sign of talking.
"""

import numpy as np

from speakercam.arrays import Floats
from speakercam.jit import kernel

PATCH_PX, PATCH_FACES = 40, 1.25  # a cut-out's side, in pixels and in face heights
# Top, bottom, left and right, in the cut-out
RIGID, MOUTH = (8, 24, 10, 30), (24, 34, 13, 27)
CHIN_TOP = 28
FIT_ROUNDS = 3


@kernel
def _residuals(
    before: Floats, now: Floats, zone: tuple[int, int, int, int], move: Floats
) -> Floats:
    """For each pixel: how it answers to each part of `move`, then what `move` leaves unexplained.

    `move` is a shift right and down, a zoom, a turn and a change of exposure.
    """
    top, bottom, left, right = zone
    rows, n, last = np.empty(((bottom - top) * (right - left), 6)), 0, PATCH_PX - 1.001
    for row in range(top, bottom):
        for column in range(left, right):
            u, v = (column - PATCH_PX / 2) / 10, (row - PATCH_PX / 2) / 10
            x = min(max(column + move[0] + move[2] * u - move[3] * v, 0.0), last)
            y = min(max(row + move[1] + move[2] * v + move[3] * u, 0.0), last)
            i, j = int(y), int(x)
            upper = now[i, j] + (x - j) * (now[i, j + 1] - now[i, j])
            lower = now[i + 1, j] + (x - j) * (now[i + 1, j + 1] - now[i + 1, j])
            across = (before[row, column + 1] - before[row, column - 1]) / 2
            down = (before[row + 1, column] - before[row - 1, column]) / 2
            rows[n, 0], rows[n, 1] = across, down
            rows[n, 2], rows[n, 3] = across * u + down * v, down * u - across * v
            rows[n, 4] = -before[row, column]
            rows[n, 5] = upper + (y - i) * (lower - upper) - (1 + move[4]) * before[row, column]
            n += 1
    return rows


@kernel
def _mend(move: Floats, rows: Floats) -> None:
    """One least-squares step, by elimination: Numba's own solvers need SciPy."""
    system = np.zeros((5, 6))
    for row in rows:
        for a in range(5):
            for b in range(6):
                system[a, b] += row[a] * row[b]
    for a in range(5):
        pivot = system[a, a] + 1e-3
        for b in range(6):
            system[a, b] /= pivot
        for other in range(5):
            share = system[other, a] * (other != a)
            for b in range(a + 1, 6):
                system[other, b] -= share * system[a, b]
    for a in range(5):
        move[a] -= system[a, 5]


@kernel
def compare(before: Floats, now: Floats) -> tuple[float, float, float]:
    """With the head's own movement taken out: how much the mouth changed, how much the eyes and
    nose did (both as shares of the brightness), and how far the jaw dropped, in pixels.
    """
    move = np.zeros(5)
    for _ in range(FIT_ROUNDS):
        _mend(move, _residuals(before, now, RIGID, move))
    rigid, mouth = _residuals(before, now, RIGID, move), _residuals(before, now, MOUTH, move)
    chin = mouth[(CHIN_TOP - MOUTH[0]) * (MOUTH[3] - MOUTH[2]) :]
    drop = -(chin[:, 1] * chin[:, 5]).sum() / (np.square(chin[:, 1]).sum() + 1e-3)
    light = 1 - rigid[:, 4].mean()
    return (
        float(np.sqrt(np.square(mouth[:, 5]).mean()) / light),
        float(np.abs(rigid[:, 5]).mean() / light),  # not squared, so that a blink counts for little
        float(drop),
    )
