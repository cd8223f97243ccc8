import subprocess
import sys
import time
from dataclasses import replace

import av
import numpy as np
import pytest

from fakes import Room, wait_until
from helpers import MEETING, command, events_of
from speakercam.devices.interfaces import Stream
from speakercam.live import keeper, writing
from speakercam.live.box import Box
from speakercam.live.demand import Demand
from speakercam.live.eyes import Eyes
from speakercam.live.governor import Governor
from speakercam.recording.folder import Recording
from speakercam.replay import replay
from speakercam.settings.schema import Settings

SETTINGS = Settings(array={"mics_m": MEETING.mics_m}, panel={"in_use_pin": 17})
CALL = Demand(size=(640, 360))


@pytest.fixture
def room(pins):
    room = Room()
    room.box, room.light = Box(SETTINGS, room.rig, room.laptop), pins.pin(17)
    room.until = lambda condition: wait_until(condition, step=room.box.step)
    yield room
    room.box.close()


def pictures_come(room):
    room.laptop.pictures.clear()
    return room.until(lambda: len(room.laptop.pictures) > 2)


def sound_comes(room):
    count = room.laptop.hears.count
    return room.until(lambda: room.laptop.hears.count > count + 60)


def test_it_captures_only_while_a_laptop_asks_and_the_light_is_on_throughout(room):
    lit_at_open = []
    room.camera.on_open = room.array.on_open = lambda: lit_at_open.append(room.light.state)
    room.until(lambda: room.laptop.status)
    assert (room.camera.opens, room.array.opens, room.light.state) == (0, 0, False)
    room.laptop.microphone = Stream(True)
    sound_comes(room)
    assert room.camera.opens == 0
    room.laptop.wants = CALL
    pictures_come(room)
    room.laptop.wants, room.laptop.microphone = Demand(), Stream()
    room.until(lambda: not room.light.state)
    assert (room.camera.users, room.array.users, lit_at_open) == (0, 0, [True, True])


def test_privacy_closes_camera_and_array_but_the_far_end_still_plays(room):
    room.laptop.wants, room.laptop.microphone, room.laptop.speaker = (
        CALL,
        Stream(True),
        Stream(True, 0.5),
    )
    pictures_come(room)
    room.laptop.wants = Demand(size=(640, 360), privacy=True, watching=True)
    room.until(lambda: not room.light.state)
    count = room.loudspeaker.count
    room.until(lambda: room.loudspeaker.count > count + 60)
    assert (room.camera.users, room.array.users, room.laptop.status["shot"]) == (0, 0, None)
    assert np.concatenate(room.loudspeaker.blocks).std() == pytest.approx(0.01, rel=0.15)


def test_the_laptops_mute_is_silence(room):
    room.laptop.microphone = Stream(True, 0.0)
    sound_comes(room)
    assert not np.concatenate(room.laptop.hears.blocks).any()


def test_report_13_each_device_works_without_the_other_and_returns_when_replugged(room):
    room.laptop.wants, room.laptop.microphone = CALL, Stream(True)
    room.array.plugged = False
    pictures_come(room)
    room.until(lambda: "plug it in" in (room.laptop.status["array"]["problem"] or ""))
    room.array.plugged, room.camera.plugged = True, False
    sound_comes(room)
    room.until(lambda: room.laptop.status["camera"]["problem"])
    room.camera.plugged = True
    pictures_come(room)
    room.until(
        lambda: (
            not room.laptop.status["camera"]["problem"]
            and not room.laptop.status["array"]["problem"]
        )
    )


def test_report_16_a_hung_driver_is_reset_and_replaced_while_sound_goes_on(room, monkeypatch):
    room.laptop.wants, room.laptop.microphone = CALL, Stream(True)
    pictures_come(room)
    monkeypatch.setattr(keeper, "HANG_S", 1.5)
    room.camera.hangs = 1
    room.until(lambda: (room.camera.opens, room.camera.users) == (2, 1))
    pictures_come(room)
    assert room.array.opens == 1


def test_a_camera_that_was_only_slow_comes_back_once_its_call_returns(room, monkeypatch):
    room.laptop.wants = CALL
    pictures_come(room)
    monkeypatch.setattr(keeper, "HANG_S", 0.5)
    monkeypatch.setattr(room.box.eyes.keeper, "_reset", lambda: None)  # it is not on USB

    def only_one_user():
        if room.camera.users:
            raise OSError(16, "Device or resource busy")

    room.camera.on_open, room.camera.hangs = only_one_user, 1
    room.until(lambda: "busy" in (room.laptop.status["camera"]["problem"] or ""))
    monkeypatch.setattr(keeper, "HANG_S", 6)
    room.camera.reset(None)
    pictures_come(room)
    room.until(lambda: not room.laptop.status["camera"]["problem"])
    assert room.camera.users == 1


def test_a_device_that_always_takes_longer_to_start_than_a_hang_does_start(monkeypatch):
    def use(session):
        time.sleep(0.5)
        while session.alive("slow"):
            time.sleep(0.01)

    monkeypatch.setattr(keeper, "HANG_S", 0.2)
    slow = keeper.Keeper("camera", use)
    wait_until(lambda: slow.tick(True) or slow.name)
    slow.restart()


def test_report_16_a_driver_that_hangs_for_good_ends_the_process(monkeypatch):
    monkeypatch.setattr(keeper, "HANG_S", 0.05)
    stuck = keeper.Keeper("camera", lambda _: time.sleep(20))
    with pytest.raises(keeper.Wedged):
        wait_until(lambda: stuck.tick(True))


def test_settings_take_effect_at_once_and_15_fps_is_every_other_frame(room):
    room.laptop.wants = Demand(size=(640, 360), fps=15, settings={"director": {"mode": "preset"}})
    room.until(
        lambda: (
            (room.laptop.status.get("shot") or {}).get("kind") == "fixed"
            and len(room.laptop.pictures) == 5
        )
    )
    room.laptop.pictures.clear()
    room.until(lambda: len(room.laptop.pictures) == 5)
    assert room.laptop.pictures[-1].t_s - room.laptop.pictures[0].t_s > 0.2


def test_analysis_thins_when_slow_or_hot_and_recovers():
    slow, hot = Governor(), Governor()
    for t_s in range(9):
        slow.review(t_s, t_s, 50)
        hot.review(t_s, 0, 80)
    assert slow.thinning == hot.thinning == 6
    for t_s in range(9, 60):
        slow.review(t_s, 8, 50)
    assert slow.thinning == 1


def test_run_takes_a_recording_as_its_devices_and_writes_a_movie(meeting, tmp_path):
    done = command(
        "run",
        "--recording",
        meeting,
        "--output",
        tmp_path / "out.mp4",
        "--seconds",
        5,
        "--set",
        "picture.height_px=360",
    )
    assert done.returncode == 0, done.stderr
    with av.open(tmp_path / "out.mp4") as movie:
        assert sum(1 for _ in movie.decode(video=0)) > 25
    with av.open(tmp_path / "out.mp4") as movie:
        assert np.hstack([s.to_ndarray() for s in movie.decode(audio=0)]).std() > 0.005


NEW_KERNELS = """
import gc, sys
from numba.extending import is_jitted
from speakercam.cli import main
from speakercam.live.benchmark import load_kernels
from speakercam.settings.schema import Settings

def loaded():
    gc.unfreeze()
    return {(k.__name__, s) for k in filter(is_jitted, gc.get_objects()) for s in k.signatures}

load_kernels(Settings())
before = loaded()
assert before and not main(["replay", sys.argv[1], "--audio", sys.argv[2]])
assert loaded() == before, loaded() - before
"""


def test_a_meeting_needs_no_kernel_that_was_not_loaded_at_the_start(meeting, tmp_path):
    script = [sys.executable, "-c", NEW_KERNELS, meeting, tmp_path / "call.wav"]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_report_20_a_recording_replays_after_a_power_cut(meeting, tmp_path):
    folder = tmp_path / "take"
    with subprocess.Popen(
        [sys.executable, "-m", "speakercam", "record", folder, "--recording", meeting]
    ) as recorder:
        wait_until((folder / "audio.flac").exists, 120)
        time.sleep(6.5)
        recorder.kill()
    for name in ("video.mp4", "audio.flac"):
        (folder / name).write_bytes((folder / name).read_bytes()[:-777])
    events = events_of(folder)
    talkers = {
        round(p["azimuth_deg"])
        for e in events
        for p in e["people"]
        if p["speaking"] and 2 < e["t"] < 4
    }
    assert talkers
    assert talkers <= {110, 111, 112}
    assert "already exists" in command("record", folder).stderr


def test_a_recording_stops_at_its_size(meeting, tmp_path):
    done = command("record", tmp_path / "take", "--recording", meeting, "--set", "record.most_mb=1")
    assert "record.most_mb" in done.stderr
    assert 1e6 < sum(path.stat().st_size for path in (tmp_path / "take").iterdir()) < 2.5e6


def test_a_recording_made_with_no_array_replays(room, tmp_path):
    room.array.plugged, room.laptop.wants = False, Demand(record_to=str(tmp_path / "take"))
    room.until(lambda: room.box.recorder.seconds > 0.5)
    room.box.close()
    assert len(events_of(tmp_path / "take")) > 5


def test_a_recording_is_said_to_be_written_only_once_all_of_it_is_synced(
    room, tmp_path, monkeypatch
):
    synced = {}
    monkeypatch.setattr(writing, "sync", lambda path: synced.update({path: path.stat().st_size}))
    room.laptop.wants = Demand(record_to=str(take := tmp_path / "take"))
    room.until(lambda: room.box.recorder.seconds > 0.2 and room.laptop.status["writing"])
    room.laptop.wants = Demand()
    room.until(lambda: not room.laptop.status["writing"])
    for path in (take, take / "video.mp4", take / "audio.flac"):
        assert synced[path] == path.stat().st_size


def test_dark_faces_brighten_the_camera(meeting):
    room = Room()
    eyes = Eyes(room.rig, Settings())
    with Recording(meeting) as recording:
        moment = next(m for m, _ in replay(recording) if any(p.mouth == "closed" for p in m.people))
    dark = replace(
        moment.frame, t_s=9, planes=(moment.frame.planes[0] // 3, *moment.frame.planes[1:])
    )
    eyes.expose_for(replace(moment, frame=dark))
    wait_until(lambda: eyes.keeper.tick(True) or hasattr(room.camera, "brightened"))
    eyes.keeper.tick(False)
    assert room.camera.brightened > 0
