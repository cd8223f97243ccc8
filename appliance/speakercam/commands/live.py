"""What `run`, `record` and `collect` share."""

import logging
import os
import signal
import time
from argparse import Namespace
from collections.abc import Callable

from speakercam.devices import systemd
from speakercam.devices.interfaces import LaptopSound
from speakercam.live.box import Box
from speakercam.live.keeper import Wedged
from speakercam.live.playback import recorded_rig
from speakercam.live.rig import Rig, real_rig
from speakercam.recording.folder import RIG
from speakercam.settings.load import load
from speakercam.settings.profiles import board_defaults
from speakercam.settings.schema import Settings


def settings_of(options: Namespace) -> Settings:
    return load(
        options.config or (options.recording and options.recording / RIG),
        options.set,
        board_defaults(),
    )


def rig_of(options: Namespace, laptop: LaptopSound | None = None) -> Rig:
    return recorded_rig(options.recording, laptop) if options.recording else real_rig(laptop)


def drive(box: Box, seconds: float, go_on: Callable[[], bool]) -> None:
    """Until the time is up, `go_on` says no, or Ctrl-C, which is an ordinary way to stop."""
    end_s, signals = time.monotonic() + seconds, list[int]()

    def stop(number: int, _: object) -> None:
        """An exception could be lost in a library's callback, and leave the camera on."""
        signals.append(number)
        signal.signal(number, signal.default_int_handler)  # a second one does not wait

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    systemd.notify("READY=1")
    try:
        while not signals and time.monotonic() < end_s and go_on():
            box.step()
    except KeyboardInterrupt:
        pass
    except Wedged as error:
        logging.error("stopping, to be restarted: %s", error)
        os._exit(1)  # a clean exit would wait on the stuck driver
    finally:
        box.close()
