"""What the head would show from where, and whom it has to."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from speakercam.angles import apart_deg, turn_deg
from speakercam.director.casting import STILL_TALKING_S, Cast
from speakercam.frame import Frame, Pose
from speakercam.fusion.floor import Floor
from speakercam.lens import Direction, lens_of
from speakercam.people import Person
from speakercam.settings.schema import Settings

SIDE, TOP, BOTTOM = 0.12, 0.1, 0.25  # shares of the picture that count as its edge
ABOVE_MIDDLE = 0.1  # of the field's width: where a face is put, to leave room for its body
WELL_ENOUGH_DEG = 15.0  # off centre, where a limit is in the way


class Scene(NamedTuple):
    frame: Frame
    settings: Settings

    def allowed(self, pose: Pose) -> Pose:
        (left, right), (low, high) = self.settings.head.pan_deg, self.settings.head.tilt_deg
        return Pose(min(max(pose[0], left), right), min(max(pose[1], low), high))

    def shows(self, aim: Pose, places: Sequence[Direction], edge: float = 1) -> bool:
        """Whether the head, aimed so, has all of them clear of the picture's edge."""
        lens, (w, h) = lens_of(self.settings.camera, self.frame.size, aim), self.frame.size
        return all(
            (pixel := lens.pixel(place))
            and edge * SIDE <= pixel[0] / w <= 1 - edge * SIDE
            and edge * TOP <= pixel[1] / h <= 1 - edge * BOTTOM
            for place in places
        )

    def toward(self, places: Sequence[Direction], aim: Pose) -> Pose:
        """Centred on them. The tilt stays, if it will do."""
        first = places[0].azimuth_deg
        asides = [turn_deg(place.azimuth_deg, first) for place in places]
        right = turn_deg(90.0, first + (min(asides) + max(asides)) / 2)
        up = median(p.elevation_deg for p in places) - ABOVE_MIDDLE * self.settings.camera.field_deg
        # Behind the box there are two ways round: the nearer that shows them.
        ways = [self.allowed(Pose(right + lap, up)) for lap in (0, -360, 360)]
        showing = [way for way in ways if apart_deg(way.right_deg, right) < WELL_ENOUGH_DEG]
        goal = min(showing or ways[:1], key=lambda way: abs(way.right_deg - aim.right_deg))
        level = goal._replace(up_deg=aim.up_deg)
        return level if self.shows(level, places, 2) else goal

    def subjects(
        self, in_view: Sequence[Person], away: Sequence[Person], cast: Cast, floor: Floor
    ) -> Sequence[Person]:
        """Whom the picture must hold: all the cast if they fit, or else the one who is talking."""
        t_s, wishes = self.frame.t_s, self.settings.director
        presenting = wishes.mode == "presenter" and bool(cast.ids)
        talking = {
            k
            for k, turn in floor.turns.items()
            if t_s - turn.voiced_s < STILL_TALKING_S
            and turn.voiced_s - turn.start_s >= wishes.least_turn_s
            and (k in cast.ids or not presenting)
        }
        wanted = [
            p
            for p in in_view
            if p.id in cast.ids and (p.id in floor.turns or p.speed_deg_per_s or presenting)
        ] or [p for p in away if p.id in talking]
        everyone = [p for p in (*in_view, *away) if p.id in cast.ids | {q.id for q in wanted}]
        widest_deg = (1 - 3 * SIDE) * self.settings.camera.field_deg
        fit = all(
            apart_deg(p.azimuth_deg, q.azimuth_deg) < widest_deg for p in everyone for q in wanted
        )
        return everyone if wanted and fit else wanted[:1]
