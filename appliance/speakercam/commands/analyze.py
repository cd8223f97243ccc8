"""speakercam analyze"""

import json
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from speakercam import rttm
from speakercam.analysis.heads import InView
from speakercam.analysis.meeting import Scene, analyse
from speakercam.analysis.report import page
from speakercam.analysis.seats import SeatRecording
from speakercam.commands.progress import with_progress
from speakercam.errors import BadInput
from speakercam.output_file import replacing
from speakercam.recording.folder import RIG, Recording
from speakercam.replay import replay
from speakercam.settings.load import load

OUTPUTS = "meeting.rttm", "meeting.json", "report.html"
MOST_NAME = 80
# Faces are not read twice, and a fixed view keeps to the main camera, which poses are measured from.
OVERRIDES = "analysis.live=false", "director.mode=preset"
log = logging.getLogger(__name__)


def _text(argument: str) -> str:
    """Bytes that are not UTF-8 can be an argument or a folder's name, but cannot be written out."""
    return " ".join(os.fsencode(argument).decode(errors="replace").split())


def _names(given: Iterable[str]) -> dict[int, str]:
    names = {}
    for pair in map(_text, given):
        number, _, name = (part.strip() for part in pair.partition("="))
        if not (number.isdecimal() and len(number) < 10 and 0 < len(name) <= MOST_NAME):
            raise BadInput(
                f"--name {pair:.100}: write a person's number and a name of up to {MOST_NAME} "
                "characters, such as 2=Ada"
            )
        names[int(number)] = name
    return names


def _replayed(recording: Recording) -> Iterator[Scene]:
    for moment, _ in replay(recording):
        frame, ignored = moment.frame, [person.id for person in moment.ignored]
        seen = [InView(frame, person) for person in moment.people]
        yield Scene(frame.t_s, [(frame, moment.lens)], seen, moment.floor, ignored)


def run(options: Namespace) -> None:
    folder, out, names = options.recording, options.out, _names(options.name)
    overrides = [*options.set, *OVERRIDES]
    with ExitStack() as opened:
        if (folder / RIG).is_file() and (settings := load(folder / RIG, overrides)).analysis.seats:
            seats = opened.enter_context(SeatRecording(folder, settings))
            scenes, count, names = seats.scenes(), seats.count, seats.names | names
        else:
            recording = opened.enter_context(Recording(folder, overrides))
            settings, scenes = recording.settings, _replayed(recording)
            count = recording.video.count
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(
                f"cannot make the folder {out}: {error.strerror}. Give --out another"
            ) from error
        drafts = [opened.enter_context(replacing(out / name)) for name in OUTPUTS]
        minutes, album = analyse(with_progress(scenes, count, "frame"), settings)
        meeting = minutes.written(_text(folder.resolve().name), names)
        called = {person["id"]: person["name"] for person in meeting["people"]}
        speech = (rttm.Segment(called[k], start_s, end_s) for start_s, end_s, k in minutes.speech())
        texts = (
            "".join(rttm.lines(meeting["title"], speech)),
            json.dumps(meeting, ensure_ascii=False) + "\n",
            page(meeting, album.stills),
        )
        for draft, text in zip(drafts, texts, strict=True):
            draft.write_text(text, "utf-8")
    for k in names.keys() - called.keys():
        log.warning("--name %d: nobody has that number. The people are %s", k, sorted(called))
    if not called:
        log.warning("nobody was seen or heard: check the picture and the camera's settings")
    print(f"The report is {out / OUTPUTS[-1]}", file=sys.stderr)
