"""The threads of the room's further cameras."""

from dataclasses import replace

from speakercam.frame import Frame
from speakercam.live.demand import Status
from speakercam.live.eyes import Eyes
from speakercam.live.rig import Rig
from speakercam.live.status import kept
from speakercam.settings.schema import Settings

STALE_S = 0.5


class FurtherEyes:
    def __init__(self, rig: Rig, settings: Settings) -> None:
        self._rig, self._count = rig, 0
        self.eyes: list[Eyes] = []  # one that is no longer wanted stays, to be closed
        self._newest: dict[int, Frame] = {}
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        cameras = () if self._rig.all_in_one else settings.room.cameras
        self._count = len(cameras)
        for k, camera in enumerate(cameras):
            own = settings.model_copy(update={"camera": camera})
            if k == len(self.eyes):
                self.eyes.append(Eyes(self._rig, own, f"camera {k + 2}"))
            elif self.eyes[k].settings.camera != camera:
                self.eyes[k].settings = own
                self.eyes[k].keeper.restart()

    def tick(self, wanted: bool) -> bool:
        """Returns whether any may be capturing."""
        for k, eyes in enumerate(self.eyes):
            eyes.keeper.tick(in_use := wanted and k < self._count)
            if not in_use:
                self._newest.pop(k, None)
                eyes.next(0)
        return any(eyes.keeper.open for eyes in self.eyes)

    def joined(self, frame: Frame) -> Frame:
        """The main camera's frame, with the newest of each of the others."""
        if not self._count:
            return frame
        for k, eyes in enumerate(self.eyes):
            while newer := eyes.next(0):
                self._newest[k] = newer
        newest = (self._newest.get(k) for k in range(self._count))
        return replace(
            frame, others=tuple(f if f and frame.t_s - f.t_s < STALE_S else None for f in newest)
        )

    def status(self) -> Status:
        return {"further_cameras": [kept(eyes.keeper) for eyes in self.eyes[: self._count]]}
