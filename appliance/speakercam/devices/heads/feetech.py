"""Feetech STS servos, such as the STS3215."""

from speakercam.devices.heads.driver import STEPS, BusServos
from speakercam.errors import DeviceError
from speakercam.head.motors import Strain

FAULTS = {
    0x01: "has the wrong voltage: check its supply",
    0x02: "has a faulty angle sensor: replace it",
    0x04: "is too hot: let it cool, and balance the camera",
    0x28: "is overloaded: free it, and balance the camera",
}
ACCELERATION, SPEED, SIGN = 41, 46, 0x8000
LEAP_STEPS = STEPS // 36


class Feetech(BusServos):
    """Noise passes its checksum once in 256 times, so a complaint or a leap has to be said twice."""

    kind = "Feetech servos"
    MODE, POSITION_MODE, TORQUE, GOAL, PRESENT, WIDTH, FIELD = 33, 0, 40, 42, 56, 2, 1
    _started = False

    @staticmethod
    def packet(servo: int, instruction: int, parameters: bytes) -> bytes:
        body = bytes([servo, len(parameters) + 2, instruction]) + parameters
        return b"\xff\xff" + body + bytes([~sum(body) & 0xFF])

    def _ask(self, servo: int, instruction: int, parameters: bytes, count: int) -> bytes:
        def find(heard: bytes) -> bytes | None:
            windows = (heard[k : k + count + 6] for k in range(len(heard) - count - 5))
            return next((w for w in windows if w == self.packet(servo, w[4], w[5:-1])), None)

        packet = self.packet(servo, instruction, parameters)
        if (reply := self._line.ask(packet, find, f"servo {servo}"))[4]:
            first, reply = reply, self._line.ask(packet, find, f"servo {servo}")
            if reply[4] and not reply[4] & first[4]:
                raise self._nonsense(servo)
        for bits, fault in FAULTS.items():
            if reply[4] & bits and self._started:
                raise Strain(f"servo {servo} {fault}")
        return reply[5:-1]

    def _start(self) -> None:
        self._read_steps: dict[int, int] = {}
        super()._start()
        for servo in self._ids:  # no ramp of its own: it follows ours
            self._write(servo, ACCELERATION, b"\0")
            self._write(servo, SPEED, b"\0\0")
        self.grip()  # an old overload may stay flagged until there is a new goal
        self._started = True

    def _steps(self, servo: int) -> int:
        for _ in range(4):
            word = self._read(servo, self.PRESENT, self.WIDTH)
            steps = (SIGN - word if word & SIGN else word) % STEPS
            before, self._read_steps[servo] = self._read_steps.get(servo, -STEPS), steps
            if abs(steps - before) <= LEAP_STEPS:
                return steps
        raise self._nonsense(servo)

    def _nonsense(self, servo: int) -> DeviceError:
        return DeviceError(f"servo {servo} on {self._line.path} answers nonsense: check the wiring")
