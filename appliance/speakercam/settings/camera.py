"""Settings of cameras and their lenses."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from speakercam.settings.section import VIDEO_DEVICE, Azimuth, Section

Share = Annotated[float, Field(ge=0, le=1)]
Rise = Annotated[float, Field(ge=-70, le=70)]
Metres = Annotated[float, Field(ge=-15, le=15)]
FISHEYES = {"fisheye": 1, "dual-fisheye": 2}  # and their image circles
LEAST_STRIP_DEG = 20


class CameraSettings(Section):
    lens: Literal["pinhole", "panorama", "fisheye", "dual-fisheye"] = Field(
        "pinhole",
        description="An ordinary lens, a cylindrical strip with square pixels, one fisheye, or "
        "two back to back.",
    )
    hfov_deg: float | None = Field(
        None,
        ge=10,
        le=360,
        description="Horizontal field of view, or that across a fisheye's circle. "
        "Unset: 69.4 for a pinhole, 360 for a panorama, 190 for a fisheye.",
    )
    horizon: float = Field(
        0.5, ge=-8, le=9, description="How far down a panorama the camera's own level is."
    )
    points: Literal["up", "down", "ahead"] = Field("up", description="Where one fisheye points.")
    circles: tuple[tuple[Share, Share, Annotated[float, Field(ge=0.1, le=2)]], ...] = Field(
        (),
        description="Each fisheye's image circle, as [x, y, radius] in shares of the picture's "
        "width, height and height. Empty: the largest that fit, side by side.",
    )
    elevation_deg: tuple[Rise, Rise] | None = Field(
        None,
        description="[Lowest, highest] of the strip made from fisheyes. Unset: where heads are.",
    )
    device: str = Field(
        "",
        pattern=VIDEO_DEVICE,
        description="Part of a camera's name, or /dev/videoN. Empty: the first found.",
    )
    most_height_px: int = Field(
        1080, ge=240, le=2160, description="The largest picture asked of the camera."
    )
    upside_down: bool = Field(False, description="The camera hangs from above.")
    mains_hz: Annotated[int, Field(ge=50, le=60, multiple_of=10)] = Field(
        50, description="The mains frequency, 50 or 60, against flicker."
    )
    expose_for_faces: bool = Field(
        True, description="Brighten or darken the camera until faces are well lit."
    )

    @property
    def fisheyes(self) -> int:
        return FISHEYES.get(self.lens, 0)

    @property
    def circle_deg(self) -> float:
        return self.hfov_deg or 190

    @property
    def tilt_deg(self) -> float:
        """Of a fisheye's axis."""
        return {"up": 90, "down": -90, "ahead": 0}[self.points] if self.fisheyes == 1 else 0

    @property
    def field_deg(self) -> float:
        """Of the picture that the loop works on."""
        if self.fisheyes:
            return 360 if self.fisheyes == 2 or self.tilt_deg else min(self.circle_deg, 180)
        return self.hfov_deg or (360 if self.lens == "panorama" else 69.4)

    @property
    def strip_heights(self) -> tuple[float, float]:
        """The bottom and top of the strip made from fisheyes, on a cylinder of radius 1."""
        rim_deg = self.circle_deg / 2 - 90  # how far past level one that points up or down sees
        usual = {90: (max(-rim_deg, -25), max(45 - rim_deg, 40)), -90: (-60, min(rim_deg, 10))}
        low, high = self.elevation_deg or usual.get(round(self.tilt_deg), (-30, 35))
        return math.tan(math.radians(low)), math.tan(math.radians(high))

    @property
    def horizon_in_force(self) -> float:
        low, high = self.strip_heights if self.fisheyes else (self.horizon - 1, self.horizon)
        return high / (high - low)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.lens == "pinhole" and self.field_deg > 170:
            raise ValueError(
                "hfov_deg is over 170, too wide for a pinhole: lower it, or set lens to panorama "
                "or fisheye"
            )
        least_deg = 180 if self.fisheyes == 2 else 140
        if self.fisheyes and not least_deg <= self.circle_deg <= 280:
            raise ValueError(
                f"hfov_deg of a {self.lens} is what one lens sees, {least_deg} to 280: "
                "correct it, or unset it"
            )
        if self.fisheyes and len(self.circles) not in (0, self.fisheyes):
            raise ValueError(f"circles needs one [x, y, radius] a lens: give {self.fisheyes}")
        if self.elevation_deg and self.elevation_deg[1] - self.elevation_deg[0] < LEAST_STRIP_DEG:
            raise ValueError(
                f"elevation_deg spans under {LEAST_STRIP_DEG} degrees: give the lowest first"
            )
        return self


class FurtherCamera(CameraSettings):
    """A fixed camera elsewhere in the room."""

    at_m: tuple[Metres, Metres]  # x right and y ahead of the main camera
    azimuth_deg: Azimuth  # where it looks
