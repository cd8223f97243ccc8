"""The default locator: cells vote for directions, and beams tell which directions are speech."""

import math
from collections.abc import Callable

import numpy as np

from speakercam.arrays import Complexes, Floats
from speakercam.hearing import beams, sources, tdoa
from speakercam.hearing.echo import EchoCells
from speakercam.hearing.frames import (
    BINS,
    FRAMES_PER_STEP,
    HOP,
    STEP,
    STEP_S,
    overlap_add,
    spectra_of,
)
from speakercam.hearing.heard import Cues, Detail, Heard, Speech
from speakercam.hearing.onsets import BANDS, KINDS, Onsets
from speakercam.hearing.peaks import peaks
from speakercam.hearing.speech import SpeechDetector
from speakercam.hearing.steering import Steering
from speakercam.jit import kernel

MEMORY = math.exp(-STEP_S / 0.6)
APART_DEG = 12.0
SURE_VOTES_PER_DEG = 0.25  # a step's peak of this height is half-way to certain
SPEECH_LEVEL, QUIETEST_LEVEL = 0.1, 1e-4  # the detector is given speech at about its usual RMS
QUIET_LOUDNESS, QUIET_STEPS, QUIET_ODDS = 1.5, 8, -6.0  # steady noise alone is about 1.2
MIX = sources.COUNT  # the speech detector's last signal is one microphone, denoised


@kernel
def _tally(by_kind: Floats, memory: Floats, columns: int, step_deg: float) -> tuple[Floats, Floats]:
    """Add a step's votes to `memory`. Gives each kind's by azimuth and per degree, and the cues."""
    votes, by_azimuth = np.zeros_like(memory), np.zeros((KINDS, columns), np.float32)
    for kind in range(KINDS):
        for d in range(len(votes)):
            votes[d] += by_kind[kind, d] * (kind >= BANDS)  # faint rises would blur a bearing
        for row in by_kind[kind].reshape(-1, columns):
            for c in range(columns):
                by_azimuth[kind, c] = max(by_azimuth[kind, c], row[c] / step_deg)
    # Side lobes and reflections never win a step, so only a step's summit is remembered.
    summit, cues = votes.max() + 1e-9, np.zeros(columns, np.float32)
    worth = summit / (summit + 0.05) ** 0.3
    for d in range(len(votes)):
        memory[d] = MEMORY * memory[d] + worth * (votes[d] / summit) ** 4
        cues[d % columns] = max(cues[d % columns], votes[d] ** 3)
    cues *= summit / (summit + SURE_VOTES_PER_DEG * step_deg) / (cues.sum() + 1e-20)
    return by_azimuth, cues


class VotingLocator:
    def __init__(
        self, steering: Steering, speech: Callable[[int, int], Speech] = SpeechDetector
    ) -> None:
        """`speech` makes a detector for so many signals of so many samples a step."""
        self._steering = steering
        _, mics, directions = steering.patterns.shape
        self._onsets, self._echo, self._sources = Onsets(), EchoCells(), sources.Sources()
        self._speech = speech(MIX + 1, STEP)
        self._votes = np.zeros(directions, np.float32)
        self._echo_votes = np.zeros((KINDS, directions), np.float32)
        self._covariance = np.zeros((BINS, mics, mics), np.complex64)
        self._beams = np.zeros((MIX + 1, FRAMES_PER_STEP, BINS), np.complex64)
        self._overlap: Floats = np.zeros((MIX + 1, HOP), np.float32)
        self._all_local = np.ones((FRAMES_PER_STEP, BINS), np.float32)
        self._level, self._quiet_steps = QUIETEST_LEVEL, 0

    def step(self, t_s: float, mics: Floats, reference: Floats | None) -> Heard:
        spectra = spectra_of(mics)
        power, _ = self._onsets(spectra)
        local = self._all_local
        if reference is not None and self._echo.minds(reference):
            local = self._echo(power, np.abs(spectra_of(reference[None])[0]) ** 2)
        by_kind = self._local_votes(spectra, self._onsets.all_weights, local)
        grid = self._steering
        by_azimuth, cues = _tally(by_kind, self._votes, len(grid.azimuths_deg), grid.step_deg)
        for slot in self._sources.follow(self._peaks(self._votes, sources.COUNT)):
            self._speech.copy_memory(MIX, slot)
        loudness = self._onsets.loudness.copy()
        quiet = loudness.max() < QUIET_LOUDNESS and self._sources.odds < 0
        self._quiet_steps = self._quiet_steps + 1 if quiet else 0
        *beam_odds, mix_odds = (
            self._listen(spectra, local, power)
            if self._quiet_steps < QUIET_STEPS
            else [QUIET_ODDS] * (MIX + 1)
        )
        self._sources.hear(t_s, beam_odds, mix_odds)
        talkers = tuple(s.azimuth_deg for s in self._sources.talkers(t_s))
        speech = 1 / (1 + math.exp(-self._sources.odds))
        toward = [s.direction % len(cues) if s.strength else -1 for s in self._sources.slots]
        detail = Detail(
            by_azimuth,
            np.array([toward, beam_odds]).T,
            mix_odds,
            loudness,
        )
        return Heard(
            t_s, talkers, speech, Cues(grid.azimuths_deg, cues), self._echo.playing, detail
        )

    def _vote(self, spectra: Complexes, weights: Floats) -> Floats:
        votes: Floats = np.zeros_like(self._echo_votes)
        grid = self._steering
        tdoa.vote(spectra, weights, self._onsets.kinds, grid.whitener, grid.white, votes)
        return votes

    def _local_votes(self, spectra: Complexes, weights: Floats, local: Floats) -> Floats:
        if not self._echo.playing:
            self._echo_votes *= MEMORY
            return self._vote(spectra, weights)
        # Some echo cells pass for local. They point where the rest do, and are outvoted there.
        echo = self._vote(spectra, weights * (1 - local))
        self._echo_votes += (1 - MEMORY) * (echo - self._echo_votes)
        votes = self._vote(spectra, weights * local) - 0.5 * np.maximum(echo, self._echo_votes)
        kept: Floats = np.maximum(votes, 0)
        return kept

    def _peaks(self, votes: Floats, most: int) -> list[tuple[float, int, float]]:
        grid = self._steering
        found = peaks(votes.reshape(grid.shape), grid.circular, APART_DEG / grid.step_deg, most)
        first_deg = float(grid.azimuths_deg[0])
        return [((first_deg + c * grid.step_deg) % 360, int(d), h) for c, d, h in found.tolist()]

    def _listen(self, spectra: Complexes, local: Floats, power: Floats) -> list[float]:
        """The log-odds of speech from each source."""
        toward = np.array([s.direction for s in self._sources.slots])
        beams.steer(spectra, self._steering.patterns, toward, self._covariance, self._beams)
        beams.separate(self._beams[:MIX], local)
        self._beams[MIX] = spectra[0] * local * self._onsets.quieting(power)
        audible = power[:, 4:]
        rms = math.sqrt(float(audible.sum()) / audible.size / (0.75 * HOP))
        self._level = max(rms, self._level * math.exp(-STEP_S / 8), QUIETEST_LEVEL)
        sound = overlap_add(np.fft.irfft(self._beams), self._overlap, SPEECH_LEVEL / self._level)
        return [sum(odds) / len(odds) for odds in self._speech(sound).tolist()]
