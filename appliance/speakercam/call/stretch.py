"""A resampler whose ratio can be nudged. soxr's own would hold the call's sound back by 15 ms."""

import math

import numpy as np

from speakercam.arrays import Floats
from speakercam.jit import kernel

TAPS, PHASES = 40, 128  # taps at the lower of the two rates
BAND, KAISER = 0.92, 7.0  # the middle of the filter's edge, as a share of the lower rate's band


@kernel
def _resample(sound: Floats, filters: Floats, at: float, step: float, out: Floats) -> None:
    for n in range(len(out)):
        place = (at + n * step) * PHASES
        first, phase = divmod(int(place), PHASES)
        near, before, after = sound[first:], filters[phase], filters[phase + 1]
        low = high = np.float32(0)
        for k in range(len(before)):
            low += before[k] * near[k]
            high += after[k] * near[k]
        out[n] = low + (place - int(place)) * (high - low)


class Stretcher:
    def __init__(self, from_hz: int, to_hz: int) -> None:
        self._step, coarser = from_hz / to_hz, max(from_hz / to_hz, 1)
        half = math.ceil(TAPS * coarser / 2)
        apart = np.arange(1 - half, half + 1) - np.linspace(0, 1, PHASES + 1)[:, None]
        filters = np.sinc(BAND / coarser * apart) * np.i0(KAISER * np.sqrt(1 - (apart / half) ** 2))
        self._filters = (filters / filters.sum(1, keepdims=True)).astype(np.float32)
        self._kept: Floats = np.zeros(2 * half, np.float32)
        self._at = 0.0

    def __call__(self, samples: Floats, faster: float = 0.0) -> Floats:
        """`faster` is a share, by which fewer samples come out."""
        sound, step = (
            np.concatenate([self._kept, samples], dtype=np.float32),
            self._step * (1 + faster),
        )
        out = np.empty(max(math.ceil((len(samples) - self._at) / step), 0), np.float32)
        _resample(sound, self._filters, self._at, step, out)
        self._kept, self._at = (
            sound[len(samples) :],
            max(self._at + len(out) * step - len(samples), 0.0),
        )
        return out
