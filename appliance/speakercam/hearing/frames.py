"""How hearing cuts up time and frequency."""

import numpy as np

from speakercam.arrays import Complexes, Floats
from speakercam.jit import kernel

RATE_HZ = 16_000
FRAME, HOP = 512, 256
FRAMES_PER_STEP = 4
STEP = HOP * FRAMES_PER_STEP
STEP_S, HOP_S = STEP / RATE_HZ, HOP / RATE_HZ
FREQUENCIES_HZ = np.fft.rfftfreq(FRAME, 1 / RATE_HZ)
BINS = len(FREQUENCIES_HZ)
WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)  # overlap-adds to one
SOUND_M_PER_S = 343.0


@kernel
def _windowed(sound: Floats) -> Floats:
    frames = np.empty((len(sound), FRAMES_PER_STEP, FRAME), np.float32)
    for channel in range(len(sound)):
        for t in range(FRAMES_PER_STEP):
            part, into = sound[channel, t * HOP :], frames[channel, t]
            for n in range(FRAME):
                into[n] = part[n] * WINDOW[n]
    return frames


@kernel
def overlap_add(frames: Floats, overlap: Floats, gain: float) -> Floats:
    """A step of sound from signal x frame x sample. `overlap` carries the last half frame on."""
    sound = np.empty((len(frames), STEP), np.float32)
    for k in range(len(frames)):
        for t in range(FRAMES_PER_STEP):
            frame, rest, into = frames[k, t], overlap[k], sound[k, t * HOP :]
            for n in range(HOP):
                into[n], rest[n] = gain * (rest[n] + frame[n]), frame[HOP + n]
    return sound


def spectra_of(sound: Floats) -> Complexes:
    """Channel x frame x bin, from one step of sound and the hop before it."""
    spectra: Complexes = np.fft.rfft(_windowed(np.ascontiguousarray(sound, np.float32)))
    return spectra
