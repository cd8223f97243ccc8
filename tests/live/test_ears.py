import threading
from functools import partial

import numpy as np
import pytest

from fakes import Room, wait_until
from helpers import MEETING
from speakercam.call import voice
from speakercam.call.clocks import ReferenceLine
from speakercam.devices.interfaces import Stream
from speakercam.live import ears as module
from speakercam.live import keeper
from speakercam.settings.schema import Settings


@pytest.fixture
def room(monkeypatch):
    monkeypatch.setattr(keeper, "HANG_S", 600)  # kernels may be compiled
    room = Room()
    settings = Settings(array={"mics_m": MEETING.mics_m})
    room.ears = module.Ears(room.rig, settings, ReferenceLine(16000))
    room.ears.laptop, room.ears.locating = Stream(True), True
    room.until = partial(wait_until, seconds=300)
    yield room
    room.ears.keeper.tick(False)


def test_the_call_goes_on_while_a_listener_is_made_and_one_beam_serves_it(room, monkeypatch):
    ready, beams, beam, listener = threading.Event(), [], voice.Beam, module.Listener
    monkeypatch.setattr(module, "Listener", lambda *given: ready.wait() and listener(*given))
    monkeypatch.setattr(voice, "Beam", lambda mics_m: beams.append(mics_m) or beam(mics_m))
    room.ears.keeper.tick(True)
    try:
        room.until(lambda: room.laptop.hears.count > 20)
    finally:
        ready.set()
    room.until(room.ears.heard)
    assert len(beams) == 1


@pytest.mark.parametrize("rate_hz", [32000, 44100, 48000])
def test_an_array_at_another_rate_gives_its_sound_steadily(room, rate_hz):
    room.array.rate_hz, room.ears.laptop, room.ears.locating, blocks = rate_hz, Stream(), False, []
    room.ears.raw_tap = lambda _, sound: blocks.append(sound)
    room.ears.keeper.tick(True)
    room.until(lambda: len(blocks) > 20)
    assert {len(block) for block in blocks[:20]} <= {159, 160, 161}
    in_band = 0.02 * (0.92 * 16000 / rate_hz) ** 0.5
    assert np.concatenate(blocks[:20])[:, :4].std() == pytest.approx(in_band, rel=0.1)
