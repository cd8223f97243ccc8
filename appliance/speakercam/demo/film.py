"""The scene's pictures, and the recording that holds them."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import soundfile
from numpy.typing import NDArray

from speakercam.arrays import Pixels
from speakercam.demo import voices
from speakercam.demo.puppets import FACE_PX, JAW_STEPS, puppet
from speakercam.demo.scene import Scene, Seat
from speakercam.frame import Colours, Frame
from speakercam.hearing.frames import RATE_HZ
from speakercam.lens import Direction, lens_of
from speakercam.recording import folder as names
from speakercam.recording.movie import Movie
from speakercam.seeing.tracks import FACE_HEIGHT_M
from speakercam.settings.load import dump
from speakercam.settings.schema import ArraySettings, CameraSettings, Settings

WALL_MM, DEPTH_SHRINK = 4600, 4
Depth = NDArray[np.uint16]


def rig(scene: Scene) -> Settings:
    camera = CameraSettings(
        lens="panorama" if scene.hfov_deg == 360 else "pinhole", hfov_deg=scene.hfov_deg
    )
    reference = None if scene.echo_delay_s is None else len(scene.mics_m)
    return Settings(
        camera=camera, array=ArraySettings(mics_m=scene.mics_m, reference_channel=reference)
    )


def _jaw_steps(scene: Scene, seat: int) -> list[int]:
    sound = voices.track(scene, seat, silent_too=True)
    frames = np.array_split(sound, round(scene.seconds * scene.fps))
    return [round(JAW_STEPS * min(float(frame.std()) / 1.5, 1)) for frame in frames]


class Set:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._lens = scene, lens_of(rig(scene).camera, scene.size)
        w, h = scene.size
        light = (
            np.linspace(1, 0.8, h)[:, None, None]
            * (0.95 + 0.05 * np.cos(np.linspace(0, math.tau, w)))[:, None]
        )
        self._wall: Pixels = (light * (205, 215, 220)).astype(np.uint8)
        self._table_row = round(h / 2 + self._lens.focal_px * 0.075)

    def _place(self, picture: Pixels, depth: Depth, seat: Seat, jaw_step: int, t_s: float) -> None:
        sprite, face = puppet(seat.portrait, seat.masked, jaw_step)
        rise_deg = math.degrees(seat.place_m(t_s)[2] / seat.distance_m)
        if not (pixel := self._lens.pixel(Direction(seat.azimuth_at_deg(t_s), rise_deg))):
            return
        depth_m = seat.distance_m / self._lens.stretch(*pixel)
        scale = seat.stature * FACE_HEIGHT_M * self._lens.focal_px / depth_m / FACE_PX
        sway = 0.0 if seat.poster else math.sin(1.1 * t_s + seat.azimuth_deg)
        move: Any = cv2.getRotationMatrix2D((face[0], len(sprite)), 1.5 * sway, scale)
        move[:, 2] -= np.multiply((face[0], len(sprite)), 1 - scale)
        w, h = (round(side * scale) for side in sprite.shape[1::-1])
        top = round(pixel[1] - face[1] * scale)
        layer = cv2.warpAffine(sprite, move, (w, h))[max(-top, 0) : len(picture) - top]
        columns = round(pixel[0] - face[0] * scale) + np.arange(w)
        if seat.screen:
            half = round(0.85 * h)
            display = (
                (round(pixel[0]) - half, top - h // 20),
                (round(pixel[0]) + half, top + h * 9 // 10),
            )
            cv2.rectangle(picture, *display, (150, 130, 110), -1)
            layer, h = layer[: h * 9 // 10 - max(-top, 0)], h * 9 // 10
        shown = (self._scene.hfov_deg == 360) | (columns >= 0) & (columns < picture.shape[1])
        area = slice(max(top, 0), top + h), columns[shown] % picture.shape[1]
        under, layer = picture[area], layer[:, shown]
        picture[area] = under + (layer[..., :3] - under.astype(np.float32)) * (
            layer[..., 3:] / np.float32(255)
        )
        depth[area] = np.where(layer[..., 3] > 128, round(1000 * depth_m), depth[area])
        if seat.screen:
            cv2.rectangle(picture, *display, (25, 25, 25), max(h // 30, 2))

    def pictures(self) -> Iterator[tuple[float, Pixels, Depth]]:
        scene = self._scene
        far_first = sorted(range(len(scene.seats)), key=lambda k: -scene.seats[k].distance_m)
        for n, jaws in enumerate(zip(*(_jaw_steps(scene, k) for k in far_first), strict=True)):
            picture, depth = self._wall.copy(), np.full(scene.size[::-1], WALL_MM, np.uint16)
            for k, jaw_step in zip(far_first, jaws, strict=True):
                self._place(picture, depth, scene.seats[k], jaw_step, n / scene.fps)
            cv2.rectangle(picture, (0, self._table_row), scene.size, (84, 116, 150), -1)
            yield n / scene.fps, picture, depth


def _as_video(t_s: float, picture: Pixels) -> Frame:
    h, w, _ = picture.shape
    packed: Any = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
    planes = (packed[:h], *packed[h:].reshape(2, h // 2, w // 2))
    return Frame(t_s, planes, (w, h), Colours(full_range=False))


def write_recording(scene: Scene, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    soundfile.write(folder / names.AUDIO, voices.record(scene), RATE_HZ)
    (folder / names.RIG).write_text(dump(rig(scene)))
    with ExitStack() as files:
        movie = files.enter_context(closing(Movie(folder / names.VIDEO, Fraction(scene.fps), None)))
        depths: Any = None
        if scene.depth:
            w, h = (side // DEPTH_SHRINK for side in scene.size)
            container = files.enter_context(av.open(folder / names.DEPTH, "w"))
            depths = container.add_stream("ffv1", scene.fps, width=w, height=h, pix_fmt="gray16le")
            files.callback(lambda: container.mux(depths.encode()))
        for t_s, picture, depth in Set(scene).pictures():
            movie.add_picture(_as_video(t_s, picture))
            if depths:
                small = np.ascontiguousarray(depth[::DEPTH_SHRINK, ::DEPTH_SHRINK])
                container.mux(depths.encode(av.VideoFrame.from_ndarray(small, "gray16le")))
