"""speakercam collect

It is steered by voice alone, as whoever talks is two metres from the keyboard.
"""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import takewhile

import numpy as np
import soxr

from speakercam.angles import apart_deg, turn_deg
from speakercam.arrays import Floats
from speakercam.call.health import ArrayCheck
from speakercam.commands.live import rig_of, settings_of
from speakercam.commands.progress import say
from speakercam.errors import BadInput, DeviceError
from speakercam.hearing.frames import RATE_HZ, STEP, STEP_S
from speakercam.hearing.heard import Heard
from speakercam.hearing.listener import Listener
from speakercam.hearing.shape import ArrayShape
from speakercam.recording.collection import Collection
from speakercam.recording.folder import Recording
from speakercam.settings.schema import Settings

TAKE_S, QUIET_S, PATIENCE_S = 5.0, 1.5, 20.0  # the paper has ten half-seconds from each direction
MOST_OFF_DEG = 25.0
Steps = Iterator[tuple[Heard, Floats]]


def _in_words(azimuth_deg: float) -> str:
    left_deg = round(turn_deg(azimuth_deg, 90))
    if left_deg % 180 == 0:
        return "straight behind the camera" if left_deg else "straight ahead of the camera"
    return f"{abs(left_deg)} degrees to the camera's {'left' if left_deg > 0 else 'right'}"


def _steps(blocks: Iterable[Floats], rate_hz: int, settings: Settings) -> Steps:
    """What the default locator hears, each with its samples x microphones."""
    channels = settings.array.mic_channels
    rig = {"array": {"mics_m": settings.mics_in_room_m, "span_deg": settings.array.span_deg}}
    listener = Listener(Settings.model_validate(rig), RATE_HZ)
    resampler = soxr.ResampleStream(rate_hz, RATE_HZ, len(channels))
    waiting = np.zeros((0, len(channels)), np.float32)
    for block in blocks:
        sound = resampler.resample_chunk(block.take(channels, 1))
        listener.feed(sound)
        waiting = np.concatenate([waiting, sound])
        for heard in listener.poll():
            yield heard, waiting[:STEP]
            waiting = waiting[STEP:]


def _take(steps: Steps) -> tuple[Floats, list[float]] | None:
    """Some seconds of speech and its bearings, or None if nobody talks."""
    parts: list[Floats] = []
    bearings_deg, quiet_s = [], 0.0
    while len(parts) * STEP_S < TAKE_S:
        heard, sound = next(steps)
        quiet_s = 0 if heard.talkers_deg else quiet_s + STEP_S
        if quiet_s > PATIENCE_S:
            return None
        if heard.talkers_deg:
            parts.append(sound)
            bearings_deg.append(heard.talkers_deg[0])
    return np.concatenate(parts), bearings_deg


def _await_quiet(steps: Steps) -> None:
    quiet_s = 0.0
    while quiet_s < QUIET_S:
        quiet_s = 0 if next(steps)[0].talkers_deg else quiet_s + STEP_S


def _guide(steps: Steps, collection: Collection, wanted_deg: list[int]) -> None:
    for azimuth_deg in wanted_deg:
        while azimuth_deg not in collection.azimuths_deg:
            say(f"Go {_in_words(azimuth_deg)}, 2 m from the array, and talk.")
            if (take := _take(steps)) is None:
                say("  Nothing heard; skipped.")
                break
            sound, bearings_deg = take
            off_deg = float(np.median(turn_deg(np.array(bearings_deg), azimuth_deg)))
            if abs(off_deg) > MOST_OFF_DEG:
                say(
                    f"  Not kept: that came from {_in_words(azimuth_deg + off_deg)}. Stop, and try "
                    "again. If you were in the right place, calibrate the array first."
                )
            else:
                collection.add(azimuth_deg, sound)
                say("  Kept. Stop talking.")
            _await_quiet(steps)


def _open(options: Namespace, opened: ExitStack) -> tuple[Iterable[Floats], int, Settings]:
    settings = settings_of(options)
    if options.recording:
        sound = opened.enter_context(Recording(options.recording, options.set)).sound
        if not settings.array.mics_m or settings.array.highest_channel >= sound.channels:
            raise BadInput(f"array.mics_m is needed, for the channels that {sound.path} has")
        return sound.each_second(), sound.rate_hz, settings
    array = opened.enter_context(closing(rig_of(options).open_array(settings)))
    check, second = (
        ArrayCheck(settings.array, array.profiles, array.channels),
        [array.read().samples],
    )
    while sum(map(len, second)) < array.rate_hz:
        second.append(array.read().samples)
    health = check.listen(np.concatenate(second))
    for problem in health.problems:
        say(f"{array.name}: {problem}")
    if not health.array.mics_m:
        raise DeviceError(f"{array.name} cannot tell directions, so nothing was collected")
    blocks = (block.samples for block in iter(array.read, None))
    return blocks, array.rate_hz, settings.model_copy(update={"array": health.array})


def run(options: Namespace) -> None:
    with ExitStack() as opened:
        blocks, rate_hz, settings = _open(options, opened)
        collection = Collection.begin(options.folder, settings.mics_in_room_m)
        front_deg = ArrayShape(np.array(settings.mics_in_room_m)).front_deg
        reach_deg = 180 if front_deg is None and settings.array.span_deg == 360 else 90
        circle = [a % 360 for a in range(90, 450, 10)]
        wanted_deg = [a for a in circle if apart_deg(a, front_deg or 90) <= reach_deg]
        say(
            f"Talk, or play speech from a loudspeaker, from each of {len(wanted_deg)} directions. Left "
            f"and right are as the camera sees them. {PATIENCE_S:g} s of silence skips one; Ctrl-C stops."
        )
        steps = takewhile(lambda s: s[0].t_s < options.seconds, _steps(blocks, rate_hz, settings))
        with suppress(StopIteration, KeyboardInterrupt):
            _guide(steps, collection, wanted_deg)
    have = len(set(wanted_deg).intersection(collection.azimuths_deg))
    say(f"{options.folder} has {have} of {len(wanted_deg)} directions.")
    if have < len(wanted_deg):
        say("Run this again to add the rest.")
    say(f"To fine-tune: make locator RECIPE='--collected {options.folder} --name my-room'")
