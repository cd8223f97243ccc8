"""The head in the closed loop of tools/head_simulator.py, and its decisions one at a time."""

from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np
import pytest

from bench_head import MOST, SAYING, TABLE, figures, observe
from head_simulator import MadeUpRoom, simulate
from helpers import person
from speakercam.demo.scene import Line
from speakercam.director.casting import Cast
from speakercam.events import event
from speakercam.frame import Frame, Pose
from speakercam.fusion.floor import Floor, Turn
from speakercam.head.gauge import Gauge
from speakercam.head.operator import Operator
from speakercam.hearing.heard import Heard
from speakercam.picture.compose import outgoing
from speakercam.settings.schema import Settings

PLAIN = Settings(head={"driver": "feetech", "pan_deg": (-170, 170)})


def test_a_riding_array_finds_a_talker_returns_to_another_and_shows_no_whip_pan():
    lines = tuple(Line(k, t_s, SAYING) for k, t_s in ((1, 2), (0, 6.5)))
    scene = replace(TABLE, seats=TABLE.seats[:2], lines=lines, seconds=10, size=(1920, 360), fps=20)
    room, rows, frozen = MadeUpRoom(scene, riding=True), [], set()
    for step in simulate(room, head={"carries_array": True}):
        rows.append(observe(step, room.talkers))
        if step.moment.frame.t_s > 6 and event(step.moment)["shot"]["kind"] == "held":
            frozen.add(outgoing(step.moment, (1280, 720), PLAIN).planes[0].tobytes())
    found = figures(rows, room.talkers, ((-170, 170), (-30, 30)))
    assert (len(found["delays_s"]), found["moves"], len(frozen)) == (2, 3, 1)
    assert {name: found[name] for name, most in MOST.items() if found[name] > most} == {}


class Wall:
    """A room with nothing in it but detail."""

    mics_m = TABLE.mics_m

    def __init__(self, contrast):
        blots = np.random.default_rng(0).integers(0, contrast, (60, 320, 3), np.uint8)
        self._frame = Frame.from_bgr(cv2.resize(blots, (2560, 480), interpolation=cv2.INTER_CUBIC))

    def play(self, _):
        return ((replace(self._frame, t_s=n / 2), None) for n in range(32))


@pytest.mark.parametrize(
    ("driver", "contrast", "gearing", "outcome"),
    [
        ("maestro", 255, (-1.4, 0.8), (-1.4, 0.8)),
        ("feetech", 1, (1, 1), "too little detail"),
        ("feetech", 255, (0, 0), "picture did not move"),
    ],
)
def test_direction_and_scale_come_from_the_picture(driver, contrast, gearing, outcome):
    gauge = Gauge(PLAIN)
    list(simulate(Wall(contrast), driver, steer=gauge.step, gearing=gearing))
    if isinstance(outcome, str):
        assert outcome in gauge.outcome["problem"]
    else:
        assert gauge.outcome["scale"] == pytest.approx(outcome, rel=0.02)


def moves(
    seconds,
    people=(),
    voice=lambda t: None,
    talker=None,
    settings=PLAIN,
    view=lambda t: None,
    **heard,
):
    """Where an operator sends a head that gets there at once."""
    operator, pose, made = Operator(), Pose(0, 0), []
    for t_s in np.arange(0, seconds, 0.1):
        frame, at = Frame(t_s, (), (1920, 1080), pose=pose), voice(t_s)
        sounds = [Heard(t_s, (at,), 0.9, **heard)] if at is not None else []
        operator.listen(frame, sounds, 0, True)
        near = [p for p in people if abs(90 - p.azimuth_deg - pose.right_deg) < 35]
        floor = Floor({talker: Turn(0, t_s)} if talker else {}, unclaimed_deg=at)
        operator.floor_for_casting(t_s, floor, near)
        away, cast = [p for p in people if p not in near], Cast(frozenset(floor.turns), "")
        move = operator.step(frame, near, away, cast, floor, settings, view(t_s))
        made.append((round(move.pose.right_deg), "fast" if move.fast else "gentle"))
        pose = move.pose
    return [move for move, _ in groupby(made)][1:]


def seat(number, azimuth_deg):
    return replace(person(number, azimuth_deg), head=None, body=None, elevation_deg=5)


@pytest.mark.parametrize(
    ("azimuth_deg", "made"),
    [(90, []), (68, []), (59, [(31, "gentle")]), (10, [(80, "fast")]), (272, [(170, "fast")])],
)
def test_it_crops_first_and_moves_once_for_someone_at_the_edge_or_beyond(azimuth_deg, made):
    assert moves(20, [seat(1, azimuth_deg)], talker=1) == made


def test_report_10_a_voice_out_of_view_turns_the_head_and_a_face_keeps_it_there():
    assert moves(9, [seat(1, 90), seat(2, 184)], lambda t: 180 if t < 2 else None) == [
        (-90, "fast")
    ]


def test_a_voice_with_no_face_is_left_and_shunned_for_longer_each_time():
    there_and_back = [(-90, "fast"), (0, "fast")]
    assert moves(120, [seat(1, 90)], lambda t: 180) == there_and_back
    assert moves(360, [seat(1, 90)], lambda t: 180) == 2 * there_and_back


@pytest.mark.parametrize(
    "case",
    [
        {"voice": lambda t: 180 if t % 2 < 0.3 else None},  # report 11: sneezes
        {"voice": lambda t: 180, "far_end": True},
        {"voice": lambda t: 100},  # in view already
        {"voice": lambda t: 270, "settings": Settings(head={"driver": "visca"})},  # out of reach
        {"voice": lambda t: 180, "settings": Settings(room={"ignore_deg": [(170, 190, -9, 30)]})},
    ],
)
def test_what_is_not_chased(case):
    assert moves(9, [seat(1, 90)], **case) == []


def test_the_laptop_steers_and_the_head_goes_home_afterwards():
    def view(t_s):
        return (10, 0, 1) if 1 < t_s <= 3 else (175, 0, 2) if 3 < t_s < 6 else None

    assert moves(9, view=view) == [(10, "gentle"), (170, "fast"), (0, "fast")]


def test_report_8_it_goes_home_from_an_empty_view():
    people = [seat(1, 180)]

    def voice(t_s):
        people[:] = people if t_s < 4 else []
        return 180 if t_s < 2 else None

    assert moves(12, people, voice) == [(-90, "fast"), (0, "fast")]


def test_report_7_motors_that_sound_like_a_voice_are_not_heard():
    operator, named = Operator(), []
    for t_s in np.arange(0, 4, 0.04):
        pose = Pose(100 * min(t_s, 1) + 20 * min(max(t_s - 1, 0), 1), 0)  # fast, gentle, at rest
        heard = operator.listen(Frame(t_s, (), (64, 64), pose=pose), [Heard(t_s, (9,), 1)], 0, True)
        named += [t_s for h in heard if h.talkers_deg and t_s]
    assert 2.1 < min(named) < 2.4
