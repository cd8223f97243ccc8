"""Azimuths in degrees: 90 is straight ahead and 0 is to the right."""

from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:  # settings use this module, and load faster without NumPy
    from speakercam.arrays import Floats

Angle = TypeVar("Angle", float, "Floats")


def turn_deg(to_deg: Angle, from_deg: float) -> Angle:
    """The shortest signed turn from one azimuth to another."""
    turn: Angle = (to_deg - from_deg + 180) % 360 - 180
    return turn


def in_arc(azimuth_deg: Angle, right_deg: float, left_deg: float) -> Angle:
    """1 on the arc that runs anticlockwise from right to left, and 0 off it. 0 to 360 is all round."""
    width_deg = (left_deg - right_deg) % 360 or left_deg - right_deg
    return ((azimuth_deg - right_deg) % 360 <= width_deg) * 1.0


def apart_deg(a_deg: float, b_deg: float) -> float:
    return abs(turn_deg(a_deg, b_deg))
