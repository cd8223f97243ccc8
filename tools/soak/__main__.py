"""Plays hours of meetings and faults through the live loop. Exits 1 if a figure is missed."""

import argparse
import itertools
import multiprocessing
import os
import pickle
import random
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"

from soak import tape
from soak.faults import FAULTS, possible
from soak.room import Room
from soak.watch import LIMITS

# Of each hour: a meeting's share, whether it is a call and has a head, and the time between faults
MEETINGS = ((10 / 60, True, False, 10), (3 / 60, False, True, 15), (47 / 60, False, False, 60))
MOST_GROWTH, LEAST_FOUND = 1.05, 0.8


def memory_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def play(room, options, hours):
    """Adds to `hours` each one's most memory, and the share of talk with its talker found."""
    rng, clock, counts = random.Random(options.seed), room.clock, room.watch.counts
    rounds = (rng.sample(list(FAULTS), len(FAULTS)) for _ in itertools.count())
    queued = [itertools.chain.from_iterable(rounds) for _ in ("picture only", "call")]
    for hour in range(options.hours):
        most_mb, before = 0, counts.copy()
        for share, call, head, calm_s in MEETINGS:
            end_s, call = clock.now_s + share * options.hour_s, call or options.all_calls
            room.meet(call, head)
            for turn in itertools.count():
                room.sleep(rng.uniform(0.5, 1.5) * calm_s)
                if clock.now_s >= end_s:
                    break
                name = "servo port babbles" if head and turn % 2 == 0 else next(queued[call])
                if possible(name, call, head):
                    with room.watch.excused(name):
                        FAULTS[name](room, rng)
                most_mb = max(most_mb, memory_mb())
            room.hang_up()
        new = counts - before
        hours.append((most_mb, new["talker_found"] / max(new["turn_probes"], 1)))
        files = len(os.listdir("/proc/self/fd"))
        print(
            f"hour {hour + 1}: {most_mb:.0f} MB, {len(clock.threads)} threads, {files} files, "
            f"{time.process_time():.0f} s of CPU so far; {room.watch.missed() or 'nothing missed'}",
            file=sys.stderr,
        )


def report(watch, hours, simulated_s):
    """Prints the tables, and returns what was missed."""
    growth, found = max(mb for mb, _ in hours) / hours[0][0], min(share for _, share in hours)
    delays_ms = sorted(watch.sound_delays_ms.elements()) or [0]
    print(f"{simulated_s / 3600:.2f} hours in {time.process_time() / 60:.1f} CPU minutes\n")
    print("| Figure | Worst | Limit |\n|---|---|---|")
    for name, value in watch.figures().items():
        print(f"| `{name}` | {round(value, 2):g} | {LIMITS[name]:g} |")
    print(
        f"| `memory`, over the first hour's {hours[0][0]:.0f} MB | {growth:.3f} | {MOST_GROWTH} |"
    )
    print(f"| `talker_found`, in an hour | {found:.2f} | at least {LEAST_FOUND} |")
    print(
        f"\nSound took {delays_ms[0]} to {delays_ms[-1]} ms to reach the laptop, with a median of "
        f"{statistics.median(delays_ms):.0f}, in {len(delays_ms)} probes.\n"
    )
    print("| Fault | Times | Slowest recovery |\n|---|---|---|")
    for name, times_s in sorted(watch.recoveries_s.items()):
        print(f"| {name.capitalize()} | {len(times_s)} | {max(times_s):.2f} s |")
    others = {
        "memory grew": growth > MOST_GROWTH,
        "too few talkers were found": found < LEAST_FOUND,
        "the sound's delay was seldom measurable": len(delays_ms) < simulated_s / 50,
    }
    return watch.missed() + [text for text, happened in others.items() if happened]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=8)
    parser.add_argument("--hour-s", type=float, default=3600, help="shorten the hours, to try it")
    parser.add_argument("--all-calls", action="store_true", help="takes three times as long")
    parser.add_argument("--seed", type=int, default=0)
    options, hours = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "tape")  # made elsewhere, so that its libraries do not pad our memory
        composer = multiprocessing.Process(target=tape.save, args=[path])
        composer.start()
        composer.join()
        with Room(pickle.loads(path.read_bytes()), Path(scratch)) as room:
            began_s = room.clock.now_s
            room.clock.run(lambda: play(room, options, hours))
    if missed := report(room.watch, hours, room.clock.now_s - began_s):
        raise SystemExit("; ".join(missed))


if __name__ == "__main__":
    main()
