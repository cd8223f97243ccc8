"""A head's pose while the mesh has lost it, from the sparse-template tracker."""

import numpy as np

from speakercam import boxes
from speakercam.analysis.behaviour import Pose
from speakercam.arrays import Floats
from speakercam.frame import Frame
from speakercam.seeing import template


class Bridge:
    """It holds the last frame that the mesh could read, and learns it only if the next fails."""

    def __init__(self, frame: Frame, head: Floats, pose: Pose) -> None:
        self._start = frame, template.Pose(head, -pose.yaw_deg, pose.pitch_deg, pose.roll_deg)
        self._tracker: template.TemplateTracker | None = None

    def follow(self, frame: Frame, head: Floats) -> Pose | None:
        """None once the template no longer matches, or has strayed from the `head`."""
        self._tracker = self._tracker or template.TemplateTracker(*self._start)
        found = self._tracker.step(frame)
        if not found or (np.abs(boxes.centre(found.head - head)) > boxes.size(head)).any():
            return None
        return Pose(-found.yaw_deg, found.pitch_deg, found.roll_deg)
