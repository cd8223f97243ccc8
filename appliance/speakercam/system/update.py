"""Takes a bundle from the USB stick to the idle slot, and starts its one trial."""

import json
from pathlib import Path

from speakercam.system import card, programs
from speakercam.system.programs import Refused

STICK, RETRY = Path("/media/stick"), Path("/run/speakercam/retry-update")
RAUC_SETTINGS = Path("/etc/rauc/system.conf")
MOST_BUNDLES = 20


def _bundles() -> list[Path]:
    """A Mac leaves a hidden ._ twin beside each file."""
    found = (p for p in STICK.glob("[!.]*") if p.suffix.lower() == ".raucb" and p.is_file())
    return sorted(found, reverse=True)[:MOST_BUNDLES]


def _build_of(bundle: Path) -> str:
    try:
        facts = json.loads(programs.call("rauc", "info", "--output-format=json", bundle))
    except Refused as error:
        raise Refused(f"it is damaged, or not signed with this box's key ({error})") from None
    if f"compatible={facts['compatible']}" not in RAUC_SETTINGS.read_text().splitlines():
        raise Refused(f"it is for another board ({facts['compatible']})")
    return str(facts["build"] or "")


def _choose(retry: bool) -> tuple[str, Path] | None:
    """The newest that is newer than this box, so that a forgotten stick takes nobody back."""
    offers, refusals = [], []
    for bundle in _bundles():
        try:
            offers.append((_build_of(bundle), bundle))
        except Refused as error:
            refusals.append(f"{bundle.name!r} was refused: {error}.")
    if offers:
        build, bundle = max(offers)
        if build <= card.build():
            refusals.append(f"{bundle.name!r} is no newer than this box.")
        elif build == card.last_trial()[0] and not retry:
            refusals.append(f"{bundle.name!r} has had its trial; `update retry` gives it another.")
        else:
            return build, bundle
    card.note("update", " ".join(refusals))
    return None


def update() -> None:
    retry = RETRY.exists()
    RETRY.unlink(missing_ok=True)
    if card.on_trial() or not (chosen := _choose(retry)):  # on trial, the idle slot is the good one
        return
    build, bundle = chosen
    card.note("update", f"Installing build {build}. Leave the stick in.")
    try:
        programs.make_booted_slot_primary()
        programs.call("rauc", "install", bundle)
    except Refused as error:
        card.note("update", f"{bundle.name!r} was refused: copy it to the stick again ({error}).")
        return
    card.note("update", f"Build {build} is installed. The box restarts once it is not in use.")
    programs.call("/usr/lib/speakercam/await-quiet")
    # Written first, as a trial that hangs or loses power cannot speak for itself.
    if card.record_trial(build, "was not kept: it did not start, or the power was cut"):
        programs.call("systemctl", "reboot", "--reboot-argument=0 tryboot")
    else:  # it could be tried for ever
        card.note("update", "The card cannot be written, so the update was not tried: replace it.")
