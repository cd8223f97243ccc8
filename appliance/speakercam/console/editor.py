"""Line editing for a plain serial terminal. Pure logic: keys in, echo and lines out.

It needs no more of the terminal than backspace, asks it no questions, and echoes typed text as it
is, so that scripts and noisy lines get on with it as well as people do.
"""

import re
from collections import deque
from collections.abc import Callable
from itertools import takewhile

WIDTH, LONGEST_LINE = 80, 4096
ESCAPE = re.compile(r"\x1b(\[[0-9;?]{0,12}[@-~]|O[@-~])")
UNFINISHED_ESCAPE = re.compile(r"\x1b(\[[0-9;?]{0,12}|O)?")
KEYS = {"A": "\x10", "B": "\x0e", "C": "\x06", "D": "\x02", "H": "\x01", "F": "\x05"}
KEYS |= {"1~": "\x01", "4~": "\x05", "3~": "\x04"}


class Cancelled(Exception):
    """Ctrl-C."""


class TooLong(Exception):
    pass


class Editor:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write, self._history = write, deque[str](maxlen=100)
        self._escape, self._after_return = "", False
        self.begin("")

    def begin(
        self, prompt: str, complete: Callable[[str], list[str]] | None = None, secret: bool = False
    ) -> None:
        """Without `complete` the line is an answer: it has no history, and keeps its tabs."""
        self._prompt, self._complete, self._secret = prompt, complete, secret
        self._line, self._cursor, self._recalled, self._too_long = "", 0, 0, False
        self._shown = prompt
        self._write(prompt)

    def key(self, key: str) -> str | None:
        """Take one character; returns the line when it is entered."""
        after_return, self._after_return = self._after_return, key == "\r"
        if key in "\n\0" and after_return:
            return None
        if self._escape or key == "\x1b":
            sequence, self._escape = self._escape + key, ""
            if UNFINISHED_ESCAPE.fullmatch(sequence):
                self._escape = sequence
                return None
            if found := ESCAPE.fullmatch(sequence):
                key = KEYS.get(found[1][1:], "\0")
        if key in "\r\n\x03":
            return self._finish(key)
        if key.isprintable() or key == "\u00a0" or (key == "\t" and not self._complete):
            self._insert(key)
        elif key == "\t":
            self._tab()
        else:
            self._edit(key)
        return None

    @property
    def begun(self) -> bool:
        return bool(self._line)

    def forget_last(self) -> None:
        if self._history:
            self._history.pop()

    def _finish(self, key: str) -> str:
        self._write("\n")
        if key == "\x03":
            raise Cancelled
        if self._too_long:
            raise TooLong
        if self._complete and self._line.strip():
            self._history.append(self._line)
        return self._line

    def _insert(self, text: str) -> None:
        text = text.replace("\ufffd", "")  # line noise
        self._too_long |= len(self._line) + len(text) > LONGEST_LINE
        if not self._too_long:
            at_end = self._cursor == len(self._line)
            self._line = self._line[: self._cursor] + text + self._line[self._cursor :]
            self._cursor += len(text)
            if not at_end:
                self._redraw()
            elif len(self._shown) + len(text) < WIDTH:
                self._shown += text
                self._write("*" * len(text) if self._secret else text)
            elif len(self._line) % 16 == 0 or len(self._line) < 4 * WIDTH:
                self._redraw()  # a long paste need not all be shown

    def _edit(self, key: str) -> None:
        line, at = self._line, self._cursor
        if key in "\x10\x0e" and self._complete:  # up, down
            self._recalled = min(
                max(self._recalled + (1 if key == "\x10" else -1), 0), len(self._history)
            )
            line = self._history[-self._recalled] if self._recalled else ""
            at = len(line)
        elif key in "\x08\x7f\x15\x17":  # a character, the line or a word, backwards
            keep = {"\x15": 0, "\x17": line[:at].rstrip().rfind(" ") + 1}.get(key, max(at - 1, 0))
            line, at = line[:keep] + line[at:], keep
        elif key == "\x04":
            line = line[:at] + line[at + 1 :]
        else:
            at = {
                "\x01": 0,
                "\x05": len(line),
                "\x02": max(at - 1, 0),
                "\x06": min(at + 1, len(line)),
            }.get(key, at)
        if (line, at) != (self._line, self._cursor):
            self._line, self._cursor = line, at
            self._redraw()

    def _tab(self) -> None:
        before = self._line[: self._cursor]
        word = before.rpartition(" ")[2]
        options = (
            [o for o in self._complete(before) if o.startswith(word)] if self._complete else []
        )
        shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*options, strict=False))
        if more := "".join(letters[0] for letters in shared)[len(word) :] + " " * (
            len(options) == 1
        ):
            self._insert(more)
        elif options:
            self._write("\n" + "\n".join(options) + "\n")
            self._redraw()

    def _redraw(self) -> None:
        """A line wider than the screen scrolls sideways, by half a screen at a time."""
        room = WIDTH - 1 - len(self._prompt)
        first = (
            max(self._cursor - room + room // 2, 0) // (room // 2) * (room // 2)
            if self._cursor > room
            else 0
        )
        visible = self._line[first : first + room]
        shown = self._prompt + ("*" * len(visible) if self._secret else visible)
        padded = shown.ljust(len(self._shown))
        self._write("\r" + padded + "\b" * (len(padded) - len(self._prompt) - self._cursor + first))
        self._shown = shown
