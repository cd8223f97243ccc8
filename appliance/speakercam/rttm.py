"""Who spoke when, in NIST's RTTM format."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Segment(NamedTuple):
    who: str
    start_s: float
    end_s: float


def _field(text: str) -> str:
    """Fields are parted by white space, and the format has no quoting."""
    return "_".join(text.split()) or "_"


def lines(name: str, segments: Iterable[Segment]) -> Iterator[str]:
    """`name` is the recording's. Each line ends in a newline."""
    for who, start_s, end_s in sorted(segments, key=lambda s: (s.start_s, s.who)):
        times = f"{start_s:.3f} {end_s - start_s:.3f}"
        yield f"SPEAKER {_field(name)} 1 {times} <NA> <NA> {_field(who)} <NA> <NA>\n"
