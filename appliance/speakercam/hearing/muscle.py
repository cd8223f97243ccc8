"""MUSCLE-VAD: a speech detector from two streams of evidence, with no model file.

PARADE's periodic-to-aperiodic ratio is not fooled by bursts. A switching Kalman filter follows the
noise under the speech, so it is not fooled by a hum. Speech has to satisfy both.
"""

import math

import numpy as np

from speakercam.arrays import Floats
from speakercam.hearing.frames import RATE_HZ
from speakercam.jit import kernel

CHUNK, FRAME, FFT = 512, 768, 2048
WINDOW = np.hanning(FRAME).astype(np.float32)
FREQUENCIES_HZ = np.fft.rfftfreq(FFT, 1 / RATE_HZ)
PITCHES_HZ = np.geomspace(75, 400, 200)
VOICED = slice(*np.searchsorted(FREQUENCIES_HZ, (150, 2000)))
BAND_EDGES_HZ = 700 * (np.geomspace(1 + 100 / 700, 1 + 7600 / 700, 17) - 1)  # mel-spaced
# Clean speech as a mixture: an open, a back and a front vowel and a fricative, at each level.
SHAPE_HZ = (150, 400, 800, 1500, 2500, 4000, 7000)
SHAPES_DB = (
    (-12, -8, -4, -12, -20, -26, -36),
    (-6, -3, -15, -28, -32, -38, -44),
    (-6, -4, -22, -20, -16, -22, -34),
    (-30, -32, -32, -26, -18, -10, -10),
)
LEVELS_DB, SILENCE_DB = (-22, -31, -40, -49), -90
# Variances of a band's log power: of speech about its shape, of noise, and of its drift in a chunk.
SPEECH_VARIANCE, NOISE_VARIANCE, DRIFT_VARIANCE = 2.5, 0.8, 0.01
QUIETEST = 1e-8
SWITCH = 0.04  # the chance, each chunk, that speech starts or stops
EVEN_RATIO, PARADE_WEIGHT, KALMAN_WEIGHT = 1.9, 2.5, 0.3
PARADE_RANGE, KALMAN_RANGE = (-0.8, 2.5), (-2.5, 0.3)


def _combs() -> Floats:
    """Bin x pitch weights that take a spectrum to its periodic power, if that is its pitch.

    Noise is as strong at the harmonics as between them, and a voice has nothing between them.
    """
    hz = FREQUENCIES_HZ[VOICED, None]
    off_hz = np.abs((hz + PITCHES_HZ / 2) % PITCHES_HZ - PITCHES_HZ / 2)
    teeth = np.exp(-0.5 * (off_hz / (12 + 0.006 * hz)) ** 2)
    combs: Floats = (teeth - teeth.mean(0)) / (0.7 - teeth.mean(0))
    return combs.astype(np.float32)


@kernel
def _follow(bands: Floats, clean: Floats, noise: Floats, variance: Floats, odds: float) -> float:
    """Update one signal's noise from its log band powers; returns the log-likelihood of speech.

    Each component of `clean` has its own extended Kalman filter. The first is silence.
    """
    loudest = np.maximum(clean, noise)
    expected = loudest + np.log1p(np.exp(-np.abs(clean - noise)))
    slope = np.exp(noise - expected)
    variance += DRIFT_VARIANCE
    spread = slope**2 * (variance + NOISE_VARIANCE) + (1 - slope**2) * SPEECH_VARIANCE
    surprise, gain = bands - expected, variance * slope / spread
    fits = -0.5 * (surprise**2 / spread + np.log(spread)).sum(1)
    fits[1:] -= math.log(len(clean) - 1)
    ratio = fits[1:].max() + math.log(np.exp(fits[1:] - fits[1:].max()).sum()) - fits[0]
    fits[1:] += odds
    chances = np.exp(KALMAN_WEIGHT * (fits - fits.max()))
    chances = (chances / chances.sum()).reshape(-1, 1)
    noise += (chances * gain * surprise).sum(0)
    variance *= 1 - (chances * gain * slope).sum(0)
    return float(ratio)


class MuscleDetector:
    def __init__(self, signals: int, samples: int) -> None:
        self._sound = np.zeros((signals, FRAME - CHUNK + samples), np.float32)
        self._frames = np.arange(0, samples, CHUNK)[:, None] + np.arange(FRAME)
        self._edges, self._combs = np.searchsorted(FREQUENCIES_HZ, BAND_EDGES_HZ), _combs()
        hz = FREQUENCIES_HZ[VOICED]
        near = np.exp(-0.5 * ((hz[:, None] - hz) / 130) ** 2)
        self._envelope = (near / near.sum(0)).astype(np.float32)
        middles_hz = np.sqrt(BAND_EDGES_HZ[1:] * BAND_EDGES_HZ[:-1])
        shapes = [np.interp(np.log(middles_hz), np.log(SHAPE_HZ), shape) for shape in SHAPES_DB]
        clean_db = [
            0 * middles_hz + SILENCE_DB,
            *(s + level for s in shapes for level in LEVELS_DB),
        ]
        self._clean = np.array(clean_db) * math.log(10) / 10
        # Each signal's noise, and the variance of that estimate.
        self._noise = np.full((signals, 2, len(middles_hz)), [[-10.0], [4.0]])
        self._odds = np.full(signals, -4.0)

    def copy_memory(self, source: int, target: int) -> None:
        self._noise[target], self._odds[target] = self._noise[source], self._odds[source]

    def _periodic_ratios(self, power: Floats) -> Floats:
        # Flattened first, or one strong tone would pass for a voice.
        voiced = power[..., VOICED] + np.float32(QUIETEST / 100)
        flat = voiced / (voiced @ self._envelope) ** 0.8
        share = np.clip((flat @ self._combs).max(-1) / flat.sum(-1), 0.01, 0.99)
        ratios: Floats = share / (1 - share)
        return ratios

    def __call__(self, sound: Floats) -> Floats:
        """The log-odds of speech in each signal's next samples, by 32 ms chunk, at 16 kHz."""
        self._sound[:, : FRAME - CHUNK] = self._sound[:, CHUNK - FRAME :]
        self._sound[:, FRAME - CHUNK :] = sound
        spectra = np.fft.rfft(self._sound.take(self._frames, 1) * WINDOW, FFT)
        power = np.abs(spectra) ** 2 * np.float32(16 / (3 * FRAME * FFT))  # sums to the mean square
        bands = np.log(np.add.reduceat(power, self._edges, -1)[..., :-1] + QUIETEST, dtype=float)
        odds: Floats = PARADE_WEIGHT * np.log(self._periodic_ratios(power) / EVEN_RATIO)
        for (signal, chunk), parade in np.ndenumerate(odds.clip(*PARADE_RANGE)):
            was = math.exp(self._odds[signal])
            prior = math.log((was * (1 - SWITCH) + SWITCH) / (was * SWITCH + 1 - SWITCH))
            noise, variance = self._noise[signal]
            kalman = KALMAN_WEIGHT * _follow(
                bands[signal, chunk], self._clean, noise, variance, prior
            )
            parade = min(parade, max(kalman, 0))  # a hum is periodic too, but is part of the noise
            self._odds[signal] = prior + parade + min(max(kalman, KALMAN_RANGE[0]), KALMAN_RANGE[1])
            odds[signal, chunk] = self._odds[signal]
        return odds
