"""Console commands for updates, restarting, starting afresh and leaving."""

from speakercam.console.command import Command, Reply, Visit, one_of
from speakercam.errors import BadInput
from speakercam.system import card, update

LOSS = "Unsaved settings would be lost."


def _reboot(visit: Visit, answer: str) -> Reply:
    if visit.front.flags is None:
        raise BadInput("this console is not on a box, so there is nothing to reboot")
    one_of(answer, "", "yes")
    if visit.front.store.unsaved:
        visit.confirm(answer, LOSS)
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
    visit.confirm(answer, "This erases the settings, the calibration and the PIN.")
    visit.front.store.reset()
    visit.front.pin.clear()
    visit.front.update()
    return Reply("The box is as new.")


def _exit(visit: Visit, _: str) -> Reply:
    unsaved = visit.front.store.unsaved
    if visit.terminal.kind == "own" and unsaved:
        visit.confirm("", LOSS)
    if visit.terminal.kind != "port":
        raise EOFError
    visit.lock()
    visit.let_go()
    warning = "Changes last only until a restart, unless you `save`.\n" * unsaved
    return Reply(f"{warning}Close your terminal program to leave. In screen: Ctrl-A, then K.")


COMMANDS = [
    Command("update [retry]", "Show how an update went", _update, False, ["retry"]),
    Command("reboot [yes]", "Restart the box", _reboot, True),
    Command("factory-reset [yes]", "Erase settings, calibration and PIN", _factory_reset, True),
    Command("exit", "Leave, and need the PIN again", _exit),
]
