"""The camera's thread: it decodes, and hands over the newest frame."""

import queue
import time
from contextlib import closing, suppress

from speakercam import boxes
from speakercam.errors import DeviceError
from speakercam.frame import Frame, placement
from speakercam.lens import developed
from speakercam.live.keeper import Keeper, Session
from speakercam.live.rig import Rig
from speakercam.loop import Moment
from speakercam.settings.schema import Settings

WELL_LIT = (80, 175)  # wide, as it has to hold for every skin
EXPOSURE_STEP, EXPOSURE_PAUSE_S = 0.02, 1.0
UNREADABLE_S = 4.0


class Eyes:
    def __init__(self, rig: Rig, settings: Settings, kind: str = "camera") -> None:
        self._rig, self.settings = rig, settings
        self.keeper = Keeper(kind, self._use, lambda: rig.reset_camera(self.settings))
        self._frames: queue.Queue[Frame] = queue.Queue(2)
        self._nudge = self._exposed_s = 0.0
        self.damaged = self.dropped = 0
        self.in_force = settings.camera

    def _use(self, session: Session) -> None:
        wishes = self.settings.camera
        with closing(self._rig.open_camera(self.settings)) as camera:
            self.in_force = wishes.model_copy(
                update={"hfov_deg": wishes.hfov_deg or camera.hfov_deg}
            )
            good_s = time.monotonic()
            while session.active:
                frame = camera.read()
                if frame is None:
                    self.damaged, session.beat_s = self.damaged + 1, time.monotonic()
                    if session.beat_s - good_s > UNREADABLE_S:
                        raise DeviceError(
                            f"{camera.name} sends only damaged frames: try another cable"
                        )
                elif session.alive(camera.name):
                    good_s = session.beat_s
                    self._offer(developed(frame, self.in_force))
                if self._nudge:
                    camera.brighten(self._nudge)
                    self._nudge = 0.0

    def _offer(self, frame: Frame) -> None:
        if self._frames.full() and self.next(0):
            self.dropped += 1
        self._frames.put(frame)

    def next(self, patience_s: float) -> Frame | None:
        with suppress(queue.Empty):
            return self._frames.get(timeout=patience_s)
        return None

    def expose_for(self, moment: Moment) -> None:
        """A camera exposes for the whole scene, which leaves faces dark before a window."""
        frame = moment.frame
        if not self.in_force.expose_for_faces or frame.t_s - self._exposed_s < EXPOSURE_PAUSE_S:
            return
        self._exposed_s = frame.t_s
        faces = [
            boxes.around(boxes.centre(p.head), boxes.size(p.head) / 2)
            for p in moment.people
            if p.mouth in ("open", "closed")
        ]
        if levels := [
            float(frame.sample(0, placement(face, (4, 4)), (4, 4)).mean()) for face in faces
        ]:
            self._nudge = EXPOSURE_STEP * (
                (max(levels) < WELL_LIT[0]) - (min(levels) > WELL_LIT[1])
            )
