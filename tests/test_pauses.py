from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from speakercam.pauses import joined


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 6))), st.integers(1, 4))
def test_runs_hold_every_part_and_are_a_pause_apart(starts_and_lengths, pause_s):
    parts = [(start, start + length) for start, length in starts_and_lengths]
    runs = joined(parts, pause_s)
    assert all(any(run.start_s <= a and b <= run.end_s for run in runs) for a, b in parts)
    assert all(b.start_s - a.end_s >= pause_s for a, b in pairwise(runs))
    assert sum(run.voiced_s for run in runs) == sum(b - a for a, b in parts)


def test_a_long_pause_or_a_broken_one_ends_a_run():
    runs = joined([(9, 10), (0, 1), (2, 3), (4, 5)], 2, lambda *pause: pause == (3, 4))
    assert runs == [(0, 3, 2), (4, 5, 1), (9, 10, 1)]
