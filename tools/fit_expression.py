"""Fits the expression classifier, and writes appliance/speakercam/analysis/expression.json.

Open data has many neutral and smiling faces, and hardly any others. So angry, sad and surprised ones
are made by moving real neutral faces' measures as the Facial Action Coding System describes.
"""

import csv
import json
import os
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from speakercam import boxes
from speakercam.analysis import expression
from speakercam.analysis.expression import EXPRESSIONS, INPUTS, MEASURES, measures_of, pose_terms
from speakercam.analysis.pose import Face, FaceReader
from speakercam.frame import Frame

SAMPLES, LEAST_FACE_PX = 6000, 40
FITTED_PEOPLE = 5  # of Pointing'04's; the rest are kept for judging head pose
# What each action does at full strength, in spans of the eyes: estimates, scaled by how far the
# mesh moves on CREMA-D's actor 1001.
ACTIONS = {
    "inner brow raiser": {"inner_brows_up": 0.025, "brows_apart": 0.004},
    "brow raisers": {"inner_brows_up": 0.045, "outer_brows_up": 0.042, "brows_apart": 0.014},
    "brow lowerer": {"inner_brows_up": -0.032, "outer_brows_up": -0.03, "brows_apart": -0.014},
    "upper lid raiser": {"eyes_open": 0.026},
    "lid tightener": {"eyes_open": -0.014},
    "lid droop": {"eyes_open": -0.026},
    "upper lip raiser": {"nose_to_lip": -0.02, "lip_gap": 0.05, "corners_up": -0.006},
    "lip corner depressor": {"corners_up": -0.018, "corners_to_eyes": 0.015},
    "lip pressor": {"lip_thickness": -0.012, "corners_up": -0.004},
    "jaw drop": {"lip_gap": 0.14, "corners_to_eyes": 0.06, "mouth_width": -0.01},
}
# The chance of each action in each expression
RECIPES = {
    "neutral": {},
    "angry": {"brow lowerer": 1, "lid tightener": 0.6, "lip pressor": 0.5, "upper lip raiser": 0.4},
    "sad": {
        "inner brow raiser": 0.6,
        "brow lowerer": 0.5,
        "lid droop": 0.8,
        "lip corner depressor": 0.9,
        "lip pressor": 0.4,
    },
    "surprised": {"brow raisers": 0.95, "upper lid raiser": 0.8, "jaw drop": 0.6},
}


def bending(folder: Path) -> np.ndarray:
    """How the pose terms move the measures of Pointing'04's faces, which keep one expression."""
    reader, people = FaceReader(), {}
    for row in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
        person, pan, tilt, x, y, _, h = map(int, list(row.values())[1:])
        if person <= FITTED_PEOPLE and abs(pan) <= 45 and abs(tilt) <= 30:
            frame = Frame.from_bgr(cv2.imread(str(folder / row["file"])))
            if face := reader.read(frame, boxes.around(np.array([x, y]), 1.1 * h)):
                people.setdefault(person, []).append(
                    [*pose_terms(face.pose), *measures_of(face.points)]
                )
    table = np.concatenate([rows - np.mean(rows, 0) for rows in people.values()])
    return np.linalg.lstsq(table[:, :3], table[:, 3:])[0]


def photographed(folder: Path) -> Iterator[tuple[str | None, Face]]:
    """With each face, its label if it has one."""
    labels, reader = json.loads((folder / "labels.json").read_text()), FaceReader()
    images = {image["id"]: image for image in labels["images"]}
    (face_id,) = (kind["id"] for kind in labels["categories"] if kind["name"] == "face")
    for note in labels["annotations"]:
        (x, y, w, h), image = note["bbox"], images[note["image_id"]]
        if note["category_id"] == face_id and h >= LEAST_FACE_PX:
            frame = Frame.from_bgr(cv2.imread(str(folder / image["file_name"])))
            face = reader.read(frame, boxes.around(np.array([x + w / 2, y + h / 2]), h))
            if face and abs(face.pose.yaw_deg) < expression.MOST_TURN_DEG:
                yield image.get("expression"), face


def talk(folder: Path) -> np.ndarray:
    """How speech moves the measures, from the first clip of each GRID talker."""
    moves, reader = [], FaceReader()
    clips = {c["person"]: c for c in json.loads((folder / "manifest.json").read_text())[::-1]}
    for clip in (c for c in clips.values() if c["source"] == "GRID"):
        (x, y, w, h), face, rows = clip["face_box"], None, []
        with av.open(folder / clip["file"]) as video:
            for picture in video.decode(video=0):
                frame = Frame.from_bgr(picture.to_ndarray(format="bgr24"))
                if face := reader.read(
                    frame, boxes.around(np.array([x + w / 2, y + h / 2]), h), face
                ):
                    rows.append(measures_of(face.points))
        gaps = np.array(rows)[:, list(MEASURES).index("lip_gap")]
        moves += list(rows - np.mean(rows, 0, where=(gaps <= np.percentile(gaps, 30))[:, None]))
    return np.array(moves)


def softmax_fit(classes: list[np.ndarray]) -> np.ndarray:
    """A row of weights, the bias last, for each class. The classes count equally."""
    x = np.concatenate(classes)
    wanted = np.repeat(np.eye(len(classes)), [len(c) for c in classes], 0)
    share = wanted @ (1 / wanted.sum(0)) / len(classes)
    mean, spread = x.mean(0), x.std(0)
    x = np.column_stack([(x - mean) / spread, np.ones(len(x))])
    weights = np.zeros((len(classes), x.shape[1]))
    for _ in range(400):
        chances = np.exp(x @ weights.T)
        error = (chances / chances.sum(1, keepdims=True) - wanted) * share[:, None]
        weights -= error.T @ x + 0.01 * weights
    return np.column_stack(
        [weights[:, :-1] / spread, weights[:, -1] - weights[:, :-1] @ (mean / spread)]
    )


def fit(london: list, unlabelled: np.ndarray, speech: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(0)
    plain, smiling = (np.array([m for e, m in london if e == k]) for k in ("neutral", "smiling"))
    smile = np.diff(softmax_fit([plain, smiling]), axis=0)[0]
    smiles = unlabelled @ smile[:-1] + smile[-1]  # the other photos are model-labelled by this
    plain = np.concatenate([plain, unlabelled[smiles < 2]])
    smiling = np.concatenate([smiling, unlabelled[smiles > 4]])

    def made(name: str) -> np.ndarray:
        faces = rng.choice(smiling if name == "happy" else plain, SAMPLES)
        faces += rng.choice(speech, SAMPLES) * (rng.random((SAMPLES, 1)) < 0.5)
        for action, chance in RECIPES.get(name, {}).items():
            strength = rng.uniform(0.4, 1.3, (SAMPLES, 1)) * (rng.random((SAMPLES, 1)) < chance)
            faces += strength * [ACTIONS[action].get(measure, 0) for measure in MEASURES]
        # Worse pictures, and actions that are not quite as described
        return faces + rng.normal(0, 0.4 * plain.std(0), faces.shape)

    return softmax_fit([made(name) for name in EXPRESSIONS])


def main() -> None:
    data = Path(os.environ["SPEAKERCAM_DATA"])
    bend = bending(data / "photos/headpose")

    def measured(name: str) -> list[tuple[str | None, np.ndarray]]:
        faces = photographed(data / "photos" / name)
        return [(label, measures_of(f.points) - pose_terms(f.pose) @ bend) for label, f in faces]

    others = np.array([measures for _, measures in measured("congress") + measured("coco_open")])
    weights = fit(measured("london"), others, talk(data / "video/talkers"))
    weights = np.column_stack([weights[:, :-1], -weights[:, :-1] @ bend.T, weights[:, -1]])
    rows = {
        name: dict(zip(INPUTS, row, strict=True))
        for name, row in zip(EXPRESSIONS, weights.round(2).tolist(), strict=True)
    }
    Path(expression.__file__).with_name(expression.WEIGHTS).write_text(
        json.dumps(rows, indent=1) + "\n"
    )


if __name__ == "__main__":
    main()
