"""The scene's sound: synthetic speech through a simulated room."""

import io
import subprocess
from functools import cache

import numpy as np
import pyroomacoustics
import soundfile
import soxr
from scipy.signal import fftconvolve

from speakercam.arrays import Floats
from speakercam.demo.scene import Scene
from speakercam.errors import BadInput
from speakercam.hearing.frames import RATE_HZ
from speakercam.settings.section import Point

ROOM_M, BOX_AT_M, REVERBERATION_S = (7.3, 7.9, 3.1), (3.4, 3.3, 1.0), 0.3
STRIDE_S = 0.5  # a walker's voice is placed anew this often


@cache
def say(words: str, voice: str) -> Floats:
    """At unit RMS, without the silence around it."""
    try:
        made = subprocess.run(
            ["espeak-ng", "--stdout", "-v", voice],
            input=words.encode(),
            capture_output=True,
            check=True,
        )
    except FileNotFoundError as error:
        raise BadInput(
            "the demo's voices need espeak-ng: sudo apt-get install espeak-ng"
        ) from error
    sound, rate_hz = soundfile.read(io.BytesIO(made.stdout))
    loud = np.flatnonzero(np.abs(sound) > 0.01)
    speech: Floats = soxr.resample(sound[loud[0] : loud[-1]], rate_hz, RATE_HZ)
    speech /= speech.std()
    return speech


def track(scene: Scene, seat: int, silent_too: bool = False) -> Floats:
    """All that one person says."""
    sound = np.zeros(round(scene.seconds * RATE_HZ))
    for line in scene.lines:
        if line.seat == seat and (line.aloud or silent_too):
            span = sound[round(line.start_s * RATE_HZ) :]
            speech = say(line.words, scene.seats[seat].voice)[: len(span)]
            span[: len(speech)] += speech
    return sound


def spoken(scene: Scene) -> list[tuple[int, float, float]]:
    """Seat, start and end of every line said aloud."""
    return [
        (k.seat, k.start_s, k.start_s + len(say(k.words, scene.seats[k.seat].voice)) / RATE_HZ)
        for k in scene.lines
        if k.aloud
    ]


@cache
def _response(source_m: Point, mics_m: tuple[Point, ...]) -> Floats:
    absorption, _ = pyroomacoustics.inverse_sabine(REVERBERATION_S, ROOM_M)
    room = pyroomacoustics.ShoeBox(
        ROOM_M, RATE_HZ, materials=pyroomacoustics.Material(absorption), max_order=12
    )
    room.add_source(np.add(BOX_AT_M, source_m))
    room.add_microphone_array(np.add(BOX_AT_M, mics_m).T)
    room.compute_rir()
    length = round(REVERBERATION_S * RATE_HZ)
    response: Floats = np.stack([np.pad(r, (0, length))[:length] for (r,) in room.rir], 1)
    response /= np.sqrt(np.square(response).sum(0).mean())
    return response


def through_room(sound: Floats, source_m: Point, mics_m: tuple[Point, ...]) -> Floats:
    """Samples x microphones, with the reverberation's tail."""
    heard: Floats = fftconvolve(sound[:, None], _response(source_m, mics_m), axes=0)
    return heard


def record(scene: Scene) -> Floats:
    rng, count = np.random.default_rng(0), round(scene.seconds * RATE_HZ)
    mix = rng.normal(0, 0.03, (count, len(scene.mics_m)))
    for k, seat in enumerate(scene.seats):
        dry = track(scene, k)
        for start_s in (t_s + 0.2 * n for at, t_s in scene.knocks if at == k for n in range(3)):
            knock = dry[round(start_s * RATE_HZ) :][:1600]
            knock += 6 * rng.normal(size=len(knock)) * np.exp(-np.arange(len(knock)) / 200)
        stride = round(STRIDE_S * RATE_HZ) if seat.walk_deg_per_s else count
        for start in range(0, count, stride):
            place_m = seat.place_m((start + stride / 2) / RATE_HZ)
            heard = through_room(dry[start : start + stride], place_m, scene.mics_m)[
                : count - start
            ]
            mix[start : start + len(heard)] += heard
    return 0.03 * mix
