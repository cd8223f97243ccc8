"""Hobby servos on a Pololu Maestro."""

import struct

from speakercam.devices.heads.driver import Driver
from speakercam.frame import Pose

ADDRESS = b"\xaa\x0c"  # this form also lets a Maestro on a UART find the baud rate
SET_TARGET, GET_POSITION, GET_ERRORS = 0x04, 0x10, 0x21
MIDDLE, PER_DEG = 6000, 4 / 0.09  # in quarter-microseconds; `head calibrate` finds a servo's own
PULSES, ERROR_BITS = range(2000, 10_001), 9


class Maestro(Driver):
    kind, reach_deg = "Pololu Maestro", 90.0
    lag_s = 0.08  # it reports the pulse that it sends, not the shaft

    def _target(self, channel: int, pulse: int) -> None:
        self._line.send(ADDRESS + bytes([SET_TARGET, channel, pulse & 0x7F, pulse >> 7]))

    def position(self) -> Pose | None:
        def find(heard: bytes) -> list[int] | None:
            """Answers have no frame or checksum, so they have to be plausible."""
            if len(heard) < 6:
                return None
            *pulses, errors = struct.unpack("<3H", heard[-6:])
            plausible = not errors >> ERROR_BITS and all(p in PULSES or not p for p in pulses)
            return pulses if plausible else None

        asks = [*(bytes([GET_POSITION, channel]) for channel in self._ids), bytes([GET_ERRORS])]
        pulses = self._line.ask(b"".join(ADDRESS + ask for ask in asks), find, "the Maestro")
        return Pose(*((pulse - MIDDLE) / PER_DEG for pulse in pulses)) if all(pulses) else None

    def move(self, pose: Pose, speeds_deg_per_s: Pose) -> bool:
        for channel, deg in zip(self._ids, pose, strict=True):
            self._target(channel, round(MIDDLE + deg * PER_DEG))
        return True
