"""What the loop is asked for, and where its pictures go."""

from typing import Any, Protocol

from speakercam.frame import Frame
from speakercam.settings.section import Section, View

Status = dict[str, Any]


class Demand(Section):
    size: tuple[int, int] | None = None  # of the pictures wanted; None while nobody is looking
    fps: float = 30
    most_bytes: int = 250_000
    view: View | None = None  # the laptop's manual pan, tilt and zoom
    privacy: bool = False  # no capture, whatever else is asked
    settings: dict[str, Any] | None = None
    # From the console
    watching: bool = False
    calibrating: bool = False
    jog: View | None = None  # as `view`, which it overrides
    gauging_head: bool = False
    test_sound: bool = False
    benchmark: bool = False
    record_to: str | None = None


class Output(Protocol):
    def demand(self) -> Demand: ...

    def send(self, picture: Frame) -> None: ...

    def report(self, status: Status) -> None: ...
