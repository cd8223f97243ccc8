"""Which cells the loudspeaker explains, judged from the playback reference.

Only powers are compared, so clock drift and a distorting loudspeaker do not matter, and the cells
that a local talker wins in double talk stay usable.
"""

import numpy as np

from speakercam.arrays import Floats
from speakercam.hearing.frames import BINS, FRAMES_PER_STEP, HOP_S
from speakercam.jit import kernel

LAGS = round(0.6 / HOP_S)  # the longest delay from the reference to the room
DECAY = 0.75  # of the echo's power a frame: a reverberation time of 0.75 s
MARGIN = 8.0  # how far a cell must exceed the typical echo to be local
SILENT = 1e-5  # mean cell power of a reference at -73 dBFS
HOLD_FRAMES = round(0.4 / HOP_S)


@kernel
def _judge(
    power: Floats,
    playing: bool,
    past: Floats,
    rises: Floats,
    fit: Floats,
    state: Floats,
    local: Floats,
) -> None:
    """One frame. `past` and `rises` hold the reference's power and onsets, newest first."""
    before, envelope, log_gain, seen = state[0], state[1], state[2], state[3]
    was = fit.argmax()
    if playing:  # the delay is the lag at which onsets coincide
        rise = np.maximum(power - before, 0) / (power + before + 1e-20)
        rise -= rise.mean()
        for lag in range(len(fit)):
            fit[lag] = 0.995 * fit[lag] + (rise * rises[lag]).sum()
    before[:] = power
    lag = int(fit.argmax())
    if abs(lag - was) > 2:
        seen[:] = 0  # the gains were learned against the wrong sound
    spill = 0.003 * past[lag].mean()  # distortion lands in other bins
    for f in range(len(power)):
        direct = past[max(lag - 1, 0) : lag + 2, f].max()
        envelope[f] = max(direct + spill, DECAY * envelope[f])
        if playing and direct > 0.5 * envelope[f] and direct > SILENT:
            seen[f] = min(seen[f] + 1, 200)
            error = np.log(power[f] / envelope[f]) - log_gain[f]
            # Once learned, the gain rises slowly: double talk must not teach it.
            log_gain[f] += (error if seen[f] < 20 else min(error, 1.5)) / seen[f]
        learned = seen[f] >= 8 or not playing
        local[f] = learned and power[f] > MARGIN * np.exp(log_gain[f]) * envelope[f] * (seen[f] > 0)


class EchoCells:
    def __init__(self) -> None:
        self._past, self._rises = np.zeros((2, LAGS, BINS), np.float32)
        self._fit, self._state = np.zeros(LAGS), np.zeros((4, BINS))
        self._floor, self._hold, self._silent_frames = SILENT, 0, 0

    @property
    def playing(self) -> bool:
        return self._hold > 0

    def minds(self, reference: Floats) -> bool:
        """False once the reference has been digital silence for longer than any echo lasts."""
        self._silent_frames = 0 if reference.any() else self._silent_frames + FRAMES_PER_STEP
        return self._silent_frames < 2 * LAGS + HOLD_FRAMES

    def __call__(self, power: Floats, reference_power: Floats) -> Floats:
        """1 for each cell that holds local sound, 0 for the rest."""
        local = np.empty_like(power)
        for heard, played, out in zip(power, reference_power, local, strict=True):
            level = float(played.mean())
            self._floor = max(min(self._floor * 1.02, level), SILENT)
            if level > 10 * self._floor:  # the far end's own hiss is not the far end talking
                self._hold = HOLD_FRAMES + int(self._fit.argmax())
            else:
                self._hold = max(self._hold - 1, 0)
            self._rises[1:], before = self._rises[:-1], self._past[0]
            self._rises[0] = np.maximum(played - before, 0) / (played + before + SILENT)
            self._past[1:], self._past[0] = self._past[:-1], played
            _judge(heard, self.playing, self._past, self._rises, self._fit, self._state, out)
        return local if self.playing else np.ones_like(local)
