"""Pan-tilt heads on pseudo-terminals. They share no code with the drivers that they test."""

import math
import os
import re
import select
import struct
import threading
import time
import tty
from collections import deque
from pathlib import Path

STEP_S, LATENCY_S, STALE_S = 0.002, 0.02, 0.01  # until a command acts; the age of a reading
STIFFNESS, DAMPING, MOST_ACCELERATION, MOST_SPEED = 28.0, 0.7, 2000.0, 270.0
PLANNED_ACCELERATION, BACKLASH_DEG = 300.0, 0.5


class Axis:
    """A geared motor with inertia. The encoder is on the shaft; the camera trails it by the backlash."""

    def __init__(self, t_s, deg):
        self.shaft = self.camera = self.target = self._planned = deg
        self.speed = self._planned_speed = 0.0
        self.powered, self.stops, self.top_speed = True, (-math.inf, math.inf), None
        self._t_s, self._orders = t_s, deque()
        self._past = deque([(deg, deg)], 200)

    def order(self, t_s, deg, top_speed=None):
        """With a `top_speed` it plans its own ramp."""
        self._orders.append((t_s + LATENCY_S, deg, top_speed))

    def _plan(self):
        left = self.target - self._planned
        braking = min(math.sqrt(1.6 * PLANNED_ACCELERATION * abs(left)), 15 * abs(left))
        change = math.copysign(min(self.top_speed, braking), left) - self._planned_speed
        most = PLANNED_ACCELERATION * STEP_S
        self._planned_speed += min(max(change, -most), most)
        return self._planned + self._planned_speed * STEP_S

    def advance(self, t_s):
        while self._t_s + STEP_S <= t_s + 1e-9:
            self._t_s += STEP_S
            while self._orders and self._orders[0][0] <= self._t_s:
                _, self.target, self.top_speed = self._orders.popleft()
            self._planned = self._plan() if self.top_speed else self.target
            pull = STIFFNESS**2 * (self._planned - self.shaft) * self.powered
            push = pull - 2 * DAMPING * STIFFNESS * self.speed
            self.speed += min(max(push, -MOST_ACCELERATION), MOST_ACCELERATION) * STEP_S
            self.speed = min(max(self.speed, -MOST_SPEED), MOST_SPEED)
            self.shaft = min(max(self.shaft + self.speed * STEP_S, self.stops[0]), self.stops[1])
            self.speed *= self.shaft not in self.stops
            play = BACKLASH_DEG / 2
            self.camera = min(max(self.camera, self.shaft - play), self.shaft + play)
            self._past.append((self.shaft, self.camera))

    def ago(self, seconds):
        """The shaft's angle and the camera's."""
        return self._past[max(-1 - round(seconds / STEP_S), -len(self._past))]

    @property
    def reading(self):
        return self.ago(STALE_S)[0]


class Emulator:
    """Set `echo`, `silent` or `garble` (bytes to bytes) to make the line misbehave."""

    def __init__(self, clock=time.monotonic, start=(0.0, 0.0), link=None):
        """`link` is a path that leads to the port while it is plugged in."""
        self._clock, self._link, self._lock = clock, link and Path(link), threading.Lock()
        self.axes = [Axis(clock(), deg) for deg in start]
        self.echo, self.silent, self.garble = False, False, lambda reply: reply
        self.packets = deque(maxlen=2000)
        self.power_up()
        self.plug_in()

    def power_up(self):
        pass

    def plug_in(self):
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        self.path, self._plugged = os.ttyname(self._far), True
        if self._link:
            self._link.symlink_to(self.path)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self):
        if self._plugged:
            self._plugged = False
            self._thread.join()
            if self._link:
                self._link.unlink()
            os.close(self._near), os.close(self._far)

    def advance(self):
        with self._lock:
            for axis in self.axes:
                axis.advance(self._clock())

    @property
    def camera_deg(self):
        self.advance()
        return [axis.camera for axis in self.axes]

    def _serve(self):
        waiting = b""
        while self._plugged:
            if select.select([self._near], [], [], 0.05)[0]:
                waiting += (data := os.read(self._near, 4096))
                out = data * self.echo
                while (length := self.length(waiting)) and length <= len(waiting):
                    packet, waiting = waiting[:length], waiting[length:]
                    self.packets.append(packet)
                    self.advance()
                    if not self.silent and (reply := self.answer(packet)):
                        out += self.garble(reply)
                os.write(self._near, out)

    def order(self, axis, deg, top_speed=None):
        self.axes[axis].order(self._clock(), deg, top_speed)


class BusServos(Emulator):
    def power_up(self):
        """Limp, and with a stale goal."""
        self.registers, self.faults = {servo: bytearray(256) for servo in (1, 2)}, {1: 0, 2: 0}
        for servo, table in self.registers.items():
            table[self.MODE] = self.POSITION_MODE
            self.axes[servo - 1].powered = False
            self.axes[servo - 1].target = -180.0

    def write(self, servo, address, data):
        table, axis = self.registers[servo], self.axes[servo - 1]
        table[address : address + len(data)] = data
        goal = (
            int.from_bytes(table[self.GOAL : self.GOAL + self.WIDTH], "little") * 360 / 4096 - 180
        )
        if not axis.powered:
            axis.target = goal
        axis.powered = bool(table[self.TORQUE])
        self.order(servo - 1, goal)

    def obey(self, servo, instruction, parameters):
        """The data to answer with; None for no answer."""
        size = self.FIELD
        address, count = (int.from_bytes(parameters[k : k + size], "little") for k in (0, size))
        if (servo, instruction) == (0xFE, 0x83):
            for k in range(2 * size, len(parameters), count + 1):
                self.write(parameters[k], address, parameters[k + 1 : k + 1 + count])
        if servo not in self.registers:
            return None
        if instruction == 0x03:
            self.write(servo, address, parameters[size:])
        steps = round((self.axes[servo - 1].reading + 180) * 4096 / 360) % 4096
        table = self.registers[servo]
        table[self.PRESENT : self.PRESENT + self.WIDTH] = steps.to_bytes(self.WIDTH, "little")
        return bytes(table[address : address + count]) if instruction == 0x02 else b""


class Feetech(BusServos):
    MODE, POSITION_MODE, TORQUE, GOAL, PRESENT, WIDTH, FIELD = 33, 0, 40, 42, 56, 2, 1

    def length(self, data):
        return len(data) > 3 and (data[3] + 4 if data[:2] == b"\xff\xff" else 1)

    def answer(self, packet):
        if len(packet) < 6 or sum(packet[2:]) % 256 != 255:
            return None
        servo = packet[2]
        if (data := self.obey(servo, packet[4], packet[5:-1])) is None:
            return None
        reply = [servo, len(data) + 2, self.faults[servo], *data]
        return bytes([255, 255, *reply, 255 - sum(reply) % 256])


class Dynamixel(BusServos):
    MODE, POSITION_MODE, TORQUE, GOAL, PRESENT, WIDTH, FIELD = 11, 3, 64, 116, 132, 4, 2

    @staticmethod
    def remainder(data):
        """By long division of the whole message."""
        value = int.from_bytes(data) << 16
        while value >> 16:
            value ^= 0x18005 << value.bit_length() - 17
        return struct.pack("<H", value)

    def length(self, data):
        framed = data[:4] == b"\xff\xff\xfd\0"
        return len(data) > 6 and (7 + data[5] + 256 * data[6] if framed else 1)

    def answer(self, packet):
        if len(packet) < 10 or self.remainder(packet[:-2]) != packet[-2:]:
            return None
        servo, parameters = packet[4], packet[8:-2].replace(b"\xff\xff\xfd\xfd", b"\xff\xff\xfd")
        if servo in self.faults:
            self.faults[servo] *= packet[7] != 0x08
            self.registers[servo][70] = self.faults[servo]
        if (data := self.obey(servo, packet[7], parameters)) is None:
            return None
        body = bytes([0x55, 0x80 * bool(self.faults[servo])]) + data
        body = body.replace(b"\xff\xff\xfd", b"\xff\xff\xfd\xfd")
        reply = packet[:5] + struct.pack("<H", len(body) + 2) + body
        return reply + self.remainder(reply)


class Maestro(Emulator):
    def power_up(self):
        self.pulses = [0, 0]

    def length(self, data):
        return len(data) > 2 and {b"\xaa\x0c\x04": 6, b"\xaa\x0c\x10": 4, b"\xaa\x0c\x21": 3}.get(
            data[:3], 1
        )

    def answer(self, packet):
        if len(packet) == 6:
            self.pulses[packet[3]] = pulse = packet[4] + 128 * packet[5]
            self.order(packet[3], (pulse / 4 - 1500) * 0.09)
        if len(packet) in (3, 4):
            return struct.pack("<H", self.pulses[packet[3]] if len(packet) == 4 else 0)
        return None


class Visca(Emulator):
    pan_nibbles, busy = 4, 0

    def length(self, data):
        return data.find(b"\xff") + 1

    def answer(self, packet):
        if packet[0] == 0x88:
            return b"\x88\x30\x02\xff" if packet[1] == 0x30 else packet
        if packet[0] != 0x81:
            return None
        counts = self.pan_nibbles, 4
        if packet[1:] == b"\x09\x06\x12\xff":
            steps = (round(axis.reading / 0.075) for axis in self.axes)
            digits = "".join(f"{s % 16**n:0{n}x}" for s, n in zip(steps, counts, strict=True))
            return bytes([0x90, 0x50, *(int(digit, 16) for digit in digits), 0xFF])
        layout = rb"\x81\x01\x06\x02([\x01-\x18])([\x01-\x14])([\0-\x0f]{%d})([\0-\x0f]{4})\xff"
        move = re.fullmatch(layout % counts[0], packet)
        if not move:
            return b"\x90\x60\x02\xff"
        if self.busy:
            self.busy -= 1
            return b"\x90\x60\x03\xff"
        for axis, count in enumerate(counts):
            steps = sum(nibble * 16**k for k, nibble in enumerate(move[3 + axis][::-1]))
            steps -= 16**count * (steps >= 16**count // 2)
            self.order(axis, steps * 0.075, move[1 + axis][0] * 100 / 0x18)
        return b"\x90\x41\xff\x90\x51\xff"


class Pelco(Emulator):
    def length(self, data):
        return len(data) and (7 if data[0] == 0xFF else 1)

    def answer(self, packet):
        if len(packet) < 7 or packet[1] != 1 or sum(packet[1:6]) % 256 != packet[6]:
            return None
        command, deg = packet[3], (packet[4] * 256 + packet[5]) / 100
        if command in (0x4B, 0x4D):  # it turns without end, and takes the shorter way
            axis = int(command == 0x4D)
            here = self.axes[axis].shaft
            self.order(axis, here + ((-deg if axis else deg) - here + 180) % 360 - 180, 100)
        if command in (0x51, 0x53):
            deg = self.axes[0].reading if command == 0x51 else -self.axes[1].reading
            reply = [1, 0, command + 8, *divmod(round(deg * 100) % 36000, 256)]
            return bytes([255, *reply, sum(reply) % 256])
        return None


EMULATORS = {
    "feetech": Feetech,
    "dynamixel": Dynamixel,
    "maestro": Maestro,
    "visca": Visca,
    "pelco-d": Pelco,
}
