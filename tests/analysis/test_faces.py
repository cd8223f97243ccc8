import cv2
import numpy as np
import pytest

import analysis_figures
from helpers import person
from speakercam import boxes
from speakercam.analysis.expression import MEASURES, Looks
from speakercam.analysis.heads import Heads, InView
from speakercam.analysis.pose import PITCH_GAIN, YAW_GAIN, FaceReader, axes_of, pose_of
from speakercam.demo.puppets import FACE_PX, puppet
from speakercam.frame import Frame
from speakercam.settings.analysis import AnalysisSettings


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


def watched(pictures, name="hopper", **settings):
    heads, (x, y) = Heads(AnalysisSettings(**settings)), boxes.centre(portrait(name)[1])
    for n, picture in enumerate(pictures):
        heads.step(n / 10, [InView(Frame.from_bgr(picture), person(1, 90, x, y, FACE_PX))], ())
        yield from heads.behaviours()


def turned(right_deg, down_deg):
    """The portrait, as if painted on a ball that turns about the neck."""
    picture, head = portrait()
    rows, columns = np.mgrid[: picture.shape[0], : picture.shape[1]].astype(np.float32)
    apart = np.hypot(columns - boxes.centre(head)[0], rows - boxes.centre(head)[1]) / FACE_PX
    reach = (FACE_PX * 0.6 * np.exp(-((apart / 0.5) ** 2))).astype(np.float32)
    dx, dy = np.radians([right_deg, down_deg]).astype(np.float32)
    return cv2.remap(picture, columns - dx * reach, rows - dy * reach, cv2.INTER_LINEAR)


def test_nods_and_shakes_are_seen_but_not_in_talking_or_bobbing():
    def gestures(pictures, name="hopper"):
        return {now.gesture for now in watched(pictures, name)} - {None}

    wave = np.sin(2 * np.pi * 2 * np.arange(14) / 10)
    assert gestures(turned(0, 7 * w) for w in wave) == {"nod"}
    assert gestures(turned(7 * w, 0) for w in wave) == {"shake"}
    assert not gestures(np.roll(portrait()[0], round(6 * w), 0) for w in wave)
    jaws = (puppet("collins", False, round(4 + 4 * w))[0][..., :3].copy() for w in wave)
    assert not gestures(jaws, "collins")


@pytest.mark.parametrize("template", [False, True])
def test_the_template_follows_a_head_that_the_mesh_has_lost(monkeypatch, template):
    seen = watched((turned(-2 * n, 0) for n in range(11)), template=template)
    first = next(seen)
    monkeypatch.setattr(FaceReader, "read", lambda *_: None)
    *_, last = seen
    if template:
        assert last.pose.yaw_deg - first.pose.yaw_deg == pytest.approx(20, abs=10)
    else:
        assert last.pose is None
