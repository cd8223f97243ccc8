"""The head on the live box, in real time."""

from contextlib import closing
from dataclasses import replace

import pytest

from fakes import Room, wait_until
from head_emulators import EMULATORS
from helpers import events_of
from speakercam.devices.heads.opening import open_head
from speakercam.live import neck
from speakercam.live.box import Box
from speakercam.live.demand import Demand
from speakercam.settings.schema import Settings

CALL = Demand(size=(640, 360))


@pytest.fixture
def room(tmp_path):
    room, port = Room(), str(tmp_path / "port")
    room.array.plugged = False
    rig = replace(room.rig, open_head=lambda h: open_head(h.model_copy(update={"port": port}), 2))
    settings = Settings(head={"driver": "feetech"}, detector={"rate_hz": 0.5})
    with (
        closing(EMULATORS["feetech"](link=port)) as room.head,
        closing(Box(settings, rig, room.laptop)) as room.box,
    ):
        room.until = lambda condition: wait_until(condition, step=room.box.step)
        room.reaches = lambda *pose: room.until(
            lambda: room.head.camera_deg == pytest.approx(pose, abs=0.5)
        )
        room.problem = lambda: room.laptop.status["head"]["problem"] or ""
        room.until(lambda: room.laptop.status)
        yield room


def test_it_parks_for_privacy_obeys_the_laptop_and_records_its_poses(room, tmp_path):
    room.reaches(0, -29)
    room.until(
        lambda: room.laptop.status["head"]["parked"] and not room.laptop.status["head"]["name"]
    )
    room.laptop.wants = Demand(size=(640, 360), view=(40, 10, 1), record_to=str(tmp_path / "take"))
    room.reaches(40, 10)
    recorded_s = room.box.recorder.seconds
    room.until(lambda: room.box.recorder.seconds > recorded_s + 0.5)
    room.laptop.wants = Demand(size=(640, 360), privacy=True)
    room.reaches(0, -29)
    assert events_of(tmp_path / "take")[-1]["head_deg"] == pytest.approx((40, 10), abs=0.5)


def test_the_picture_goes_on_while_it_is_unplugged_or_resting(room, monkeypatch):
    room.laptop.wants = CALL
    room.reaches(0, 0)
    room.until(lambda: room.laptop.status["head"]["name"])
    room.head.close()
    room.until(lambda: "plug it in" in room.problem())
    room.laptop.pictures.clear()
    room.until(lambda: len(room.laptop.pictures) > 2)
    room.head.plug_in()
    room.laptop.wants = Demand(size=(640, 360), view=(-30, 0, 1))
    room.reaches(-30, 0)
    room.head.faults[1] = 0x04
    room.until(lambda: "too hot" in room.problem())
    assert not room.head.axes[0].powered
    room.head.faults[1], room.laptop.wants = 0, CALL
    monkeypatch.setattr(neck, "REST_S", 0)
    room.reaches(0, 0)
