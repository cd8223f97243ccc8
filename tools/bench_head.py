"""Runs the head in a closed loop, and fails if a figure is missed. See docs/head.md."""

import argparse
import math
import os
import sys
from collections import defaultdict
from contextlib import ExitStack, closing
from fractions import Fraction
from itertools import groupby, pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from head_emulators import EMULATORS
from head_simulator import HFOV_DEG, SIZE, MadeUpRoom, RecordedRoom, simulate
from speakercam import boxes
from speakercam.angles import apart_deg
from speakercam.demo.scene import Line, Scene, Seat
from speakercam.lens import Direction, Pinhole
from speakercam.picture.compose import outgoing
from speakercam.recording.movie import Movie
from speakercam.settings.schema import Settings

SQUARE = ((0.033, -0.033, 0), (0.033, 0.033, 0), (-0.033, 0.033, 0), (-0.033, -0.033, 0))
SAYING = "The new boards arrived on Monday and all of them are running well."
TABLE = Scene(
    seats=tuple(
        Seat(str(a), a, 1.5, ("collins", "hopper")[k % 2], f"en-us+f{k + 1}")
        for k, a in enumerate((90, 20, 160, 235, 315))
    ),
    lines=tuple(Line(k, 2 + 5 * n, SAYING) for n, k in enumerate((0, 1, 3, 2, 4, 0, 3, 1))),
    seconds=42,
    size=(2880, 540),
    hfov_deg=360,
    mics_m=SQUARE,
)
REST_DEG_PER_S, LONGEST_NUDGE_S = 0.5, 2.0


class Row(NamedTuple):
    t_s: float
    camera: tuple[float, float]
    shown: bool  # not hidden behind a held picture
    framed: set[int]  # the talkers in close-up
    ids: dict[int, int]  # by talker


def observe(step, talkers):
    moment, (right, up) = step.moment, step.camera
    lens, framed, ids = Pinhole(SIZE, HFOV_DEG, Direction(90 - right, up)), set(), {}
    shown = not moment.held or moment.held.share < 0.5
    for k, talker in enumerate(talkers):
        pixel = np.array(lens.pixel(talker.direction) or (-1e9, -1e9))
        for person in moment.people:
            face_px = boxes.size(person.head)[1]
            if shown and np.abs(boxes.centre(person.head) - pixel).max() < face_px:
                ids[k] = person.id
                for crop, *_ in moment.shot.tiles if moment.shot.kind != "group" else ():
                    at, share = (pixel - crop[:2]) / boxes.size(crop), face_px / boxes.size(crop)[1]
                    if (np.abs(at - 0.5) < 0.35).all() and 0.13 <= share <= 0.6:
                        framed.add(k)
    return Row(moment.frame.t_s, step.camera, shown, framed, ids)


def _speed(a, b):
    return math.dist(a.camera, b.camera) / (b.t_s - a.t_s)


def figures(rows, talkers, limits):
    turns = sorted((*turn, k) for k, talker in enumerate(talkers) for turn in talker.turns)
    delays_s, fidget_deg = [], 0.0
    for (start_s, end_s, k), after in zip(turns, [*turns[1:], (math.inf,)], strict=True):
        during = [row for row in rows if start_s <= row.t_s < end_s]
        framed_s = next((row.t_s for row in during if k in row.framed), math.inf)
        if apart_deg(talkers[k].direction[0], 90 - during[0].camera[0]) > HFOV_DEG / 2:
            delays_s.append(framed_s - start_s)
        seated = list(pairwise(row for row in during if framed_s <= row.t_s < after[0]))
        # The move that frames someone at the edge is shown, and so ends after they are framed.
        rest_s = next((a.t_s for a, b in seated if _speed(a, b) < 0.01), math.inf)
        since_s = min(rest_s, framed_s + LONGEST_NUDGE_S)
        fidget_deg += sum(math.dist(a.camera, b.camera) for a, b in seated if a.t_s >= since_s)
    # A move lasts until the camera has been at rest for a while, so that it includes any ringing.
    moving = np.convolve([_speed(*p) > REST_DEG_PER_S for p in pairwise(rows)], [1] * 7, "same") > 0
    path, overshoots = np.array([row.camera for row in rows]), [0.0]
    for is_move, run in groupby(range(len(moving)), moving.__getitem__):
        if is_move:
            part = path[list(run)]
            overshoots.append(((part - part[-1]) * np.sign(part[-1] - part[0])).max())
    ids = defaultdict(set)
    for row in rows:
        for k, number in row.ids.items():
            ids[k].add(number)
    low, high = np.transpose(limits)
    return {
        "delays_s": delays_s,
        "moves": len(overshoots) - 1,
        "framed_s": median(delays_s or [math.inf]),
        "overshoot_deg": max(overshoots),
        "seated_movement_deg": fidget_deg,
        "past_limits_deg": max((low - path).max(), (path - high).max(), 0),
        "changed_ids": sum(len(numbers) - 1 for numbers in ids.values())
        + sum(map(len, ids.values()))
        - len(set().union(*ids.values())),
        "fastest_shown_deg_per_s": max(_speed(a, b) for a, b in pairwise(rows) if b.shown),
    }


MOST = {
    "framed_s": 2.5,
    "overshoot_deg": 1.0,
    "seated_movement_deg": 0.05,
    "past_limits_deg": 0,
    "changed_ids": 0,
    "fastest_shown_deg_per_s": 40,
}


def main():
    data = os.environ.get("SPEAKERCAM_DATA")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", choices=EMULATORS, default="feetech")
    parser.add_argument("--room", type=Path, default=data and Path(data, "meetings/round-table"))
    parser.add_argument("--riding", action="store_true", help="a made-up room; the array turns too")
    parser.add_argument("--video", type=Path, help="write what the far end sees")
    options = parser.parse_args()
    made_up = options.riding or not options.room
    room = MadeUpRoom(TABLE, options.riding) if made_up else RecordedRoom(options.room)
    head = {"pan_deg": (-170, 170), "tilt_deg": (-30, 30), "carries_array": options.riding}
    if options.driver == "maestro":  # with servos that turn all the way round
        head["scale"] = 2, 1
    print(f"{options.driver} in {'a made-up room' if made_up else options.room}")
    rows, plain = [], Settings()
    with ExitStack() as files:
        movie = options.video and files.enter_context(
            closing(Movie(options.video, Fraction(25), None))
        )
        for step in simulate(room, options.driver, gearing=head.get("scale", (1, 1)), head=head):
            rows.append(observe(step, room.talkers))
            if movie:
                movie.add_picture(outgoing(step.moment, plain.picture.size, plain))
    found = figures(rows, room.talkers, (head["pan_deg"], head["tilt_deg"]))
    print(f"{found['moves']} moves; framed after", *(f"{s:.2f}" for s in found["delays_s"]), "s")
    for name, most in MOST.items():
        print(
            f"{name:<26}{found[name]:7.2f}  at most {most:g}", "MISSED" * bool(found[name] > most)
        )
    return any(found[name] > most for name, most in MOST.items())


if __name__ == "__main__":
    sys.exit(main())
