"""The card's shell scripts, on files. `make test-image` runs them on the box."""

import os
import random
import shutil
import subprocess

import pytest
from builder.layers import FIRMWARE, put

PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


def script(name, *words, **environment):
    command = [FIRMWARE / "card/scripts" / name, *words]
    done = subprocess.run(
        command, env={"PATH": PATH, **environment}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_commit_swaps_two_bytes_in_place(tmp_path, ending):
    before = (FIRMWARE / "boot/autoboot.txt").read_text().replace("\n", ending).encode()
    file = put(tmp_path / "autoboot.txt", before)
    put(tmp_path / "mount", "#!/bin/sh\n", 0o755)
    inode = file.stat().st_ino

    def slots(*words):
        return script("slots", *words, CONFIG=tmp_path, PATH=f"{tmp_path}:{PATH}")

    assert (slots("get-primary"), slots("get-state", "B")) == ("A", "bad")
    for _ in range(2):
        slots("set-primary", "B")
        assert (slots("get-primary"), slots("get-state", "B")) == ("B", "good")
    assert [chr(a) + chr(b) for a, b in zip(before, file.read_bytes(), strict=True) if a != b] == [
        "23",
        "32",
    ]
    assert file.stat().st_ino == inode
    slots("set-primary", "A")
    assert file.read_bytes() == before


@pytest.mark.skipif(not shutil.which("debugfs", path=PATH), reason="needs e2fsprogs")
def test_the_data_partition_is_repaired_if_it_can_be_and_otherwise_remade(tmp_path):
    data, settings = put(tmp_path / "data", bytes(2**25)), put(tmp_path / "settings", "mine")

    def debugfs(request):
        command = ["debugfs", "-w", "-R", request, data]
        return subprocess.run(command, env={"PATH": PATH}, capture_output=True, text=True).stdout

    assert "remade" in script("mend-data", data)
    debugfs(f"write {settings} settings")
    debugfs("set_inode_field settings links_count 9")
    assert script("mend-data", data) == ""
    assert debugfs("cat settings") == "mine" and "Links: 1 " in debugfs("stat settings")
    debugfs("clri <2>")
    assert "repaired" in script("mend-data", data)
    data.write_bytes(random.Random(0).randbytes(2**25))
    assert "remade" in script("mend-data", data)
    assert script("mend-data", data) == ""


def test_a_call_starts_the_wait_for_quiet_again(tmp_path):
    """Its `sleep` counts the seconds, and has a call from the 15th to the 100th."""
    tick = f"""#!/bin/sh
        cd {tmp_path}; echo >>seconds
        case $(wc -l <seconds) in 15) touch call ;; 101) rm call ;; esac"""
    put(tmp_path / "sleep", tick, 0o755)
    script("await-quiet", IN_USE=tmp_path / "call", PATH=f"{tmp_path}:{PATH}")
    assert len((tmp_path / "seconds").read_text()) == 120
