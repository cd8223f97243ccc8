"""Reads commands and answers them, in words or in JSON."""

import difflib
import json
import re
import time
from collections import deque

from speakercam.console import (
    checking,
    configuring,
    framing,
    guarding,
    keeping,
    looking,
    stick,
    turning,
)
from speakercam.console.command import Command, Reply, Visit, first_word
from speakercam.console.editor import Cancelled
from speakercam.console.terminal import Terminal, plain
from speakercam.errors import BadInput
from speakercam.gadget.front import Front
from speakercam.settings import catalogue

PROMPT = "speakercam> "
BABBLE_LINES, BABBLE_S = 8, 1.0


def _help(visit: Visit, topic: str) -> Reply:
    name = topic.lower()
    if name and name not in COMMANDS and catalogue.nearest(name):
        return configuring.explain(visit, topic)
    commands = [_find(topic)] if topic else list(COMMANDS.values())
    lines = [f"{c.usage:<22}{c.summary}" for c in commands]
    if not topic:
        lines.append("New box? Type `setup`. Tab completes. `json COMMAND` answers in JSON.")
    elif name in catalogue.names():  # `head` and `record` are sections too
        lines.append(configuring.explain(visit, name).text)
    return Reply("\n".join(lines), {"commands": {c.usage: c.summary for c in commands}})


COMMANDS: dict[str, Command] = {
    command.name: command
    for module in (checking, looking, configuring, framing, turning, stick, guarding, keeping)
    for command in module.COMMANDS
}
COMMANDS["help"] = Command(
    "help [TOPIC]",
    "This list, or what a setting means",
    _help,
    False,
    list(dict.fromkeys([*COMMANDS, *catalogue.entries()])),
)
ALIASES = {"?": "help", "quit": "exit"}


class Unknown(BadInput):
    pass


def _find(name: str) -> Command:
    if command := COMMANDS.get(ALIASES.get(name, name.lower())):
        return command
    if "." in name and (key := re.split("[=:]", name.lower())[0]) in catalogue.entries():
        raise Unknown(f"{key} is a setting: write `set {key} VALUE`, or `get {key}`")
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
        command = COMMANDS.get(words[0].lower())
        return list(command.words) if command and len(words) == 2 else []

    def _obey(self, line: str) -> Reply:
        name, rest = first_word(line)
        if name.lower() == "json" and not self._terminal.silent:
            self._terminal.silent = True
            return self._obey(rest or "help")
        if not name:
            problem = self._visit.front.store.problem
            return Reply(
                f"Warning: {problem}" if problem else "Type `help`, or `setup` for a new box."
            )
        # A PIN stays out of the history, also when it is typed alone or after a misspelt command.
        if name.lower() in ("pin", "unlock") or (
            name.lower() not in COMMANDS and re.search(r"\d{4}", line)
        ):
            self._terminal.editor.forget_last()
        command = _find(name)
        if rest and command.usage == command.name:
            raise BadInput(f"`{command.name}` takes nothing after it")
        if command.guarded:
            self._visit.require_unlocked()
        return command.run(self._visit, rest)

    def _answer(self, reply: Reply, well: bool) -> None:
        if self._terminal.silent:
            answer = {"ok": True, **reply.data} if well else {"ok": False, "error": reply.text}
            self._terminal.put(json.dumps(answer) + "\n")
        elif not reply.wrapped:
            self._terminal.put(plain(reply.text) + "\n")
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
