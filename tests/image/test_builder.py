import shutil
import types

import pytest
import warm
from builder import app, kernel, layers, signing
from builder.layers import put

from speakercam import jit
from speakercam.errors import BadInput


def test_a_layer_is_made_again_only_when_its_input_changes_and_never_left_half_made(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(layers, "BUILD", tmp_path / "build")
    source, made = put(tmp_path / "in/a", "1").parent, []

    @layers.layer
    def copy(out, folder):
        made.append(put(out / "a", folder / "a"))
        int(made[-1].read_text())

    first = copy(source)
    (source / "a").touch()
    assert copy(source) == first and len(made) == 1
    put(source / "a", "broken")
    for _ in range(2):
        with pytest.raises(ValueError, match="broken"):
            copy(source)
    for number in "23456":
        put(source / "a", number)
        assert (copy(source) / "a").read_text() == number
    assert len(list(layers.BUILD.glob("copy.*"))) == 3


def test_packages_come_with_the_lock_files_hashes():
    lines = app.locked(app.LOCK.read_text(), {"numba", "pydantic"}).splitlines()
    assert [line.split("==")[0] for line in lines if line[0] != " "] == ["numba", "pydantic"]
    assert lines[1].strip().startswith("--hash=sha256:") and not lines[-1].endswith("\\")


def test_a_wrong_board_or_a_missing_kernel_says_what_to_give():
    assert kernel.board("pi4").add_tryboot
    with pytest.raises(BadInput, match="pi4 or pi5"):
        kernel.board("orin-nano")
    with pytest.raises(BadInput, match="KERNEL=FOLDER"):
        kernel.for_board("pi5", None, None)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_the_key_is_made_once_and_is_private(tmp_path):
    with pytest.raises(BadInput, match="No other key"):
        signing.require_key(keys := tmp_path / "my keys")
    assert signing.make_key(keys)
    key = (keys / signing.KEY).read_bytes()
    assert not signing.make_key(keys) and not keys.stat().st_mode & 0o077
    (keys / signing.CERTIFICATE).unlink()
    with pytest.raises(BadInput):
        signing.make_key(keys)
    assert (keys / signing.KEY).read_bytes() == key


def test_a_kernel_is_compiled_again_when_a_constant_from_another_file_changes():
    from speakercam.hearing.peaks import peaks

    def key(**constants):
        code = compile("def f(): return GAIN", peaks.py_func.__code__.co_filename, "exec")
        exec(code, constants)
        return warm.key_of(
            types.SimpleNamespace(
                py_func=constants["f"],
                __name__="f",
                __module__="m",
                signatures=[],
                targetoptions={},
            )
        )

    assert key(GAIN=1) == key(GAIN=1, OTHER=2) != key(GAIN=2)


def test_each_builds_kernels_are_copied_once_to_where_numba_may_write(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    copy = jit.writable_copy(put(tmp_path / "one/index", "shipped").parent)
    assert (copy / "index").read_text() == "shipped"
    put(copy / "index", "added to")
    assert (jit.writable_copy(tmp_path / "one") / "index").read_text() == "added to"
    assert (
        jit.writable_copy(put(tmp_path / "two/index", "new").parent) / "index"
    ).read_text() == "new"


def test_kernels_are_sought_under_every_other_choice_and_under_nothing_else():
    choices = set(warm._choices())
    assert {"fusion.method=paper", "detector.model=tiny", "sound.beam=false"} <= choices
    assert not choices & {"fusion.method=learned", "sound.beam=true"}
    assert not any(mark in choice for choice in choices for mark in "[]{}")
