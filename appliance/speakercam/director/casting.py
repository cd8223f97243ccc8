"""Who is shown: one talker, two, or everyone."""

import math
from collections import deque
from collections.abc import Collection
from typing import NamedTuple

from speakercam.fusion.floor import Floor
from speakercam.settings.schema import DirectorSettings

STILL_TALKING_S = 0.35  # since the voice was last heard
FAR_END_S, UNSURE_S = 1.5, 2.0  # how long these last before the group is shown
CROWD_S = 1.5  # three talkers for this long are a free-for-all
EXCHANGE_S, EXCHANGE_TURNS = 9.0, 3  # this many changes of talker within the time are a dialogue
REPLY_S = 2.0  # a dialogue's other half spoke no longer ago than this
PARTNER_S, DIALOGUE_PARTNER_S = 2.0, 7.0  # silence after which someone leaves a two-shot
# Past this many cuts in the last minute or so, each further one makes the director more patient:
CALM_CUTS, CUT_MEMORY_S = 5.0, 60.0
PATIENT_TURN_S, PATIENT_PARTNER_S = 0.6, 6.0  # with short remarks, and with a silent partner

MOST_TILES, LAST_TALKERS = 12, 3
EVERYONE = ("grid", "planes")  # modes with a tile each


class Cast(NamedTuple):
    ids: frozenset[int]  # empty for the group
    reason: str
    talking: frozenset[int] = frozenset()


def _group(reason: str) -> Cast:
    return Cast(frozenset(), reason)


class Casting:
    def __init__(self) -> None:
        self._cast, self._cut_s = _group("waiting for someone to speak"), -math.inf
        self._spoke_s: dict[int, float] = {}
        self._changes: deque[tuple[float, int]] = deque(maxlen=EXCHANGE_TURNS)
        self._since_s: dict[str, float] = {}
        self._cuts = self._patience = 0.0
        self._far_end_s, self._mode = -math.inf, "speaker"

    def step(
        self,
        t_s: float,
        floor: Floor,
        present: Collection[int],
        settings: DirectorSettings,
        dialogue: Collection[int] = (),
    ) -> Cast:
        """`dialogue` is the pair that the conversation model finds talking with each other."""
        cuts = self._cuts * math.exp((self._cut_s - t_s) / CUT_MEMORY_S)
        self._patience = max(cuts - CALM_CUTS, 0)
        least_s = settings.least_turn_s + PATIENT_TURN_S * self._patience
        turns = {
            k: turn
            for k, turn in floor.turns.items()
            if k in present
            and turn.voiced_s - turn.start_s
            >= (settings.least_turn_s if k in self._cast.ids else least_s)
        }
        self._spoke_s = {k: s for k, s in self._spoke_s.items() if k in present}
        self._spoke_s |= {k: turn.voiced_s for k, turn in turns.items()}
        talking = [k for k, turn in turns.items() if t_s - turn.voiced_s < STILL_TALKING_S]
        talking.sort(key=lambda k: turns[k].start_s)
        if talking and (not self._changes or self._changes[-1][1] not in talking):
            self._changes.append((t_s, talking[-1]))
        wanted = self._wanted(t_s, floor, talking, settings)
        if talking and set(talking) <= set(dialogue) <= set(present):
            wanted = Cast(frozenset(dialogue), "a dialogue")
        if settings.mode == "strip":
            last = sorted(self._spoke_s, key=self._spoke_s.__getitem__)[-LAST_TALKERS:]
            wanted = Cast(frozenset(last), "the last talkers") if last else wanted
        elif settings.mode == "presenter":
            wanted = self._presenter(present, talking)
        elif settings.mode not in ("speaker", "inset"):
            ids = sorted(present)[:MOST_TILES] if settings.mode in EVERYONE else ()
            wanted = Cast(frozenset(ids), f"{settings.mode} mode")
        if settings.mode != self._mode:  # a person asked for it, so it does not wait
            self._mode, self._cut_s = settings.mode, -math.inf
        if wanted.ids == self._cast.ids:
            self._cast = wanted
        elif t_s - self._cut_s >= settings.hold_s or not self._cast.ids <= set(present):
            self._cast, self._cut_s, self._cuts = wanted, t_s, cuts + 1
        return self._cast._replace(talking=frozenset(turns))

    def _presenter(self, present: Collection[int], talking: list[int]) -> Cast:
        """The first to speak keeps the camera, through questions, for as long as they are seen."""
        if len(self._cast.ids) == 1 and self._cast.ids <= set(present):
            return Cast(self._cast.ids, "the presenter")
        return Cast(
            frozenset(talking[:1]), "the presenter" if talking else "waiting for a presenter"
        )

    def _lasted_s(self, what: str, holds: bool, t_s: float) -> float:
        if not holds:
            self._since_s.pop(what, None)
            return 0.0
        return t_s - self._since_s.setdefault(what, t_s)

    def _wanted(
        self, t_s: float, floor: Floor, talking: list[int], settings: DirectorSettings
    ) -> Cast:
        self._far_end_s = t_s if floor.far_end else self._far_end_s
        far_end_s = self._lasted_s("far end", t_s - self._far_end_s < 0.5 and not talking, t_s)
        unsure_s = self._lasted_s("unsure", floor.unclaimed_deg is not None and not talking, t_s)
        if self._lasted_s("crowd", len(floor.turns) > 2, t_s) > CROWD_S:
            return _group("several people are talking")
        if talking:
            return self._with_talkers(t_s, talking)
        if far_end_s > FAR_END_S:
            return _group("the far end is talking")
        if unsure_s > UNSURE_S:
            return _group("a voice from where nobody is seen")
        if not self._cast.ids <= self._spoke_s.keys():
            return _group("the talker is out of sight")
        if self._cast.ids and t_s - max(self._spoke_s.values()) > settings.quiet_s:
            return _group("nobody is talking")
        return self._cast if len(self._cast.ids) <= 2 else _group("nobody is talking")

    def _with_talkers(self, t_s: float, talking: list[int]) -> Cast:
        shown = self._cast.ids
        if len(talking) > 1:
            pair = shown if len(shown) == 2 and shown <= set(talking) else frozenset(talking[-2:])
            return Cast(pair, "two are talking at once")
        (talker,) = talking
        exchange = frozenset(k for since_s, k in self._changes if t_s - since_s < EXCHANGE_S)
        quick = len(self._changes) == EXCHANGE_TURNS and t_s - self._changes[0][0] < EXCHANGE_S

        def silent_s(pair: frozenset[int]) -> float:
            return max(t_s - self._spoke_s.get(k, -math.inf) for k in pair)

        if quick and len(exchange) == 2 and talker in exchange and silent_s(exchange) < REPLY_S:
            return Cast(exchange, "a dialogue")
        if len(shown) == 2 and talker in shown:
            stay_s = DIALOGUE_PARTNER_S if self._cast.reason == "a dialogue" else PARTNER_S
            if silent_s(shown) < stay_s + PATIENT_PARTNER_S * self._patience:
                return self._cast
        last = max(shown, key=lambda k: self._spoke_s.get(k, -math.inf), default=talker)
        if (
            self._patience > 0.5
            and shown
            and talker not in shown
            and silent_s(frozenset([last])) < REPLY_S
        ):
            return Cast(frozenset([last, talker]), "a lively exchange")
        return Cast(frozenset([talker]), f"person {talker} is talking")
