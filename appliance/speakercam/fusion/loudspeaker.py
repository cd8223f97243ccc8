"""Learns where the far end's voice comes from when there is no playback reference to tell.

It is the voice that no participant accounts for while a face on a screen is talking. Once learned
it is known with the screen dark, or showing slides.
"""

from collections.abc import Sequence

from speakercam.angles import apart_deg
from speakercam.fusion.floor import Floor
from speakercam.fusion.likelihood import TALKING_LIPS
from speakercam.hearing.frames import STEP_S
from speakercam.hearing.heard import Heard
from speakercam.hearing.seats import Seats
from speakercam.hearing.zones import shut_out
from speakercam.people import Person
from speakercam.seeing.screens import ON_SCREEN

HALF_WIDTH_DEG = 7.0


class Loudspeakers:
    def __init__(self) -> None:
        self._seats = Seats()

    def discount(
        self, heard: Sequence[Heard], floor: Floor, seen: Sequence[Person]
    ) -> Sequence[Heard]:
        """`floor` is the last step's, and `seen` includes ignored faces. All share one frame."""
        if not heard:
            return heard
        talking = [p for p in seen if (p.lip_motion or 0) > TALKING_LIPS]
        unclaimed = floor.unclaimed_deg is not None and not floor.far_end
        if unclaimed and heard[-1].talkers_deg and {p.ignored for p in talking} == {ON_SCREEN}:
            self._seats.hear(heard[-1].talkers_deg[0], STEP_S * len(heard))
        # Someone may sit before the loudspeaker. They are heard if they may be talking.
        maybe = [
            p
            for p in seen
            if not p.ignored and (p.lip_motion is None or p.lip_motion > TALKING_LIPS)
        ]
        zones = [
            (seat.bearing_deg - HALF_WIDTH_DEG, seat.bearing_deg + HALF_WIDTH_DEG)
            for seat in self._seats.sure
            if all(apart_deg(p.azimuth_deg, seat.bearing_deg) > HALF_WIDTH_DEG for p in maybe)
        ]
        return [shut_out(moment, zones) for moment in heard]
