"""A recording that behaves like a camera and an array: it plays in real time, watched or not."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from speakercam.devices.interfaces import Block, LaptopSound
from speakercam.errors import BadInput, DeviceError
from speakercam.frame import Frame
from speakercam.live.rig import Rig
from speakercam.recording.folder import Recording
from speakercam.settings.profiles import ArrayProfile


class Tape:
    """Starts when a device first asks for the time."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.ended = folder, False
        self._start_s: float | None = None

    def at_s(self, t_s: float) -> float:
        self._start_s = self._start_s or time.monotonic()
        return self._start_s + t_s

    def wait_for(self, t_s: float) -> None:
        time.sleep(min(max(self.at_s(t_s) - time.monotonic(), 0), 1))


class RecordedCamera:
    hfov_deg: float | None = None

    def __init__(self, tape: Tape) -> None:
        self._tape, self._recording, self.name = (
            tape,
            Recording(tape.folder),
            f"the recording {tape.folder.name}",
        )
        self._frames: Iterator[Frame] = (frame for frame, _ in self._recording.play(raw=True))

    def read(self) -> Frame | None:
        try:
            frame = None if self._tape.ended else next(self._frames, None)
        except BadInput as error:
            self._tape.ended = True
            raise DeviceError(str(error)) from error
        if frame is None:
            self._tape.ended = True
            raise DeviceError("the recording has ended")
        self._tape.wait_for(frame.t_s)
        t_s = self._tape.at_s(frame.t_s)
        others = tuple(f and replace(f, t_s=self._tape.at_s(f.t_s)) for f in frame.others)
        return replace(frame, t_s=t_s, others=others) if time.monotonic() - t_s < 0.5 else None

    def brighten(self, share: float) -> None:
        """What is recorded stays as it is."""

    def close(self) -> None:
        self._recording.close()


class RecordedArray:
    def __init__(self, tape: Tape) -> None:
        self._tape, self._recording, self.name = (
            tape,
            Recording(tape.folder),
            f"the recording {tape.folder.name}",
        )
        self._sound, self._position = self._recording.sound, 0
        self.rate_hz, self.channels = self._sound.rate_hz, self._sound.channels
        self.profiles: list[ArrayProfile] = []
        while self._tape.at_s(self._position / self.rate_hz) < time.monotonic() - 0.05:
            self._take()

    def _take(self) -> Block:
        count = self.rate_hz // 50
        try:
            samples = self._sound.read(count)
        except BadInput as error:
            raise DeviceError(str(error)) from error
        self._position += count
        return Block(np.pad(samples, ((0, count - len(samples)), (0, 0))))

    def read(self) -> Block:
        block = self._take()
        self._tape.wait_for(self._position / self.rate_hz)
        return block

    def close(self) -> None:
        self._recording.close()


def recorded_rig(folder: Path, laptop: LaptopSound | None) -> Rig:
    Recording(folder).close()  # so that a bad one is refused now
    tape = Tape(folder)
    return Rig(
        lambda _: RecordedCamera(tape),
        lambda _: RecordedArray(tape),
        laptop=laptop,
        ended=lambda: tape.ended,
        all_in_one=True,
    )
