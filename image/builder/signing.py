"""The owner's key, and the update bundles that it signs."""

import os
import tempfile
from pathlib import Path

from builder.debian import tool
from builder.layers import BUILD, emptied, put, run
from speakercam import __version__
from speakercam.errors import BadInput

KEY, CERTIFICATE = "key.pem", "certificate.pem"
MANIFEST = """\
[update]
compatible=speakercam-{board}
version={version}
build={build}

[bundle]
format=verity

[image.root]
filename=root.img

[image.boot]
filename=boot.img
"""


def make_key(folder: Path) -> bool:
    """Never replaces one, as boxes in the field trust only it. Returns whether it is new."""
    if (folder / CERTIFICATE).exists():
        return False
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(
            f"{folder} holds no {CERTIFICATE} and is not an empty folder: choose other KEYS"
        )
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-days", 36500, "-subj", "/CN=speakercam owner", "-keyout", draft / KEY,
        "-out", draft / CERTIFICATE, capture_errors=True)  # fmt: skip
    draft.rename(folder)
    return True


def require_key(folder: Path) -> None:
    if not all((folder / name).is_file() for name in (KEY, CERTIFICATE)):
        raise BadInput(
            f"{folder} lacks {KEY} or {CERTIFICATE}: give KEYS=FOLDER with the key that the "
            "boxes' image was built with. No other key can update them"
        )


def bundle(file: Path, board: str, build: str, root: Path, boot: Path, keys: Path) -> Path:
    work = emptied(BUILD / "drafts/bundle")
    put(work / "in/manifest.raucm", MANIFEST.format(board=board, version=__version__, build=build))
    os.link(root, work / "in/root.img")
    os.link(boot, work / "in/boot.img")
    tool("rauc", "bundle", "--cert", keys / CERTIFICATE, "--key", keys / KEY,
         "--signing-keyring", keys / CERTIFICATE, "--mksquashfs-args=-comp zstd -Xcompression-level 1",
         work / "in", work / "bundle", reading=keys, capture_errors=True)  # fmt: skip
    return (work / "bundle").replace(file)
