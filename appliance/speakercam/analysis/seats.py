"""A recording with a camera and a lapel microphone for each person."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from speakercam import boxes
from speakercam.analysis.behaviour import TICK_S
from speakercam.analysis.heads import InView
from speakercam.analysis.lapels import listen, who_spoke
from speakercam.analysis.meeting import Scene
from speakercam.analysis.turns import Speech
from speakercam.errors import BadInput
from speakercam.frame import Frame
from speakercam.fusion.floor import Floor, Turn
from speakercam.lens import Direction, Pinhole, developed
from speakercam.people import Person
from speakercam.recording.sound import SoundFile
from speakercam.recording.video import VideoFile, to_frame
from speakercam.seeing.sight import Sight
from speakercam.settings.schema import ArraySettings, Settings
from speakercam.worker import ReplayWorker

VIDEOS, SOUNDS = (".mp4", ".mov", ".mkv"), (".flac", ".wav")


def _file(folder: Path, name: str, endings: tuple[str, ...], what: str) -> Path:
    """Cameras and recorders write names in either case."""
    files = {path.name.casefold(): path for path in sorted(folder.iterdir())}
    for ending in endings:
        if path := files.get(f"{name}{ending}".casefold()):
            return path
    raise BadInput(
        f"{folder / name}{endings[0]} is missing: analysis.seats has {name}, so add their {what} "
        f"({', '.join(endings)}), or remove the seat"
    )


class _Camera:
    """One person's, on the line from the middle of the table to them."""

    def __init__(
        self, k: int, seat: tuple[float, float], video: VideoFile, settings: Settings
    ) -> None:
        self._unseen = Person(k, np.zeros(4), np.zeros(4), seat[0] % 360, seat[1])
        self._camera = settings.camera
        self._sight = Sight(settings, ReplayWorker(0.0), ReplayWorker(0.0))
        self._sight.thinning = 2.0  # the mesh follows the face between looks
        self._pictures = video.pictures()
        self._picture = next(self._pictures)

    def at(self, t_s: float) -> tuple[Frame, Pinhole, Person, bool]:
        """The frame, its lens, the person, and whether the film has ended."""
        while self._picture[1] <= t_s + 1e-6 and (later := next(self._pictures, None)):
            self._picture = later
        frame = developed(to_frame(t_s, self._picture[2]), self._camera)
        ended, person = self._picture[1] <= t_s + 1e-6, self._unseen
        lens = Pinhole(frame.size, self._camera.field_deg, Direction(person.azimuth_deg, 0.0))
        if seen := not ended and self._sight.step(frame, lens, (), None):
            nearest = max(seen, key=lambda p: boxes.size(p.head)[1])
            person = replace(person, head=nearest.head, elevation_deg=nearest.elevation_deg)
        return frame, lens, person, ended


class SeatRecording(ExitStack):
    """Its folder has NAME.mp4 and NAME.flac for each of analysis.seats, all starting together."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        super().__init__()
        if settings.camera.lens != "pinhole":
            raise BadInput("analysis.seats takes an ordinary camera each: remove camera.lens")
        self.settings, self.names = settings, dict(enumerate(settings.analysis.seats, 1))
        videos = [_file(folder, name, VIDEOS, "camera's film") for name in self.names.values()]
        sounds = [_file(folder, name, SOUNDS, "lapel's sound") for name in self.names.values()]
        with ExitStack() as opened:
            self._videos = [opened.enter_context(closing(VideoFile(path))) for path in videos]
            self._sounds = [
                opened.enter_context(closing(SoundFile(path, ArraySettings()))) for path in sounds
            ]
            self.push(opened.pop_all())
        seconds = max(float((video.count or 0) / video.rate) for video in self._videos)
        # However seldom faces are read, no tick's speech may be passed over.
        self._step_s = min(1 / settings.analysis.rate_hz, TICK_S)
        self.count = math.ceil(seconds / self._step_s) or None

    def scenes(self) -> Iterator[Scene]:
        """Until the last film and the last speech have ended."""
        settings, step_s = self.settings, self._step_s
        coming = deque(who_spoke([listen(s.each_second(), s.rate_hz) for s in self._sounds]))
        cameras = [
            _Camera(k, settings.analysis.seats[name], video, settings)
            for (k, name), video in zip(self.names.items(), self._videos, strict=True)
        ]
        going: list[Speech] = []
        for t_s in count(0, step_s):
            going = [span for span in going if span.end_s > t_s]
            while coming and coming[0].start_s < t_s + step_s:
                going.append(coming.popleft())
            views = [camera.at(t_s) for camera in cameras]
            if not going and not coming and all(ended for *_, ended in views):
                return
            yield Scene(
                t_s,
                [(frame, lens) for frame, lens, _, ended in views if not ended],
                [InView(frame, person) for frame, _, person, _ in views],
                Floor({k: Turn(start_s, end_s) for start_s, end_s, k in going}),
            )
