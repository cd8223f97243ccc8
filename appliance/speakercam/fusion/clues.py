"""One step's sound and lips as each person's clues, measured from that person's own bearing.

Evidence therefore moves with someone who walks, and the same network serves any array.
"""

import math
from typing import NamedTuple

import numpy as np

from speakercam.arrays import Floats
from speakercam.hearing.onsets import KINDS
from speakercam.hearing.shape import ArrayShape
from speakercam.jit import kernel

OFFSETS_DEG = np.array([-14.0, -8.0, -4.0, 0.0, 3.0, 6.0, 10.0, 16.0])  # positive is inward
FAINT_VOTES = 0.005
BEAM_DEG, NEIGHBOUR_DEG = 10.0, 12.0
VOICE_LAG_S = 0.04  # the jaw drops a little before the vowel is heard
SYNC_MEMORY = 0.94  # a step
CLUES = KINDS * (len(OFFSETS_DEG) + 1) + 21
# The columns of `people`. A distance of 0 is unknown, and so are the lips unless LIPS is 1.
BEARING, DISTANCE, SPEED, LIPS, ACTIVITY, HEAD, DROP, RISE = range(8)


class Ear(NamedTuple):
    """An array, and the grid of azimuths that it votes on."""

    line: float  # 1 for a line of microphones
    front_deg: float
    width_m: float
    first_deg: float
    step_deg: float


def ear_of(array: ArrayShape, azimuths_deg: Floats) -> Ear:
    first, second = azimuths_deg[:2].tolist()
    line = float(array.front_deg is not None)
    # A line's grid is centred on its broadside.
    return Ear(line, first + 90, array.width_m, first, (second - first) % 360)


@kernel
def _turn(to_deg: float, from_deg: float) -> float:
    return (to_deg - from_deg + 180) % 360 - 180


@kernel
def _vote_at(votes: Floats, ear: Ear, azimuth_deg: float) -> float:
    columns, place = len(votes), (azimuth_deg - ear.first_deg) % 360 / ear.step_deg
    left = int(place)
    if left >= columns - 1 and columns * ear.step_deg < 359:
        return 0.0
    return float(
        votes[left % columns] * (left + 1 - place) + votes[(left + 1) % columns] * (place - left)
    )


@kernel
def describe(
    ear: Ear,
    votes: Floats,
    beams: Floats,
    common: tuple[float, float, float],
    people: Floats,
    sync: Floats,
    clues: Floats,
    links: Floats,
) -> None:
    """Fill `clues` (person x CLUES) and `links` (3 x person x person), and update `sync`.

    `common` is the log-odds of speech, the loudness, and 1 while the far end plays. The links say
    who is a near neighbour on the inward side, on the outward side, and anyone else.
    """
    summits = [votes[kind].max() for kind in range(KINDS)]
    best_odds = beams[:, 1].max()
    for k, person in enumerate(people):
        bearing = person[BEARING]
        # A line hears echoes nearer its broadside than their talker, so that way is "inward".
        aside = ear.line * _turn(bearing, ear.front_deg)
        inward, out, n = -1.0 if aside > 0 else 1.0, clues[k], 0
        for kind in range(KINDS):
            for offset in OFFSETS_DEG:
                out[n] = (
                    math.log1p(_vote_at(votes[kind], ear, bearing + inward * offset) / FAINT_VOTES)
                    / 2
                )
                n += 1
            out[n] = math.log1p(summits[kind] / FAINT_VOTES) / 2
            n += 1
        near, own_odds, behind = 0.0, 0.0, 0.0
        for beam in beams:
            column, odds = beam[0], beam[1]
            off = _turn(ear.first_deg + column * ear.step_deg, bearing) / BEAM_DEG
            fit = 1 / (1 + off**4) if column >= 0 else 0.0
            if fit > near:
                near, own_odds, behind = fit, odds, best_odds - odds
        drop, rise = person[LIPS] * min(max(person[DROP], -0.6), 0.6), person[LIPS] * person[RISE]
        sync[k] *= SYNC_MEMORY
        sync[k, 0] += drop * rise
        sync[k, 1] += drop * drop
        sync[k, 2] += rise * rise
        known = person[DISTANCE] > 0
        rest = (
            near,
            near * math.tanh(own_odds / 5),
            near * math.tanh(behind / 4),
            math.tanh(best_odds / 5),
            math.tanh(common[0] / 5),
            math.tanh(common[0]),
            min(common[1], 10.0) / 4,
            common[2],
            ear.line,
            abs(aside) / 30,
            math.log(ear.width_m / 0.12),
            1.0 * known,
            min(person[DISTANCE], 6.0) / 2 - 1.5 * known,
            min(person[SPEED], 20.0) / 5,
            person[LIPS],
            person[LIPS] * min(max(person[ACTIVITY], -1.0), 2.5),
            person[LIPS] * math.log(person[HEAD] / 0.007 + 0.2),
            2 * abs(drop),
            math.tanh(2 * drop * rise),
            2 * sync[k, 0] / math.sqrt((sync[k, 1] + 0.1) * (sync[k, 2] + 1)),
            math.tanh(np.float64(sync[k, 1])),
        )
        for value in rest:
            out[n] = value
            n += 1
        for other in range(len(people)):
            gap = inward * _turn(people[other, BEARING], bearing) / NEIGHBOUR_DEG
            close = (other != k) / (1 + gap * gap)
            links[0, k, other], links[1, k, other] = close * (gap >= 0), close * (gap < 0)
            links[2, k, other] = other != k
