"""Dynamixel X servos, such as the XL330 and XL430, by Protocol 2.0."""

import re

from speakercam.devices.heads.driver import BusServos
from speakercam.errors import DeviceError
from speakercam.head.motors import Strain

HEADER, MARK = b"\xff\xff\xfd\x00", b"\xff\xff\xfd"
REBOOT, STATUS, ALERT, BAD_CRC, HARDWARE_ERROR = 0x08, 0x55, 0x80, 3, 70
FAULTS = {
    0x04: "is too hot: let it cool, and balance the camera",
    0x20: "is overloaded: free it, and balance the camera",
    0x01: "has the wrong voltage: check its supply",
}


def crc16(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte << 8
        for _ in range(8):
            crc = crc << 1 ^ 0x18005 if crc & 0x8000 else crc << 1
    return crc


class Dynamixel(BusServos):
    kind = "Dynamixel servos"
    MODE, POSITION_MODE, TORQUE, GOAL, PRESENT, WIDTH, FIELD = 11, 3, 64, 116, 132, 4, 2

    @staticmethod
    def packet(servo: int, instruction: int, parameters: bytes) -> bytes:
        body = (bytes([instruction]) + parameters).replace(MARK, MARK + b"\xfd")
        whole = HEADER + bytes([servo]) + (len(body) + 2).to_bytes(2, "little") + body
        return whole + crc16(whole).to_bytes(2, "little")

    def _status(self, servo: int, instruction: int, parameters: bytes, count: int) -> bytes:
        """The error byte, and then the data."""

        def find(heard: bytes) -> bytes | None:
            for start in (found.start() for found in re.finditer(HEADER, heard)):
                length = int.from_bytes(heard[start + 5 : start + 7], "little")
                whole = heard[start : start + 7 + length]
                body = whole[8:-2].replace(MARK + b"\xfd", MARK)
                if body and whole == self.packet(servo, STATUS, body):
                    error = body[0] & ~ALERT
                    if error != BAD_CRC and (error or len(body) == count + 1):
                        return body
            return None

        return self._line.ask(self.packet(servo, instruction, parameters), find, f"servo {servo}")

    def _ask(self, servo: int, instruction: int, parameters: bytes, count: int) -> bytes:
        status = self._status(servo, instruction, parameters, count)
        if status[0] & ALERT:
            bits = self._status(servo, self.READ, self._fields(HARDWARE_ERROR, 1), 1)[-1]
            self._line.send(self.packet(servo, REBOOT, b""))  # nothing else clears it
            fault = next((text for bit, text in FAULTS.items() if bits & bit), None)
            raise Strain(f"servo {servo} {fault or 'has an electrical fault: replace it'}")
        if status[0]:
            raise DeviceError(
                f"servo {servo} refuses a command (error {status[0]}): it must be an X series "
                "servo, standing within its own position limits"
            )
        return status[1:]
