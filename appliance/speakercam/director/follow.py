"""A close-up that stays still while its subject sways, and glides when they really move."""

import math

import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.director.framing import Framing
from speakercam.director.shot import Area, Tile
from speakercam.lens import Lens

SLACK = np.array([0.12, 0.1])  # of the crop's width and height
SIZE_SLACK = math.log(1.4)
GLIDE_S = 0.22  # time constant of each of two smoothing stages


class Follow:
    def __init__(self, framing: Framing, head: Floats, others: Floats, area: Area) -> None:
        self._framing, self._area, self._framed_head = framing, area, head
        self._crop = self._eased = framing.close_up(head, others, area)
        self._gliding = False

    def carry(self, old: Lens, new: Lens) -> None:
        """Stay on the same part of the room while the camera turns."""
        was = boxes.centre(self._framed_head)
        if now := new.pixel(old.direction(*was)):
            self._crop, self._eased, self._framed_head = (
                boxes.shifted(box, *(now - was))
                for box in (self._crop, self._eased, self._framed_head)
            )
            self._gliding = True  # the edge of the picture may have held it off centre

    def step(self, head: Floats, elapsed_s: float) -> Tile:
        framing = self._framing
        head = framing.beside(head, boxes.centre(self._crop)[0])
        moved = np.abs(boxes.centre(head) - boxes.centre(self._framed_head)) / boxes.size(
            self._crop
        )
        growth = boxes.size(head)[1] / boxes.size(self._framed_head)[1]
        self._gliding |= bool((moved > SLACK).any()) or abs(math.log(growth)) > SIZE_SLACK
        if self._gliding:
            goal, share = framing.centred(head, self._area), 1 - math.exp(-elapsed_s / GLIDE_S)
            self._eased = self._eased + share * (goal - self._eased)
            self._crop = self._crop + share * (self._eased - self._crop)
            self._framed_head = head
            self._gliding = bool(np.abs(goal - self._crop).max() > 0.015 * boxes.size(goal)[1])
            if framing.wraps:  # someone who circles the table must not wind the crop up
                lap = framing.beside(head, framing.picture[0] / 2) - head
                self._crop, self._eased, self._framed_head = (
                    self._crop + lap,
                    self._eased + lap,
                    head + lap,
                )
        return Tile(boxes.keep_inside(self._crop, framing.picture, framing.wraps), self._area)
