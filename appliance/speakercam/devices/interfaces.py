"""One small interface per kind of device. Each raises DeviceError or OSError when it is lost."""

from typing import NamedTuple, Protocol

from speakercam.arrays import Floats
from speakercam.frame import Frame
from speakercam.settings.profiles import ArrayProfile


class Camera(Protocol):
    name: str  # with its mode
    hfov_deg: float | None  # if the camera knows its own

    def read(self) -> Frame | None:
        """The next frame, timed by time.monotonic; None if damaged. Waits some seconds at most."""

    def brighten(self, share: float) -> None:
        """Move the exposure by a share of its range, if the camera allows."""

    def close(self) -> None: ...


class Block(NamedTuple):
    samples: Floats  # x channels
    after_gap: bool = False  # sound was lost just before it


class Microphones(Protocol):
    name: str
    rate_hz: int
    channels: int
    profiles: list[ArrayProfile]  # those that this device may be

    def read(self) -> Block:
        """What has been captured since the last call. Waits a few seconds at most."""

    def close(self) -> None: ...


class Outlet(Protocol):
    """Where mono sound goes, to be taken at someone else's pace."""

    rate_hz: int

    def queued_s(self) -> float: ...

    def write(self, samples: Floats) -> None: ...

    def close(self) -> None: ...


class Stream(NamedTuple):
    """One direction of the laptop's sound."""

    active: bool = False
    gain: float = 1.0  # its volume and mute


class LaptopSound(Protocol):
    def streams(self) -> tuple[Stream, Stream]:
        """The state of its microphone and of its speaker."""

    def open_microphone(self, buffer_ms: int) -> Outlet: ...

    def open_speaker(self, buffer_ms: int) -> Microphones: ...
