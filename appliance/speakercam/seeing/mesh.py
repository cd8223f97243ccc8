"""MediaPipe's face mesh, on a full-resolution crop of one head."""

from typing import NamedTuple

import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats, Pixels
from speakercam.frame import Frame
from speakercam.model_files import model_file
from speakercam.seeing.runtime import Network

MEDIAPIPE, FAR_SIGHTED = "face_landmark.tflite", "far_mesh.tflite"  # the second is fine-tuned
CROP_FACES, CROP_PX = 1.4, 192
LEAST_HEAD_PX = 28  # a face about 22 px wide; below it the mesh guesses


class Mesh(NamedTuple):
    points: Floats  # 468 x (right, down, away), in the pixels of `picture`
    crop: Floats  # the square of the frame that `picture` shows, before it was turned upright
    picture: Pixels


def cut_out(frame: Frame, head: Floats, roll_rad: float) -> tuple[Floats, Pixels]:
    crop = boxes.around(boxes.centre(head), CROP_FACES * float(boxes.size(head)[1]))
    return crop, frame.bgr(crop, (CROP_PX, CROP_PX), roll_rad, brighten=True)


def as_input(picture: Pixels) -> Floats:
    return picture[..., ::-1] * np.float32(1 / 255)


class MeshReader:
    def __init__(self, weights: str = MEDIAPIPE) -> None:
        self._network = Network(model_file(weights))

    def read(self, frame: Frame, head: Floats, roll_rad: float = 0.0) -> Mesh | None:
        """None if the face is too small or is not found. `roll_rad` is how far the head leans."""
        if boxes.size(head)[1] < LEAST_HEAD_PX:
            return None
        crop, picture = cut_out(frame, head, roll_rad)
        points, presence = self._network(as_input(picture))
        return Mesh(points.reshape(-1, 3), crop, picture) if presence.item() >= 0 else None
