from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import MEETING, between, events_of
from speakercam.demo.film import write_recording
from speakercam.demo.puppets import FACE_PX, puppet
from speakercam.demo.scene import Line, Seat
from speakercam.frame import Frame
from speakercam.seeing.lips import Lips
from speakercam.seeing.mouths import MouthHistory
from speakercam.seeing.screens import in_bezel

WORDS = "I would like to walk you through the plan for the coming quarter, one step at a time."


def jaws_between(first_step, second_step, shift_px=0, turn_deg=0, light=1, yaw_deg=0):
    mouth = MouthHistory()
    mouth.add_sighting(0.0)
    mouth.add_reading(0, Lips(0, yaw_deg, 0))
    for n, step in enumerate((first_step, second_step)):
        sprite, (x, y) = puppet("collins", False, step)
        move = cv2.getRotationMatrix2D((x, y + 100), n * turn_deg, 1)
        move[:, 2] += n * shift_px
        picture = cv2.convertScaleAbs(
            cv2.warpAffine(sprite[..., :3], move, (500, 400)), alpha=0.8 * light**n
        )
        mouth.watch(
            Frame.from_bgr(picture, 0.08 * n),
            np.add((x, y, x, y), FACE_PX * np.array([-0.5, -0.5, 0.5, 0.5])),
        )
    return mouth.jaws


@given(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(0.85, 1.15))
def test_a_moving_head_or_changing_light_is_not_a_moving_mouth(shift_px, turn_deg, light):
    still, opens, shuts = (
        jaws_between(*steps, shift_px, turn_deg, light)[-1] for steps in ((0, 0), (0, 4), (4, 0))
    )
    assert still.activity < 0.4 < 1 < opens.activity
    assert shuts.drop < still.drop < opens.drop


def test_a_profile_says_nothing_of_its_lips():
    assert jaws_between(0, 0, yaw_deg=30) and not jaws_between(0, 0, yaw_deg=60)


@pytest.mark.parametrize(
    ("torso_end", "clothes", "expected"),
    [(370, 40, True), (370, 220, True), (600, 40, False), (600, 220, False)],
)
def test_someone_before_a_display_is_not_on_it(torso_end, clothes, expected):
    picture = np.full((600, 900, 3), 180, np.uint8)
    cv2.rectangle(picture, (230, 130), (670, 380), (120, 120, 120), -1)
    cv2.rectangle(picture, (230, 130), (670, 380), (15, 15, 15), 10)
    cv2.rectangle(picture, (390, 280), (510, torso_end), (clothes,) * 3, -1)
    assert in_bezel(Frame.from_bgr(picture), np.array([420.0, 210, 480, 270])) == expected


def test_reports_1_and_3_a_talker_on_a_screen_is_the_far_end_with_no_reference(tmp_path):
    seats = MEETING.seats[0], Seat("far end", 76, 3.2, "hopper", screen=True, height_m=0.6)
    lines = Line(1, 1.5, WORDS), Line(0, 7, "Thank you, that is all very clear")
    write_recording(
        replace(MEETING, seats=seats, lines=lines, knocks=(), seconds=9, fps=15), tmp_path
    )
    events = events_of(tmp_path)
    assert all(len(e["people"]) == 1 for e in between(events, 1.5, 9))
    assert {e["shot"]["kind"] for e in between(events, 0, 7)} == {"group"}
    assert between(events, 5.5, 6)[0]["shot"]["reason"] == "the far end is talking"
    assert all(e["people"][0]["speaking"] for e in between(events, 7.5, 8.5))
