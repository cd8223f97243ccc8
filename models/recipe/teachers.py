"""Fill the gaps in the photos' labels with other models' answers."""

import numpy as np
import torch
from tqdm import tqdm

from recipe.photos import BARE, CLOSED, OPEN, Photo, attach_faces, rows
from recipe.yolox import Yolox
from speakercam.boxes import overlap
from speakercam.frame import Frame
from speakercam.seeing.decode import anchors, decode_people
from speakercam.seeing.lips import LipReader
from speakercam.seeing.mesh import MEDIAPIPE
from speakercam.seeing.window import letterbox

SIZE_PX = (416, 416)
SURE, POSSIBLE = 0.55, 0.12
LEAST_FACE_PX = 24
OPEN_GAP, CLOSED_GAP = 0.14, 0.06  # lip gap over mouth width; between them nothing is taught


def _label_people(photo: Photo, teacher: Yolox) -> None:
    """COCO YOLOX boxes the people of sets that mark only faces, and finds unmarked crowds."""
    frame = Frame.from_bgr(photo.pixels)
    picture, scale = letterbox(frame, frame.whole, SIZE_PX)
    with torch.no_grad():
        raw = teacher(torch.from_numpy(picture)[None].float())[0].numpy()
    boxes, scores, _ = decode_people(raw, anchors(SIZE_PX), POSSIBLE)
    boxes = np.clip(boxes / scale, 0, photo.pixels.shape[1::-1] * 2)
    labels = photo.labels
    if photo.people_labelled:
        unmarked = overlap(boxes, labels.people[:, :4]).max(1, initial=0) < 0.2
        crowded = len(labels.people) >= 10  # COCO stops boxing people at about this count
        labels.maybe_people = rows(np.r_[labels.maybe_people, boxes[unmarked & crowded]])
        return
    sure = boxes[scores > SURE]
    labels.people = rows(np.c_[sure, np.full_like(sure, np.nan)], 8)
    size = labels.faces[:, 3:4] - labels.faces[:, 1:2]
    under_faces = labels.faces[:, :4] + size * (-1, -0.5, 1, 5)
    labels.maybe_people = rows(np.r_[boxes[scores <= SURE], under_faces])


def _label_mouths(photo: Photo, reader: LipReader) -> None:
    for face in photo.labels.faces:
        if face[4] == BARE and face[2] - face[0] >= LEAST_FACE_PX:
            lips = reader.read_still(Frame.from_bgr(photo.pixels), face[:4])
            if lips and lips.readable and not CLOSED_GAP < lips.gap < OPEN_GAP:
                face[4] = OPEN if lips.gap >= OPEN_GAP else CLOSED


def label(photos: list[Photo], person_teacher: Yolox) -> None:
    reader = LipReader(MEDIAPIPE)
    for photo in tqdm(photos, "labelling", mininterval=10):
        crowds = photo.labels.maybe_people
        if not photo.people_labelled or len(photo.labels.people) >= 10:
            _label_people(photo, person_teacher)
        _label_mouths(photo, reader)
        attach_faces(photo.labels, photo.backs, crowds)
