"""From who spoke when to turns, short responses and interruptions."""

from bisect import bisect
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from speakercam.analysis.spans import Span
from speakercam.pauses import joined

PAUSE_S = 1.5  # the longest within a turn
SHORT_S = 1.2  # "mm-hm", "right": less speech than this is no turn
UNDER_WAY_S = 1.0  # those who begin closer together than this have merely collided
LEAST_OVERLAP_S = 0.5  # less is ordinary turn-taking

Speech = Span[int]  # whose


class Interruption(NamedTuple):
    t_s: float
    by: int
    of: int
    took_floor: bool  # the other stopped first


def _taken(begun_s: list[float], from_s: float, to_s: float) -> bool:
    return bisect(begun_s, from_s - LEAST_OVERLAP_S) < bisect(begun_s, to_s)


def turns_and_remarks(speech: Iterable[Speech]) -> tuple[list[Speech], list[Speech]]:
    """Each in order of time. Someone's pause is within their turn unless another's turn fills it."""
    spans, turns, remarks = sorted(speech), list[Speech](), list[Speech]()
    for who in {span.value for span in spans}:
        own = [(span.start_s, span.end_s) for span in spans if span.value == who]
        begun_s = [span.start_s for span in spans if span.value != who and span.seconds >= SHORT_S]
        for start_s, end_s, voiced_s in joined(own, PAUSE_S, partial(_taken, begun_s)):
            (turns if voiced_s >= SHORT_S else remarks).append(Span(start_s, end_s, who))
    return sorted(turns), sorted(remarks)


def interruptions(turns: Iterable[Speech]) -> list[Interruption]:
    """Turns begun well inside another's. `turns` are in order of time."""
    found: list[Interruption] = []
    going: list[Speech] = []
    for turn in turns:
        going = [t for t in going if t.end_s - turn.start_s >= LEAST_OVERLAP_S]
        others = (t for t in going if t.value != turn.value)
        if (held := next(others, None)) and turn.start_s - held.start_s >= UNDER_WAY_S:
            found.append(
                Interruption(turn.start_s, turn.value, held.value, turn.end_s > held.end_s)
            )
        going.append(turn)
    return found
