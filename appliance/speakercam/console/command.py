"""What a console command is."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from speakercam.console.terminal import Terminal
from speakercam.errors import BadInput
from speakercam.gadget.front import Front
from speakercam.live.demand import Status

UNLOCKED_S = 600.0


class Reply(NamedTuple):
    text: str  # for people
    data: dict[str, Any] = {}  # noqa: RUF012 - never changed


@dataclass
class Visit:
    """One terminal's stay."""

    front: Front
    terminal: Terminal
    _unlocked: tuple[float, int] = field(default=(-UNLOCKED_S, -1))
    held: dict[str, Any] = field(default_factory=dict)
    _holding: ExitStack = field(default_factory=ExitStack)

    def hold(self, seconds: float, **wishes: Any) -> None:
        """Ask for something beyond this command, but not for ever: a terminal may just be left."""
        before, self._holding = self._holding, ExitStack()
        self._holding.enter_context(self.front.asking(**wishes))
        before.close()
        self.held, timer = dict(wishes), threading.Timer(seconds, self._holding.close)
        self._holding.callback(self.held.clear)
        self._holding.callback(timer.cancel)
        timer.daemon = True
        timer.start()

    def let_go(self) -> None:
        self._holding.close()

    def unlock(self) -> None:
        self._unlocked = time.monotonic(), self.front.pin.changes

    def lock(self) -> None:
        self._unlocked = -UNLOCKED_S, -1

    def require_unlocked(self) -> None:
        since_s, changes = self._unlocked
        if self.front.pin.is_set and (
            time.monotonic() - since_s > UNLOCKED_S or changes != self.front.pin.changes
        ):
            raise BadInput("that needs the PIN: type `unlock`")
        self.unlock()

    def await_status(self, ready: Callable[[Status], Any], seconds: float) -> Status:
        """The loop's status once it is `ready`, or as it is when the time is up."""
        end_s = time.monotonic() + seconds
        while (
            not ((status := self.front.link.status) and ready(status)) and time.monotonic() < end_s
        ):
            self.terminal.pause(0.1)
        if not status:
            raise BadInput("the camera loop is not running: wait for it to start, or see `log`")
        return status

    def require_capture(self) -> None:
        if self.front.privacy:
            raise BadInput("privacy is on: press the privacy button on the box")


class Command(NamedTuple):
    usage: str  # the name, then its arguments; optional ones in brackets
    summary: str
    run: Callable[[Visit, str], Reply]
    guarded: bool = False
    words: Callable[[Visit], list[str]] = lambda _: []  # for completion

    @property
    def name(self) -> str:
        return self.usage.split()[0]


def one_of(word: str, *allowed: str) -> str:
    if word.lower() not in allowed:
        raise BadInput(
            f"{word or 'nothing'!r:.40} will not do here: write {' or '.join(filter(None, allowed))}"
        )
    return word.lower()
