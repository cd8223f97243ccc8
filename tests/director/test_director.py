from itertools import groupby

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from helpers import person
from speakercam import boxes
from speakercam.director.casting import Casting
from speakercam.director.director import Director
from speakercam.director.framing import Framing, share_inside
from speakercam.frame import Frame
from speakercam.fusion.floor import Floor, Turn
from speakercam.lens import Pinhole
from speakercam.settings.schema import Settings

TABLE = [person(1, x=400), person(2, x=960), person(3, x=1500)]
OUTPUT, PLAIN = (1280, 720), Settings()


def direct(
    turns,
    seconds,
    people=lambda t: TABLE,
    size=(1920, 1080),
    wraps=False,
    settings=PLAIN,
    view=None,
    **floor,
):
    """`turns` are (id, start, end). Gives a shot for each tenth of a second."""
    casting, director, shots = Casting(), Director(), []
    for t in np.arange(0, seconds, 0.1):
        now = {k: Turn(a, min(t, b)) for k, a, b in turns if a <= t < b + 0.45}
        frame = Frame(t, (), size, wraps=wraps)
        cast = casting.step(t, Floor(now, **floor), {p.id for p in people(t)}, settings.director)
        shots.append(
            director.step(frame, Pinhole(size, 70), people(t), cast, settings, OUTPUT, view)
        )
    return shots


def story(shots):
    def subjects(shot):
        if shot.kind == "group":
            return "group"
        return "+".join(
            str(min(TABLE, key=lambda p: abs(p.head[0] - boxes.centre(t.crop)[0])).id)
            for t in shot.tiles
        )

    return [name for name, _ in groupby(shots, subjects)]


def test_it_cuts_from_talker_to_talker_and_to_the_group_when_quiet():
    shots = direct([(1, 1, 8), (3, 9, 16)], 25)
    assert story(shots) == ["group", "1", "3", "group"]
    assert len({tuple(shot.tiles[0].crop) for shot in shots}) == 3


def test_an_mm_hm_gets_no_shot():
    assert story(direct([(1, 0, 5), (2, 2, 2.4), (3, 5.6, 6), (1, 6.5, 9)], 9)) == ["group", "1"]


def test_overlap_gets_two_tiles_in_seating_order():
    assert story(direct([(3, 0, 6), (1, 3, 12)], 12)) == ["group", "3", "1+3", "1"]


def test_a_dialogue_settles_on_two_tiles():
    turns = [(1 + n % 2, 2.5 * n, 2.5 * n + 2) for n in range(10)]
    assert story(direct(turns, 25)) == ["group", "1", "2", "1+2"]


def test_a_free_for_all_gets_the_group():
    assert story(direct([(1, 0, 9), (2, 2, 9), (3, 3, 9)], 9))[-1] == "group"


def test_the_far_end_or_an_unseen_voice_gets_the_group():
    assert direct([(1, 0, 2)], 5, far_end=True)[-1].reason == "the far end is talking"
    assert direct([(1, 0, 2)], 5, unclaimed_deg=20.0)[-1].kind == "group"


def test_a_talker_who_vanishes_is_not_held():
    assert direct([(1, 0, 9)], 1.5, lambda t: TABLE[1:] if t > 1 else TABLE)[-1].kind == "group"


def test_swaying_moves_nothing_and_walking_is_followed_smoothly():
    swaying = direct([(1, 0, 9)], 9, lambda t: [person(1, x=900 + 40 * np.sin(t))])
    assert len({tuple(shot.tiles[0].crop) for shot in swaying[10:]}) == 1
    walking = direct([(1, 0, 9)], 9, lambda t: [person(1, x=400 + 120 * t)])[10:]
    middles = np.array([boxes.centre(shot.tiles[0].crop)[0] for shot in walking])
    assert np.abs(middles - (400 + 120 * np.arange(1, 9, 0.1))).max() < 150
    assert 0 <= np.diff(middles).min() <= np.diff(middles).max() < 25


def mode(name, **more):
    return Settings(director={"mode": name, **more}, room={"presets": {"board": (20, 0, 3)}})


def test_group_grid_and_presenter_modes():
    turns = [(2, 0, 4), (3, 5, 9)]
    assert story(direct(turns, 9, settings=mode("group"))) == ["group"]
    assert story(direct(turns, 9, settings=mode("grid"))) == ["1+2+3"]
    assert story(direct(turns, 20, settings=mode("presenter"))) == ["group", "2"]


def test_a_preset_is_fixed_and_the_laptop_outranks_it():
    (crop,) = {
        tuple(s.tiles[0].crop.round())
        for s in direct([(1, 0, 3)], 3, settings=mode("preset", preset="board"))
    }
    assert crop == (1139, 360, 1779, 720)
    (shot,) = direct([], 0.1, settings=mode("preset", preset="board"), view=(-170, 0, 2))
    assert shot.tiles[0].crop.round().tolist() == [0, 270, 960, 810]


heads = st.builds(
    person, st.just(1), x=st.floats(150, 1770), y=st.floats(200, 900), face_px=st.floats(15, 220)
)


@given(
    heads, st.lists(heads, max_size=4), st.sampled_from([(0, 0, 1280, 720), (640, 0, 1280, 720)])
)
def test_a_close_up_is_inside_undistorted_not_mush_and_has_the_whole_head(subject, others, area):
    others = np.array([p.head for p in others]).reshape(-1, 4)
    crop = Framing((1920, 1080), False, OUTPUT, 3).close_up(subject.head, others, area)
    zoom = boxes.size(np.array(area)) / boxes.size(crop)
    assert (crop > -1e-6).all()
    assert (crop[2:] < (1920.001, 1080.001)).all()
    assert np.isclose(zoom[0], zoom[1])
    assert zoom[0] <= 3.0001
    assert share_inside(subject.head[None], crop) > 0.999


@given(st.lists(st.floats(0, 3839), min_size=1, max_size=5))
def test_a_panoramas_group_shot_has_every_head_whole(columns):
    people = [person(k, x=x, y=300, face_px=60) for k, x in enumerate(columns)]
    (shot,) = direct([], 0.1, lambda t: people, (3840, 720), wraps=True)
    for p in people:
        copies = np.array([boxes.shifted(p.head, lap) for lap in (-3840, 0, 3840)])
        assert max(share_inside(copies, tile.crop).max() for tile in shot.tiles) > 0.98


def test_a_lively_meeting_is_not_cut_to_pieces_and_long_turns_are_still_shown():
    rng, turns, t = np.random.default_rng(0), [], 0.0
    while t < 600:
        turns.append((int(rng.integers(1, 4)), t, t := t + rng.choice([0.4, 1, 2, 3, 9])))
    shots = direct(turns, 600)
    assert len(story(shots)) <= 8 * 10
    assert all(str(k) in story([shots[int(10 * b) - 1]])[0] for k, a, b in turns[:-1] if b - a > 5)
