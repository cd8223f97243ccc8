"""A camera on an emulated head in a recorded or made-up room, through the real driver and loop.

Time is simulated, so the machine's speed changes no result.
"""

import json
import math
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from head_emulators import EMULATORS
from speakercam.demo import film, voices
from speakercam.devices.heads.opening import open_head
from speakercam.director.shot import PARK
from speakercam.frame import Frame, Pose
from speakercam.fusion.methods import fusion_for
from speakercam.head.glide import TICK_S
from speakercam.head.pilot import Pilot
from speakercam.head.poses import Poses
from speakercam.hearing.listener import Listener
from speakercam.lens import Direction, Panorama, lens_of
from speakercam.loop import Loop, Moment
from speakercam.recording.folder import Recording
from speakercam.replay import DETECTION_LATENCY_S
from speakercam.seeing.sight import Sight
from speakercam.settings.schema import Settings
from speakercam.worker import ReplayWorker

SIZE, HFOV_DEG, RATE_HZ, SOUND_M_PER_S = (960, 540), 69.4, 16_000, 343
STAMP_LATE_S = 0.03  # a frame's time stamp, after its exposure
MOTOR_AT_M, LOUD_AT_DEG_PER_S = (0.06, -0.1, -0.05), 100.0  # where it is as loud as the talkers


class Talker(NamedTuple):
    direction: Direction
    turns: list[tuple[float, float]]


class RecordedRoom:
    """A panoramic recording with a truth.json. Its array is fixed."""

    def __init__(self, folder):
        self._folder = folder
        with Recording(folder) as recording:
            self.mics_m = recording.settings.array.mics_m
            sound = np.concatenate(list(recording.sound.each_second()))
        with Recording(folder) as recording:
            lens = Panorama(next(recording.play())[0].size, 360)
        self.level = float(sound.std())
        self.talkers = [
            Talker(lens.direction(*np.reshape(f["face"], (2, 2)).mean(0) * lens.size), f["turns"])
            for f in json.loads((folder / "truth.json").read_text())["faces"]
        ]

    def play(self, pan_deg):
        with Recording(self._folder) as recording:
            yield from recording.play()


class MadeUpRoom:
    """A demo scene, whose array may ride on the head."""

    def __init__(self, scene, riding=False):
        self._scene, self._riding = scene, riding
        self.mics_m, self.level, spoken = scene.mics_m, 0.03, voices.spoken(scene)
        self.talkers = [
            Talker(
                Direction(seat.azimuth_deg, math.degrees(seat.place_m(0)[2] / seat.distance_m)),
                [(start_s, end_s) for who, start_s, end_s in spoken if who == k],
            )
            for k, seat in enumerate(scene.seats)
        ]

    def play(self, pan_deg):
        scene, rng, count = self._scene, np.random.default_rng(0), RATE_HZ // self._scene.fps
        tracks = [voices.track(scene, k) for k in range(len(scene.seats))]
        ahead, mics_m, last_deg = np.zeros((RATE_HZ, len(self.mics_m))), self.mics_m, 0
        for n, (t_s, picture, _) in enumerate(film.Set(scene).pictures()):
            if self._riding and abs(pan_deg() - last_deg) < 1:  # it is deaf in mid-swing anyway
                turn = Rotation.from_euler("z", -round(pan_deg()), degrees=True)
                mics_m = tuple(map(tuple, turn.apply(np.array(self.mics_m))))
            last_deg = pan_deg()
            for seat, track in zip(scene.seats, tracks, strict=True):
                if (dry := track[n * count : (n + 1) * count]).any():
                    heard = voices.through_room(dry, seat.place_m(round(t_s * 2) / 2), mics_m)
                    ahead[: len(heard)] += heard
            sound = self.level * (ahead[:count] + rng.normal(0, 0.03, ahead[:count].shape))
            ahead = np.pad(ahead[count:], ((0, count), (0, 0)))
            yield Frame.from_bgr(picture, t_s), sound


@lru_cache(4)
def _map(panorama, plane, shrink, right_deg, up_deg):
    """By its own geometry, not the product's."""
    (w, h), focal = (
        np.divide(SIZE, shrink),
        SIZE[0] / shrink / 2 / math.tan(math.radians(HFOV_DEG / 2)),
    )
    x = np.arange(w, dtype=np.float32) + 0.5 - float(w) / 2
    z = float(h) / 2 - 0.5 - np.arange(h, dtype=np.float32)[:, None]
    cos, sin = math.cos(math.radians(up_deg)), math.sin(math.radians(up_deg))
    y, z = focal * cos - z * sin, focal * sin + z * cos
    across = (np.arctan2(x, y) + math.radians(right_deg)) / math.tau + 0.5
    down = 0.5 - z / np.hypot(x, y) * (panorama[0] / math.tau / panorama[1])
    return across * plane[1] - 0.5, np.clip(down * plane[0] - 0.5, 0, plane[0] - 1)


def view_from(panorama, right_deg, up_deg):
    """What a 69 degree camera sees."""
    aim = round(right_deg, 2), round(up_deg, 2)
    planes = tuple(
        cv2.remap(
            plane,
            *_map(panorama.size, plane.shape, 2 if k else 1, *aim),
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_WRAP,
        )
        for k, plane in enumerate(panorama.planes)
    )
    return Frame(panorama.t_s, planes, SIZE, panorama.colours)


class Whine:
    """Gear noise from under the camera: a buzz that rises with speed, and a hiss."""

    def __init__(self, mics_m):
        self._delays = (
            np.linalg.norm(np.subtract(mics_m, MOTOR_AT_M), axis=1) * RATE_HZ / SOUND_M_PER_S
        )
        self._rng, self._phase, self._tail = np.random.default_rng(1), 0.0, np.zeros(32)

    def __call__(self, count, speed_deg_per_s):
        phases = (
            self._phase + np.arange(1, count + 1) * math.tau * (120 + speed_deg_per_s) / RATE_HZ
        )
        buzz = sum(np.sin(k * phases) / k**0.7 for k in range(1, 13)) + 0.5 * self._rng.normal(
            size=count
        )
        level = math.sqrt(speed_deg_per_s / LOUD_AT_DEG_PER_S) * (speed_deg_per_s > 0.5)
        sound = np.concatenate([self._tail, level * buzz / buzz.std()])
        self._phase, self._tail, at = phases[-1], sound[-32:], np.arange(len(sound))
        return np.stack([np.interp(at[32:] - delay, at, sound) for delay in self._delays], 1)


@dataclass(frozen=True)
class Step:
    moment: Moment
    camera: Pose  # where it really looked


def simulate(room, driver="feetech", steer=None, gearing=(1, 1), **wishes):
    """Yields a Step for each frame. `steer` may take the loop's place, given each frame.

    `gearing` is how far the camera really turns for each of the head's own degrees.
    """
    now_s = 0.0
    head = {"driver": driver, "pan_deg": (-170, 170), **wishes.pop("head", {})}
    settings = Settings(array={"mics_m": room.mics_m}, head=head, **wishes)
    parked = 0.0, settings.head.tilt_deg[0] + 1
    with (
        closing(EMULATORS[driver](lambda: now_s, parked)) as emulator,
        closing(open_head(settings.head.model_copy(update={"port": emulator.path}), 30)) as motors,
    ):
        poses, move, ticks = Poses(), PARK, 0
        pilot, whine = Pilot(motors, settings.head, poses, lambda: now_s), Whine(room.mics_m)
        sight = Sight(settings, ReplayWorker(DETECTION_LATENCY_S), ReplayWorker(0.0))
        loop, listener = Loop(settings, sight, fusion_for(settings)), Listener(settings, RATE_HZ)
        loop.steers = True
        for panorama, sound in room.play(lambda: emulator.axes[0].camera):
            while (ticks + 1) * TICK_S <= panorama.t_s + 1e-6:
                ticks += 1
                now_s = ticks * TICK_S
                pilot.step(move)
            axes = zip(emulator.axes, gearing, strict=True)
            camera = Pose(*(gear * axis.ago(STAMP_LATE_S)[1] for axis, gear in axes))
            frame = replace(view_from(panorama, *camera), pose=poses.at(panorama.t_s))
            if steer:
                move = steer(frame)
                yield None
                continue
            speed = math.hypot(*(axis.speed for axis in emulator.axes))
            listener.feed((sound + room.level * whine(len(sound), speed)).astype(np.float32))
            lens, heard = lens_of(settings.camera, SIZE, frame.pose), list(listener.poll())
            moment = loop.step(frame, lens, heard, settings.picture.size)
            move = moment.move
            yield Step(moment, camera)
