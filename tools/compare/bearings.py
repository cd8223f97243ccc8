"""Locators, through the Listener that the box uses."""

import json
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from recipe import rooms
from speakercam.angles import apart_deg
from speakercam.hearing.frames import RATE_HZ, STEP_S
from speakercam.hearing.listener import Listener
from speakercam.hearing.shape import ArrayShape
from speakercam.settings.load import load
from speakercam.settings.schema import CalibrationSettings

HALF_S = RATE_HZ // 2
METHODS = {
    "Default": [],
    "Default with MUSCLE-VAD": ["hearing.speech=muscle"],
    "SI-GCC-CNN": ["hearing.method=si-gcc-cnn"],
    "SI-GCC-CNN trained for this array": [
        "hearing.method=si-gcc-cnn",
        "hearing.trained_for=r3vival",
    ],
    "SI-CNN": ["hearing.method=si-cnn"],
    "Binaural": ["hearing.method=binaural"],
    "Voting alone": ["hearing.method=voting"],
    "Baseline rule": ["fusion.method=paper"],
}
# The paper's room, the array's place in it, and the talker's distance
SET_UPS = [
    ((5.7, 8.7, 3.2), (2.85, 4.35, 1.5), 2),
    ((9, 7, 3.2), (4.2, 3.5, 1.5), 2),
    ((9, 7, 3.2), (4.2, 3.5, 1.5), 3),
    ((9, 7, 3.2), (2.6, 4.7, 1.5), 2),
]
PUBLISHED = {"SI-GCC-CNN": (94.4, 86.1, 80.6, 83.3), "SI-CNN": (70.4, 29.6, 32.4, 41.7)}
RT60_S, HISS, MOST_ORDER = 0.6, 0.1, 40
NOISES = ("keyboard", "music_piano", "applause", "music_arcade")


class Take(NamedTuple):
    mics_m: np.ndarray
    sound: np.ndarray
    truth: list[tuple[float, list[float]]]  # when to ask, and who is talking from where


def found(take: Take, overrides: list[str]) -> tuple[float, float]:
    """The share of talkers placed within 5 degrees, and the CPU a second."""
    settings = load(None, overrides, {"array": {"mics_m": take.mics_m.tolist()}})
    blocks = np.array_split((0.03 * take.sound).astype(np.float32), len(take.sound) // RATE_HZ)
    for part in (blocks[:3], blocks):  # the first loads the kernels
        listener, heard, began_s = Listener(settings, RATE_HZ), [], time.process_time()
        for block in part:
            listener.feed(block)
            heard += [h.talkers_deg for h in listener.poll()]
    cpu = (time.process_time() - began_s) * RATE_HZ / len(take.sound)
    hits = [
        any(apart_deg(a, b) <= 5 for b in heard[int(t_s / STEP_S) - 1][: len(talkers_deg)])
        for t_s, talkers_deg in take.truth
        for a in talkers_deg
    ]
    return float(np.mean(hits)), cpu


def _rows(takes: dict[str, Take], *methods: str) -> list[dict[str, str]]:
    rows = []
    for method in methods:
        shares, cpus = zip(*(found(take, METHODS[method]) for take in takes.values()), strict=True)
        cells = {name: f"{100 * share:.1f}" for name, share in zip(takes, shares, strict=True)}
        rows.append({"Method": method, **cells, "CPU": f"{np.mean(cpus):.3f}"})
    return rows


def paper_rooms(data: Path) -> list[dict[str, str]]:
    speech, rng = rooms.voices(data / "audio/speech", for_testing=True), np.random.default_rng(1)
    takes = {}
    for number, (size_m, centre_m, distance_m) in enumerate(SET_UPS, 1):
        clips = []
        for azimuth_deg in range(0, 360, 10):
            at_m = centre_m + distance_m * rooms.toward(azimuth_deg)
            response = rooms.response(
                size_m, RT60_S, centre_m + rooms.ORTHOGONAL_M, at_m, MOST_ORDER
            )
            for _ in range(3):
                dry = np.pad(rooms.excerpt(speech, HALF_S, rng), (2 * HALF_S, HALF_S))
                clips.append((rooms.heard(dry, response) / 2, azimuth_deg))
        clips = [clips[k] for k in rng.permutation(len(clips))]
        sound = np.concatenate([clip for clip, _ in clips])
        truth = [(2 * k + 1.5 + STEP_S, [azimuth_deg]) for k, (_, azimuth_deg) in enumerate(clips)]
        hiss = rng.normal(0, HISS, sound.shape)
        takes[f"Set-up {number}"] = Take(rooms.ORTHOGONAL_M, sound + hiss, truth)
    published = [
        {"Method": f"{name}, the paper's, in real rooms"}
        | dict(zip(takes, map(str, shares), strict=True))
        | {"CPU": ""}
        for name, shares in PUBLISHED.items()
    ]
    rows = _rows(takes, "Default", "SI-GCC-CNN", "SI-CNN")
    return [row | {"Method": f"{row['Method']}, simulated"} for row in rows] + published


def _measured(data: Path, mics: int, turn_deg: float) -> dict[str, Take]:
    folder, rng = data / "audio/r3vival", np.random.default_rng(1)
    manifest = json.loads((folder / "manifest.json").read_text())
    turned = CalibrationSettings(rotation_deg=turn_deg)  # off the CNN's ten-degree grid
    mics_m = np.array(turned.applied(manifest["mics_m"][:mics]))
    shape, seats = ArrayShape(mics_m), []
    for item in manifest["items"]:
        azimuth_deg = shape.as_heard_deg(item["azimuth_deg"] + turn_deg)
        if shape.front_deg is None or apart_deg(azimuth_deg, shape.front_deg) < 65:
            seats.append((azimuth_deg, soundfile.read(folder / item["file"])[0][:, :mics]))
    speech = [
        v for v in rooms.voices(data / "audio/speech", for_testing=True) if len(v) > 6 * HALF_S
    ]
    noises = [soundfile.read(data / f"audio/noise/{name}.flac")[0] for name in NOISES]
    takes = {}
    for condition, others in {
        "Quiet": None,
        "Equally loud noise": noises,
        "Two talkers": speech,
    }.items():
        parts, truth = [], []
        for k, seat in enumerate(rng.choice(len(seats), 40, replace=False)):
            talkers, dry = [seats[seat]], [rooms.excerpt(speech, 5 * HALF_S, rng)]
            if others:
                apart = [s for s in seats if apart_deg(s[0], talkers[0][0]) > 25]
                talkers.append(apart[rng.integers(len(apart))])
                dry.append(rooms.excerpt(others, 5 * HALF_S, rng))
            wet = sum(
                rooms.heard(d, response) for d, (_, response) in zip(dry, talkers, strict=True)
            )
            parts.append(np.pad(wet, ((0, 2 * HALF_S), (0, 0))))
            count = 2 if others is speech else 1
            energy = np.array(dry[:count]).reshape(count, -1, HALF_S).var(2)
            spoken = (energy > energy.max(1, keepdims=True) / 30).all(0)
            azimuths_deg = [azimuth_deg for azimuth_deg, _ in talkers[:count]]
            truth += [(3.5 * k + (n + 1) / 2, azimuths_deg) for n in np.flatnonzero(spoken)]
        sound = np.concatenate(parts)
        takes[condition] = Take(mics_m, sound + rng.normal(0, 0.03, sound.shape), truth)
    return takes


def measured_room(data: Path) -> list[dict[str, str]]:
    return _rows(_measured(data, 4, 13), *list(METHODS)[:5])


def _simulated_pair(data: Path, apart_m: float) -> Take:
    """Nothing was tuned on these."""
    speech, rng = rooms.voices(data / "audio/speech", for_testing=True), np.random.default_rng(2)
    mics_m, parts, truth = np.array([[-apart_m / 2, 0, 0], [apart_m / 2, 0, 0]]), [], []
    for k in range(50):
        size_m, azimuth_deg = rng.uniform((6, 4.5, 2.5), (8, 8, 3.2)), rng.uniform(45, 135)
        box_m = np.array([size_m[0] / 2, 0.6, 1.1]) + rng.uniform(-0.3, 0.3, 3)
        at_m = box_m + rng.uniform(1, 3) * rooms.toward(azimuth_deg) + (0, 0, 0.15)
        response = rooms.response(size_m, rng.uniform(0.3, 0.7), box_m + mics_m, at_m)
        parts.append(
            rooms.heard(np.pad(rooms.excerpt(speech, 3 * HALF_S, rng), (2 * HALF_S, 0)), response)
        )
        truth += [(2.5 * k + t_s, [azimuth_deg]) for t_s in (2, 2.5)]
    sound = np.concatenate(parts)
    return Take(mics_m, sound + rng.normal(0, HISS, sound.shape), truth)


def two_microphones(data: Path) -> list[dict[str, str]]:
    simulated = {f"Simulated, {cm} cm": _simulated_pair(data, cm / 100) for cm in (6, 16)}
    return _rows(
        _measured(data, 2, 93) | simulated, "Default", "Voting alone", "Binaural", "Baseline rule"
    )
