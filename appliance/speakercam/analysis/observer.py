"""The analysis as a whole: frames and who is speaking in, the state of the talk out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from speakercam.analysis.behaviour import FAR_END, TICK_S
from speakercam.analysis.conversation import Conversation, as_it_stands
from speakercam.analysis.heads import Heads, InView, NewLooks
from speakercam.analysis.network import Belief, Network
from speakercam.frame import Frame
from speakercam.fusion.floor import Floor
from speakercam.people import Person
from speakercam.settings.schema import Settings
from speakercam.worker import ReplayWorker, Worker

MOST_GAP_S = 5.0  # after longer without a frame, it is another conversation
FAR_END_PAUSE_S = 0.45  # the longest gap within its turn
BEGIN_CHANCE, GO_ON_CHANCE = 0.8, 0.35  # of a dialogue, for the director: a cut must not flicker
TOOK_PART_S, SAID_S = 15.0, 0.8  # both have spoken so lately, and for so long: more than an "mm"


class Observer:
    """It has no clock. The work is done on `worker`; by default, at once."""

    def __init__(
        self,
        settings: Settings,
        worker: Worker[Conversation] | None = None,
        looks: NewLooks | None = None,
    ) -> None:
        self._worker = worker or ReplayWorker[Conversation](0.0)
        self._heads, self._network = Heads(settings.analysis, looks), Network()
        self._conversation = Conversation()
        self._due_s = self._far_end_s = -math.inf
        self._said_s: dict[int, float] = {}

    def step(self, frame: Frame, people: Sequence[Person], floor: Floor) -> Conversation:
        """The talk as last judged. Frames that come while the worker is busy are passed over."""
        self._conversation = self._worker.collect(frame.t_s) or self._conversation
        if not self._worker.busy:
            self._worker.start(frame.t_s, partial(self._judge, frame, people, floor))
        return self._conversation

    def _judge(self, frame: Frame, people: Sequence[Person], floor: Floor) -> Conversation:
        beliefs = self.observe(frame.t_s, [InView(frame, person) for person in people], floor)
        if not beliefs:
            return self._conversation
        self._said_s = {k: s for k, s in self._said_s.items() if frame.t_s - s < TOOK_PART_S}
        self._said_s |= {k: end for k, (at, end) in floor.turns.items() if end - at >= SAID_S}
        return replace(as_it_stands(beliefs[-1]), dialogue=self._dialogue(beliefs[-1]))

    def observe(self, t_s: float, in_view: Sequence[InView], floor: Floor) -> list[Belief]:
        """The belief at each tick that has come due. People may be in different cameras' frames."""
        self._heads.step(t_s, in_view, floor.turns)
        self._far_end_s = t_s if floor.far_end else self._far_end_s
        if abs(t_s - self._due_s) > MOST_GAP_S:
            self._network, self._due_s = Network(), t_s
        beliefs = []
        while self._due_s <= t_s + 1e-6:
            far_end = t_s - self._far_end_s < FAR_END_PAUSE_S
            beliefs.append(self._network.step(self._due_s, self._heads.behaviours(), far_end))
            self._due_s += TICK_S
        return beliefs

    def _dialogue(self, belief: Belief) -> tuple[int, int] | None:
        model, ids = belief.regimes, belief.ids
        able = {p.id for p in belief.people if p.present} & self._said_s.keys() - {FAR_END}
        chances = {}
        for (_, members), chance in zip(
            model.structures, model.belongs @ belief.regime, strict=True
        ):
            if len(pair := sorted(ids[k] for k in members if ids[k] in able)) == 2:
                chances[pair[0], pair[1]] = chance
        held = self._conversation.dialogue
        if held and chances.get(held, 0) > GO_ON_CHANCE:
            return held
        return next((pair for pair, chance in chances.items() if chance > BEGIN_CHANCE), None)
