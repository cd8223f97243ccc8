"""The default fusion: whose voice it is, weighed over time, and when their turn starts and ends."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from speakercam.fusion.floor import Floor, Turn
from speakercam.fusion.likelihood import bearing_fit, lips_log_odds
from speakercam.fusion.who import Who
from speakercam.hearing.frames import STEP_S
from speakercam.hearing.heard import Cues, Heard
from speakercam.hearing.shape import ArrayShape
from speakercam.people import Person

START_SPEECH, GO_ON_SPEECH = 0.5, 0.4  # probabilities of speech
START_STEPS = 3  # a knock can pass for speech, but not for this long
LIPS_HELP = 0.5  # scales both while the likely talker's lips plainly move
START_CHANCE, GO_ON_CHANCE = 0.6, 0.3  # that the voice is this person's
PAUSE_S = 0.45  # the longest gap within a turn
PAUSE_FORGETS = 0.08  # a step
START_FIT = 0.15  # moving lips alone start no turn: sound must come from there
UNCLAIMED_S = 0.4
LEAST_CUE = 0.05
GOES_ON = 0.1  # log-odds a step that a talker whose lips still move is still talking


class EvidenceFusion:
    def __init__(self, array: ArrayShape) -> None:
        self._array, self._who = array, Who(())
        self._turns: dict[int, Turn] = {}
        self._near: dict[int, float] = {}  # how well recent sound fits each person
        self._likely_s: dict[int, float] = {}  # since when the voice may have been theirs
        self._voiced_s = self._claimed_s = -math.inf
        self._floor, self._speech = Floor(), deque([0.0], START_STEPS)

    def step(self, t_s: float, heard: Sequence[Heard], people: Sequence[Person]) -> Floor:
        if not heard:
            return self._floor
        ids = tuple(p.id for p in people)
        if ids != self._who.ids:
            self._who = Who(ids, self._who)
        for moment in heard:
            self._hear(moment, people)
        last = heard[-1]
        unclaimed = last.talkers_deg and last.t_s - self._claimed_s > UNCLAIMED_S
        self._floor = Floor(self._turns, last.talkers_deg[0] if unclaimed else None, last.far_end)
        return self._floor

    def _hear(self, heard: Heard, people: Sequence[Person]) -> None:
        t_s, who = heard.t_s, self._who
        azimuths_deg, weights = heard.cues or Cues(np.zeros(1), np.zeros(1))
        lips = np.array([lips_log_odds(p) for p in people])
        fit = bearing_fit(azimuths_deg, people, self._array)
        near = (fit @ weights).tolist()
        self._near = {
            k: max(0.9 * self._near.get(k, 0), n * min(4 * heard.speech, 1))
            for k, n in zip(who.ids, near, strict=True)
        }
        self._speech.append(heard.speech)
        speech, needed = heard.speech, GO_ON_SPEECH
        if after_pause := t_s - self._voiced_s >= PAUSE_S:
            speech, needed = min(self._speech), START_SPEECH
        helped = np.array([k in self._turns for k in who.ids], bool) & (lips > 0)
        voiced = speech > needed * (LIPS_HELP if helped.any() else 1) and (
            weights.sum() > LEAST_CUE or not heard.far_end
        )
        if voiced:
            self._voiced_s = t_s
        else:
            who.forget(min(PAUSE_FORGETS * (t_s - self._voiced_s) / 0.3, 0.2))
        gate = min(heard.speech / GO_ON_SPEECH, 1)
        lips += GOES_ON * helped
        who.hear(fit, weights * gate, lips * gate)
        if who.unseen < 0.5 or t_s - self._voiced_s > PAUSE_S:
            self._claimed_s = t_s
        self._take_turns(
            t_s, voiced, t_s - STEP_S * (START_STEPS if after_pause else 1), helped.tolist()
        )

    def _take_turns(self, t_s: float, voiced: bool, onset_s: float, helped: list[bool]) -> None:
        turns, likely_s = {}, {}
        for k, chance, lips_go_on in zip(self._who.ids, self._who.talking, helped, strict=True):
            turn = self._turns.get(k)
            if chance > 0.15 and t_s - self._voiced_s < 0.2:
                likely_s[k] = self._likely_s.get(k, onset_s)
            starts = chance > START_CHANCE and self._near[k] > START_FIT
            if voiced and (chance > GO_ON_CHANCE if turn else starts):
                turns[k] = Turn(turn.start_s if turn else likely_s[k], t_s)
            elif turn and t_s - turn.voiced_s < PAUSE_S and (lips_go_on or not voiced):
                turns[k] = turn
        self._turns, self._likely_s = turns, likely_s
