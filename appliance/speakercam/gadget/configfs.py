"""Describes the USB device to the kernel: a webcam, a speakerphone and a serial port."""

import hashlib
from contextlib import suppress
from pathlib import Path

from speakercam.errors import DeviceError
from speakercam.settings.schema import Settings

GADGET = Path("/sys/kernel/config/usb_gadget/speakercam")
CONTROLLERS = Path("/sys/class/udc")
SERIAL_SOURCES = (
    "/proc/device-tree/serial-number",
    "/sys/class/dmi/id/product_uuid",
    "/etc/machine-id",
)
HEIGHTS_PX = (720, 360, 1080)  # the first on offer is the default
INTERVALS = (333_333, 666_666)  # in 100 ns: 30 and 15 frames a second
PACKET_BYTES = 1024  # larger ones miss transfers on a Pi under memory load
MOST_FRAME_BYTES = 270_000
QUIETEST_DB = -60
SOUND_PACKETS = 4  # a millisecond each, held by the kernel; its default of 2 leaves none to spare
NEWER_ATTRIBUTES = ("function_name", "bmControls")  # JetPack 6's Linux 5.15 does without them


def frame_sizes(settings: Settings) -> list[tuple[int, int]]:
    return [(h * 16 // 9, h) for h in HEIGHTS_PX if h <= settings.picture.height_px]


def serial_number() -> str:
    """Stable and unique, without giving the board's own serial number away."""
    for path in map(Path, SERIAL_SOURCES):
        if path.exists() and (identity := path.read_bytes().strip(b"\0\n")):
            return hashlib.sha256(b"speakercam" + identity).hexdigest()[:16].upper()
    raise DeviceError("this board has no serial number: run systemd-machine-id-setup")


def _fill(folder: Path, **attributes: object) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in attributes.items():
        # One write and no retry: some attributes report less than they took, and then 0 for ever.
        with (
            suppress(*[PermissionError] * (name in NEWER_ATTRIBUTES)),
            open(folder / name, "wb", buffering=0) as attribute,
        ):
            attribute.write(str(value).encode())
    return folder


def _webcam(settings: Settings) -> Path:
    # The kernel keeps 31 bytes of a function's name.
    uvc = _fill(
        GADGET / "functions/uvc.0", streaming_maxpacket=PACKET_BYTES, function_name=_short(settings)
    )
    _fill(
        uvc / "control/terminal/camera/default", bmControls="0\n10\n4\n"
    )  # zoom, pan and tilt; privacy
    _fill(uvc / "control/processing/default", bmControls="0\n0\n")
    control = _fill(uvc / "control/header/h")
    for w, h in frame_sizes(settings):
        _fill(
            uvc / f"streaming/mjpeg/m/{h}p",
            wWidth=w,
            wHeight=h,
            dwMaxVideoFrameBufferSize=MOST_FRAME_BYTES,
            dwDefaultFrameInterval=INTERVALS[0],
            dwFrameInterval="\n".join(map(str, INTERVALS)),
        )
    streaming = _fill(uvc / "streaming/header/h")
    (streaming / "m").symlink_to(uvc / "streaming/mjpeg/m")
    for speed in ("fs", "hs", "ss"):
        (uvc / f"streaming/class/{speed}/h").symlink_to(streaming)
    for speed in ("fs", "ss"):
        (uvc / f"control/class/{speed}/h").symlink_to(control)
    return uvc


def _short(settings: Settings) -> str:
    return settings.usb.name.encode()[:31].decode(errors="ignore")


def _speakerphone(settings: Settings) -> Path:
    each_way = {
        "chmask": 1,
        "srate": 48_000,
        "ssize": 2,
        "volume_min": QUIETEST_DB * 256,
        "volume_res": 256,
    }
    attributes = {f"{way}_{name}": value for way in "pc" for name, value in each_way.items()}
    folder = GADGET / f"functions/uac{settings.usb.audio_class}.0"
    name = _short(settings) + "\n"  # class 1 drops the last byte, and class 2 a newline
    return _fill(folder, function_name=name, req_number=SOUND_PACKETS, **attributes)


def offered_sizes() -> list[tuple[int, int]]:
    """As the laptop was told, in the order of their frame indices."""
    frames = GADGET.glob("functions/uvc.0/streaming/mjpeg/m/*p")
    rows = [
        [int((f / name).read_text()) for name in ("bFrameIndex", "wWidth", "wHeight")]
        for f in frames
    ]
    return [(w, h) for _, w, h in sorted(rows)]


def serial_port() -> str:
    return "/dev/ttyGS" + (GADGET / "functions/acm.0/port_num").read_text().strip()


def problem() -> str | None:
    if any(CONTROLLERS.glob("*")) and GADGET.parent.exists():
        return None
    return (
        "this board is not in USB device mode: enable dwc2's peripheral mode and load libcomposite"
    )


def set_up(settings: Settings) -> None:
    """Does nothing if it is there already, so that restarting a service re-enumerates no more than it must."""
    if (GADGET / "UDC").exists() and (GADGET / "UDC").read_text().strip():
        return
    if hindrance := problem():
        raise DeviceError(hindrance)
    if not (GADGET / "configs/c.1/acm.0").exists():
        # The Linux Foundation's id for composite gadgets, in the device class that Windows needs.
        _fill(GADGET, idVendor="0x1d6b", idProduct="0x0104", bcdUSB="0x0200")
        _fill(
            GADGET,
            bcdDevice=f"0x0{settings.usb.audio_class}00",  # Windows remembers a release's interfaces
            bDeviceClass="0xef",
            bDeviceSubClass="0x02",
            bDeviceProtocol="0x01",
            max_speed="high-speed",
        )
        _fill(
            GADGET / "strings/0x409",
            manufacturer="speakercam",
            product=settings.usb.name,
            serialnumber=serial_number(),
        )
        config = _fill(GADGET / "configs/c.1", MaxPower=500)
        for function in (
            _webcam(settings),
            _speakerphone(settings),
            _fill(GADGET / "functions/acm.0"),
        ):
            (config / function.name).symlink_to(function)
    (GADGET / "UDC").write_text(min(CONTROLLERS.iterdir()).name)
