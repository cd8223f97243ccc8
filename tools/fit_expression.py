"""Fits the expression classifier, and writes appliance/speakercam/analysis/expression.safetensors.

Open data has many plain and smiling faces, and hardly any others. So its portraits are made to act
all five, and are then read as the product reads any face.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save
from scipy.optimize import minimize
from scipy.special import log_softmax
from tqdm import trange

from acted_faces import Portrait, Troupe
from speakercam import boxes
from speakercam.analysis.appearance import Appearance
from speakercam.analysis.expression import EXPRESSIONS, WEIGHTS
from speakercam.analysis.pose import MESH_FACES, FaceReader
from speakercam.frame import Frame
from speakercam.seeing.mesh import MeshReader

SAMPLES = 10_000
# Each weight's prior spread, over its input's. A looser fit learns the marks of the acting.
SPREAD = 0.01
# Real plain faces, such as those of Pointing'04 and COCO, read sadder than acted ones.
OFFSETS = np.array([-0.3 * (name == "sad") for name in EXPRESSIONS])


def portraits(folder: Path) -> Iterator[tuple[str | None, Portrait]]:
    """Each with its label, if it has one."""
    labels, reader = json.loads((folder / "labels.json").read_text()), FaceReader()
    images = {image["id"]: image for image in labels["images"]}
    (face_id,) = (kind["id"] for kind in labels["categories"] if kind["name"] == "face")
    for note in labels["annotations"]:
        (x, y, w, h), image = note["bbox"], images[note["image_id"]]
        if note["category_id"] == face_id:
            frame = Frame.from_bgr(cv2.imread(str(folder / image["file_name"])))
            if face := reader.read(frame, boxes.around(np.array([x + w / 2, y + h / 2]), h)):
                yield image.get("expression"), Portrait.of(frame, face)


def acted(data: Path) -> Iterator[tuple[int, np.ndarray]]:
    """Each expression in turn, with the appearance of someone who acts it."""
    found = [pair for name in ("london", "congress") for pair in portraits(data / "photos" / name)]
    troupe = Troupe(*([p for label, p in found if label == k] for k in ("neutral", "smiling")))
    # A broad smile cannot be wholly undone, so those who have one are seldom cast as anything else.
    casting = np.exp([-max(troupe.smile_of(p), 0.5) for _, p in found])
    rng, reader, appearance = np.random.default_rng(0), MeshReader(), Appearance()
    for n in trange(SAMPLES, mininterval=10):
        name = EXPRESSIONS[kind := n % len(EXPRESSIONS)]
        _, who = found[
            rng.choice(len(found), p=None if name == "happy" else casting / sum(casting))
        ]
        picture, points = troupe.act(rng, who, name)
        if rng.random() < 0.5:
            picture, points = picture[:, ::-1], (len(picture), 0) - points * (1, -1)
        low, high, (right, down) = points.min(0), points.max(0), points[263] - points[33]
        head = boxes.around(rng.normal((low + high) / 2, 2), MESH_FACES * max(high - low))
        frame = Frame.from_bgr(cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR))
        if mesh := reader.read(frame, head, np.arctan(down / right)):
            yield kind, appearance(mesh.picture)


def fit(kinds: np.ndarray, x: np.ndarray) -> dict[str, np.ndarray]:
    """Softmax regression."""
    mean, scale = x.mean(0), SPREAD / (x.std(0) + 1e-3 * x.std())
    x, wanted = np.column_stack([(x - mean) * scale, np.ones(len(x))]), np.eye(5)[kinds]

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(x @ flat.reshape(5, -1).T, 1)
        slope = flat + ((np.exp(logs) - wanted).T @ x).ravel()
        return flat @ flat / 2 - (wanted * logs).sum(), slope

    best = minimize(cost, np.zeros(5 * x.shape[1]), jac=True, method="L-BFGS-B").x.reshape(5, -1)
    weights = best[:, :-1] * scale
    biases = best[:, -1] - weights @ mean + OFFSETS
    return {"weights": np.float32(weights), "biases": np.float32(biases)}


def main() -> None:
    cv2.setNumThreads(1)
    kinds, x = map(np.array, zip(*acted(Path(os.environ["SPEAKERCAM_DATA"])), strict=True))
    WEIGHTS.write_bytes(save(fit(kinds, x)))


if __name__ == "__main__":
    main()
