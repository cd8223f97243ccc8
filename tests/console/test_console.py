"""The real console, on a pseudo-terminal, driven by pyserial."""

import json
import os
import random
import select
import subprocess
import sys
import threading
import time
import tty
import zipfile
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

import pytest
import serial

from fakes import wait_until
from head_emulators import EMULATORS
from helpers import MEETING, command, events_of, json_lines
from speakercam.console.pin import Pin
from speakercam.demo.film import write_recording
from speakercam.demo.scene import Line, Seat
from speakercam.errors import BadInput
from speakercam.settings.store import Store

PROMPT = b"speakercam> "


class Installer:
    def __init__(self, path):
        self.port = serial.Serial(path, 115200, timeout=90)

    def type(self, keys, until=b"\n" + PROMPT):
        self.port.write(keys if isinstance(keys, bytes) else keys.encode())
        answer = self.port.read_until(until)
        assert answer.endswith(until), answer
        return answer.decode(errors="replace")

    def ask(self, line):
        return json.loads(self.type(f"json {line}\r").splitlines()[-2])

    def settle(self):
        """Get back to a clean prompt, whatever was going on."""
        self.port.timeout = 0.6
        while True:
            self.port.write(b"\x03\x03get version\r")
            heard = b""
            while more := self.port.read(99999):
                heard += more
            if heard.endswith(b"version = 1\r\n" + PROMPT):
                self.port.timeout = 90
                return


@contextmanager
def console(state, *options):
    """Two pseudo-terminals joined like a null-modem cable."""
    (near, near_end), (far, far_end) = os.openpty(), os.openpty()

    def wire(source, sink):
        with suppress(OSError):
            while select.select([source], [], []) and (data := os.read(source, 4096)):
                while data:
                    data = data[os.write(sink, data) :]

    for ends, end in (((near, far), near_end), ((far, near), far_end)):
        tty.setraw(end)
        threading.Thread(target=wire, args=ends, daemon=True).start()
    words = ["console", "--port", os.ttyname(far_end), "--state", state, *options]
    with subprocess.Popen([sys.executable, "-m", "speakercam", *map(str, words)]) as box:
        try:
            installer = Installer(os.ttyname(near_end))
            installer.settle()
            while not installer.ask("status")["loop"]:  # it may have kernels to compile first
                assert box.poll() is None
                time.sleep(0.2)
            yield installer
            assert box.poll() is None
        finally:
            box.terminate()
            os.close(near_end), os.close(far_end)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("box")
    # A named device that no machine has, so that nothing here can open a developer's own.
    with console(
        folder, "--stick", folder, "--set", "camera.device=absent", "--set", "array.device=absent"
    ) as installer:
        installer.folder = folder
        yield installer


@pytest.mark.parametrize(
    "keys",
    [
        "get version\n",
        "get version\r\n",
        "get versiom\x08n\r",
        "get versiom\x7fn\r",
        "ge\tvers\t\r",
        "get vrsion\x1b[D\x1b[D\x1b[D\x1b[D\x1b[De\r",
        "nonsense\x15et version\x1b[Hg\r",
        b"\xff\x00get\xfe version\x1b[200~\r",
    ],
)
def test_however_it_is_typed(shared, keys):
    assert "version = 1" in shared.type(keys)
    assert "version = 1" in shared.type("\x1b[A\r")


def test_everything_fits_80_columns_and_answers_in_json(shared):
    for line in (
        "help",
        "status",
        "get",
        "log",
        "export",
        "help array.mics_m",
        "stauts",
        "x" * 300,
    ):
        column = 0
        for letter in shared.type(line + "\r"):
            column = 0 if letter in "\r\n" else column + (-1 if letter == "\b" else 1)
            assert 0 <= column < 80
        assert shared.ask(line)["ok"] == (line[0] not in "x" and line != "stauts")


def test_set_get_unset_and_save(shared):
    assert "Room #2: <b>" in shared.type("set usb.name Room #2: <b>\r")
    assert shared.ask("set director.hold_s=2.5")["settings"] == {"director.hold_s": 2.5}
    assert "point, not a comma" in shared.ask("set director.hold_s 2,5")["error"]
    assert "director.hold_s?" in shared.ask("set director.hold 2")["error"]
    assert shared.ask("save")["ok"]
    assert Store(shared.folder, {}).settings.usb.name == "Room #2: <b>"
    assert shared.ask("unset director.hold_s")["settings"] == {"director.hold_s": 1.5}
    assert shared.ask("status")["settings"]["unsaved"]


def test_modes_presets_and_zones(shared):
    assert not shared.ask("mode preset board")["ok"]
    assert shared.ask("preset board 20 5 2")["ok"]
    assert shared.ask("mode preset board")["ok"]
    assert not shared.ask("preset board remove")["ok"]
    assert shared.ask("unset director")["ok"]
    assert shared.ask("preset board remove")["settings"] == {"room.presets": {}}
    assert shared.ask("zone add 50 70")["settings"] == {"room.ignore_deg": [[50, 70, -90, 90]]}
    assert not shared.ask("zone remove 2")["ok"]
    assert shared.ask("zone remove 1")["settings"] == {"room.ignore_deg": []}


def test_what_export_prints_can_be_pasted_into_import(shared):
    shared.ask("set room.ignore_deg [[1, 2, 3, 4], [5, 6, 7, 8]]")
    before = shared.ask("get")
    printed = shared.type("export\r").partition("\r\n")[2].removesuffix(PROMPT.decode())
    shared.ask("unset room")
    assert "Imported" in shared.type(f"import\r\n{printed}.\r\n")
    assert shared.ask("get") == before
    assert "line 2" in shared.type("import\rusb:\r  nme: x\r.\r")


def test_it_is_not_a_shell(shared):
    for line in (
        "set array.device file:'|touch x',raw",
        "set sound.speaker tee:hw,x",
        "set camera.device /etc/passwd",
        "import /etc/passwd",
        "!ls",
        "record ../x",
        "reboot yes",
    ):
        assert not shared.ask(line)["ok"]


def test_long_lines_and_bombs_are_refused(shared):
    assert "over 4096" in shared.type("set usb.name " + "x" * 20000 + "\r")
    bomb = (
        "{a0: &a0 [x], " + ", ".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(60)) + "}"
    )
    assert "not a settings file" in shared.ask(f"import {bomb}")["error"]


def test_a_pin_guards_changes_and_is_not_kept_or_recalled(shared):
    assert "7391" not in shared.type("pin set\r7391\r7391\r")
    assert "7391" not in (shared.folder / "pin.json").read_text()
    shared.ask("lock")
    for line in (
        "set usb.name x",
        "save",
        "pin clear",
        "factory-reset yes",
        "record start",
        "import {}",
        "setup",
    ):
        assert "unlock" in shared.ask(line)["error"]
    assert shared.ask("status")["ok"]
    assert not shared.ask("unlock 1111")["ok"]
    assert shared.ask("unlock 7391")["ok"]
    assert "7391" not in shared.type("\x1b[A\x03")
    name = shared.ask("support-bundle")["file"]
    with zipfile.ZipFile(shared.folder / name) as bundle:
        assert sorted(bundle.namelist()) == [
            "devices.json",
            "log.txt",
            "settings.yaml",
            "status.json",
        ]
    assert shared.ask("pin clear")["ok"]


def test_guessing_is_slowed_even_across_a_restart(tmp_path):
    Pin(tmp_path / "pin").set("1234")
    for guess in ("0000", "0001", "0002"):
        with pytest.raises(BadInput, match="not the PIN"):
            Pin(tmp_path / "pin").check(guess)
    with pytest.raises(BadInput, match="try again in 5 s"):
        Pin(tmp_path / "pin").check("1234")


def test_selftest_names_what_is_missing(shared):
    reply = shared.ask("selftest")
    assert sum("plug it in" in check["text"] and not check["ok"] for check in reply["checks"]) >= 2
    assert reply["benchmark_ms"]["720p decode"] > 0


def test_a_fuzz_neither_crashes_nor_wedges_it(shared):
    rng = random.Random(0)
    words = "set get unset help json zone add remove preset mode import log export"
    words += " . [ ] { } : , ' \" = - 1 -1e9 nan \u0663 \u00b2 room usb.name room.presets version"
    pieces = [w.encode() + b" " for w in words.split()] + [
        b"\r",
        b"\n",
        b"\r",
        b"\t",
        b"\x1b",
        b"\x1b[",
        b"\x03",
        b"\x7f",
    ] * 2
    for _ in range(8):
        noise = b"".join(
            rng.choice(pieces) if rng.random() < 0.9 else rng.randbytes(3) for _ in range(400)
        )
        shared.port.write(noise)
        shared.settle()
    assert not any("failed" in line for line in shared.ask("log 200")["lines"])
    assert not shared.ask("factory-reset")["ok"]
    assert shared.ask("factory-reset yes")["ok"]
    assert shared.ask("export")["yaml"] == "version: 1\n"


def test_broken_settings_leave_it_alive_and_it_works_on_a_pipe(tmp_path):
    (tmp_path / "settings.yaml").write_text("camera:\n  lens: fish\n")
    assert "line 2: camera.lens" in " ".join(
        command("console", "--state", tmp_path, input="status\n").stdout.split()
    )


@pytest.fixture(scope="module")
def three_places(tmp_path_factory):
    folder = tmp_path_factory.mktemp("places")
    seats = (
        Seat("", 114, 2, "collins"),
        Seat("", 92, 2.1, "hopper", "en-gb+f2"),
        Seat("", 67, 2, "collins"),
    )
    lines = tuple(
        Line(n % 3, 1 + 3.3 * n, "I am standing here and talking to the camera now")
        for n in range(12)
    )
    write_recording(
        replace(MEETING, seats=seats, lines=lines, knocks=(), seconds=40, fps=15, size=(960, 540)),
        folder,
    )
    return folder


@pytest.mark.parametrize(("mirrored", "rotation_deg"), [(False, 25), (True, 0)])
def test_a_misdeclared_array_is_calibrated_from_a_recording(three_places, mirrored, rotation_deg):
    wrong = Store(three_places / "none", {}).settings.calibration.model_copy(
        update={"mirrored": mirrored, "rotation_deg": rotation_deg}
    )
    declared = [list(p) for p in wrong.applied(MEETING.mics_m)]
    (reply,) = json_lines(
        command("calibrate", three_places, "--set", f"array.mics_m={declared}").stdout
    )
    assert reply["calibration"]["mirrored"] == mirrored
    assert reply["calibration"]["rotation_deg"] == pytest.approx(-rotation_deg, abs=3)


def test_setup_with_an_array_that_has_no_profile(three_places, tmp_path):
    recording = tmp_path / "room"
    recording.mkdir()
    for name in ("video.mp4", "audio.flac"):
        (recording / name).symlink_to(three_places / name)
    (recording / "rig.yaml").write_text("version: 1\n")
    with console(tmp_path / "state", "--recording", recording) as installer:
        wait_until(lambda: installer.ask("status")["loop"], 120)
        transcript = installer.type("setup\r", b"layout> ") + installer.type("line 4 70\r\r")
        assert "Calibrated" in transcript
        saved = Store(tmp_path / "state", {}).settings
        assert (saved.array.mics_m, saved.calibration.mirrored) == (MEETING.mics_m, False)
        assert abs(saved.calibration.rotation_deg) <= 3


def test_watch_a_zone_and_record_to_the_stick(meeting, tmp_path):
    with console(tmp_path / "state", "--recording", meeting, "--stick", tmp_path) as installer:
        installer.ask("zone add 60 75")
        assert "voice" in installer.type("watch\r", b"dropped: in ignore zone 1")
        installer.type("q")
        folder = installer.ask("record start")["folder"]
        time.sleep(2)
        installer.ask("record stop")
    assert len(events_of(tmp_path / folder)[-1]["people"]) == 2


def test_a_head_is_jogged_limited_and_given_a_preset(tmp_path, meeting):
    with (
        closing(EMULATORS["dynamixel"]()) as head,
        console(tmp_path, "--recording", meeting, "--set", "detector.rate_hz=0.5") as installer,
    ):

        def reaches(*pose):
            wait_until(lambda: head.camera_deg == pytest.approx(pose, abs=0.5))

        assert "no head is set up" in installer.ask("head left")["error"]
        installer.ask(f"set head {{driver: dynamixel, port: {head.path}}}")
        assert installer.ask("head go 20 5")["pose_deg"] == [20, 5]
        assert installer.ask("head right 500")["error"].startswith("write `head right")
        assert installer.ask("head down")["pose_deg"] == [20, 0]
        reaches(20, 0)
        assert installer.ask("head limits right")["settings"]["head.pan_deg"] == [-90, 20]
        assert installer.ask("head preset board 2")["settings"] == {
            "room.presets": {"board": [20, 0, 2]}
        }
        assert installer.ask("head right")["pose_deg"] == [20, 0]
        assert installer.ask("head centre")["settings"] == {"head.centre_deg": [20, 0]}
        installer.ask("head auto")
        reaches(20, -29)
        wait_until(lambda: "parked" in installer.type("status\r"))


def test_a_piped_script_outlasts_a_slow_command_and_leaves_the_real_settings_alone(
    meeting, tmp_path
):
    (stick := tmp_path / "stick").mkdir()
    script = (
        "json record start\njson record stop\njson set array.channels [3, 2, 1, 0]\njson save\n"
    )
    home = os.environ | {"HOME": str(tmp_path)}
    done = command("console", "--recording", meeting, "--stick", stick, input=script, env=home)
    answers = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    assert [answer["ok"] for answer in answers] == [True] * 4, answers
    (saved,) = tmp_path.rglob("settings.yaml")
    assert saved.parent.name == f"recording-{meeting.name}"
