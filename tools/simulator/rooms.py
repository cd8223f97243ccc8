"""Meetings drawn at random: any room, array, seating and noise."""

import math
from dataclasses import replace
from itertools import compress

import numpy as np

from simulator import sounds, turns
from speakercam.arrays import Floats
from speakercam.demo.scene import Line, Noise, Room, Scene, Seat
from speakercam.settings.section import Point

WALL_GAP_M = 0.2


def ring(count: int, radius_m: float, turn_rad: float = 0.0) -> tuple[Point, ...]:
    angles = turn_rad + np.arange(count) * math.tau / count
    return tuple((radius_m * math.cos(a), radius_m * math.sin(a), 0.0) for a in angles)


def _array(rng: np.random.Generator) -> tuple[Point, ...]:
    if rng.random() < 0.55:
        count = rng.choice([2, 3, 4, 6, 8], p=[0.08, 0.04, 0.76, 0.08, 0.04])
        length_m = rng.uniform(0.14, 0.3) if rng.random() < 0.8 else rng.uniform(0.06, 0.14)
        return tuple(
            (x, 0.0, 0.0) for x in np.linspace(-length_m / 2, length_m / 2, count).tolist()
        )
    count = rng.choice([3, 4, 6, 8], p=[0.05, 0.7, 0.2, 0.05])
    flat = ring(count, 0.03 * 3.3 ** (rng.random() ** 2), rng.uniform(0, math.tau))
    rise_m = rng.choice([0, 0, 0.03])
    return tuple((x, y, rise_m * (k % 2)) for k, (x, y, _) in enumerate(flat))


def _room(on_wall: bool, hard: bool, rng: np.random.Generator) -> Room:
    size = rng.uniform((4.5, 5, 2.5), (8, 8, 3.3))
    at = size * rng.uniform(0.35, 0.65, 3)
    at[1:] = rng.uniform(0.15, 0.9) if on_wall else at[1], rng.uniform(0.75, 1.3)
    softness = np.exp(rng.normal(0, rng.choice([0, 0.3, 0.6]), 6))
    return Room(
        tuple(size.tolist()),
        tuple(at.tolist()),
        rng.uniform(0.6, 0.95) if hard else rng.uniform(0.2, 0.7),
        int(rng.integers(30, 46)),
        tuple((softness / softness.mean()).tolist()),
    )


def _reach_m(room: Room, azimuth_deg: float) -> float:
    """How far the nearest wall is, in that direction."""
    toward = np.array([math.cos(math.radians(azimuth_deg)), math.sin(math.radians(azimuth_deg))])
    space = np.where(toward > 0, np.subtract(room.size_m, room.box_at_m)[:2], room.box_at_m[:2])
    return float((space / (np.abs(toward) + 1e-9)).min()) - WALL_GAP_M


def _seats(
    room: Room, half_deg: float, hard: bool, seconds: float, rng: np.random.Generator
) -> list[Seat]:
    count = int(rng.integers(5, 9) if hard else rng.integers(1, 8))
    gaps = rng.uniform(0.5, 1.5, count) if rng.random() < 0.7 else rng.uniform(0.15, 2, count)
    seats = []
    for k, share in enumerate((gaps.cumsum() - gaps / 2) / gaps.sum() + rng.uniform(-0.04, 0.04)):
        azimuth_deg = 90 + half_deg * (2 * share - 1)
        walk = rng.uniform(15, 55) * (1 if share < 0.5 else -1) / seconds * (rng.random() < 0.03)
        path_deg = azimuth_deg + walk * np.linspace(0, seconds + 1, 12)
        far_m = rng.uniform(2.8, 5.3) if hard else rng.uniform(0.9, 4.2)
        far_m = min(far_m, *(_reach_m(room, a) for a in path_deg))
        seats.append(
            Seat(
                f"seat {k}",
                azimuth_deg,
                far_m,
                "collins",
                walk_deg_per_s=walk,
                height_m=rng.uniform(-0.05, 0.5),
                loudness=(2.5 / far_m) ** 0.4 * math.exp(rng.normal(0, 0.25)),
                facing=1.0 if rng.random() < 0.5 else rng.uniform(0.6, 2),
            )
        )
    return seats


def anywhere(room: Room, rng: np.random.Generator) -> Point:
    place = rng.uniform(WALL_GAP_M, np.subtract(room.size_m, WALL_GAP_M))
    return tuple((place - room.box_at_m).tolist())


def steady_noise(
    room: Room, seconds: float, snr_db: float, rng: np.random.Generator
) -> list[Noise]:
    count, slope = int(rng.integers(1, 4)), rng.uniform(0.4, 1)
    level = 10 ** (-snr_db / 20) / math.sqrt(count)
    return [
        Noise(anywhere(room, rng), 0, level * sounds.hum(seconds, slope, rng)) for _ in range(count)
    ]


def random_scene(
    speech: list[Floats], clatter: list[Floats], seconds: float, rng: np.random.Generator
) -> Scene:
    mics_m = _array(rng)
    line = not any(y for _, y, _ in mics_m)
    on_wall, hard = line or rng.random() < 0.35, rng.random() < (0.6 if line else 0.2)
    room = _room(on_wall, hard, rng)
    half_deg = rng.uniform(22, 38 if hard else 55) if on_wall else rng.choice([35, 60, 180, 180])
    seats = _seats(room, half_deg, hard, seconds, rng)
    if far_end := len(seats) > 1 and rng.random() < 0.15:
        k = rng.integers(len(seats))
        seats[k] = replace(seats[k], screen=True, walk_deg_per_s=0, loudness=rng.uniform(0.7, 2.5))
    voices = [sounds.varied(speech, rng) for _ in seats]
    script = turns.lively(len(seats), seconds, rng)
    # Some turns give way to a noise from the same seat, which is the hardest kind to see through.
    noisy = rng.random(len(script)) < rng.choice([0, 0.2, 0.4])
    lines = [
        Line(k, start_s, voices[k].utter(end_s - start_s, rng))
        for (k, start_s, end_s), gives_way in zip(script, noisy, strict=True)
        if not gives_way
    ]
    noises = steady_noise(room, seconds, rng.uniform(2, 16) if hard else rng.uniform(10, 35), rng)
    spots = [(seats[k].place_m(t_s), t_s) for k, t_s, _ in compress(script, noisy)]
    spots += [(anywhere(room, rng), t_s) for t_s in rng.uniform(0, seconds, rng.choice([0, 1, 3]))]
    for place_m, start_s in spots:
        sound = sounds.excerpt(clatter[rng.integers(len(clatter))], rng.uniform(0.5, 2.5), rng)
        noises.append(Noise(place_m, start_s, rng.uniform(0.3, 1.6) * sound))
    return Scene(
        tuple(seats),
        tuple(lines),
        seconds,
        mics_m=mics_m,
        room=room,
        noises=tuple(noises),
        hiss=10 ** rng.uniform(-2.6, -1.4),
        echo_delay_s=rng.uniform(0.01, 0.2) if far_end else None,
    )
