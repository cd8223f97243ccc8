"""Who talks when: seat, start and end."""

from pathlib import Path

import numpy as np

Turns = list[tuple[int, float, float]]


def _without_clashes(turns: Turns, seconds: float) -> Turns:
    """Nobody overlaps themselves, or talks past the end."""
    kept, free_s = [], {}
    for seat, start_s, end_s in sorted(turns, key=lambda turn: turn[1]):
        if start_s >= free_s.get(seat, 0) and min(end_s, seconds) - start_s > 0.1:
            kept.append((seat, start_s, min(end_s, seconds)))
            free_s[seat] = end_s
    return kept


def lively(seats: int, seconds: float, rng: np.random.Generator) -> Turns:
    """Turns of any length, with pauses, interruptions and back-channels."""
    turns, t_s, who = [], rng.uniform(0.5, 3), -1
    overlaps, channels = rng.uniform(0, 0.5), rng.uniform(0, 0.4)
    while t_s < seconds:
        who = (who + rng.integers(1, max(seats, 2))) % seats
        length_s = rng.uniform(0.3, 2) if rng.random() < 0.25 else rng.uniform(2, 6)
        turns.append((who, t_s, t_s + length_s))
        if rng.random() < channels:
            start_s = t_s + rng.uniform(0.3, 1) * length_s
            turns.append((rng.integers(seats), start_s, start_s + rng.uniform(0.2, 0.6)))
        t_s += length_s
        if rng.random() < overlaps:
            t_s -= min(rng.uniform(0.1, 3), 0.8 * length_s)
        else:
            t_s += rng.uniform(0, 1) if rng.random() < 0.65 else rng.uniform(1, 4)
    return _without_clashes(turns, seconds)


def spliced(seats: int, seconds: float, overlap: bool, rng: np.random.Generator) -> Turns:
    """McCowan's test: 5 to 20 s alone, end to end or with 5 to 15 s of overlap at each change."""
    turns, start_s, t_s, who, before = [], 0.0, 0.0, 0, -1
    while t_s < seconds:
        t_s += rng.uniform(5, 20)
        shared_s = rng.uniform(5, 15) * overlap
        turns.append((who, start_s, t_s + shared_s))
        start_s, t_s = t_s, t_s + shared_s
        who, before = rng.choice([k for k in range(seats) if k not in (who, before)]), who
    return _without_clashes(turns, seconds)


def from_rttm(path: Path, start_s: float, seconds: float) -> Turns:
    """An excerpt of a real meeting's timings."""
    rows = [line.split() for line in path.read_text().splitlines()]
    names = sorted({row[7] for row in rows})
    times = [(names.index(row[7]), float(row[3]) - start_s, float(row[4])) for row in rows]
    return _without_clashes([(k, max(t_s, 0), t_s + long_s) for k, t_s, long_s in times], seconds)
