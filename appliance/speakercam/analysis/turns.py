"""From who spoke when to turns, short responses and interruptions."""

from collections.abc import Iterable
from typing import NamedTuple

from speakercam.analysis.spans import Span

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


def turns_and_remarks(speech: Iterable[Speech]) -> tuple[list[Speech], list[Speech]]:
    """Each in order of time. Someone's pause is within their turn unless another's turn fills it."""
    joined: list[Speech] = []
    said_s: list[float] = []
    latest: dict[int, int] = {}
    begun_s: dict[int, float] = {}  # each person's last speech that was no mere remark
    for span in sorted(speech):
        who, n = span.value, latest.get(span.value, -1)
        if (
            n >= 0
            and span.start_s - joined[n].end_s < PAUSE_S
            and not any(
                s > joined[n].end_s - LEAST_OVERLAP_S for k, s in begun_s.items() if k != who
            )
        ):
            joined[n] = Span(joined[n].start_s, max(joined[n].end_s, span.end_s), who)
            said_s[n] += span.seconds
        else:
            latest[who] = len(joined)
            joined.append(span)
            said_s.append(span.seconds)
        if span.seconds >= SHORT_S:
            begun_s[who] = span.start_s
    return (
        [span for span, seconds in zip(joined, said_s, strict=True) if seconds >= SHORT_S],
        [span for span, seconds in zip(joined, said_s, strict=True) if seconds < SHORT_S],
    )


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
