"""A RealSense through pyrealsense2: its own lens calibration, and depth for each face."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyrealsense2 as rs

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.depth import depth_at_m
from speakercam.devices.v4l2 import Mode
from speakercam.devices.webcam import (
    FIRST_FRAME_S,
    USUAL_LAG_S,
    YUYV,
    best_mode,
    brightened,
    from_yuyv,
)
from speakercam.errors import DeviceError
from speakercam.frame import Frame
from speakercam.settings.schema import CameraSettings

NEAREST_M, FURTHEST_M = 0.2, 10.0


@contextmanager
def _as_device_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise DeviceError(f"RealSense: {error}") from error


def _choose_streams(config: Any, settings: CameraSettings) -> None:
    """From those on offer, which are fewer when the link has come up as USB 2."""
    devices = rs.context().query_devices()
    if not len(devices):
        raise DeviceError("no RealSense found: plug it in")
    sensors = devices[0].query_sensors()
    videos = [
        p.as_video_stream_profile()
        for s in sensors
        for p in s.get_stream_profiles()
        if p.is_video_stream_profile()
    ]
    colour = [
        p for p in videos if p.stream_type() == rs.stream.color and p.format() == rs.format.yuyv
    ]
    mode = best_mode(
        (Mode(YUYV, (p.width(), p.height()), p.fps()) for p in colour), settings.most_height_px
    )
    if mode is None:
        raise DeviceError("the RealSense offers no colour picture: use a D415, D435 or D455")
    config.enable_stream(rs.stream.color, *mode.size, rs.format.yuyv, int(mode.fps))
    depths = [
        (p.width(), p.height())
        for p in videos
        if p.format() == rs.format.z16 and p.fps() == mode.fps
    ]
    if depths:
        config.enable_stream(
            rs.stream.depth,
            *min(depths, key=lambda s: abs(s[1] - 360)),
            rs.format.z16,
            int(mode.fps),
        )


class RealSense:
    def __init__(self, settings: CameraSettings, bag: Path | None = None) -> None:
        self._pipeline, config, self._upside_down = rs.pipeline(), rs.config(), settings.upside_down
        with _as_device_error():
            if bag:
                config.enable_device_from_file(str(bag))
            else:
                _choose_streams(config, settings)
            running = self._pipeline.start(config)
            self._device = running.get_device()
            self._colour = running.get_stream(rs.stream.color).as_video_stream_profile()
            self._scale_m = self._device.first_depth_sensor().get_depth_scale()
        with suppress(RuntimeError):  # a recorded bag, or an older firmware, has no such options
            sensor = self._device.first_color_sensor()
            sensor.set_option(rs.option.power_line_frequency, 1 if settings.mains_hz == 50 else 2)
            sensor.set_option(rs.option.auto_exposure_priority, 0)
        lens, usb = self._colour.get_intrinsics(), rs.camera_info.usb_type_descriptor
        self.hfov_deg: float | None = math.degrees(2 * math.atan(lens.width / 2 / lens.fx))
        link = f", USB {self._device.get_info(usb)}" if self._device.supports(usb) else ""
        self.name = f"RealSense, {lens.width}x{lens.height} {self._colour.fps()} fps{link}"
        self._brightening = 0.0

    def _depth_m(self, depth: Any, head: Floats) -> float | None:
        with suppress(RuntimeError):  # the camera may have gone since the frame was taken
            return self._find_depth_m(depth, head)
        return None

    def _find_depth_m(self, depth: Any, head: Floats) -> float | None:
        """Finds one face in the depth picture; aligning whole frames would cost most of a core."""
        own, colour = depth.get_profile().as_video_stream_profile(), self._colour
        lens, depth_lens = colour.get_intrinsics(), own.get_intrinsics()
        middle = (
            (lens.width, lens.height) - boxes.centre(head)
            if self._upside_down
            else boxes.centre(head)
        )
        pixel = rs.rs2_project_color_pixel_to_depth_pixel(
            depth.get_data(),
            self._scale_m,
            NEAREST_M,
            FURTHEST_M,
            depth_lens,
            lens,
            colour.get_extrinsics_to(own),
            own.get_extrinsics_to(colour),
            middle.tolist(),
        )
        if min(pixel) < 0:
            return None
        there = boxes.around(np.array(pixel), boxes.size(head) * depth_lens.fx / lens.fx)
        found = depth_at_m(
            np.asanyarray(depth.get_data()), (depth_lens.width, depth_lens.height), there
        )
        return found and found * 1000 * self._scale_m

    def read(self) -> Frame | None:
        with _as_device_error():
            arrived, frames = self._pipeline.try_wait_for_frames(round(1000 * FIRST_FRAME_S))
            if not arrived:  # as after a power cut: it is on the bus, and only a reset wakes it
                self._device.hardware_reset()
                raise DeviceError("the RealSense sends no picture; it has been reset")
            t_s, colour, depth = (
                time.monotonic() - USUAL_LAG_S,
                frames.get_color_frame(),
                frames.get_depth_frame(),
            )
            if not colour:
                return None
            pixels = np.asanyarray(colour.get_data())
            if self._colour.format() == rs.format.yuyv:
                frame = from_yuyv(t_s, pixels.view(np.uint8).reshape(len(pixels), -1))
            else:
                frame = Frame.from_bgr(np.ascontiguousarray(pixels[..., ::-1]), t_s)
        return replace(frame, depth_m=partial(self._depth_m, depth) if depth else None)

    def brighten(self, share: float) -> None:
        self._brightening = brightened(self._brightening, share)
        with suppress(RuntimeError):
            self._device.first_color_sensor().set_option(
                rs.option.brightness, round(128 * self._brightening)
            )

    def close(self) -> None:
        with suppress(RuntimeError):
            self._pipeline.stop()
