"""SI-GCC-CNN and SI-CNN: a small int8 network picks one of 36 directions."""

import numpy as np

from speakercam.angles import turn_deg
from speakercam.arrays import Floats
from speakercam.hearing.gate import Gate
from speakercam.hearing.heard import Cues, Heard
from speakercam.hearing.intensity import DIRECTIONS, Features
from speakercam.hearing.shape import ArrayShape
from speakercam.seeing.runtime import Network

AZIMUTHS_DEG = np.arange(DIRECTIONS) * 360 / DIRECTIONS
BESIDE = np.arange(-1, 2)
SECOND_CHANCE = 0.1  # it is trained on one talker, so a second shows only faintly


def directions(logits: Floats) -> list[tuple[float, float]]:
    """The two likeliest azimuths, read between the network's directions, and each one's chance."""
    chances, found = np.exp(logits - logits.max()), []
    chances /= chances.sum()
    for _ in range(2):
        near = chances.argmax() + BESIDE
        weights = chances.take(near, mode="wrap")
        chance = float(weights.sum()) + 1e-9
        found.append((float(weights @ near) / chance * 360 / DIRECTIONS % 360, chance))
        chances[near % DIRECTIONS] = 0
    return sorted(found, key=lambda pair: -pair[1])


class CnnLocator:
    def __init__(
        self, mics_m: Floats, front_only: bool, method: str, network: Network, gate: Gate
    ) -> None:
        self._features, self._network, self._gate = Features(mics_m, method), network, gate
        self._shape = ArrayShape(mics_m)
        front_deg = self._shape.front_deg
        behind = np.abs(turn_deg(AZIMUTHS_DEG, 90 if front_deg is None else front_deg)) > 95
        self._ruled_out = 100.0 * behind * (front_only or front_deg is not None)

    def step(self, t_s: float, mics: Floats, reference: Floats | None) -> Heard:
        self._features.add(*self._gate.listen(t_s, mics, reference))
        if not self._gate.talking:
            return self._gate.heard()
        (logits,) = self._network(self._features.picture())
        first, second = directions(logits - self._ruled_out)
        found = [first, second] if second[1] > SECOND_CHANCE else [first]
        bearings_deg = tuple(self._shape.as_heard_deg(azimuth) for azimuth, _ in found)
        chances = np.array([chance for _, chance in found])
        return self._gate.heard(bearings_deg, Cues(np.array(bearings_deg), chances))
