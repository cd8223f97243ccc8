"""The named meetings: what the composited ones lack, and real turn timings."""

import csv
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from simulator import rooms, sounds, turns
from speakercam.demo.scene import Line, Portrait, Room, Scene, Seat

ROOM = Room((6.2, 6.8, 2.8), (3.0, 0.6, 1.0), 0.45, 30)
TABLE_ROOM = ROOM._replace(box_at_m=(2.8, 3.1, 0.8))
SIZE = (1280, 720)
THREE = (
    Seat("left", 111, 2.4, "collins", "en-us+f3"),
    Seat("middle", 91, 2.6, "hopper", "en-gb+f2"),
    Seat("right", 69, 2.3, "collins", "en-us+m3"),
)
FOUR = tuple(
    Seat(f"seat {a}", a, 1.3, ("collins", "hopper")[a > 180], height_m=0.35)
    for a in (38, 121, 204, 313)
)


def _profile(data: Path, name: str) -> Portrait:
    """Someone from Pointing'04 looking aside, cut from the pale wall behind them."""
    folder = data / "photos/headpose"
    with (folder / "labels.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if row["file"].startswith(name))
    x, y, w, h = (int(row[f"face_{key}"]) for key in ("cx", "cy", "w", "h"))
    picture = cv2.imread(str(folder / row["file"]))
    body = cv2.morphologyEx(
        ((picture[..., 0] < 140) | (picture[..., 2] > 1.12 * picture[..., 0])).astype(np.uint8),
        cv2.MORPH_OPEN,
        np.ones((11, 11)),
    )
    outline = max(cv2.findContours(body, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=len)
    mouth = x - round(0.3 * w * np.sign(int(row["pan_deg"]))), y + round(0.28 * h), w // 8
    points = " ".join(f"{a},{b}" for a, b in outline[:, 0].tolist())
    return Portrait(folder / row["file"], (x, y, round(1.1 * h)), mouth, points)


def talked(
    data: Path, seats: tuple[Seat, ...], script: turns.Turns, room: Room, seed: int = 0
) -> Scene:
    """Readers whom training never heard say the script, 25 dB over the room's hum."""
    rng, seconds = np.random.default_rng(seed), round(max(end_s for *_, end_s in script)) + 2
    voices = [sounds.Voice(sound) for sound in sounds.readers(data, held_out=True)[::-1]]
    lines = [
        Line(k, start_s, voices[k].utter(end_s - start_s, rng)) for k, start_s, end_s in script
    ]
    noises = tuple(rooms.steady_noise(room, seconds, 25, rng))
    return Scene(seats, tuple(lines), seconds, size=SIZE, room=room, noises=noises, hiss=0.01)


def at_table(data: Path, script: turns.Turns, mics: int = 4, radius_m: float = 0.032) -> Scene:
    scene = talked(data, FOUR, script, TABLE_ROOM)
    return replace(scene, mics_m=rooms.ring(mics, radius_m), hfov_deg=360, size=(2880, 480))


def walking(data: Path) -> Scene:
    presenter = Seat("presenter", 66, 2.8, "hopper", walk_deg_per_s=2.5)
    listener = replace(THREE[0], azimuth_deg=119, distance_m=2.0)
    return talked(data, (presenter, listener), [(0, 1.5, 9), (1, 9.5, 12), (0, 12.5, 17)], ROOM)


def coming_and_going(data: Path) -> Scene:
    seats = replace(THREE[0], stay_s=(-9, 10)), THREE[1], replace(THREE[2], stay_s=(6, 99))
    return talked(data, seats, [(0, 1.5, 5), (1, 5.5, 8), (2, 8.5, 13), (1, 13.5, 17)], ROOM)


def laughter(data: Path) -> Scene:
    scene = talked(data, THREE, [(1, 1.5, 6), (1, 8.5, 12), (0, 14.5, 18)], ROOM)
    rng = np.random.default_rng(0)
    laughs = [
        Line(k, start_s, 0.7 * sounds.laugh(THREE[k].voice, rng), is_speech=False)
        for k, start_s in ((0, 6.1), (2, 6.3), (2, 12.3))
    ]
    return replace(scene, lines=(*scene.lines, *laughs))


def back_channels(data: Path) -> Scene:
    scene = talked(data, THREE, [(0, 1.5, 8), (0, 9, 17)], ROOM)
    murmurs = [(1, 4, "mm"), (2, 6, "yeah"), (1, 8.2, "right"), (2, 11, "okay"), (1, 14, "yes")]
    return replace(scene, lines=(*scene.lines, *(Line(*murmur) for murmur in murmurs)))


def profiles(data: Path) -> Scene:
    left, right = (_profile(data, name) for name in ("person01140", "person02152"))
    seats = (
        replace(THREE[0], portrait=left, facing=0.6),
        THREE[1],
        replace(THREE[2], portrait=right, facing=0.6),
    )
    return talked(data, seats, [(0, 1.5, 5.5), (2, 6, 10), (1, 10.5, 13.5), (0, 14, 17)], ROOM)


def no_reference(data: Path) -> Scene:
    """The far end is on a display, and plays through something that the box knows nothing of."""
    display = Seat("far end", 72, 3.2, "hopper", screen=True, height_m=0.6)
    script = [(2, 1.5, 7), (0, 7.5, 11), (2, 11.5, 17), (1, 17.5, 21)]
    return talked(data, (THREE[0], replace(THREE[1], azimuth_deg=97), display), script, ROOM)


FILMED = {
    make.__name__.replace("_", "-"): make
    for make in (walking, coming_and_going, laughter, back_channels, profiles, no_reference)
}
