"""Speech detectors, on one microphone, with the levelling and hangover that locators give them."""

import time
from pathlib import Path

import numpy as np
import soundfile

from recipe import rooms
from speakercam.hearing.frames import HOP, RATE_HZ, STEP, STEP_S
from speakercam.hearing.gate import HANGOVER_S, Gate
from speakercam.hearing.methods import detector_for
from speakercam.settings.schema import Settings

DETECTORS = {"Silero (default)": "silero", "MUSCLE-VAD": "muscle"}


def talking(name: str, sound: np.ndarray) -> np.ndarray:
    gate, said = Gate(detector_for(Settings(hearing={"speech": name}))), []
    padded = np.pad(sound, (HOP, 0)).astype(np.float32)[None]
    for step in range(len(sound) // STEP):
        gate.listen((step + 1) * STEP_S, padded[:, step * STEP : HOP + (step + 1) * STEP], None)
        said.append(gate.talking)
    return np.array(said)


def _meeting(name: str, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """What is said of the steps within turns, and of those clear of any."""
    said = talking(name, soundfile.read(path)[0])
    turns = np.loadtxt(path.with_suffix(".rttm"), usecols=(3, 4), ndmin=2).cumsum(1)
    t_s = STEP_S * np.arange(1, len(said) + 1)[:, None]
    within = ((t_s > turns[:, 0] + 0.3) & (t_s < turns[:, 1])).any(1)
    near = ((t_s > turns[:, 0]) & (t_s < turns[:, 1] + HANGOVER_S)).any(1)
    return said[within], said[~near]


def shares(data: Path, name: str) -> dict[str, float]:
    rng, lead_in = np.random.default_rng(1), 2 * RATE_HZ
    meetings = [_meeting(name, path) for path in sorted(data.glob("audio/ami-mono/*.flac"))]
    heard = {
        "Meeting speech found": [within for within, _ in meetings],
        "Read speech found in equally loud hiss": [
            talking(name, np.pad(v, (lead_in, 0)) + rng.normal(0, v.std(), lead_in + len(v)))[40:-8]
            for v in rooms.voices(data / "audio/speech", for_testing=True)[::2]
        ],
        "Meeting pauses taken for speech": [clear for _, clear in meetings],
        "Noises taken for speech": [],
        "Music taken for speech": [],
    }
    for path in sorted(data.glob("audio/noise/*.flac")):
        noise = np.pad(soundfile.read(path, always_2d=True)[0][:, 0], (lead_in, 0))
        said = talking(name, 0.1 * noise + rng.normal(0, 3e-4, len(noise)))[lead_in // STEP :]
        heard[f"{'Music' if 'music' in path.name else 'Noises'} taken for speech"].append(said)
    return {column: float(np.concatenate(parts).mean()) for column, parts in heard.items()}


def detectors(data: Path) -> list[dict[str, str]]:
    rows, minute = [], np.random.default_rng(0).normal(0, 0.01, 60 * RATE_HZ)
    for title, name in DETECTORS.items():
        cells = {column: f"{100 * share:.0f}" for column, share in shares(data, name).items()}
        began_s = time.process_time()
        talking(name, minute)
        rows.append(
            {"Detector": title, **cells, "CPU": f"{(time.process_time() - began_s) / 60:.3f}"}
        )
    return rows
