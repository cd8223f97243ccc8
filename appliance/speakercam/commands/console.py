"""speakercam console: the box's two processes, without the USB device."""

import logging
import subprocess
import sys
import tempfile
import threading
import time
from argparse import Namespace
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from speakercam.console.ports import serve_here, serve_port
from speakercam.devices import systemd
from speakercam.errors import BadInput
from speakercam.gadget.front import TICK_S, Front
from speakercam.recording.folder import Recording
from speakercam.settings.load import merge
from speakercam.settings.profiles import board_defaults
from speakercam.settings.store import Store

STATE = Path("~/.local/state/speakercam")
END_S = 35.0  # for the loop to finish a recording


def _tend(front: Front) -> None:
    while True:
        front.tick()
        time.sleep(TICK_S)


def _report_end(errors: Iterable[str]) -> None:
    """The loop's log comes over its socket, but not the reason why it died."""
    logging.error("the loop has stopped. %s", "".join(deque(errors, 1)).strip())


def _store(options: Namespace) -> Store:
    base, state = board_defaults(), STATE
    if options.recording:
        with Recording(options.recording) as recording:
            base = merge(base, recording.settings.model_dump(mode="json", exclude_unset=True))
        # What is learned from a recording must not replace this machine's own calibration.
        state /= f"recording-{options.recording.resolve().name}"
    return Store((options.state or state).expanduser(), base, options.set)


def run(options: Namespace) -> None:
    if options.port and not Path(options.port).is_char_device():
        raise BadInput(f"{options.port} is not a serial port: look for /dev/ttyUSB0 or the like")
    if options.stick and not options.stick.is_dir():
        raise BadInput(f"--stick {options.stick} is not a folder: make it first")
    logging.getLogger().handlers.clear()  # `log` shows them; here they would garble the line
    log, store = systemd.service_log(), _store(options)
    with tempfile.TemporaryDirectory() as scratch:
        socket = Path(scratch, "loop.sock")
        front = Front(store, socket, log)
        front.stick = options.stick and options.stick.resolve()
        threading.Thread(target=_tend, args=[front], daemon=True).start()
        command = [sys.executable, "-m", "speakercam", "run", "--output=usb", f"--socket={socket}"]
        command += [f"--recording={options.recording}"] * bool(options.recording)
        loop = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace"
        )
        threading.Thread(target=_report_end, args=[loop.stderr], daemon=True).start()
        try:
            serve_port(front, Path(options.port)) if options.port else serve_here(front)
        finally:
            loop.terminate()
            with suppress(subprocess.TimeoutExpired):
                loop.wait(END_S)
            loop.kill()
