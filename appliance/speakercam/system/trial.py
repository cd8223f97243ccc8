"""Judges the first boot of an update. It needs no laptop, camera or array."""

import time
from collections.abc import Callable
from pathlib import Path

from speakercam.devices import sysfs
from speakercam.system import card, programs
from speakercam.system.programs import Refused

PATIENCE_S = 180
SERVICES = {"speakercam-gadget.service": "the console", "speakercam.service": "the camera loop"}
ON_BUS = Path("/run/speakercam/on-bus")


def _state(unit: str) -> set[str]:
    return set(programs.call("systemctl", "show", "-p", "SubState,NRestarts", unit).split())


def _require(holds: Callable[[], bool], complaint: str) -> None:
    end_s = time.monotonic() + PATIENCE_S
    while not holds():
        if time.monotonic() > end_s:
            raise Refused(complaint)
        time.sleep(2)


def _running(unit: str) -> Callable[[], bool]:
    def holds() -> bool:
        if "NRestarts=0" not in (state := _state(unit)):
            raise Refused(f"{SERVICES[unit]} crashed")
        return "SubState=running" in state

    return holds


def _bound() -> bool:
    drivers = (sysfs.attribute(udc, "function") for udc in sysfs.ROOT.glob("class/udc/*"))
    return "speakercam" in drivers and ON_BUS.exists()


def _examine() -> None:
    for unit, name in SERVICES.items():
        _require(_running(unit), f"{name} did not start")
    _require(_bound, "the USB device did not come up")
    try:
        programs.call("systemctl", "start", "speakercam-check.service")
    except Refused:
        raise Refused(sysfs.attribute(card.RUN, "check") or "its check crashed") from None
    for unit, name in SERVICES.items():
        _require(_running(unit), f"{name} stopped")


def trial() -> bool:
    """Returns whether it was kept. If not, systemd goes back to the old slot."""
    card.note("update", f"Build {card.build()} is on trial.")
    try:
        _examine()
        programs.make_booted_slot_primary()
    except Refused as error:
        card.record_trial(card.build(), f"was not kept: {error}")
        card.note("update", "This build failed. The box goes back once it is not in use.")
        return False
    card.record_trial(card.build(), "was kept")
    (card.RUN / "trial").unlink()
    card.note("update", "")
    return True
