"""Which time-frequency cells hold direct sound."""

import numpy as np

from speakercam.arrays import Complexes, Floats, Integers
from speakercam.hearing.frames import BINS, FRAMES_PER_STEP, FREQUENCIES_HZ
from speakercam.jit import kernel

TAIL_MARGIN, FLOOR_MARGIN = 2.3, 4.0
FAINT_TAIL_MARGIN, FAINT_FLOOR_MARGIN, SUDDEN_TAIL_MARGIN = 1.3, 2.0, 8.0
# A cell's kind is its band and how it rose: faintly, plainly or suddenly.
BAND = np.searchsorted([1400, 4500], FREQUENCIES_HZ)
BANDS, KINDS = 3, 9
LOUDNESS_BINS = (12, 110)  # 375 to 3400 Hz
NOT_YET = 1e30
FLOOR_SPANS, SPAN_STEPS = 6, 6  # the floor is the least of 2.3 s, so a fan is learned that fast
# Most cells are high ones, where clicks and hiss live; this evens things toward the voice.
VOICE_BAND = (
    (FREQUENCIES_HZ >= 250) * (FREQUENCIES_HZ < 7800) / np.sqrt(FREQUENCIES_HZ / 2000 + 0.3)
)


@kernel
def _weigh(
    spectra: Complexes, state: Floats, cells: Floats, kinds: Integers, loudness: Floats
) -> None:
    mics, frames, bins = spectra.shape
    smooth, tail, least, floor = state[0], state[1], state[2], state[3]
    power, weights, all_weights = cells[0], cells[1], cells[2]
    for t in range(frames):
        over_floor = 0.0
        for f in range(bins):
            p = 1e-20
            for m in range(mics):
                p += (spectra[m, t, f].real ** 2 + spectra[m, t, f].imag ** 2) / mics
            smooth[f] += 0.25 * (p - smooth[f])
            least[f], floor[f] = min(least[f], smooth[f]), min(floor[f], smooth[f])
            fresh = 1 - (TAIL_MARGIN * tail[f] + FLOOR_MARGIN * floor[f]) / p
            power[t, f], weights[t, f] = p, max(fresh, 0) * VOICE_BAND[f]
            faint = 1 - (FAINT_TAIL_MARGIN * tail[f] + FAINT_FLOOR_MARGIN * floor[f]) / p
            all_weights[t, f] = (fresh if fresh > 0 else max(faint, 0)) * VOICE_BAND[f]
            kinds[t, f] = BAND[f] + BANDS * (fresh > 0) * (1 + (p > SUDDEN_TAIL_MARGIN * tail[f]))
            tail[f] += 0.3 * (p - tail[f])
            if LOUDNESS_BINS[0] <= f < LOUDNESS_BINS[1]:
                over_floor += p / (floor[f] + 1e-9)
        loudness[t] = np.log1p(over_floor / (LOUDNESS_BINS[1] - LOUDNESS_BINS[0]))


class Onsets:
    """A cell counts by how far it rises above steady noise and the reverberation before it."""

    def __init__(self) -> None:
        self._state = np.zeros((4, BINS))
        self._spans, self._steps = np.full((FLOOR_SPANS, BINS), NOT_YET), 0
        # Of the last step
        self.all_weights: Floats = np.zeros((FRAMES_PER_STEP, BINS), np.float32)  # faint rises too
        self.kinds = np.zeros((FRAMES_PER_STEP, BINS), np.int64)
        self.loudness = np.zeros(FRAMES_PER_STEP)  # by frame: the log of power over steady noise

    def __call__(self, spectra: Complexes) -> tuple[Floats, Floats]:
        """Each cell's power and weight."""
        power, weights, self.all_weights = cells = np.empty((3, *self.kinds.shape), np.float32)
        _weigh(spectra, self._state, cells, self.kinds, self.loudness)
        span, within = divmod(self._steps, SPAN_STEPS)
        if not within:
            if span:  # the very first step holds the silence before the sound began
                self._spans[span % FLOOR_SPANS] = self._state[2]
            self._state[2], self._state[3] = NOT_YET, self._spans.min(0)
        self._steps += 1
        return power, weights

    def quieting(self, power: Floats) -> Floats:
        """Gains that subtract the steady noise from cells of that power."""
        gains: Floats = np.sqrt(np.maximum(1 - 3 * self._state[3] / power, 0.01))
        return gains
