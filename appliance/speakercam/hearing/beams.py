"""Adaptive beams: listen toward a few directions while cancelling the others."""

import numpy as np

from speakercam.arrays import Complexes, Floats, Integers
from speakercam.jit import kernel

MEMORY = 0.88  # of the covariance, from one step to the next
LOADING = 0.03  # uncorrelated power assumed, so that a beam does not cancel its own talker


@kernel
def factor(matrix: Complexes, load: float, lower: Complexes) -> None:
    """Cholesky factor of `matrix` plus `load` on its diagonal, whose inverse the diagonal holds."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= lower[i, k] * np.conj(lower[j, k])
            if i == j:
                lower[i, i] = 1 / np.sqrt(max(rest.real + load, 1e-30))
            else:
                lower[i, j] = rest * lower[j, j].real


@kernel
def whiten(lower: Complexes, vector: Complexes, out: Complexes) -> None:
    for i in range(len(out)):
        rest = vector[i]
        for k in range(i):
            rest -= lower[i, k] * out[k]
        out[i] = rest * lower[i, i].real


@kernel
def steer(
    spectra: Complexes, patterns: Complexes, toward: Integers, covariance: Complexes, out: Complexes
) -> None:
    """Update each bin's running covariance, and write one minimum-variance beam per direction."""
    mics, frames, bins = spectra.shape
    lower = np.zeros((mics, mics), np.complex64)
    heard, pattern = np.empty((frames, mics), np.complex64), np.empty(mics, np.complex64)
    for f in range(bins):
        matrix, power = covariance[f], 0.0
        for i in range(mics):
            for j in range(i + 1):
                value = matrix[i, j] * np.float32(MEMORY)
                for t in range(frames):
                    value += spectra[i, t, f] * np.conj(spectra[j, t, f])
                matrix[i, j] = value
            power += matrix[i, i].real / mics
        factor(matrix, LOADING * power + 1e-12, lower)
        for t in range(frames):
            whiten(lower, spectra[:, t, f], heard[t])
        for k in range(len(toward)):
            whiten(lower, patterns[f, :, toward[k]], pattern)
            gain = np.float32(0)
            for m in range(mics):
                gain += pattern[m].real ** 2 + pattern[m].imag ** 2
            for t in range(frames):
                value = np.complex64(0)
                for m in range(mics):
                    value += np.conj(pattern[m]) * heard[t, m]
                out[k, t, f] = value * (np.float32(1) / gain)


@kernel
def separate(beams: Complexes, local: Floats) -> None:
    """Leave each cell mostly to the beam that hears it loudest, and drop the loudspeaker's."""
    count, frames, bins = beams.shape
    for t in range(frames):
        for f in range(bins):
            most = np.float32(1e-20)
            for k in range(count):
                most = max(most, beams[k, t, f].real ** 2 + beams[k, t, f].imag ** 2)
            for k in range(count):
                share = (beams[k, t, f].real ** 2 + beams[k, t, f].imag ** 2) / most
                beams[k, t, f] *= share * np.sqrt(share) * local[t, f]
