"""One or two equidistant fisheyes, dewarped to a cylindrical strip."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any, cast

import cv2
import numpy as np

from speakercam.arrays import Pixels
from speakercam.frame import Frame, Size
from speakercam.settings.camera import CameraSettings

MOST_WIDTH_PX = 3840
RIM_DETAIL = 1.3  # round its rim a circle has more pixels to the degree than across it


def _circles_px(camera: CameraSettings, size: Size) -> list[tuple[float, float, float]]:
    (w, h), count = size, camera.fisheyes
    fitted = [((k + 0.5) * w / count, h / 2, min(w / count, h) / 2) for k in range(count)]
    return [(x * w, y * h, radius * h) for x, y, radius in camera.circles] or fitted


def strip_size(camera: CameraSettings, size: Size) -> Size:
    per_rad = _circles_px(camera, size)[0][2] / math.radians(camera.circle_deg / 2)
    field_rad, (low, high) = math.radians(camera.field_deg), camera.strip_heights
    width = min(per_rad * (RIM_DETAIL if camera.tilt_deg else 1) * field_rad, MOST_WIDTH_PX)
    return math.ceil(width / 2) * 2, math.ceil(width / field_rad * (high - low) / 2) * 2


@lru_cache(8)
def _maps(camera: CameraSettings, size: Size, plane: tuple[int, ...], out: Size) -> Any:
    """For each pixel of the strip, where in the plane it comes from, in OpenCV's fixed point."""
    low, high = camera.strip_heights
    across, down = ((np.arange(count, dtype=np.float32) + 0.5) / count for count in out)
    side, rise = (across - 0.5) * math.radians(camera.field_deg), high - down * (high - low)
    behind = (np.cos(side) < 0) & (camera.fisheyes == 2)
    right, ahead = np.where(behind, -1, 1).astype(np.float32) * [np.sin(side), np.cos(side)]
    cos, sin = math.cos(math.radians(camera.tilt_deg)), math.sin(math.radians(camera.tilt_deg))
    depth, up = ahead * cos + rise[:, None] * sin, rise[:, None] * cos - ahead * sin
    off_axis = np.hypot(right, up) + 1e-9
    share = np.arctan2(off_axis, depth) / math.radians(camera.circle_deg / 2)
    x, y, radius = np.array(_circles_px(camera, size), np.float32)[behind.astype(int)].T
    reach = np.where(share <= 1, radius * share, 1e5) / off_axis
    places = (x + reach * right) / size[0], (y - reach * up) / size[1]
    columns, rows = (
        np.clip((1 - place if camera.upside_down else place) * count - 0.5, -9, count + 9)
        for place, count in zip(places, plane[::-1], strict=True)
    )
    return cv2.convertMaps(columns.astype(np.float32), rows.astype(np.float32), cv2.CV_16SC2)


def dewarped(frame: Frame, camera: CameraSettings) -> Frame:
    w, h = strip_size(camera, frame.size)
    planes = []
    for k, plane in enumerate(frame.planes):
        whole, fine = _maps(camera, frame.size, plane.shape, (w // 2, h // 2) if k else (w, h))
        black = 128 if k else 0 if frame.colours.full_range else 16
        planes.append(
            cast(Pixels, cv2.remap(plane, whole, fine, cv2.INTER_LINEAR, borderValue=[black]))
        )
    return replace(frame, planes=tuple(planes), size=(w, h), upside_down=False, depth_m=None)
