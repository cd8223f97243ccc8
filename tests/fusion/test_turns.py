"""The trained fusion and diarisation, on sound from a simulated room."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from helpers import command, person
from speakercam.angles import apart_deg
from speakercam.demo import film, voices
from speakercam.demo.scene import Line, Scene, Seat
from speakercam.fusion.methods import fusion_for
from speakercam.fusion.talk_net import Odds
from speakercam.fusion.turn_chain import TurnChain
from speakercam.hearing.heard import Heard
from speakercam.hearing.listener import Listener
from speakercam.hearing.seats import Seats
from speakercam.people import Jaw
from speakercam.settings.load import dump

RING = ((0.04, 0, 0), (0, 0.04, 0), (-0.04, 0, 0), (0, -0.04, 0))
WORDS = "The new boards arrived on Monday and all of them are running well."
TABLE = Scene(
    tuple(
        Seat("", a, 1.5, "collins", v)
        for a, v in ((20, "en-us"), (130, "en-gb+f3"), (250, "en-us+m3"))
    ),
    (Line(0, 1, WORDS), Line(1, 5.5, WORDS), Line(2, 10, WORDS), Line(0, 11.5, WORDS)),
    seconds=17,
    mics_m=RING,
)


def chain_score(on, odds, cost):
    return np.dot(on, odds) - cost * np.abs(np.diff(on, prepend=0, append=0)).sum()


@given(st.lists(st.integers(-6, 6), max_size=9), st.integers(1, 3))
def test_the_chain_finds_the_best_turns_that_last_long_enough(odds, least):
    odds = [*odds, -20]
    chain = TurnChain(least, 1.25, remembers=True)
    for n, value in enumerate(odds):
        chain.step(n, value)
    found = [any(a <= n < b for a, b in chain.turns(len(odds))) for n in range(len(odds))]
    allowed = [
        on
        for on in itertools.product((0, 1), repeat=len(odds))
        if all(len(list(run)) >= least for talks, run in itertools.groupby(on) if talks)
    ]
    assert tuple(found) in allowed
    best = max(chain_score(on, odds, 1.25) for on in allowed)
    assert chain_score(np.array(found, int), odds, 1.25) == pytest.approx(best)


@given(st.integers(1, 8), st.floats(0, 360), st.integers(0, 99))
def test_seats_are_found_with_no_count_given(count, first_deg, seed):
    rng, seats = np.random.default_rng(seed), Seats()
    true_deg = first_deg + np.arange(count) * 360 / count
    for at_deg in np.repeat(rng.permutation(np.tile(true_deg, 2)), 30):
        stray = rng.random() < 0.03
        seats.hear(rng.uniform(0, 360) if stray else (at_deg + rng.normal(0, 2)) % 360, 0.064)
    assert len(seats.sure) == count
    assert all(min(apart_deg(s.bearing_deg, a) for a in true_deg) < 2 for s in seats.sure)


def floors(scene, people_at, **sound):
    settings = film.rig(scene)
    settings = settings.model_copy(update={"sound": settings.sound.model_copy(update=sound)})
    listener, fusion, found = Listener(settings, 16000), fusion_for(settings), {}
    for block in np.array_split(voices.record(scene).astype(np.float32), 20):
        listener.feed(block)
        found |= {h.t_s: fusion.step(h.t_s, [h], people_at(h.t_s)) for h in listener.poll()}
    return found


def share(found, who, start_s, end_s):
    return np.mean([who in floor.turns for t_s, floor in found.items() if start_s < t_s < end_s])


def test_turns_and_overlap_by_sound_alone():
    found = floors(TABLE, lambda _: [person(k, s.azimuth_deg) for k, s in enumerate(TABLE.seats)])
    for k, start_s, end_s in voices.spoken(TABLE):
        assert share(found, k, start_s + 0.4, end_s) > 0.9
    assert share(found, 1, 0, 5.5) == share(found, 1, 10, 17) == share(found, 2, 0, 10) == 0


def test_a_voice_from_where_nobody_sits_is_unclaimed_and_one_in_a_zone_is_the_far_end():
    found = floors(TABLE, lambda _: [person(1, 130)], ignore_deg=((350, 40),))
    assert all(f.far_end and f.unclaimed_deg is None for t_s, f in found.items() if 2 < t_s < 4)
    assert all(apart_deg(f.unclaimed_deg, 250) < 5 for t_s, f in found.items() if 10.8 < t_s < 11.5)
    assert share(found, 1, 6, 9) == 1
    assert share(found, 1, 0, 5.5) == share(found, 1, 10, 17) == 0


@pytest.mark.parametrize(("seat_deg", "unclaimed_deg"), [(90, 270), (260, None)])
def test_a_doubtful_talker_claims_only_a_voice_from_their_own_way(seat_deg, unclaimed_deg):
    fusion = fusion_for(film.rig(TABLE))
    fusion._net.step = lambda *_: {1: Odds(-1, -1, -1)}
    heard = [Heard(0, ()), *(Heard(n * 0.064, (270,), 1) for n in range(1, 12))]
    assert fusion.step(1, heard, [person(1, seat_deg)]).unclaimed_deg == unclaimed_deg


@pytest.mark.parametrize("talker", [0, 1])
def test_lips_in_time_with_the_voice_tell_neighbours_apart_though_both_mouths_move(talker):
    scene = replace(TABLE, lines=(Line(0, 1, WORDS * 2),), seconds=9)
    level = np.sqrt(voices.track(scene, 0).reshape(-1, 640).std(1))
    drops = np.diff(level[::2], prepend=0)

    def jaws(t_s, in_time):
        timed = drops if in_time else np.roll(drops[::-1], 9)
        last = min(int(t_s / 0.08), len(drops) - 1)
        return tuple(Jaw(0.08 * (n - 1), 0.08 * n, 0.02, 0.005, timed[n]) for n in range(last + 1))

    found = floors(
        scene, lambda t_s: [person(k, 19 + 2 * k, jaws=jaws(t_s, k == talker)[-6:]) for k in (0, 1)]
    )
    assert share(found, talker, 3, 7.5) > 0.9
    assert share(found, 1 - talker, 3, 7.5) < 0.1


def test_diarize_writes_each_turn_at_its_seat(tmp_path):
    audio = tmp_path / "our meeting.flac"
    soundfile.write(audio, voices.record(TABLE), 16000)
    (tmp_path / "rig.yaml").write_text(dump(film.rig(TABLE)))
    done = command("diarize", audio)
    rows = [line.split(" ") for line in done.stdout.splitlines()]
    assert {(row[0], row[1], len(row)) for row in rows} == {("SPEAKER", "our_meeting", 10)}
    for row, (k, start_s, end_s) in zip(rows, voices.spoken(TABLE), strict=True):
        assert apart_deg(int(row[7].removeprefix("seat-")), TABLE.seats[k].azimuth_deg) < 4
        assert (float(row[3]), float(row[3]) + float(row[4])) == pytest.approx(
            (start_s, end_s), abs=0.3
        )
    before = audio.read_bytes()
    refused = command("diarize", audio, "--out", audio)
    assert (refused.returncode, audio.read_bytes()) == (2, before)
