"""The state of the talk at one time, read from the network's belief."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from speakercam.analysis.behaviour import FAR_END, Behaviour
from speakercam.analysis.network import Belief
from speakercam.analysis.regimes import Structure
from speakercam.arrays import Floats


@dataclass(frozen=True, slots=True)
class Conversation:
    """People are named by id, and the far end, or the camera, by FAR_END."""

    t_s: float = 0.0
    people: tuple[Behaviour, ...] = ()
    structure: Structure = "divergence"
    members: tuple[int, ...] = ()  # the one who holds a monologue, or the two in a dialogue
    # Whom each looks at, or None for nobody. A face that cannot be read has no entry.
    attention: Mapping[int, int | None] = field(default_factory=dict)
    # Whom each talker speaks to, or None for the room.
    addressing: Mapping[int, int | None] = field(default_factory=dict)
    # Whom a nod or a word from each person would answer now, if anyone.
    following: Mapping[int, int] = field(default_factory=dict)
    dialogue: tuple[int, int] | None = None  # two in the room who surely have one: for the director

    @property
    def influences(self) -> list[tuple[int, int]]:
        """Each (source, listener): attention to a monologue, or to one's partner in a dialogue."""
        return [
            (target, k)
            for k, target in self.attention.items()
            if target in self.members and (self.structure == "monologue" or k in self.members)
        ]


def interpret(belief: Belief, regime: Floats, gaze: Floats) -> Conversation:
    """`regime` has each regime's chance, and `gaze` each looker's chance of each target."""
    model, ids, people = belief.regimes, belief.ids, belief.people
    likeliest = int((model.belongs @ regime).argmax())
    structure, members = model.structures[likeliest]
    holder = model.all[int((model.belongs[likeliest] * regime).argmax())].holder
    attention = {
        ids[k]: None if target == k else ids[target]
        for k, target in enumerate(gaze.argmax(1).tolist())
        if people[k].pose
    }
    talkers = {p.id for p in people if p.speaking}
    addressing, following = {}, {}
    for k, person in enumerate(people):
        looked_at = attention.get(person.id)
        if structure == "divergence":
            to = None if looked_at == FAR_END and FAR_END not in talkers else looked_at
            answers = to if to in talkers else None
        elif k in members:
            to = answers = next((ids[other] for other in members - {k}), None)
        else:
            to = answers = None if holder is None else ids[holder]
        if person.speaking:
            addressing[person.id] = to
        if answers is not None:
            following[person.id] = answers
    named = tuple(sorted(ids[k] for k in members))
    return Conversation(belief.t_s, people[1:], structure, named, attention, addressing, following)


def as_it_stands(belief: Belief) -> Conversation:
    return interpret(belief, belief.regime, np.tensordot(belief.regime, belief.gaze, 1))
