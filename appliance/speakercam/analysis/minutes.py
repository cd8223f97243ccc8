"""All that is found in a meeting, gathered tick by tick and written out as plain data."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from speakercam.analysis.behaviour import FAR_END, TICK_S, Behaviour, Expression, Gesture
from speakercam.analysis.conversation import Conversation
from speakercam.analysis.observer import FAR_END_PAUSE_S
from speakercam.analysis.regimes import Structure
from speakercam.analysis.spans import Span, Spans
from speakercam.analysis.turns import Speech, interruptions, turns_and_remarks
from speakercam.fusion.floor import Floor

FORMAT_VERSION = 1
LEAST_PRESENT_S = 3.0  # whoever is seen for less, and says nothing, was passing or a false sighting
LEAST_EPISODE_S = 3.0  # a shorter one is the model wavering between its neighbours
LEAD_S = 0.6  # a response answers whoever was being followed this long before it showed
# A head's track, with the decimals that each column is written to
COLUMNS = {
    "azimuth_deg": 1,
    "elevation_deg": 1,
    "distance_m": 2,
    "yaw_deg": 0,
    "pitch_deg": 0,
    "roll_deg": 0,
}
Json = dict[str, Any]


@dataclass
class _Record:
    """One person's."""

    start_s: float = 0.0
    head: "array[float]" = field(default_factory=lambda: array("f"))
    present: Spans[bool] = field(default_factory=Spans)
    attention: Spans[int | None] = field(default_factory=Spans)
    addressing: Spans[int | None] = field(default_factory=Spans)
    following: Spans[int] = field(default_factory=Spans)
    gestures: Spans[Gesture] = field(default_factory=Spans)
    expressions: Spans[Expression] = field(default_factory=Spans)

    def add(self, t_s: float, person: Behaviour) -> None:
        self.start_s = self.start_s if self.head else t_s
        missed = round((t_s - self.start_s) / TICK_S) * len(COLUMNS) - len(self.head)
        self.head.extend([math.nan] * missed)
        self.head.extend([*person.direction, person.distance_m, *(person.pose or [math.nan] * 3)])
        self.present.mark(t_s, True)
        if person.gesture:
            self.gestures.mark(t_s, person.gesture)
        if person.expression:
            self.expressions.mark(t_s, person.expression)

    def track(self) -> Json:
        table = np.array(self.head, float).reshape(-1, len(COLUMNS))
        columns = {
            name: [None if math.isnan(v) else round(v, digits or None) for v in values.tolist()]
            for (name, digits), values in zip(COLUMNS.items(), table.T, strict=True)
        }
        return {"start_s": round(self.start_s, 2), "step_s": TICK_S, **columns}


def _listed(spans: Iterable[Span[Any]], key: str) -> list[Json]:
    return [{"start_s": start_s, "end_s": end_s, key: value} for start_s, end_s, value in spans]


def _totals(seconds: Mapping[tuple[int, int], float], ids: Collection[int]) -> list[Json]:
    return [
        {"from": a, "to": b, "seconds": round(s, 1)}
        for (a, b), s in sorted(seconds.items())
        if a in ids and b in ids
    ]


class Minutes:
    def __init__(self) -> None:
        self._records: defaultdict[int, _Record] = defaultdict(_Record)
        self._structure = Spans[tuple[Structure, tuple[int, ...]]]()
        self._influence: defaultdict[tuple[int, int], float] = defaultdict(float)
        self._speech: dict[tuple[int, float], float] = {}  # each end, by person and start
        self._far_end_s = (-math.inf, -math.inf)
        self._ignored: set[int] = set()
        self._seconds = 0.0

    def hear(self, t_s: float, floor: Floor, ignored: Iterable[int] = ()) -> None:
        """Every frame's. `ignored` has the faces that have turned out to be no participants."""
        self._speech |= {(k, turn.start_s): turn.voiced_s for k, turn in floor.turns.items()}
        if floor.far_end:
            start_s, end_s = self._far_end_s
            self._far_end_s = start_s if t_s - end_s < FAR_END_PAUSE_S else t_s, t_s
            self._speech[FAR_END, self._far_end_s[0]] = t_s
        self._ignored.update(ignored)

    def add(self, now: Conversation) -> None:
        """Every tick's."""
        t_s, records = now.t_s, self._records
        self._seconds = t_s + TICK_S
        self._structure.mark(t_s, (now.structure, now.members))
        for person in now.people:
            if person.present:
                records[person.id].add(t_s, person)
        for k, target in now.attention.items():
            records[k].attention.mark(t_s, target)
        for k, target in now.addressing.items():
            records[k].addressing.mark(t_s, target)
        for k, target in now.following.items():
            records[k].following.mark(t_s, target)
        for pair in now.influences:
            self._influence[pair] += TICK_S

    def speech(self) -> list[Speech]:
        """In order of time. Nobody overlaps themselves, though a turn's start is put back a little."""
        spans, ends_s = [], dict[int, float]()
        for (k, start_s), end_s in sorted(self._speech.items()):
            span = Span(round(max(start_s, ends_s.get(k, 0.0)), 3), round(end_s, 3), k)
            if span.seconds > 0:
                spans.append(span)
                ends_s[k] = end_s
        return sorted(spans)

    def _participants(self, speech: list[Speech]) -> list[int]:
        stayed = {
            k
            for k, record in self._records.items()
            if record.present.seconds >= min(LEAST_PRESENT_S, self._seconds / 2)
            # A poster counts as a person for its first seconds.
            and not (k in self._ignored and record.present.seconds < self._seconds / 2)
        }
        return sorted(stayed | {span.value for span in speech}, key=lambda k: (k == FAR_END, k))

    def _responses(self, turns: list[Speech], remarks: list[Speech], ids: list[int]) -> list[Json]:
        acts = [(s.start_s, s.value, "reply") for s in turns]
        acts += [(s.start_s, s.value, "remark") for s in remarks]
        acts += [(s.start_s, k, s.value) for k in ids for s in self._records[k].gestures]
        return [
            {"t_s": t_s, "by": k, "to": to, "kind": kind}
            for t_s, k, kind in sorted(acts)
            if (to := self._records[k].following.at(t_s - LEAD_S)) in ids
        ]

    def _episodes(self, ids: list[int]) -> list[Json]:
        episodes: list[Json] = []
        for start_s, end_s, (kind, members) in self._structure:
            what = {"kind": kind, "members": members}
            if not set(members) <= set(ids):
                what = {"kind": "divergence", "members": ()}
            if episodes and (
                end_s - start_s < LEAST_EPISODE_S or what.items() <= episodes[-1].items()
            ):
                episodes[-1]["end_s"] = end_s
            else:
                episodes.append({"start_s": start_s, "end_s": end_s, **what})
        return episodes

    def written(self, title: str, names: Mapping[int, str]) -> Json:
        """The contents of meeting.json, which docs/analysis.md describes."""
        speech = self.speech()
        ids, (turns, remarks) = self._participants(speech), turns_and_remarks(speech)
        attention: defaultdict[tuple[int, int], float] = defaultdict(float)
        for k in ids:
            for span in self._records[k].attention:
                if span.value is not None:
                    attention[k, span.value] += span.seconds
        influence = _totals(self._influence, ids)
        all_influence_s = sum(link["seconds"] for link in influence) or 1
        turn_counts = Counter(turn.value for turn in turns)

        def known(spans: Spans[int | None]) -> list[Span[int | None]]:
            return [s if s.value in (*ids, FAR_END) else s._replace(value=None) for s in spans]

        def described(k: int) -> Json:
            record, own_s = self._records[k], sum(x["seconds"] for x in influence if x["from"] == k)
            return {
                "id": k,
                "name": names.get(k) or ("Far end" if k == FAR_END else f"Person {k}"),
                "present_s": round(record.present.seconds, 1),
                "talk_s": round(sum(span.seconds for span in speech if span.value == k), 1),
                "turns": turn_counts[k],
                "influence": round(own_s / all_influence_s, 3),
                "attention": _listed(known(record.attention), "at"),
                "addressing": _listed(known(record.addressing), "to"),
                "gestures": _listed(record.gestures, "kind"),
                "expressions": _listed(record.expressions, "looks"),
                "head": record.track(),
            }

        return {
            "version": FORMAT_VERSION,
            "title": title,
            "seconds": round(max([self._seconds, *(span.end_s for span in speech)]), 2),
            "people": [described(k) for k in ids],
            "speech": _listed(speech, "by"),
            "turns": _listed(turns, "by"),
            "interruptions": [found._asdict() for found in interruptions(turns)],
            "responses": self._responses(turns, remarks, ids),
            "structure": self._episodes(ids),
            "attention": _totals(attention, (*ids, FAR_END)),
            "influence": influence,
        }
