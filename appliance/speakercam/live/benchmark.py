"""How fast this board runs each stage, for `selftest`."""

import time
from collections.abc import Callable

import numpy as np

from speakercam.call.beam import CHUNK, Beam
from speakercam.call.stretch import Stretcher
from speakercam.devices import jpeg
from speakercam.frame import Frame, blank
from speakercam.fusion.learned import LearnedFusion
from speakercam.hearing.frames import RATE_HZ
from speakercam.hearing.heard import Heard
from speakercam.hearing.listener import Listener
from speakercam.hearing.shape import ArrayShape
from speakercam.people import Person
from speakercam.seeing import jaw
from speakercam.seeing.detector import Detector
from speakercam.seeing.lips import LipReader
from speakercam.settings.schema import Settings

SQUARE = ((0.04, 0, 0), (0, 0.04, 0), (-0.04, 0, 0), (0, -0.04, 0))


def hear_noise(settings: Settings) -> Callable[[], list[Heard]]:
    """A job that listens to a second of noise."""
    array = {"mics_m": settings.array.mics_m or SQUARE, "reference_channel": 16}
    listener = Listener(Settings.model_validate({"array": array}), RATE_HZ)
    noise = np.random.default_rng(0).normal(0, 0.01, (RATE_HZ, 17)).astype(np.float32)

    def job() -> list[Heard]:
        listener.feed(noise)
        return list(listener.poll())

    return job


def load_kernels(settings: Settings) -> None:
    """Run each once. Compiled in the middle of a call, one would pass for a hung driver."""
    heard, head = hear_noise(settings)(), np.array([0.0, 0, 100, 100])
    for count in (1, 2):  # a slice is contiguous for one person only, which Numba compiles apart
        people = [Person(k, head, head, 90.0, 2.0) for k in range(count)]
        LearnedFusion(ArrayShape(np.array(SQUARE))).step(1, heard, people)
    jaw.compare(*np.ones((2, jaw.PATCH_PX, jaw.PATCH_PX), np.float32))
    Stretcher(RATE_HZ, RATE_HZ)(np.zeros(CHUNK))
    beam = Beam(np.array(SQUARE))
    beam.aim([90.0])
    beam(np.ones((CHUNK, len(SQUARE)), np.float32), hold_open=False)


def cpu_ms(job: Callable[[], object], runs: int = 3) -> float:
    job()
    began = time.thread_time()
    for _ in range(runs):
        job()
    return round((time.thread_time() - began) * 1000 / runs, 1)


def stages_ms(settings: Settings) -> dict[str, float]:
    frame: Frame = blank(0, (1280, 720))
    frame.planes[0][:] = np.random.default_rng(0).normal(120, 3, (720, 1280))
    detector, lips, encode = Detector(settings.detector.model), LipReader(), jpeg.Encoder()
    data = encode(frame, 10**6)
    return {
        "720p decode": cpu_ms(lambda: jpeg.decode(0, data)),
        "720p encode": cpu_ms(lambda: encode(frame, 10**6)),
        f"one look ({settings.detector.model})": cpu_ms(lambda: detector.look(frame, frame.whole)),
        "one lip reading": cpu_ms(lambda: lips.read(frame, np.array([0.0, 0, 100, 100]))),
        "a second of hearing": cpu_ms(hear_noise(settings)),
    }
