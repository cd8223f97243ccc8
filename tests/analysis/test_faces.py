import cv2
import numpy as np
import pytest

import analysis_figures
from speakercam import boxes
from speakercam.analysis.expression import MEASURES, Looks
from speakercam.analysis.pose import PITCH_GAIN, YAW_GAIN, FaceReader, axes_of, pose_of
from speakercam.demo.puppets import FACE_PX, puppet
from speakercam.frame import Frame


def portrait(name="hopper"):
    sprite, middle = puppet(name, False, 0)
    return np.ascontiguousarray(sprite[..., :3]), boxes.around(np.array(middle), FACE_PX)


@pytest.fixture(scope="module")
def face():
    picture, head = portrait()
    return FaceReader().read(Frame.from_bgr(picture), head)


def test_the_signs_of_a_pose(face):
    level = face.points @ axes_of(face.points).T
    straight = np.array(pose_of(level))
    for turn, nose, change in (
        ((0, 20, 0), (-1, 0), (20 * YAW_GAIN, 0, 0)),  # the nose goes to the picture's left
        ((-20, 0, 0), (0, -1), (0, 20 * PITCH_GAIN, 0)),  # and up
    ):
        turned = level @ cv2.Rodrigues(np.radians(turn))[0].T
        assert ((turned - turned.mean(0)) - (level - level.mean(0)))[1, :2] @ nose > 5
        assert pose_of(turned) - straight == pytest.approx(change, abs=0.01)


def test_a_leaning_head_is_read_in_the_frames_terms(face):
    picture, head = portrait()
    lean = cv2.getRotationMatrix2D(boxes.centre(head).tolist(), -25, 1)
    leaning = FaceReader().read(Frame.from_bgr(cv2.warpAffine(picture, lean, (300, 300))), head)
    assert leaning.pose.roll_deg - face.pose.roll_deg == pytest.approx(25, abs=3)


def test_head_yaw_on_people_that_nothing_was_fitted_to(data):
    table = analysis_figures.poses(data, fitted=False)
    assert np.abs(np.nan_to_num(table[:, 2]) - table[:, 0]).mean() < 7


def test_low_brows_are_no_frown_until_they_fall(face):
    def lowered(by):
        points, span = face.points.copy(), np.linalg.norm(face.points[263] - face.points[33])
        points[MEASURES["inner_brows_up"][1] + MEASURES["outer_brows_up"][1], 1] += by * span
        points[MEASURES["brows_apart"][1], 0] += by * span / 2
        return face._replace(points=points)

    looks = Looks()
    said = [looks.add(n / 10, lowered(0.04 if n < 300 else 0.09)) for n in range(330)]
    assert set(said[:300]) == {None, "neutral"}
    assert said[-1] == "angry"
    assert looks.add(34, face._replace(pose=face.pose._replace(yaw_deg=55))) is None
