"""Shares each cell among a few sources by how it is spread over the microphones.

A source's shape is a covariance of cells scaled to equal power: an angular Gaussian, learned as
sound comes in and drawn toward what the source's bearing predicts. Source 0 is everything else.
"""

import numpy as np

from speakercam.arrays import Complexes, Floats, Integers
from speakercam.hearing.beams import factor, whiten
from speakercam.jit import kernel

LOADING = 0.003
VOICE_BINS = (10, 128)


@kernel
def fit(
    learned: Complexes,
    priors: Complexes,
    used: Integers,
    lower: Complexes,
    scales: Floats,
    beams: Complexes,
) -> None:
    """Factor each shape, and make the minimum-variance beam that passes each talker unchanged.

    Shapes are source x bin x microphone x microphone. A beam applies to sound whitened by source 0.
    """
    bins, mics = learned.shape[1:3]
    shape = np.empty((mics, mics), np.complex64)
    for k in used:
        for f in range(bins):
            power = np.float32(1e-20)
            for i in range(mics):
                power += (learned[k, f, i, i].real + priors[k, f, i, i].real) / mics
            for i in range(mics):
                for j in range(i + 1):
                    shape[i, j] = (learned[k, f, i, j] + priors[k, f, i, j]) * (1 / power)
            factor(shape, LOADING, lower[k, f])
            scales[k, f] = 1
            for i in range(mics):
                scales[k, f] *= lower[k, f, i, i].real ** 2
            if k:
                beam, gain = beams[k, f], 1e-20
                whiten(lower[0, f], shape[:, 0], beam)
                for i in range(mics):
                    gain += beam[i].real ** 2 + beam[i].imag ** 2
                for i in range(mics):
                    beam[i] = np.conj(beam[i]) * (shape[0, 0].real / gain)


@kernel
def share(
    cells: Complexes,
    used: Integers,
    lower: Complexes,
    scales: Floats,
    beams: Complexes,
    shares: Floats,
    misfits: Floats,
    out: Complexes,
) -> None:
    """For one frame's bin x microphone cells: each source's share, and the talkers' beams mixed by it."""
    bins, mics = cells.shape
    white, heard = np.empty(mics, np.complex64), np.zeros(shares.shape, np.complex64)
    for f in range(bins):
        least = 1e30
        for k in used:
            whiten(lower[k, f], cells[f], white)
            misfits[k, f] = 1e-30
            for i in range(mics):
                misfits[k, f] += white[i].real ** 2 + white[i].imag ** 2
            least = min(least, misfits[k, f])
            if k == 0:
                for talker in used[1:]:
                    for i in range(mics):
                        heard[talker, f] += beams[talker, f, i] * white[i]
        total = 0.0
        for k in used:
            shares[k, f] = scales[k, f] * (least / misfits[k, f]) ** mics
            total += shares[k, f]
        for k in used:
            shares[k, f] /= total
    # Whoever holds most of a frame's cells probably holds its doubtful ones too.
    for k in used:
        shares[k] *= min(max(shares[k, VOICE_BINS[0] : VOICE_BINS[1]].mean(), 0.1), 0.9) ** 2
    for f in range(bins):
        talkers, mixed = 1e-30, 0j
        for k in used[1:]:
            talkers += shares[k, f]
            mixed += shares[k, f] * heard[k, f]
        out[f], total = mixed * (1 / talkers), talkers + shares[0, f]
        for k in used:
            shares[k, f] /= total


@kernel
def learn(
    cells: Complexes,
    used: Integers,
    shares: Floats,
    misfits: Floats,
    memory: float,
    learned: Complexes,
) -> None:
    bins, mics = cells.shape
    for k in used:
        for f in range(bins):
            weight = np.float32(mics * shares[k, f] / (misfits[k, f] + 1e-14))
            for i in range(mics):
                for j in range(i + 1):
                    fresh = weight * cells[f, i] * np.conj(cells[f, j])
                    learned[k, f, i, j] = np.float32(memory) * learned[k, f, i, j] + fresh
