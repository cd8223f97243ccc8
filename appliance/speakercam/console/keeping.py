"""Console commands for the box's upkeep: the USB stick, the PIN, updates, and starting afresh."""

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
from speakercam.system import card, update


def _new_on_stick(visit: Visit, name: str) -> Path:
    """Numbered, as the box has no clock."""
    stick = visit.front.stick
    if stick is None or not stick.is_dir():
        raise BadInput("there is no USB stick: plug one into the box")
    return next(path for n in count(1) if not (path := stick / name.format(n)).exists())


def _record(visit: Visit, action: str) -> Reply:
    front = visit.front
    if one_of(action, "start", "stop") == "stop":
        folder, front.record_to = front.record_to, None
        front.update()
        visit.terminal.pause(1.5)
        return Reply(
            f"Stopped {folder.name}. The stick can be taken out."
            if folder
            else "Nothing was being recorded."
        )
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
            bundle.writestr(
                zipfile.ZipInfo(name), text
            )  # dated 1980: a box at 1970 is too early for zip
    return Reply(
        f"Wrote {path.name} on the stick. It holds no picture, sound or PIN.", {"file": path.name}
    )


def _secret(visit: Visit, given: str, prompt: str) -> str:
    return given or visit.terminal.ask(prompt, secret=True)


def _unlock(visit: Visit, pin: str) -> Reply:
    if not visit.front.pin.is_set:
        return Reply("There is no PIN; `pin set` makes one.")
    visit.front.pin.check(_secret(visit, pin, "PIN: "))
    visit.unlock()
    return Reply("Unlocked, until `lock` or ten idle minutes.")


def _lock(visit: Visit, _: str) -> Reply:
    visit.lock()
    return Reply("Locked." if visit.front.pin.is_set else "There is no PIN; `pin set` makes one.")


def _pin(visit: Visit, text: str) -> Reply:
    action, _, given = text.partition(" ")
    if one_of(action, "set", "clear") == "clear":
        visit.front.pin.clear()
        return Reply("There is now no PIN.")
    pin = _secret(visit, given.strip(), "New PIN: ")
    if pin != _secret(visit, given.strip(), "Again: "):
        raise BadInput("the two differ, so nothing has changed")
    visit.front.pin.set(pin)
    visit.unlock()
    return Reply("Changes now need the PIN. Holding the mode button for 10 seconds removes it.")


def _confirm(visit: Visit, answer: str, warning: str) -> None:
    if not answer and not visit.terminal.silent:
        visit.terminal.say(warning)
        answer = visit.terminal.ask("Type yes to go on> ").strip()
    if answer.lower() != "yes":
        raise BadInput(f"{warning} Nothing was done; add `yes` to go on")


def _reboot(visit: Visit, answer: str) -> Reply:
    if visit.front.flags is None:
        raise BadInput("this console is not on a box, so there is nothing to reboot")
    one_of(answer, "", "yes")
    if visit.front.store.unsaved:
        _confirm(visit, answer, "Unsaved settings would be lost.")
    (visit.front.flags / "reboot").touch()
    return Reply("Rebooting.")


def _update(visit: Visit, action: str) -> Reply:
    if card.slot() is None:
        raise BadInput("this is not the SD card image, so it takes no update bundles")
    if one_of(action, "", "retry"):
        visit.require_unlocked()
        update.RETRY.write_text("")
        return Reply("Looking at the stick again. `update` shows how it goes.")
    (tried, outcome), now = card.last_trial(), card.notes().get("update")
    last = f"Build {tried} {outcome}." if tried and not card.on_trial() else None
    lines = (f"Running build {card.build()} from slot {card.slot()}.", last, now)
    return Reply(
        "\n".join(filter(None, lines)),
        {"build": card.build(), "slot": card.slot(), "last": last, "now": now},
    )


def _factory_reset(visit: Visit, answer: str) -> Reply:
    _confirm(visit, answer, "This erases the settings, the calibration and the PIN.")
    visit.front.store.reset()
    visit.front.pin.clear()
    visit.front.update()
    return Reply("The box is as new.")


COMMANDS = [
    Command(
        "record start|stop",
        "Record the room to the USB stick",
        _record,
        True,
        lambda _: ["start", "stop"],
    ),
    Command(
        "support-bundle", "Write status, settings and log to the USB stick", _support_bundle, True
    ),
    Command("pin set|clear", "Guard changes with a PIN", _pin, True, lambda _: ["set", "clear"]),
    Command("unlock [PIN]", "Give the PIN", _unlock),
    Command("lock", "Need the PIN again", _lock),
    Command("update [retry]", "Show how an update went", _update, False, lambda _: ["retry"]),
    Command("reboot [yes]", "Restart the box", _reboot, True),
    Command("factory-reset [yes]", "Erase settings, calibration and PIN", _factory_reset, True),
]
