"""What hearing hands to fusion, whichever method is listening."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from speakercam.arrays import Floats


class Cues(NamedTuple):
    """A moment's evidence of a voice, by bearing. The weights add up to 1 at most."""

    azimuths_deg: Floats
    weights: Floats


class Detail(NamedTuple):
    """What the voting locator saw, for fusion to weigh for itself. Columns are the cues' azimuths."""

    votes: Floats  # kind of cell x column, per degree
    beams: Floats  # for each beam, its column (-1 if idle) and its log-odds of speech
    odds: float  # of speech, at a plain microphone
    loudness: Floats  # of each hop of the step: the log of power over steady noise


@dataclass(frozen=True, slots=True)
class Heard:
    t_s: float  # the end of the sound that this describes
    talkers_deg: tuple[float, ...] = ()  # steadied over half a second, strongest first
    speech: float = 0.0  # the probability that someone in the room is talking
    cues: Cues | None = None  # this step alone: quick, and noisy
    far_end: bool = False  # the loudspeaker is playing
    detail: Detail | None = None

    def trusted(self, share: Floats | float) -> "Heard":
        """With the evidence scaled by one share, or by one for each of the cues' azimuths."""
        return replace(
            self,
            cues=self.cues and self.cues._replace(weights=share * self.cues.weights),
            detail=self.detail and self.detail._replace(votes=share * self.detail.votes),
        )


class Locator(Protocol):
    def step(self, t_s: float, mics: Floats, reference: Floats | None) -> Heard:
        """Take the next STEP samples of each microphone, preceded by the HOP before them."""


class Speech(Protocol):
    """Tells speech from other sounds, in a fixed number of signals at once."""

    def __call__(self, sound: Floats) -> Floats:
        """From signals x STEP samples, the log-odds of speech: signals x equal chunks of time."""

    def copy_memory(self, source: int, target: int) -> None:
        """Let one signal go on from what another has heard."""
