import logging
import socket
import tempfile
import time
from pathlib import Path

import pytest

from fakes import wait_until
from speakercam.devices import jpeg, systemd
from speakercam.frame import blank
from speakercam.gadget.front import Front
from speakercam.gadget.link import GadgetOutput
from speakercam.gadget.requests import Requests
from speakercam.gadget.slate import slate
from speakercam.settings.store import Store

PANEL = {"panel": {"status_pin": 27, "privacy_pin": 22, "mode_pin": 23}}
SIZE = (640, 360)


class Stream:
    def __init__(self):
        self.requests, self.size, self.sent = Requests([SIZE]), SIZE, []

    def send(self, size, data):
        self.sent += [data] * (size == self.size)
        return size == self.size


@pytest.fixture
def start(tmp_path, pins):
    with tempfile.TemporaryDirectory() as short:

        def start():
            front = Front(Store(tmp_path, PANEL), Path(short, "s"), systemd.RecentLog())
            front.stream = Stream()
            front.tick()
            return front, GadgetOutput(Path(short, "s"), systemd.RecentLog())

        yield start


def press(pins, number):
    pins.pin(number).drive_low()
    pins.pin(number).drive_high()


def test_the_box_is_marked_in_use_while_a_laptop_takes_its_picture_or_sound(start, tmp_path):
    front, loop = start()
    front.flags = tmp_path

    def marked():
        front.tick()
        return (tmp_path / "in-use").exists()

    assert marked()
    front.stream.size = None
    assert not marked()
    loop.demand()
    sound = {"microphone": False, "speaker": True}
    loop.report({"recording": None, "calibration": {"found": None}, "laptop_sound": sound})
    wait_until(marked)


def test_a_slate_until_the_loop_sends_a_frame_of_the_committed_size(start):
    front, loop = start()
    assert front.stream.sent == [slate("Starting", SIZE)]
    assert wait_until(lambda: loop.demand().size) == SIZE
    loop.send(blank(0, (1280, 720)))
    loop.send(blank(0, SIZE))
    wait_until(lambda: len(front.stream.sent) == 2)
    assert jpeg.decode(0, front.stream.sent[1]).planes[0].max() == 0


def test_the_demand_is_made_again_only_when_something_has_changed(start):
    front, _ = start()
    front.link.ask = (asked := []).append
    front.tick()
    front.store.change({"director.mode": "grid"})
    front.tick()
    front.tick()
    assert [demand.settings["director"]["mode"] for demand in asked] == ["grid"]


def test_the_privacy_button_stops_everything_and_survives_a_restart(start, pins):
    front, loop = start()
    wait_until(lambda: loop.demand().size)
    press(pins, 22)
    loop.send(blank(0, SIZE))
    wait_until(lambda: loop.demand().privacy)
    front.tick()
    assert front.stream.sent[1:] == [slate(front.excuse(), SIZE)]
    assert "Privacy" in front.excuse()
    assert not pins.pin(27).state
    front.store.reset()
    front.close()
    assert start()[0].privacy
    press(pins, 22)
    assert not (front.store.folder / "privacy").exists()


def test_the_mode_button_cycles_modes_and_held_removes_the_pin(start, pins):
    front, _ = start()
    front.pin.set("1234")
    press(pins, 23)
    assert (front.store.settings.director.mode, front.pin.is_set) == ("group", True)
    front._buttons[1]._button.hold_time = 0.1
    pins.pin(23).drive_low()
    wait_until(lambda: not front.pin.is_set)


def test_a_loop_with_no_gadget_to_talk_to_captures_nothing(tmp_path):
    assert GadgetOutput(tmp_path / "s", systemd.RecentLog()).demand().privacy


def test_report_12_a_flood_of_faults_is_a_few_lines():
    limit = systemd.RateLimit()
    assert sum(limit.filter(logging.makeLogRecord({"msg": "overrun"})) for _ in range(999)) == 1
    assert sum(limit.filter(logging.makeLogRecord({"msg": f"fault {n}"})) for n in range(999)) == 29


def test_systemd_is_told(monkeypatch):
    name = f"speakercam-test-{time.monotonic_ns()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("\0" + name)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + name)
        systemd.notify("READY=1")
        assert manager.recv(99) == b"READY=1"
