"""speakercam locate"""

import json
import math
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from speakercam.commands.progress import with_progress
from speakercam.errors import BadInput
from speakercam.hearing.heard import Heard
from speakercam.hearing.listener import Listener
from speakercam.recording.sound import SoundFile
from speakercam.settings.load import load
from speakercam.settings.schema import Settings


def array_settings(config: Path | None, overrides: list[str]) -> Settings:
    settings = load(config, overrides)
    if not settings.array.mics_m:
        where = f"{config}: " if config else "give --config RIG: "
        raise BadInput(f"{where}array.mics_m is needed, with each microphone's [x, y, z] in metres")
    return settings


def hear_file(path: Path, settings: Settings) -> Iterator[Heard]:
    with closing(SoundFile(path, settings.array)) as sound:
        listener = Listener(settings, sound.rate_hz)
        for block in with_progress(sound.each_second(), math.ceil(sound.seconds or 0) or None, "s"):
            listener.feed(block)
            yield from listener.poll()


def run(options: Namespace) -> None:
    for heard in hear_file(options.audio, array_settings(options.config, options.set)):
        bearings = [round(a, 1) % 360 for a in heard.talkers_deg]
        print(json.dumps({"t": round(heard.t_s, 3), "azimuths_deg": bearings}))
