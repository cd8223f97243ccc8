"""Fusion with no array to listen to: lips that keep moving are taken for speech."""

from collections.abc import Sequence

from speakercam.fusion.floor import Floor, Turn
from speakercam.hearing.heard import Heard
from speakercam.people import Person

TALKING, SURE_S, PAUSE_S = 0.7, 0.5, 0.7


class LipsFusion:
    def __init__(self) -> None:
        self._moving: dict[int, Turn] = {}

    def step(self, t_s: float, heard: Sequence[Heard], people: Sequence[Person]) -> Floor:
        moving = {k: turn for k, turn in self._moving.items() if t_s - turn.voiced_s < PAUSE_S}
        for person in people:
            if (person.lip_motion or 0) > TALKING:
                moving[person.id] = Turn(
                    moving[person.id].start_s if person.id in moving else t_s, t_s
                )
        self._moving = moving
        turns = {k: turn for k, turn in moving.items() if turn.voiced_s - turn.start_s >= SURE_S}
        return Floor(turns)
