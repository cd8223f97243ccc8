"""What installers really type, at the console's shell with no loop behind it."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from speakercam.console.shell import PROMPT, Shell
from speakercam.console.terminal import Terminal
from speakercam.devices import systemd
from speakercam.gadget.front import Front
from speakercam.settings.profiles import board_defaults
from speakercam.settings.store import Store

LONG_PATH = "/dev/v4l/by-path/platform-fd500000.pcie-pci-0000:01:00.0-usb-0:1.3:1.0-video-index0"


@pytest.fixture
def front(tmp_path):
    with tempfile.TemporaryDirectory() as short:
        store = Store(tmp_path, board_defaults("Raspberry Pi 4 Model B"))
        yield Front(store, Path(short, "s"), systemd.RecentLog())


def screen(front, keys, kind="port"):
    waiting, shown = [keys.encode()], []

    def read(_):
        if not waiting:
            raise EOFError
        return waiting.pop()

    terminal = Terminal(read, shown.append, kind)
    with suppress(EOFError):
        Shell(front, terminal).run()
    terminal.flush()
    return b"".join(shown).decode().replace("\r\n", "\n")


def ask(front, line):
    return json.loads(screen(front, f"json {line}\r").split("\n")[-2])


@pytest.mark.parametrize(
    "line",
    [
        "set director.mode grid",
        "set director.mode=grid",
        "set director.mode: grid",
        "SET Director.Mode = Grid",
        "set\u00a0director.mode\u00a0grid",
        "set director {mode: GRID}",
        "mode  Grid ",
    ],
)
def test_ways_to_set_one_thing(front, line):
    assert ask(front, line)["settings"]["director.mode"] == "grid"


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("set hfov 78", "Did you mean camera.hfov_deg"),
        ("help hfov", "Did you mean camera.hfov_deg"),
        ("help stauts", "Did you mean status"),
        ("camera.hfov_deg=78", "write `set camera.hfov_deg VALUE`"),
        ("set", "name a setting"),
        ("set camera.hfov_deg 78\u00b0", "with no unit (10 to 360)"),
        ("set picture.height_px 480", "360, 720, 1080"),
        ("set sound.ignore_deg [20, 40]", "as [[N, N], ...]. Bearings"),
        ("set sound.ignore_deg 20 40", "as [[N, N], ...]"),
        ("set room.ignore_deg [[20, 40]]", "as [[N, N, N, N], ...]"),
        ("set room.cameras {device: C920}", "as [{...}, ...]"),
        ("set calibration.offset_m [0,1, 0]", "at most 2 in a list; write decimals with a point"),
        ("zone add -10 10", "right azimuth"),
        ("zone add 20", "90 is straight ahead"),
        ("zone face 1", "camera preview"),
        ("zone remove 1", "no zone 1"),
        ("preset board remove", "no preset 'board'"),
        ("overlay", "write on or off"),
        ("support-bundle", "--stick"),
    ],
)
def test_a_slip_gets_its_cure_and_changes_nothing(front, line, cure):
    assert cure in ask(front, line)["error"]
    assert not front.store.unsaved


def test_a_zone_given_backwards_is_pointed_out_until_it_is_mended(front):
    assert "warnings" not in ask(front, "zone add 350, 10")
    assert "warnings" not in ask(front, "zone add 0 360 -90 -30")
    assert "covers 340 degrees" in ask(front, "zone add 110 90")["warnings"][0]
    assert "put 20 first" in ask(front, "set sound.ignore_deg [[40, 20]]")["warnings"][0]
    assert "3: azimuth 110 to 90, elevation -90 to 90" in screen(front, "zone\r")
    ask(front, "zone Remove 3")
    assert screen(front, "status\r").count("warning") == 1


def test_other_changes_that_do_more_or_less_than_they_seem_to(front):
    assert "GPIO 17 twice" in ask(front, "set panel.mode_pin 17")["warnings"][0]
    assert "`reboot`" in screen(front, "set picture.height_px 1080\r")
    assert "`reboot`" in screen(front, "set usb {name: Den}\r")
    assert "warnings" not in ask(front, "set camera.hfov_deg 78")
    front.store.keep_calibration({"rotation_deg": 9})
    assert "`calibrate` again" in ask(front, "set camera.hfov_deg 90")["warnings"][0]
    assert "overlay is on" in screen(front, "overlay on\rsave\r")


def test_a_preset_that_was_once_shown_can_be_removed(front):
    screen(front, "preset board 20, 5, 2\rmode preset board\rmode speaker\r")
    assert ask(front, "preset board remove")["settings"]["room.presets"] == {}


def test_help_gives_this_boards_default_and_explains_sections(front):
    assert ask(front, "help Detector.rate_hz")["default"] == 2
    assert "camera.mains_hz: The mains" in screen(front, "help camera\r")
    assert all(text in screen(front, "help head\r") for text in ("Jog the", "head.driver: "))


def test_an_export_with_long_lines_pastes_back_whole(front):
    camera = {"device": LONG_PATH, "at_m": [0, 4], "azimuth_deg": 270}
    front.store.change({"camera.device": LONG_PATH, "room.cameras": [camera]})
    before = front.store.settings
    printed = screen(front, "export\r").partition("\n")[2].removesuffix(PROMPT)
    front.store.reset()
    assert "Imported" in screen(front, f"import\r{printed}.\r")
    assert front.store.settings == before


def test_import_names_what_it_undid(front):
    ask(front, "zone add 20 40")
    reply = ask(front, "import {camera: {mains_hz: 60}}")
    assert reply == {"ok": True, "unset": {"room.ignore_deg": [[20, 40, -90, 90]]}}


@pytest.mark.parametrize("slip", ["unlok 7391", "7391", "json unlok 7391", "unlock7391"])
def test_a_mistyped_unlock_cannot_be_recalled(front, slip):
    recalled = screen(front, f"get version\r{slip}\r\x1b[A").rpartition("\n")[2]
    assert recalled.endswith("get version")


def test_exit_locks_a_port_and_asks_before_it_loses_changes(front):
    assert "needs the PIN" in screen(front, "pin set 7391\rquit\rsave\r")
    screen(front, "unlock\r7391 \rpin clear\rmode grid\r")
    assert "version = 1" in screen(front, "exit\rno\rget version\r", "own")
    assert "version = 1" not in screen(front, "exit\ryes\rget version\r", "own")


@pytest.mark.parametrize(
    ("lost_at", "outcome"), [(0, "calibration needs the camera"), (2, "Not calibrated")]
)
def test_calibration_does_not_wait_for_a_camera_that_has_gone(front, monkeypatch, lost_at, outcome):
    asked = []

    def status(_):
        there = len(asked) < lost_at
        asked.append(there)
        return {
            "fps": 30,
            "camera": {
                "name": "C920" if there else None,
                "problem": None if there else "it has gone",
            },
            "array": {"levels_db": [-30] * 3, "channels": [0, 1]},
            "calibration": {"places_deg": [], "asked": True, "found": None},
        }

    monkeypatch.setattr(type(front.link), "status", property(status))
    shown = screen(front, "calibrate\n", "script")
    assert outcome in shown
    assert "it has gone" in shown
    assert len(asked) < 5


def test_a_script_as_notepad_saves_it_runs_to_its_last_word(front):
    screen(front, "\ufeffmode grid\r\nsave", "script")
    assert Store(front.store.folder, {}).settings.director.mode == "grid"
