"""What lies beneath the drivers: sysfs, ALSA's PCMs, V4L2's nodes and a serial port."""

import errno
import itertools
import random
import shutil
import struct
from collections import deque

import alsaaudio

from head_emulators import Feetech
from soak.clock import Queue
from speakercam.devices import v4l2
from speakercam.gadget import requests, uvc

CAMERA_SIZE, CAMERA_FPS = (640, 360), 5
CAMERA_START_S, READOUT_S = 0.5, 1 / 30  # to its first frame; from an exposure to its arrival
JITTER_S = 0.003  # of a sound thread's waking
OFFERED = [(320, 180), (640, 360), (1280, 720)]


class Plug:
    """One device, and what is wrong with it. Each time it is plugged in it gets a new number."""

    _numbers = itertools.count()

    def __init__(self, clock, sys, kind, **attributes):
        self.clock, self._sys, self._kind, self._attributes = clock, sys, kind, attributes
        self.node, self.silent, self.hung, self.user = None, False, False, None
        self.pace, self.slip_s, self.hold_s = 1.0, 0.0, 0.0
        self.used_s, self.gaps, self.held = 0.0, 0, set()
        self.plug_in()

    def plug_in(self):
        self.node = self._sys / f"class/{self._kind}{next(self._numbers)}"
        folder = self._sys / "devices" / self.node.name / "port"
        folder.mkdir(parents=True)
        for name, text in self._attributes.items():
            (folder.parent if name == "idVendor" else folder).joinpath(name).write_text(text)
        self.node.parent.mkdir(parents=True, exist_ok=True)
        self.node.symlink_to(folder)

    def unplug(self):
        shutil.rmtree(self.node.resolve().parent)
        self.node.unlink()
        self.node = None


class Handle:
    """An open device. It dies with the plug, even if that is put back."""

    _error = OSError

    def __init__(self, plug):
        self.plug, self.clock, self._node = plug, plug.clock, plug.node
        self._check()
        if self._node in plug.held:
            raise self._error(errno.EBUSY, "Device or resource busy")
        plug.held.add(self._node)

    def _check(self):
        if self._node is None or self._node != self.plug.node:
            raise self._error(errno.ENODEV, "No such device")

    def _enter_driver(self):
        plug = self.plug
        if plug.hold_s:
            held_s, plug.hold_s = plug.hold_s, 0.0
            self.clock.sleep(held_s)
        if plug.hung is True:
            plug.hung = self
            while plug.hung:
                self.clock.sleep(0.05)
        self._check()

    def _wait(self, due_s, seconds):
        end_s = self.clock.now_s + seconds
        while self.plug.silent and self.clock.now_s < end_s:
            self.clock.sleep(0.05)
        self.clock.sleep(min(due_s, end_s) - self.clock.now_s)
        return due_s < end_s and not self.plug.silent

    def close(self):
        self.plug.held.remove(self._node)


class Pcm(Handle):
    """As pyalsaaudio's, without blocking. `at_s` is when the next sample is taken or played."""

    _error = alsaaudio.ALSAAudioError

    def __init__(self, plug, tape, rate=48_000, channels=1, periodsize=480, periods=32, **_):
        super().__init__(plug)
        self._tape, self.rate, self._channels = tape, rate, channels
        self._period, self._room = periodsize, periodsize * periods
        self.at_s, self.played, self._jitter = None, deque(maxlen=40), random.Random(0).random

    def getformats(self):
        return {"S16_LE": 2}

    def getchannels(self):
        return [self._tape.shape[1]]

    def info(self):
        return {"rate": self.rate, "channels": self._channels, "buffer_size": self._room}

    def polldescriptors(self):
        return [(self, 1)]

    def polldescriptors_revents(self, events):
        return events[0][1]

    def _seconds(self, samples):
        return samples / self.rate / self.plug.pace

    def ready(self, seconds):
        due_s = self.at_s + self._seconds(self._period) + JITTER_S * self._jitter() ** 4
        return self._wait(due_s, seconds)

    def read(self):
        self._enter_driver()
        plug, now_s = self.plug, self.clock.now_s
        if self.at_s is None or plug.silent:
            self.at_s, plug.user = now_s, self
        self.at_s, plug.slip_s = self.at_s + plug.slip_s, 0.0
        if now_s - self.at_s > self._seconds(self._room):
            self.at_s, plug.gaps = None, plug.gaps + 1
            return -errno.EPIPE, b""
        if now_s < (end_s := self.at_s + self._seconds(self._period)):
            return 0, b""
        start = round(self.at_s * self.rate) % (len(self._tape) - self.rate)  # its end repeats
        self.at_s, plug.used_s = end_s, now_s
        return self._period, self._tape[start : start + self._period].tobytes()

    def avail(self):
        self._check()
        if self.at_s is None:
            return self._room
        queued = (self.at_s - self.clock.now_s) * self.rate * self.plug.pace
        return self._room - int(queued) if queued >= 0 else -errno.EPIPE

    def write(self, data):
        plug, free = self.plug, self.avail()
        if free < 0:
            self.at_s, plug.gaps = None, plug.gaps + 1
            self.played.clear()
            return free
        if len(data) // 2 > free:
            return 0
        self.at_s = (self.at_s or self.clock.now_s) + self._seconds(len(data) // 2) + plug.slip_s
        plug.used_s, plug.user, plug.slip_s = self.clock.now_s, self, 0.0
        self.played.append(data)
        return len(data) // 2

    def drop(self):
        self._check()


class CameraNode(Handle):
    """It sends one frame in `plug.every`, through `plug.damage`, stamped `plug.slip_s` wrong."""

    def __init__(self, plug, frames):
        super().__init__(plug)
        self.fd, self._frames, self.buffers, self._next = self, frames, [b""], 0

    def describe(self):
        return "Soak camera", True

    def modes(self):
        return [v4l2.Mode(b"MJPG", CAMERA_SIZE, CAMERA_FPS)]

    def set_format(self, fourcc, size):
        return fourcc, size, 0

    def control_range(self, _):
        return -64, 64, 0

    def queue(self, *_):
        self._check()

    set_rate = set_control = allocate = queue

    def start(self):
        self._next = int((self.clock.now_s + CAMERA_START_S) * CAMERA_FPS) + 1

    def ready(self, seconds):
        return self._wait(self._next / CAMERA_FPS + READOUT_S + 1e-4, seconds)

    def dequeue(self):
        self._enter_driver()
        plug, newest = self.plug, int((self.clock.now_s - READOUT_S) * CAMERA_FPS)
        if newest < self._next:
            return None
        plug.exposed_s, self._next = newest / CAMERA_FPS, newest + plug.every
        data = plug.damage(self._frames[newest % len(self._frames)])
        self.buffers[0] = data or b""
        return v4l2.Filled(0, len(self.buffers[0]), data is None, plug.exposed_s + plug.slip_s)


class GadgetNode:
    """The box's end of the USB camera, with a laptop at the other."""

    def __init__(self, clock, watch):
        self.fd, self._watch, self.buffers, self._sent = Queue(clock), watch, [], deque()
        self.size = None  # that the laptop expects

    def commit(self, size, fps=30):
        chosen = struct.pack("<iHBBI", 26, 1, 1, OFFERED.index(size) + 1, 10**7 // fps).ljust(64)
        for selector in (requests.PROBE, requests.COMMIT):
            setup = struct.pack("<6BH", 0x21, requests.SET_CUR, 0, selector, 1, 0, 26)
            self.fd.put((uvc.SETUP, setup))
            self.fd.put((uvc.DATA, chosen))
        self.size = size
        self._watch.expect()
        self.fd.put((uvc.STREAM_ON, b""))

    def end(self, event=uvc.STREAM_OFF):
        self.size = None
        self.fd.put((event, b""))

    def call(self, request, *_):
        return self.fd.get() if request == uvc.DQEVENT else None

    def describe(self):
        return "gadget", False

    def allocate(self, count):
        self.buffers = [bytearray() for _ in range(count)]

    def queue(self, number, used):
        self._watch.receive(bytes(self.buffers[number][:used]))
        self._sent.append(v4l2.Filled(number, used, False, 0))

    def dequeue(self):
        return self._sent.popleft() if self._sent else None

    def stop(self):
        self.buffers, self._sent = [], deque()

    def start(self, *_):
        pass

    set_format = close = start


class Servos(Feetech):
    def plug_in(self):
        """Reached through `Port`, without a pseudo-terminal."""


class Port(Handle):
    """As pyserial's. `plug.damage` changes what the servos answer."""

    def __init__(self, plug, servos):
        super().__init__(plug)
        self._servos, self._heard = servos, b""

    @property
    def in_waiting(self):
        self._check()
        return len(self._heard)

    def set_low_latency_mode(self, _):
        self._check()

    def reset_input_buffer(self):
        self._heard = b""

    def write(self, packet):
        self._check()
        self._servos.advance()
        answer = self._servos.answer(packet) or b""
        self._heard = self.plug.damage(answer)
        if answer and answer in self._heard:
            self.plug.used_s = self.clock.now_s

    def read(self, count):
        if not self._heard:
            self.clock.sleep(0.02)
            self._heard = self.plug.damage(b"")
        data, self._heard = self._heard[:count], self._heard[count:]
        return data


class Socket:
    """One end of the link between the two processes, as a `Connection`."""

    def __init__(self, clock, peer=None):
        self._inbox, self.peer, self._closed = Queue(clock), peer or Socket(clock, self), False
        self.poll = lambda seconds=0: self._inbox.ready(seconds)

    def send_bytes(self, message):
        if self._closed:
            raise BrokenPipeError
        self.peer._inbox.put(message)

    def recv_bytes(self):
        if (message := self._inbox.get()) is None:
            raise EOFError
        return message

    def close(self, *_):
        for end in (self, self.peer):
            end._closed = True
            end._inbox.put(None)

    def detach(self):
        return self

    __enter__, __exit__ = detach, close
