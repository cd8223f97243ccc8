"""A conversation over any byte stream."""

import codecs
import textwrap
import time
from collections import deque
from collections.abc import Callable
from typing import Literal

from speakercam.console.editor import LONGEST_LINE, WIDTH, Cancelled, Editor, TooLong
from speakercam.errors import BadInput

Kind = Literal["port", "own", "script"]  # a serial port, the terminal that started us, or a pipe


def plain(text: str) -> str:
    """Names come from devices and users; none may steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


class Terminal:
    def __init__(
        self,
        read: Callable[[float], bytes],
        write: Callable[[bytes], None],
        kind: Kind,
    ) -> None:
        """`read` waits at most so many seconds, and raises EOFError or OSError on a hang-up.

        A script is read only at prompts, so neither its next line nor its end cuts a command short.
        """
        self.kind = kind
        self._read, self._write, self._keys, self._unsent = read, write, deque[str](), ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.editor = Editor(self.put)
        self.silent = False  # for JSON answers, which have no commentary

    def put(self, text: str) -> None:
        self._unsent += text

    def flush(self) -> None:
        text, self._unsent = self._unsent, ""
        if text:
            self._write(text.replace("\n", "\r\n").encode(errors="replace"))

    def say(self, text: str) -> None:
        if not self.silent:
            for line in plain(text).split("\n"):
                indent = " " * min(len(line) - len(line.lstrip()) + 2, 14)
                lines = textwrap.wrap(
                    line, WIDTH - 1, subsequent_indent=indent, break_on_hyphens=False
                )
                self.put("\n".join(lines) + "\n")
            self.flush()

    def wait(self, seconds: float) -> bool:
        """Whether a key is waiting, or comes within that time."""
        if not self._keys:
            self.flush()
            self._keys.extend(self._decoder.decode(self._read(seconds)))
        return bool(self._keys)

    def interrupted(self, seconds: float) -> bool:
        """Wait that long, unless a key is pressed; the line feed of a CRLF is no key."""
        if self.kind == "script":
            self.pause(seconds)
            return False
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0:
            if self.wait(left_s) and self._keys.popleft() not in "\n\0":
                self._keys.clear()
                return True
        return False

    def pause(self, seconds: float) -> None:
        """Wait, keeping what is typed ahead, unless it is Ctrl-C."""
        end_s = time.monotonic() + seconds
        self.flush()
        if self.kind == "script":
            time.sleep(seconds)
        while (left_s := end_s - time.monotonic()) > 0 and "\x03" not in self._keys:
            self._keys.extend(
                self._decoder.decode(self._read(left_s))[: LONGEST_LINE - len(self._keys)]
            )
        if "\x03" in self._keys:
            self._keys.clear()
            raise Cancelled

    def drain(self) -> None:
        """Drop input until the line falls quiet."""
        self._keys.clear()
        while self.wait(0.3):
            self._keys.clear()

    def _next_key(self) -> str:
        try:
            while not self.wait(1.0):
                pass
        except EOFError:
            if self.kind != "script" or not self.editor.begun:
                raise
            return "\n"  # Notepad leaves a file's last line without one
        return self._keys.popleft()

    def ask(
        self, prompt: str, complete: Callable[[str], list[str]] | None = None, secret: bool = False
    ) -> str:
        self.editor.begin(prompt, complete, secret)
        try:
            while (line := self.editor.key(self._next_key())) is None:
                pass
        except TooLong:
            raise BadInput(
                f"that line is over {LONGEST_LINE} characters, and was not taken"
            ) from None
        return line
