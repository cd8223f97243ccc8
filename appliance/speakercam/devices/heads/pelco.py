"""Pelco-D heads that go to, and report, absolute positions."""

from speakercam.angles import turn_deg
from speakercam.devices.heads.driver import Driver
from speakercam.frame import Pose

STOP, SET_PAN, SET_TILT, ASK_PAN, ASK_TILT, ANSWER = 0x00, 0x4B, 0x4D, 0x51, 0x53, 0x08
LONGEST_LEG_DEG = 150.0


class Pelco(Driver):
    kind, reach_deg, streams = "Pelco-D head", 179.5, False
    _pan_deg = 0.0

    def _packet(self, command: int, value: int = 0) -> bytes:
        body = bytes([*self._ids, 0, command]) + value.to_bytes(2)
        return b"\xff" + body + bytes([sum(body) & 0xFF])

    def _angle_deg(self, question: int) -> float:
        def find(heard: bytes) -> int | None:
            values = (int.from_bytes(heard[k : k + 2]) for k in range(4, len(heard) - 2))
            return next((v for v in values if self._packet(question + ANSWER, v) in heard), None)

        who = f"Pelco-D head {self._ids[0]}, asked for its position,"
        return turn_deg(self._line.ask(self._packet(question), find, who) / 100, 0)

    def position(self) -> Pose:
        self._pan_deg = self._angle_deg(ASK_PAN)
        return Pose(self._pan_deg, -self._angle_deg(ASK_TILT))  # its tilt counts downward

    def move(self, pose: Pose, speeds_deg_per_s: Pose) -> bool:
        # It takes the shorter way round, which for a long move would cross the limits behind it.
        here = self._pan_deg
        pan = min(max(pose.right_deg, here - LONGEST_LEG_DEG), here + LONGEST_LEG_DEG)
        self._tell(SET_PAN, pan)
        self._angle_deg(ASK_PAN)  # on two wires, a head's acknowledgement would garble the tilt
        self._tell(SET_TILT, -pose.up_deg)
        return pan == pose.right_deg

    def _tell(self, command: int, deg: float) -> None:
        self._line.send(self._packet(command, round(deg * 100) % 36_000))

    def relax(self) -> None:
        self._line.send(self._packet(STOP))
