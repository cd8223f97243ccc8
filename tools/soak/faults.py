"""Each takes the room and a random source, does its harm, and returns when the cause has gone."""

import resource
import shutil
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

from soak.hardware import OFFERED
from speakercam.gadget import uvc
from speakercam.live import writing


def _vanish(room, rng, *plugs):
    for plug in plugs:
        plug.unplug()
    room.sleep(rng.choice([0.05, 1, 6]) * rng.uniform(1, 1.5))
    for plug in plugs:
        plug.plug_in()


def _in_use(room):
    """The sound devices; those that capture come first."""
    return [room.array] + [room.laptop_says, room.laptop_hears, room.loudspeaker] * room.calling


def camera_vanishes(room, rng):
    _vanish(room, rng, room.camera)


def array_vanishes(room, rng):
    _vanish(room, rng, room.array)


def loudspeaker_vanishes(room, rng):
    _vanish(room, rng, room.loudspeaker)


def hub_vanishes(room, rng):
    _vanish(room, rng, room.camera, room.array, room.loudspeaker, room.head)


def device_falls_silent(room, rng):
    with patch.object(rng.choice([room.camera, *_in_use(room)[:2]]), "silent", True):
        room.sleep(rng.uniform(1, 8))


def camera_driver_hangs(room, rng):
    room.camera.hung = True
    for _ in range(150):  # only the box's own reset ends it
        if room.camera.hung:
            room.sleep(0.1)


def array_driver_hangs(room, rng):
    with patch.object(room.array, "hung", True):
        room.sleep(rng.uniform(7.5, 10))
        if rng.random() < 0.5:  # it is replugged, and the old call stays stuck for a while yet
            _vanish(room, rng, room.array)
            room.sleep(2)
            room.watch.require("with the array replugged")


def sound_overruns(room, rng):
    room_s = 8 * room.box.settings.sound.buffer_ms / 1000
    rng.choice(_in_use(room)[:2]).hold_s = seconds = room_s + rng.uniform(0.05, 1.5)
    room.sleep(seconds)


def sound_runs_late(room, rng):
    """But not so late as to overrun: it all arrives, in a burst."""
    rng.choice(_in_use(room)[:2]).hold_s = seconds = rng.uniform(0.05, 0.3)
    room.sleep(seconds)


def clocks_drift(room, rng):
    """They keep their new pace until this is next called."""
    room.array.pace, room.loudspeaker.pace, pace = (1 + rng.uniform(-2e-4, 2e-4) for _ in "abc")
    room.laptop_hears.pace = room.laptop_says.pace = pace


def sound_clock_jumps(room, rng):
    """Samples are lost or repeated, and the driver says nothing."""
    plug = rng.choice(_in_use(room))
    plug.slip_s = rng.choice([-1, 1]) * rng.uniform(0.02, 0.25)
    room.sleep(0.3)


def camera_clock_jumps(room, rng):
    """And stays wrong until this is next called."""
    room.camera.slip_s = rng.choice([-3600, -0.9, -0.5, 0.5, 3600, 0])
    room.sleep(0.3)


def system_clock_jumps(room, rng):
    """As when the whole board is held up."""
    room.watch.skip(rng.uniform(0.1, 3))


def frames_are_corrupt(room, rng):
    def damage(data):
        at, size_at = rng.randrange(len(data)), data.index(b"\xff\xc0") + 5
        header_at = rng.randrange(620)
        return rng.choice(
            [
                None,  # flagged by the driver
                b"",
                data[:at],
                data[at:],
                data[:at] + rng.randbytes(200) + data[at:],
                data[:header_at] + rng.randbytes(1) + data[header_at + 1 :],
                data[:size_at]
                + rng.choice([b"\0\1\0\1", b"\0\x99\0\x33", b"\x20\0\x20\0"])
                + data[size_at + 4 :],
            ]
        )

    with patch.object(room.camera, "damage", damage):
        room.sleep(rng.uniform(3, 8))


def servo_port_babbles(room, rng):
    kept = rng.random()

    def damage(answer):
        noise = rng.choice([b"\xff\xff", b"\xff\xff\1\4", b""]) + rng.randbytes(rng.randrange(30))
        return noise + answer * (rng.random() < kept)

    with patch.object(room.head, "damage", damage):
        room.sleep(rng.uniform(1, 8))


def _record(room, failing):
    """A recording that must stop by itself, and say why."""
    room.front.record_to = take = room.folder / "take"
    with failing():
        room.sleep(5)
    if room.front.record_to or not any("recording has stopped" in s for s in room.watch.said):
        room.watch.surprises.append("a recording went on with the disk full")
    room.watch.said.clear()
    room.front.record_to = None
    shutil.rmtree(take, ignore_errors=True)


def disk_fills(room, rng):
    room.front.record_to = room.folder / "take"
    room.sleep(2)
    full = SimpleNamespace(disk_usage=lambda _: SimpleNamespace(free=0))
    _record(room, lambda: patch.object(writing, "shutil", full))


def disk_refuses_writes(room, rng):
    """The kernel itself fails them: at once, or part of the way through."""

    @contextmanager
    def limited():
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (rng.choice([0, 600, 50_000]), before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    _record(room, limited)


def laptop_renegotiates(room, rng):
    for _ in range(rng.randint(1, 5)):
        room.laptop.end()
        room.sounding = room.calling and rng.random() < 0.5
        room.sleep(rng.choice([0.001, 0.05, 0.5]))
        room.laptop.commit(rng.choice(OFFERED), rng.choice([15, 30]))
        room.sleep(rng.choice([0.001, 0.2, 1.5]))
    room.laptop.commit(OFFERED[0])
    room.sounding = room.calling


def laptop_is_unplugged(room, rng):
    room.laptop.end(uvc.DISCONNECT)
    room.sounding = False
    _vanish(room, rng, room.laptop_hears, room.laptop_says)
    room.laptop.commit(OFFERED[0])
    room.sounding = room.calling


def link_breaks(room, rng):
    """Between the loop's process and the gadget's."""
    room.socket.close()


FAULTS = {
    name.replace("_", " "): fault
    for name, fault in list(globals().items())
    if getattr(fault, "__module__", "") == __name__ and name[0] != "_"
}


def possible(name, call, head):
    return {"servo port babbles": head, "loudspeaker vanishes": call}.get(name, True)
