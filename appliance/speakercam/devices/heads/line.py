"""A serial line that may echo, garble, fall silent or be pulled out."""

import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import serial
from serial.tools.list_ports import comports

from speakercam.errors import DeviceError

Answer = TypeVar("Answer")
PATIENCE_S, TRIES = 0.1, 3
LONGEST_EXCHANGE_BITS, KEPT_BYTES = 400, 256


def find_port(wanted: str) -> str:
    """By name, as an adapter's number changes when it is replugged."""
    if "/" in wanted:
        return wanted
    names = {
        p.device: f"{p.manufacturer or ''} {p.product or ''}".strip()
        for p in sorted(comports())
        if p.vid
    }
    for device, name in names.items():
        if wanted.lower() in name.lower():
            return device
    raise DeviceError(
        f"no {wanted or 'USB serial adapter'} found for the head: plug it in, or set head.port"
        + f" (adapters: {', '.join(names.values())})" * bool(names)
    )


class Line:
    def __init__(self, path: str, baud: int, patience_s: float = PATIENCE_S) -> None:
        self.path, self._patience_s = path, patience_s + LONGEST_EXCHANGE_BITS / baud
        try:
            self._port = serial.Serial(path, baud, timeout=0.02, write_timeout=1, exclusive=True)
        except (OSError, ValueError, termios.error) as error:
            raise DeviceError(
                f"cannot open {path} for the head: plug it in, or correct head.port ({error})"
            ) from error
        with suppress(ValueError):  # not every port has it. An FTDI's holds each answer for 16 ms
            self._port.set_low_latency_mode(True)

    @contextmanager
    def _plugged(self) -> Iterator[serial.Serial]:
        try:
            yield self._port
        except (OSError, termios.error) as error:
            raise DeviceError(f"the head's port {self.path} has gone: plug it in") from error

    def send(self, packet: bytes) -> None:
        with self._plugged() as port:
            port.write(packet)

    def ask(self, packet: bytes, find: Callable[[bytes], Answer | None], who: str) -> Answer:
        """`find` picks a sound answer out of all that has come, or gives None."""
        with self._plugged() as port:
            for _ in range(TRIES):
                port.reset_input_buffer()
                port.write(packet)
                heard, end_s, late = b"", time.monotonic() + self._patience_s, False
                while not late:  # once more after the time is up, in case it was we who slept
                    late = time.monotonic() > end_s
                    heard = (heard + port.read(port.in_waiting or 1))[-KEPT_BYTES:]
                    # Many one-wire adapters hear themselves, and a request can pass for an answer.
                    if (answer := find(heard.replace(packet, b""))) is not None:
                        return answer
        garbled = heard.replace(packet, b"")
        raise DeviceError(
            f"{who} on {self.path} "
            + (
                "answers nonsense: check head.driver, head.baud and the wiring"
                if garbled
                else "does not answer: check its power, head.ids and head.baud"
            )
        )

    def close(self) -> None:
        self._port.close()
