"""What follows from an array's shape alone."""

import math

import numpy as np

from speakercam.angles import turn_deg
from speakercam.arrays import Floats
from speakercam.people import Person

LINE_WIDTH_SHARE = 0.05  # seen from above, an array thinner than this share of its length is a line


class ArrayShape:
    def __init__(self, mics_m: Floats) -> None:
        self._centre_m = mics_m.mean(0).tolist()
        self.width_m = float(np.linalg.norm(mics_m[:, None] - mics_m, axis=2).max())
        _, extents, axes = np.linalg.svd(mics_m[:, :2] - mics_m[:, :2].mean(0))
        self.front_deg: float | None = None  # a line's broadside; it cannot tell front from back
        if extents[1] < LINE_WIDTH_SHARE * extents[0]:
            normal = axes[1] if tuple(axes[1, ::-1].round(6)) > (0, 0) else -axes[1]
            self.front_deg = math.degrees(math.atan2(normal[1], normal[0]))

    def as_heard_deg(self, azimuth_deg: float) -> float:
        """The bearing reported for a source: a line mirrors what is behind it."""
        if self.front_deg is None or abs(turn_deg(azimuth_deg, self.front_deg)) <= 90:
            return azimuth_deg % 360
        return (2 * self.front_deg + 180 - azimuth_deg) % 360

    def bearing_deg(self, person: Person) -> float:
        """Where a person is heard from, as the array may stand away from the camera."""
        angle, distance_m = math.radians(person.azimuth_deg), person.distance_m
        x = distance_m * math.cos(angle) - self._centre_m[0]
        y = distance_m * math.sin(angle) - self._centre_m[1]
        return self.as_heard_deg(math.degrees(math.atan2(y, x)))
