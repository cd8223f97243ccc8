from dataclasses import replace

import numpy as np
import pytest

import scripted_meetings
from helpers import person
from speakercam.analysis.behaviour import FAR_END, TICK_S, Behaviour, Pose
from speakercam.analysis.conversation import as_it_stands
from speakercam.analysis.gestures import Gestures
from speakercam.analysis.hindsight import with_hindsight
from speakercam.analysis.network import Network
from speakercam.analysis.observer import Observer
from speakercam.analysis.regimes import regimes_of
from speakercam.frame import blank
from speakercam.fusion.floor import Floor, Turn
from speakercam.lens import Direction
from speakercam.settings.analysis import MOST_PEOPLE
from speakercam.settings.schema import Settings

TABLE = {1: 0, 2: 72, 3: 144, 4: 216, 5: 288}


def judged(ticks, far_end=lambda t_s: False):
    network = Network()
    beliefs = (network.step(n * TICK_S, now, far_end(n * TICK_S)) for n, now in enumerate(ticks))
    return list(with_hindsight(beliefs))


def seated(talker, looks=None, seats=TABLE):
    """`looks` has each person's yaw."""
    return [
        Behaviour(k, Direction(deg, 0), 1.2, k == talker, looks and Pose(looks[k], 0, 0))
        for k, deg in seats.items()
    ]


def test_scripted_meetings_are_understood():
    marks = []
    for seed, count in ((200, 4), (201, 5), (202, 5)):
        script = scripted_meetings.write(seed, count, 300)
        conversations = judged(scripted_meetings.as_read(script, seed))
        marks.append(scripted_meetings.marks(script, conversations))
    assert np.mean([m["attention"] for m in marks]) >= 0.85
    assert np.mean([m["structure"] for m in marks]) >= 0.90


@pytest.mark.parametrize("count", [1, 2, 3, 6])
def test_the_tables_are_distributions(count):
    model = regimes_of(count)
    for table, axis in ((model.transition, 1), (model.looks, 2), (np.exp(model.speech), 1)):
        assert table.min() >= 0
        assert np.allclose(table.sum(axis), 1)


def test_a_monologue_is_addressed_to_the_room_and_draws_the_eyes():
    # The next seat anticlockwise is on one's own right, which is the picture's left.
    now = judged([seated(2, {1: 38, 2: 12, 3: -38, 4: -13, 5: 13})] * 100)[50]
    assert (now.structure, now.members, now.addressing) == ("monologue", (2,), {2: None})
    assert [now.attention[k] for k in (1, 3, 4, 5)] == [2] * 4
    assert now.following == dict.fromkeys((FAR_END, 1, 3, 4, 5), 2)
    assert now.influences == [(2, 1), (2, 3), (2, 4), (2, 5)]


def test_hindsight_knows_a_dialogue_from_its_first_turn_and_through_an_arrival():
    ticks = [seated((1, 3)[n // 20 % 2]) for n in range(200)]
    ticks[:10] = [now[:-1] for now in ticks[:10]]
    conversations = judged(ticks)
    assert {(c.structure, c.members) for c in conversations[5:]} == {("dialogue", (1, 3))}
    assert conversations[30].addressing == {3: 1}
    assert conversations[30].attention == {}  # no face was read, so nothing is claimed


def test_a_row_that_faces_the_screen_looks_at_it_whoever_talks():
    row = {1: 115, 2: 100, 3: 80, 4: 65}
    ticks = [seated(1 + n // 100 % 4, dict.fromkeys(row, 0), row) for n in range(800)]
    assert {target for c in judged(ticks) for target in c.attention.values()} == {FAR_END}


def test_the_far_end_takes_part():
    ticks = [seated(2 if n // 20 % 2 else None) for n in range(200)]
    now = judged(ticks, lambda t_s: round(t_s / TICK_S) // 20 % 2 == 0)[110]
    assert (now.structure, now.members) == ("dialogue", (FAR_END, 2))


def test_an_empty_room_diverges():
    assert as_it_stands(Network().step(0, [], False)).structure == "divergence"


def observed(talker_at, seconds, count=5):
    """With faces too small to read."""
    observer, picture = Observer(Settings()), blank(0, (64, 64))
    people = [person(k + 1, 360 * k / count, face_px=5) for k in range(count)]
    for t_s in np.arange(0, seconds, 0.1).tolist():
        talker, since_s = talker_at(t_s)
        floor = Floor({talker: Turn(since_s, t_s)})
        yield observer.step(replace(picture, t_s=t_s), people, floor)


def test_the_director_is_given_the_pair_for_as_long_as_they_talk():
    def talker_at(t_s):
        return ((2, 5)[int(t_s / 3) % 2], t_s // 3 * 3) if t_s < 30 else (1, 30)

    pairs = [now.dialogue for now in observed(talker_at, 50)]
    assert set(pairs[:30]) == set(pairs[360:]) == {None}
    assert set(pairs[100:300]) == {(2, 5)}


def test_in_a_crowd_the_talkers_are_followed():
    *_, now = observed(lambda t_s: (20, 0), 2, count=20)
    assert len(now.people) == MOST_PEOPLE
    assert now.people[-1].id == 20


def gestures_of(yaws, pitches):
    gestures = Gestures()
    turns = np.diff(np.broadcast_arrays(yaws, pitches), prepend=0).T
    return {gestures.add(n / 10, turned) for n, turned in enumerate(turns)}


@pytest.mark.parametrize("hz", [1.2, 2, 3.5])
def test_nods_and_shakes(hz):
    wave = 7 * np.sin(2 * np.pi * hz * np.arange(0, 2.2 / hz, 0.1))
    assert gestures_of(20, wave) == {None, "nod"}
    assert gestures_of(wave, -10) == {None, "shake"}


def test_glances_sway_and_jitter_are_no_gestures():
    glance, t_s = np.array([0, 0, -12, -25, -25, -12, 0, 0, 0]), np.arange(0, 60, 0.1)
    assert gestures_of(0, glance) == gestures_of(glance, 0) == {None}
    assert gestures_of(30 * np.sin(t_s), 15 * np.cos(2 * t_s)) == {None}
    assert gestures_of(*np.random.default_rng(0).normal(0, 1, (2, 600))) == {None}
