"""The scene's sound: synthetic speech through a simulated room."""

import io
import math
import subprocess
from functools import cache, lru_cache

import numpy as np
import pyroomacoustics
import soundfile
import soxr
from scipy.signal import oaconvolve

from speakercam.arrays import Floats
from speakercam.demo.scene import PLAIN_ROOM, Line, Noise, Room, Scene
from speakercam.errors import BadInput
from speakercam.hearing.frames import RATE_HZ, SOUND_M_PER_S
from speakercam.settings.section import Point

WALLS = "west", "east", "south", "north", "floor", "ceiling"
FILTER_DELAY = 40  # samples, which the room simulator adds to every path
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


def sound_of(line: Line, scene: Scene) -> Floats:
    words = line.words
    return say(words, scene.seats[line.seat].voice) if isinstance(words, str) else words


def _add(sound: Floats, start_s: float, more: Floats) -> None:
    span = sound[round(start_s * RATE_HZ) :][: len(more)]
    span += more[: len(span)]


def track(scene: Scene, seat: int, silent_too: bool = False) -> Floats:
    """All that one person says."""
    sound = np.zeros(round(scene.seconds * RATE_HZ))
    for line in scene.lines:
        if line.seat == seat and (line.aloud or silent_too):
            _add(sound, line.start_s, sound_of(line, scene))
    return sound


def spoken(scene: Scene) -> list[tuple[int, float, float]]:
    """Seat, start and end of every line said aloud."""
    return [
        (k.seat, k.start_s, k.start_s + len(sound_of(k, scene)) / RATE_HZ)
        for k in scene.lines
        if k.aloud and k.is_speech
    ]


@lru_cache(64)
def _response(source_m: Point, mics_m: tuple[Point, ...], room: Room, facing: float) -> Floats:
    absorption, bounces = pyroomacoustics.inverse_sabine(room.reverberation_s, room.size_m)
    soft = {w: min(absorption * s, 0.99) for w, s in zip(WALLS, room.softness, strict=True)}
    box = pyroomacoustics.ShoeBox(
        room.size_m,
        RATE_HZ,
        materials=pyroomacoustics.make_materials(**soft),
        max_order=min(bounces, room.most_bounces),
    )
    box.add_source(np.add(room.box_at_m, source_m))
    box.add_microphone_array(np.add(room.box_at_m, mics_m).T)
    box.compute_rir()
    length = round(room.reverberation_s * RATE_HZ)
    response: Floats = np.stack([np.pad(r, (0, length))[:length] for (r,) in box.rir], 1)
    arrives = round(math.hypot(*source_m) / SOUND_M_PER_S * RATE_HZ) + FILTER_DELAY
    response *= np.interp(np.arange(length) - arrives, (8, 24), (facing, 1))[:, None]
    response /= np.sqrt(np.square(response).sum(0).mean())
    return response


def through_room(
    sound: Floats,
    source_m: Point,
    mics_m: tuple[Point, ...],
    room: Room = PLAIN_ROOM,
    facing: float = 1.0,
) -> Floats:
    """Samples x microphones, with the reverberation's tail."""
    response = _response(source_m, mics_m, room, facing).astype(np.float32)
    heard: Floats = oaconvolve(sound[:, None].astype(np.float32), response, axes=0)
    return heard


def record(scene: Scene) -> Floats:
    rng, count = np.random.default_rng(0), round(scene.seconds * RATE_HZ)
    mix = rng.normal(0, scene.hiss, (count, len(scene.mics_m)))
    noises, reference = list(scene.noises), np.zeros(count)
    for k, start_s in scene.knocks:
        for n in range(3):
            knock = 6 * rng.normal(size=1600) * np.exp(-np.arange(1600) / 200)
            noises.append(Noise(scene.seats[k].place_m(start_s), start_s + 0.2 * n, knock))
    for place_m, start_s, sound in noises:
        _add(mix, start_s, through_room(sound, place_m, scene.mics_m, scene.room))
    for line in (line for line in scene.lines if line.aloud):
        seat, dry = scene.seats[line.seat], sound_of(line, scene)
        if seat.screen:  # a small loudspeaker squashes peaks
            _add(reference, max(line.start_s - (scene.echo_delay_s or 0), 0), dry)
            dry = 5 * np.tanh(dry / 5)
        stride = round(STRIDE_S * RATE_HZ) if seat.walk_deg_per_s else len(dry)
        for start in range(0, len(dry), stride):
            start_s, part = line.start_s + start / RATE_HZ, seat.loudness * dry[start:][:stride]
            place_m = seat.place_m(start_s + STRIDE_S / 2)
            _add(mix, start_s, through_room(part, place_m, scene.mics_m, scene.room, seat.facing))
    return 0.03 * (mix if scene.echo_delay_s is None else np.column_stack([mix, reference]))
