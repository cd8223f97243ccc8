"""Turns as a hidden Markov model with a minimum duration.

Each seat has a chain of states: silent, then one for each step that a turn must last. Overlap is
any joint state with two chains past silence. Chains do not constrain each other, so the best joint
path is each chain's own, and any number may talk at once.
"""

import math
from typing import NamedTuple


class _Ended(NamedTuple):
    start_s: float
    end_s: float
    before: "_Ended | None"


class _Path(NamedTuple):
    score: float
    start_s: float = 0.0  # of the turn under way
    ended: _Ended | None = None


class TurnChain:
    """Viterbi's search, by passing the best path on from each state."""

    def __init__(self, least_steps: int, change_cost: float, remembers: bool = False) -> None:
        self._cost, self._remembers = change_cost, remembers
        self._silent, self._talking = _Path(0.0), [_Path(-math.inf)] * least_steps

    def step(self, t_s: float, odds: float) -> None:
        """`odds` are the log-odds of a turn in the step that starts at `t_s`."""
        silent, (*young, grown) = self._silent, self._talking
        if grown.score - self._cost > silent.score:
            ended = _Ended(grown.start_s, t_s, grown.ended) if self._remembers else None
            self._silent = _Path(grown.score - self._cost, ended=ended)
        paths = [_Path(silent.score - self._cost, t_s, silent.ended), *young]
        if grown.score > paths[-1].score:
            paths[-1] = grown
        self._talking = [_Path(score + odds, start_s, ended) for score, start_s, ended in paths]

    @property
    def start_s(self) -> float | None:
        """The causal answer: when the turn now under way began, if one is."""
        grown = self._talking[-1]
        return grown.start_s if grown.score - self._cost / 2 > self._silent.score else None

    def turns(self, end_s: float) -> list[tuple[float, float]]:
        """The answer in hindsight: every turn on the best path."""
        grown, ended, turns = self._talking[-1], self._silent.ended, []
        if self.start_s is not None:
            ended = _Ended(grown.start_s, end_s, grown.ended)
        while ended:
            turns.append((ended.start_s, ended.end_s))
            ended = ended.before
        return turns[::-1]
