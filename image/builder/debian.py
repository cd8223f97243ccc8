"""Debian's packages, unpacked and never configured, as configuring under emulation takes half an hour.

The build's own programs come the same way, so that they are the same on every host.
"""

import shlex
from functools import cache
from pathlib import Path
from typing import Any

from builder.layers import BUILD, REPO, emptied, layer, link, run

SUITE = "trixie"
MIRROR = "http://deb.debian.org/debian"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
TOOLS = """
    base-files bash dash coreutils sed grep mawk findutils diffutils make cpio gzip xz-utils tar
    kmod systemd fdisk dosfstools mtools e2fsprogs squashfs-tools bmaptool rauc openssl dpkg
    device-tree-compiler gcc-14-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user qemu-system-arm
"""
ROOT = """
    base-files base-passwd dash coreutils sed grep util-linux mount libc-bin kmod udev systemd
    systemd-sysv dbus rauc rauc-service e2fsprogs fdisk
    libasound2t64 libturbojpeg0 libusb-1.0-0 libudev1 libstdc++6 zlib1g
"""
SANDBOX = "bwrap --unshare-all --uid 0 --gid 0 --die-with-parent --clearenv --setenv LANG C.UTF-8"


def sources(suite: str = SUITE) -> list[str]:
    return [
        f"deb [signed-by={KEYRING}] {MIRROR}{archive} {suite}{part} main non-free-firmware"
        for archive, part in (("", ""), ("", "-updates"), ("-security", "-security"))
    ]


def bootstrap(out: Path, architecture: str, lines: list[str], *options: str) -> None:
    run(
        "mmdebstrap", "--quiet", "--variant=extract", "--mode=chrootless", "--skip=check/qemu",
        "--skip=check/chrootless", f"--architectures={architecture}", *options, lines[0].split()[3], out, *lines,
    )  # fmt: skip


@layer
def unpacked(out: Path, packages: str, architecture: str, lines: list[str]) -> None:
    """`root` holds them and all that they depend on; `packages` names them."""
    debs, listing = '"$1"/var/cache/apt/archives/*.deb', shlex.quote(str(out / "packages"))
    bootstrap(
        out / "root", architecture, lines, f"--include={','.join(packages.split())}",
        f'--extract-hook=for deb in {debs}; do dpkg-deb --show "$deb"; done >{listing}',
    )  # fmt: skip


def download(out: Path, packages: str, architecture: str, lines: list[str]) -> None:
    """Just these, as files in `out`. Each may be one of apt's patterns."""
    fetch = f"cd {shlex.quote(str(out))} && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq"
    fetch += " -o APT::Sandbox::User=root download"
    bootstrap(
        emptied(BUILD / "drafts/apt"), architecture, lines, "--include=base-files",
        f"--extract-hook={fetch} {shlex.join(packages.split())}",
    )  # fmt: skip


def host_architecture() -> str:
    return run("dpkg", "--print-architecture").strip()


@cache
def tools() -> Path:
    root = unpacked(TOOLS, host_architecture(), sources()) / "root"
    link(root / "usr/bin/awk", "mawk")
    return root


def _system(root: Path) -> list[object]:
    words: list[object] = [*SANDBOX.split(), "--setenv", "PATH", "/usr/sbin:/usr/bin"]
    for folder in ("usr", "etc"):
        words += ["--ro-bind", root / folder, f"/{folder}"]
    for folder in ("bin", "sbin", "lib", "lib64"):
        words += ["--symlink", f"usr/{folder}", f"/{folder}"]
    return [*words, "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--bind", REPO, REPO]


def tool_command(*command: object, reading: Path | None = None) -> list[str]:
    """It sees the repository and `reading`, and has no network."""
    extra = ["--ro-bind", reading, reading] if reading else []
    return [str(word) for word in (*_system(tools()), *extra, *command)]


def tool(*command: object, reading: Path | None = None, **options: Any) -> str:
    return run(*tool_command(*command, reading=reading), **options)


def emulated(root: Path, mounts: dict[str, Path], *command: object) -> str:
    """Run one arm64 program in `root`. It cannot start others."""
    binds = [word for place, folder in mounts.items() for word in ("--ro-bind", folder, place)]
    qemu = ["--ro-bind", tools() / "usr/bin/qemu-aarch64", "/run/qemu", "/run/qemu"]
    return run(*_system(root), *binds, *qemu, "-cpu", "cortex-a72", *command)


def base() -> Path:
    return unpacked(ROOT, "arm64", sources())
