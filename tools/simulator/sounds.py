"""Real speech and real noises, cut to order."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from speakercam.arrays import Floats
from speakercam.demo.voices import say
from speakercam.hearing.frames import RATE_HZ

SLICE = RATE_HZ // 100
LONGEST_PAUSE_SLICES = 35
SENTENCES = (
    "We looked at the numbers again last night, and they are better than we feared. "
    "Could somebody send round the minutes before Thursday? I would rather wait for the new "
    "boards, because the old ones run hot. Yes, that sounds right to me."
)


def _faded(sound: Floats) -> Floats:
    edge = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1])
    return sound * np.minimum(edge / SLICE, 1)


class Voice:
    """One person's speech, with the long pauses between sentences taken out."""

    def __init__(self, sound: Floats) -> None:
        slices = sound[: len(sound) // SLICE * SLICE].reshape(-1, SLICE)
        level = slices.std(1)
        loud = level > max(0.06 * np.percentile(level, 90), 2.5 * np.percentile(level, 5))
        last_loud = np.maximum.accumulate(np.where(loud, np.arange(len(loud)), -1000))
        kept = np.arange(len(loud)) - last_loud < LONGEST_PAUSE_SLICES
        self._slices, self._loud = slices[kept] / slices[loud].std(), loud[kept]
        self._onsets = np.flatnonzero(
            self._loud & ~np.roll(self._loud, 1) & np.roll(self._loud, -8)
        )

    def utter(self, seconds: float, rng: np.random.Generator) -> Floats:
        """It starts and ends on voiced sound, as a labelled turn does."""
        count = max(round(100 * seconds), 2)
        starts = rng.permutation(self._onsets)
        start = starts[self._loud.take(starts + count - 3, mode="wrap").argmax()]
        return _faded(self._slices.take(start + np.arange(count), 0, mode="wrap").ravel())


def readers(data: Path, held_out: bool) -> list[Floats]:
    """LibriSpeech's readers. Half are kept from training, for the benchmarks."""
    folders = sorted((data / "audio/speech").glob("*/"))[held_out::2]
    return [
        np.concatenate([soundfile.read(path)[0] for path in sorted(folder.glob("*.flac"))])
        for folder in folders
    ]


def varied(sounds: list[Floats], rng: np.random.Generator) -> Voice:
    """A new voice: one of these, or a synthetic one, at another pitch and brightness."""
    sound = sounds[rng.integers(len(sounds))]
    if rng.random() < 0.15:
        sound = say(SENTENCES, f"en-us+{rng.choice(['m', 'f'])}{rng.integers(1, 5)}")
    sound = soxr.resample(sound, RATE_HZ, round(RATE_HZ * rng.uniform(0.85, 1.2), -2), "LQ")
    return Voice(sound[1:] + rng.uniform(-0.6, 0.9) * sound[:-1])


def laugh(voice: str, rng: np.random.Generator) -> Floats:
    """Synthetic, and only roughly like the real thing: breathy syllables, five a second."""
    syllable = say("ha", voice)[: RATE_HZ // 7]
    syllable = _faded(syllable + rng.normal(0, 0.5, len(syllable)))
    fading = np.linspace(1.5, 0.5, rng.integers(5, 9))
    return np.concatenate([np.pad(level * syllable, (0, RATE_HZ // 18)) for level in fading])


def noises(data: Path) -> list[Floats]:
    paths = sorted((data / "audio/noise").glob("*.flac"))
    return [soundfile.read(path, always_2d=True)[0][:, 0] for path in paths]


def excerpt(sound: Floats, seconds: float, rng: np.random.Generator) -> Floats:
    """A part where something happens, at unit RMS and often at another pitch."""
    if rng.random() < 0.6:
        sound = soxr.resample(
            sound, RATE_HZ, round(RATE_HZ * 2 ** rng.uniform(-0.8, 0.8), -2), "LQ"
        )
    loud = np.flatnonzero(np.abs(sound) > 0.3 * np.abs(sound).max())
    start = max(rng.choice(loud) - rng.integers(RATE_HZ // 2), 0)
    part = sound[start:][: round(seconds * RATE_HZ)]
    return _faded(part / (part.std() + 1e-9))


def hum(seconds: float, slope: float, rng: np.random.Generator) -> Floats:
    """Steady noise at unit RMS, whose amplitude falls with frequency to the power of `slope`."""
    count = round(seconds * RATE_HZ)
    tilt = np.maximum(np.fft.rfftfreq(count, 1 / RATE_HZ), 100) ** -slope
    sound = np.fft.irfft(np.fft.rfft(rng.normal(size=count)) * tilt, count)
    return sound / sound.std()
