"""Times the live loop as the box runs it: MJPEG in, MJPEG out, and a call's sound.

The loop runs in a process of its own and talks to the gadget's real link; the devices are stand-ins
that deliver pre-encoded frames and sound in real time.
"""

import argparse
import multiprocessing
import os
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from bench import inputs
from speakercam.devices import jpeg, systemd
from speakercam.devices.interfaces import Block, Stream
from speakercam.frame import Frame
from speakercam.gadget.link import GadgetOutput, LoopLink
from speakercam.live.demand import Demand
from speakercam.settings.load import load
from speakercam.settings.profiles import board_defaults
from speakercam.settings.schema import Settings

FPS, WARM_UP_S = 30, 3.0
THREADS = {
    "camera": "decoding",
    "MainThread": "tracking, directing, scaling, encoding",
    "detector_0": "the detector",
    "lips_0": "lips",
    "hearing": "hearing",
    "array": "the call's sound out",
    "loudspeaker": "the call's sound in",
}
CGROUP, PERIOD_US = Path("/sys/fs/cgroup/cpu/speakercam-bench"), 10_000


class Paced:
    name, hfov_deg, profiles = "stand-in", None, []

    def __init__(self, step_s: float) -> None:
        self._step_s, self._count, self.lost = step_s, int(time.monotonic() / step_s), 0

    def next(self, held: int) -> int:
        """Wait for the next item's time. A driver holds only so many for a late reader."""
        behind = max(int(time.monotonic() / self._step_s) - self._count - held, 0)
        self._count, self.lost = self._count + behind + 1, self.lost + behind
        time.sleep(max(self._count * self._step_s - time.monotonic(), 0))
        return self._count

    def brighten(self, share: float) -> None: ...

    def close(self) -> None: ...


class Camera(Paced):
    def __init__(self, folder: Path) -> None:
        super().__init__(1 / FPS)
        self._folder, self._decode = (
            folder,
            jpeg.Decoder(jpeg.decode(0, (folder / "0.jpg").read_bytes()).size),
        )

    def read(self) -> Frame | None:
        count = self.next(held=2)
        number = count * inputs.DRAWN_FPS // FPS % (inputs.CLIP_S * inputs.DRAWN_FPS)
        return self._decode(count / FPS, (self._folder / f"{number}.jpg").read_bytes())


class Source(Paced):
    def __init__(self, sound: np.ndarray, rate_hz: int) -> None:
        super().__init__(0.01)
        self._blocks, self.rate_hz = sound.reshape(-1, rate_hz // 100, sound.shape[1]), rate_hz
        self.channels = sound.shape[1]

    def read(self) -> Block:
        lost = self.lost
        return Block(self._blocks[self.next(held=32) % len(self._blocks)], self.lost > lost)


class Sink:
    rate_hz = 48_000

    def __init__(self, *_: object) -> None:
        self._until_s = 0.0

    def queued_s(self) -> float:
        return max(self._until_s - time.monotonic(), 0)

    def write(self, samples: np.ndarray) -> None:
        self._until_s = max(self._until_s, time.monotonic()) + len(samples) / self.rate_hz

    def close(self) -> None: ...


class Laptop:
    open_microphone = Sink

    def streams(self) -> tuple[Stream, Stream]:
        return Stream(True), Stream(True)

    def open_speaker(self, buffer_ms: int) -> Source:
        return Source(
            np.random.default_rng(0).normal(0, 1e-4, (48_000, 1)).astype(np.float32), 48_000
        )


class Timed(GadgetOutput):
    delays_s: list[float]

    def send(self, picture: Frame) -> None:
        super().send(picture)
        self.delays_s.append(time.monotonic() - picture.t_s)


def hold_to(core_share: float) -> None:
    """Give each thread at most that share of a core in every 10 ms, and all of them four times it."""

    def limit(group: Path, share: float) -> None:
        group.mkdir(exist_ok=True)
        (group / "cpu.cfs_period_us").write_text(str(PERIOD_US))
        (group / "cpu.cfs_quota_us").write_text(str(round(share * PERIOD_US)))

    limit(CGROUP, 4 * core_share)
    for thread in os.listdir("/proc/self/task"):
        limit(CGROUP / thread, core_share)
        (CGROUP / thread / "tasks").write_text(thread)


def _threads_s() -> Counter[str]:
    clocks = {t.name: time.pthread_getcpuclockid(t.ident) for t in threading.enumerate()}
    return Counter({name: time.clock_gettime(clock) for name, clock in clocks.items()})


def _peak_mb() -> int:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024


def loop(
    folder: Path,
    socket: Path,
    settings: Settings,
    seconds: float,
    core_share: float | None,
    results: Any,
) -> None:
    from speakercam.live.box import Box
    from speakercam.live.rig import Rig

    cameras, sound = list[Camera](), np.load(folder / "sound.npy")
    rig = Rig(
        lambda _: cameras.append(Camera(folder)) or cameras[-1],
        lambda _: Source(sound, 16_000),
        Sink,
        Laptop(),
    )
    output = Timed(socket, systemd.RecentLog())
    output.delays_s, box = [], Box(settings, rig, output)

    def run(seconds: float) -> tuple[int, int]:
        end_s = time.monotonic() + seconds
        while time.monotonic() < end_s:
            box.step()
        return box.eyes.dropped + cameras[-1].lost, box.ears.overruns + box.ears.gaps

    while not output.delays_s:
        box.step()
    run(1)
    if core_share:
        hold_to(core_share)
    before, output.delays_s, began = run(WARM_UP_S), [], (time.process_time(), time.monotonic())
    threads_s = _threads_s()
    dropped, gaps = np.subtract(run(seconds), before).tolist()
    elapsed_s, threads_s = time.monotonic() - began[1], _threads_s() - threads_s
    results.put(
        {
            "CPU": (time.process_time() - began[0]) / elapsed_s,
            **{f"CPU: {job}": threads_s[name] / elapsed_s for name, job in THREADS.items()},
            "People found": len(box.status(True)["people"]),
            "Thinning": float(box.status(True)["thinning"]),
            "Frames lost": dropped,
            "Sound gaps": gaps,
            "Delay, p99, ms": round(1000 * np.percentile(output.delays_s, 99)),
            "Memory, MB": _peak_mb(),
        }
    )
    box.close()


def measure(
    options: argparse.Namespace, people: int, height_px: int | None, seconds: float
) -> tuple[int, dict[str, float]]:
    """With no height, the settings choose it. CPU includes the gadget's end of the link."""
    given = {"panel": None, "array": {"mics_m": inputs.scene(people).mics_m}}
    settings = load(None, options.set, board_defaults(options.board) | given)
    folder = inputs.clip(people, height_px := height_px or settings.camera.most_height_px)
    context, first_frame = multiprocessing.get_context("spawn"), threading.Event()
    with tempfile.TemporaryDirectory() as scratch:
        socket, results = Path(scratch, "socket"), context.SimpleQueue()
        link = LoopLink(socket, lambda *_: first_frame.set(), lambda _: None)
        given = folder, socket, settings, seconds, options.core_share, results
        (process := context.Process(target=loop, args=given)).start()
        while not link.status and process.is_alive():
            time.sleep(0.1)
        asked_s, own_s = time.monotonic(), time.process_time()
        link.ask(Demand(size=settings.picture.size))
        first_frame.wait(30)
        first_frame_s = time.monotonic() - asked_s
        process.join()
        link_cpu = (time.process_time() - own_s) / (time.monotonic() - asked_s)
        for group in (*CGROUP.glob("[0-9]*"), CGROUP) if CGROUP.exists() else ():
            group.rmdir()
        if process.exitcode:
            raise SystemExit("the loop failed")
        found = results.get()
        return height_px, found | {"CPU": found["CPU"] + link_cpu, "First frame, s": first_frame_s}
