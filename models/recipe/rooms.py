"""Simulated rooms, and talkers in them. `make compare` uses these too."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyroomacoustics as pra
import soundfile
import soxr
from scipy.signal import fftconvolve, lfilter

from speakercam.errors import BadInput
from speakercam.hearing.frames import RATE_HZ

Rng = np.random.Generator
Clip = tuple[
    np.ndarray, np.ndarray, float
]  # the microphones, their sound, and the talker's azimuth
ORTHOGONAL_M = np.array([[0.1, 0, 0], [0, 0.1, 0], [-0.1, 0, 0], [0, -0.1, 0]])
TEST_READERS = ("2033", "2609", "3080")  # LibriSpeech's; never trained on
ROOMS, SEATS, MOST_ORDER = 260, 8, 24
# Without other arrays in some rooms, a network is worse than chance on one that it has not met.
OTHER_ARRAYS = 0.3
LEAD_IN, SPOKEN = 6 * 1024, 14 * 1024  # samples of a clip: the room alone, then the talker
MOST_FILES = 500


def voices(folder: Path, for_testing: bool = False) -> list[np.ndarray]:
    files = sorted(p for p in folder.rglob("*") if p.suffix.lower() in (".flac", ".wav"))
    files = [p for p in files if (p.name.split("-")[0] in TEST_READERS) == for_testing]
    found = []
    for path in files[:: len(files) // MOST_FILES + 1]:
        try:
            sound, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise BadInput(f"{path} is not readable sound: remove it") from error
        if len(sound) > 2 * rate_hz and sound[:, 0].any():
            found.append(soxr.resample(sound[:, 0], rate_hz, RATE_HZ))
    if not found:
        raise BadInput(f"{folder} has no FLAC or WAV file of over 2 s: name a folder of speech")
    return found


def excerpt(speech: list[np.ndarray], samples: int, rng: Rng) -> np.ndarray:
    """A stretch that is not mostly a pause."""
    voice = speech[rng.integers(len(speech))]
    parts = [voice[at : at + samples] for at in rng.integers(len(voice) - samples, size=20)]
    return next((p for p in parts if p.std() > 0.7 * voice.std()), max(parts, key=np.std))


def response(size_m, rt60_s: float, mics_m, source_m, most_order: int = MOST_ORDER) -> np.ndarray:
    """Sample x microphone, by the image-source method."""
    absorption, order = pra.inverse_sabine(rt60_s, size_m)
    room = pra.ShoeBox(
        size_m, fs=RATE_HZ, materials=pra.Material(absorption), max_order=min(order, most_order)
    )
    room.add_microphone_array(np.transpose(mics_m)).add_source(source_m).compute_rir()
    length = min(*(len(r) for (r,) in room.rir), round(rt60_s * RATE_HZ))
    return np.stack([r[:length] for (r,) in room.rir], 1).astype(np.float32)


def toward(azimuth_deg: float) -> np.ndarray:
    return np.array([np.cos(np.radians(azimuth_deg)), np.sin(np.radians(azimuth_deg)), 0])


def heard(sound: np.ndarray, through: np.ndarray) -> np.ndarray:
    """At unit level."""
    wet = fftconvolve(sound[:, None].astype(np.float32), through, axes=0)[: len(sound)]
    return wet / wet.std()


def _seats(mics_m: np.ndarray, rng: Rng) -> list[tuple[float, np.ndarray]]:
    """A random room, and the azimuth and response of some places in it."""
    size_m, rt60_s = rng.uniform((3.5, 3.5, 2.4), (10, 10, 3.8)), rng.uniform(0.2, 0.9)
    centre_m = rng.uniform((0.8, 0.8, 0.8), (*size_m[:2] - 0.8, 1.6))
    placed_m = centre_m + mics_m - mics_m.mean(0) + rng.normal(0, 0.001, mics_m.shape)
    seats: list[tuple[float, np.ndarray]] = []
    while len(seats) < SEATS:
        azimuth_deg = rng.uniform(0, 360)
        at_m = centre_m + rng.uniform(0.8, 4) * toward(azimuth_deg) + (0, 0, rng.uniform(-0.2, 0.7))
        if (at_m > 0.3).all() and (at_m < size_m - 0.1).all():
            seats.append((azimuth_deg, response(size_m, rt60_s, placed_m, at_m)))
    return seats


def _other_array(mics_m: np.ndarray, rng: Rng) -> np.ndarray:
    """The same with a dead microphone, or a line, a ring or a scatter of any size."""
    count, radius_m, kind = rng.integers(3, 7), rng.uniform(0.03, 0.12), rng.integers(4)
    if kind == 0 and len(mics_m) > 3:
        return np.delete(mics_m, rng.integers(len(mics_m)), 0)
    if kind == 1:
        return np.linspace(-radius_m, radius_m, count)[:, None] * toward(0)
    ring_m = radius_m * np.array([toward(a) for a in np.arange(count) * 360 / count])
    return ring_m + (kind == 2) * rng.normal(0, radius_m / 3, ring_m.shape)


def clips(mics_m: np.ndarray, speech: list[np.ndarray], per_seat: int, rng: Rng) -> Iterator[Clip]:
    """With hiss and often a second source."""
    for _ in range(ROOMS):
        array_m = _other_array(mics_m, rng) if rng.random() < OTHER_ARRAYS else mics_m
        seats = _seats(array_m, rng)
        for k in np.repeat(np.arange(SEATS), per_seat):
            sound = heard(np.pad(excerpt(speech, SPOKEN, rng), (LEAD_IN, 0)), seats[k][1])
            kind, other = rng.integers(3), seats[(k + rng.integers(1, SEATS)) % SEATS][1]
            if kind == 1:  # a fan
                hum = lfilter([1], [1, -rng.uniform(0, 0.98)], rng.normal(size=len(sound)))
                sound += heard(hum, other) * 10 ** (rng.uniform(-20, 0) / 20)
            if kind == 2:  # a murmur
                murmur = excerpt(speech, len(sound), rng)
                sound += heard(murmur, other) * 10 ** (rng.uniform(-28, -12) / 20)
            sound += rng.standard_normal(sound.shape, np.float32) * 10 ** (
                rng.uniform(-40, -8) / 20
            )
            yield array_m, 0.03 * sound, seats[k][0]
