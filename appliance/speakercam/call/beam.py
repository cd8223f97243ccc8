"""The call's beam: every talker aimed at is kept as the first microphone hears them, and the rest
of the room is turned down. As nothing about a talker changes, neither does a change of aim show.
"""

import math
from collections.abc import Sequence

import numpy as np

from speakercam.angles import apart_deg
from speakercam.arrays import Complexes, Floats
from speakercam.call import shapes
from speakercam.hearing import sources
from speakercam.hearing.frames import BINS, FRAME, RATE_HZ
from speakercam.hearing.shape import ArrayShape
from speakercam.hearing.steering import diffuse_field, patterns_from

CHUNK = RATE_HZ // 100  # also the delay that the beam adds
MOST_MICS = 8
LEARN_CHUNKS, FIT_CHUNKS = 2, 6
MEMORY = math.exp(-LEARN_CHUNKS * CHUNK / RATE_HZ / 1.6)
PRIOR_FRAMES, PRIOR_ECHO = 3.0, 0.15  # what a bearing is worth, and the reverberation it expects
MOVED_DEG = 2.0
OPEN_STEP, CLOSE_STEP = 0.34, 0.1  # a chunk
RIVAL_MEMORY, RIVAL_RANGE = math.exp(-CHUNK / RATE_HZ / 2.0), (0.1, 0.25)
DEEPEST, LEAST_GAIN = 0.6, 0.1
KEPT_RIVAL, PROOF_AIMS = 0.5, 8
EXPECTED_CHUNKS = 500  # for which a rival who has been heard is still expected
LOST_RANGE = (0.55, 0.75)  # with none expected, so large a share means a miswired array
LEVEL_CHUNKS, MOST_TRIM = 1000, 3.0


def _windows() -> tuple[Floats, Floats]:
    """A long frame resolves the room; only its last two chunks are played, which keeps delay low."""
    played = np.hanning(2 * CHUNK + 1)[:-1]
    rising = np.hanning(2 * (FRAME - CHUNK) + 1)[: FRAME - CHUNK]
    analysis = np.sqrt(np.r_[rising, played[CHUNK:]])
    return analysis.astype(np.float32), (played / analysis[-2 * CHUNK :]).astype(np.float32)


ANALYSIS, SYNTHESIS = _windows()


class Beam:
    def __init__(self, mics_m: Floats) -> None:
        self._mics = (
            np.linspace(0, len(mics_m) - 1, min(len(mics_m), MOST_MICS)).round().astype(int)
        )
        self._mics_m = mics_m[self._mics]
        flat = len(mics_m) > 2 and ArrayShape(mics_m).front_deg is None
        self._rises_deg = np.array([0.0, 25.0] if flat else [0.0])
        count, mics = sources.COUNT + 1, len(self._mics)
        self._learned, self._priors, self._lower = np.zeros(
            (3, count, BINS, mics, mics), np.complex64
        )
        self._priors[0] = PRIOR_FRAMES * (diffuse_field(self._mics_m) + 0.01 * np.eye(mics))
        self._beams = np.zeros((count, BINS, mics), np.complex64)
        self._scales, self._shares, self._misfits = np.zeros((3, count, BINS))
        self._aims_deg: dict[int, float] = {}
        self._used = np.zeros(1, np.int64)
        self._sound = np.zeros((FRAME, mics), np.float32)
        self._overlap: Floats = np.zeros(CHUNK, np.float32)
        self._tail = np.zeros(BINS)
        self._chunks, self._closed, self._aimed, self._crowded = 0, 0.0, False, 0
        self._rival, self._onsets, self._expected = 0.0, 1e-12, 0
        self._powers, self._trims = np.full(mics, 1e-12), np.ones(mics, np.float32)

    def expect_rival(self) -> None:
        """A voice that is not wanted is being heard."""
        self._expected = EXPECTED_CHUNKS

    def aim(self, bearings_deg: Sequence[float]) -> None:
        """With none, the beam opens to the whole room."""
        # A rival's echoes pass for further talkers now and then, but not for long.
        self._crowded = self._crowded + 1 if len(bearings_deg) > 1 else 0
        if self._expected and self._crowded < PROOF_AIMS:
            held = [
                b
                for b in bearings_deg
                if any(apart_deg(b, a) < sources.SAME_DEG for a in self._aims_deg.values())
            ]
            bearings_deg = held or bearings_deg[:1]
        self._aimed = bool(bearings_deg)
        if not bearings_deg:
            return
        before, aims, new = dict(self._aims_deg), {}, []
        for bearing_deg in bearings_deg[: sources.COUNT]:
            near = [
                k for k, was in before.items() if apart_deg(was, bearing_deg) < sources.SAME_DEG
            ]
            if not near:
                new.append(bearing_deg)
            elif apart_deg(was := before.pop(near[0]), bearing_deg) < MOVED_DEG:
                aims[near[0]] = was
            else:
                aims[near[0]] = self._expect(near[0], bearing_deg)
        for k, bearing_deg in zip(set(range(1, sources.COUNT + 1)) - set(aims), new, strict=False):
            aims[k] = self._expect(k, bearing_deg)
            self._learned[k] = 0
            self._learned[0] *= (
                KEPT_RIVAL if self._expected else 0
            )  # they were part of it until now
        if aims != self._aims_deg:
            self._aims_deg, self._used, self._chunks = aims, np.array([0, *aims]), 0

    def _expect(self, source: int, bearing_deg: float) -> float:
        ways = patterns_from(self._mics_m, np.array([bearing_deg]), self._rises_deg)
        direct = ways @ ways.conj().transpose(0, 2, 1) / len(self._rises_deg)
        self._priors[source] = PRIOR_FRAMES * direct + PRIOR_ECHO * self._priors[0]
        return bearing_deg

    def __call__(self, chunk: Floats, hold_open: bool) -> Floats:
        """From CHUNK samples x microphones, the CHUNK before them."""
        self._sound[:-CHUNK], self._sound[-CHUNK:] = self._sound[CHUNK:], chunk[:, self._mics]
        self._expected = max(self._expected - 1, 0)
        step = CLOSE_STEP if self._aimed and not hold_open else -OPEN_STEP
        self._closed = min(max(self._closed + step, 0), 1)
        played = (self._sound[:, 0] * ANALYSIS)[-2 * CHUNK :]
        if self._closed:
            steered = self._steer(np.fft.rfft(self._sound * ANALYSIS[:, None], axis=0))
            trust = 1 if self._expected else 1 - self._rivalry(*LOST_RANGE)
            played += self._closed * trust * (np.fft.irfft(steered)[-2 * CHUNK :] - played)
        played *= SYNTHESIS
        out: Floats = self._overlap + played[:CHUNK]
        self._overlap = played[CHUNK:]
        return out

    def _steer(self, cells: Complexes) -> Complexes:
        used, shares, out = self._used, self._shares, np.empty(BINS, np.complex64)
        if self._chunks % FIT_CHUNKS == 0:
            self._match_levels(cells)
            shapes.fit(self._learned, self._priors, used, self._lower, self._scales, self._beams)
        cells *= self._trims
        shapes.share(
            cells, used, self._lower, self._scales, self._beams, shares, self._misfits, out
        )
        if self._chunks % LEARN_CHUNKS == 0:
            shapes.learn(cells, used, shares, self._misfits, MEMORY, self._learned)
            self._weigh_rival(np.abs(cells[:, 0]))
        self._chunks += 1
        # Muting cells roughens a voice, so it is done only as far as a rival has been heard.
        if self._expected and (depth := self._rivalry(*RIVAL_RANGE)):
            out *= np.maximum((1 - shares[0]) ** (DEEPEST * depth), LEAST_GAIN)
        return out

    def _match_levels(self, cells: Complexes) -> None:
        """Microphones so close together hear a room equally loudly, whatever their gains say."""
        power = np.square(np.abs(cells[slice(*shapes.VOICE_BINS)])).sum(0)
        self._powers += (power + 1e-12 - self._powers) * FIT_CHUNKS / LEVEL_CHUNKS
        self._trims[:] = np.sqrt(self._powers[0] / self._powers).clip(1 / MOST_TRIM, MOST_TRIM)

    def _rivalry(self, low: float, high: float) -> float:
        """From 0 to 1, as the share of onsets that are no talker's goes from `low` to `high`."""
        return min(max((self._rival / self._onsets - low) / (high - low), 0), 1)

    def _weigh_rival(self, level: Floats) -> None:
        """Reverberation is also nobody's, but unlike a rival it never starts afresh."""
        rise = np.maximum(level - 1.5 * self._tail, 0)
        self._tail += 0.4 * (level - self._tail)
        self._rival = RIVAL_MEMORY**LEARN_CHUNKS * self._rival + float(rise @ self._shares[0])
        self._onsets = RIVAL_MEMORY**LEARN_CHUNKS * self._onsets + float(rise.sum()) + 1e-12
