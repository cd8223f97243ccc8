"""Between the camera's pixels and the room's angles."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from speakercam.angles import turn_deg
from speakercam.frame import Frame, Pose, Size
from speakercam.settings.camera import CameraSettings


class Direction(NamedTuple):
    azimuth_deg: float
    elevation_deg: float


AHEAD = Direction(90.0, 0.0)


class Lens(Protocol):
    @property
    def size(self) -> Size: ...

    @property
    def hfov_deg(self) -> float: ...

    def direction(self, x_px: float, y_px: float) -> Direction: ...

    def pixel(self, direction: Direction) -> tuple[float, float] | None:
        """Where a direction falls, perhaps outside the picture; None if behind the camera."""

    def stretch(self, x_px: float, y_px: float) -> float:
        """Distance over depth at a pixel: how much larger things look there than on the axis."""

    @property
    def focal_px(self) -> float: ...


def _toward(right: float, ahead: float, up: float) -> Direction:
    azimuth, elevation = math.atan2(ahead, right), math.atan2(up, math.hypot(right, ahead))
    return Direction(math.degrees(azimuth) % 360, math.degrees(elevation))


@dataclass(frozen=True)
class Pinhole:
    size: Size
    hfov_deg: float
    aim: Direction = AHEAD

    @property
    def focal_px(self) -> float:
        return self.size[0] / 2 / math.tan(math.radians(self.hfov_deg / 2))

    def direction(self, x_px: float, y_px: float) -> Direction:
        up, tilt, focal = (
            self.size[1] / 2 - y_px,
            math.radians(self.aim.elevation_deg),
            self.focal_px,
        )
        cos, sin = math.cos(tilt), math.sin(tilt)
        seen = _toward(x_px - self.size[0] / 2, focal * cos - up * sin, focal * sin + up * cos)
        return Direction((seen.azimuth_deg + self.aim.azimuth_deg - 90) % 360, seen.elevation_deg)

    def pixel(self, direction: Direction) -> tuple[float, float] | None:
        side = math.radians(self.aim.azimuth_deg - direction.azimuth_deg)
        rise, tilt = math.radians(direction.elevation_deg), math.radians(self.aim.elevation_deg)
        right, ahead, up = (
            math.cos(rise) * math.sin(side),
            math.cos(rise) * math.cos(side),
            math.sin(rise),
        )
        depth = ahead * math.cos(tilt) + up * math.sin(tilt)
        if depth < 0.01:
            return None
        up, scale = up * math.cos(tilt) - ahead * math.sin(tilt), self.focal_px / depth
        return self.size[0] / 2 + right * scale, self.size[1] / 2 - up * scale

    def stretch(self, x_px: float, y_px: float) -> float:
        focal = self.focal_px
        return math.hypot(x_px - self.size[0] / 2, y_px - self.size[1] / 2, focal) / focal


@dataclass(frozen=True)
class Panorama:
    """A cylindrical strip with square pixels."""

    size: Size
    hfov_deg: float
    horizon: float = 0.5  # from the top

    @property
    def focal_px(self) -> float:
        return self.size[0] / math.radians(self.hfov_deg)

    def direction(self, x_px: float, y_px: float) -> Direction:
        azimuth_deg = 90 - (x_px / self.size[0] - 0.5) * self.hfov_deg
        rise = math.atan2(self.size[1] * self.horizon - y_px, self.focal_px)
        return Direction(azimuth_deg % 360, math.degrees(rise))

    def pixel(self, direction: Direction) -> tuple[float, float] | None:
        x = (0.5 + turn_deg(90.0, direction.azimuth_deg) / self.hfov_deg) * self.size[0]
        up_px = self.focal_px * math.tan(math.radians(direction.elevation_deg))
        return x, self.size[1] * self.horizon - up_px

    def stretch(self, x_px: float, y_px: float) -> float:
        return math.hypot(y_px - self.size[1] * self.horizon, self.focal_px) / self.focal_px


def lens_of(camera: CameraSettings, size: Size, pose: Pose | None = None) -> Lens:
    if camera.lens != "pinhole":
        return Panorama(size, camera.field_deg, camera.horizon_in_force)
    return Pinhole(size, camera.field_deg, Direction(90 - pose[0], pose[1]) if pose else AHEAD)


def wraps(lens: Lens) -> bool:
    """Whether it is a full panorama, whose left edge continues its right."""
    return lens.hfov_deg == 360


def developed(frame: Frame, camera: CameraSettings) -> Frame:
    """A picture as it came from the camera, made ready for the loop."""
    frame = replace(frame, wraps=wraps(lens_of(camera, frame.size)), upside_down=camera.upside_down)
    if not camera.fisheyes:
        return frame
    from speakercam.fisheye import dewarped

    return dewarped(frame, camera)
