"""The default fusion: a small network weighs sound and lips, and a chain of states makes turns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from speakercam.angles import apart_deg
from speakercam.fusion.floor import Floor, Turn
from speakercam.fusion.talk_net import Candidate, Odds, TalkNet
from speakercam.fusion.turn_chain import TurnChain
from speakercam.hearing.frames import STEP_S
from speakercam.hearing.heard import Heard
from speakercam.hearing.shape import ArrayShape
from speakercam.people import Person

LEAST_STEPS, CHANGE_COST = 1, 1.0
START_BIAS, GO_ON_BIAS = -0.7, 0.3  # added to the log-odds of speaking
SURE_ODDS = 2.0  # a turn that never reaches it does not grow, and so earns no shot
VOICED_ODDS = 1.0  # below it, another's voice may pass for the tail of a brief remark
STIRRING_ODDS = -2.0  # from which a turn that comes of it is timed
UNCLAIMED_S = 0.4
CLAIM_DEG = 45.0  # a ring also hears a voice faintly from straight opposite


@dataclass
class _Talker:
    chain: TurnChain = field(default_factory=lambda: TurnChain(LEAST_STEPS, CHANGE_COST))
    stirred_s: float = math.inf
    turn: Turn | None = None
    sure: bool = False

    def hear(self, t_s: float, odds: Odds) -> None:
        self.chain.step(t_s - STEP_S, odds.speaking + (GO_ON_BIAS if self.turn else START_BIAS))
        stirs = odds.speaking > STIRRING_ODDS
        self.stirred_s = min(self.stirred_s, t_s - STEP_S) if stirs else math.inf
        self.sure |= odds.speaking > SURE_ODDS
        if (start_s := self.chain.start_s) is None:
            self.turn, self.sure = None, False
        elif not self.turn:
            self.turn = Turn(start_s := min(start_s, self.stirred_s), start_s)
        elif self.sure and odds.voiced > VOICED_ODDS:
            self.turn = Turn(self.turn.start_s, t_s)


class LearnedFusion:
    def __init__(self, array: ArrayShape) -> None:
        self._array, self._net = array, TalkNet(array)
        self._talkers: dict[int, _Talker] = {}
        self._floor, self._claimed_s = Floor(), -math.inf

    def step(self, t_s: float, heard: Sequence[Heard], people: Sequence[Person]) -> Floor:
        if not heard:
            return self._floor
        candidates = {
            p.id: Candidate(self._array.bearing_deg(p), p.distance_m, p.speed_deg_per_s, p.jaws)
            for p in people
        }
        self._talkers = talkers = {k: self._talkers.get(k) or _Talker() for k in candidates}
        for last in heard:
            for k, odds in self._net.step(last, candidates).items():
                talkers[k].hear(last.t_s, odds)
            if not last.talkers_deg or any(
                t.turn or apart_deg(candidates[k].bearing_deg, last.talkers_deg[0]) < CLAIM_DEG
                for k, t in talkers.items()
                if t.stirred_s < math.inf
            ):
                self._claimed_s = last.t_s
        turns = {k: talker.turn for k, talker in talkers.items() if talker.turn}
        unclaimed_deg = last.talkers_deg[0] if last.t_s - self._claimed_s > UNCLAIMED_S else None
        self._floor = Floor(turns, unclaimed_deg, last.far_end)
        return self._floor
