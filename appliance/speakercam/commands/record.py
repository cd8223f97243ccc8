"""speakercam record"""

from argparse import Namespace

from speakercam.commands.live import drive, rig_of, settings_of
from speakercam.commands.progress import say
from speakercam.errors import BadInput, DeviceError
from speakercam.live.box import Box
from speakercam.live.demand import Demand
from speakercam.live.outputs import LocalOutput


def run(options: Namespace) -> None:
    folder = options.folder
    if folder.exists() or not folder.parent.is_dir():
        raise BadInput(f"{folder} already exists, or its parent does not: name a new folder")
    output, rig = LocalOutput(Demand(record_to=str(folder)), lambda _: None), rig_of(options)
    box = Box(settings_of(options), rig, output)
    say(f"Recording to {folder}; Ctrl-C stops.")

    def stopped() -> str | None:
        reason: str | None = (output.status.get("recording") or {}).get("stopped")
        return reason

    drive(box, options.seconds, lambda: not rig.ended() and not stopped())
    if not folder.exists():
        raise DeviceError(
            f"nothing was recorded: {box.eyes.keeper.problem or f'cannot make {folder}'}"
        )
