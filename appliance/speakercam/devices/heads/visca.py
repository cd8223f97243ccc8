"""Sony's VISCA, in the layout of the EVI-D70 and of the many heads that copy it."""

import re

from speakercam.devices.heads.driver import Driver
from speakercam.errors import DeviceError
from speakercam.frame import Pose

STEP_DEG, TOP_DEG_PER_S, TOP_SPEEDS = 0.075, 100.0, (0x18, 0x14)
ASSIGN_ADDRESSES, CLEAR = b"\x88\x30\x01\xff", b"\x88\x01\x00\x01\xff"
GO_TO, WHERE, SYNTAX_ERROR = b"\x01\x06\x02", b"\x09\x06\x12", b"\x02"


def _nibbles(steps: int, count: int) -> bytes:
    return bytes(steps >> 4 * k & 0xF for k in reversed(range(count)))


def _degrees(nibbles: bytes) -> float:
    steps = int(nibbles.hex()[1::2], 16)
    return STEP_DEG * (steps - (16 ** len(nibbles) if nibbles[0] > 7 else 0))


class Visca(Driver):
    kind, reach_deg, streams = "VISCA head", 0x7FFF * STEP_DEG, False
    _pan_nibbles = 4  # some have five, which their answers show

    def _start(self) -> None:
        self._line.send(ASSIGN_ADDRESSES + CLEAR)

    def _ask(self, request: bytes, answer: bytes) -> re.Match[bytes]:
        (address,) = self._ids
        pattern = re.compile(bytes([0x80 + (address << 4)]) + answer + b"\xff", re.DOTALL)
        packet = bytes([0x80 + address]) + request + b"\xff"
        return self._line.ask(packet, pattern.search, f"VISCA head {address}")

    def position(self) -> Pose:
        pan, tilt = self._ask(WHERE, rb"\x50([\0-\x0f]{4,5})([\0-\x0f]{4})").groups()
        self._pan_nibbles = len(pan)
        return Pose(_degrees(pan), _degrees(tilt))

    def move(self, pose: Pose, speeds_deg_per_s: Pose) -> bool:
        speeds = bytes(
            min(max(round(top * speed / TOP_DEG_PER_S), 1), top)
            for top, speed in zip(TOP_SPEEDS, speeds_deg_per_s, strict=True)
        )
        pan, tilt = (round(deg / STEP_DEG) for deg in pose)
        request = GO_TO + speeds + _nibbles(pan, self._pan_nibbles) + _nibbles(tilt, 4)
        # Error 4 says that the move before has been cancelled, and is no answer to this one.
        error = self._ask(request, rb"(?:[\x40-\x4f]|[\x60-\x6f]([^\x04]))")[1]
        if error == SYNTAX_ERROR:
            raise DeviceError(
                "the VISCA head refuses a move: narrow head.pan_deg and head.tilt_deg to its travel"
            )
        return error is None  # otherwise it is busy
