"""A board's kernel: its modules for the root, and the files of its boot partition."""

import re
import shutil
from pathlib import Path

import yaml

from builder import debian
from builder.debian import tool
from builder.layers import BUILD, FIRMWARE, emptied, fingerprint, layer, put, remove, run
from speakercam.errors import BadInput
from speakercam.settings.section import Section

# What reaches the card and the watchdog, on a Pi 4, a Pi 5 and QEMU's virt.
EARLY = """
    gpio-raspberrypi-exp fixed gpio-regulator sdhci-iproc sdhci-brcmstb mmc_block bcm2835_wdt
    virtio_pci virtio_blk i6300esb squashfs
"""
# Left out unless something that stays needs it. With no network driver, there is no network.
UNWANTED = (
    r"kernel/(net/|fs/(?!ext4|fat|exfat|nls|squashfs|configfs)|sound/pci/"
    r"|drivers/(net|bluetooth|nfc|gpu|staging|infiniband|ata|crypto|iio|mtd|target|xen|hv|comedi|block/drbd"
    r"|scsi/(?!sd_mod|scsi_mod)|media/(dvb|pci|tuners|radio|rc|usb/(?!uvc)))\b)"
)
CONFIG = "arm_64bit=1\nkernel=vmlinuz\ninitramfs initrd followkernel\ndisable_splash=1\n"


class Board(Section):
    """The `image` section of a profile in firmware/boards."""

    kernel: str
    repository: str | None = None  # of the kernel, if not Debian's
    firmware: str | None = None
    device_trees: str
    add_tryboot: bool = False
    config: str


def board(name: str) -> Board:
    profiles = {p.stem: yaml.safe_load(p.read_text()) for p in FIRMWARE.glob("boards/*.yaml")}
    known = {name: profile["image"] for name, profile in profiles.items() if "image" in profile}
    if name not in known:
        raise BadInput(
            f"there is no image for BOARD={name}: write {' or '.join(sorted(known))}, "
            "or for a Jetson run `make jetson`"
        )
    return Board.model_validate(known[name])


def _unpack(debs: list[Path], out: Path) -> None:
    for deb in debs:
        run("dpkg-deb", "--extract", deb, out)
    if (out / "lib").exists():  # older packages predate the merged /usr
        shutil.copytree(out / "lib", out / "usr/lib", symlinks=True, dirs_exist_ok=True)
        remove(out, "lib")


def _needs(deb: Path, prefix: str) -> list[str]:
    return re.findall(rf"\b{prefix}[^\s,]+", run("dpkg-deb", "--field", deb, "Depends"))


@layer
def kernel_packages(out: Path, package: str, firmware: str | None, lines: list[str]) -> None:
    debian.download(out, package, "arm64", lines)
    (meta,) = out.glob("*.deb")
    debian.download(out, f"{_needs(meta, 'linux-image-')[0]} {firmware or ''}", "arm64", lines)
    meta.unlink()


def packages(profile: Board, folder: Path | None, keyring: Path | None) -> list[Path]:
    lines = debian.sources()
    if folder and not profile.repository:
        raise BadInput("this board takes Debian's kernel: leave KERNEL out, or add BOARD=pi5")
    if profile.repository and not folder:
        if not (keyring and keyring.is_file()):
            raise BadInput(
                "this board needs Raspberry Pi's kernel: give KEYRING=raspberrypi-archive-keyring.gpg "
                f"to fetch it, or KERNEL=FOLDER with the package that {profile.kernel} depends on"
            )
        copy = put(BUILD / f"keyring-{fingerprint(keyring)}{keyring.suffix}", keyring)
        lines.append(f"deb [signed-by={copy}] {profile.repository}")
    folder = folder or kernel_packages(profile.kernel, profile.firmware, lines)
    return sorted(folder.resolve().glob("*.deb"))


@layer
def tryboot(out: Path, source: Path, release: str) -> None:
    work, version = emptied(BUILD / "drafts/headers"), release.removesuffix("-arm64")
    headers = f"linux-headers-{release} linux-headers-{version}-common"
    debian.download(work, headers, "arm64", debian.sources())
    debian.download(work, f"linux-kbuild-{version}", debian.host_architecture(), debian.sources())
    _unpack(sorted(work.glob("*.deb")), work)
    tree = work / f"usr/src/linux-headers-{release}"
    makefile = (tree / "Makefile").read_text()
    put(tree / "Makefile", makefile.replace("include /usr/src", f"include {work}/usr/src"))
    shutil.copytree(source, work / "module")
    tool("make", "-s", "-C", tree, f"M={work}/module", "ARCH=arm64", "modules",
         "CROSS_COMPILE=aarch64-linux-gnu-", "CONFIG_DEBUG_INFO_BTF_MODULES=")  # fmt: skip
    tool("aarch64-linux-gnu-strip", "-g", work / "module/tryboot.ko", "-o", out / "tryboot.ko")
    shutil.rmtree(work)


def _dependencies(root: Path, release: str) -> dict[str, list[str]]:
    tool("depmod", "--basedir", root / "usr", release)
    lines = (root / "usr/lib/modules" / release / "modules.dep").read_text().splitlines()
    return {line.partition(":")[0]: line.split()[1:] for line in lines}


@layer
def kernel(out: Path, profile: Board, debs: list[Path], added: Path) -> None:
    """`root` goes into the root, and `boot` into the boot partition."""
    work, boot, root = out / "work", emptied(out / "boot"), out / "root"
    _unpack(debs, work)
    images, trees = list(work.glob("boot/vmlinuz-*")), list(work.rglob(profile.device_trees))
    if len(images) != 1 or not trees:
        raise BadInput(
            f"the packages hold {len(images)} kernels and {len(trees)} of {profile.device_trees}: "
            f"give just the package that {profile.kernel} depends on"
        )
    release = images[0].name.removeprefix("vmlinuz-")
    put(boot / "vmlinuz", images[0])
    put(boot / "config.txt", CONFIG + profile.config)
    for file in trees + list(work.glob("usr/lib/raspi-firmware/*4.*")):
        put(boot / file.name, file)
    for file in work.rglob("overlays/*"):
        put(boot / "overlays" / file.name, file)
    for tree in boot.glob("bcm2711-rpi-cm4*.dtb"):  # the carrier's tree makes its one port a host
        tool("fdtput", "-ts", tree, "/soc/usb@7e980000", "dr_mode", "peripheral")
    for notice in work.glob("usr/share/doc/*/copyright"):
        put(root / notice.relative_to(work), notice)

    modules = emptied(root / "usr/lib/modules") / release
    (work / "usr/lib/modules" / release).rename(modules)
    remove(modules, "dtb", "vmlinuz*")
    if profile.add_tryboot:
        put(modules / "updates/tryboot.ko", tryboot(added, release) / "tryboot.ko")
    needs = _dependencies(root, release)
    kept = {m for name in needs if not re.match(UNWANTED, name) for m in (name, *needs[name])}
    remove(modules, *needs.keys() - kept)
    _dependencies(root, release)
    put(out / "packages", "".join(run("dpkg-deb", "--show", deb) for deb in debs))
    shutil.rmtree(work)


@layer
def busybox(out: Path) -> None:
    debian.download(out, "busybox-static", "arm64", debian.sources())
    (deb,) = out.glob("*.deb")
    put(out / "packages", run("dpkg-deb", "--show", deb))
    _unpack([deb], out)


@layer
def initramfs(out: Path, built: Path, shell: Path, init: Path) -> None:
    tree, (modules,) = emptied(out / "tree"), built.glob("root/usr/lib/modules/*")
    put(tree / "bin/busybox", shell / "usr/bin/busybox")
    put(tree / "init", init)
    show = f"modprobe -C /dev/null -d {built}/root/usr -S {modules.name} -qa --show-depends"
    lines = tool("sh", "-c", f"{show} {' '.join(EARLY.split())}; true")  # no kernel has them all
    names = []
    for path in dict.fromkeys(map(Path, re.findall(r"^insmod (\S+)", lines, re.MULTILINE))):
        names.append(path.name.removesuffix(".xz"))
        tool("sh", "-c", f"xz -dcf {path} >{tree / names[-1]}")
    put(tree / "modules", "".join(f"{name}\n" for name in names))
    (tree / "dev").mkdir()
    tool("sh", "-c", f"cd {tree} && find . | cpio --quiet -oH newc -R 0:0 | gzip >../initrd")


def for_board(name: str, folder: Path | None, keyring: Path | None) -> tuple[Path, Path]:
    """The kernel's layer, and its initramfs."""
    profile = board(name)
    debs = packages(profile, folder, keyring)
    built = kernel(profile, debs, FIRMWARE / "boot/tryboot")
    return built, initramfs(built, busybox(), FIRMWARE / "boot/init") / "initrd"
