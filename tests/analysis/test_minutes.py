from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakercam.analysis import album
from speakercam.analysis.behaviour import FAR_END, TICK_S, Behaviour, Pose
from speakercam.analysis.conversation import Conversation
from speakercam.analysis.minutes import Minutes
from speakercam.analysis.spans import Span, Spans
from speakercam.analysis.turns import Interruption, interruptions, turns_and_remarks
from speakercam.frame import blank
from speakercam.fusion.floor import Floor, Turn
from speakercam.lens import AHEAD, Pinhole


@given(st.lists(st.sampled_from([None, "a", "b"]), max_size=40))
def test_spans_give_back_what_was_marked(values):
    spans = Spans()
    for n, value in enumerate(values):
        if value:
            spans.mark(n * TICK_S, value)
    assert [spans.at((n + 0.5) * TICK_S) for n in range(len(values))] == values
    assert len(spans) == sum(
        bool(b and a != b) for a, b in zip([None, *values], values, strict=False)
    )


def test_a_pause_or_an_mm_hm_ends_no_turn_and_interrupts_nobody():
    turns, remarks = turns_and_remarks(
        [Span(0, 4, 1), Span(3, 3.6, 2), Span(5, 9, 1), Span(8.8, 12, 2)]
    )
    assert turns == [(0, 9, 1), (8.8, 12, 2)]
    assert remarks == [(3, 3.6, 2)]
    assert interruptions(turns) == []


def test_interruptions_succeed_or_fail_and_a_collision_is_none():
    speech = [(0, 10, 1), (3, 5, 2), (8, 14, 3), (20, 23, 1), (20.4, 25, 2)]
    turns, _ = turns_and_remarks(Span(*span) for span in speech)
    assert interruptions(turns) == [Interruption(3, 2, 1, False), Interruption(8, 3, 1, True)]


def test_a_meeting_is_written_out():
    """1 speaks and 2 nods; 3 is a poster, 4 passes by, and the far end speaks last."""
    minutes = Minutes()
    for n in range(200):
        t_s = n * TICK_S
        people = [Behaviour(1, AHEAD, 2, True), Behaviour(2, AHEAD, 2, pose=Pose(10, 0, 0))]
        people[1] = replace(people[1], gesture="nod" if 50 <= n < 55 else None, present=n != 100)
        people += [Behaviour(3, AHEAD, 3)] * (n < 40) + [Behaviour(4, AHEAD, 3)] * (n < 5)
        floor = Floor({1: Turn(0, t_s)}) if n <= 150 else Floor(far_end=n % 2 == 0)
        minutes.hear(t_s, floor, [3] * (n >= 40))
        looks = {2: 3 if n < 20 else 1}
        minutes.add(Conversation(t_s, tuple(people), "monologue", (1,), looks, {1: None}, {2: 1}))
    meeting = minutes.written("title", {2: "Bo"})
    one, two, far = meeting["people"]
    assert [p["name"] for p in (one, two, far)] == ["Person 1", "Bo", "Far end"]
    assert [tuple(s.values()) for s in meeting["speech"]] == [(0, 30, 1), (30.4, 39.6, FAR_END)]
    assert [span["at"] for span in two["attention"]] == [None, 1]
    assert meeting["attention"] == [{"from": 2, "to": 1, "seconds": 36}]
    assert meeting["responses"] == [{"t_s": 10, "by": 2, "to": 1, "kind": "nod"}]
    assert (one["influence"], two["influence"], one["talk_s"]) == (1, 0, 30)
    assert two["head"]["yaw_deg"][99:102] == [10, None, 10]


def test_the_album_stays_within_its_size_and_evenly_spaced(monkeypatch):
    monkeypatch.setattr(album, "MOST_BYTES", 40_000)
    stills, frame = album.Album(), blank(0, (64, 64))
    for n in range(20_000):
        stills.add(n / 25, [(frame, Pinhole(frame.size, 60))], [])
    times = [still["t_s"] for still in stills.stills]
    assert 20_000 <= sum(len(still["walls"][0]["jpeg"]) for still in stills.stills) <= 40_000
    assert np.diff(times) == pytest.approx(times[1])
    assert times[-1] + times[1] >= 800
