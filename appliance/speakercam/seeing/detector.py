"""People in a window of a frame: YOLOX's bodies and faces, paired up and checked."""

import math
from dataclasses import dataclass

import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.frame import Frame
from speakercam.model_files import model_file
from speakercam.people import MouthOdds
from speakercam.seeing.decode import anchors, decode_faces, decode_people
from speakercam.seeing.faces import FaceChecker
from speakercam.seeing.runtime import Network
from speakercam.seeing.window import is_cut, letterbox

LEAST_BODY, LEAST_FACE = 0.2, 0.25  # scores worth a second look
SURE = 0.5  # the score that makes a sighting a person
PRIOR_ODDS = -1.8
LEAST_CHECKED_PX = 14
# Head and upper body reach this far from the middle of the face, in face heights.
UPPER_BODY = np.array([-1.7, -1.0, 1.7, 3.6])
BUST = np.array([-1.15, -0.8, 1.15, 2.2])  # assumed when only the face is seen


@dataclass(frozen=True, slots=True)
class Sighting:
    """Boxes are in camera pixels."""

    head: Floats  # a square as tall as the face
    body: Floats  # head and upper body
    score: float
    masked: float | None = None  # a probability; None when no face shows
    mouth_odds: MouthOdds | None = None


def upper_body(whole: Floats, head: Floats) -> Floats:
    """The part of a person's box that is near their head, and never a sliver of it."""
    near = boxes.reach(head, UPPER_BODY)
    extent = np.clip(boxes.size(near), boxes.size(whole) * (0.65, 0.45), boxes.size(whole))
    corner = np.clip(boxes.centre(near) - extent / 2, whole[:2], whole[2:] - extent)
    low, high = np.minimum(corner, head[:2]), np.maximum(corner + extent, head[2:])
    return np.concatenate([low, high])


def _pair(bodies: Floats, body_scores: Floats, heads: Floats, faces: Floats) -> dict[int, int]:
    """The face of each body: one inside it, nearest to where its head is expected."""
    middle, tall = boxes.centre(faces), boxes.size(faces)[:, 1]
    expected = boxes.size(heads)[:, 1:]
    apart = np.linalg.norm(boxes.centre(heads)[:, None] - middle, axis=2)
    misfit = apart / np.maximum(expected, tall) + np.abs(np.log(expected / tall))
    inside = ((middle > bodies[:, None, :2]) & (middle < bodies[:, None, 2:])).all(2)
    return dict(boxes.cheapest_pairs(np.where(inside, misfit - body_scores[:, None], np.inf), 1.8))


def distinct(sightings: list[Sighting]) -> list[Sighting]:
    """Drop those that repeat a better one: the same head, or a faceless piece of the same body."""
    kept: list[Sighting] = []
    for new in sorted(sightings, key=lambda s: -s.score):
        if kept:
            heads, bodies = np.array([s.head for s in kept]), np.array([s.body for s in kept])
            smaller = np.minimum(boxes.size(heads).prod(1), boxes.size(new.head).prod())
            shared = boxes.common_area(new.head[None], heads)[0] / smaller
            if new.masked is not None and shared.max() > 0.6:
                continue
            same_body = boxes.overlap(new.body[None], bodies)[0]
            if (
                new.masked is None
                and ((same_body > 0.6) | (shared > 0.45) & (same_body > 0.2)).any()
            ):
                continue
        kept.append(new)
    return kept


def _repeats(bodies: Floats, scores: Floats) -> Floats:
    """From 0 to 2: how far each body takes in a better one, and is the same box. Best come first."""
    taken_in = boxes.common_area(bodies, bodies) / boxes.size(bodies).prod(1) * (scores > 0.3)
    both: Floats = np.tril([taken_in, boxes.overlap(bodies, bodies)], -1).max(2, initial=0).sum(0)
    return both


def _score(body: float, face: float | None, tall: float, repeats: float, head_px: float) -> float:
    """The chance of a person, with weights chosen on the validation photos.

    `face` is YOLOX's score for a face that the checker confirms, which counts as far as `head_px`
    camera pixels gave it something to go on. Otherwise someone is doubted if small (`tall` is their
    share of the input), or if their body `repeats` a better one.
    """
    trust = 0.0 if face is None else min(max(head_px / 16 - 1.25, 0), 1)
    odds = PRIOR_ODDS + 5 * body + 2 * (1 - trust) * math.log(min(tall / 0.3, 1))
    odds += 3 * trust * (face or 0) - (1.4 if face is None else 0.7) * repeats
    return 1 / (1 + math.exp(-odds))


class Detector:
    def __init__(self, model: str) -> None:
        self._network, self._check = Network(model_file(f"yolox_{model}.tflite")), FaceChecker()
        self.size_px = self._network.size_px

    def look(self, frame: Frame, window: Floats) -> list[Sighting]:
        """Everyone who may be in the window, except those that its edges cut off from the rest."""
        picture, scale = letterbox(frame, window, self.size_px)
        (raw,), grid, corner = self._network(picture), anchors(self.size_px), np.tile(window[:2], 2)
        bodies, body_scores, heads = decode_people(raw, grid, LEAST_BODY)
        faces, face_scores, odds = decode_faces(raw, grid, LEAST_FACE)
        talls = boxes.size(bodies)[:, 1] / self.size_px[1]
        repeats = _repeats(bodies, body_scores)
        bodies, heads, faces = (found / scale + corner for found in (bodies, heads, faces))
        face_of = _pair(bodies, body_scores, heads, faces)
        pairs: list[tuple[int | None, int | None]] = [
            (b, face_of.get(b)) for b in range(len(bodies))
        ]
        pairs += [(None, f) for f in range(len(faces)) if f not in face_of.values()]
        sightings = []
        for b, f in pairs:
            head = (
                heads[b]
                if f is None
                else boxes.around(boxes.centre(faces[f]), boxes.size(faces[f])[1])
            )
            head, masked = self._second_look(frame, head)
            head_px = boxes.size(head)[1]
            face = None if masked is None else 0.0 if f is None else face_scores[f]
            if masked is not None and f is not None:  # two opinions are fooled less by a beard
                masked = (2 * masked + float(odds[f, 2])) / 3
            if b is not None:
                box, score = (
                    upper_body(bodies[b], head),
                    _score(body_scores[b], face, talls[b], repeats[b], head_px),
                )
            elif face is not None:
                box = boxes.reach(head, BUST)
                score = _score(0, face, boxes.size(box)[1] * scale / self.size_px[1], 0, head_px)
            else:
                continue
            if not is_cut(head if face else box, window, frame, 0 if face else 3 / scale):
                sightings.append(
                    Sighting(
                        head, box, score, masked, None if f is None else tuple(odds[f].tolist())
                    )
                )
        return distinct(sightings)

    def _second_look(self, frame: Frame, head: Floats) -> tuple[Floats, float | None]:
        """The head, placed better, and the chance that it is masked, if it shows a face."""
        if (
            boxes.size(head)[1] >= LEAST_CHECKED_PX
            and (check := self._check(frame, head)).face > 0.5
        ):
            return check.head, check.masked
        return head, None
