"""Each fault of `make soak`, through the real drivers on its simulated clock."""

import math
import random
from types import SimpleNamespace

import numpy as np
import pytest

from soak import tape as tapes
from soak.faults import FAULTS
from soak.room import Room
from speakercam.call import clocks
from speakercam.console import checking

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:turbojpeg")
# Those that do nothing to a call's sound are played without one, which is quicker.
IN_A_CALL = ("sound", "array", "clocks", "system", "loudspeaker", "laptop")


@pytest.fixture(scope="module")
def tape():
    return tapes.compose()


@pytest.fixture
def room(tape, tmp_path):
    with Room(tape, tmp_path) as room:
        yield room


def play(room, *steps, **meeting):
    def job():
        room.meet(**meeting)
        for step in steps:
            with room.watch.excused("the fault"):
                step()
            room.sleep(2)
        room.hang_up()

    room.clock.run(job)
    return room.watch


@pytest.mark.parametrize("name", FAULTS)
def test_it_is_back_and_in_step_3_s_after(room, name):
    rng, call = random.Random(1), name.startswith(IN_A_CALL)
    watch = play(room, lambda: FAULTS[name](room, rng), call=call, head="servo" in name)
    assert watch.missed() == []


@pytest.mark.parametrize("cuts", [True, False])
def test_a_backlog_of_sound_is_cut_and_the_soak_would_notice_if_not(room, monkeypatch, cuts):
    if not cuts:
        monkeypatch.setattr(clocks, "REVIEW_S", math.inf)
    watch = play(room, lambda: setattr(room.array, "hold_s", 0.1) or room.sleep(4))
    assert watch.sound_delays_ms
    assert (watch.figures()["call_skew_ms"] <= 40) == cuts


def test_a_camera_whose_clock_runs_behind_is_not_believed(room):
    watch = play(room, lambda: setattr(room.camera, "slip_s", -0.9), call=False)
    assert 0 < watch.figures()["recorded_skew_ms"] < 40


def test_a_header_that_claims_another_size_is_not_decoded(room):
    def claim(*sides):
        def damage(data):
            at = data.index(b"\xff\xc0") + 5
            return data[:at] + next(left, data[at : at + 4]) + data[at + 4 :]

        left, room.camera.damage = iter(sides), damage

    huge, odd = b"\xf0\0\xf0\0", b"\0\x99\0\x33"
    assert play(room, lambda: claim(huge, huge, odd), call=False).missed() == []
    assert room.box.eyes.damaged == 3


@pytest.mark.parametrize(("speaker", "carries"), [("Speaker", True), ("", False)])
def test_report_2_selftest_tells_whether_the_reference_carries_the_playback(room, speaker, carries):
    """With no loudspeaker named, the reference is the array's own fifth channel, here a silent one."""
    room.tape = room.tape._replace(room=np.pad(room.tape.room, ((0, 0), (0, 1))))
    room.front.store.change({"array.reference_channel": 4, "sound.speaker": speaker})
    front, found = room.front, []
    visit = SimpleNamespace(
        front=front,
        terminal=SimpleNamespace(pause=room.sleep),
        await_status=lambda *_: front.link.status,
    )

    def selftest():
        with front.asking(watching=True):
            room.sleep(2.5)
            found.extend(
                checking._loudspeaker_findings(visit, front.link.status["array"]["levels_db"])
            )

    room.clock.run(selftest)
    assert [well for well, text in found if text.startswith("reference")] == [carries]
