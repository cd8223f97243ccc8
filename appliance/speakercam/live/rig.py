"""Where the live loop gets its devices."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

from speakercam.devices import sysfs
from speakercam.devices.interfaces import Camera, LaptopSound, Microphones, Outlet
from speakercam.head.motors import Motors
from speakercam.settings.head import HeadSettings
from speakercam.settings.schema import Settings


def _open_head(head: HeadSettings) -> Motors:
    from speakercam.devices.heads.opening import open_head

    return open_head(head)


@dataclass(frozen=True)
class Rig:
    open_camera: Callable[[Settings], Camera]
    open_array: Callable[[Settings], Microphones]
    open_loudspeaker: Callable[[Settings], Outlet] | None = None
    laptop: LaptopSound | None = None
    reset_camera: Callable[[Settings], None] = lambda _: None
    ended: Callable[[], bool] = lambda: False
    open_head: Callable[[HeadSettings], Motors] = _open_head
    all_in_one: bool = False  # the camera's frames bring those of room.cameras with them


def _open_camera(settings: Settings) -> Camera:
    from speakercam.devices.webcam import Webcam

    if settings.camera.device.lower() in "intel realsense" and find_spec("pyrealsense2"):
        names = (sysfs.attribute(node, "name") for node in sysfs.video_nodes())
        if any("RealSense" in name for name in names):
            from speakercam.devices.realsense import RealSense

            return RealSense(settings.camera)
    return Webcam(settings.camera)


def _reset_camera(settings: Settings) -> None:
    from speakercam.devices.webcam import find_webcam

    sysfs.reset_usb(find_webcam(settings.camera)[0])


def real_rig(laptop: LaptopSound | None) -> Rig:
    from speakercam.devices.alsa import open_array, open_loudspeaker

    return Rig(_open_camera, open_array, open_loudspeaker, laptop, _reset_camera)
