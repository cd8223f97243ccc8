"""Writes what the far end would hear of a recording, lined up with its picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
import soxr

from speakercam.arrays import Floats
from speakercam.call.beam import CHUNK
from speakercam.call.voice import DELAY, VoiceCleaner
from speakercam.hearing.frames import RATE_HZ
from speakercam.hearing.heard import Heard
from speakercam.settings.schema import Settings


class CallSound:
    def __init__(self, path: Path, settings: Settings, rate_hz: int) -> None:
        array = settings.array
        self._reference, self._channels = (
            array.reference_channel,
            max(array.mic_channels or [0]) + 1,
        )
        self._resampler = soxr.ResampleStream(rate_hz, RATE_HZ, self._channels + 1, quality="LQ")
        self._cleaner = VoiceCleaner(settings)
        self._file = soundfile.SoundFile(path, "w", RATE_HZ, 1, "PCM_16", format="WAV")
        self._taken, self._made = 0, -DELAY

    def add(self, sound: Floats, heard: Sequence[Heard]) -> None:
        """`heard` is what hearing made of this sound, which as in a call is too late to steer it."""
        far = (
            np.zeros(len(sound), np.float32)
            if self._reference is None
            else sound[:, self._reference]
        )
        self._clean(
            self._resampler.resample_chunk(np.column_stack([sound[:, : self._channels], far]))
        )
        for moment in heard:
            self._cleaner.aim(moment)

    def _clean(self, sound: Floats, padding: int = 0) -> None:
        self._taken += len(sound)
        voice = self._cleaner(np.pad(sound, ((0, padding), (0, 0))) if padding else sound)
        self._file.write(voice[max(-self._made, 0) : self._taken - self._made])
        self._made += len(voice)

    def close(self) -> None:
        with self._file:
            nothing = np.zeros((0, self._channels + 1), np.float32)
            self._clean(self._resampler.resample_chunk(nothing, last=True), DELAY + CHUNK)
