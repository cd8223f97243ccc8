"""The root, the boot partition, and the card that holds them."""

import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from builder import app, debian, kernel
from builder.debian import tool
from builder.layers import BUILD, FIRMWARE, emptied, layer, link, overlay, put, remove

MIB = 2**20
# By number. 4 is the extended partition: an MBR, unlike a GPT, changes by writes of one sector.
SIZES_MIB = {1: 32, 2: 96, 3: 96, 5: 768, 6: 768, 7: 32}
ALIGN_MIB = 4
COMMAND_LINE = "console=tty1 quiet panic=5 oops=panic"
UNUSED = """
    usr/share/man usr/share/info usr/share/locale usr/share/doc/*/[!c]* usr/share/doc/*/changelog*
    usr/lib/*/gconv usr/lib/*/security usr/lib/udev/hwdb.d var/* dev/* etc/apt etc/dpkg etc/cron.d
    etc/init.d etc/rc?.d etc/resolv.conf etc/ssh usr/bin/su usr/sbin/sulogin usr/sbin/*getty
    usr/sbin/runuser usr/lib/systemd/systemd-networkd* usr/lib/systemd/system/*.wants
    usr/lib/systemd/system/*getty* usr/lib/systemd/system/debug-shell.service
    usr/lib/systemd/system-generators/systemd-[!d]* usr/lib/tmpfiles.d/*
"""
# All of systemd that a camera needs.
WANTED = {
    "sysinit.target": "systemd-journald.service systemd-udevd.service systemd-udev-trigger.service "
    "systemd-sysctl.service systemd-modules-load.service",
    "sockets.target": "dbus.socket systemd-udevd-control.socket systemd-udevd-kernel.socket",
    "local-fs.target": "tmp.mount",
}
CARD_FILES = {
    "manager.conf": "etc/systemd/system.conf.d/speakercam.conf",
    "journal.conf": "etc/systemd/journald.conf.d/speakercam.conf",
}


class System(NamedTuple):
    """What one slot holds."""

    board: str
    root: Path  # its layer
    kernel: Path
    initramfs: Path
    packages: dict[str, list[Path]]


def _configure(tree: Path, card: Path, board: str, certificate: Path) -> None:
    """What the packages' own scripts would have done, and our own part."""
    remove(tree, *UNUSED.split())
    units = tree / "usr/lib/systemd/system"
    shutil.copytree(card / "units", units, dirs_exist_ok=True)
    wanted = [(target, unit) for target, names in WANTED.items() for unit in names.split()]
    for unit in filter(Path.is_file, units.glob("speakercam*")):
        wanted += [(t, unit.name) for t in re.findall(r"^WantedBy=(.+)", unit.read_text(), re.M)]
    for target, name in wanted:
        link(units / f"{target}.wants" / name, f"../{name}")
    link(units / "default.target", "multi-user.target")
    for script in card.glob("scripts/*"):
        put(tree / "usr/lib/speakercam" / script.name, script)
    for name, place in CARD_FILES.items():
        put(tree / place, card / name)
    put(tree / "etc/rauc/system.conf", (card / "rauc.conf").read_text().format(board=board))
    put(tree / "etc/rauc/owner.pem", certificate)
    put(tree / "etc/e2fsck.conf", "[options]\nbroken_system_clock = true\n")
    put(tree / "etc/hostname", "speakercam\n")
    put(tree / "etc/machine-id", "")  # so that each boot makes its own
    put(tree / "etc/nsswitch.conf", tree / "usr/share/libc-bin/nsswitch.conf")
    put(tree / "etc/passwd", "root:*:0:0::/root:/usr/sbin/nologin\n")
    put(tree / "etc/group", tree / "usr/share/base-passwd/group.master")
    link(tree / "etc/mtab", "../proc/self/mounts")
    for folder in ("boot/firmware", "media"):
        (tree / folder).mkdir(parents=True, exist_ok=True)
    tool("env", "SYSTEMD_LOG_LEVEL=warning", "systemd-sysusers", "--root", tree)
    tool("qemu-aarch64", tree / "usr/sbin/ldconfig", "-X", "-r", tree)


def squash(tree: Path, file: Path, level: int = 6) -> None:
    tool("mksquashfs", tree, file, "-quiet", "-no-progress", "-noappend", "-all-root", "-no-xattrs",
         "-comp", "zstd", "-Xcompression-level", level)  # fmt: skip
    if file.stat().st_size > SIZES_MIB[5] * MIB:
        raise SystemExit(f"the root has outgrown its slot of {SIZES_MIB[5]} MiB")


@layer
def root(
    out: Path, board: str, systems: list[Path], ours: list[Path], certificate: Path, *_code: Path
) -> None:
    tree = out / "tree"
    for part in systems:
        overlay(part / "root", tree)
    app.install(tree, ours)
    _configure(tree, FIRMWARE / "card", board, certificate)
    squash(tree, out / "root.img")


def system(board: str, certificate: Path, folder: Path | None, keyring: Path | None) -> System:
    (linux, initramfs), parts = kernel.for_board(board, folder, keyring), app.parts()
    ours = [part for layers in parts.values() for part in layers]
    code = (*(FIRMWARE / name for name in ("card", "systemd", "udev")), Path(app.__file__))
    made = root(board, [debian.base(), linux], ours, certificate, *code)
    return System(
        board, made, linux, initramfs, {"deb": [debian.base(), linux, kernel.busybox()], **parts}
    )


def _fat(file: Path, label: str, size_mib: int, contents: list[Path]) -> Path:
    file.unlink(missing_ok=True)
    tool("mkfs.vfat", "-C", "-F16", "-n", label, file, size_mib * 1024)
    tool("mcopy", "-s", "-i", file, *contents, "::")
    return file


def boot_partition(file: Path, built: System, build: str) -> Path:
    """It carries the build's number, so that the root can be cached."""
    line = put(file.with_name("cmdline.txt"), f"{COMMAND_LINE} speakercam.build={build}\n")
    _fat(file, "SLOT", SIZES_MIB[2], [*built.kernel.glob("boot/*"), built.initramfs, line])
    line.unlink()
    return file


def partitions(image: Path) -> dict[int, int]:
    """Where each starts, in bytes."""
    rows = json.loads(tool("sfdisk", "--json", image))["partitiontable"]["partitions"]
    return {number: row["start"] * 512 for number, row in enumerate(rows, 1)}


def _table(image: Path) -> None:
    lines, at_mib = ["label: dos"], ALIGN_MIB
    for number in range(1, 8):
        if number == 4:
            lines.append(f"start={at_mib}MiB, type=f")
            continue
        at_mib += ALIGN_MIB * (number > 4)  # room for its own table
        lines.append(
            f"start={at_mib}MiB, size={SIZES_MIB[number]}MiB, type={'e' if number < 4 else 83}"
        )
        at_mib += SIZES_MIB[number]
    with image.open("wb") as file:
        file.truncate(at_mib * MIB)
    tool("sfdisk", "--quiet", "--no-tell-kernel", image, input="\n".join(lines) + "\n")


def card_image(built: System, build: str) -> Path:
    """Sparse and uncompressed. Slot B is blank, whatever the card held before."""
    work = emptied(BUILD / f"card-{built.board}")
    image, data, blank = work / "card.img", work / "data", put(work / "blank", bytes(MIB))
    put(data, bytes(SIZES_MIB[7] * MIB))
    tool(FIRMWARE / "card/scripts/mend-data", data, "--remake")
    contents = {
        1: _fat(work / "config", "SPEAKERCAM", SIZES_MIB[1], [FIRMWARE / "boot/autoboot.txt"]),
        2: boot_partition(work / "boot", built, build),
        3: blank,
        5: built.root / "root.img",
        6: blank,
        7: data,
    }
    _table(image)
    starts = partitions(image)
    with image.open("r+b") as card:
        for number, file in contents.items():
            card.seek(starts[number])
            with file.open("rb") as source:
                shutil.copyfileobj(source, card, MIB)
    remove(work, "config", "boot", "blank", "data")
    return image


def manifest(packages: dict[str, list[Path]]) -> str:
    listings = ((origin, part / "packages") for origin, parts in packages.items() for part in parts)
    return "".join(
        f"{origin}\t{line}\n"
        for origin, listing in listings
        if listing.exists()
        for line in listing.read_text().splitlines()
    )
