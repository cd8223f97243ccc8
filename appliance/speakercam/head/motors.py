"""What every driver of a head offers."""

from typing import Protocol

from speakercam.errors import DeviceError
from speakercam.frame import Pose


class Strain(DeviceError):
    """A motor is overloaded or hot, and has to rest."""


class Motors(Protocol):
    """Angles are the head's own nominal degrees, counted from the middle of its travel."""

    name: str
    reach_deg: float  # either way: what the protocol can ask for
    streams: bool  # it follows a stream of positions; otherwise it plans each move itself
    lag_s: float  # how long the shaft takes to get where `position` says it is

    def position(self) -> Pose | None:
        """None if the head cannot know until it has been moved."""

    def grip(self) -> None:
        """Power the motors where they stand."""

    def move(self, pose: Pose, speeds_deg_per_s: Pose) -> bool:
        """False if it has to be asked again."""

    def relax(self) -> None: ...

    def close(self) -> None: ...
