"""The console on a serial port, or on the terminal that started it."""

import logging
import os
import select
import sys
import termios
import time
import tty
from contextlib import suppress
from pathlib import Path

import serial

from speakercam.console.shell import Shell
from speakercam.console.terminal import Kind, Terminal
from speakercam.gadget.front import Front

log = logging.getLogger(__name__)


def _terminal(source: int, sink: int, kind: Kind) -> Terminal:
    def read(seconds: float) -> bytes:
        try:
            data = os.read(source, 1024) if select.select([source], [], [], seconds)[0] else None
        except BlockingIOError:
            return b""
        except OSError as error:
            raise EOFError from error
        if data == b"" or (data == b"\x04" and kind == "own"):
            raise EOFError
        return data or b""

    def write(data: bytes) -> None:
        """What nobody reads is dropped, so that a terminal which has gone cannot wedge us."""
        try:
            while data and select.select([], [sink], [], 2.0)[1]:
                with suppress(BlockingIOError):
                    data = data[os.write(sink, data) :]
        except OSError as error:
            raise EOFError from error

    return Terminal(read, write, kind)


def serve_port(front: Front, path: Path) -> None:
    """For ever. Each hang-up starts a fresh, locked visit."""
    while True:
        try:
            with serial.Serial(str(path), 115200) as port:
                terminal = _terminal(port.fileno(), port.fileno(), "port")
                while not terminal.wait(60):  # speak only when spoken to: a laptop may echo
                    pass
                Shell(front, terminal).run()
        except (EOFError, OSError, termios.error):
            pass
        except Exception:  # the console is how a fault gets reported, so it must come back
            log.exception("the console on %s failed", path)
        time.sleep(0.2)


def serve_here(front: Front) -> None:
    """Until `exit`, Ctrl-D or the end of the input."""
    source = sys.stdin.fileno()
    saved = termios.tcgetattr(source) if os.isatty(source) else None
    terminal = _terminal(source, sys.stdout.fileno(), "own" if saved else "script")
    try:
        if saved:
            tty.setraw(source, termios.TCSANOW)
            terminal.say("Type `help`. `exit` leaves.")
        with suppress(EOFError):
            Shell(front, terminal).run()
        with suppress(EOFError):
            terminal.flush()
    finally:
        if saved:
            termios.tcsetattr(source, termios.TCSADRAIN, saved)
        print()
