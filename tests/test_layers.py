import subprocess
import sys

import pytest

DRIVERS = {
    "av",
    "soundfile",
    "alsaaudio",
    "serial",
    "gpiozero",
    "pyrealsense2",
    "speakercam.devices",
}

UNLESS_CHOSEN = {
    "speakercam.analysis",
    "speakercam.devices.heads",
    "speakercam.fisheye",
    "speakercam.head.operator",
    "speakercam.head.pilot",
    "speakercam.seeing.cameras",
}


@pytest.mark.parametrize(
    ("modules", "forbidden"),
    [
        ("speakercam.loop, speakercam.hearing.listener, speakercam.fusion.methods", DRIVERS),
        ("speakercam.live.box, speakercam.replay", UNLESS_CHOSEN),
        ("speakercam.cli, speakercam.commands.check", {"numpy", "numba", "cv2"}),
    ],
)
def test_logic_imports_no_driver_and_check_nothing_heavy(modules, forbidden):
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not forbidden & set(loaded.stdout.split())
