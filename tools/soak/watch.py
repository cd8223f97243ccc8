"""Judges the box by what crosses its edges, against the simulation's own truth."""

import logging
import math
import struct
from collections import Counter, defaultdict, deque
from contextlib import contextmanager

import numpy as np

from soak.tape import SCENE
from speakercam.gadget.configfs import SOUND_PACKETS

RECOVERY_S, PATIENCE_S = 3.0, 15.0
FRESH_S = {"picture": 0.5, "hearing": 0.6}  # anything else is flowing if it came within 0.1 s
# Work takes no simulated time, so the picture is charged what it costs at 1080p in and 720p out:
# 8 ms in the loop, and 8 ms for 65 kB over USB.
PICTURE_WORK_S = 0.016
PROBE_S, PROBE, REACH = 1.0, 4096, 8192  # samples that are looked for, and how far back
TAPER = np.hanning(PROBE)
SETTLED_S = 1.5  # into a turn
LIMITS = {
    "crashes": 0,
    "stalls": 0,
    "loop_stall_s": 1,
    "blank_s": 1,
    "recovery_s": RECOVERY_S,
    "call_skew_ms": 40,
    "recorded_skew_ms": 40,
    "reference_late_ms": 0,
    "sound_gaps": 0,
    "wrong_frames": 0,
    "left_open": 0,
}


class Watch(logging.Handler):
    def __init__(self, room):
        super().__init__()
        self._room, self._clock, self.judging = room, room.clock, False
        self.worst, self.counts = defaultdict(float), Counter()
        self.recoveries_s, self.sound_delays_ms = defaultdict(list), Counter()
        self.surprises, self.said, self._trouble = [], deque(maxlen=20), "nothing"
        self.blame = {}  # for each of `worst`, the fault that came before it
        self._last_s, self._exposures = defaultdict(float), deque(maxlen=4)
        self._picture_delay_s = self._picture_error_s = self._sound_error_s = 0.0
        log = logging.getLogger("speakercam")
        room.callback(log.setLevel, log.level)
        room.callback(log.removeHandler, self)
        log.setLevel(logging.INFO)
        log.addHandler(self)

    def figures(self):
        found = {**self.counts, **self.worst, "crashes": len(self.surprises)}
        return {name: found.get(name, 0) for name in LIMITS}

    def missed(self):
        return self.surprises[:9] + [
            f"{name} is {value:.3g}, over {LIMITS[name]:g} ({self.blame.get(name, 'in all')})"
            for name, value in self.figures().items()
            if value > LIMITS[name]
        ]

    def emit(self, record):
        """A keeper survives any exception, but one that is not a device's is a crash all the same."""
        self.said.append(text := record.getMessage())
        if " failed: " in text and not any(cause in text for cause in ("[Errno", "writing failed")):
            self.surprises.append(text)

    def _note(self, figure, value):
        if value > self.worst[figure]:
            self.worst[figure], self.blame[figure] = value, self._trouble

    def _mark(self, flow):
        """Returns the time since the last mark."""
        now_s, then_s = self._clock.now_s, self._last_s[flow]
        self._last_s[flow] = now_s
        return now_s - then_s if then_s else 0

    def skip(self, seconds):
        """Time in which nothing runs, and which is therefore no stall of the box's."""
        self._clock.now_s += seconds
        self._last_s["loop"] = self._last_s["frame"] = self._clock.now_s

    def timed(self, camera):
        def read(read=camera.read):
            if frame := read():
                self._exposures.append((frame.t_s, self._room.camera.exposed_s))
            return frame

        camera.read = read
        return camera

    def attach(self, box, output):
        def send(picture, send=output.send):
            exposed_s = dict(self._exposures).get(picture.t_s, -math.inf)
            self._picture_delay_s = self._clock.now_s - exposed_s + PICTURE_WORK_S
            self._picture_error_s = picture.t_s - exposed_s
            self._mark("sent")
            send(picture)

        def report(status, report=output.report):
            self._note("loop_stall_s", self._mark("loop"))
            report(status)

        def heard(heard=box.ears.heard):
            if news := heard():
                self._mark("hearing")
            return news

        def pass_on(t_s, *rest, pass_on=box.ears._pass_on):
            self._sound_error_s = t_s - (self._room.array.user.at_s or t_s)
            pass_on(t_s, *rest)

        output.send, output.report, box.ears.heard, box.ears._pass_on = send, report, heard, pass_on
        self._clock.spawn(self._probe)

    def expect(self):
        """The laptop has started a stream."""
        self._mark("frame")

    def receive(self, data):
        """A frame reaches the laptop: the loop's, or the slate."""
        size = struct.unpack_from(">2H", data, data.index(b"\xff\xc0") + 5)[::-1]
        self.counts["wrong_frames"] += self._room.laptop.size not in (None, size)
        self._note("blank_s", self._mark("frame"))
        if self._clock.now_s - self._last_s["sent"] < 0.001:
            self._mark("picture")
            self.counts["pictures"] += 1

    def _stopped(self, since_s=0.0):
        """What has not flowed lately, and since that time."""
        room, now_s = self._room, self._clock.now_s
        last_s = {flow: self._last_s[flow] for flow in FRESH_S}
        plugs = ["laptop_hears", "loudspeaker"] * room.calling + [
            "head"
        ] * room.box.settings.head.fitted
        last_s |= {name: getattr(room, name).used_s for name in plugs}
        return [f for f, s in last_s.items() if s < max(since_s, now_s - FRESH_S.get(f, 0.1))]

    def require(self, when):
        if stopped := self._stopped():
            self.surprises.append(f"no {' or '.join(stopped)} {when} {list(self.said)[-1:]}")

    def _gaps(self):
        return sum(p.gaps for p in (self._room.laptop_hears, self._room.loudspeaker))

    @contextmanager
    def excused(self, trouble):
        """Around a fault. Afterwards all must flow again, and from RECOVERY_S on be in step."""
        self.judging, self._trouble = False, trouble
        yield
        ended_s = flowing_s = self._clock.now_s
        while (stopped := self._stopped(ended_s)) or self._clock.now_s < ended_s + RECOVERY_S:
            if self._clock.now_s > ended_s + PATIENCE_S:
                self.require(f"after: {trouble}")
                break
            self._clock.sleep(0.05)
            flowing_s = self._clock.now_s if stopped else flowing_s
        self.recoveries_s[trouble].append(flowing_s - ended_s)
        self._note("recovery_s", flowing_s - ended_s)
        self.judging, self._excused_gaps = True, self._gaps()

    def _probe(self):
        while True:
            self._clock.sleep(PROBE_S)
            if not self.judging:
                continue
            self.counts["sound_gaps"] += self._gaps() - self._excused_gaps
            self._excused_gaps = self._gaps()
            if stopped := self._stopped():
                self.counts["stalls"] += 1
                self.blame["stalls"] = f"{stopped[0]}, after {self._trouble}"
                continue
            self._judge_timing()
            self._judge_talker()

    def _judge_timing(self):
        room, now_s = self._room, self._clock.now_s
        self._note("recorded_skew_ms", 1000 * abs(self._sound_error_s - self._picture_error_s))
        if not room.calling:
            return
        reference_s = room.array.user.at_s + room.box.ears.reference.queued_s()
        self._note(
            "reference_late_ms", 1000 * (reference_s - (room.loudspeaker.user.at_s or now_s))
        )
        if (delay_s := self._sound_delay_s()) is not None:
            self.sound_delays_ms[round(1000 * delay_s)] += 1
            self._note("call_skew_ms", 1000 * abs(delay_s - self._picture_delay_s))

    def _sound_delay_s(self):
        """From the room to the laptop, by finding what the laptop hears on the tape."""
        pcm, tape = self._room.laptop_hears.user, self._room.tape.room
        heard = np.frombuffer(b"".join(pcm.played), "<i2")[::-3][:PROBE][::-1].astype(np.float32)
        if len(heard) < PROBE or heard.std() < 300:
            return None
        end = round(pcm.at_s * 16_000)
        said = tape[np.arange(end - PROBE - REACH, end) % (len(tape) - 16_000), 0]
        heard *= TAPER  # or the two cut edges can match better than the sound
        cross = np.fft.rfft(said.astype(np.float32)) * np.fft.rfft(heard, len(said)).conj()
        match = np.fft.irfft(cross / (np.abs(cross) + 1e-9))[: REACH + 1]
        delay_s = (REACH - match.argmax()) / 16_000 + SOUND_PACKETS / 1000
        return delay_s if match.max() > 12 * match.std() else None

    def _judge_talker(self):
        """That it is still directing, and not just passing frames on."""
        room, t_s = self._room, self._clock.now_s % SCENE.seconds
        talking = [k for k, start_s, end_s in room.tape.turns if start_s + SETTLED_S < t_s < end_s]
        if talking and not room.box.settings.head.fitted:  # the tape does not turn with the head
            found = [p["azimuth_deg"] for p in room.front.link.status["people"] if p["speaking"]]
            self.counts["turn_probes"] += 1
            self.counts["talker_found"] += any(
                abs(deg - SCENE.seats[k].azimuth_deg) < 5 for deg in found for k in talking
            )
