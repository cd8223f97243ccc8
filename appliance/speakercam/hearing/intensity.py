"""What the CNN locators see: sound intensity and GCC-PHAT, by frequency band and azimuth.

Both are laid out by azimuth using the array's geometry. One network therefore fits any number of
microphones and survives a calibration or a dead one, though it does best on the array it knows.
"""

import math

import numpy as np

from speakercam.arrays import Complexes, Floats
from speakercam.hearing.frames import FREQUENCIES_HZ, STEP_S
from speakercam.hearing.steering import patterns_from

DIRECTIONS, COLUMNS = 36, 72  # two columns a direction: at 8 kHz a peak is under 10 degrees wide
WRAP = 14  # columns repeated on each side, so that plain convolutions go round the circle
BAND_EDGES_HZ = (100, 400, 625, 875, 1300, 2000, 3200, 5000, 7800)
BANDS = len(BAND_EDGES_HZ) - 1
ELEVATIONS_DEG = (0.0, 35.0)
CHANNELS = {"si-cnn": BANDS, "si-gcc-cnn": BANDS * (1 + len(ELEVATIONS_DEG))}
MEMORY = math.exp(-STEP_S / 0.35)
PRIOR_CELLS = 3.0  # a band with fewer cells than this shows faintly


class Features:
    def __init__(self, mics_m: Floats, method: str) -> None:
        mics_m = mics_m - mics_m.mean(0)
        edges = np.searchsorted(FREQUENCIES_HZ, BAND_EDGES_HZ)
        self._bins, self._starts = slice(edges[0], edges[-1]), edges[:-1] - edges[0]
        self._band = np.repeat(np.arange(BANDS), np.diff(edges))
        # The least-squares pressure gradient. On an orthogonal array it is the two finite differences.
        self._gradient = np.linalg.pinv(mics_m, 0.05)[:2].astype(np.complex64)
        self._pairs, self._gcc = np.triu_indices(len(mics_m), 1), method == "si-gcc-cnn"
        apart_m = mics_m[self._pairs[0]] - mics_m[self._pairs[1]]
        azimuths_deg = np.arange(COLUMNS) * 360 / COLUMNS
        turns = patterns_from(apart_m, azimuths_deg, np.array(ELEVATIONS_DEG))[self._bins]
        # Bin x (pair, real or imaginary) x direction: each pair's GCC at that direction's exact delay.
        delays = np.stack([turns.real, turns.imag], 2) / len(apart_m)
        self._delays = delays.reshape(len(turns), 2 * len(apart_m), -1).astype(np.float32)
        self.forget()

    def forget(self) -> None:
        self._cross = np.zeros((len(self._band), len(self._pairs[0])), np.complex64)
        self._flow, self._cells = np.zeros((BANDS, COLUMNS)), np.zeros(BANDS)

    def add(self, spectra: Complexes, weights: Floats) -> None:
        """Take a step's microphone x frame x bin spectra, and how much each cell counts."""
        spectra, weights = spectra[..., self._bins], weights[:, self._bins]
        phases = spectra / (np.abs(spectra) + np.float32(1e-20))
        self._cells = MEMORY * self._cells + np.add.reduceat(weights.sum(0), self._starts)
        x, y = (np.tensordot(self._gradient, phases, 1) * phases.sum(0).conj()).imag
        column = np.rint(np.arctan2(y, x) * (COLUMNS / (2 * np.pi))).astype(int) % COLUMNS
        cell = (self._band * COLUMNS + column).ravel()
        flow = np.bincount(cell, weights.ravel(), BANDS * COLUMNS)
        self._flow = MEMORY * self._flow + flow.reshape(BANDS, COLUMNS)
        if self._gcc:
            self._cross *= MEMORY
            first, second = self._pairs
            self._cross += ((phases * weights)[first] * phases.conj()[second]).sum(1).T

    def picture(self) -> Floats:
        """1 x column x channel, with the intensity's channels first."""
        planes = [8 * self._flow[:, None]]
        if self._gcc:
            by_bin = (self._cross.view(np.float32)[:, None] @ self._delays)[:, 0]
            planes.append(2 * np.add.reduceat(by_bin, self._starts).reshape(BANDS, -1, COLUMNS))
        stack = np.concatenate(planes, 1) / (self._cells + PRIOR_CELLS)[:, None, None]
        columns = stack.transpose(2, 1, 0).reshape(COLUMNS, -1).astype(np.float32)
        picture: Floats = columns.take(np.arange(-WRAP, COLUMNS + WRAP - 1), 0, mode="wrap")[None]
        return picture
