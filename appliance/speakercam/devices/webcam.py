"""Any V4L2 camera that sends MJPEG or YUYV."""

import select
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

import cv2
import numpy as np

from speakercam.arrays import Pixels
from speakercam.devices import jpeg, sysfs, v4l2
from speakercam.errors import DeviceError
from speakercam.frame import Colours, Frame
from speakercam.settings.schema import CameraSettings

MJPEG, YUYV = b"MJPG", b"YUYV"
BRIGHTNESS, POWER_LINE, EXPOSURE_MAY_SLOW = 0x00980900, 0x00980918, 0x009A0903
MOST_BRIGHTENING = 0.25  # of the control's range, either way
FIRST_FRAME_S, NEXT_FRAME_S = 5.0, 1.0
USUAL_LAG_S, MOST_LAG_S = 1 / 30, 0.2  # from a frame's stamp to its arrival


def best_mode(
    modes: Iterable[v4l2.Mode], most_height_px: int, whole_sensor: bool = False
) -> v4l2.Mode | None:
    """Smooth motion first, then the full 16:9 view, then detail, then the least work."""

    def merit(mode: v4l2.Mode) -> tuple[float, ...]:
        w, h = mode.size
        fits = h <= most_height_px
        wide = w / h > 1.7 and h >= 360 and not whole_sensor  # 16:9 would crop a fisheye's circle
        return (
            fits,
            min(mode.fps, 24),
            wide,
            w * h if fits else -w * h,
            -abs(mode.fps - 30),
            mode.fourcc == YUYV,
        )

    return max((m for m in modes if m.fourcc in (MJPEG, YUYV)), key=merit, default=None)


def brightened(so_far: float, share: float) -> float:
    return min(max(so_far + share, -MOST_BRIGHTENING), MOST_BRIGHTENING)


def from_yuyv(t_s: float, rows: Pixels) -> Frame:
    h, w = len(rows), rows.shape[1] // 2
    quads = rows.reshape(h, w // 2, 4)
    parts = (
        cv2.extractChannel(rows.reshape(h, w, 2), 0),
        *(cv2.extractChannel(quads, k) for k in (1, 3)),
    )
    return Frame(
        t_s, tuple(np.asarray(p, np.uint8) for p in parts), (w, h), Colours(full_range=False)
    )


def find_webcam(settings: CameraSettings) -> tuple[Path, str, v4l2.Mode]:
    """Its folder in sysfs, its name and its best mode. Depth, infrared and codec nodes do not count."""
    wanted, seen = settings.device, []
    for folder in sysfs.video_nodes():
        with suppress(OSError), closing(v4l2.Node(f"/dev/{folder.name}", v4l2.CAPTURE)) as node:
            name, captures = node.describe()
            if captures and (
                mode := best_mode(node.modes(), settings.most_height_px, settings.fisheyes > 0)
            ):
                seen.append(name)
                if (
                    Path(wanted).resolve().name == folder.name
                    if "/" in wanted
                    else wanted.lower() in name.lower()
                ):
                    return folder, name, mode
    raise DeviceError(
        f"no {wanted or 'camera'} found: plug it in" + f" (cameras: {', '.join(seen)})" * bool(seen)
    )


class Webcam:
    hfov_deg: float | None = None

    def __init__(self, settings: CameraSettings) -> None:
        folder, name, mode = find_webcam(settings)
        self._node = node = v4l2.Node(f"/dev/{folder.name}", v4l2.CAPTURE)
        try:
            self._fourcc, self._size, self._row_bytes = node.set_format(mode.fourcc, mode.size)
            self._set_up(settings, mode)
            node.allocate(4)
            for number in range(len(node.buffers)):
                node.queue(number)
            node.start()
        except OSError:
            node.close()
            raise
        usb, (w, h) = sysfs.usb_device(folder), self._size
        link = f", USB at {sysfs.attribute(usb, 'speed')} Mb/s" if usb else ""
        self.name = f"{name}, {w}x{h} {self._fourcc.decode()} {mode.fps:.0f} fps{link}"
        self._brightening, self._patience_s = 0.0, FIRST_FRAME_S
        self._t_s, self._decode = 0.0, jpeg.Decoder(self._size)
        self.brighten(0)

    def _set_up(self, settings: CameraSettings, mode: v4l2.Mode) -> None:
        """A camera need not have any of these."""
        with suppress(OSError):
            self._node.set_rate(mode.fps)
        for control, value in (
            (POWER_LINE, 1 if settings.mains_hz == 50 else 2),
            (EXPOSURE_MAY_SLOW, 0),
        ):
            with suppress(OSError):
                self._node.set_control(control, value)

    def brighten(self, share: float) -> None:
        self._brightening = brightened(self._brightening, share)
        with suppress(OSError):
            low, high, default = self._node.control_range(BRIGHTNESS)
            self._node.set_control(
                BRIGHTNESS, round(min(max(default + self._brightening * (high - low), low), high))
            )

    def read(self) -> Frame | None:
        node = self._node
        if not select.select([node.fd], [], [], self._patience_s)[0]:
            raise DeviceError(f"{self.name} sends no picture: replug it")
        self._patience_s, filled = NEXT_FRAME_S, node.dequeue()
        while filled and (
            newer := node.dequeue()
        ):  # when behind, only the newest is worth decoding
            node.queue(filled.number)
            filled = newer
        if not filled:
            return None
        data, now_s = node.buffers[filled.number][: filled.used], time.monotonic()
        node.queue(filled.number)
        t_s = filled.t_s if 0 <= now_s - filled.t_s < MOST_LAG_S else now_s - USUAL_LAG_S
        self._t_s = t_s = max(t_s, self._t_s + 1e-3)  # a camera's clock may jump, even backwards
        if filled.damaged:
            return None
        if self._fourcc == MJPEG:
            return self._decode(t_s, data)
        (w, h), size = self._size, self._row_bytes * self._size[1]
        if len(data) < size:
            return None
        return from_yuyv(t_s, np.frombuffer(data, np.uint8, size).reshape(h, -1)[:, : 2 * w])

    def close(self) -> None:
        self._node.close()
