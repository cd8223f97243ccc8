"""Measures the call's sound: words against a rival, two talkers at once, echo, delay and CPU."""

import argparse
import json
import re
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from scipy.signal import correlate, fftconvolve, stft

from simulator import sounds
from speakercam.angles import apart_deg
from speakercam.arrays import Floats
from speakercam.call.beam import CHUNK
from speakercam.call.voice import DELAY
from speakercam.hearing.frames import RATE_HZ
from speakercam.hearing.listener import Listener
from speakercam.recording.call_sound import CallSound
from speakercam.settings.schema import Settings

LEVEL, LEAST_APART_DEG = 0.03, 60
QUIET_LEAD = 2 * RATE_HZ  # a call has begun before anyone speaks


class Hall:
    """R3VIVAL's measured responses, at four microphones 10 cm across."""

    def __init__(self, data: Path, seed: int) -> None:
        self._folder, self.rng = data / "audio/r3vival", np.random.default_rng(seed)
        manifest = json.loads((self._folder / "manifest.json").read_text())
        self.mics_m, self._items = manifest["mics_m"][:4], manifest["items"]

    def places(self, count: int) -> list[dict]:
        chosen = [self.rng.choice(self._items)]
        while len(chosen) < count:
            item = self.rng.choice([i for i in self._items if i["room"] == chosen[0]["room"]])
            if all(
                apart_deg(item["azimuth_deg"], c["azimuth_deg"]) >= LEAST_APART_DEG for c in chosen
            ):
                chosen.append(item)
        return chosen

    def heard(self, dry: Floats, place: dict) -> Floats:
        response = soundfile.read(self._folder / place["file"])[0][:, :4]
        return fftconvolve(
            dry[:, None], LEVEL * response / np.sqrt((response**2).sum(0).mean()), axes=0
        )[: len(dry)]

    def sent(self, mics: Floats, reference: Floats | None = None, **sound: object) -> Floats:
        """Through hearing and the call's whole chain, 10 ms at a time."""
        settings = Settings(array={"mics_m": self.mics_m, "reference_channel": 4}, sound=sound)
        reference = np.zeros(len(mics)) if reference is None else reference
        both = np.c_[mics + self.rng.normal(0, LEVEL / 100, mics.shape), reference].astype(
            np.float32
        )
        listener = Listener(settings, RATE_HZ)
        with TemporaryDirectory() as scratch:
            with closing(CallSound(path := Path(scratch, "out.wav"), settings, RATE_HZ)) as call:
                for block in np.array_split(both, len(both) // CHUNK):
                    listener.feed(block)
                    call.add(block, list(listener.poll()))
            return soundfile.read(path)[0]


def _db(ratio: float) -> float:
    return round(10 * float(np.log10(ratio + 1e-12)), 1)


def _spread(db: Floats) -> dict:
    return {"mean_db": round(np.mean(db), 1), "worst_db": round(np.min(db), 1)}


def word_errors(hall: Hall, data: Path, takes: int) -> dict:
    """The words are Whisper's own for the dry sentence, so the reference is model-labelled."""
    import jiwer
    from transformers import pipeline

    judge = pipeline("automatic-speech-recognition", "openai/whisper-tiny")

    def words(sound: Floats) -> str:
        options = {
            "language": "en",
            "max_new_tokens": 12 + 5 * len(sound) // RATE_HZ,
            "num_beams": 1,
        }
        text = judge(0.5 * sound.astype(np.float32) / np.abs(sound).max(), generate_kwargs=options)
        return re.sub(r"[^a-z' ]", " ", text["text"].lower())

    readers = sorted((data / "audio/speech").glob("*/"))[1::2]
    clips = [
        (k, s)
        for k, r in enumerate(readers)
        for p in sorted(r.glob("*.flac"))
        if len(s := soundfile.read(p)[0]) > 5 * RATE_HZ
    ]
    rivals = [sounds.Voice(sound) for sound in sounds.readers(data, held_out=True)]
    said: dict[str, list[str]] = {"truth": [], "no rival": [], "one microphone": [], "beam": []}
    for reader, dry in clips[:takes]:
        here, there = hall.places(2)
        talker = hall.heard(dry, here)
        rival = hall.heard(
            rivals[reader - 1].utter(len(dry) / RATE_HZ + 1, hall.rng)[: len(dry)], there
        )
        mics = (talker * rival.std() / talker.std() + rival) / 2
        door = [[(there["azimuth_deg"] + side) % 360 for side in (-20, 20)]]
        beam = hall.sent(np.pad(mics, ((QUIET_LEAD, 0), (0, 0))), ignore_deg=door)[QUIET_LEAD:]
        for name, sound in zip(said, (dry, talker[:, 0], mics[:, 0], beam), strict=True):
            said[name].append(words(sound))
    truth = said.pop("truth")
    return {"words": len(" ".join(truth).split())} | {
        k: round(jiwer.wer(truth, v), 3) for k, v in said.items()
    }


def _kept_db(out: Floats, parts: list[Floats], spans: list[slice]) -> list[float]:
    """The gain of the cells that each part dominates, within its span of samples."""
    gains = []
    for k, span in enumerate(spans):
        sent, *cells = (np.abs(stft(x[span], nperseg=512)[2][10:130]) ** 2 for x in (out, *parts))
        own = cells[k] > 10 * (sum(cells) - cells[k])
        gains.append(_db(sent[own].sum() / cells[k][own].sum()))
    return gains


def two_talkers(hall: Hall, voices: list[sounds.Voice], takes: int) -> dict:
    """What the beam costs each, against the same chain on one microphone."""
    rows = []
    for _ in range(takes):
        dry = [np.zeros(14 * RATE_HZ) for _ in range(3)]
        for k, (start_s, seconds) in enumerate(((1, 8), (4, 5), (9.2, 4))):
            dry[k][round(start_s * RATE_HZ) :][: seconds * RATE_HZ] = voices[k].utter(
                seconds, hall.rng
            )
        parts = [hall.heard(x, place) for x, place in zip(dry, hall.places(3), strict=True)]
        spans = [
            slice(round(a * RATE_HZ), round(b * RATE_HZ)) for a, b in ((4, 9), (4, 9), (9.2, 9.6))
        ]
        firsts = [part[:, 0] for part in parts]
        beam, plain = (
            _kept_db(hall.sent(sum(parts), beam=on), firsts, spans) for on in (True, False)
        )
        rows.append(np.subtract(beam, plain))
    names = "talker", "interrupter", "first 0.4 s of a quick reply"
    return {n: _spread(db) for n, db in zip(names, np.transpose(rows), strict=True)}


def echo(hall: Hall, voices: list[sounds.Voice], takes: int) -> dict:
    """The far end and the room take turns; the loudspeaker is late, clips a little, and drifts."""
    losses, firsts, doubles = [], [], []
    for _ in range(takes):
        far, near = np.zeros((2, 30 * RATE_HZ))
        for start_s in (0, 8, 16):
            far[start_s * RATE_HZ :][: 4 * RATE_HZ] = voices[0].utter(4, hall.rng)
            near[(start_s + 5) * RATE_HZ :][: 2 * RATE_HZ] = voices[1].utter(2, hall.rng)
        far[24 * RATE_HZ :] = voices[0].utter(6, hall.rng)
        near[26 * RATE_HZ :] = voices[1].utter(4, hall.rng)
        samples = np.arange(len(far))
        played = np.interp(
            samples * (1 - 30e-6) - hall.rng.uniform(0.02, 0.15) * RATE_HZ,
            samples,
            6 * np.tanh(far / 6),
        )
        loudspeaker, seat = hall.places(2)
        parts = [hall.heard(near, seat), 2 * hall.heard(played, loudspeaker)]
        mics = sum(parts)
        out = hall.sent(mics, LEVEL * far)
        alone, both = (
            _kept_db(out, [part[:, 0] for part in parts], [slice(a * RATE_HZ, b * RATE_HZ)])[0]
            for a, b in ((21, 23), (26, 30))
        )
        doubles.append(both - alone)
        first, later, room = (
            out[on := (x != 0) & (samples // RATE_HZ >= a) & (samples // RATE_HZ < b)].var()
            / mics[on, 0].var()
            for x, a, b in ((far, 0, 8), (far, 8, 24), (near, 0, 24))
        )
        firsts.append(_db(room / first))
        losses.append(_db(room / later))
    names = "down", "down in a call's first 4 s", "the room in double talk"
    return {n: _spread(db) for n, db in zip(names, (losses, firsts, doubles), strict=True)}


def timing(hall: Hall, voices: list[sounds.Voice]) -> dict:
    mics = sum(
        hall.heard(voice.utter(20, hall.rng), place)
        for voice, place in zip(voices, hall.places(2), strict=False)
    )
    began = time.process_time()
    out = hall.sent(mics)
    cpu_per_s = (time.process_time() - began) / 20
    late = int(np.abs(correlate(out, mics[:, 0])).argmax()) - len(mics) + 1
    return {
        "file_late_ms": 1000 * late / RATE_HZ,
        "live_delay_ms": 1000 * (late + DELAY + CHUNK) / RATE_HZ,
        "cpu_per_s_with_hearing": round(cpu_per_s, 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the evaluation data")
    parser.add_argument("--only", nargs="*", default=["two", "echo", "timing", "words"])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    voices = [sounds.Voice(sound) for sound in sounds.readers(options.data, held_out=True)[::-1]]
    jobs = {
        "two": lambda hall: two_talkers(hall, voices, 8),
        "echo": lambda hall: echo(hall, voices, 6),
        "timing": lambda hall: timing(hall, voices),
        "words": lambda hall: word_errors(hall, options.data, 16),
    }
    for name in options.only:
        print(name, json.dumps(jobs[name](Hall(options.data, options.seed))), flush=True)


if __name__ == "__main__":
    main()
