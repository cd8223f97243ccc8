"""Adds what a camera might have seen to a simulated meeting, and turns both into clues."""

from typing import NamedTuple

import numpy as np

from speakercam.arrays import Floats
from speakercam.fusion import clues
from speakercam.fusion.talk_net import HINDSIGHT_STEPS, SYNC
from speakercam.hearing.frames import FRAMES_PER_STEP, HOP_S, STEP_S
from speakercam.jit import kernel

# In hops. A causal answer cannot be prompt at a turn's edges, so they count for little.
ONSET, OFFSET, EDGE_WEIGHT = 16, 26, 0.15


class Example(NamedTuple):
    clues: Floats  # step x person x clue
    links: Floats
    answers: Floats  # step x person x the three of Odds
    weights: Floats


def _smooth(x: Floats, count: int) -> Floats:
    return np.convolve(x, np.ones(count) / count, "same")


def _wander(count: int, steps: int, rng: np.random.Generator) -> Floats:
    """Noise of unit size that changes over so many steps."""
    return _smooth(rng.normal(size=count), steps) * np.sqrt(steps)


def _bursts(hops: int, per_s: float, longest_s: float, rng: np.random.Generator) -> Floats:
    on = np.zeros(hops)
    for start in rng.integers(hops, size=rng.poisson(per_s * hops * HOP_S)):
        on[start : start + round(rng.uniform(0.25, longest_s) / HOP_S)] = 1
    return on


def _lips(
    level: Floats,
    chatter: Floats,
    loudness: Floats,
    camera: tuple[float, float, float],
    fidgets_per_s: float,
    rng: np.random.Generator,
) -> Floats:
    """The last five columns of a person, at each step. `chatter` is speech to chew in time with."""
    (period_s, lag_s, grain), hops = camera, len(level)
    ends_s = np.arange(rng.uniform(0, period_s), hops * HOP_S, period_s)
    count = len(ends_s)

    def at(signal: Floats, times_s: Floats) -> Floats:
        return np.interp(times_s / HOP_S - 0.5, np.arange(len(signal)), signal)

    fidgets = _bursts(hops, fidgets_per_s, 2.5, rng) * (_smooth(level, 20) == 0)
    level = level + fidgets * np.roll(chatter, rng.integers(hops))
    busy = at(np.minimum(3 * _smooth(level > 0.1, int(rng.integers(10, 30))), 1), ends_s + lag_s)
    opening = at(_smooth(np.sqrt(level), 4), ends_s + lag_s)
    in_time = rng.uniform(0.15, 0.8)
    stroke = in_time * np.diff(opening, prepend=0) / 0.35
    stroke += np.sqrt(1 - in_time**2) * busy * rng.normal(size=count)
    # A beard, a hand or a profile hides most of the movement.
    vigour = np.exp(rng.normal(0, 0.3)) if rng.random() < 0.82 else rng.uniform(0, 0.3)
    vigour = vigour * (1 - at(_bursts(hops, rng.choice([0, 0, 0.08]), 4, rng), ends_s))
    restless = (
        at(_bursts(hops, rng.choice([0, 0.1, 0.4]), 2, rng), ends_s) + rng.uniform(0, 0.3) * busy
    )
    head = grain * np.exp(
        rng.normal(0, 0.2) + 0.25 * _wander(count, 6, rng) + rng.uniform(0.3, 1.5) * restless
    )
    still = head * np.exp(
        rng.normal(0.32, 0.13) + 0.17 * _wander(count, 8, rng) + rng.normal(0, 0.2, count)
    )
    moving = (
        0.016 * vigour * (0.6 * busy + 0.5 * np.abs(stroke)) * np.exp(0.35 * _wander(count, 3, rng))
    )
    activity = np.log((np.hypot(still, moving) + 1e-4) / (head + 0.002))
    drop = 0.28 * vigour * stroke + rng.normal(size=count) * 15 * head
    rise = np.diff(at(loudness, ends_s + clues.VOICE_LAG_S + HOP_S / 2), prepend=0)
    shows = 1 - at(_bursts(hops, rng.choice([0, 0, 0.1]), 4, rng), ends_s).round()
    steps_s = STEP_S * (1 + np.arange(len(loudness) // FRAMES_PER_STEP))
    newest = np.maximum(np.searchsorted(ends_s, steps_s - clues.VOICE_LAG_S) - 1, 0)
    return (np.stack([np.ones(count), activity, head, drop, rise], 1) * shows[:, None])[newest]


@kernel
def _describe(
    ear: clues.Ear, votes: Floats, beams: Floats, common: Floats, people: Floats
) -> tuple[Floats, Floats]:
    steps, count = people.shape[:2]
    out = np.empty((steps, count, clues.CLUES), np.float32)
    links, sync = (
        np.empty((steps, 3, count, count), np.float32),
        np.zeros((count, SYNC), np.float32),
    )
    for n in range(steps):
        three = common[n, 0], common[n, 1], common[n, 2]
        clues.describe(ear, votes[n], beams[n], three, people[n], sync, out[n], links[n])
    return out, links


def _answers(turns: Floats, level: Floats, steps: int) -> tuple[Floats, Floats]:
    ends = FRAMES_PER_STEP * (1 + np.arange(steps)) - 1
    past_on, past_off = (np.convolve(turns, np.ones(n))[: len(turns)] for n in (ONSET, OFFSET))
    edge = np.where(turns, past_on < ONSET, past_off > 0)
    voiced = np.convolve(level > 0.15, np.ones(FRAMES_PER_STEP + 1))[ends] > 0
    spoke = turns[np.maximum(ends - FRAMES_PER_STEP * HINDSIGHT_STEPS - 2, 0)]
    weights = np.column_stack(
        [np.where(edge[ends], EDGE_WEIGHT, 1), np.full((steps, 2), (0.3, 0.5))]
    )
    return np.column_stack([turns[ends], voiced, spoke]), weights


def example(lesson: dict[str, Floats], count: int, rng: np.random.Generator) -> Example:
    """With `count` people in view: some seats may be unseen, and some of those seen never talk."""
    seats, steps = lesson["bearings_deg"].shape
    by_sound = rng.random() < 0.15  # seats found with no camera, as `diarize` finds them
    camera = rng.choice([0.08, 1 / 15]), rng.normal(0.03, 0.03), 0.002 * 5 ** rng.random()
    turned_deg = rng.normal(0, rng.choice([0.3, 1, 2.5]))
    chatter = lesson["levels"].sum(0)
    chatter = np.resize(chatter[_smooth(chatter, 10) > 0], len(chatter))
    people, answers, weights = (
        np.zeros((steps, count, 8)),
        *np.zeros((2, steps, count, 3), np.float32),
    )
    for k, seat in enumerate(rng.permutation(max(seats, count))[:count]):
        real, person = seat < seats, people[:, k]
        seat = seat if real else rng.integers(seats)
        bearings_deg, level = lesson["bearings_deg"][seat], real * lesson["levels"][seat]
        speed = abs(bearings_deg[1] - bearings_deg[0]) / STEP_S
        # A neighbour too close for sound to tell, and forever chewing, leaves only lip timing.
        twin = not real and not by_sound and rng.random() < 0.5
        aside_deg = (
            (not real) * rng.choice([-1, 1]) * (rng.uniform(0, 4) if twin else rng.uniform(6, 30))
        )
        if by_sound and not speed:
            person[:, clues.BEARING] = lesson["heard_from_deg"][seat] + aside_deg + rng.normal(0, 1)
        else:
            error_deg = (
                turned_deg + rng.normal(0, 0.6) + (0.3 + 0.3 * speed) * _wander(steps, 10, rng)
            )
            person[:, clues.BEARING] = bearings_deg + aside_deg + error_deg
            person[:, clues.DISTANCE] = lesson["distances_m"][seat] * np.exp(rng.normal(0, 0.15))
            person[:, clues.SPEED] = speed + 4 * _bursts(steps, 0.02, 0.3, rng)
        if twin or (not by_sound and rng.random() < 0.72):
            fidgets_per_s = rng.choice([0.1, 1, 3] if twin else [0.01, 0.04, 0.12])
            person[:, clues.LIPS :] = _lips(
                level, chatter, lesson["loudness"], camera, fidgets_per_s, rng
            )
        local = real and not lesson["screens"][seat]
        answers[:, k], weights[:, k] = _answers(local & lesson["turns"][seat], local * level, steps)
    ear, votes = clues.Ear(*lesson["ear"].tolist()), lesson["votes"].astype(np.float32)
    return Example(
        *_describe(ear, votes, lesson["beams"], lesson["common"], people), answers, weights
    )
