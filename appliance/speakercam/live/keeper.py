"""Keeps one device in use on its own thread, through unplugging and through drivers that hang."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from speakercam.errors import BadInput, DeviceError

RETRY_S, HANG_S, MOST_STUCK = 0.5, 6.0, 3
STARTING_BEATS, MOST_START_S = 3, 48.0
log = logging.getLogger(__name__)


class Wedged(Exception):
    """So many calls are stuck in a driver that only a new process will help."""


class Session:
    """One attempt to open and use the device."""

    def __init__(self) -> None:
        self.active, self.beat_s, self.beats = True, time.monotonic(), 0
        self.name: str | None = None

    @property
    def starting(self) -> bool:
        return self.beats < STARTING_BEATS

    def alive(self, name: str) -> bool:
        """Call between reads; False when it is time to close."""
        self.name, self.beat_s, self.beats = name, time.monotonic(), self.beats + 1
        return self.active


class Keeper:
    def __init__(
        self, kind: str, use: Callable[[Session], None], reset: Callable[[], None] = lambda: None
    ) -> None:
        self._kind, self._use, self._reset = kind, use, reset
        self._current: tuple[Session, threading.Thread] | None = None
        self._stuck: list[threading.Thread] = []
        self._retry_s, self._start_s = 0.0, HANG_S
        self.problem: str | None = None

    @property
    def open(self) -> bool:
        """Whether any thread may still hold the device."""
        return self._current is not None or bool(self._stuck)

    @property
    def name(self) -> str | None:
        """Of the device, while it works."""
        current = self._current
        return current[0].name if current and current[0].active else None

    def restart(self) -> None:
        if self._current:
            self._current[0].active = False

    def tick(self, wanted: bool) -> None:
        now_s = time.monotonic()
        self._stuck = [thread for thread in self._stuck if thread.is_alive()]
        if self._current:
            session, thread = self._current
            session.active &= wanted
            if not thread.is_alive():
                self._current, self._retry_s = None, now_s + RETRY_S * session.active
            elif now_s - session.beat_s > (self._start_s if session.starting else HANG_S):
                self._give_up_on(session, thread)
            elif session.name and session.active and self.problem:
                log.info("%s is back: %s", self._kind, session.name)
                self.problem = None
        if wanted and not self._current and now_s >= self._retry_s:
            session = Session()
            self._current = (
                session,
                threading.Thread(target=self._run, args=[session], name=self._kind, daemon=True),
            )
            self._current[1].start()

    def _give_up_on(self, session: Session, thread: threading.Thread) -> None:
        session.active, self._current = False, None
        self._stuck.append(thread)
        if session.starting:  # or a device that is always this slow would never start
            self._start_s = min(2 * self._start_s, MOST_START_S)
        self._fail(f"the {self._kind}'s driver has hung: replug it")
        if len(self._stuck) > MOST_STUCK:
            raise Wedged(self.problem)
        threading.Thread(target=self._try_reset, daemon=True).start()

    def _try_reset(self) -> None:
        with suppress(DeviceError, OSError):
            self._reset()

    def _fail(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("%s", problem)
        self.problem = problem

    def _run(self, session: Session) -> None:
        try:
            self._use(session)
        except Exception as error:  # whatever it is, it must reach the slate and not flood the log
            session.name = None
            known = isinstance(error, DeviceError | BadInput)
            self._fail(str(error) if known else f"the {self._kind} failed: {error}")
