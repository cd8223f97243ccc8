"""A Debian package of the same services, for JetPack."""

import re
from pathlib import Path

from builder import app, card
from builder.debian import tool
from builder.layers import BUILD, FIRMWARE, emptied, put, remove
from speakercam import __version__


def package(file: Path, build: str) -> str:
    """Returns its manifest."""
    parts, tree = app.parts(), emptied(BUILD / "drafts/jetson")
    app.install(tree, [part for layers in parts.values() for part in layers])
    # Its wheel needs glibc 2.38, whatever its name says, and JetPack 6 has 2.35.
    remove(tree / app.PREFIX[1:] / app.SITE, "pyrealsense2*")
    for script in FIRMWARE.glob("jetson/*"):
        put(tree / "DEBIAN" / script.name, script)
    size_kb = tool("du", "-sk", tree).split()[0]
    facts = f"Version: {__version__}+{build}\nInstalled-Size: {size_kb}\n"
    put(tree / "DEBIAN/control", (FIRMWARE / "jetson/control").read_text() + facts)
    tool(
        "dpkg-deb", "--build", "--root-owner-group", "-Zzstd", "-z3", tree, tree.with_suffix(".deb")
    )
    tree.with_suffix(".deb").replace(file)
    return re.sub(r".*\tpyrealsense2\t.*\n", "", card.manifest(parts))
