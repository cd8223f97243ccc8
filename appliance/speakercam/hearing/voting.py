"""The default locator: cells vote for directions, and beams tell which directions are speech."""

import math
from collections.abc import Callable

import numpy as np

from speakercam.arrays import Complexes, Floats
from speakercam.hearing import beams, sources, tdoa
from speakercam.hearing.echo import EchoCells
from speakercam.hearing.frames import BINS, FRAMES_PER_STEP, HOP, STEP, STEP_S, spectra_of
from speakercam.hearing.heard import Cues, Detail, Heard, Speech
from speakercam.hearing.onsets import BANDS, KINDS, Onsets
from speakercam.hearing.peaks import peaks
from speakercam.hearing.speech import SpeechDetector
from speakercam.hearing.steering import Steering

MEMORY = math.exp(-STEP_S / 0.6)
APART_DEG = 12.0
SURE_VOTES_PER_DEG = 0.25  # a step's peak of this height is half-way to certain
SPEECH_LEVEL, QUIETEST_LEVEL = 0.1, 1e-4  # the detector is given speech at about its usual RMS
QUIET_LOUDNESS, QUIET_STEPS, QUIET_ODDS = 1.5, 8, -6.0  # steady noise alone is about 1.2
MIX = sources.COUNT  # the speech detector's last signal is one microphone, denoised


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
        if reference is not None:
            local = self._echo(power, np.abs(spectra_of(reference[None])[0]) ** 2)
        by_kind = self._local_votes(spectra, self._onsets.all_weights, local)
        votes = by_kind[BANDS:].sum(0)  # faint rises would blur a bearing
        # Side lobes and reflections never win a step, so only a step's summit is remembered.
        summit = float(votes.max()) + 1e-9
        self._votes *= MEMORY
        self._votes += np.square(np.square(votes / summit)) * (summit / (summit + 0.05) ** 0.3)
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
        rows, columns = self._steering.shape
        toward = [s.direction % columns if s.strength else -1 for s in self._sources.slots]
        detail = Detail(
            by_kind.reshape(KINDS, rows, columns).max(1) / self._steering.step_deg,
            np.array([toward, beam_odds]).T,
            mix_odds,
            loudness,
        )
        return Heard(t_s, talkers, speech, self._cues(votes), self._echo.playing, detail)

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
        frames = np.fft.irfft(self._beams)
        sound = frames[..., :HOP].copy()
        sound[:, 0] += self._overlap
        sound[:, 1:] += frames[:, :-1, HOP:]
        self._overlap = frames[:, -1, HOP:]
        rms = math.sqrt(float(power[:, 4:].mean()) / (0.75 * HOP))
        self._level = max(rms, self._level * math.exp(-STEP_S / 8), QUIETEST_LEVEL)
        sound *= SPEECH_LEVEL / self._level
        odds: list[float] = self._speech(sound.reshape(MIX + 1, STEP)).mean(1).tolist()
        return odds

    def _cues(self, votes: Floats) -> Cues:
        """The step's votes by azimuth, drawn toward their summit."""
        grid = self._steering
        profile = votes.reshape(grid.shape).max(0)
        height, weights = float(profile.max()), profile * profile * profile
        sure = height / (height + SURE_VOTES_PER_DEG * grid.step_deg)
        return Cues(grid.azimuths_deg, weights * (sure / (weights.sum() + 1e-20)))
