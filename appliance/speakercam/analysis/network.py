"""The dynamic Bayesian network of a conversation.

    regime[t-1] -> regime[t] -> each person's speech[t] and gesture[t]
                       |
      gaze[t-1] ->  gaze[t] -> head pose[t]

The regime and every gaze are hidden. Filtering keeps each person's gaze conditional on the regime,
and independent of the others' (Boyen and Koller's projection), so cost is polynomial in the people.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speakercam.analysis.behaviour import FAR_END, TICK_S, Behaviour
from speakercam.analysis.gaze import Habit
from speakercam.analysis.regimes import Regime, Regimes, regimes_of
from speakercam.arrays import Floats
from speakercam.lens import AHEAD

STILL_LOOK_S = 3.0  # the mean length of a look while the head is still
TURN_DEG = 14.0  # a head that moves this far in a tick has most likely begun another
GAZE_WEIGHT = 0.5  # people look alike, and stare for longer than the model allows
POSE_WEIGHT = 0.3  # successive readings share most of their error


@dataclass(frozen=True, slots=True)
class Belief:
    """One tick's, with what a pass back in time needs."""

    t_s: float
    people: tuple[Behaviour, ...]  # the far end first
    regime: Floats
    gaze: Floats  # regime x looker x target
    regime_fit: Floats  # the likelihood of this tick's behaviour
    gaze_fit: Floats  # looker x target
    shifts: Floats  # looker x 1: the chance that a new look began

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(person.id for person in self.people)

    @property
    def regimes(self) -> Regimes:
        return regimes_of(len(self.people))


def carried(values: Floats, old: Sequence[int], new: Sequence[int], missing: float) -> Floats:
    """A value for each regime of the `old` ids, laid out for the `new` ones."""

    def named(ids: Sequence[int]) -> list[Regime]:
        return [
            Regime(kind, *(k if k is None else ids[k] for k in who))
            for kind, *who in regimes_of(len(ids)).all
        ]

    known = dict(zip(named(old), values.tolist(), strict=True))
    return np.array([known.get(regime, missing) for regime in named(new)])


def _shift(now: Behaviour, before: Behaviour) -> float:
    moved_deg = 0.0
    if now.pose and before.pose and not now.gesture:
        moved_deg = float(np.hypot(*np.subtract(now.pose[:2], before.pose[:2])))
    return min(TICK_S / STILL_LOOK_S + 0.5 * (moved_deg / TURN_DEG) ** 2, 0.7)


class Network:
    def __init__(self) -> None:
        self._last: Belief | None = None
        self._habits: dict[int, Habit] = {}

    def step(self, t_s: float, behaviours: Sequence[Behaviour], far_end: bool) -> Belief:
        """Call it once a tick."""
        people = (Behaviour(FAR_END, AHEAD, 0.0, speaking=far_end), *behaviours)
        model, everyone = regimes_of(len(people)), np.arange(len(people))
        was = {person.id: person for person in self._last.people} if self._last else {}
        before = [was.get(person.id, person) for person in people]
        shifts = np.array([[_shift(now, then)] for now, then in zip(people, before, strict=True)])

        regime, gaze = self._resumed(tuple(person.id for person in people))
        flow = model.transition.T * regime
        regime = flow.sum(1)
        gaze = (flow / regime[:, None] @ gaze.reshape(len(regime), -1)).reshape(gaze.shape)
        gaze += shifts * (model.looks - gaze)

        expected = np.tensordot(regime, model.looks, 1)
        fits = [self._habits[p.id].fit(people, k, expected[k]) for k, p in enumerate(people)]
        gaze_fit = np.array(fits) ** POSE_WEIGHT
        gaze *= gaze_fit
        seen = gaze.sum(2, keepdims=True)
        spoke, speaks = ([int(p.speaking) for p in group] for group in (before, people))
        begins = [
            int(bool(p.gesture) and not b.gesture) for p, b in zip(people, before, strict=True)
        ]
        acts = model.speech[spoke, speaks, everyone] + model.gesture[begins, everyone]
        regime_fit = seen.prod(1).ravel() ** GAZE_WEIGHT * np.exp(acts.sum(0))
        regime *= regime_fit
        self._last = Belief(
            t_s, people, regime / regime.sum(), gaze / seen, regime_fit, gaze_fit, shifts
        )
        return self._last

    def _resumed(self, ids: tuple[int, ...]) -> tuple[Floats, Floats]:
        """The last belief, allowing for those who have come or gone."""
        last, model = self._last, regimes_of(len(ids))
        if last and last.ids == ids:
            return last.regime, last.gaze
        self._habits = {k: self._habits.get(k) or Habit() for k in ids}
        if last:
            regime = carried(last.regime, last.ids, ids, 0.0) + 1e-6
        else:
            regime = np.array([1.0 if r.kind == "lull" else 0.02 for r in model.all])
        return regime / regime.sum(), model.looks
