import ast
import subprocess
import sys
from pathlib import Path

import pytest

import speakercam

ROOT = Path(speakercam.__file__).parent
# Everything else is logic, including any package that is added later.
OUTER = ("cli", "__main__", "commands", "console", "demo", "devices", "gadget", "live", "recording")
OUTER += ("replay", "system", "analysis.seats")
DRIVERS = ("alsaaudio", "av", "gpiozero", "pyrealsense2", "serial", "soundfile", "turbojpeg")
DRIVERS += ("fcntl", "select", "socket", "subprocess", "termios", "time")
INTERFACES = "speakercam.devices.interfaces"

UNLESS_CHOSEN = {
    "speakercam.analysis",
    "speakercam.devices.heads",
    "speakercam.fisheye",
    "speakercam.head.operator",
    "speakercam.head.pilot",
    "speakercam.seeing.cameras",
}


def within(module, names):
    return any(f"{module}.".startswith(f"{name}.") for name in names)


def drivers_in(source):
    """Also those imported inside a function, or only for their types."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    forbidden = [*DRIVERS, *(f"speakercam.{name}" for name in OUTER)]
    return [n for n in names if within(n, forbidden) and not within(n, [INTERFACES])]


def test_logic_imports_no_driver_and_reads_no_clock():
    modules = {".".join(p.relative_to(ROOT).with_suffix("").parts): p for p in ROOT.rglob("*.py")}
    found = {n: drivers_in(p.read_text()) for n, p in modules.items() if not within(n, OUTER)}
    assert {"loop", "hearing.listener", "call.beam", "head.pilot"} < set(found)
    assert {name: drivers for name, drivers in found.items() if drivers} == {}
    assert drivers_in("def f():\n from speakercam import devices") == ["speakercam.devices"]


@pytest.mark.parametrize(
    ("modules", "forbidden"),
    [
        ("speakercam.live.box, speakercam.replay", UNLESS_CHOSEN),
        ("speakercam.cli, speakercam.commands.check", {"numpy", "numba", "cv2"}),
    ],
)
def test_nothing_is_loaded_before_it_is_needed(modules, forbidden):
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not forbidden & set(loaded.stdout.split())
