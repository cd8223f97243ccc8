"""Who spoke when, from a microphone on each person.

Every lapel hears everyone, so a speech detector alone would have all talking at once. Speech is
the wearer's unless another lapel has it much louder, once their unknown gains are allowed for.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import soxr

from speakercam.analysis.spans import Span
from speakercam.analysis.turns import Speech
from speakercam.arrays import Floats
from speakercam.hearing.frames import RATE_HZ
from speakercam.hearing.speech import CHUNK, SpeechDetector
from speakercam.pauses import joined

CHUNK_S, BLOCK = CHUNK / RATE_HZ, 32 * CHUNK
SMOOTH_CHUNKS = 7  # over the time that sound takes to cross the room and die away
LEAST_SWING_DB, ONE_SIDED_DB = 12.0, 4.0
PAUSE_S, LEAST_S = 0.45, 0.2


class Lapel(NamedTuple):
    """A value for each chunk."""

    speech: Floats  # log-odds
    power: Floats


def listen(sound: Iterable[Floats], rate_hz: int) -> Lapel:
    """`sound` is blocks of samples x channels."""
    resampler, detector = soxr.ResampleStream(rate_hz, RATE_HZ, 1), SpeechDetector(1, BLOCK)
    held, speech, power = np.zeros(0, np.float32), [], []

    def take(block: Floats) -> None:
        speech.append(detector(block[None])[0])
        power.append(block.reshape(-1, CHUNK).var(1))

    for block in sound:
        held = np.concatenate([held, resampler.resample_chunk(block.mean(1))])
        while len(held) >= BLOCK:
            take(held[:BLOCK])
            held = held[BLOCK:]
    take(np.pad(held, (0, BLOCK - len(held))))
    return Lapel(np.concatenate(speech), np.concatenate(power))


def _least_lead_db(lead_db: Floats, quiet_lead_db: float) -> float:
    """How far one lapel's level must lead another's for the voice not to be the other's wearer's.

    `lead_db` is that lead whenever there is speech. If both wearers talk it swings between two
    extremes; otherwise only the room's noise tells how the gains differ.
    """
    low, high = np.percentile(lead_db, [2, 98]).tolist()
    if high - low < LEAST_SWING_DB:
        return quiet_lead_db - ONE_SIDED_DB
    return float(low + 0.3 * (high - low))


def who_spoke(lapels: Sequence[Lapel]) -> list[Speech]:
    """People are numbered from 1. The files start together, and may end apart."""
    length = max(len(lapel.power) for lapel in lapels)
    voiced = np.array([np.pad(x.speech > 0, (0, length - len(x.speech))) for x in lapels])
    kernel = np.hanning(SMOOTH_CHUNKS + 2)
    powers = [
        np.convolve(np.pad(x.power, (0, length - len(x.power))), kernel, "same") for x in lapels
    ]
    levels_db = 10 * np.log10(np.array(powers) + 1e-12)
    on = levels_db > -110  # not muted or ended
    quiet_db = [
        np.percentile(db[ok], 3) if ok.any() else 0 for db, ok in zip(levels_db, on, strict=True)
    ]
    speech: list[Speech] = []
    for k, level_db in enumerate(levels_db):
        own = voiced[k].copy()
        for other in set(range(len(lapels))) - {k}:
            if (heard := (voiced[k] | voiced[other]) & on[k] & on[other]).any():
                lead_db, quiet_lead_db = level_db - levels_db[other], quiet_db[k] - quiet_db[other]
                own &= lead_db > _least_lead_db(lead_db[heard], float(quiet_lead_db))
        edges_s = np.flatnonzero(np.diff(own, prepend=False, append=False)) * CHUNK_S
        runs = joined(edges_s.reshape(-1, 2).tolist(), PAUSE_S)
        speech += [Span(at_s, end_s, k + 1) for at_s, end_s, _ in runs if end_s - at_s >= LEAST_S]
    return sorted(speech)
