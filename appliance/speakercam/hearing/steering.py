"""What an array of any shape would hear from each direction."""

import numpy as np

from speakercam.arrays import Complexes, Floats
from speakercam.hearing.frames import FREQUENCIES_HZ, SOUND_M_PER_S
from speakercam.hearing.shape import LINE_WIDTH_SHARE, ArrayShape

ELEVATIONS_DEG = (0.0, 22.0, 45.0)  # a box on the table hears near talkers from well above
MISMATCH = 0.05  # uncorrelated power allowed for, against microphones that differ


def patterns_from(mics_m: Floats, azimuths_deg: Floats, elevations_deg: Floats) -> Complexes:
    """Bin x microphone x direction: the phases of sound from each elevation and azimuth."""
    up, around = np.meshgrid(np.radians(elevations_deg), np.radians(azimuths_deg), indexing="ij")
    towards = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    lead_s = mics_m @ towards.reshape(3, -1) / SOUND_M_PER_S
    patterns: Complexes = np.exp(2j * np.pi * FREQUENCIES_HZ[:, None, None] * lead_s)
    return patterns


def diffuse_field(mics_m: Floats) -> Floats:
    """Bin x microphone x microphone: the covariance of sound that comes from all round."""
    apart_s = np.linalg.norm(mics_m[:, None] - mics_m, axis=2) / SOUND_M_PER_S
    alike: Floats = np.sinc(2 * FREQUENCIES_HZ[:, None, None] * apart_s)
    return alike


class Steering:
    """A grid of directions, and each one's phase pattern at each frequency.

    Patterns are whitened against a diffuse field, so that reverberation favours no direction and
    a small array resolves more at low frequencies.
    """

    def __init__(self, mics_m: Floats, front_only: bool = False) -> None:
        mics_m = mics_m - mics_m.mean(0)
        front_deg = ArrayShape(mics_m).front_deg
        line = front_deg is not None
        self.circular = not line and not front_only
        self.step_deg = 2.0 if line else 3.0
        first = (90.0 if front_deg is None else front_deg) - 90
        self.azimuths_deg = first + np.arange(0, 360 if self.circular else 181, self.step_deg)
        upright = np.ptp(mics_m[:, 2]) > LINE_WIDTH_SHARE * np.ptp(mics_m, axis=0).max()
        elevations = np.array(ELEVATIONS_DEG if upright or not line else [0.0])
        self.shape = len(elevations), len(self.azimuths_deg)

        patterns = patterns_from(mics_m, self.azimuths_deg, elevations)
        self.patterns = patterns.astype(np.complex64)  # bin, microphone, direction

        powers, modes = np.linalg.eigh(diffuse_field(mics_m) + MISMATCH * np.eye(len(mics_m)))
        whitener = modes.transpose(0, 2, 1) / np.sqrt(powers)[..., None]
        white = whitener @ patterns
        white /= np.linalg.norm(white, axis=1, keepdims=True)
        self.whitener = np.ascontiguousarray(whitener, np.float32)
        # Real and imaginary parts apart, so that the kernel's inner loop is vectorised.
        self.white = np.stack([white.real, white.imag], 2).astype(np.float32)
