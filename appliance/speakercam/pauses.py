"""One person's speech, joined through its pauses."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class Run(NamedTuple):
    start_s: float
    end_s: float
    voiced_s: float  # how long its parts are, without the pauses


def joined(
    parts: Iterable[tuple[float, float]],
    pause_s: float,
    broken: Callable[[float, float], bool] | None = None,
) -> list[Run]:
    """In order. A pause of `pause_s` ends a run, as does one whose start and end are `broken`."""
    runs: list[Run] = []
    for start_s, end_s in sorted(parts):
        last = runs[-1] if runs else None
        if last and start_s - last.end_s < pause_s and not (broken and broken(last.end_s, start_s)):
            runs[-1] = Run(last.start_s, max(last.end_s, end_s), last.voiced_s + end_s - start_s)
        else:
            runs.append(Run(start_s, end_s, end_s - start_s))
    return runs
