import cv2
import numpy as np
import pytest

from speakercam import boxes
from speakercam.frame import Frame
from speakercam.seeing.template import Pose, TemplateTracker

TALL_PX, START = 100.0, np.array([160.0, 120.0])
SKIN = cv2.GaussianBlur(np.random.default_rng(0).normal(130, 400, (180, 360)), (0, 0), 5).clip(
    20, 240
)


def globe(middle=START, yaw_deg=0.0, pitch_deg=0.0, roll_deg=0.0, light=1.0):
    """A mottled ball, which is not quite the shape that the tracker assumes."""
    y, x = (np.mgrid[:240, :320] + 0.5 - middle[::-1, None, None]) / (0.5 * TALL_PX)
    near = np.sqrt(np.maximum(1 - x * x - y * y, 0))
    back = np.exp(-1j * np.radians(roll_deg)) * (x + 1j * y)
    rise = np.arctan2(-back.imag, near) - np.radians(pitch_deg)
    reach = np.hypot(back.imag, near)
    across = np.degrees(np.arctan2(back.real, reach * np.cos(rise))) - yaw_deg + 180
    down = 90 - np.degrees(np.arcsin((reach * np.sin(rise)).clip(-1, 1)))
    grey = cv2.remap(SKIN, across.astype("f4"), down.astype("f4"), cv2.INTER_LINEAR)
    picture = (light * np.where(near > 0, grey, 130)).astype(np.uint8)
    return Frame.from_bgr(cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR))


def tracker():
    return TemplateTracker(globe(), Pose(boxes.around(START, TALL_PX)))


@pytest.mark.parametrize("end_deg", [(40, 0, 0), (-40, 0, 0), (0, 20, 0), (0, 0, -20)])
def test_it_follows_a_head_that_turns_while_it_moves_and_the_light_dims(end_deg):
    following = tracker()
    for share in np.linspace(0, 1, 20):
        middle = START + share * np.array([50, -20])
        pose = following.step(globe(middle, *(share * np.array(end_deg)), light=1 - share / 2))
    assert pose[1:] == pytest.approx(end_deg, abs=9)
    assert boxes.centre(pose.head) == pytest.approx(middle, abs=8)


def test_it_says_when_the_face_is_gone_and_finds_it_again():
    following = tracker()
    assert [following.step(globe(START + 1000)) for _ in range(5)] == [None] * 5
    assert following.step(globe()).yaw_deg == pytest.approx(0, abs=5)


def test_it_can_learn_a_face_that_is_already_turned():
    following = TemplateTracker(globe(yaw_deg=30), Pose(boxes.around(START, TALL_PX), 30))
    poses = [following.step(globe(yaw_deg=yaw_deg)) for yaw_deg in range(30, -1, -3)]
    assert poses[-1].yaw_deg == pytest.approx(0, abs=8)
