"""Both of the box's processes and their real drivers, over simulated hardware."""

from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import patch

import alsaaudio

from soak import hardware
from soak.clock import Clock, Queue
from soak.hardware import CameraNode, GadgetNode, Pcm, Plug, Port, Servos, Socket
from soak.tape import SCENE
from soak.watch import Watch
from speakercam.devices import sysfs, systemd, v4l2
from speakercam.devices.gadget_sound import GadgetSound
from speakercam.devices.heads import line
from speakercam.devices.interfaces import Stream
from speakercam.devices.webcam import Webcam
from speakercam.gadget import link, uvc
from speakercam.gadget.front import TICK_S, Front
from speakercam.live.box import Box
from speakercam.live.rig import real_rig
from speakercam.settings.store import Store

SETTINGS = {
    "array": {"mics_m": SCENE.mics_m, "device": "Array"},
    "sound": {"speaker": "Speaker"},
    "detector": {"rate_hz": 0.5},
    "head": {"port": "/dev/ttyUSB0", "pan_deg": (-8, 8), "tilt_deg": (-8, 8)},
}


class Room(ExitStack):
    def __init__(self, tape, folder):
        super().__init__()
        self.tape, self.folder, self.clock = tape, folder, Clock()
        self.sleep, self.calling, self.sounding = self.clock.sleep, False, False
        self.watch = Watch(self)
        self._build_hardware()
        self._install()
        self.front = Front(Store(folder, SETTINGS), folder / "socket", systemd.RecentLog())
        self.front.stream = gadget = uvc.Uvc(self.front.update)
        sound = GadgetSound()
        sound.streams = lambda: (Stream(self.sounding),) * 2
        rig = replace(real_rig(sound), open_camera=self._open_camera, reset_camera=self._reset)
        output = link.GadgetOutput(folder / "socket", systemd.RecentLog())
        self.box = Box(self.front.store.settings, rig, output)
        self.watch.attach(self.box, output)
        for job in (gadget.serve, self._tend_front, self._direct):
            self.clock.spawn(job)

    def _build_hardware(self):
        def plug(kind, **attributes):
            return Plug(self.clock, self.folder / "sys", kind, **attributes)

        self.camera, self.head = plug("video4linux/video", idVendor="0"), plug("tty/ttyUSB")
        self.camera.damage = self.head.damage = bytes
        plug("video4linux/video", function_name="uvc")
        self.array, self.loudspeaker = (plug("sound/card", id=n) for n in ("Array", "Speaker"))
        self.laptop_hears, self.laptop_says = (plug("sound/card", id="UAC2Gadget") for _ in "io")
        self.laptop = GadgetNode(self.clock, self.watch)

    def _install(self):
        self.clock.install(self)
        servos, self._calls = Servos(lambda: self.clock.now_s), Queue(self.clock)
        listener = SimpleNamespace(accept=lambda: [self._calls.get()])
        for holder, name, stand_in in (
            (sysfs, "ROOT", self.folder / "sys"),
            (alsaaudio, "PCM", self._open_pcm),
            (v4l2, "Node", self._open_node),
            (line.serial, "Serial", lambda *_, **__: Port(self.head, servos)),
            (uvc, "offered_sizes", lambda: hardware.OFFERED),
            (link, "socket", SimpleNamespace(create_server=lambda *_, **__: listener, AF_UNIX=0)),
            (link, "Client", self._connect),
            (link, "Connection", lambda end: end),
        ):
            self.enter_context(patch.object(holder, name, stand_in))

    def _open_pcm(self, kind, _, device, **format):
        plug, tape = {
            ("Array", alsaaudio.PCM_CAPTURE): (self.array, self.tape.room),
            ("Array", alsaaudio.PCM_PLAYBACK): (self.loudspeaker, None),
            ("Speaker", alsaaudio.PCM_PLAYBACK): (self.loudspeaker, None),
            ("UAC2Gadget", alsaaudio.PCM_CAPTURE): (self.laptop_says, self.tape.far_end),
            ("UAC2Gadget", alsaaudio.PCM_PLAYBACK): (self.laptop_hears, None),
        }[device.partition("=")[2], kind]
        return Pcm(plug, tape, **format)

    def _open_node(self, path, _):
        if self.camera.node and path == f"/dev/{self.camera.node.name}":
            return CameraNode(self.camera, self.tape.frames)
        return self.laptop

    def _open_camera(self, settings):
        return self.watch.timed(Webcam(settings.camera))

    def _reset(self, _):
        self.camera.hung = False

    def _connect(self, *_):
        self.socket = Socket(self.clock)
        self._calls.put(self.socket.peer)
        return self.socket

    def _tend_front(self):
        while True:
            self.front.tick()
            self.sleep(TICK_S)

    def _direct(self):
        while True:
            self.box.step()

    def meet(self, call=True, head=False):
        """Without a `call` the laptop takes only the picture, and the meeting is cheap to play."""
        changes = {"head.driver": "feetech" if head else "none"}
        with self.watch.excused("meeting starts"):
            self.front.store.change(changes | {"sound.buffer_ms": 40 if call else 256})
            self.camera.every = 1 if call else 2
            self.laptop.commit(hardware.OFFERED[0])
            self.calling = self.sounding = call

    def hang_up(self):
        self.watch.judging = self.sounding = False
        self.laptop.end()
        self.sleep(10)
        plugs = (plug for plug in vars(self).values() if isinstance(plug, Plug))
        self.watch.counts["left_open"] += sum(len(plug.held) for plug in plugs)
