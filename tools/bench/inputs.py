"""Made-up meetings to time. They are kept in build/bench; delete that to make them again."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from speakercam.demo.scene import Line, Scene, Seat

KEPT = Path(__file__).parents[2] / "build/bench"
CLIP_S, DRAWN_FPS = 10, 15  # each drawn frame is sent twice


def scene(people: int, **more: object) -> Scene:
    """They sit across the picture, in two rows if there are many, and up to four take turns."""
    seats = tuple(
        Seat("", azimuth, 2.6 + (people > 6) * (0.8 + k % 2), ("collins", "hopper")[k % 2])
        for k, azimuth in enumerate(np.linspace(116, 64, people).tolist() if people > 1 else [90])
    )
    words = "This is what I have to say about the matter"
    lines = tuple(Line(k * people // 4, 2.5 * k, words) for k in range(4))
    return replace(Scene(seats, lines, CLIP_S, fps=DRAWN_FPS), **more)


def _kept(name: str, make: Callable[[Path], None]) -> Path:
    if not (folder := KEPT / name).exists():
        shutil.rmtree(draft := KEPT / f"{name}.draft", ignore_errors=True)
        draft.mkdir(parents=True)
        make(draft)
        draft.rename(folder)
    return folder


def clip(people: int, height_px: int) -> Path:
    """A folder of numbered JPEGs, with the texture and noise that make them a webcam's size."""

    def make(folder: Path) -> None:
        from speakercam.demo import film, voices

        rng, size = np.random.default_rng(0), (height_px * 16 // 9, height_px)
        meeting = scene(people, size=min(size, (1920, 1080)))
        texture = cv2.resize(rng.normal(0, 5, (size[1] // 6, size[0] // 6)), size)
        grain = [
            (texture + rng.normal(0, 1.5, size[::-1])).astype(np.int8)[..., None].repeat(3, 2)
            for _ in range(7)
        ]
        sampling = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422]
        for n, (_, picture, _) in enumerate(film.Set(meeting).pictures()):
            noisy = cv2.add(cv2.resize(picture, size), grain[n % 7], dtype=cv2.CV_8U)
            cv2.imwrite(str(folder / f"{n}.jpg"), noisy, [cv2.IMWRITE_JPEG_QUALITY, 80, *sampling])
        np.save(folder / "sound.npy", voices.record(meeting).astype(np.float32))

    return _kept(f"{people}-at-{height_px}p", make)


def recording(seconds: int) -> Path:
    """Five people at 720p25, the same ten seconds over and over."""

    def make(folder: Path) -> None:
        import av
        import soundfile

        from speakercam.demo.film import write_recording

        once = _kept("once", lambda f: write_recording(scene(5, size=(1280, 720), fps=25), f))
        shutil.copy(once / "rig.yaml", folder)
        sound, rate_hz = soundfile.read(once / "audio.flac")
        with (
            soundfile.SoundFile(folder / "audio.flac", "w", rate_hz, sound.shape[1]) as audio,
            av.open(folder / "video.mp4", "w") as video,
        ):
            stream = None
            for lap in range(seconds // CLIP_S):
                audio.write(sound)
                with av.open(once / "video.mp4") as source:
                    stream = stream or video.add_stream_from_template(source.streams.video[0])
                    for packet in (p for p in source.demux(video=0) if p.size):
                        later = round(lap * CLIP_S / packet.time_base)
                        packet.pts, packet.dts = packet.pts + later, packet.dts + later
                        packet.stream = stream
                        video.mux(packet)

    return _kept(f"{seconds}-s", make)
