"""Two-eared hearing: gammatone filters, hair cells and a cross-correlogram (Wrigley and Brown)."""

import math
from dataclasses import replace

import numpy as np

from speakercam.angles import apart_deg
from speakercam.arrays import Floats
from speakercam.hearing.frames import (
    FREQUENCIES_HZ,
    HOP,
    RATE_HZ,
    SOUND_M_PER_S,
    STEP,
    STEP_S,
    spectra_of,
)
from speakercam.hearing.gate import Gate
from speakercam.hearing.heard import Cues, Heard, Locator
from speakercam.hearing.onsets import Onsets
from speakercam.hearing.paper import outer_pair
from speakercam.hearing.peaks import peaks
from speakercam.hearing.shape import ArrayShape
from speakercam.jit import kernel

CHANNELS, LOWEST_HZ, HIGHEST_HZ, ORDER = 128, 50.0, 8000.0, 4
AZIMUTHS = 181  # a degree apart, from the pair's axis
MEMORY, APART_DEG, SECOND_SHARE = math.exp(-STEP_S / 0.5), 12.0, 0.4
SPREAD_DEG, SURE_VOTES, SAME_DEG = 2.5, 0.5, 10.0
WINDOW = 128  # samples correlated at a time: short enough to end before most echoes arrive
COHERENT = 0.5  # the least correlation that votes


def centres_hz() -> Floats:
    """Equally spaced on the ERB-rate scale."""
    return (np.geomspace(1 + 0.00437 * LOWEST_HZ, 1 + 0.00437 * HIGHEST_HZ, CHANNELS) - 1) / 0.00437


@kernel
def _fire(sound: Floats, poles: Floats, state: Floats, rates: Floats) -> None:
    """One ear. A gammatone is four complex one-pole filters in a row; the hair cell rectifies."""
    cos, sin, gain = poles[0], poles[1], poles[2]
    for t in range(len(sound)):
        # The tiny offset keeps silence out of the denormal range, which is slow.
        state[0, 0], state[0, 1] = sound[t] + np.float32(1e-12), 0
        for stage in range(ORDER):
            x, y, real, imag = (
                state[stage, 0],
                state[stage, 1],
                state[stage + 1, 0],
                state[stage + 1, 1],
            )
            for c in range(CHANNELS):
                a, b = real[c], imag[c]
                real[c] = gain[c] * x[c] + cos[c] * a - sin[c] * b
                imag[c] = gain[c] * y[c] + cos[c] * b + sin[c] * a
        for c in range(CHANNELS):
            rates[t, c] = np.sqrt(max(state[ORDER, 0, c], np.float32(0)))


@kernel
def _correlogram(left: Floats, right: Floats, start: int, reach: int) -> Floats:
    """Lag x channel correlation coefficients of one window. The lag is how far `left` trails."""
    out = np.zeros((2 * reach + 1, CHANNELS), np.float32)
    sums = np.zeros((4, CHANNELS), np.float32)
    for t in range(start, start + WINDOW):
        for c in range(CHANNELS):
            sums[0, c] += left[t, c]
            sums[1, c] += right[t, c]
            sums[2, c] += left[t, c] ** 2
            sums[3, c] += right[t, c] ** 2
        for k in range(2 * reach + 1):
            late, early, row = left[t + k - reach], right[t], out[k]
            for c in range(CHANNELS):
                row[c] += late[c] * early[c]
    spread = (sums[2] - sums[0] ** 2 / WINDOW) * (sums[3] - sums[1] ** 2 / WINDOW)
    scaled: Floats = (out - sums[0] * sums[1] / WINDOW) / np.sqrt(np.abs(spread) + 1e-30)
    return scaled


@kernel
def _vote(correlogram: Floats, weights: Floats, itds: Floats, votes: Floats) -> None:
    """Each channel's peaks vote for the azimuths of their delays. `itds` rise, in samples."""
    reach = len(correlogram) // 2
    for c in range(CHANNELS):
        for k in range(1, 2 * reach):
            before, top, after = correlogram[k - 1, c], correlogram[k, c], correlogram[k + 1, c]
            if weights[c] <= 0 or top <= max(before, 0) or top < after:
                continue
            # Between samples, by the cosine through the three.
            turn = math.acos(min(max((before + after) / (2 * top), -0.999), 0.99999))
            off = math.atan((after - before) / (2 * top * math.sin(turn))) / turn
            height, itd = min(top / math.cos(turn * off), 1.0), k - reach + off
            if height > COHERENT and abs(itd) < 1.05 * itds[-1]:
                at = min(int(np.searchsorted(itds, itd)), len(votes) - 1)
                votes[at] += weights[c] * ((height - COHERENT) / (1 - COHERENT)) ** 2


class TwoEars:
    def __init__(self, mics_m: Floats) -> None:
        x, y, _ = mics_m[1] - mics_m[0]
        self._shape, self._far_axis_deg = ArrayShape(mics_m), math.degrees(math.atan2(y, x)) + 180
        self._azimuths_deg = np.array([self._bearing_deg(k) for k in range(AZIMUTHS)])
        # The ITD-to-azimuth map, as the upper edge of each degree. There is no head between the ears.
        longest = math.hypot(x, y) / SOUND_M_PER_S * RATE_HZ
        self._itds = -longest * np.cos(np.radians(np.arange(AZIMUTHS) + 0.5))
        self._reach = math.ceil(longest) + 1
        centres = centres_hz()
        radius = np.exp(-2 * np.pi * 1.019 * 24.7 * (1 + 0.00437 * centres) / RATE_HZ)
        turn = 2 * np.pi * centres / RATE_HZ
        self._poles = np.array([radius * np.cos(turn), radius * np.sin(turn), 1 - radius], "f4")
        self._state = np.zeros((2, ORDER + 1, 2, CHANNELS), np.float32)
        self._rates = np.zeros((2, HOP + STEP, CHANNELS), np.float32)
        near = np.exp(-(((FREQUENCIES_HZ[:, None] - centres) / (25 + 0.08 * centres)) ** 2))
        self._bands = (near / near.sum(0) * np.minimum(centres / 4000, 1)).astype(np.float32)
        gaps_deg = np.arange(AZIMUTHS)[:, None] - np.arange(AZIMUTHS)
        self._blur = np.exp(-0.5 * (gaps_deg / SPREAD_DEG) ** 2)
        self._votes = np.zeros(AZIMUTHS)

    def _bearing_deg(self, place: float) -> float:
        return self._shape.as_heard_deg(self._far_axis_deg - place)

    def listen(self, ears: Floats, cell_weights: Floats) -> Cues:
        weights, votes = cell_weights @ self._bands, np.zeros(AZIMUTHS)
        self._rates[:, :HOP] = self._rates[:, -HOP:]
        for sound, state, rates in zip(ears, self._state, self._rates, strict=True):
            _fire(sound[HOP:], self._poles, state, rates[HOP:])
        left, right = self._rates
        for offset in range(0, STEP, WINDOW):
            correlogram = _correlogram(left, right, HOP // 2 + offset, self._reach)
            _vote(correlogram, weights[offset // HOP], self._itds, votes)
        votes = self._blur @ votes
        summit = float(votes.max()) + 1e-9
        sharp = (votes / summit) ** 3
        self._votes = MEMORY * self._votes + sharp * summit**0.7
        sure = summit / (summit + SURE_VOTES)
        return Cues(self._azimuths_deg, sharp * (sure / (sharp.sum() + 1e-9)))

    def bearings_deg(self, most: int, least_share: float = 0.0) -> tuple[float, ...]:
        """Of the last half second, strongest first."""
        found = peaks(self._votes[None], False, APART_DEG, most).tolist()
        return tuple(self._bearing_deg(at) for at, _, h in found if h > least_share * found[0][2])


class BinauralLocator:
    def __init__(self, mics_m: Floats, gate: Gate) -> None:
        self._pair, self._gate = outer_pair(mics_m), gate
        self._ears = TwoEars(mics_m[self._pair])

    def step(self, t_s: float, mics: Floats, reference: Floats | None) -> Heard:
        pair = mics[self._pair]
        cues = self._ears.listen(pair, self._gate.listen(t_s, pair, reference)[1])
        return self._gate.heard(self._ears.bearings_deg(2, SECOND_SHARE), cues)


class Sharpened:
    """On two microphones, voting tells better who is talking, and the correlogram exactly where."""

    def __init__(self, mics_m: Floats, locator: Locator) -> None:
        self._locator, self._ears, self._onsets = locator, TwoEars(mics_m), Onsets()

    def step(self, t_s: float, mics: Floats, reference: Floats | None) -> Heard:
        heard = self._locator.step(t_s, mics, reference)
        self._ears.listen(mics, self._onsets(spectra_of(mics))[1])
        found_deg = self._ears.bearings_deg(3)
        talkers_deg = (
            next((b for b in found_deg if apart_deg(a, b) < SAME_DEG), a) for a in heard.talkers_deg
        )
        return replace(heard, talkers_deg=tuple(dict.fromkeys(talkers_deg)))
