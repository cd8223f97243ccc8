"""A recording: a folder with video.mp4, audio.flac, rig.yaml and perhaps more: see docs/commands.md."""

import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from speakercam.arrays import Floats
from speakercam.depth import depth_at_m
from speakercam.errors import BadInput
from speakercam.frame import Frame
from speakercam.lens import developed
from speakercam.recording.poses import PoseFile
from speakercam.recording.sound import SoundFile, require_file
from speakercam.recording.video import VideoFile, to_frame
from speakercam.settings.camera import CameraSettings
from speakercam.settings.load import load

VIDEO, AUDIO, RIG, DEPTH = "video.mp4", "audio.flac", "rig.yaml", "depth.mkv"
POSES = "head.csv"
WIDE_AUDIO, MOST_FLAC_CHANNELS = "audio.wav", 8
SLACK_S = 0.25
log = logging.getLogger(__name__)


def further_video(number: int) -> str:
    """Of room.cameras, counted from 0."""
    return f"video{number + 2}.mp4"


def _frames(video: VideoFile, camera: CameraSettings | None) -> Iterator[tuple[float, Frame]]:
    for t_s, end_s, picture in video.pictures():
        frame = to_frame(t_s, picture)
        yield end_s, developed(frame, camera) if camera else frame


class Recording(ExitStack):
    def __init__(self, folder: Path, overrides: Iterable[str] = ()) -> None:
        super().__init__()
        if not folder.is_dir():
            raise BadInput(
                f"{folder} is not a folder: give the one with {VIDEO}, {AUDIO} and {RIG}"
            )
        require_file(folder / RIG, "the settings that describe the camera and microphones")
        audio = (
            WIDE_AUDIO
            if (folder / WIDE_AUDIO).exists() and not (folder / AUDIO).exists()
            else AUDIO
        )
        self.files = [folder / name for name in (VIDEO, audio, RIG, POSES, DEPTH)]
        self.settings = load(folder / RIG, overrides)
        further = [folder / further_video(k) for k in range(len(self.settings.room.cameras))]
        self.files[:0] = further
        with ExitStack() as opened:
            self._further = [opened.enter_context(closing(VideoFile(path))) for path in further]
            self.video = opened.enter_context(closing(VideoFile(folder / VIDEO)))
            self.sound = opened.enter_context(
                closing(SoundFile(folder / audio, self.settings.array))
            )
            has_depth = (folder / DEPTH).exists()
            self._depth = (
                opened.enter_context(closing(VideoFile(folder / DEPTH))) if has_depth else None
            )
            self._poses = None
            if (folder / POSES).exists():
                self._poses = opened.enter_context(closing(PoseFile(folder / POSES)))
            self.push(opened.pop_all())

    def _depths(self) -> Iterator[tuple[float, Any]]:
        for _, end_s, picture in self._depth.pictures() if self._depth else ():
            if picture.format.name != "gray16le":
                raise BadInput(
                    f"{self.files[-1]} is {picture.format.name}: depth is gray16le, in millimetres"
                )
            yield end_s, picture.to_ndarray()

    def _others(self) -> Generator[tuple[Frame | None, ...], float]:
        """Sent a time, gives each further camera's frame of that time; None after its last."""
        cameras = zip(self._further, self.settings.room.cameras, strict=True)
        streams = [_frames(video, camera) for video, camera in cameras]
        now = [next(stream, None) for stream in streams]
        while True:
            t_s = yield tuple(each and each[1] for each in now)
            for k, stream in enumerate(streams):
                while (each := now[k]) and each[0] <= t_s + 1e-3:
                    now[k] = next(stream, None)

    def play(self, raw: bool = False) -> Iterator[tuple[Frame, Floats]]:
        """Each frame, with the sound from the end of the last frame to the end of this one.

        A `raw` frame is as the main camera gave it: a fisheye is not dewarped.
        """
        camera, others = self.settings.camera, self._others()
        depths = iter(()) if camera.fisheyes else self._depths()
        depth, played, warned = next(depths, None), 0, False
        next(others)
        for end_s, frame in _frames(self.video, None if raw else camera):
            t_s = frame.t_s
            if self._further:
                frame = replace(frame, others=others.send(t_s))
            if self._poses:
                frame = replace(frame, pose=self._poses.at(t_s, end_s))
            while depth and depth[0] <= t_s + 1e-3:
                depth = next(depths, None)
            if depth:
                frame = replace(
                    frame,
                    depth_m=partial(
                        depth_at_m, np.rot90(depth[1], 2 * camera.upside_down), frame.size
                    ),
                )
            count = max(round(end_s * self.sound.rate_hz) - played, 0)
            block, played = self.sound.read(count), played + count
            if len(block) < count:
                block = np.pad(block, ((0, count - len(block)), (0, 0)))
                sound_s = self.sound.position / self.sound.rate_hz
                if not warned and (warned := t_s > sound_s + SLACK_S):
                    log.warning(
                        "%s ends at %.1f s, before the picture; the rest is silent",
                        self.sound.path,
                        sound_s,
                    )
            yield frame, block
