"""What the image says about itself, in files that root writes and anyone may read."""

import json
import re
from pathlib import Path

from speakercam.errors import BadInput
from speakercam.output_file import replacing

RUN, COMMAND_LINE = Path("/run/card"), Path("/proc/cmdline")
RECORD = Path("/var/lib/speakercam-update/record.json")


def slot() -> str | None:
    """None off the image."""
    return (RUN / "slot").read_text().strip() if (RUN / "slot").exists() else None


def build() -> str:
    """When this slot's image was built, in digits that sort."""
    found = re.search(r"\bspeakercam\.build=(\S+)", COMMAND_LINE.read_text())
    return found[1] if found else ""


def on_trial() -> bool:
    return (RUN / "trial").exists()


def note(subject: str, text: str) -> None:
    """For the console, until the next boot."""
    with replacing(RUN / "notes" / subject) as draft:
        draft.write_text(text)


def notes() -> dict[str, str]:
    texts = {path.name: path.read_text().strip() for path in sorted(RUN.glob("notes/[!.]*"))}
    return {subject: text for subject, text in texts.items() if text}


def last_trial() -> tuple[str, str]:
    """The build that was tried last, and what came of it."""
    try:
        record = json.loads(RECORD.read_text())
        return record["build"], record["outcome"]
    except (OSError, ValueError, KeyError):
        return "", ""


def record_trial(tried: str, outcome: str) -> bool:
    """Returns whether the card took it."""
    try:
        RECORD.parent.mkdir(exist_ok=True)
        with replacing(RECORD) as draft:
            draft.write_text(json.dumps({"build": tried, "outcome": outcome}))
    except (OSError, BadInput):
        return False
    return True
