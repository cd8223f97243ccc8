"""The one loop: a frame and what was heard since the last one in, a shot out."""

from collections.abc import Sequence
from dataclasses import dataclass

from speakercam.director.director import Director
from speakercam.director.shot import Shot
from speakercam.frame import Frame, Size
from speakercam.fusion.floor import Floor, Fusion
from speakercam.hearing.heard import Heard
from speakercam.lens import Lens
from speakercam.people import Person
from speakercam.seeing.sight import Sight
from speakercam.settings.schema import Settings
from speakercam.settings.section import View


@dataclass(frozen=True, slots=True)
class Moment:
    frame: Frame
    lens: Lens
    people: Sequence[Person]
    ignored: Sequence[Person]
    heard: Sequence[Heard]  # since the last frame
    floor: Floor
    talkers_deg: tuple[float, ...]
    shot: Shot


class Loop:
    """It has no clock and no device, so a replay and the live box run the same code."""

    def __init__(self, settings: Settings, sight: Sight, fusion: Fusion) -> None:
        self.settings, self.sight, self.fusion = settings, sight, fusion
        self._director, self._floor = Director(), Floor()
        self._talkers_deg: tuple[float, ...] = ()

    def step(
        self,
        frame: Frame,
        lens: Lens,
        heard: Sequence[Heard],
        output: Size,
        view: View | None = None,
    ) -> Moment:
        """`view` is the laptop's manual pan, tilt and zoom."""
        seen = self.sight.step(frame, lens, self._floor.watch, self._floor.unclaimed_deg)
        people, ignored = [p for p in seen if not p.ignored], [p for p in seen if p.ignored]
        self._floor = self.fusion.step(frame.t_s, heard, people)
        self._talkers_deg = heard[-1].talkers_deg if heard else self._talkers_deg
        shot = self._director.step(frame, lens, people, self._floor, self.settings, output, view)
        return Moment(frame, lens, people, ignored, heard, self._floor, self._talkers_deg, shot)
