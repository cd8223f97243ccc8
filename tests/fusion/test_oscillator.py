import numpy as np
import pytest

from helpers import person
from speakercam.frame import Frame
from speakercam.fusion import legion
from speakercam.fusion.methods import fusion_for
from speakercam.fusion.oscillator import AUDIO_NODES, network
from speakercam.fusion.retina import COLUMNS, ROWS, Retina
from speakercam.hearing.heard import Heard
from speakercam.lens import Direction, Panorama, Pinhole
from speakercam.settings.schema import Settings

RING = [(0.04, 0, 0), (0, 0.04, 0), (-0.04, 0, 0), (0, -0.04, 0)]
LENS = Pinhole((640, 360), 70)
EMPTY = np.full((360, 640, 3), 90, np.uint8)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("column", "bound"), [(12, [1, 0]), (52, [0, 1]), (32, [0, 0])])
def test_sound_and_a_face_fire_together_only_if_they_are_at_one_place(seed, column, bound):
    video, audio = np.zeros((ROWS, COLUMNS), int), np.zeros(AUDIO_NODES, int)
    video[20:26, 10:14] = video[20:26, 50:54] = audio[88:93] = 1
    links = np.zeros((AUDIO_NODES, COLUMNS))
    links[88:93, column] = 1
    groups = np.r_[np.nonzero(video)[1] // 36, [2] * 5]
    firing = legion.activity(network(video, audio, links), groups, 3, np.random.default_rng(seed))
    assert (firing.max(0) == 1).all()  # each segment fires as one
    assert (firing.mean(0) < 0.2).all()
    assert legion.synchrony(firing[:, 2:], firing[:, :2])[0] == pytest.approx(bound, abs=0.25)
    assert legion.synchrony(firing[:, :1], firing[:, 1:2]) < 0.25


def test_a_cell_needs_two_of_motion_object_and_face():
    retina, sitter = Retina(), person(1, x=160, y=100, face_px=40)
    on, owners = retina.look(Frame.from_bgr(EMPTY), [sitter])
    assert on.any() and (on == (owners == 0)).all()
    with_a_box = EMPTY.copy()
    with_a_box[200:260, 500:560] = 200
    assert retina.look(Frame.from_bgr(with_a_box), [sitter])[0][37, 59]
    assert not retina.look(Frame.from_bgr(with_a_box), [sitter])[0][37, 59]


def seated(lens, number, azimuth_deg, **more):
    x, y = lens.pixel(Direction(azimuth_deg, 0))
    return person(number, azimuth_deg, x, y, 0.1 * lens.focal_px, **more)


class Room:
    def __init__(self, lens=LENS):
        self.fusion = fusion_for(Settings(array={"mics_m": RING}, fusion={"method": "oscillator"}))
        self.lens, self.t_s = lens, 0.0
        self.frame = Frame(0, Frame.from_bgr(EMPTY).planes, lens.size, wraps=lens.hfov_deg == 360)

    def hear(self, people, talkers_deg, steps=6):
        for _ in range(steps):
            self.t_s += 0.128
            self.fusion.look(self.frame, self.lens)
            heard = Heard(self.t_s, talkers_deg, 0.99 * bool(talkers_deg))
            floor = self.fusion.step(self.t_s, [heard], people)
        return floor


def test_the_floor_follows_the_voices():
    room, people = Room(), [seated(LENS, k, 64 + 13 * k) for k in range(5)]
    for talkers_deg, ids in [((77,), {1}), ((65, 115), {0, 4}), ((), set()), ((200,), set())]:
        floor = room.hear(people, talkers_deg)
        assert set(floor.turns) == ids
    assert floor.unclaimed_deg == 200
    assert not room.hear([], (90,)).turns


def test_a_face_on_a_panoramas_seam_is_bound():
    lens = Panorama((640, 360), 360)
    assert set(Room(lens).hear([seated(lens, 1, 270), seated(lens, 2, 90)], (271,)).turns) == {1}


def test_the_map_learns_that_the_array_is_turned():
    room, masked = Room(), [seated(LENS, 1, 80, mouth="masked")]
    assert not room.hear(masked, (100,)).turns
    room.hear([seated(LENS, 1, 80, lip_motion=0.9)], (100,), steps=40)
    assert set(room.hear(masked, (100,)).turns) == {1}
