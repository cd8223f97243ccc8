"""Every setting, with its unit (in its name), range and help."""

import math
from itertools import combinations
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from speakercam.angles import in_arc
from speakercam.settings.analysis import AnalysisSettings
from speakercam.settings.camera import CameraSettings as CameraSettings
from speakercam.settings.camera import FurtherCamera
from speakercam.settings.head import HeadSettings
from speakercam.settings.methods import FusionSettings, HearingSettings
from speakercam.settings.section import (
    SOUND_DEVICE,
    WORD,
    Azimuth,
    Channel,
    Elevation,
    Pin,
    Point,
    Section,
    View,
)
from speakercam.settings.sound import SoundSettings

FORMAT_VERSION = 1
WIDEST_ARRAY_M, CLOSEST_MICS_M, NARROWEST_ARRAY_M = 1.5, 0.002, 0.01

Mode = Literal["speaker", "group", "grid", "presenter", "preset", "strip", "inset", "planes"]


class ArraySettings(Section):
    device: str = Field(
        "",
        pattern=SOUND_DEVICE,
        description="A sound card's name, or `default`. Empty: the first array that has a profile.",
    )
    mics_m: tuple[Point, ...] = Field(
        (),
        max_length=16,
        description="Where each of 2 to 16 microphones is, as [x right, y ahead, z up] from the camera. "
        "Empty: from the array's profile or, failing that, frame by sight alone.",
    )
    channels: tuple[Channel, ...] = Field(
        (), description="Each microphone's channel, counted from 0. Empty: 0, 1, 2 and so on."
    )
    reference_channel: Channel | None = Field(
        None, description="The channel that carries what the loudspeaker plays, if one does."
    )
    span_deg: Annotated[int, Field(ge=180, le=360, multiple_of=180)] = Field(
        360,
        description="Listen all round (360) or only ahead (180). A line of microphones always has 180.",
    )

    @property
    def mic_channels(self) -> tuple[int, ...]:
        return self.channels or tuple(range(len(self.mics_m)))

    @property
    def highest_channel(self) -> int:
        return max((*self.mic_channels, self.reference_channel or 0))

    @model_validator(mode="after")
    def _possible(self) -> Self:
        count, channels = len(self.mics_m), self.mic_channels
        if count == 1:
            raise ValueError("mics_m has one microphone, and a direction takes two: list them all")
        if len(channels) != count:
            raise ValueError(
                f"channels has {len(channels)} entries and mics_m has {count}: give one channel per position"
            )
        if len(set(channels)) < count:
            raise ValueError("channels names a channel twice: give each microphone its own")
        if self.reference_channel in channels:
            raise ValueError(
                "reference_channel is also a microphone's: give the playback's own channel"
            )
        if count:
            _check_positions(self.mics_m)
        return self


def _check_positions(mics_m: tuple[Point, ...]) -> None:
    pairs = list(combinations(mics_m, 2))
    width_m = max(math.dist(a, b) for a, b in pairs)
    if width_m > WIDEST_ARRAY_M:
        raise ValueError(
            f"mics_m spans {width_m:g} m, and {WIDEST_ARRAY_M} m is the most. It looks like millimetres "
            "or centimetres: write metres (35 mm is 0.035)"
        )
    if min(math.dist(a, b) for a, b in pairs) < CLOSEST_MICS_M:
        raise ValueError(
            "mics_m has microphones at the same point: give each its own position, in metres"
        )
    if max(math.dist(a[:2], b[:2]) for a, b in pairs) < NARROWEST_ARRAY_M:
        raise ValueError(
            "mics_m spans under 1 cm seen from above, which cannot tell left from right: "
            "check that positions are [x right, y ahead, z up] in metres"
        )


class CalibrationSettings(Section):
    """How this box's array really sits, relative to what `array.mics_m` says."""

    mirrored: bool = Field(False, description="Left and right are swapped.")
    rotation_deg: float = Field(
        0, ge=-180, le=180, description="Turned anticlockwise from above, after any mirroring."
    )
    offset_m: tuple[Annotated[float, Field(ge=-5, le=5)], Annotated[float, Field(ge=-5, le=5)]] = (
        Field((0, 0), description="Moved by [x, y] from the camera.")
    )
    refine: bool = Field(True, description="Keep refining these three in ordinary meetings.")

    @property
    def moves(self) -> bool:
        return bool(self.mirrored or self.rotation_deg or any(self.offset_m))

    def applied(self, mics_m: tuple[Point, ...]) -> tuple[Point, ...]:
        cos, sin = (
            math.cos(math.radians(self.rotation_deg)),
            math.sin(math.radians(self.rotation_deg)),
        )
        flip, (dx, dy) = -1 if self.mirrored else 1, self.offset_m
        return tuple(
            (flip * x * cos - y * sin + dx, flip * x * sin + y * cos + dy, z) for x, y, z in mics_m
        )


def in_zone(zone: tuple[float, ...], azimuth_deg: float, elevation_deg: float) -> bool:
    right, left, low, high = zone
    return bool(in_arc(azimuth_deg, right, left)) and low <= elevation_deg <= high


class RoomSettings(Section):
    ignore_deg: tuple[tuple[Azimuth, Azimuth, Elevation, Elevation], ...] = Field(
        (),
        max_length=32,
        description="Zones whose faces are ignored, each [right azimuth, left, lowest elevation, highest].",
    )
    max_distance_m: float = Field(8, ge=1, le=30, description="Faces further off are ignored.")
    presets: dict[Annotated[str, Field(pattern=WORD)], View] = Field(
        {},
        max_length=32,
        description="Fixed views by name, each [degrees right, degrees up, zoom].",
    )
    cameras: tuple[FurtherCamera, ...] = Field(
        (),
        max_length=3,
        description="Further fixed cameras, each {device, at_m: [x, y], azimuth_deg} "
        "and any of `camera`'s settings.",
    )

    def view(self, preset: str) -> View:
        return self.presets.get(preset, (0.0, 0.0, 1.0))

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if any(low >= high for _, _, low, high in self.ignore_deg):
            raise ValueError(
                "ignore_deg has a zone with no height: give its lowest elevation first"
            )
        return self


class UsbSettings(Section):
    name: str = Field(
        "speakercam",
        pattern=r"^[^\x00-\x1f\x7f-\x9f]{1,31}$",
        description="What the laptop calls the box, up to 31 characters. Takes effect at the next start.",
    )
    audio_class: int = Field(
        2,
        ge=1,
        le=2,
        description="USB audio class. Windows needs 2 beside a camera. At the next start.",
    )
    most_frame_kb: int = Field(
        250, ge=30, le=260, description="A larger frame is compressed harder."
    )


class PanelSettings(Section):
    in_use_pin: Pin | None = Field(
        None, description="GPIO of the light that is on during any capture."
    )
    status_pin: Pin | None = Field(None, description="GPIO of the status light.")
    privacy_pin: Pin | None = Field(None, description="GPIO of the privacy button.")
    mode_pin: Pin | None = Field(None, description="GPIO of the mode button.")


class RecordSettings(Section):
    most_mb: int = Field(2000, ge=1, le=4000, description="A recording stops at this size.")


class DetectorSettings(Section):
    model: Literal["nano", "tiny"] = Field("nano", description="Which YOLOX finds people.")
    rate_hz: float = Field(
        4, ge=0.5, le=30, description="Most looks a second. It halves while everyone sits still."
    )


class DirectorSettings(Section):
    mode: Mode = Field(
        "speaker",
        description="Show the talker, everyone, a grid, one presenter, a fixed view, the room as a "
        "strip above the last talkers, the talker with the room inset, or faces on planes.",
    )
    preset: str = Field(
        "home", pattern=WORD, description="The view of preset mode; `home` is straight ahead."
    )
    least_turn_s: float = Field(
        0.6, ge=0, le=5, description="Anything said for less time than this gets no close-up."
    )
    hold_s: float = Field(1.5, ge=0, le=30, description="The least time that a shot is held.")
    quiet_s: float = Field(6, ge=1, le=600, description="Silence after which the group is shown.")
    max_zoom: float = Field(
        3,
        ge=1,
        le=8,
        description="The most outgoing pixels that one camera pixel is stretched over.",
    )


class PictureSettings(Section):
    height_px: Annotated[int, Field(ge=360, le=1080, multiple_of=360)] = Field(
        720,
        description="Height of the outgoing 16:9 picture: 360, 720 or 1080. Over USB, the most on offer.",
    )
    overlay: bool = Field(False, description="Draw boxes, bearings and the reason for the shot.")

    @property
    def size(self) -> tuple[int, int]:
        return self.height_px * 16 // 9, self.height_px


class Settings(Section):
    version: int = Field(FORMAT_VERSION, ge=1, description="The format version of this file.")
    camera: CameraSettings = CameraSettings()
    head: HeadSettings = HeadSettings()
    array: ArraySettings = ArraySettings()
    calibration: CalibrationSettings = CalibrationSettings()
    room: RoomSettings = RoomSettings()
    detector: DetectorSettings = DetectorSettings()
    hearing: HearingSettings = HearingSettings()
    fusion: FusionSettings = FusionSettings()
    director: DirectorSettings = DirectorSettings()
    picture: PictureSettings = PictureSettings()
    analysis: AnalysisSettings = AnalysisSettings()
    sound: SoundSettings = SoundSettings()
    usb: UsbSettings = UsbSettings()
    panel: PanelSettings = PanelSettings()
    record: RecordSettings = RecordSettings()

    @property
    def mics_in_room_m(self) -> tuple[Point, ...]:
        return self.calibration.applied(self.array.mics_m)

    @property
    def fixed_view(self) -> View | None:
        return self.room.view(self.director.preset) if self.director.mode == "preset" else None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.director.preset not in ("home", *self.room.presets):
            raise ValueError(
                f"director.preset is {self.director.preset}, which room.presets does not have: "
                "add it, or choose another"
            )
        if self.head.fitted and self.camera.lens != "pinhole":
            raise ValueError(
                f"head.driver is set, but a {self.camera.lens} needs no head: unset one of them"
            )
        if self.head.fitted and self.room.cameras:
            raise ValueError("head.driver and room.cameras cannot be used together: unset one")
        return self
