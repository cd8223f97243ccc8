import contextlib
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import command
from settings_page import page
from speakercam.errors import BadInput
from speakercam.settings.load import dump, load, tree_of, validate
from speakercam.settings.text import parse

CLEAN = """\
version: 1
camera:
  lens: "pinhole"
  hfov_deg: 78.5
array:
  mics_m: [[-0.05, 0, 0], [0.05, 0, 0]]
picture:
  overlay: true
"""


def read(data):
    document = parse(data if isinstance(data, bytes) else data.encode(), "rig.yaml")
    return validate(tree_of(document), document)


def test_version_1_opens_whole():
    settings = read(CLEAN)
    assert settings.camera.hfov_deg == 78.5
    assert settings.array.mics_m == ((-0.05, 0, 0), (0.05, 0, 0))
    assert settings.picture.overlay is True


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace('"pinhole"', "\u201cpinhole\u201d"),
        CLEAN.replace('"pinhole"', "\u2018pinhole\u2019"),
        CLEAN.replace("-0.05", "\u22120.05"),
        CLEAN.replace("-0.05", "\u20130.05"),
        CLEAN.replace("-0.05", "-5e-2"),
        CLEAN.replace("true", "Yes"),
        CLEAN.replace("pinhole", "Pinhole"),
        "---\n" + CLEAN + "detector:\n# nothing yet\n",
    ],
)
def test_files_as_people_save_them(data):
    assert read(data) == read(CLEAN)


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40)
)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN.replace("hfov_deg", "hfov"), "line 4.*Did you mean camera.hfov_deg"),
        ("overlay: true", "line 1.*Did you mean picture.overlay"),
        (CLEAN.replace("78.5", "78,5"), "line 4.*point, not a comma"),
        ("camera: {hfov_deg: 78,5}", "line 1.*point, not a comma"),
        (CLEAN.replace("0.05", "0,05"), "line 6.*point, not a comma"),
        (CLEAN.replace("  hfov", "\thfov"), "line 4.*tab"),
        (CLEAN.replace("78.5", "nan"), "line 4.*finite"),
        (CLEAN.replace("78.5", "200"), "too wide for a pinhole"),
        (CLEAN.replace("0.05", "50"), "mics_m.*millimetres"),
        (CLEAN.replace("-0.05", "0.05"), "mics_m.*same point"),
        (CLEAN.replace("0]]", "0]"), "line 6.*close every bracket"),
        (CLEAN.replace("picture:", "  channels: [0, 1, 2]\npicture:"), "one channel per position"),
        (CLEAN + "camera: {}", "line 9.*already set on line 2"),
        (CLEAN.replace("version: 1", "version: 2"), "update speakercam"),
        (CLEAN.encode() + b"# caf\xe9", "UTF-8"),
        ("{\\rtf1\\ansi}", "Make Plain Text"),
        (f"```yaml\n{CLEAN}```", "line 1.*remove the ```"),
        ("just words", "name: value"),
        (BOMB, "not a settings file"),
        ("[" * 30000, "not a settings file"),
        ("#" * 100000, "over 64 kB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_line_and_cure(data, message):
    with pytest.raises(BadInput, match=message):
        read(data)


@given(
    st.integers(0, len(CLEAN)),
    st.integers(0, 9),
    st.text("[]{}:,-&*!|>'\"\n\t #?%@.1a\0é", max_size=5),
)
def test_any_edit_is_either_refused_politely_or_survives_a_save(at, removed, added):
    with contextlib.suppress(BadInput):
        settings = read(CLEAN[:at] + added + CLEAN[at + removed :])
        assert parse(dump(settings).encode(), "saved").value is not None
        assert dump(read(dump(settings))) == dump(settings)


@pytest.mark.parametrize("text", ["", "\n# nothing\n"])
def test_an_empty_file_is_not_taken_for_the_defaults(tmp_path, text):
    (tmp_path / "rig.yaml").write_text(text)
    with pytest.raises(BadInput, match="is empty"):
        load(tmp_path / "rig.yaml")


def test_overrides():
    settings = load(None, ["array.mics_m=[[0,0,0],[0.1,0,0]]", "camera={lens: panorama}"])
    assert (len(settings.array.mics_m), settings.camera.field_deg) == (2, 360)
    named = load(None, ["usb.name=Room #2", "camera.device=Webcam: C920", "sound.speaker="])
    assert (named.usb.name, named.camera.device) == ("Room #2", "Webcam: C920")
    with pytest.raises(BadInput, match=r"--set detector\.model.*'nano' or 'tiny'"):
        load(None, ["detector.model=huge"])
    with pytest.raises(BadInput, match="KEY=VALUE"):
        load(None, ["detector.model"])


def test_check_prints_a_file_that_means_the_same(tmp_path):
    text = CLEAN + "usb: {name: R\u00e9union}\nsound: {ignore_deg: [[40, 20]]}\n"
    (tmp_path / "rig.yaml").write_bytes(text.encode())
    done = command("check", tmp_path / "rig.yaml", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "hold_s" in done.stdout
    assert read(done.stdout).model_dump() == read(text).model_dump()
    assert "covers 340 degrees" in done.stderr


def test_the_reference_page_is_current():
    path = Path(__file__).parents[2] / "docs/settings.md"
    assert path.read_text() == page(path.read_text()), "run `make docs`"
