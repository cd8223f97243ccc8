"""Each stage by itself, beside its peers."""

import time
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from bench import inputs
from speakercam.call.voice import VoiceCleaner
from speakercam.devices import jpeg
from speakercam.director.shot import Shot, Tile
from speakercam.hearing.frames import RATE_HZ, STEP
from speakercam.hearing.listener import Listener
from speakercam.picture.compose import compose
from speakercam.seeing.detector import Detector
from speakercam.seeing.lips import LipReader
from speakercam.settings.schema import Settings

OUT, PAPER_PX = (1280, 720), 416 * 416


def cpu_s(job: Callable[[], object], runs: int = 3) -> float:
    """The least of a few runs, after one to load what it needs."""
    times_s = []
    for _ in range(runs + 1):
        began_s = time.process_time()
        job()
        times_s.append(time.process_time() - began_s)
    return min(times_s[1:])


def sound(mics: int) -> dict[str, float]:
    """CPU a second, on a ring of microphones 10 cm across."""
    import pyroomacoustics
    from scipy.signal import stft

    from speakercam.demo import voices

    turns = np.arange(mics) * 2 * np.pi / mics
    mics_m = 0.05 * np.c_[np.cos(turns), np.sin(turns), 0 * turns]
    settings = Settings(array={"mics_m": mics_m.tolist()})
    room = voices.record(inputs.scene(5, mics_m=settings.array.mics_m)).astype(np.float32)
    steps = np.split(np.pad(room, ((0, 0), (0, 1))), range(STEP, len(room), STEP))
    listener, cleaner = Listener(settings, RATE_HZ), VoiceCleaner(settings)
    grid = np.radians(np.arange(360 if mics > 2 else 181))
    music = pyroomacoustics.doa.NormMUSIC(mics_m[:, :2].T, RATE_HZ, 512, azimuth=grid)
    heard = []

    def hear() -> None:
        heard[:] = [h for step in steps for h in listener.feed(step) or listener.poll()]

    def clean() -> None:
        for step, aim in zip(steps, heard, strict=False):
            cleaner.aim(aim)
            cleaner(step)

    def peer() -> None:
        for window in np.split(room, 2 * inputs.CLIP_S):
            spectra = stft(window.T, nperseg=512, boundary=None, padded=False)[2]
            music.locate_sources(spectra, freq_range=[300, 7000])

    jobs = {"hearing": hear, "call": clean} | ({"peer": peer} if mics in (4, 8) else {})
    return {name: cpu_s(job, 2) / inputs.CLIP_S for name, job in jobs.items()}


def _each_ms(job: Callable[..., object], items: Iterable[object]) -> float:
    items = list(items)
    return 1000 * cpu_s(lambda: [job(item) for item in items][:0], 2) / len(items)


@cache
def picture(height_px: int) -> dict[str, float]:
    """Milliseconds each. The floor is the first three: a fixed close-up, with nothing deciding it."""
    files = [(inputs.clip(5, height_px) / f"{n}.jpg").read_bytes() for n in range(0, 50, 10)]
    frames = [jpeg.decode(0, data) for data in files]
    shot = Shot("", "", (Tile(frames[0].whole / 2 + height_px / 5, (0, 0, *OUT)),))
    encode, lips, nano, tiny = jpeg.Encoder(), LipReader(), Detector("nano"), Detector("tiny")
    head = nano.look(frames[0], frames[0].whole)[0].head
    found = {
        "Decode": _each_ms(lambda data: jpeg.decode(0, data).size, files),
        "Scale": _each_ms(lambda frame: compose(frame, shot, OUT).size, frames),
        "Encode": _each_ms(lambda p: encode(p, 250_000), [compose(f, shot, OUT) for f in frames]),
        "A look, Nano": _each_ms(lambda frame: nano.look(frame, frame.whole), frames[:2]),
        "A look, Tiny": _each_ms(lambda frame: tiny.look(frame, frame.whole), frames[:2]),
        "A lip reading": _each_ms(lambda frame: lips.read(frame, head), frames),
    }
    return {"Frame, kB": len(files[0]) / 1000, **found}


def floor(height_px: int) -> float:
    return 30 / 1000 * sum(picture(height_px)[name] for name in ("Decode", "Scale", "Encode"))


def paper_design() -> float:
    """CPU a second for YOLOX-Tiny's network alone at 416x416 and 30 fps: ours, scaled by its pixels."""
    from speakercam.model_files import model_file
    from speakercam.seeing.runtime import Network

    network = Network(model_file("yolox_tiny.tflite"))
    grey = np.full((*network.size_px[::-1], 3), 114, np.uint8)
    return 30 * cpu_s(lambda: network(grey), 5) * PAPER_PX / np.prod(network.size_px)
