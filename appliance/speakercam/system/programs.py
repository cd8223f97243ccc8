"""RAUC and systemd, through their commands."""

import re
import subprocess


class Refused(Exception):
    """A program failed; this is the last thing it said."""


def call(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace")
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"{command[0]} failed"]
        reasons = re.findall(r"LastError: (.+)", done.stdout + done.stderr)
        raise Refused((reasons or lines)[-1][:300])
    return done.stdout


def make_booted_slot_primary() -> None:
    call("rauc", "status", "mark-active", "booted")
