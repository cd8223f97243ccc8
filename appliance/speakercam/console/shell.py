"""Reads commands and answers them, in words or in JSON."""

import difflib
import json
import time
from collections import deque

from speakercam.console import checking, configuring, keeping, looking, turning
from speakercam.console.command import Command, Reply, Visit
from speakercam.console.editor import Cancelled
from speakercam.console.terminal import Terminal
from speakercam.errors import BadInput
from speakercam.gadget.front import Front
from speakercam.settings import catalogue

PROMPT = "speakercam> "
BABBLE_LINES, BABBLE_S = 8, 1.0


def _help(_: Visit, topic: str) -> Reply:
    if entry := catalogue.entries().get(topic):
        allowed = f" Allowed: {entry.allowed}." * bool(entry.allowed)
        return Reply(
            f"{entry.help}{allowed} Default: {catalogue.as_text(entry.default)}.", entry._asdict()
        )
    commands = [_find(topic)] if topic else list(COMMANDS.values())
    lines = [f"{c.usage:<22}{c.summary}" for c in commands]
    hint = ["New box? Type `setup`. Tab completes. `json COMMAND` answers in JSON."] * (not topic)
    return Reply("\n".join(lines + hint), {"commands": {c.usage: c.summary for c in commands}})


HELP = Command(
    "help [TOPIC]",
    "This list, or what a setting means",
    _help,
    False,
    lambda _: [*COMMANDS, *catalogue.entries()],
)
COMMANDS: dict[str, Command] = {
    c.name: c
    for c in (
        *checking.COMMANDS,
        *looking.COMMANDS,
        *configuring.COMMANDS,
        *turning.COMMANDS,
        *keeping.COMMANDS,
        HELP,
    )
}


class Unknown(BadInput):
    pass


def _find(name: str) -> Command:
    if command := COMMANDS.get("help" if name == "?" else name.lower()):
        return command
    guess = difflib.get_close_matches(name.lower()[:40], COMMANDS, 1)
    raise Unknown(
        f"{name!r:.40} is not a command. "
        + (f"Did you mean {guess[0]}?" if guess else "Type `help`")
    )


class Shell:
    def __init__(self, front: Front, terminal: Terminal) -> None:
        self._visit, self._terminal = Visit(front, terminal), terminal
        self._unknown_s: deque[float] = deque(maxlen=BABBLE_LINES)

    def _complete(self, before: str) -> list[str]:
        words = before.removeprefix("json ").split(" ")
        if len(words) == 1:
            return sorted(COMMANDS)
        return (
            COMMANDS[words[0]].words(self._visit)
            if len(words) == 2 and words[0] in COMMANDS
            else []
        )

    def _obey(self, line: str) -> Reply:
        name, _, rest = line.strip().partition(" ")
        if name.lower() == "json" and not self._terminal.silent:
            self._terminal.silent = True
            return self._obey(rest or "help")
        if not name:
            problem = self._visit.front.store.problem
            return Reply(
                f"Warning: {problem}" if problem else "Type `help`, or `setup` for a new box."
            )
        command = _find(name)
        if command.name in ("pin", "unlock"):
            self._terminal.editor.forget_last()
        if rest and command.usage == command.name:
            raise BadInput(f"`{command.name}` takes nothing after it")
        if command.guarded:
            self._visit.require_unlocked()
        return command.run(self._visit, rest.strip())

    def _answer(self, reply: Reply, well: bool) -> None:
        if self._terminal.silent:
            self._terminal.put(
                json.dumps(
                    {"ok": well, **reply.data} if well else {"ok": False, "error": reply.text}
                )
                + "\n"
            )
        elif reply.text:
            self._terminal.say(reply.text if well else f"Error: {reply.text}")

    def run(self) -> None:
        """Until the terminal hangs up."""
        try:
            self._serve()
        finally:
            self._visit.let_go()

    def _serve(self) -> None:
        while True:
            self._terminal.silent = False
            try:
                self._answer(self._obey(self._terminal.ask(PROMPT, self._complete)), True)
            except Cancelled:
                self._answer(Reply("cancelled" * self._terminal.silent), False)
            except BadInput as error:
                self._answer(Reply(str(error)), False)
                self._unknown_s.extend([time.monotonic()] * isinstance(error, Unknown))
            except OSError as error:
                self._answer(Reply(f"{error.strerror}: check the card or the stick"), False)
            if (
                len(self._unknown_s) == BABBLE_LINES
                and time.monotonic() - self._unknown_s[0] < BABBLE_S
            ):
                # Noise, a stray paste, or a laptop echoing our own answers back for ever.
                self._terminal.drain()
                self._unknown_s.clear()
