"""The live loop: opens devices while they are wanted, and directs each frame as it comes."""

import time
from collections import deque
from dataclasses import replace
from functools import partial

from speakercam.call.clocks import ReferenceLine
from speakercam.devices import sysfs, systemd
from speakercam.devices.interfaces import Stream
from speakercam.devices.panel import Light
from speakercam.frame import Frame
from speakercam.fusion.lips_only import LipsFusion
from speakercam.fusion.methods import fusion_for
from speakercam.hearing.frames import RATE_HZ
from speakercam.lens import lens_of
from speakercam.live import benchmark
from speakercam.live.demand import Demand, Output, Status
from speakercam.live.ears import Ears
from speakercam.live.eyes import Eyes
from speakercam.live.further import FurtherEyes
from speakercam.live.governor import Governor
from speakercam.live.learning import Learning
from speakercam.live.loudspeaker import Loudspeaker
from speakercam.live.neck import Neck
from speakercam.live.recorder import Recorder
from speakercam.live.rig import Rig
from speakercam.live.status import device_status, moment_status
from speakercam.loop import Loop, Moment
from speakercam.picture.compose import outgoing
from speakercam.seeing.sight import Sight
from speakercam.settings.schema import Settings
from speakercam.worker import ThreadWorker

HOUSEKEEPING_S = 0.2


class Box:
    def __init__(self, settings: Settings, rig: Rig, output: Output) -> None:
        self.settings, self._rig, self._output = settings, rig, output
        reference = ReferenceLine(RATE_HZ)
        self.eyes, self.ears = Eyes(rig, settings), Ears(rig, settings, reference)
        self._further = FurtherEyes(rig, settings)
        self._loudspeaker = Loudspeaker(rig, settings, reference)
        self._sight = Sight(settings, ThreadWorker("detector"), ThreadWorker("lips"))
        self._loop, self._basis = self._new_loop(), object()
        self._light, self._governor, self._learning = (
            Light(settings.panel.in_use_pin),
            Governor(),
            Learning(),
        )
        self._demand, self._tended_s, self._next_frame_s = Demand(), 0.0, 0.0
        self._moment: Moment | None = None
        self._frame_times_s: deque[float] = deque(maxlen=60)
        self._benchmarks: ThreadWorker[dict[str, float]] = ThreadWorker("benchmark")
        self._stages_ms: dict[str, float] | None = None
        self.recorder, self._neck = Recorder(self.ears), Neck(rig, settings)
        benchmark.load_kernels(settings)

    def _new_loop(self) -> Loop:
        return Loop(self.settings, self._sight, LipsFusion(), ThreadWorker("analysis"))

    @property
    def _seeing(self) -> bool:
        asked = self._demand
        return not asked.privacy and bool(
            asked.size or asked.watching or asked.calibrating or asked.jog or self.recorder.wanted
        )

    def step(self) -> None:
        """Wait briefly for a frame and direct it. Call this for ever."""
        demand = self._output.demand()
        if demand != self._demand or time.monotonic() - self._tended_s >= HOUSEKEEPING_S:
            self._take(demand)
            self._tend()
        if (arrived := self.eyes.next(0.05)) and self._seeing:
            self._direct(self._further.joined(self._neck.posed(arrived)))

    def close(self) -> None:
        self._rig = replace(self._rig, laptop=None)
        self._take(Demand(privacy=True), patience_s=30)
        deadline_s = time.monotonic() + 3
        while (
            self._tend() or self._loudspeaker.keeper.open or self._neck.keeper.name
        ) and time.monotonic() < deadline_s:
            time.sleep(0.02)
        self._light.close()

    def _take(self, demand: Demand, patience_s: float = 0) -> None:
        before, self._demand = self._demand, demand
        if demand.settings is not None and demand.settings != before.settings:
            self._configure(Settings.model_validate(demand.settings))
        self.recorder.take(demand, patience_s)
        if demand.test_sound != before.test_sound:
            self._loudspeaker.testing = demand.test_sound
            self._loudspeaker.keeper.restart()
        if demand.benchmark and not before.benchmark and not self._benchmarks.busy:
            self._stages_ms = None
            self._benchmarks.start(0, partial(benchmark.stages_ms, self.settings))

    def _configure(self, settings: Settings) -> None:
        old, self.settings = self.settings, settings
        self.eyes.settings = self.ears.settings = self._loudspeaker.settings = settings
        self._sight.configure(settings)
        self._neck.configure(settings)
        self._further.configure(settings)
        if old.camera != settings.camera:
            self.eyes.keeper.restart()
        if (old.array, old.sound) != (settings.array, settings.sound):
            self.ears.keeper.restart()
            self._loudspeaker.keeper.restart()
        if old.panel.in_use_pin != settings.panel.in_use_pin:
            self._light.close()
            self._light = Light(settings.panel.in_use_pin)

    def _tend(self) -> bool:
        """Open and close devices. Returns whether anything may be capturing."""
        self._tended_s = now_s = time.monotonic()
        microphone, speaker = (
            self._rig.laptop.streams() if self._rig.laptop else (Stream(), Stream())
        )
        self.ears.laptop, self._loudspeaker.laptop, self.ears.locating = (
            microphone,
            speaker,
            self._seeing,
        )
        hearing = self._seeing or (microphone.active and not self._demand.privacy)
        if hearing:
            self._light.show(True)  # before any device opens
        self.eyes.keeper.tick(self._seeing)
        self._neck.tick(self._seeing, self._demand.privacy, self._demand.gauging_head)
        self.ears.keeper.tick(hearing)
        self._loudspeaker.keeper.tick(speaker.active or self._demand.test_sound)
        capturing = (
            self._further.tick(self._seeing)
            or hearing
            or self.eyes.keeper.open
            or self.ears.keeper.open
        )
        self._light.show(capturing)
        if self._moment and (not self._seeing or now_s - self._moment.frame.t_s > 5):
            self._moment, self._loop = None, self._new_loop()
            self._basis = object()
            self._sight.forget()
        if self._governor.due(now_s):
            self._governor.review(
                now_s, self.eyes.dropped + self.ears.overruns, sysfs.temperature_c()
            )
            self._sight.thinning = self._governor.thinning
        self._stages_ms = self._benchmarks.collect(now_s) or self._stages_ms
        self._output.report(self.status(capturing))
        systemd.notify("WATCHDOG=1")
        return capturing

    def _direct(self, frame: Frame) -> None:
        demand, loop = self._demand, self._loop
        if self._basis != (
            basis := (self.settings, self.ears.in_force, self.eyes.in_force, demand.calibrating)
        ):
            in_force = {"array": self.ears.in_force, "camera": self.eyes.in_force}
            self._basis, loop.settings = basis, self.settings.model_copy(update=in_force)
            loop.fusion = LipsFusion() if demand.calibrating else fusion_for(loop.settings)
        size = demand.size or self.settings.picture.size
        lens, view = (
            lens_of(loop.settings.camera, frame.size, frame.pose),
            demand.jog or demand.view,
        )
        loop.steers = self._neck.keeper.name is not None
        self._moment = moment = loop.step(frame, lens, self.ears.heard(), size, view)
        self._neck.follow(moment)
        if demand.size and frame.t_s >= self._next_frame_s:
            self._next_frame_s = (
                max(self._next_frame_s, frame.t_s - 0.9 / demand.fps) + 0.99 / demand.fps
            )
            self._output.send(outgoing(moment, size, self.settings))
        self._frame_times_s.append(frame.t_s)
        for eyes in [self.eyes, *self._further.eyes][moment.camera :][:1]:
            eyes.expose_for(moment)
        self._learning.step(moment, loop.settings, demand.calibrating)
        self.recorder.add(frame, loop.settings)

    def status(self, capturing: bool) -> Status:
        recent = [t_s for t_s in self._frame_times_s if self._tended_s - t_s < 2]
        return {
            "capturing": capturing,
            "in_use_light_broken": self._light.broken,
            **device_status(self.eyes, self.ears, self._loudspeaker),
            **self._further.status(),
            **self._neck.status(),
            "fps": round((len(recent) - 1) / (recent[-1] - recent[0] + 1e-9), 1)
            if len(recent) > 1
            else 0,
            "thinning": round(self._governor.thinning, 1),
            **moment_status(self._moment),
            "calibration": {**self._learning.status(), "asked": self._demand.calibrating},
            "recording": self.recorder.status(),
            "writing": self.recorder.writing,
            "benchmark_ms": self._stages_ms if self._demand.benchmark else None,
        }
