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
INTERFACES = "devices.interfaces"  # logic, though it stands among the drivers
# Any other library counts as a driver, and so do these of Python's own.
PURE = {"ai_edge_litert", "cv2", "numba", "numpy", "pydantic", "pydantic_core", "pywebrtc_audio"}
PURE |= {"flatbuffers", "safetensors", "soxr", "speakercam", "yaml", *sys.stdlib_module_names}
PURE -= {"asyncio", "ctypes", "datetime", "fcntl", "mmap", "multiprocessing", "select", "selectors"}
PURE -= {"signal", "socket", "subprocess", "termios", "time", "tkinter", "tty"}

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


def is_outer(module):
    top, _, rest = module.partition(".")
    return top == "speakercam" and within(rest, OUTER) and not within(rest, [INTERFACES])


def drivers_in(source):
    """Also those imported inside a function, or only for their types."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return [n for n in names if n.partition(".")[0] not in PURE or is_outer(n)]


def test_logic_imports_no_driver_and_reads_no_clock():
    modules = {".".join(p.relative_to(ROOT).with_suffix("").parts): p for p in ROOT.rglob("*.py")}
    logic = {name: path for name, path in modules.items() if not is_outer(f"speakercam.{name}")}
    found = {name: drivers_in(path.read_text()) for name, path in logic.items()}
    packages = "analysis call director fusion head hearing loop picture seeing settings"
    assert set(packages.split()) < {name.partition(".")[0] for name in found}
    assert INTERFACES in found
    assert {name: drivers for name, drivers in found.items() if drivers} == {}


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n from speakercam import devices",
        "from speakercam.devices.v4l2 import Mode",
        "import speakercam.live.box as box",
        "from serial.tools import list_ports",
        "import lgpio",
        "from time import monotonic",
        "from datetime import datetime",
    ],
)
def test_a_driver_or_a_clock_would_be_noticed(source):
    assert drivers_in(source)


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
