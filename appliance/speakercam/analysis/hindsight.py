"""For a recording: each tick judged again, knowing what came next.

A dialogue's first turn looks like a monologue until it is answered.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from speakercam.analysis.behaviour import TICK_S
from speakercam.analysis.conversation import Conversation, interpret
from speakercam.analysis.network import Belief, carried
from speakercam.arrays import Floats

LAG_S = 30.0  # the least that is known of what follows; nothing later changes the answer


def _shares(weights: Floats) -> Floats:
    shares: Floats = weights / weights.sum()
    return shares


def _smoothed(beliefs: Sequence[Belief], count: int) -> list[Conversation]:
    """The first `count`, by the backward half of the forward-backward algorithm."""
    results, after = [], None
    for n, belief in reversed(list(enumerate(beliefs))):
        model = belief.regimes
        if after is None:
            later, later_gaze = np.ones_like(belief.regime), np.ones_like(belief.gaze_fit)
        elif after.ids != belief.ids:
            later = carried(later * after.regime_fit, after.ids, belief.ids, 0.0) + 1e-30
            later, later_gaze = model.transition @ later, np.ones_like(belief.gaze_fit)
        else:
            looks = np.tensordot(_shares(after.regime * later), model.looks, 1)
            later = model.transition @ (later * after.regime_fit)
            later_gaze *= after.gaze_fit
            anew = (looks * later_gaze).sum(1, keepdims=True)
            later_gaze = (1 - after.shifts) * later_gaze / anew + after.shifts
        later = _shares(later)
        if n < count:
            regime = _shares(belief.regime * later)
            gaze = np.tensordot(regime, belief.gaze, 1) * later_gaze
            results.append(interpret(belief, regime, gaze))
        after = belief
    return results[::-1]


def with_hindsight(beliefs: Iterable[Belief]) -> Iterator[Conversation]:
    """One for each belief. Only a minute or two is held at a time."""
    lag, held = round(LAG_S / TICK_S), []
    for belief in beliefs:
        held.append(belief)
        if len(held) == 3 * lag:
            yield from _smoothed(held, 2 * lag)
            del held[: 2 * lag]
    yield from _smoothed(held, len(held))
