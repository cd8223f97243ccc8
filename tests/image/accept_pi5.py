"""The Pi 5's build, with Debian's kernel standing in for Raspberry Pi's, which has never been fetched."""

import os
import shutil
from pathlib import Path

from builder import card, debian, kernel, signing
from builder.layers import BUILD, emptied, put, run, sha256

from image.qemu_box import Box


def signed_repository(folder, deb):
    """As Raspberry Pi's offers a kernel: through a package that depends on the newest."""
    shutil.copy(deb, folder / "kernel.deb")
    name = run("dpkg-deb", "--field", deb, "Package").strip()
    facts = "Version: 1\nArchitecture: arm64\nMaintainer: tests\nDescription: stand-in\n"
    put(folder / "meta/DEBIAN/control", f"Package: linux-image-rpi-v8\nDepends: {name}\n{facts}")
    run("dpkg-deb", "--build", "--root-owner-group", folder / "meta", folder / "meta.deb")
    listing = "".join(
        f"{run('dpkg-deb', '--field', p)}Filename: {p.name}\nSize: {p.stat().st_size}\nSHA256: {sha256(p)}\n\n"
        for p in folder.glob("*.deb")
    )
    index = put(folder / "Packages", listing)
    sums = f"SHA256:\n {sha256(index)} {index.stat().st_size} Packages\n"
    put(folder / "Release", f"Date: Thu, 01 Jan 2026 00:00:00 UTC\n{sums}")
    (folder / "gpg").mkdir(0o700)
    gpg = ("gpg", "--homedir", folder / "gpg", "--batch", "--quiet", "--passphrase=")
    run(*gpg, "--quick-generate-key", "stand-in", "ed25519", capture_errors=True)
    run(*gpg, "--clearsign", "--output", folder / "InRelease", folder / "Release")
    run(*gpg, "--output", folder / "keyring.gpg", "--export")
    run("gpgconf", "--homedir", folder / "gpg", "--kill", "gpg-agent")
    return folder / "keyring.gpg"


def test_a_kernel_from_a_repository_or_a_folder_makes_a_card_that_boots(tmp_path, monkeypatch):
    debians = kernel.kernel_packages("linux-image-arm64", "raspi-firmware", debian.sources())
    (deb,) = debians.glob("linux-image-*.deb")
    keyring = signed_repository(repository := emptied(BUILD / "test/repository"), deb)
    profile = kernel.board("pi5").model_copy(update={"repository": f"copy://{repository} ./"})
    monkeypatch.setattr(kernel, "board", lambda _: profile)
    (fetched,) = kernel.packages(profile, None, keyring)
    assert sha256(fetched) == sha256(shutil.copy(deb, tmp_path / "kernel.deb"))

    certificate = Path(os.environ["SPEAKERCAM_KEYS"]).expanduser() / signing.CERTIFICATE
    box = Box(card.card_image(card.system("pi5", certificate, tmp_path, None), "1"))
    assert box.firmware.read(2, "bcm2712-rpi-5-b.dtb").exists()
    assert "dwc2,dr_mode=peripheral" in box.firmware.read(2, "config.txt").read_text()
    try:
        assert box.power_on().ask("update")["slot"] == "A"
        assert box.sh("grep compatible /etc/rauc/system.conf") == "compatible=speakercam-pi5"
    finally:
        box.cut_power()
