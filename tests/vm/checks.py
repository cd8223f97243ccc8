"""Runs inside the guest, whose one kernel is both the box and the laptop.

The box's camera is vivid, and its array and loudspeaker are snd-aloop. The laptop is uvcvideo,
snd-usb-audio and cdc-acm, driven by v4l2-ctl, the ALSA tools and pyserial.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import serial

SPEAKERCAM = [sys.executable, "-m", "speakercam"]
SOUND = ["-q", "-t", "raw", "-f", "S16_LE", "-r", "48000", "-c", "1", "--buffer-time=2000000"]
BEGAN_S = time.monotonic()


def prepare(out):
    import soxr

    from speakercam.demo.voices import say
    from speakercam.live.benchmark import load_kernels
    from speakercam.settings.schema import Settings

    load_kernels(Settings())
    speech = say(
        "Testing the sound of this room in both directions, again and again and again", "en-us"
    )
    (out / "speech.raw").write_bytes(
        (3000 * soxr.resample(np.tile(speech, 100), 16000, 48000)).astype("<i2").tobytes()
    )


def passed(what):
    print(f"ok {time.monotonic() - BEGAN_S:4.0f} s  {what}")


def until(what, attempt, seconds=60):
    end_s = time.monotonic() + seconds
    while not (result := attempt()):
        assert time.monotonic() < end_s, f"gave up waiting for {what}"
        time.sleep(0.5)
    return result


def driven_by(driver, pattern):
    return sorted(Path("/sys/bus/usb/drivers", driver).glob(f"*/{pattern}"))


class Laptop:
    def __init__(self):
        self.video = (
            "/dev/" + until("uvcvideo", lambda: driven_by("uvcvideo", "video4linux/video*"))[0].name
        )
        self.card = until("snd-usb-audio", lambda: driven_by("snd-usb-audio", "sound/card*"))[
            0
        ].name[4:]
        (port,) = until("cdc-acm", lambda: driven_by("cdc_acm", "tty/ttyACM*"))
        self.usb, self.port = (
            port.resolve().parents[2],
            serial.Serial(f"/dev/{port.name}", 115200, timeout=30),
        )

    def attribute(self, name):
        return (self.usb / name).read_text().strip()

    def console(self, line):
        self.port.write(f"json {line}\r".encode())
        while not (answer := self.port.readline()).startswith(b"{"):
            assert answer, f"no answer to {line}"
        reply = json.loads(answer)
        assert reply["ok"], reply
        return reply

    def v4l2(self, *options):
        return subprocess.run(
            ["v4l2-ctl", "-d", self.video, *options], capture_output=True, check=True, timeout=60
        ).stdout

    def stream(self, w, h):
        command = [
            "v4l2-ctl",
            "-d",
            self.video,
            f"--set-fmt-video=width={w},height={h},pixelformat=MJPG",
        ]
        self._file, self._size = Path("/run/frames"), (h, w, 3)
        self._file.write_bytes(b"")
        self._stream = subprocess.Popen(
            [*command, "--stream-mmap", f"--stream-to={self._file}"], stderr=subprocess.DEVNULL
        )

    def stop(self):
        assert self._stream.poll() is None, "the stream broke"
        self._stream.kill()
        self._stream.wait()

    def leave(self):
        self._stream.kill()
        self._stream.wait()
        self.port.close()

    def sees(self):
        """What the newest whole frame shows: vivid's colour bars, or the grey slate."""
        frames = self._file.read_bytes()[-600_000:].split(b"\xff\xd8\xff")[1:-1]
        picture = (
            cv2.imdecode(np.frombuffer(b"\xff\xd8\xff" + frames[-1], np.uint8), cv2.IMREAD_COLOR)
            if frames
            else None
        )
        if picture is None:
            return None
        assert picture.shape == self._size, picture.shape
        return "picture" if np.ptp(picture[::16, ::16], axis=2).mean() > 40 else "slate"


def play_speech(into, out):
    return subprocess.Popen(
        ["aplay", "-D", into, *SOUND, out / "speech.raw"], stderr=subprocess.DEVNULL
    )


def hear_until_muted(out_of, laptop, direction):
    """Sound must come out of an ALSA device, except while the laptop mutes it."""
    controls = subprocess.check_output(["amixer", "-c", laptop.card, "controls"], text=True)
    (control,) = [line for line in controls.splitlines() if f"{direction} Switch" in line]
    record = ["arecord", "-D", out_of, *SOUND]
    recorder = subprocess.Popen(record, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def loudness():
        return np.frombuffer(recorder.stdout.read(3 * 96000), "<i2").std()

    for state, condition in (("on", lambda: loudness() > 200), ("off", lambda: loudness() < 1)) * 2:
        subprocess.run(["amixer", "-q", "-c", laptop.card, "cset", control, state], check=True)
        until(f"sound to be {state}", condition)
    recorder.kill()


def check(out):
    Path("/run/speakercam.yaml").write_text("usb: {name: Board room}\npicture: {height_px: 720}\n")
    gadget = [*SPEAKERCAM, "gadget", "--state", "/run/state", "--provision", "/run/speakercam.yaml"]
    subprocess.run([*gadget, "--set-up"], check=True)
    subprocess.Popen(gadget)
    laptop = Laptop()
    number = laptop.attribute("devnum")
    assert (laptop.attribute("product"), len(laptop.attribute("serial"))) == ("Board room", 16)
    passed("enumerates under uvcvideo, snd-usb-audio and cdc-acm, with the owner's name")

    # A loopback's format is fixed by its first user, so the room's sound starts before the box listens.
    room = play_speech("hw:Loopback,0,0", out)

    def start_loop():
        return subprocess.Popen([*SPEAKERCAM, "run", "--output", "usb"])

    loop = start_loop()
    for setting in (
        "camera {device: vivid, most_height_px: 360}",
        "array.device hw:Loopback,1,0",
        "sound {speaker: 'hw:Loopback,0,1', buffer_ms: 1000}",
        "detector.rate_hz 0.5",
    ):
        laptop.console(f"set {setting}")
    laptop.console("save")
    assert "vivid" in Path("/run/state/settings.yaml").read_text()
    passed("the console works over ACM")

    laptop.stream(1280, 720)
    assert until("a frame", laptop.sees) == "slate"
    passed("a 720p slate while the loop starts")
    until("vivid's picture", lambda: laptop.sees() == "picture", 240)
    passed("720p pictures from " + laptop.console("status")["loop"]["camera"]["name"])
    laptop.stop()

    hear_until_muted(f"hw:{laptop.card}", laptop, "Capture")
    passed("sound passes from the array to the laptop, which can mute it")
    call = play_speech(f"hw:{laptop.card}", out)
    until("the loudspeaker", lambda: laptop.console("status")["loop"]["loudspeaker"]["name"])
    hear_until_muted("hw:Loopback,1,1", laptop, "Playback")
    call.kill()
    room.kill()
    passed("sound passes from the laptop to the loudspeaker, and can be muted")

    laptop.stream(640, 360)
    until("a smaller picture", lambda: laptop.sees() == "picture")
    passed("360p after renegotiation")

    laptop.v4l2("--set-ctrl=zoom_absolute=200")
    until(
        "the zoom", lambda: (laptop.console("status")["loop"]["shot"] or {}).get("kind") == "fixed"
    )
    assert b"200" in laptop.v4l2("--get-ctrl=zoom_absolute")
    laptop.v4l2("--set-ctrl=zoom_absolute=100")
    laptop.v4l2("--set-ctrl=privacy=1")
    until("the privacy slate", lambda: laptop.sees() == "slate")
    laptop.v4l2("--set-ctrl=privacy=0")
    until("the picture", lambda: laptop.sees() == "picture")
    passed("zoom and privacy from the laptop")

    loop.kill()
    until("the slate", lambda: laptop.sees() == "slate")
    loop = start_loop()
    until("the picture again", lambda: laptop.sees() == "picture", 240)
    laptop.stop()
    assert laptop.attribute("devnum") == number
    passed(
        "killing the loop gives the slate, then the picture, in one stream and with no re-enumeration"
    )
    until("capture to stop", lambda: not laptop.console("status")["loop"]["capturing"])
    passed("capture stops when the laptop does")

    laptop.stream(640, 360)
    until("the picture", lambda: laptop.sees() == "picture")
    laptop.v4l2("--set-ctrl=zoom_absolute=300")
    unplugged = (laptop.usb / "port/disable").resolve()  # cuts the port's power
    unplugged.write_text("1")
    until("the device to go", lambda: not driven_by("cdc_acm", "tty/ttyACM*"))
    laptop.leave()
    unplugged.write_text("0")
    laptop = Laptop()
    laptop.stream(1280, 720)
    until("the picture", lambda: laptop.sees() == "picture")
    until(
        "the group", lambda: (laptop.console("status")["loop"]["shot"] or {}).get("kind") == "group"
    )
    passed(
        "unplugged in mid-stream and plugged in again, it directs itself and the console answers"
    )


if __name__ == "__main__":
    {"prepare": prepare, "check": check}[sys.argv[1]](Path(sys.argv[2]))
