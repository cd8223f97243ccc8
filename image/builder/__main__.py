"""What image.mk runs."""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from builder import card, jetson, kernel, signing
from builder.debian import tool
from builder.layers import BUILD, DIST, emptied, only_build, put, sha256
from speakercam import __version__
from speakercam.errors import BadInput


def _path(text: str) -> Path | None:
    return Path(text).expanduser().resolve() if text else None


def _key(keys: Path) -> None:
    new = signing.make_key(keys)
    print(
        f"The owner's key is {'now' if new else 'already'} in {keys}. Keep a copy: only it can update your boxes."
    )


def _image(options: argparse.Namespace, work: Path, build: str) -> None:
    _key(options.keys)
    built = card.system(
        options.board, options.keys / signing.CERTIFICATE, options.kernel, options.keyring
    )
    image, name = card.card_image(built, build), f"speakercam-{__version__}-{options.board}"
    tool("bmaptool", "--quiet", "create", image, "-o", work / f"{name}.img.bmap")
    # The root is compressed already; this only squeezes out the empty space.
    tool("sh", "-c", 'gzip -1 <"$0" >"$1"', image, work / f"{name}.img.gz")
    put(work / f"{name}.packages.tsv", card.manifest(built.packages))
    put(
        work / f"{name}.sha256", "".join(f"{sha256(p)}  {p.name}\n" for p in sorted(work.iterdir()))
    )


def _bundle(options: argparse.Namespace, work: Path, build: str) -> None:
    signing.require_key(options.keys)
    built = card.system(
        options.board, options.keys / signing.CERTIFICATE, options.kernel, options.keyring
    )
    boot = card.boot_partition(emptied(BUILD / "drafts/boot") / "boot.img", built, build)
    file = work / f"speakercam-{__version__}-{options.board}.raucb"
    signing.bundle(file, options.board, build, built.root / "root.img", boot, options.keys)


def _jetson(_: argparse.Namespace, work: Path, build: str) -> None:
    name = f"speakercam-{__version__}-jetson"
    put(work / f"{name}.packages.tsv", jetson.package(work / f"{name}.deb", build))


def main() -> int:
    jobs, parser = (
        {"image": _image, "bundle": _bundle, "jetson": _jetson},
        argparse.ArgumentParser("builder"),
    )
    parser.add_argument("job", choices=["key", *jobs])
    parser.add_argument("--board", default="pi4")
    parser.add_argument("--keys", type=_path, required=True)
    for name in ("--kernel", "--keyring"):
        parser.add_argument(name, type=_path)
    options = parser.parse_args()
    try:
        if options.job == "key":
            _key(options.keys)
            return 0
        kernel.board(options.board)
        if re.search(r"[^\w/.+@-]", str(BUILD)):  # the kernel's makefiles cannot cope
            raise BadInput(f"{BUILD} has a space or a sign in it: move the clone to a plainer path")
        os.umask(0o022)
        with only_build():
            work = emptied(BUILD / "drafts/dist")
            jobs[options.job](options, work, time.strftime("%Y%m%d.%H%M%S", time.gmtime()))
            DIST.mkdir(exist_ok=True)
            for file in sorted(work.iterdir()):
                size_mb = file.stat().st_size / 1e6
                print(
                    f"{file.replace(DIST / file.name).relative_to(DIST.parent)}: {size_mb:.1f} MB"
                )
    except BadInput as error:
        print(f"{error}", file=sys.stderr)
        return 2
    except subprocess.CalledProcessError as error:
        print(f"{error.stderr or ''}This failed: {' '.join(error.cmd)}", file=sys.stderr)
        return 1
    return 0


raise SystemExit(main())
