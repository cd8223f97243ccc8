"""`make test-image`: the card in dist/, flashed with bmaptool and booted in QEMU."""

import os
import random
import re
import shutil
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from builder import app, card, signing
from builder.debian import tool
from builder.layers import BUILD, DIST, emptied, only_build, overlay, put

from image.qemu_box import WITH_USB, Box
from speakercam import __version__

IMAGE = DIST / f"speakercam-{__version__}-pi4.img.gz"
KEYS = Path(os.environ["SPEAKERCAM_KEYS"]).expanduser().resolve()
# The loop and the USB device write nothing to the card, and are half of the boot.
NO_LOOP = "systemd.mask=speakercam.service"
SETTLE = "systemctl is-system-running --wait"


@pytest.fixture
def work(request):
    """Its logs stay for reading. The name is short, as sockets go in it."""
    return emptied(BUILD / "test" / re.sub(r"\W", "", request.node.name)[-12:])


@pytest.fixture
def new_box(request, work):
    def make(machine="virt", added=WITH_USB):
        file = work / "card.img"
        tool("bmaptool", "--quiet", "copy", IMAGE, file)
        os.truncate(file, 8 * 2**30)
        box = Box(file, machine, added)
        request.addfinalizer(box.cut_power)
        return box

    return make


def empty_stick(file):
    file.unlink(missing_ok=True)
    tool("mkfs.vfat", "-C", "-F32", file, 2**20)
    return file


class Bundles:
    """Signed as `make bundle` signs them, with later build numbers."""

    def __init__(self, folder):
        with only_build():
            self.built = card.system("pi4", KEYS / signing.CERTIFICATE, None, None)
        self.folder = emptied(folder)
        self.real_root = self.built.root / "root.img"
        self.junk_root = put(self.folder / "junk", random.Random(0).randbytes(2**20))

    def make(self, build, root, keys=KEYS, board="pi4"):
        boot = card.boot_partition(self.folder / "boot.img", self.built, build)
        with only_build():
            return signing.bundle(self.folder / "update.raucb", board, build, root, boot, keys)

    def root_with_a_cut_model(self):
        overlay(self.built.root / "tree", tree := emptied(self.folder / "tree"))
        # Not one that the loop has loaded by default, so only the trial's own check can tell.
        model = tree / app.PREFIX[1:] / app.SITE / "speakercam/weights/yolox_tiny.tflite"
        put(model, model.read_bytes()[:1000])
        card.squash(tree, self.folder / "cut", level=1)
        shutil.rmtree(tree)
        return self.folder / "cut"

    def stick(self, bundle):
        file = empty_stick(self.folder / "stick.img")
        tool("mcopy", "-i", file, bundle, "::My Update (1).raucb")
        return file


@pytest.fixture
def bundles(work):
    yield Bundles(work / "bundles")
    shutil.rmtree(work / "bundles")


def save(box, number):
    """Two settings that belong together, so that a torn file would show."""
    box.ask(f"import {{usb: {{name: Room {number}}}, record: {{most_mb: {1000 + number}}}}}")
    box.ask("save")


def saved(box):
    assert box.ask("status")["settings"] == {"problem": None, "unsaved": False, "warnings": []}
    settings = box.ask("get")["settings"]
    if not settings["usb.name"].startswith("Room "):
        return None
    assert settings["usb.name"] == f"Room {settings['record.most_mb'] - 1000}"
    return settings["record.most_mb"] - 1000


def assert_no_failure(box):
    assert box.sh(SETTLE) == "running", box.sh("systemctl --failed; journalctl -p4 -n40")


def update_says(box, words):
    return box.await_reply("update", lambda reply: words in (reply["now"] or ""))


@pytest.mark.parametrize("machine", ["virt", "raspi4b"])
def test_it_boots_keeps_a_setting_and_runs_the_pipeline(new_box, machine):
    box = new_box(machine).power_on()
    assert saved(box) is None
    save(box, 7)
    assert_no_failure(box)
    assert int(box.sh("df -B1G --output=size /var/lib").split()[1]) >= 6
    first_id = box.sh("cat /etc/machine-id")
    box.ask("reboot")
    assert not box.follow_reboot()
    assert saved(box) == 7
    assert_no_failure(box)
    assert not box.await_reply("status", lambda status: status["loop"])["notices"]
    assert box.sh("cat /sys/class/udc/*/function; ls /run/speakercam/on-bus").split() == [
        "speakercam",
        "/run/speakercam/on-bus",
    ]
    for unit in ("speakercam-gadget", "speakercam"):
        show = f"systemctl show --value {unit} -p"
        status = box.sh(f"cat /proc/$({show} MainPID)/status")
        assert all(f"\n{x}\n" in status for x in ("CapBnd:\t" + "0" * 16, "Seccomp:\t2"))
        assert "\nUid:\t0\t" not in status
        assert box.sh(f"{show} NRestarts") == "0"
        print(
            f"{unit} is ready at {int(box.sh(f'{show} ActiveEnterTimestampMonotonic')) / 1e6:.1f} s"
        )
    assert "Read-only" in box.sh("touch /etc/x")
    assert box.sh("cat /etc/machine-id") != first_id
    assert box.sh("ls /sys/class/net; cat /proc/net/tcp* /proc/net/udp* | grep -c :") == "lo\n0"

    verdict = box.sh("systemctl start speakercam-check; cat /run/card/check")
    print(verdict)
    assert verdict.endswith("and 0 functions were compiled")
    shipped = f"{app.PREFIX}/{app.SITE}/speakercam/kernels"
    listings = [box.sh(f"cd {f} && cksum */*/*") for f in (shipped, "/var/cache/speakercam")]
    assert listings[0] == listings[1]  # nor did the loop compile any
    modules = "pyrealsense2, alsaaudio, lgpio, pywebrtc_audio"
    assert box.sh(f"cd /tmp; {app.PREFIX}/bin/python3 -c 'import {modules}; print(1)'") == "1"
    assert_no_failure(box)

    if machine == "raspi4b":
        assert "BCM2835" in box.sh("cat /sys/class/watchdog/watchdog0/identity")
        assert "GPIO" not in str(box.ask("log 200"))
        assert box.sh("ls -l /proc/$(systemctl show --value speakercam -p MainPID)/fd").count(
            "gpio-line"
        )
        # Debian's kernel needs our module to tell the firmware. QEMU traces what the firmware is told.
        box.kernel.send("systemctl reboot --reboot-argument='0 tryboot'\n")
        box.kernel.expect("Restarting system")
        assert "tag:0x00038064" in (box.folder / "qemu.log").read_text()
    else:
        box.plug(empty_stick(box.folder / "stick.img"))
        box.sh("until mountpoint -q /media/stick; do sleep 1; done")
        assert box.ask("support-bundle")["file"] == box.sh("ls /media/stick")
        box.ask("update retry")
        box.sh("while [ -e /run/speakercam/retry-update ]; do sleep 1; done")
        assert box.sh("cat /sys/class/watchdog/watchdog0/state") == "active"
        box.kernel.send("echo 1 >/sys/fs/cgroup/init.scope/cgroup.freeze\n")
        with pytest.raises(EOFError):  # with systemd frozen, only the watchdog can end this
            box.kernel.expect("(?!)")


def test_only_a_signed_and_healthy_update_is_kept(new_box, bundles):
    box = new_box().power_on()
    box.ask("set calibration.rotation_deg 12")
    save(box, 3)
    assert_no_failure(box)
    before = box.ask("export all")
    assert "Room 3" in before["yaml"] and "rotation_deg: 12" in before["yaml"]

    def still_old(words):
        now = box.ask("update")
        assert now["slot"] == "A" and words in now["last"], now
        assert box.ask("export all") == before and box.firmware.choose(False) == 2

    def refused(bundle, words):
        box.plug(bundles.stick(bundle))
        print(update_says(box, words)["now"])
        box.unplug()
        box.sh("rm /run/card/notes/update")

    signing.make_key(stranger := bundles.folder / "stranger")
    refused(bundles.make("3001", bundles.junk_root, stranger), "not signed with this box's key")
    good = bundles.make("3001", bundles.junk_root).read_bytes()
    unsigned = good[: -8 - int.from_bytes(good[-8:])]
    refused(put(bundles.folder / "unsigned", unsigned), "not signed with this box's key")
    middle = len(good) // 2
    flipped = good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :]
    refused(put(bundles.folder / "flipped", flipped), "copy it to the stick again")
    refused(bundles.make("3001", bundles.junk_root, board="pi5"), "another board")
    refused(bundles.make("2001", bundles.junk_root), "no newer")

    # One that cannot boot, which arrives while the box is in use.
    box.plug(bundles.stick(put(bundles.folder / "junk.raucb", good)))
    update_says(box, "restarts once it is not in use")
    box.console.send("watch\r")
    box.sh("until [ -e /run/speakercam/in-use ]; do sleep 1; done; sleep 30")
    box.console.send(" ")
    assert box.follow_reboot()
    assert not box.follow_reboot()
    still_old("it did not start")
    box.plug(bundles.folder / "stick.img")
    update_says(box, "has had its trial")
    box.unplug()

    box.plug(bundles.stick(bundles.make("3002", bundles.root_with_a_cut_model())))
    assert box.follow_reboot()
    assert not box.follow_reboot()
    still_old("yolox_tiny.tflite does not load")

    assert_no_failure(box)
    assert box.sh("date -s @1000 >/dev/null; date +%Y") == "1970"
    box.plug(bundles.stick(bundles.make("3003", bundles.real_root)))
    assert box.follow_reboot()
    assert box.await_reply("update", lambda r: r["last"])["last"] == "Build 3003 was kept."
    assert_no_failure(box)
    box.cut_power()
    box.added = NO_LOOP
    now = box.power_on().ask("update")
    assert (now["slot"], now["build"]) == ("B", "3003") and box.ask("export all") == before


CUTS = {
    "saving": ["first boot"] + ["save"] * 8 + ["boot"] * 3,
    "updating": ["install"] * 4 + ["trial"] + ["commit"] * 3,
}


@pytest.mark.parametrize("plan", CUTS)
def test_power_cuts_lose_no_setting(new_box, bundles, plan):
    seed = int(os.environ.get("SEED") or random.randrange(10**6))
    print(f"SEED={seed}")
    dice, box = random.Random(seed), new_box(added=NO_LOOP)
    stick = bundles.stick(bundles.make("3001", bundles.real_root))
    allowed, number, slots, seen = {None}, 0, {"A"}, Counter()

    def until_cut(action, most_s):
        (cut := threading.Timer(dice.uniform(0, most_s), box.cut_power)).start()
        with suppress(EOFError, OSError):
            while True:
                action()
        cut.join()

    def save_next():
        nonlocal allowed, number
        number += 1
        allowed.add(number)
        save(box, number)
        allowed = {number}

    def await_written(megabytes):
        box.sh(
            "while read -r _ _ _ _ _ _ sectors _ </sys/class/block/vda6/stat"
            f" && [ $sectors -lt {megabytes * 2048} ]; do sleep 0.2; done"
        )

    root_mb = bundles.real_root.stat().st_size // 2**20
    for kind in [*CUTS[plan], "done"]:
        if kind == "first boot":  # as the data partition grows
            box.power_on().sh(
                "until [ $(cat /sys/class/block/vda7/size) -gt 99999 ]; do sleep 0.02; done"
            )
            time.sleep(dice.uniform(0, 0.5))
            box.cut_power()
            seen[kind] += 1
            continue
        started_s = time.monotonic()
        found = saved(box.power_on())
        boot_s = time.monotonic() - started_s
        assert found in allowed, (kind, found, allowed)
        assert box.ask("update")["slot"] in slots and not box.sh("cat /run/card/notes/card")
        allowed = {found}
        print(f"cut {seen.total()} left setting {found}; next: {kind}")
        if kind == "save":
            save_next()
            until_cut(save_next, 2)
        elif kind == "boot":
            box.cut_power()
            box.power_on()
            time.sleep(dice.uniform(0.3, 1) * boot_s)
        elif kind == "install":
            box.plug(stick)
            save_next()
            await_written(dice.randrange(1, root_mb // 2))
            until_cut(save_next, 1)
        elif kind == "trial":
            box.plug(stick)
            assert box.follow_reboot()
            assert box.ask("update")["slot"] == "B"
        elif kind == "commit":
            slots = {"A", "B"}
            swap = "for s in B A; do /usr/lib/speakercam/slots set-primary $s; done"
            box.sh(swap)
            until_cut(lambda: box.sh(swap), 2)  # noqa: B023
        else:
            break
        box.cut_power()
        seen[kind] += 1
    print(dict(seen))
    assert_no_failure(box)
    assert int(box.sh("df -B1G --output=size /var/lib").split()[1]) >= 6


def test_a_ruined_data_partition_is_remade(new_box):
    box = new_box(added=NO_LOOP)
    with box.card.open("r+b") as file:
        file.seek(box.firmware.starts[7])
        file.write(random.Random(0).randbytes(2**24))
    assert "has been remade" in box.power_on().sh(f"{SETTLE}; cat /run/card/notes/card")
    save(box, 1)
    assert_no_failure(box)
    assert saved(box) == 1
