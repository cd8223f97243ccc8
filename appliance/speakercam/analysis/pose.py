"""A head's pose, from the face mesh."""

import math
from typing import NamedTuple

import numpy as np

from speakercam import boxes
from speakercam.analysis.behaviour import Pose
from speakercam.arrays import Floats, Pixels
from speakercam.frame import Frame, placement
from speakercam.seeing.mesh import MeshReader

# Mesh points that speech and expressions hardly move
LEFT, RIGHT = [234, 127, 93, 33, 133, 116, 70, 54], [454, 356, 323, 263, 362, 345, 300, 284]
FOREHEAD, UNDER_NOSE = [10, 151, 109, 338], [2, 164, 98, 327, 205, 425]
# The mesh understates turns. Fitted by `tools/analysis_figures.py pose`.
YAW_GAIN, PITCH_GAIN, PITCH_OFFSET_DEG = 1.19, 1.69, -8.3
MESH_FACES = 1.07  # a head's box over the mesh's extent
MOST_ROLL_DEG = 45
NOSE, CHIN, NOSE_REACH = [6, 197, 195, 5], 152, 0.4  # the last, from the neck, in face heights


class Face(NamedTuple):
    points: Floats  # 468 x (right, down, away), in the frame's pixels
    pose: Pose
    box: Floats  # from the middle of the head's box, in its heights
    picture: Pixels  # the upright crop that it was read from


def axes_of(points: Floats) -> Floats:
    """The face's own right, down and away, as rows."""
    right = (points[RIGHT] - points[LEFT]).sum(0)
    away = np.cross(right, points[UNDER_NOSE].mean(0) - points[FOREHEAD].mean(0))
    axes = np.array([right, np.cross(away, right), away])
    unit: Floats = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    return unit


def pose_of(points: Floats) -> Pose:
    right, _, away = axes_of(points).tolist()
    return Pose(
        YAW_GAIN * math.degrees(math.atan2(away[0], away[2])),
        PITCH_GAIN * math.degrees(math.asin(away[1])) + PITCH_OFFSET_DEG,
        math.degrees(math.atan2(right[1], right[0])),
    )


def turned_deg(before: Face, now: Face) -> Floats:
    """The change of yaw and pitch, as far as the nose's move across the picture bears it out.

    The mesh's angles waver with the jaw, by as much as a small nod. The nose does not.
    """
    tall = math.dist(now.points[FOREHEAD[0]], now.points[CHIN])
    moved = np.degrees((before.points[NOSE, :2] - now.points[NOSE, :2]).mean(0) / tall / NOSE_REACH)
    read = np.subtract(now.pose[:2], before.pose[:2])
    turned: Floats = read.clip(np.minimum(moved, 0), np.maximum(moved, 0))
    return turned


class FaceReader:
    def __init__(self) -> None:
        self._mesh = MeshReader()

    def read(self, frame: Frame, head: Floats, before: Face | None = None) -> Face | None:
        """The crop follows the reading `before`: a face read off-centre seems to have turned."""
        before = before or self._read(frame, head, head, 0.0)
        if before is None:
            return None
        roll_deg = min(max(before.pose.roll_deg, -MOST_ROLL_DEG), MOST_ROLL_DEG)
        return self._read(frame, head, boxes.reach(head, before.box), math.radians(roll_deg))

    def _read(self, frame: Frame, head: Floats, box: Floats, roll_rad: float) -> Face | None:
        mesh = self._mesh.read(frame, box, roll_rad)
        if mesh is None:
            return None
        side = len(mesh.picture)
        place = placement(mesh.crop, (side, side), roll_rad)
        flat = mesh.points[:, :2] @ place[:, :2].T + place[:, 2]
        points = np.column_stack([flat, mesh.points[:, 2] * boxes.size(mesh.crop)[0] / side])
        extent, tall = np.concatenate([flat.min(0), flat.max(0)]), boxes.size(head)[1]
        offset = (boxes.centre(extent) - boxes.centre(head)) / tall
        if np.abs(offset).max() > 0.6:  # it has slid onto a neighbour
            return None
        size = min(max(MESH_FACES * boxes.size(extent).max() / tall, 0.8), 1.3)
        return Face(points, pose_of(points), boxes.around(offset, size), mesh.picture)
