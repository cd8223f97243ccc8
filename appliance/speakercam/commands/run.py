"""speakercam run"""

from argparse import Namespace
from contextlib import closing
from pathlib import Path

from speakercam.commands.live import drive, rig_of, settings_of
from speakercam.devices import systemd
from speakercam.devices.gadget_sound import GadgetSound
from speakercam.errors import BadInput, DeviceError
from speakercam.gadget.link import GadgetOutput
from speakercam.live.box import Box
from speakercam.live.demand import Demand
from speakercam.live.outputs import LocalOutput, Window
from speakercam.live.writing import movie_writer
from speakercam.output_file import refuse_clashes, replacing


def _to_file(options: Namespace, path: Path) -> None:
    if path.suffix.lower() != ".mp4":
        raise BadInput(f"--output {path}: write window, usb, or a file name that ends in .mp4")
    refuse_clashes([path], list(options.recording.glob("*")) if options.recording else [])
    settings, rig = settings_of(options), rig_of(options)
    with replacing(path) as draft:
        with closing(movie_writer(draft)) as writer:
            box = Box(
                settings, rig, LocalOutput(Demand(size=settings.picture.size), writer.picture)
            )
            box.ears.voice_tap = writer.sound
            drive(box, options.seconds, lambda: not rig.ended() and not writer.stopped)
        if not writer.seconds:
            raise DeviceError(
                f"{path} was not written: {box.eyes.keeper.problem or 'no picture came'}"
            )


def run(options: Namespace) -> None:
    if options.output == "usb":
        output, sound = GadgetOutput(options.socket, systemd.service_log()), GadgetSound()
        box = Box(settings_of(options), rig_of(options, sound), output)
        drive(box, options.seconds, lambda: True)
    elif options.output == "window":
        settings, rig, window = settings_of(options), rig_of(options), Window()
        box = Box(settings, rig, LocalOutput(Demand(size=settings.picture.size), window.show))
        drive(box, options.seconds, lambda: window.keep_open() and not rig.ended())
    else:
        _to_file(options, Path(options.output))
