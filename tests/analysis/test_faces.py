import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import analysis_figures
from acted_faces import Portrait, Troupe
from helpers import person
from speakercam import boxes
from speakercam.analysis.expression import EXPRESSIONS, Classifier, Looks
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


@pytest.fixture(scope="module")
def acting():
    """A face that no weights were fitted to, acting as the recipe would have it."""
    frames = [(Frame.from_bgr(p), head) for p, head in map(portrait, ("hopper", "collins"))]
    plain, smiling = (Portrait.of(frame, FaceReader().read(frame, head)) for frame, head in frames)
    troupe, rng, reader = Troupe([plain], [smiling]), np.random.default_rng(0), FaceReader()

    def act(expression, count):
        for _ in range(count):
            picture, points = troupe.act(rng, plain, expression)
            frame = Frame.from_bgr(cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR))
            if seen := reader.read(frame, boxes.around(points.mean(0), np.ptp(points[:, 1]))):
                yield seen

    return act


def test_each_acted_expression_moves_its_own_odds_most(acting):
    classifier = Classifier()
    odds = np.array(
        [np.mean([classifier.log_odds(f) for f in acting(name, 10)], 0) for name in EXPRESSIONS]
    )
    assert (odds - odds[0])[1:].argmax(1).tolist() == [1, 2, 3, 4]


def test_real_smiles_are_told_from_plain_faces(data):
    """The weights saw these people only as they were made to act."""
    reader, classifier, right = FaceReader(), Classifier(), []
    for image in json.loads((data / "photos/london/labels.json").read_text())["images"][:40]:
        frame = Frame.from_bgr(cv2.imread(str(data / "photos/london" / image["file_name"])))
        odds = classifier.log_odds(reader.read(frame, boxes.around(boxes.centre(frame.whole), 190)))
        right.append((odds[1] > odds[0]) == (image["expression"] == "smiling"))
    assert np.mean(right) > 0.8


def test_low_brows_are_no_frown_until_they_fall(face):
    angry = iter([2.0] * 150 + [3.5] * 15)  # one for every other picture
    looks = Looks(SimpleNamespace(log_odds=lambda _: np.array([0, -1, next(angry), 0, 0])))
    said = [looks.add(n / 10, face) for n in range(330)]
    assert set(said[:300]) == {None, "neutral"}
    assert said[-1] == "angry"
    assert looks.add(34, face._replace(pose=face.pose._replace(yaw_deg=55))) is None


def watched(pictures, name="hopper", **settings):
    heads, (x, y) = Heads(AnalysisSettings(**settings)), boxes.centre(portrait(name)[1])
    for n, picture in enumerate(pictures):
        heads.step(n / 10, [InView(Frame.from_bgr(picture), person(1, 90, x, y, FACE_PX))], ())
        yield from heads.behaviours()


def test_the_live_box_reads_no_expression():
    *_, last = watched([portrait("collins")[0]] * 40, "collins", expression=True)
    assert last.pose
    assert last.expression is None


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
