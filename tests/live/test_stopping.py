import signal
from contextlib import suppress
from types import SimpleNamespace

import pytest

from speakercam.commands.live import drive


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_loop_even_inside_a_callback_that_swallows_exceptions(number):
    calls, handlers = [], {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM)}

    def step():
        calls.append("step")
        with suppress(BaseException):
            signal.raise_signal(number)

    signal.signal(number, signal.default_int_handler)
    try:
        drive(
            SimpleNamespace(step=step, close=lambda: calls.append("close")),
            60,
            lambda: len(calls) < 9,
        )
    finally:
        for n, handler in handlers.items():
            signal.signal(n, handler)
    assert calls == ["step", "close"]
