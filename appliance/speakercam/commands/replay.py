"""speakercam replay"""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from speakercam.commands.progress import with_progress
from speakercam.errors import BadInput
from speakercam.events import event
from speakercam.loop import Moment
from speakercam.output_file import refuse_clashes, replacing
from speakercam.picture.compose import outgoing
from speakercam.recording.folder import Recording
from speakercam.recording.movie import Movie
from speakercam.replay import replay


def direct(
    recording: Recording, events: str | None, video: Path | None, audio: Path | None = None
) -> Iterator[Moment]:
    """Replay into the files asked for, which appear only once the last moment has been taken."""
    events_path = Path(events) if events and events != "-" else None
    refuse_clashes([path for path in (events_path, video, audio) if path], recording.files)
    settings, movie, call = recording.settings, None, None
    with ExitStack() as outputs:
        lines = sys.stdout if events else None
        if events_path:
            lines = outputs.enter_context(outputs.enter_context(replacing(events_path)).open("w"))
        if video:
            draft = outputs.enter_context(replacing(video))
            movie = outputs.enter_context(
                closing(Movie(draft, recording.video.rate, recording.sound.rate_hz))
            )
        if audio:
            from speakercam.recording.call_sound import CallSound  # needs the live extra

            draft = outputs.enter_context(replacing(audio))
            call = outputs.enter_context(
                closing(CallSound(draft, settings, recording.sound.rate_hz))
            )
        for moment, sound in with_progress(replay(recording), recording.video.count, "frame"):
            if lines:
                lines.write(json.dumps(event(moment)) + "\n")
            if movie:
                movie.add_picture(outgoing(moment, settings.picture.size, settings))
                movie.add_sound(sound[:, (settings.array.mic_channels or (0,))[0]])
            if call:
                call.add(sound, moment.heard)
            yield moment


def run(options: Namespace) -> None:
    for path, suffixes in ((options.video, (".mp4", ".m4v", ".mov")), (options.audio, (".wav",))):
        if path and path.suffix and path.suffix.lower() not in suffixes:
            raise BadInput(f"{path} would not be what its name says: end it in {suffixes[0]}")
    overrides = options.set + ["picture.overlay=true"] * options.overlay
    with Recording(options.recording, overrides) as recording:
        events = options.events or (None if options.video or options.audio else "-")
        for _ in direct(recording, events, options.video, options.audio):
            pass
