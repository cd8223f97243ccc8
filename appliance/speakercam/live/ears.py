"""The array's thread, which feeds the call, and the thread that listens for talkers."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

import numpy as np

from speakercam.arrays import Floats
from speakercam.call.clocks import Bridge, ReferenceLine, SampleClock
from speakercam.call.health import ArrayCheck, Health
from speakercam.call.stretch import Stretcher
from speakercam.call.voice import VoiceCleaner
from speakercam.devices.interfaces import Microphones, Stream
from speakercam.errors import DeviceError
from speakercam.hearing.frames import RATE_HZ, STEP_S
from speakercam.hearing.heard import Heard
from speakercam.hearing.listener import Listener
from speakercam.live.keeper import Keeper, Session
from speakercam.live.rig import Rig
from speakercam.settings.schema import ArraySettings, Settings
from speakercam.settings.sound import SoundSettings
from speakercam.worker import ThreadWorker, give_way

NO_ARRAY = ArraySettings()
USB_SLACK = 0.15  # tight, to keep sound with picture: the gadget reports every millisecond
Tap = Callable[[float, Floats], None]  # when a block ended, and its samples at 16 kHz


class UsbMicrophone:
    """Open while the laptop records. Its failures must not cost us the array."""

    def __init__(self, rig: Rig) -> None:
        self._rig, self._opened = rig, ExitStack()
        self._bridge: Bridge | None = None
        self._retry_s, self.gaps = 0.0, 0

    def send(self, voice: Floats, sound: SoundSettings) -> None:
        try:
            if self._bridge is None and self._rig.laptop and time.monotonic() > self._retry_s:
                outlet = self._opened.enter_context(
                    closing(self._rig.laptop.open_microphone(sound.buffer_ms))
                )
                self._bridge = Bridge(
                    outlet, RATE_HZ, sound.buffer_ms / 1000, USB_SLACK, sound.buffer_start
                )
            if self._bridge:
                self._bridge.write(voice)
                self.gaps = self._bridge.gaps
        except DeviceError:
            self.close()
            self._retry_s = time.monotonic() + 0.2

    def close(self) -> None:
        self._bridge = None
        self._opened.close()


class Ears:
    def __init__(self, rig: Rig, settings: Settings, reference: ReferenceLine) -> None:
        self._rig, self.settings, self.reference = rig, settings, reference
        self.keeper = Keeper("array", self._use)
        self.laptop = Stream()
        self.locating = False
        self.health = Health(NO_ARRAY)
        self.raw_tap: Tap | None = None  # every channel, then the reference
        self.voice_tap: Tap | None = None
        self.levels_db: list[float] = []
        self.channels = self.overruns = self.gaps = 0
        self._heard: deque[Heard] = deque(maxlen=32)
        self._newest: Heard | None = None  # until the beam has taken it
        self._listening: tuple[Listener, SampleClock, float] | None = None  # and its first sample
        self._listeners: ThreadWorker[Listener] = ThreadWorker("listener")
        self._usb, self._session = UsbMicrophone(rig), Session()
        self._hearing = threading.Thread(target=self._listen, name="hearing", daemon=True)
        self._hearing.start()

    @property
    def in_force(self) -> ArraySettings:
        """The usable microphones; none while the array is away."""
        return self.health.array if self.keeper.name else NO_ARRAY

    def heard(self) -> list[Heard]:
        if not self._hearing.is_alive():  # better restarted than deaf for the rest of the day
            raise RuntimeError("the hearing thread has died")
        return [self._heard.popleft() for _ in range(len(self._heard))]

    def _listen(self) -> None:
        give_way(5)
        while True:
            time.sleep(STEP_S / 2)
            if listening := self._listening:
                listener, clock, start_s = listening
                for heard in listener.poll():
                    self._newest = heard
                    if self.locating:
                        t_s = start_s + heard.t_s + clock.offset_s
                        self._heard.append(replace(heard, t_s=t_s))

    def _use(self, session: Session) -> None:
        self._session = session
        self._let_go()  # of whatever a hung thread still holds
        try:
            with closing(self._rig.open_array(self.settings)) as array:
                if session.active:
                    self._capture(session, array)
        finally:
            if self._session is session:  # one that hung may wake long after it was replaced
                self._let_go()

    def _let_go(self) -> None:
        self._listening = None
        self._usb.close()

    def _capture(self, session: Session, array: Microphones) -> None:
        self.channels, self.levels_db = array.channels, []
        check = ArrayCheck(self.settings.array, array.profiles, array.channels)
        self.health, clock = check.health, SampleClock(RATE_HZ)
        # soxr would give the sound in bursts, up to 30 ms apart.
        resamplers = [Stretcher(array.rate_hz, RATE_HZ) for _ in range(array.channels)]
        second, gathered = list[Floats](), 0
        built, cleaner = self._basis(), VoiceCleaner(self._prepare())
        self.reference.close()
        while session.active:
            (samples, after_gap), now_s = array.read(), time.monotonic()
            if not session.alive(array.name):
                break
            self.overruns += after_gap
            if array.rate_hz != RATE_HZ:
                samples = np.stack([r(c) for r, c in zip(resamplers, samples.T, strict=True)], 1)
            sound = np.concatenate([samples, self._far_end(samples)[:, None]], 1)
            clock.tick(now_s, len(sound), after_gap)
            second.append(sound)
            if (gathered := gathered + len(sound)) >= RATE_HZ:
                self._examine(check, np.concatenate(second))
                second, gathered = [], 0
            if built != (basis := self._basis()):
                built = basis
                cleaner.use(self._prepare(), self.health.voice_channel)
            if listener := self._listeners.collect(now_s):
                start_s = clock.now_s - clock.offset_s - len(sound) / RATE_HZ
                self._listening = listener, clock, start_s
            if self._listening:
                self._listening[0].feed(sound)
            self._pass_on(clock.now_s, sound, cleaner)

    def _basis(self) -> object:
        settings, wanted = self.settings, self.locating or self.laptop.active
        return self.health.array, settings.calibration, settings.fusion, settings.hearing, wanted

    def _prepare(self) -> Settings:
        """The settings in force. Their listener is made elsewhere, or the call would have a gap."""
        usable = self.health.array.model_copy(update={"reference_channel": self.channels})
        settings = self.settings.model_copy(update={"array": usable})
        self._listening = self._newest = None
        self._listeners.abandon()
        if usable.mics_m and (self.locating or self.laptop.active):
            self._listeners.start(0, partial(Listener, settings, RATE_HZ))
        return settings

    def _far_end(self, samples: Floats) -> Floats:
        """The array's own reference is exact, but carries only what the array itself plays."""
        ours, channel = self.reference.take(len(samples)), self.health.array.reference_channel
        return ours if channel is None or self.settings.sound.speaker else samples[:, channel]

    def _examine(self, check: ArrayCheck, sound: Floats) -> None:
        sound = np.asfortranarray(sound)  # by channel, it is measured five times as fast
        self.health = check.listen(sound[:, :-1])
        self.levels_db = [round(20 * math.log10(level + 1e-6)) for level in sound.std(0).tolist()]

    def _pass_on(self, t_s: float, sound: Floats, cleaner: VoiceCleaner) -> None:
        if tap := self.raw_tap:
            tap(t_s, sound)
        if not self.laptop.active:
            self._usb.close()
        if self.laptop.active or self.voice_tap:
            newest, self._newest = self._newest, None
            if newest:
                cleaner.aim(newest)
            voice = cleaner(sound) * self.laptop.gain
            if tap := self.voice_tap:
                tap(t_s, voice[:, None])
            if self.laptop.active:
                self._usb.send(voice, self.settings.sound)
                self.gaps = self._usb.gaps
