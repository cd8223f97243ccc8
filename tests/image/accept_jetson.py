"""`make test-jetson`: the package in dist/, installed and run under arm64 emulation.

Debian 12 stands in for JetPack 6's Ubuntu 22.04.
"""

import re
import shlex

from builder import app, debian
from builder.layers import BUILD, DIST, REPO, emptied, layer, put, run

from speakercam import __version__

PACKAGE = DIST / f"speakercam-{__version__}-jetson.deb"
# Without libturbojpeg, so that apt has something to fetch.
STAND_IN = """base-files base-passwd dash bash coreutils diffutils sed grep tar gzip libc-bin dpkg apt mount
    systemd udev kmod libasound2 libusb-1.0-0"""
ARM64 = r"\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00"
MASK = r"\xff" * 7 + r"\x00" + r"\xff" * 8 + r"\xfe\xff\xff\xff"


@layer
def stand_in_root(out):
    """Unpacked, and entered in dpkg's records as installed."""
    debs = '"$1"/var/cache/apt/archives/*.deb'
    record = 'dpkg-deb --field "$deb"; echo "Status: install ok installed"; echo'
    debian.bootstrap(
        out / "root", "arm64", debian.sources("bookworm")[:1], f"--include={','.join(STAND_IN.split())}",
        '--setup-hook=cd "$1"; for d in bin sbin lib; do mkdir -p usr/$d; ln -s usr/$d $d; done',
        f"--extract-hook=for deb in {debs}; do {record}; done >{shlex.quote(str(out / 'status'))}",
    )  # fmt: skip
    put(out / "root/var/lib/dpkg/status", out / "status")
    put(out / "root/etc/apt/apt.conf.d/one-user", 'APT::Sandbox::User "root";\n')
    for name in ("passwd", "group"):
        put(out / "root/etc" / name, out / f"root/usr/share/base-passwd/{name}.master")
    put(out / "root/etc/nv_tegra_release", "a stand-in\n")


def with_arm64(*command):
    """In a private namespace whose arm64 programs go to QEMU, which takes Linux 6.7."""
    entry = f":arm64:M::{ARM64}:{MASK}:{debian.tools()}/usr/bin/qemu-aarch64:F"
    script = (
        "cd /proc/sys/fs; mount -t binfmt_misc none binfmt_misc; "
        'printf %s "$0" >binfmt_misc/register; cd /; export QEMU_CPU=cortex-a72; exec "$@"'
    )
    return run("unshare", "--map-root-user", "--mount", "sh", "-ec", script, entry, *command)


def test_the_package_installs_into_a_root_runs_and_is_removed():
    root = emptied(BUILD / "test/l4t")
    run("cp", "-dR", "--preserve=mode", f"{stand_in_root()}/root/.", root)
    with_arm64(REPO / "image/apply-to-l4t", root, PACKAGE)
    units = root / "etc/systemd/system"
    assert (units / "multi-user.target.wants/speakercam.service").is_symlink()
    assert (units / "sysinit.target.wants/speakercam-gadget.service").is_symlink()
    assert str((units / "nv-l4t-usb-device-mode.service").readlink()) == "/dev/null"
    assert "\nspeakercam:" in (root / "etc/passwd").read_text()

    def inside(script):
        mounts = (
            "--bind",
            root,
            "/",
            "--dev",
            "/dev",
            "--proc",
            "/proc",
            "--setenv",
            "HOME",
            "/tmp",
        )
        return with_arm64(
            "bwrap", *mounts, "--setenv", "PATH", "/usr/sbin:/usr/bin", "sh", "-ec", script
        )

    python = f"{app.PREFIX}/bin/python3 -I"
    verdict = inside(f"{python} -m speakercam.system check").strip()
    print(verdict)
    assert verdict.endswith("and 0 functions were compiled")
    inside(f"{python} -c 'import alsaaudio, pywebrtc_audio'")
    assert '"ok": true' in inside("echo json status | speakercam console --state /tmp/state")
    names = (
        "speakercam.service speakercam-gadget.service speakercam-usb.service speakercam-reboot.path"
    )
    assert not inside(f"systemd-analyze verify --man=no {names} 2>&1")

    # The stand-in's libraries are a little newer than JetPack 6's.
    programs = [p for p in (root / app.PREFIX[1:]).rglob("*.so*") if p.is_file()]
    programs = [p for p in programs if p.read_bytes()[:4] == b"\x7fELF"]
    needs = debian.tool("aarch64-linux-gnu-readelf", "--version-info", *programs)
    assert max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", needs))) <= 35

    put(root / "var/lib/speakercam/settings.yaml", "version: 1\n")
    inside("dpkg --remove speakercam")
    assert not list(units.rglob("*speakercam*")) and not list(units.glob("nv-*"))
    assert (root / "var/lib/speakercam/settings.yaml").exists()
