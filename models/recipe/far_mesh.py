"""The lip reader: MediaPipe's face mesh, taught to see in a far, dim face what it sees in a near one.

Left alone, it reads a blurred or noisy mouth as more nearly closed than it is.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from recipe.augment import Rng
from recipe.fit import fit
from recipe.photos import MASKED, UNKNOWN, Photo
from recipe.trainable import Trainable
from speakercam import boxes
from speakercam.frame import Frame
from speakercam.model_files import model_file
from speakercam.seeing import lips, mesh
from speakercam.seeing.runtime import Network

BATCH, NEAR_PX, FAR_PX = 24, 80, (30, 150)  # face heights: the least to teach from, and to learn at
SIDE_PX, SIDE_FACES = 256, 1.8  # of the cut-out that is kept of each face
NO_FACE_SHARE = 0.08


class Teacher:
    """The unchanged mesh, and upright cut-outs of the faces that it can read."""

    def __init__(self, photos: list[Photo]) -> None:
        self.network, self.faces = Network(model_file(mesh.MEDIAPIPE)), []
        self.head = boxes.around(np.full(2, SIDE_PX / 2), SIDE_PX / SIDE_FACES)
        reader, weights = mesh.MeshReader(), []
        for photo in photos:
            for face in photo.labels.faces:
                if (tall := face[3] - face[1]) < NEAR_PX or face[4] in (MASKED, UNKNOWN):
                    continue
                around = boxes.around(boxes.centre(face[:4]), SIDE_FACES * tall)
                pixels = Frame.from_bgr(photo.pixels).bgr(around, (SIDE_PX, SIDE_PX), brighten=True)
                if found := reader.read(Frame.from_bgr(pixels), self.head):
                    scale = boxes.size(found.crop)[0] / len(found.picture)
                    self.faces.append((pixels, found.crop[:2] + scale * found.points[:, :2]))
                    weights.append(1 if photo.collection == "congress" else 3)  # all alike
        self.odds = np.array(weights) / sum(weights)


def _speaking(pixels: np.ndarray, points: np.ndarray, rng: Rng) -> np.ndarray:
    """Photographed mouths are shut or smile. This narrows one, and drops or lifts its jaw."""
    y, x = np.mgrid[:SIDE_PX, :SIDE_PX].astype(np.float32)
    left, right = points[list(lips.MOUTH_CORNERS)]
    upper, lower = points[13], points[14]
    middle, width = (upper + lower) / 2, right[0] - left[0] + 1
    narrow = rng.uniform(-0.05, 0.4) * np.exp(
        -(((x - middle[0]) / width) ** 2) - ((y - middle[1]) / (0.6 * width)) ** 2
    )
    x = x + narrow * (x - middle[0])
    across = np.clip(1 - (2 * (x - middle[0]) / width) ** 2, 0, 1)
    corners = left[1] + (right[1] - left[1]) * (x - left[0]) / width
    top = corners + (upper[1] - (left[1] + right[1]) / 2) * across
    was = max(lower[1] - upper[1], 0.01 * width) * across + 1e-3
    gap = width * abs(rng.normal(0, 0.16)) * np.sqrt(across) + 1e-3
    below = y - top
    drop = (gap - was) * np.exp(-np.maximum(below - gap, 0) / width)
    source = top + np.where(
        below < 0, below, np.where(below < gap, below * was / gap, below - drop)
    )
    moved = cv2.remap(pixels, x.astype(np.float32), source.astype(np.float32), cv2.INTER_LINEAR)
    teeth = rng.uniform(-0.5, 1.2)  # the share of the opening that keeps what the photo had there
    inside = np.clip(np.minimum(below - max(teeth, 0) * gap, gap - below), 0, 1)
    shade = cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 0.8) * rng.uniform(0.3, 0.85)
    return (moved * (1 - shade[..., None])).astype(np.uint8)


def _far(pixels: np.ndarray, rng: Rng) -> Frame:
    """As a camera gives it from further off: small, perhaps dim and noisy, and compressed."""
    side = round(SIDE_FACES * np.exp(rng.uniform(*np.log(FAR_PX))))
    small = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
    if rng.random() < 0.25:
        small = cv2.GaussianBlur(small, (0, 0), rng.uniform(0.3, 0.9))
    light, noise = (rng.uniform(0.2, 0.55), 4.5) if rng.random() < 0.6 else (1, 3)
    grain = rng.standard_normal((side, side, rng.choice([1, 3])), np.float32)
    small = np.clip(light * small + rng.uniform(0, noise) * grain, 0, 255).astype(np.uint8)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 96))]
    return Frame.from_bgr(cv2.imdecode(cv2.imencode(".jpg", small, quality)[1], cv2.IMREAD_COLOR))


def _example(teacher: Teacher, rng: Rng) -> tuple[np.ndarray, ...]:
    """The far picture, and the teacher's points and presence on the near one."""
    pixels, points = teacher.faces[rng.choice(len(teacher.odds), p=teacher.odds)]
    if rng.random() < 0.65:
        pixels = _speaking(pixels, points, rng)
    tint = np.diag(rng.uniform(0.6, 1.1) * rng.normal(1, 0.06, 3))
    pixels = cv2.transform(np.ascontiguousarray(pixels[:, :: rng.choice([-1, 1])]), tint)
    tall, astray = boxes.size(teacher.head)[1], 0.7 if rng.random() < NO_FACE_SHARE else 0.04
    middle = boxes.centre(teacher.head) + rng.normal(0, astray, 2) * tall
    head, roll_rad = boxes.around(middle, tall * rng.uniform(0.9, 1.2)), rng.normal(0, 0.08)
    near, far = (
        mesh.as_input(mesh.cut_out(frame, head * frame.size[0] / SIDE_PX, roll_rad)[1])
        for frame in (Frame.from_bgr(pixels), _far(pixels, rng))
    )
    return far, *(answer.ravel() for answer in teacher.network(near))


def _gaps(points: Tensor) -> Tensor:
    left, right = lips.MOUTH_CORNERS
    apart = (points[:, lips.LOWER_LIP, 1] - points[:, lips.UPPER_LIP, 1]).mean(1)
    return apart / (points[:, left] - points[:, right]).norm(dim=1).detach()


def train(photos: list[Photo], steps: int, seed: int, checkpoint: Path) -> bytes:
    model, teacher = Trainable(model_file(mesh.MEDIAPIPE)), Teacher(photos)

    def losses(rng: Rng) -> dict[str, Tensor]:
        examples = zip(*(_example(teacher, rng) for _ in range(BATCH)), strict=True)
        pictures, near, present = (torch.from_numpy(np.array(column)) for column in examples)
        far, presence = model(pictures)
        far, near = (points.view(BATCH, -1, 3)[present[:, 0] > 0] for points in (far, near))
        return {
            "gap": 60 * F.l1_loss(_gaps(far), _gaps(near)),
            "points": F.l1_loss(far, near),
            "presence": F.binary_cross_entropy_with_logits(presence, present.sigmoid()),
        }

    fit(model, losses, lambda _: 6e-4, steps, seed, checkpoint)
    return model.file()
