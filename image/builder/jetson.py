"""A Debian package of the same services, for JetPack."""

from pathlib import Path

from builder import app
from builder.debian import tool
from builder.layers import BUILD, FIRMWARE, emptied, put
from speakercam import __version__


def package(file: Path, build: str) -> dict[str, list[Path]]:
    """Returns what went into it."""
    parts, tree = app.parts(), emptied(BUILD / "drafts/jetson")
    app.install(tree, [part for layers in parts.values() for part in layers])
    for script in FIRMWARE.glob("jetson/*"):
        put(tree / "DEBIAN" / script.name, script)
    size_kb = tool("du", "-sk", tree).split()[0]
    facts = f"Version: {__version__}+{build}\nInstalled-Size: {size_kb}\n"
    put(tree / "DEBIAN/control", (FIRMWARE / "jetson/control").read_text() + facts)
    tool(
        "dpkg-deb", "--build", "--root-owner-group", "-Zzstd", "-z3", tree, tree.with_suffix(".deb")
    )
    tree.with_suffix(".deb").replace(file)
    return parts
