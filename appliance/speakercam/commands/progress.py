"""Progress for long work, on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def with_progress(items: Iterable[Item], total: int | None, unit: str) -> Iterable[Item]:
    """A bar on a terminal; in a log, a line every half minute."""
    pause_s = 0.5 if sys.stderr.isatty() else 30
    return tqdm(items, total=total, unit=unit, delay=pause_s, mininterval=pause_s, leave=False)
