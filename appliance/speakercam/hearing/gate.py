"""Whether someone in the room is talking, for locators that only tell from where."""

import math
from collections.abc import Callable

import numpy as np

from speakercam.arrays import Complexes, Floats
from speakercam.hearing.echo import EchoCells
from speakercam.hearing.frames import HOP, STEP, STEP_S, overlap_add, spectra_of
from speakercam.hearing.heard import Cues, Heard, Speech
from speakercam.hearing.onsets import Onsets
from speakercam.hearing.sources import HANGOVER_S, SPEECH_ODDS, START_ODDS

SPEECH_LEVEL, QUIETEST_LEVEL, LEVEL_MEMORY = 0.1, 1e-4, math.exp(-STEP_S / 8)


class Gate:
    def __init__(self, speech: Callable[[int, int], Speech]) -> None:
        self._onsets, self._echo, self._speech = Onsets(), EchoCells(), speech(1, STEP)
        self._overlap: Floats = np.zeros((1, HOP), np.float32)
        self._level, self._odds, self._spoke_s = QUIETEST_LEVEL, -10.0, -math.inf
        self._t_s, self.talking = 0.0, False

    def listen(
        self, t_s: float, mics: Floats, reference: Floats | None
    ) -> tuple[Complexes, Floats]:
        """The step's spectra, and how far each cell is direct sound from the room."""
        spectra = spectra_of(mics)
        power, weights = self._onsets(spectra)
        voice = spectra[0] * self._onsets.quieting(power)
        if reference is not None:
            local = self._echo(power, np.abs(spectra_of(reference[None])[0]) ** 2)
            voice, weights = voice * local, weights * local
        self._level = max(float(mics[0].std()), self._level * LEVEL_MEMORY, QUIETEST_LEVEL)
        frames = np.fft.irfft(voice[None].astype(np.complex64))
        sound = overlap_add(frames, self._overlap, SPEECH_LEVEL / self._level)
        self._odds = float(self._speech(sound).mean())
        if self._odds > (SPEECH_ODDS if self.talking else START_ODDS):
            self._spoke_s = t_s
        self._t_s, self.talking = t_s, t_s - self._spoke_s <= HANGOVER_S
        return spectra, weights

    def heard(self, bearings_deg: tuple[float, ...] = (), cues: Cues | None = None) -> Heard:
        speech = 1 / (1 + math.exp(-self._odds))
        talkers_deg = bearings_deg if self.talking else ()
        return Heard(self._t_s, talkers_deg, speech, cues, self._echo.playing)
