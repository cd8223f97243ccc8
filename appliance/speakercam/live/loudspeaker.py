"""The thread that plays the laptop's sound in the room, and keeps a copy as the reference."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing

import numpy as np

from speakercam.arrays import Floats
from speakercam.call.clocks import Bridge, ReferenceLine
from speakercam.devices.interfaces import Stream
from speakercam.errors import DeviceError
from speakercam.live.keeper import Keeper, Session
from speakercam.live.rig import Rig
from speakercam.settings.schema import Settings

RATE_HZ = 48_000
REFERENCE_SHARE = 0.6  # of the loudspeaker's queue, so that the reference always leads its echo
REFERENCE_SLACK = 0.5  # as its queue is shorter, and steps by a period too


def _test_sound() -> Iterator[Floats]:
    """Soft bursts of noise, four a second."""
    rng, start_s, count = np.random.default_rng(0), time.monotonic(), 0
    while True:
        yield rng.normal(0, 0.05 * (count % 25 < 15), RATE_HZ // 100)
        count += 1
        time.sleep(max(start_s + count / 100 - time.monotonic(), 0))


class Loudspeaker:
    def __init__(self, rig: Rig, settings: Settings, reference: ReferenceLine) -> None:
        self._rig, self.settings, self._reference = rig, settings, reference
        self.keeper = Keeper("loudspeaker", self._use)
        self.laptop, self.testing = Stream(), False

    def _sound(self) -> Generator[Floats, None, None]:
        if self.testing or not self._rig.laptop:
            yield from _test_sound()
            return
        with closing(self._rig.laptop.open_speaker(self.settings.sound.buffer_ms)) as laptop:
            while True:
                try:
                    yield laptop.read().samples[:, 0] * self.laptop.gain
                except DeviceError:
                    if self.laptop.active:
                        raise
                    return  # it has merely stopped playing

    def _use(self, session: Session) -> None:
        if not self._rig.open_loudspeaker:
            raise DeviceError("there is no loudspeaker")
        queue_s, sound = self.settings.sound.buffer_ms / 1000, self._sound()
        with closing(self._rig.open_loudspeaker(self.settings)) as outlet, closing(sound):
            bridges = (
                Bridge(outlet, RATE_HZ, queue_s),
                Bridge(self._reference, RATE_HZ, REFERENCE_SHARE * queue_s, REFERENCE_SLACK),
            )
            for block in sound:
                if not session.alive(self.settings.sound.speaker or "the array's output"):
                    break
                for bridge in bridges:
                    bridge.write(block)
