"""The meeting that the stand-in devices play, over and over."""

import pickle
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import soxr

from soak.hardware import CAMERA_FPS, CAMERA_SIZE
from speakercam.demo.scene import DEMO

SCENE = replace(DEMO, size=CAMERA_SIZE, fps=CAMERA_FPS, seconds=30)
FAR_END_S, FAR_END = 25.5, "Thank you, we heard all of that very clearly"


class Tape(NamedTuple):
    frames: list[bytes]
    room: np.ndarray  # samples x microphones at 16 kHz, and then the first second again
    far_end: np.ndarray  # likewise, at 48 kHz
    turns: list[tuple[int, float, float]]  # seat, start and end


def _looped(sound, rate_hz):
    return (np.clip(np.r_[sound, sound[:rate_hz]], -1, 1) * 32767).astype("<i2")


def compose():
    from speakercam.demo import voices
    from speakercam.demo.film import Set

    frames = [cv2.imencode(".jpg", p)[1].tobytes() for _, p, _ in Set(SCENE).pictures()]
    said = soxr.resample(0.05 * voices.say(FAR_END, "en-gb"), 16_000, 48_000)
    far_end = np.zeros((round(SCENE.seconds * 48_000), 1))
    far_end[round(FAR_END_S * 48_000) :][: len(said), 0] = said
    room = _looped(voices.record(SCENE), 16_000)
    return Tape(frames, room, _looped(far_end, 48_000), voices.spoken(SCENE))


def save(path):
    path.write_bytes(pickle.dumps(compose()))
