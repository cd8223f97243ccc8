"""The small recurrent network that tells from clues who is talking. See models/talk.md."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from speakercam.arrays import Floats
from speakercam.fusion.clues import CLUES, VOICE_LAG_S, describe, ear_of
from speakercam.hearing.frames import FRAMES_PER_STEP, HOP_S, STEP_S
from speakercam.hearing.heard import Heard
from speakercam.hearing.shape import ArrayShape
from speakercam.model_files import model_file
from speakercam.people import Jaw

HIDDEN, SYNC = 32, 3
HINDSIGHT_STEPS = 6
HINDSIGHT_S = HINDSIGHT_STEPS * STEP_S
STALE_S = 0.3
UNHEARD_ODDS = -6.0


class Candidate(NamedTuple):
    bearing_deg: float  # as the array hears it
    distance_m: float = 0.0  # 0 if unknown
    speed_deg_per_s: float = 0.0
    jaws: Sequence[Jaw] = ()


class Odds(NamedTuple):
    """Each is a logarithm."""

    speaking: float  # holds a turn, which outlasts the gaps between words
    voiced: float  # is making a sound at this moment
    spoke: float  # held a turn HINDSIGHT_S ago


class TalkNet:
    def __init__(self, array: ArrayShape) -> None:
        self._array = array
        self._weights = {
            k: w.T.copy() for k, w in load_file(model_file("talk.safetensors")).items()
        }
        self._memory: dict[int, Floats] = {}
        self._loudness: deque[float] = deque(maxlen=round(1 / HOP_S))

    def step(self, heard: Heard, candidates: Mapping[int, Candidate]) -> dict[int, Odds]:
        cues, detail, count = heard.cues, heard.detail, len(candidates)
        self._loudness.extend(detail.loudness.tolist() if detail else [0.0] * FRAMES_PER_STEP)
        if not (cues and detail and count):
            return dict.fromkeys(candidates, Odds(*[UNHEARD_ODDS] * 3))
        people = np.array([(*c[:3], *self._lips(heard.t_s, c.jaws)) for c in candidates.values()])
        blank = np.zeros(2 * HIDDEN + SYNC, np.float32)
        memory = np.array([self._memory.get(k, blank) for k in candidates])
        clues, links = np.empty((count, CLUES), np.float32), np.empty((3, count, count), np.float32)
        common = detail.odds, max(detail.loudness.tolist()), float(heard.far_end)
        ear, sync = ear_of(self._array, cues.azimuths_deg), memory[:, 2 * HIDDEN :]
        describe(ear, detail.votes, detail.beams, common, people, sync, clues, links)
        odds = self.forward(clues, links, memory)
        self._memory = dict(zip(candidates, memory, strict=True))
        return {k: Odds(*row) for k, row in zip(candidates, odds.tolist(), strict=True)}

    def forward(self, clues: Floats, links: Floats, memory: Floats) -> Floats:
        """Each person weighs their own clues, hears from the others, and weighs again."""
        own = self._recur("own", np.maximum(self._dense("read", clues), 0), memory[:, :HIDDEN])
        told = links @ np.maximum(self._dense("tell", own), 0)
        both = np.maximum(self._dense("join", np.concatenate([own, *told], 1)), 0)
        return self._dense("answer", self._recur("all", both, memory[:, HIDDEN : 2 * HIDDEN]))

    def _dense(self, layer: str, x: Floats, part: str = "") -> Floats:
        y: Floats = (
            x @ self._weights[f"{layer}.weight{part}"] + self._weights[f"{layer}.bias{part}"]
        )
        return y

    def _recur(self, layer: str, x: Floats, hidden: Floats) -> Floats:
        """One step of a gated recurrent unit, in place."""
        new, old = self._dense(layer, x, "_ih_l0"), self._dense(layer, hidden, "_hh_l0")
        gates = 0.5 + 0.5 * np.tanh((new + old)[:, : 2 * HIDDEN] / 2)
        offer = np.tanh(new[:, 2 * HIDDEN :] + gates[:, :HIDDEN] * old[:, 2 * HIDDEN :])
        hidden[:] = offer + gates[:, HIDDEN:] * (hidden - offer)
        return hidden

    def _lips(self, t_s: float, jaws: Sequence[Jaw]) -> tuple[float, ...]:
        """The newest movement whose sound has been heard, and how the loudness rose meanwhile."""
        for jaw in reversed(jaws):
            if VOICE_LAG_S <= t_s - jaw.end_s < STALE_S:
                start, end = (self._loudness_ago(t_s - at_s - VOICE_LAG_S) for at_s in jaw[:2])
                return 1.0, jaw.activity, jaw.head, jaw.drop, end - start
        return (0.0,) * 5

    def _loudness_ago(self, ago_s: float) -> float:
        return self._loudness[-min(max(round(ago_s / HOP_S), 1), len(self._loudness))]
