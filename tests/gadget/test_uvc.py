"""The video node's handling, against a stand-in that behaves as the kernel's does."""

import errno
from collections import deque
from types import SimpleNamespace

import pytest

from speakercam.devices import v4l2
from speakercam.gadget import uvc

SIZE = (1280, 720)


class Node:
    """Once its events are used up, it has been unregistered."""

    fd = 0

    def __init__(self):
        self.events, self.buffers, self.queued = deque(), [], deque()
        self.taking, self.closed, self.now_s = True, False, 100.0

    def call(self, request, *_):
        if request == uvc.DQEVENT and not self.events:
            raise OSError(errno.ENODEV, "No such device")
        return (self.events.popleft(), b"") if request == uvc.DQEVENT else None

    def allocate(self, count):
        self.buffers = [bytearray() for _ in range(count)]

    def queue(self, number, used):
        self.queued.append(v4l2.Filled(number, used, False, 0))

    def dequeue(self):
        return self.queued.popleft() if self.taking and self.queued else None

    def close(self):
        self.closed = True

    def start(self, *_):
        pass

    set_format = start


@pytest.fixture
def node(monkeypatch):
    node = Node()
    monkeypatch.setattr(uvc, "_open_node", lambda: node)
    monkeypatch.setattr(uvc, "offered_sizes", lambda: [SIZE])
    monkeypatch.setattr(uvc, "select", SimpleNamespace(select=lambda *_: None))
    monkeypatch.setattr(uvc, "time", SimpleNamespace(monotonic=lambda: node.now_s))
    return node


def test_a_laptop_that_sleeps_or_is_unplugged_without_a_word_stops_the_capture(node):
    gadget = uvc.Uvc(lambda: None)
    gadget._handle(uvc.STREAM_ON, b"")

    def size_after(seconds):
        for _ in range(10 * seconds):
            node.now_s += 0.1
            gadget.send(SIZE, b"frame")
        return gadget.size

    assert size_after(10) == SIZE
    node.taking = False
    assert [size_after(2), size_after(2), size_after(60)] == [SIZE, None, None]
    node.taking = True
    assert gadget.size == SIZE


def test_a_node_that_has_gone_is_closed_though_a_camera_has_one_too(node, monkeypatch):
    monkeypatch.setattr(uvc.sysfs, "video_nodes", lambda: ["video0"])
    sizes = []
    gadget = uvc.Uvc(lambda: sizes.append(gadget.size))
    node.events.append(uvc.STREAM_ON)
    gadget.serve()
    assert (sizes, node.closed, gadget.size) == ([SIZE], True, None)
    assert not gadget.send(SIZE, b"frame")
