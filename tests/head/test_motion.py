from contextlib import ExitStack, closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from head_emulators import EMULATORS
from speakercam.devices.heads.opening import open_head
from speakercam.director.shot import PARK, Move
from speakercam.errors import BadInput
from speakercam.frame import Pose
from speakercam.head.glide import TICK_S, Glide
from speakercam.head.pilot import Pilot
from speakercam.head.poses import Poses
from speakercam.recording.poses import PoseFile
from speakercam.settings.head import HeadSettings
from speakercam.settings.load import load


class Flight(ExitStack):
    def __init__(self, driver, **settings):
        super().__init__()
        self.now_s, self.poses = 0.0, Poses()
        self.head = self.enter_context(closing(EMULATORS[driver](lambda: self.now_s)))
        wishes = HeadSettings(driver=driver, port=self.head.path, **settings)
        motors = self.enter_context(closing(open_head(wishes, 10)))
        self.pilot = Pilot(motors, wishes, self.poses, lambda: self.now_s)

    def fly(self, move, seconds=2.0):
        """The camera's real path."""
        path = []
        for _ in range(round(seconds / TICK_S)):
            self.now_s += TICK_S
            self.pilot.step(move)
            path.append(self.head.camera_deg)
        return np.array(path)


def to(right, up, fast=True):
    return Move(Pose(right, up), fast)


@given(st.lists(st.tuples(st.floats(-170, 170), st.integers(1, 40)), min_size=1, max_size=5))
def test_any_change_of_mind_is_smooth_and_stays_among_the_goals(legs):
    glide, last = Glide(np.zeros(2)), legs[-1][0]
    path = [glide.tick(np.array([g, 0]), 180)[0] for g, n in [*legs, (last, 120)] for _ in range(n)]
    goals = [0, *(goal for goal, _ in legs)]
    assert min(goals) - 1e-9 <= min(path) <= max(path) <= max(goals) + 1e-9
    assert path[-1] == pytest.approx(last)
    for order, most in enumerate((180, 1200, 20_000), 1):  # speed, acceleration, jerk
        assert np.abs(np.diff([0, 0, 0, *path], order)).max() / TICK_S**order <= most * 1.001


@pytest.mark.parametrize("driver", EMULATORS)
def test_it_keeps_its_limits_and_parks_at_the_lowest(driver):
    with Flight(driver, pan_deg=(-40, 60), tilt_deg=(-35, 20)) as flight:
        path = np.vstack([flight.fly(m) for m in (to(150, 80), to(-150, 0), PARK)])
        assert (path.min(0) >= (-40, -35)).all() and (path.max(0) <= (60, 20)).all()
        assert path.max(0) == pytest.approx((59, 19), abs=0.5)
        assert path[-1] == pytest.approx((0, -34), abs=0.5)
        assert flight.pilot.arrived and not flight.pilot.problem


def test_a_head_that_turns_without_end_is_not_sent_the_short_way_through_its_cable():
    with Flight("pelco-d", pan_deg=(-170, 170)) as flight:
        path = np.vstack([flight.fly(to(pan, 0), 4.5) for pan in (160, -160)])
        assert (path[:, 0].max(), path[-1, 0]) == pytest.approx((160, -160), abs=0.6)


def test_scale_and_centre_lie_between_the_room_and_the_motors():
    with Flight("feetech", scale=(-0.5, 1), centre_deg=(20, -10)) as flight:
        assert flight.fly(to(30, 5))[-1] == pytest.approx((-40, -5), abs=0.4)
        assert flight.poses.at(flight.now_s) == pytest.approx((30, 5), abs=0.1)


def test_at_rest_nothing_but_questions_is_sent_and_a_dip_in_power_is_made_good():
    with Flight("dynamixel") as flight:
        flight.fly(to(30, 0))
        flight.head.power_up()
        flight.head.packets.clear()
        flight.fly(to(30, 0), 0.5)
        assert {packet[7] for packet in flight.head.packets} == {2}
        assert flight.fly(to(-30, 0))[-1] == pytest.approx((-30, 0), abs=0.4)


@pytest.mark.parametrize("driver", ["feetech", "visca"])
def test_it_stops_pushing_against_an_obstacle_and_says_so(driver):
    with Flight(driver) as flight:
        flight.head.axes[0].stops = (-90, 25)
        flight.fly(to(70, 0), 2.5)
        assert flight.head.axes[0].target == pytest.approx(25, abs=0.2)
        assert "pan stops at 25 degrees" in flight.pilot.problem
        assert flight.fly(to(-20, 0))[-1] == pytest.approx((-20, 0), abs=0.4)


def test_a_pose_is_that_of_the_time_asked_for():
    poses = Poses()
    assert poses.at(1) is None
    poses.add(1, Pose(0, 0))
    poses.add(2, Pose(10, -4))
    assert [poses.at(t_s) for t_s in (0, 1.25, 3)] == [(0, 0), (2.5, -1), (10, -4)]


def poses_in(tmp_path, text):
    (tmp_path / "head.csv").write_bytes(text.encode())
    with closing(PoseFile(tmp_path / "head.csv")) as file:
        return [file.at(t_s, t_s + 0.5) for t_s in (0, 0.25, 0.5, 9)]


@pytest.mark.parametrize(
    "text",
    [
        "t_s,right_deg,up_deg\n0,0,0\n1,10,-4\n",
        '\ufeff"t_s", Right_deg,up_deg\r\n\r\n0, 0,0,\r\n1,10,-4',
        "t_s,right_deg,up_deg\n0,0,0\n1,10,-4\n2,1",
        "up_deg;note;t_s;right_deg\n0;start;0;0\n-4;;1;10\n",
    ],
)
def test_recorded_poses_are_read_causally_however_saved(tmp_path, text):
    assert poses_in(tmp_path, text) == [(0, 0), (0, 0), (5, -2), (10, -4)]


@pytest.mark.parametrize(
    "rows", ["0,0,0\n1;2;3\n", "1,0,0\n0,0,0\n", "0,0,0\n1,nan,0\n", "0,0,0\n1,2,5,3\n"]
)
def test_a_bad_row_of_poses_is_named(tmp_path, rows):
    with pytest.raises(BadInput, match=r"head\.csv, line 3"):
        poses_in(tmp_path, "t_s,right_deg,up_deg\n" + rows)


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("head.port=/etc/passwd", "characters it cannot"),
        ("head.ids=[1, 1]", "2 different number"),
        ("head.pan_deg=[40, -40]", "runs backwards"),
        ("head.scale=[0, 1]", "has a zero"),
        ("camera.lens=panorama", "needs no head"),
    ],
)
def test_impossible_settings_are_refused(override, words):
    with pytest.raises(BadInput, match=words):
        load(None, ["head.driver=feetech", override])
