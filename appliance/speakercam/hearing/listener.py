"""Hearing as a whole: blocks of sound at any rate in, one Heard every 64 ms out."""

from collections.abc import Iterator

import numpy as np
import soxr

from speakercam.arrays import Floats
from speakercam.hearing.frames import HOP, RATE_HZ, STEP
from speakercam.hearing.heard import Heard
from speakercam.hearing.methods import locator_for
from speakercam.hearing.ring import Ring
from speakercam.hearing.zones import shut_out
from speakercam.settings.schema import Settings

RING_S = 4


class Listener:
    """`feed` and `poll` may be called from two different threads."""

    def __init__(self, settings: Settings, rate_hz: int) -> None:
        array = settings.array
        self._mics, self._has_reference = len(array.mics_m), array.reference_channel is not None
        self._channels = [
            c for c in (*array.mic_channels, array.reference_channel) if c is not None
        ]
        count = len(self._channels)
        self._resampler = (
            soxr.ResampleStream(rate_hz, RATE_HZ, count, quality="LQ")
            if rate_hz != RATE_HZ
            else None
        )
        self._ring, self._next = Ring(count, RING_S * RATE_HZ), 0
        self._step = np.empty((count, HOP + STEP), np.float32)
        self.locator, self._zones = locator_for(settings), settings.sound.ignore_deg

    def feed(self, block: Floats) -> None:
        """Take float32 samples x the source's channels."""
        block = block.take(self._channels, 1)
        if not np.abs(block).max(initial=0) < 1e6:  # one bad float would poison every running mean
            block = np.where(np.abs(block) < 1e6, block, 0)
        self._ring.write(self._resampler.resample_chunk(block) if self._resampler else block)

    def poll(self) -> Iterator[Heard]:
        """Analyse what has come since the last call. Times count from the first sample."""
        while self._next + STEP <= self._ring.written:
            whole = self._ring.read(self._next - HOP, self._step)
            self._next += STEP
            if whole:
                reference = self._step[-1] if self._has_reference else None
                heard = self.locator.step(self._next / RATE_HZ, self._step[: self._mics], reference)
                yield shut_out(heard, self._zones)
