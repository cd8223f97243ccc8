"""Relaxation oscillators with local excitation and one global inhibitor (Terman and Wang).

    dx/dt = 3x - x^3 + 2 - y + input + excitation - inhibition + noise
    dy/dt = EPSILON (GAMMA (1 + tanh(x / BETA)) - y)

Linked oscillators come to fire together, and the inhibitor makes unlinked groups take turns.
"""

from typing import NamedTuple

import numpy as np

from speakercam.arrays import Floats, Integers
from speakercam.jit import kernel

INPUT = 0.2  # one with the other input, -5, never fires, so it is not simulated
EPSILON, GAMMA, BETA = 0.03, 20.0, 0.1
FIRING, INHIBITION, INHIBITOR_RATE, NOISE = -0.5, 1.0, 3.0, 0.03
DT, STEPS, SETTLING_STEPS = 0.08, 6000, 2000  # three cycles, of which the first is not read


class Links(NamedTuple):
    sources: Integers
    targets: Integers
    weights: Floats


@kernel
def _integrate(
    y: Floats, noise: Floats, starts: Integers, links: Links, groups: Integers, firing: Floats
) -> None:
    f = np.float32
    count, inhibitor, active = len(y), f(0), 0
    x, drive = np.full(count, f(-2)), np.full(count, f(2 + INPUT))
    on, now = np.zeros(count, np.bool_), np.zeros(firing.shape[1])
    for step in range(len(firing)):
        inhibitor += f(DT * INHIBITOR_RATE) * (f(active > 0) - inhibitor)
        inhibition, flips = f(INHIBITION * (inhibitor > 0.1)), 0
        jitter = noise[step * 37 % (len(noise) - count) :]
        for k in range(count):
            was = x[k]
            x[k] += f(DT) * (was * (f(3) - was * was) - y[k] + drive[k] - inhibition + jitter[k])
            tanh = min(max(was * f(1 / BETA), f(-1)), f(1))  # its straight-line likeness
            y[k] += f(DT * EPSILON) * (f(GAMMA) * (f(1) + tanh) - y[k])
            flips += (x[k] > f(FIRING)) != on[k]
        for k in range(count if flips else 0):  # excitation changes only when an oscillator jumps
            if (x[k] > f(FIRING)) != on[k]:
                on[k] = not on[k]
                sign = 1 if on[k] else -1
                active += sign
                now[groups[k]] += sign
                for link in range(starts[k], starts[k + 1]):
                    drive[links.targets[link]] += sign * links.weights[link]
        for group in range(len(now)):
            firing[step, group] = now[group]


def activity(links: Links, groups: Integers, count: int, rng: np.random.Generator) -> Floats:
    """Time x group: the share of each of `count` groups that is firing, from random phases on.

    `groups` has one entry for each stimulated oscillator. It is only for reading them out.
    """
    order = np.argsort(links.sources)
    starts = np.searchsorted(links.sources[order], np.arange(len(groups) + 1))
    y = rng.uniform(INPUT, 2, len(groups)).astype(np.float32)
    noise = NOISE * rng.standard_normal(len(groups) + 1009, np.float32)
    firing = np.empty((STEPS, count))
    ordered = Links(links.sources[order], links.targets[order], links.weights[order])
    _integrate(y, noise, starts, ordered, groups, firing)
    shares: Floats = firing[SETTLING_STEPS:] / np.bincount(groups, minlength=count).clip(1)
    return shares


def synchrony(first: Floats, second: Floats) -> Floats:
    """For each group of one activity and each of another: 1 if they fire together, 0 if never."""
    norms = np.outer(np.linalg.norm(first, axis=0), np.linalg.norm(second, axis=0))
    cosines: Floats = first.T @ second / (norms + 1e-9)
    return cosines
