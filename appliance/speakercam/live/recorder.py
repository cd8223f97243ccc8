"""A recording on the live box, from being asked for until it stops."""

from pathlib import Path

from speakercam.errors import BadInput
from speakercam.frame import Frame
from speakercam.live.demand import Demand, Status
from speakercam.live.ears import Ears
from speakercam.live.writing import Writer, recording_writer
from speakercam.settings.schema import Settings


class Recorder:
    def __init__(self, ears: Ears) -> None:
        self._ears = ears
        self._folder: str | None = None
        self._writer: Writer | None = None
        self._latest: Writer | None = None  # which may still be closing
        self._fault: str | None = None

    @property
    def writing(self) -> bool:
        return self._latest is not None and not self._latest.stopped

    @property
    def seconds(self) -> float:
        return self._writer.seconds if self._writer else 0

    @property
    def _stopped(self) -> str | None:
        return self._fault or (self._writer.stopped if self._writer else None)

    @property
    def wanted(self) -> bool:
        return bool(self._folder) and not self._stopped

    def take(self, demand: Demand, patience_s: float) -> None:
        if self._writer and (demand.privacy or demand.record_to != self._folder):
            self._ears.raw_tap = None
            self._writer.close(patience_s)
        if demand.record_to != self._folder:
            self._folder, self._writer, self._fault = demand.record_to, None, None

    def add(self, frame: Frame, in_force: Settings) -> None:
        ears = self._ears
        array_settled = ears.keeper.problem or (ears.keeper.name and ears.channels)
        if self._folder and self._writer is None and array_settled and not self._fault:
            try:
                self._writer = self._latest = recording_writer(
                    Path(self._folder), in_force, ears.channels + 1, frame
                )
                ears.raw_tap = self._writer.sound
            except (OSError, BadInput) as error:
                self._fault = f"cannot record to {self._folder}: {error}"
        if self._writer:
            self._writer.picture(frame)

    def status(self) -> Status | None:
        return {"seconds": round(self.seconds), "stopped": self._stopped} if self._folder else None
