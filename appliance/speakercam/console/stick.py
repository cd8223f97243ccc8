"""Console commands that write to the USB stick."""

import json
import platform
import zipfile
from itertools import count
from pathlib import Path

from speakercam.console.command import Command, Reply, Visit, one_of
from speakercam.console.looking import whole_status
from speakercam.devices import sysfs
from speakercam.errors import BadInput
from speakercam.output_file import replacing
from speakercam.settings.load import dump

FINISH_S = 30.0


def _new_on_stick(visit: Visit, name: str) -> Path:
    """Numbered, as the box has no clock."""
    stick = visit.front.stick
    if stick is None:
        raise BadInput("no folder stands in for the USB stick: start the console with --stick DIR")
    if not stick.is_dir():
        raise BadInput("there is no USB stick: plug one into the box, formatted as FAT or exFAT")
    return next(path for n in count(1) if not (path := stick / name.format(n)).exists())


def _stop(visit: Visit) -> Reply:
    folder, visit.front.record_to = visit.front.record_to, None
    visit.front.update()
    if not folder:
        return Reply("Nothing was being recorded.")
    visit.terminal.pause(1.5)
    if visit.await_status(lambda status: not status.get("writing"), FINISH_S).get("writing"):
        raise BadInput(f"{folder.name} is still being written: leave the stick in for a minute")
    return Reply(f"Stopped {folder.name}. The stick can be taken out.")


def _record(visit: Visit, action: str) -> Reply:
    if one_of(action, "start", "stop") == "stop":
        return _stop(visit)
    front = visit.front
    visit.require_capture()
    folder = front.record_to = front.record_to or _new_on_stick(visit, "recording-{:03}")
    front.update()
    status = visit.await_status(lambda _: folder.exists() or not front.record_to, 15)
    if not folder.exists():
        front.record_to = None
        raise BadInput(f"nothing is being recorded: {status['camera']['problem'] or 'see `log`'}")
    most_mb = front.store.settings.record.most_mb
    return Reply(
        f"Recording to {folder.name} on the stick, until `record stop` or {most_mb} MB.",
        {"folder": folder.name},
    )


def _support_bundle(visit: Visit, _: str) -> Reply:
    front, path = visit.front, _new_on_stick(visit, "support-{:03}.zip")
    devices = {
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "sound": [card._asdict() for card in sysfs.sound_cards()],
        "video": [sysfs.attribute(node, "name") for node in sysfs.video_nodes()],
    }
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as bundle:
        for name, text in {
            "status.json": json.dumps(whole_status(front), indent=1),
            "devices.json": json.dumps(devices, indent=1),
            "settings.yaml": dump(front.store.settings, everything=True),
            "log.txt": "\n".join(list(front.log.lines)),
        }.items():
            bundle.writestr(zipfile.ZipInfo(name), text)  # dated 1980, as zip cannot hold 1970
    return Reply(
        f"Wrote {path.name} on the stick. It holds no picture, sound or PIN.", {"file": path.name}
    )


COMMANDS = [
    Command(
        "record start|stop", "Record the room to the USB stick", _record, True, ("start", "stop")
    ),
    Command(
        "support-bundle", "Write status, settings and log to the USB stick", _support_bundle, True
    ),
]
