"""What the drivers share."""

from abc import ABC, abstractmethod
from contextlib import suppress

from speakercam.devices.heads.line import Line
from speakercam.errors import DeviceError
from speakercam.frame import Pose

STEPS = 4096  # of a bus servo, in one turn


class Driver:
    """See `Motors`."""

    kind: str
    reach_deg, streams, lag_s = 180.0, True, 0.0

    def __init__(self, line: Line, ids: tuple[int, ...]) -> None:
        self._line, self._ids, self.name = line, ids, f"{self.kind} on {line.path}"
        self._start()

    def _start(self) -> None:
        """Whatever has to be said first."""

    def grip(self) -> None:
        """Most heads are always powered."""

    def relax(self) -> None:
        """Most heads protect themselves."""

    def close(self) -> None:
        self._line.close()


class BusServos(Driver, ABC):
    """Two servos on one wire, each a table of registers."""

    MODE: int
    POSITION_MODE: int
    TORQUE: int
    GOAL: int
    PRESENT: int
    WIDTH: int  # of a position, in bytes
    READ, WRITE, SYNC_WRITE, EVERYONE = 0x02, 0x03, 0x83, 0xFE
    FIELD: int  # bytes in an address or a count
    reach_deg = 179.5

    @staticmethod
    @abstractmethod
    def packet(servo: int, instruction: int, parameters: bytes) -> bytes: ...

    @abstractmethod
    def _ask(self, servo: int, instruction: int, parameters: bytes, count: int) -> bytes:
        """The `count` bytes that the servo answers with. Raises what it complains of."""

    def _fields(self, *values: int) -> bytes:
        return b"".join(value.to_bytes(self.FIELD, "little") for value in values)

    def _read(self, servo: int, address: int, count: int) -> int:
        data = self._ask(servo, self.READ, self._fields(address, count), count)
        return int.from_bytes(data, "little")

    def _write(self, servo: int, address: int, data: bytes) -> None:
        self._ask(servo, self.WRITE, self._fields(address) + data, 0)

    def _start(self) -> None:
        for servo in self._ids:
            if self._read(servo, self.MODE, 1) != self.POSITION_MODE:  # a wheel would never stop
                raise DeviceError(
                    f"servo {servo} is not in position mode: set it with its maker's tool"
                )

    def _steps(self, servo: int) -> int:
        """Within one turn, though a limp servo that was pushed past its end counts on."""
        return self._read(servo, self.PRESENT, self.WIDTH) % STEPS

    def position(self) -> Pose:
        return Pose(*(self._steps(servo) * 360 / STEPS - 180 for servo in self._ids))

    def grip(self) -> None:
        for servo in self._ids:  # or it would leap to whatever goal it last had
            self._write(servo, self.GOAL, self._steps(servo).to_bytes(self.WIDTH, "little"))
            self._write(servo, self.TORQUE, b"\1")

    def move(self, pose: Pose, speeds_deg_per_s: Pose) -> bool:
        goals = b"".join(
            bytes([servo]) + round((deg + 180) * STEPS / 360).to_bytes(self.WIDTH, "little")
            for servo, deg in zip(self._ids, pose, strict=True)
        )
        parameters = self._fields(self.GOAL, self.WIDTH) + goals
        self._line.send(self.packet(self.EVERYONE, self.SYNC_WRITE, parameters))
        return True

    def relax(self) -> None:
        for servo in self._ids:
            with suppress(DeviceError):  # one that is strained complains, but obeys
                self._write(servo, self.TORQUE, b"\0")
