"""The shape of the lips, from the face mesh."""

import math
from dataclasses import dataclass, replace

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.frame import Frame
from speakercam.people import Mouth
from speakercam.seeing.mesh import CROP_FACES, FAR_SIGHTED, MeshReader

MOST_YAW_DEG = 55
OPEN_GAP = 0.10
# Mesh points
UPPER_LIP, LOWER_LIP, MOUTH_CORNERS = [82, 13, 312], [87, 14, 317], (61, 291)
EYE_CORNERS, CHEEKS = (33, 263), (234, 454)


@dataclass(frozen=True, slots=True)
class Lips:
    gap: float  # between the lips, over the mouth's width
    yaw_deg: float
    roll_rad: float
    aside: float = 0.0  # of the mouth from the middle of the head, in face heights

    @property
    def readable(self) -> bool:
        return abs(self.yaw_deg) < MOST_YAW_DEG

    @property
    def mouth(self) -> Mouth:
        return "unknown" if not self.readable else "open" if self.gap > OPEN_GAP else "closed"


class LipReader:
    def __init__(self, weights: str = FAR_SIGHTED) -> None:
        self._mesh = MeshReader(weights)

    def read(self, frame: Frame, head: Floats, roll_rad: float = 0.0) -> Lips | None:
        """None if the face is too small or the mesh does not find it."""
        if not (mesh := self._mesh.read(frame, head, roll_rad)):
            return None
        points = mesh.points
        mouth, eyes, cheeks = (
            points[b] - points[a] for a, b in (MOUTH_CORNERS, EYE_CORNERS, CHEEKS)
        )
        gap = (points[LOWER_LIP, 1] - points[UPPER_LIP, 1]).mean()
        return Lips(
            gap=max(float(gap), 0) / math.hypot(*mouth),
            yaw_deg=math.degrees(math.atan2(cheeks[2], cheeks[0])),
            roll_rad=min(max(roll_rad + math.atan2(eyes[1], eyes[0]), -0.8), 0.8),
            aside=CROP_FACES * (float(points[UPPER_LIP, 0].mean()) / len(mesh.picture) - 0.5),
        )

    def read_still(self, frame: Frame, head: Floats) -> Lips | None:
        """With no earlier frame to tell how the head leans, a first reading does; three more are averaged."""
        first = self.read(frame, head)
        if first is None:
            return None
        crops = (
            boxes.around(boxes.centre(head), zoom * boxes.size(head)) for zoom in (1, 1.08, 1.16)
        )
        readings = [lips for crop in crops if (lips := self.read(frame, crop, first.roll_rad))] or [
            first
        ]
        return replace(readings[0], gap=sum(lips.gap for lips in readings) / len(readings))
