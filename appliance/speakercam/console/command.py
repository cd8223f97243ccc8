"""What a console command is."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from speakercam.console.terminal import Terminal
from speakercam.errors import BadInput
from speakercam.gadget.front import Front
from speakercam.live.demand import Status

UNLOCKED_S, OPEN_S = 600.0, 20.0
ABSENT_S = 40.0  # the loop says nothing while it restarts, or compiles a kernel for the first time


class Reply(NamedTuple):
    text: str  # for people
    data: dict[str, Any] = {}  # noqa: RUF012 - never changed
    wrapped: bool = True  # not if it is to be pasted elsewhere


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

    def await_status(self, ready: Callable[[Status], Any] = bool, seconds: float = 0) -> Status:
        """The loop's status once it is `ready`, or as it is when the time is up."""
        start_s = time.monotonic()
        while not ((status := self.front.link.status) and ready(status)):
            if time.monotonic() - start_s > (seconds if status else seconds + ABSENT_S):
                break
            self.terminal.pause(0.1)
        if not status:
            raise BadInput("the camera loop is not running: wait for it to start, or see `log`")
        return status

    def await_devices(self, ready: Callable[[Status], Any]) -> Status:
        """As `await_status`, for devices that have only just been asked for."""
        self.terminal.pause(0.7)  # the loop has to take that up
        return self.await_status(ready, OPEN_S)

    def confirm(self, answer: str, warning: str) -> None:
        if not answer and not self.terminal.silent:
            self.terminal.say(warning)
            if self.terminal.ask("Type yes to go on> ").strip().lower() != "yes":
                raise BadInput("nothing was done")
        elif answer.lower() != "yes":
            raise BadInput(f"{warning} Nothing was done; add `yes` to go on")

    def require_capture(self) -> None:
        if self.front.privacy:
            raise BadInput("privacy is on: press the privacy button on the box")


class Command(NamedTuple):
    usage: str  # the name, then its arguments; optional ones in brackets
    summary: str
    run: Callable[[Visit, str], Reply]
    guarded: bool = False
    words: Sequence[str] = ()  # for completion

    @property
    def name(self) -> str:
        return self.usage.split()[0]


def first_word(text: str) -> tuple[str, str]:
    """And the rest. Text from a web page may have no-break spaces between them."""
    word, rest, *_ = *text.split(maxsplit=1), "", ""
    return word, rest.strip()


def one_of(word: str, *allowed: str) -> str:
    if word.lower() not in allowed:
        choices = " or ".join(", ".join(filter(None, allowed)).rsplit(", ", 1))
        fault = f"{word!r:.40} will not do here" if word else "a word is missing"
        raise BadInput(f"{fault}: write {choices}")
    return word.lower()
