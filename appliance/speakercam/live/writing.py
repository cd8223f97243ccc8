"""Live picture and sound to disk, on a thread of its own, on one clock, and bounded in size."""

import logging
import queue
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, TextIO

import av
import numpy as np
import soundfile

from speakercam.arrays import Floats
from speakercam.director.shot import Shot, Tile
from speakercam.frame import Frame, Size, blank
from speakercam.hearing.frames import RATE_HZ
from speakercam.output_file import replacing, sync
from speakercam.picture.compose import compose
from speakercam.recording import folder as names
from speakercam.recording import poses
from speakercam.recording.movie import Movie
from speakercam.settings.camera import CameraSettings
from speakercam.settings.load import dump
from speakercam.settings.schema import Settings
from speakercam.worker import give_way

SLIP_S, GAP_S = 0.005, 0.05
SPARE_BYTES, MOST_WAITING_FRAMES = 20_000_000, 8
log = logging.getLogger(__name__)


class Timeline:
    """Makes sound keep the picture's time: gaps become silence, and drift slips a sample at a time."""

    def __init__(self, start_s: float) -> None:
        self.start_s, self._written = start_s, 0

    def fit(self, end_s: float, block: Floats) -> Floats:
        short = round((end_s - self.start_s) * RATE_HZ) - self._written - len(block)
        if abs(short) > GAP_S * RATE_HZ:
            block = np.pad(block, ((short, 0), (0, 0))) if short > 0 else block[-short:]
        elif abs(short) > SLIP_S * RATE_HZ:
            block = np.concatenate([block[:1], block]) if short > 0 else block[1:]
        self._written += len(block)
        return block


def _even(size: Size) -> Size:
    return size[0] // 2 * 2, size[1] // 2 * 2


def _flat(frame: Frame, size: Size, t_s: float) -> Frame:
    """All of it, the right way up, in 4:2:0."""
    return replace(compose(frame, Shot("", "", (Tile(frame.whole, (0, 0, *size)),)), size), t_s=t_s)


def _as_recorded(camera: CameraSettings) -> dict[str, Any]:
    """A fisheye is recorded as its strip."""
    if camera.lens == "pinhole":
        return {"lens": "pinhole", "hfov_deg": camera.field_deg}
    level = {"horizon": camera.horizon_in_force} if camera.horizon_in_force != 0.5 else {}
    return {"lens": "panorama", "hfov_deg": camera.field_deg, **level}


class Writer:
    """`picture` and `sound` never wait: a slow disk costs frames of the file, not of the call."""

    def __init__(
        self,
        paths: list[Path],
        most_bytes: float,
        movie: Movie,
        add_sound: Callable[[Floats], None],
        files: ExitStack,
        note: Callable[[Frame], None] = lambda _: None,
    ) -> None:
        self._paths, self._most_bytes, self._movie, self._add_sound = (
            paths,
            most_bytes,
            movie,
            add_sound,
        )
        self._files, self._note, self._timeline = files, note, Timeline(0)
        self._items: queue.Queue[Frame | tuple[float, Floats] | None] = queue.Queue()
        self._frame_slots = threading.Semaphore(MOST_WAITING_FRAMES)
        self._size: tuple[int, int] | None = None
        self.stopped: str | None = None  # why
        self.seconds = 0.0
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self._thread.start()

    def picture(self, frame: Frame) -> None:
        if not self.stopped and self._frame_slots.acquire(blocking=False):
            self._items.put(frame)

    def sound(self, end_s: float, block: Floats) -> None:
        if not self.stopped and self._items.qsize() < 3000:
            self._items.put((end_s, block))

    def close(self, patience_s: float = 30) -> None:
        self._items.put(None)
        self._thread.join(patience_s)

    def _write(self, item: Frame | tuple[float, Floats]) -> None:
        if isinstance(item, Frame):
            self._frame_slots.release()
            if self._size is None:
                self._size, self._timeline = _even(item.size), Timeline(item.t_s)
            self.seconds = item.t_s - self._timeline.start_s
            self._note(replace(item, t_s=self.seconds))
            self._movie.add_picture(_flat(item, self._size, self.seconds))
        elif self._size:
            self._add_sound(self._timeline.fit(*item))

    def _sync(self) -> None:
        for path in (*self._paths, *self._paths[0].resolve().parents[:2]):
            with suppress(FileNotFoundError, PermissionError):
                sync(path)

    def _check(self) -> str | None:
        self._sync()
        if sum(p.stat().st_size for p in self._paths if p.exists()) >= self._most_bytes:
            return "it reached record.most_mb"
        return (
            "the disk is full"
            if shutil.disk_usage(self._paths[0].parent).free < SPARE_BYTES
            else None
        )

    def _run(self) -> None:
        give_way(5)
        checked_s, reason = 0.0, None
        try:
            with self._files:
                while not reason and (item := self._items.get()) is not None:
                    self._write(item)
                    if time.monotonic() - checked_s > 1:
                        checked_s, reason = time.monotonic(), self._check()
            self._sync()  # the stick may be pulled out as soon as this has stopped
        except (OSError, av.FFmpegError, soundfile.LibsndfileError) as error:
            reason = f"writing failed: {error}"
        if reason:
            log.warning("%s stops here: %s", self._paths[0], reason)
        self.stopped = reason or "it was stopped"


def movie_writer(path: Path) -> Writer:
    """The outgoing picture and sound."""
    files = ExitStack()
    movie = files.enter_context(closing(Movie(path, Fraction(30), RATE_HZ, live=True)))
    return Writer([path], float("inf"), movie, lambda block: movie.add_sound(block[:, 0]), files)


def recording_writer(folder: Path, settings: Settings, channels: int, first: Frame) -> Writer:
    """A recording for `replay`, from the camera's frames and the array's channels, reference last."""
    array = settings.array
    kept = [*(array.mic_channels or (0,)), channels - 1]
    stored = {
        "mics_m": array.mics_m,
        "reference_channel": len(kept) - 1,
        "span_deg": array.span_deg,
    }
    camera = _as_recorded(settings.camera)
    same = settings.model_dump(include={"calibration", "room"}, exclude_unset=True)
    same |= {"head": {"carries_array": True}} if settings.head.carries_array else {}
    further = [(c, f) for c, f in zip(settings.room.cameras, first.others, strict=False) if f]
    if settings.room.cameras:  # those that are working now
        same["room"]["cameras"] = [
            _as_recorded(c) | {"at_m": c.at_m, "azimuth_deg": c.azimuth_deg} for c, _ in further
        ]
    folder.mkdir()
    with replacing(folder / names.RIG) as draft:
        draft.write_text(dump(Settings.model_validate({"camera": camera, "array": stored, **same})))
    audio = folder / (names.AUDIO if len(kept) <= names.MOST_FLAC_CHANNELS else names.WIDE_AUDIO)
    files = ExitStack()
    sound = files.enter_context(soundfile.SoundFile(audio, "w", RATE_HZ, len(kept), "PCM_24"))
    sound.write(
        np.zeros((16, len(kept)))
    )  # FLAC has no header until then, and the array may be away
    movie = files.enter_context(closing(Movie(folder / names.VIDEO, Fraction(30), None, live=True)))
    paths, most_bytes = [folder / names.VIDEO, audio], settings.record.most_mb * 1e6

    movies: list[tuple[int, Movie, Size]] = []
    for k, frame in enumerate(first.others):
        if frame:
            paths.append(folder / names.further_video(len(movies)))
            other = files.enter_context(closing(Movie(paths[-1], Fraction(30), None, live=True)))
            movies.append((k, other, _even(frame.size)))

    def add_sound(block: Floats) -> None:
        sound.write(block.take(kept, 1, mode="clip"))

    @cache
    def pose_file() -> TextIO:
        paths.append(folder / names.POSES)
        file = files.enter_context(paths[-1].open("w", 1))
        file.write(",".join(poses.COLUMNS) + "\n")
        return file

    def note(frame: Frame) -> None:
        if frame.pose:
            pose_file().write(poses.row_text(frame.t_s, frame.pose))
        for k, other, size in movies:
            seen = frame.others[k] if k < len(frame.others) else None
            other.add_picture(_flat(seen or blank(0, size), size, frame.t_s))

    return Writer(paths, most_bytes, movie, add_sound, files, note)
