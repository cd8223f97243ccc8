"""What fusion hands to the director, whichever method is deciding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from speakercam.hearing.heard import Heard
from speakercam.people import Person


class Turn(NamedTuple):
    start_s: float
    voiced_s: float  # when the voice was last heard


@dataclass(frozen=True, slots=True)
class Floor:
    turns: Mapping[int, Turn] = field(default_factory=dict)  # of those speaking now, by id
    unclaimed_deg: float | None = None  # a voice from where nobody is tracked
    far_end: bool = False


class Fusion(Protocol):
    def step(self, t_s: float, heard: Sequence[Heard], people: Sequence[Person]) -> Floor:
        """`heard` is what has come since the last step."""
