"""The gadget's video node: the laptop's requests come out of it, and frames go in."""

import errno
import logging
import select
import struct
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from speakercam.devices import sysfs, v4l2
from speakercam.errors import DeviceError
from speakercam.gadget.configfs import MOST_FRAME_BYTES, offered_sizes
from speakercam.gadget.requests import Requests

CONNECT, DISCONNECT, STREAM_ON, STREAM_OFF, SETUP, DATA = range(0x08000000, 0x08000006)
SUBSCRIBE, DQEVENT, SEND_RESPONSE = 0x4020565A, 0x80885659, 0x40405501
ABANDONED_S = 3.0
log = logging.getLogger(__name__)


def _open_node() -> v4l2.Node:
    for folder in sysfs.video_nodes():
        if (folder / "function_name").exists():
            return v4l2.Node(f"/dev/{folder.name}", v4l2.OUTPUT)
    raise DeviceError("the USB webcam is not set up: run `speakercam gadget --set-up` as root")


class Uvc:
    """The whole gadget is on the bus only while this holds the node open."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._node, self._changed, self._lock = _open_node(), changed, threading.Lock()
        self.requests = Requests(offered_sizes())
        self._size: tuple[int, int] | None = None
        self._free, self._taken_s = list[int](), 0.0

    @property
    def size(self) -> tuple[int, int] | None:
        """Of the running stream; None while the laptop takes no frames.

        No event says that it has gone to sleep, nor, on a Pi, that it has been unplugged.
        """
        with self._lock, suppress(OSError):
            self._take_back()
            if self._free or time.monotonic() - self._taken_s < ABANDONED_S:
                return self._size
        return None

    def _take_back(self) -> None:
        node = self._node
        while self._size and len(self._free) < len(node.buffers) and (done := node.dequeue()):
            self._free.append(done.number)
            self._taken_s = time.monotonic()

    def serve(self) -> None:
        """Returns when the node has gone. The kernel waits for it to be closed."""
        with closing(self._node) as node:
            for kind in (CONNECT, DISCONNECT, STREAM_ON, STREAM_OFF, DATA, SETUP):
                node.call(SUBSCRIBE, "I", kind)
            while True:
                select.select([], [], [node.fd])
                try:
                    kind, payload = node.call(DQEVENT, "I4x64s")
                except OSError:
                    with self._lock:
                        self._size = None
                    return
                try:
                    with self._lock:
                        self._handle(kind, payload)
                except OSError as error:  # the laptop may vanish at any step of any request
                    log.info("a USB request was cut short: %s", error.strerror)
                self._changed()

    def _handle(self, kind: int, payload: bytes) -> None:
        if kind == SETUP:
            reply = self.requests.setup(payload[:8])
            self._node.call(
                SEND_RESPONSE, "i60s", -errno.EL2HLT if reply is None else len(reply), reply or b""
            )
        elif kind == DATA:
            self.requests.data(payload[4 : 4 + struct.unpack_from("i", payload)[0]])
        else:
            if kind in (CONNECT, DISCONNECT):
                self.requests.reset()
            self._stop()
            if kind == STREAM_ON:
                self._start()

    def _stop(self) -> None:
        self._size = None
        if self._node.buffers:
            self._node.stop()

    def _start(self) -> None:
        node = self._node
        node.set_format(b"MJPG", self.requests.size, MOST_FRAME_BYTES)
        node.allocate(3)
        node.start()
        self._free, self._size = list(range(len(node.buffers))), self.requests.size
        self._taken_s = time.monotonic()

    def send(self, size: tuple[int, int], data: bytes) -> bool:
        """Refuses a frame of any size but the committed one, and drops one if the laptop is behind."""
        with self._lock, suppress(OSError):
            if size != self._size or len(data) > MOST_FRAME_BYTES:
                return False
            self._take_back()
            if self._free:
                self._node.buffers[self._free[-1]][: len(data)] = data
                self._node.queue(self._free[-1], len(data))
                self._free.pop()
            return True
        return False
