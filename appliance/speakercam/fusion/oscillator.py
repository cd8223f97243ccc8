"""Oscillator binding (Wrigley and Brown): the talker is the face that fires in time with the sound."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from speakercam.angles import turn_deg
from speakercam.arrays import Floats, Integers
from speakercam.frame import Frame
from speakercam.fusion import legion
from speakercam.fusion.floor import Floor, Turn
from speakercam.fusion.likelihood import TALKING_LIPS, bearing_fit
from speakercam.fusion.retina import COLUMNS, Retina
from speakercam.hearing.heard import Cues, Heard
from speakercam.hearing.shape import ArrayShape
from speakercam.lens import Lens
from speakercam.people import Person

AUDIO_NODES, SEGMENT_DEG = 181, 2.1
NEIGHBOURS_WEIGHT, ACROSS_WEIGHT = 8.0, 4.0  # all that one oscillator takes in, of each kind
LEAST_LINK, RIVALRY = 0.15, 6
EVERY_S, IN_TIME, PAUSE_S, SPEECH = 0.12, 0.5, 0.45, 0.4
CUE_STEPS, CUE_DEG, LEAST_SHARE = 8, 6.0, 0.5
TYPICAL_M, LEARNING_RATE, SURE_SPEECH = 2.0, 0.02, 0.8


def _shared(sources: Integers, targets: Integers) -> legion.Links:
    """Links both ways between neighbours, with each oscillator's intake shared among its own."""
    sources, targets = np.r_[sources, targets], np.r_[targets, sources]
    return legion.Links(sources, targets, NEIGHBOURS_WEIGHT / np.bincount(targets)[targets])


def network(video: Integers, audio: Integers, links: Floats) -> legion.Links:
    """Of the stimulated oscillators: video in reading order, then audio. `links` is audio x column."""
    seen, voices = int(video.sum()), np.flatnonzero(audio)
    number = np.where(video, video.cumsum().reshape(video.shape) - 1, -1)
    line = np.where(audio, seen + audio.cumsum() - 1, -1)
    sides = [(number[:, :-1], number[:, 1:]), (number[:-1], number[1:]), (line[:-1], line[1:])]
    near = np.concatenate([np.stack([a, b])[:, (a >= 0) & (b >= 0)] for a, b in sides], 1)
    parts = [_shared(*near)]
    across = links[voices][:, np.nonzero(video)[1]]
    # Columns compete for a sound, or it would bind the talker's neighbours too.
    best = across.max(1, initial=LEAST_LINK, keepdims=True)
    across = (across / best) ** RIVALRY * (across > LEAST_LINK)
    node, cell = np.nonzero(across > 0.1)
    strength = ACROSS_WEIGHT * across[node, cell]
    parts.append(legion.Links(seen + node, cell, strength / np.bincount(cell)[cell]))
    parts.append(legion.Links(cell, seen + node, strength / np.bincount(node)[node]))
    return legion.Links(*map(np.concatenate, zip(*parts, strict=True)))


class OscillatorFusion:
    def __init__(self, array: ArrayShape) -> None:
        self._array, self._retina, self._rng = array, Retina(), np.random.default_rng(0)
        nodes = np.arange(AUDIO_NODES, dtype=float)
        line = array.front_deg
        self._nodes_deg = nodes * 360 / AUDIO_NODES if line is None else nodes + line - 90
        # The sound-to-picture map, by degree of the room so that it outlasts a pan. It starts from
        # the geometry, in place of the paper's walk round the manikin, and goes on learning.
        nowhere = np.zeros(4)
        places = [Person(0, nowhere, nowhere, float(a), TYPICAL_M) for a in range(360)]
        self._map = bearing_fit(self._nodes_deg, places, array).T
        self._view: tuple[Frame, Lens] | None = None
        self._turns: dict[int, Turn] = {}
        self._bound: set[int] = set()
        self._cues: deque[Cues] = deque(maxlen=CUE_STEPS)
        self._floor, self._decided_s, self._voiced_s = Floor(), -math.inf, -math.inf

    def look(self, frame: Frame, lens: Lens) -> None:
        self._view = frame, lens

    def step(self, t_s: float, heard: Sequence[Heard], people: Sequence[Person]) -> Floor:
        self._voiced_s = max([self._voiced_s, *(h.t_s for h in heard if h.speech > SPEECH)])
        self._cues.extend(h.cues for h in heard if h.cues)
        if not heard or self._view is None or t_s - self._decided_s < EVERY_S:
            return self._floor
        last, (frame, lens), before_s, self._decided_s = heard[-1], self._view, self._decided_s, t_s
        video, owners = self._retina.look(frame, people)
        talkers_deg = self._loud(last.talkers_deg) if last.t_s - self._voiced_s < PAUSE_S else []
        bound: set[int] = set()
        if talkers_deg and people:
            self._learn(last, people)
            together = self.synchrony(talkers_deg, video, owners, len(people), lens).max(0)
            bound = {p.id for p, share in zip(people, together, strict=True) if share > IN_TIME}
        # Two groups can fall in step by chance, but seldom twice running.
        self._turns = {
            k: Turn(self._turns[k].start_s if k in self._turns else before_s, self._voiced_s)
            for k in (bound & self._bound) | (self._turns.keys() & (bound | self._bound))
        }
        self._bound = bound
        unclaimed_deg = talkers_deg[0] if talkers_deg and not (bound or self._turns) else None
        self._floor = Floor(self._turns, unclaimed_deg, last.far_end)
        return self._floor

    def _loud(self, talkers_deg: Sequence[float]) -> list[float]:
        """An oscillator is on or off, so a faint bearing, which is mostly an echo, has to be left out."""
        levels = [
            sum(float(w[np.abs(turn_deg(at, a)) < CUE_DEG].sum()) for at, w in self._cues)
            for a in talkers_deg
        ]
        return [
            a
            for a, level in zip(talkers_deg, levels, strict=True)
            if level >= LEAST_SHARE * max(levels)
        ]

    def _off_deg(self, azimuth_deg: float) -> Floats:
        return np.abs(turn_deg(self._nodes_deg, azimuth_deg))

    def _learn(self, heard: Heard, people: Sequence[Person]) -> None:
        """Hebb's rule, while one voice is heard and one pair of lips moves."""
        talking = [p for p in people if (p.lip_motion or 0) > TALKING_LIPS]
        if (
            len(talking) == len(heard.talkers_deg) == 1
            and heard.speech > SURE_SPEECH
            and not heard.far_end
        ):
            sound = np.exp(-0.5 * (self._off_deg(heard.talkers_deg[0]) / (2 * SEGMENT_DEG)) ** 2)
            sight = (round(talking[0].azimuth_deg) + np.arange(-4, 5)) % 360
            self._map[:, sight] += LEARNING_RATE * (sound[:, None] - self._map[:, sight])

    def synchrony(
        self,
        talkers_deg: Sequence[float],
        video: Integers,
        owners: Integers,
        people: int,
        lens: Lens,
    ) -> Floats:
        """Talker x person: how far the one's oscillators fire with the other's face."""
        off_deg = np.array([self._off_deg(a) for a in talkers_deg])
        audio = (off_deg.min(0) < SEGMENT_DEG).astype(int)
        width, height = lens.size
        columns = (lens.direction((c + 0.5) * width / COLUMNS, height / 2) for c in range(COLUMNS))
        links = self._map[:, [round(column.azimuth_deg) % 360 for column in columns]]
        # Group 0 is whatever moves and is no face.
        groups = np.r_[1 + owners[video > 0], 1 + people + off_deg.argmin(0)[audio > 0]]
        count = 1 + people + len(talkers_deg)
        firing = legion.activity(network(video, audio, links), groups, count, self._rng)
        return legion.synchrony(firing[:, 1 + people :], firing[:, 1 : 1 + people])
