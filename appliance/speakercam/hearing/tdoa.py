"""The TDOA kernel: steered GCC-PHAT, with one vote per time-frequency cell."""

import numpy as np

from speakercam.arrays import Complexes, Floats, Integers
from speakercam.jit import kernel

TOLERANCE = np.float32(0.03)  # the share of a cell's power that may miss its true direction
DIFFUSE = np.float32(0.0007)  # a cell that fits no direction better than this keeps its vote


@kernel
def vote(
    spectra: Complexes,
    weights: Floats,
    kinds: Integers,
    whitener: Floats,
    white: Floats,
    votes: Floats,
) -> None:
    """Add each cell's weight to its kind's `votes`, shared among the directions that explain it.

    The power of the steered sum of phase-only spectra is the sum of every pair's GCC-PHAT at that
    direction's exact, sub-sample delay. Summing before squaring costs one term a microphone
    instead of one a pair. `spectra` is microphone x frame x bin; see Steering for the tables.
    """
    mics, frames, bins = spectra.shape
    directions, one = votes.shape[1], np.float32(1)
    phases, z = np.empty(mics, np.complex64), np.empty(mics, np.complex64)
    real, imag = np.empty(directions, np.float32), np.empty(directions, np.float32)
    for f in range(bins):
        for t in range(frames):
            if weights[t, f] <= 0:
                continue
            for m in range(mics):
                x = spectra[m, t, f]
                phases[m] = x * np.float32(1 / np.sqrt(x.real**2 + x.imag**2 + 1e-30))
            power = np.float32(1e-20)
            for m in range(mics):
                z[m] = 0
                for n in range(mics):
                    z[m] += whitener[f, m, n] * phases[n]
                power += z[m].real ** 2 + z[m].imag ** 2
            real[:], imag[:] = 0, 0
            for m in range(mics):
                a, b, cos, sin = z[m].real, z[m].imag, white[f, m, 0], white[f, m, 1]
                for d in range(directions):
                    real[d] += cos[d] * a + sin[d] * b
                    imag[d] += cos[d] * b - sin[d] * a
            total, per_power = np.float32(DIFFUSE * directions), one / power
            for d in range(directions):
                miss = one - (real[d] * real[d] + imag[d] * imag[d]) * per_power
                fit = TOLERANCE / (TOLERANCE + miss)
                real[d] = fit * fit * fit
                total += real[d]
            share, tally = np.float32(weights[t, f] / total), votes[kinds[t, f]]
            for d in range(directions):
                tally[d] += share * real[d]
