"""MediaPipe's face mesh, on a full-resolution crop of one head."""

from typing import NamedTuple

import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats, Pixels
from speakercam.frame import Frame
from speakercam.model_files import model_file
from speakercam.seeing.runtime import Network

CROP_FACES = 1.4
LEAST_HEAD_PX = 28  # a face about 22 px wide; below it the mesh guesses


class Mesh(NamedTuple):
    points: Floats  # 468 x (right, down, away), in the pixels of `picture`
    crop: Floats  # the square of the frame that `picture` shows, before it was turned upright
    picture: Pixels


class MeshReader:
    def __init__(self) -> None:
        self._network = Network(model_file("face_landmark.tflite"))

    def read(self, frame: Frame, head: Floats, roll_rad: float = 0.0) -> Mesh | None:
        """None if the face is too small or is not found. `roll_rad` is how far the head leans."""
        tall = float(boxes.size(head)[1])
        if tall < LEAST_HEAD_PX:
            return None
        crop = boxes.around(boxes.centre(head), CROP_FACES * tall)
        picture = frame.bgr(crop, self._network.size_px, roll_rad, brighten=True)
        points, presence = self._network(picture[..., ::-1] * np.float32(1 / 255))
        return Mesh(points.reshape(-1, 3), crop, picture) if presence.item() >= 0 else None
