"""The command line, from start to exit."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from bench import inputs

# A child's peak memory starts from its parent's, so a small process stands between.
MEASURE = (
    "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True);"
    "u = r.getrusage(r.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
)
ONCE = {
    "--help": "",
    "check": "{take}/rig.yaml",
    "detect": "{photos}/0.jpg",
    "detect, 20 photos": " ".join(f"{{photos}}/{n}.jpg" for n in range(20)),
    "console, start and end": "--state state --recording {take}",
    "run, 5 s to a file": "--recording {take} --output out.mp4 --seconds 5",
    "record, 5 s": "take --recording {take} --seconds 5",
    "demo": "",
}
BY_LENGTH = {
    "locate": "{take}/audio.flac --config {take}/rig.yaml",
    "diarize": "{take}/audio.flac",
    "replay": "{take}",
    "replay, with video and audio": "{take} --video out.mp4 --audio out.wav",
    "calibrate": "{take}",
    "analyze": "{take} --out report",
}


def timed(name: str, words: str, seconds: int) -> list[float]:
    """CPU, peak memory in MB, and time on the clock."""
    places = {"take": inputs.recording(seconds), "photos": inputs.clip(5, 1080)}
    command = [sys.executable, "-m", "speakercam", name.partition(",")[0]]
    command += [word.format(**places) for word in words.split()]
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    with tempfile.TemporaryDirectory() as scratch:
        began_s = time.monotonic()
        done = subprocess.run(
            [sys.executable, "-c", MEASURE, *command],
            cwd=scratch,
            env=os.environ | {"PYTHONPATH": paths},
            input="",
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise SystemExit(f"{name} failed: {done.stderr}")
    return [*map(float, done.stdout.split()), time.monotonic() - began_s]


def every(lengths_s: list[int]) -> Iterator[tuple[str, int | None, list[float]]]:
    for name, words in ONCE.items():
        yield name, None, timed(name, words, lengths_s[0])
    for name, words in BY_LENGTH.items():
        for seconds in lengths_s:
            yield name, seconds, timed(name, words, seconds)
