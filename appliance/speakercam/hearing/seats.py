"""Finds the places that voices come from, with no count given, by leader-follower clustering."""

from dataclasses import dataclass

from speakercam.angles import apart_deg, turn_deg

FOLLOW_DEG, MERGE_DEG = 10.0, 8.0
SURE_S = 1.0  # of voice, before a place is a seat
FORGET_SHARE = 0.005  # of the voice heard elsewhere, which a doubtful place loses
SETTLED_S = 30.0  # a seat follows about this much of its latest voice


@dataclass
class Seat:
    id: int
    bearing_deg: float
    voice_s: float = 0.0

    def take(self, bearing_deg: float, voice_s: float) -> None:
        self.voice_s += voice_s
        share = min(voice_s / min(self.voice_s, SETTLED_S), 1)
        self.bearing_deg = (
            self.bearing_deg + share * turn_deg(bearing_deg, self.bearing_deg)
        ) % 360


class Seats:
    def __init__(self) -> None:
        self._places: list[Seat] = []
        self._count = 0
        self._merged: dict[
            int, int
        ] = {}  # the id of each seat that has joined another, and that one's

    @property
    def sure(self) -> list[Seat]:
        return [seat for seat in self._places if seat.voice_s >= SURE_S]

    def now_part_of(self, seat_id: int) -> int:
        while seat_id in self._merged:
            seat_id = self._merged[seat_id]
        return seat_id

    def hear(self, bearing_deg: float, voice_s: float) -> None:
        """The nearest place moves toward the voice; with none near, the voice leads a new one."""
        seat = self._nearest(bearing_deg, self._places, FOLLOW_DEG)
        if seat is None:
            self._count += 1
            self._places.append(seat := Seat(self._count, bearing_deg))
        seat.take(bearing_deg, voice_s)
        others = [other for other in self._places if other is not seat]
        for other in others:
            other.voice_s -= FORGET_SHARE * voice_s * (other.voice_s < SURE_S)
        if twin := self._nearest(seat.bearing_deg, others, MERGE_DEG):
            lesser, greater = sorted((seat, twin), key=lambda place: place.voice_s)
            if lesser.voice_s >= SURE_S:
                self._merged[lesser.id] = greater.id
            greater.take(lesser.bearing_deg, lesser.voice_s)
            lesser.voice_s = 0
        self._places = [place for place in self._places if place.voice_s > 0]

    @staticmethod
    def _nearest(bearing_deg: float, seats: list[Seat], within_deg: float) -> Seat | None:
        near = [seat for seat in seats if apart_deg(seat.bearing_deg, bearing_deg) < within_deg]
        return min(near, key=lambda seat: apart_deg(seat.bearing_deg, bearing_deg), default=None)
