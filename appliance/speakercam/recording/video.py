"""Reads a video file as frames."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from speakercam.arrays import Pixels
from speakercam.errors import BadInput
from speakercam.frame import Colours, Frame
from speakercam.recording.sound import require_file

PLANAR = {f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (420, 422, 444)}
SIDES_PX = (64, 8192)


def planes_of(picture: av.VideoFrame) -> tuple[Pixels, ...]:
    planes: Any = picture.planes
    return tuple(
        np.frombuffer(p, np.uint8).reshape(-1, p.line_size)[: p.height, : p.width] for p in planes
    )


def to_frame(t_s: float, picture: av.VideoFrame) -> Frame:
    if picture.format.name not in PLANAR:
        picture = picture.reformat(format="yuv420p", dst_color_range=ColorRange.MPEG)
    full_range = picture.color_range == ColorRange.JPEG or "j" in picture.format.name
    planes = planes_of(picture)
    if picture.rotation:  # phones store the sensor's picture and a note to turn it
        planes = tuple(np.ascontiguousarray(np.rot90(p, picture.rotation // 90)) for p in planes)
    colours = Colours(full_range, picture.colorspace == Colorspace.ITU709)
    return Frame(t_s, planes, (planes[0].shape[1], planes[0].shape[0]), colours)


class VideoFile:
    def __init__(self, path: Path) -> None:
        require_file(path, "the camera's picture")
        try:
            self._container = av.open(path.resolve(), options={"protocol_whitelist": "file"})
        except av.FFmpegError as error:
            raise BadInput(f"{path} is cut short or is not a video: copy it again") from error
        if not self._container.streams.video or not self._container.streams.video[0].codec_context:
            raise BadInput(f"{path} has no picture that can be decoded: use H.264 in MP4")
        self.path, self._stream = path, self._container.streams.video[0]
        codec: Any = self._stream.codec_context
        codec.thread_count = 1
        if not all(SIDES_PX[0] <= side <= SIDES_PX[1] for side in (codec.width, codec.height)):
            raise BadInput(
                f"{path} is {codec.width}x{codec.height}: scale it to {SIDES_PX[0]}-{SIDES_PX[1]} pixels a side"
            )
        rate = self._stream.guessed_rate or 25
        self.rate = Fraction(rate.numerator, rate.denominator)
        self.count = self._stream.frames or None

    def pictures(self) -> Iterator[tuple[float, float, av.VideoFrame]]:
        """Each picture with the times, from the first, at which it starts and ends."""
        first_s, end_s, packets = None, 0.0, 0
        try:
            for packet in self._container.demux(self._stream):
                packets += packet.size > 0
                for picture in packet.decode():
                    time_s = end_s if picture.time is None else picture.time
                    first_s = time_s if first_s is None else first_s
                    lasts = (
                        picture.duration * picture.time_base if picture.duration else 1 / self.rate
                    )
                    end_s = time_s - first_s + float(lasts)
                    yield time_s - first_s, end_s, picture
            whole = first_s is not None and packets >= (self.count or 0)
        except av.FFmpegError:  # a live recording promises no length, and ends where the power did
            whole = first_s is not None and not self.count
        if not whole:
            raise BadInput(
                f"{self.path} is cut short or damaged after {end_s:.1f} s: copy it again"
            )

    def close(self) -> None:
        self._container.close()
