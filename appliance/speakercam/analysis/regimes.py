"""The states that a conversation can be in, and what people do in each.

People are counted from 0, which is the far end. A look at oneself stands for a look at nobody.
"""

from functools import cache
from itertools import permutations
from typing import Literal, NamedTuple

import numpy as np

from speakercam.analysis.behaviour import TICK_S
from speakercam.arrays import Floats

Structure = Literal["monologue", "dialogue", "divergence"]


class Regime(NamedTuple):
    """Divergence has three forms: `open` (short turns all round), `lull` and `babble`."""

    kind: Literal["monologue", "dialogue", "open", "lull", "babble"]
    holder: int | None = None  # of the floor
    partner: int | None = None  # who has the next turn of a dialogue

    @property
    def structure(self) -> Structure:
        return self.kind if self.kind in ("monologue", "dialogue") else "divergence"

    @property
    def members(self) -> frozenset[int]:
        both = (self.holder, self.partner) if self.structure != "divergence" else ()
        return frozenset(k for k in both if k is not None)


class Role(NamedTuple):
    pause_s: float  # the mean time until this person next speaks
    spurt_s: float  # and until they stop
    gesture_s: float  # and until they nod or shake their head
    # Shares of their looks; the rest go to anyone.
    at_nobody: float
    at_holder: float = 0.0
    at_partner: float = 0.0


ROLES = {
    ("monologue", "holder"): Role(1.8, 5, 30, 0.28),
    ("monologue", "other"): Role(30, 0.8, 18, 0.17, 0.68),
    ("dialogue", "holder"): Role(1.2, 4, 30, 0.25, at_partner=0.6),
    ("dialogue", "partner"): Role(8, 0.9, 8, 0.14, 0.78),
    ("dialogue", "other"): Role(70, 0.8, 35, 0.18, 0.5, 0.2),
    ("open", "holder"): Role(0.8, 2.5, 30, 0.3),
    ("open", "other"): Role(22, 1, 30, 0.22, 0.55),
    ("lull", "other"): Role(40, 0.8, 60, 0.55),
    ("babble", "other"): Role(3.5, 2.5, 20, 0.3),
}
FAR_END_SHARE = 0.3  # of the chances to take part that someone in the room has


def _change(old: Regime, new: Regime) -> tuple[str, float]:
    """The kind of change, and the mean time until any change of that kind."""
    if old.structure == new.structure == "divergence":
        return ("next turn", 3.5) if old.kind == new.kind else (new.kind, 10)
    if old.structure == "divergence":
        return new.kind, 90 if new.kind == "dialogue" else 50
    if new.structure == "divergence":
        return new.kind, 250
    if old.members == new.members:
        return "reply", 4
    rarer = 2 if new.kind == "dialogue" else 1  # or any two turns in a row would pass for one
    if old.members & new.members:
        return f"{new.kind} with them", 95 * rarer
    return new.kind, 130 * rarer


class Regimes:
    """All those of a number of people, as the tables of the network."""

    def __init__(self, count: int) -> None:
        self.all = [Regime("lull"), Regime("babble")]
        self.all += [Regime("open", k) for k in range(count)]
        self.all += [Regime("monologue", k) for k in range(count)]
        self.all += [Regime("dialogue", *pair) for pair in permutations(range(count), 2)]
        self.transition = np.array([self._next(regime) for regime in self.all])
        roles = [[self._role(regime, k) for k in range(count)] for regime in self.all]
        starts, stops, gestures = TICK_S / np.array(roles)[..., :3].transpose(2, 1, 0)
        starts[0, :] *= np.where([0 in (r.holder, r.partner) for r in self.all], 1, FAR_END_SHARE)
        # Log-chances by [was speaking][is speaking][person][regime], and [begins one][person][regime]
        self.speech = np.log([[1 - starts, starts], [stops, 1 - stops]])
        self.gesture = np.log([1 - gestures, gestures])
        self.looks = np.array(  # regime x looker x target
            [
                [self._looks(regime, k, role, count) for k, role in enumerate(row)]
                for regime, row in zip(self.all, roles, strict=True)
            ]
        )
        self.structures = list(dict.fromkeys((r.structure, r.members) for r in self.all))
        self.belongs = np.array(
            [[(r.structure, r.members) == s for r in self.all] for s in self.structures], float
        )

    def _next(self, old: Regime) -> Floats:
        changes = [_change(old, new) for new in self.all]
        weights = [
            0
            if new == old
            else FAR_END_SHARE
            if 0 in {new.holder, new.partner} - old.members
            else 1
            for new in self.all
        ]
        totals = dict.fromkeys(changes, 0.0)
        for change, weight in zip(changes, weights, strict=True):
            totals[change] += weight
        chances = np.array(
            [w * TICK_S / c[1] / max(totals[c], 1) for c, w in zip(changes, weights, strict=True)]
        )
        chances[self.all.index(old)] = 1 - chances.sum()
        return chances

    @staticmethod
    def _role(regime: Regime, k: int) -> Role:
        part = "holder" if k == regime.holder else "partner" if k == regime.partner else "other"
        return ROLES[regime.kind, part]

    @staticmethod
    def _looks(regime: Regime, k: int, role: Role, count: int) -> Floats:
        anyone = 1 - role.at_nobody - role.at_holder - role.at_partner
        looks = np.full(count, anyone / max(count - 1, 1))
        looks[k] = role.at_nobody
        for target, share in ((regime.holder, role.at_holder), (regime.partner, role.at_partner)):
            if target is not None:
                looks[target] += share
        shares: Floats = looks / looks.sum()
        return shares


regimes_of = cache(Regimes)
