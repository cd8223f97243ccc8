from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import person
from speakercam import boxes
from speakercam.analysis import observer
from speakercam.director import layouts
from speakercam.frame import Frame
from speakercam.fusion.floor import Floor, Turn
from speakercam.lens import Direction, Panorama
from speakercam.loop import Loop
from speakercam.picture.compose import outgoing
from speakercam.settings.schema import Settings

SIZE, OUTPUT = (3840, 720), (1280, 720)
LENS = Panorama(SIZE, 360)
TABLE = [
    person(k, azimuth, LENS.pixel(Direction(azimuth, 0))[0], 280, 75)
    for k, azimuth in enumerate((270, 150, 90, 30, 330), 1)
]
GREY = {p.id: 60 + 30 * p.id for p in TABLE}


def picture():
    """Each head is a square of its own grey."""
    luma = np.full(SIZE[::-1], 20, np.uint8)
    for p in TABLE:
        x0, y0, x1, y1 = p.head.astype(int)
        luma[y0:y1, np.arange(x0, x1) % SIZE[0]] = GREY[p.id]
    return luma, *np.full((2, 360, 1920), 128, np.uint8)


def last_moment(talkers, **wishes):
    """Each talks for five seconds in turn."""

    def fuse(t_s, *_):
        return Floor({talkers[int(t_s // 5)]: Turn(t_s // 5 * 5, t_s)})

    sight, planes = SimpleNamespace(step=lambda *_: TABLE, blurred=False), picture()
    loop = Loop(Settings(**wishes), sight, SimpleNamespace(step=fuse))
    for t_s in np.arange(0, 5 * len(talkers), 0.25):
        moment = loop.step(Frame(t_s, planes, SIZE, wraps=True), LENS, [], OUTPUT)
    return moment


def faces(moment):
    """Whose heads each tile really shows in the outgoing picture."""
    luma, shown = outgoing(moment, OUTPUT, Settings()).planes[0], []
    for x0, y0, x1, y1 in (tile.area for tile in moment.shot.tiles):
        counts = np.bincount(luma[y0 + 6 : y1 - 6, x0 + 6 : x1 - 6].ravel(), minlength=256)
        shown.append([k for k, grey in GREY.items() if counts[grey] > 60])
    return shown


EVERYONE = [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("mode", "shown", "lit"),
    [
        ("strip", [[1], [2], [5], EVERYONE], [[2]]),
        ("grid", [[k] for k in EVERYONE], []),
        ("planes", [[k] for k in EVERYONE], [[2]]),
    ],
)
def test_each_layout_shows_the_right_faces_and_marks_the_talker(mode, shown, lit):
    moment = last_moment([3, 5, 1, 2], director={"mode": mode})
    tiles = faces(moment)
    assert (moment.shot.kind, sorted(tiles)) == (mode, sorted(shown))
    assert [ids for ids, tile in zip(tiles, moment.shot.tiles, strict=True) if tile.lit] == lit


def test_the_inset_has_the_room_and_leaves_the_talkers_face_clear():
    moment = last_moment([3], director={"mode": "inset"})
    close_up, room = moment.shot.tiles
    assert faces(moment)[1] == EVERYONE and close_up.area == (0, 0, *OUTPUT)
    chin = (TABLE[2].head[3] - close_up.crop[1]) / boxes.size(close_up.crop)[1] * OUTPUT[1]
    assert 0 < chin < room.area[1]


def test_planes_stand_where_people_sit():
    ahead, right, behind, left = (
        boxes.centre(np.array(area)) for area, _ in layouts.planes([90, 0, 270, 180], OUTPUT)
    )
    assert ahead[1] < right[1] < behind[1] and left[0] < ahead[0] < right[0]


@given(
    st.lists(st.integers(0, 359), min_size=1, max_size=12),
    st.sampled_from([(640, 360), (1920, 1080)]),
)
def test_planes_never_overlap_or_leave_the_picture(azimuths_deg, output):
    areas = np.array([area for area, _ in layouts.planes(azimuths_deg, output)])
    assert not np.triu(boxes.common_area(areas, areas), 1).any()
    assert (areas[:, :2] >= 0).all() and (areas[:, 2:] <= output).all()
    assert boxes.size(areas)[:, 1].min() > 0.08 * output[1]


@pytest.mark.parametrize(
    ("live", "talker", "shown"), [(True, 2, [[2], [4]]), (True, 3, [[3]]), (False, 2, [[2]])]
)
def test_a_dialogue_gets_a_two_shot_of_that_pair_only_with_analysis_on(
    monkeypatch, live, talker, shown
):
    found = SimpleNamespace(dialogue=(2, 4))
    monkeypatch.setattr(observer.Observer, "step", lambda *_: found)
    moment = last_moment([talker], analysis={"live": live})
    assert faces(moment) == shown
    assert moment.conversation is (found if live else None)
