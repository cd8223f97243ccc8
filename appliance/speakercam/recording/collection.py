"""Labelled sound from one room: a folder with collected.yaml, and azNNN.wav for each direction."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import soundfile
import soxr

from speakercam.arrays import Floats
from speakercam.errors import BadInput
from speakercam.hearing.frames import RATE_HZ
from speakercam.output_file import replacing
from speakercam.recording.sound import SoundFile
from speakercam.settings.load import dump, load
from speakercam.settings.schema import Settings
from speakercam.settings.section import Point

RIG = "collected.yaml"
LONGEST_S = 60
SAME_M = 0.002


class Collection:
    def __init__(self, folder: Path) -> None:
        if not (folder / RIG).is_file():
            raise BadInput(f"{folder} has no {RIG}: name a folder that `speakercam collect` made")
        self._folder, self.array = folder, load(folder / RIG).array
        if not self.array.mics_m:
            raise BadInput(f"{folder / RIG} has lost array.mics_m: put it back, or collect again")

    @classmethod
    def begin(cls, folder: Path, mics_m: tuple[Point, ...]) -> "Collection":
        """A new one, or one to go on with. Positions are in the room's frame, as the labels are."""
        if not folder.parent.is_dir() or folder.is_file():
            raise BadInput(f"{folder} is a file, or its parent is missing: name a new folder")
        folder.mkdir(exist_ok=True)
        if not any(folder.iterdir()):
            with replacing(folder / RIG) as draft:
                draft.write_text(dump(Settings.model_validate({"array": {"mics_m": mics_m}})))
        collection = cls(folder)
        before = collection.array.mics_m
        if len(before) != len(mics_m) or not np.allclose(before, mics_m, atol=SAME_M):
            raise BadInput(f"{folder} is from another array or calibration: name a new folder")
        return collection

    def _file(self, azimuth_deg: int) -> Path:
        return self._folder / f"az{azimuth_deg:03}.wav"

    @property
    def azimuths_deg(self) -> list[int]:
        return [a for a in range(360) if self._file(a).exists()]

    def add(self, azimuth_deg: int, sound: Floats) -> None:
        """Take samples x microphones, at 16 kHz."""
        with replacing(self._file(azimuth_deg)) as draft:
            soundfile.write(draft, sound, RATE_HZ, "PCM_24", format="WAV")

    def clips(self) -> Iterator[tuple[Floats, float]]:
        for azimuth_deg in self.azimuths_deg:
            with closing(SoundFile(self._file(azimuth_deg), self.array)) as file:
                sound = file.read(LONGEST_S * file.rate_hz).take(self.array.mic_channels, 1)
            yield soxr.resample(sound, file.rate_hz, RATE_HZ), azimuth_deg
