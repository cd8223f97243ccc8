import shutil
from dataclasses import replace

import av
import pytest
import soundfile

from helpers import MEETING, command, json_lines
from speakercam import __version__
from speakercam.cli import main
from speakercam.demo.film import write_recording


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    folder = tmp_path_factory.mktemp("short")
    write_recording(replace(MEETING, seconds=3, size=(640, 360), knocks=()), folder)
    return folder


@pytest.fixture
def folder(short, tmp_path):
    return shutil.copytree(short, tmp_path / "recording")


@pytest.fixture
def refusal(capsys):
    def run(*arguments):
        assert main(list(map(str, arguments))) == 2
        (message,) = capsys.readouterr().err.splitlines()
        return message

    return run


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("name", ["video.mp4", "audio.flac", "rig.yaml"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda p: p.unlink(),
        lambda p: p.write_bytes(b""),
        lambda p: p.write_bytes(b"\xff" * 999),
        halve,
    ],
)
def test_a_broken_file_is_named_and_old_outputs_survive(folder, tmp_path, refusal, name, damage):
    damage(folder / name)
    outputs = tmp_path / "out.mp4", tmp_path / "out.jsonl"
    for path in outputs:
        path.write_text("precious")
    assert name in refusal("replay", folder, "--video", outputs[0], "--events", outputs[1])
    assert [path.read_text() for path in outputs] == ["precious"] * 2
    assert set(tmp_path.iterdir()) == {folder, *outputs}


def test_a_video_cut_short_behind_its_index(folder, short, refusal):
    with (
        av.open(short / "video.mp4") as source,
        av.open(folder / "video.mp4", "w", options={"movflags": "faststart"}) as copy,
    ):
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in (p for p in source.demux() if p.size):
            packet.stream = stream
            copy.mux(packet)
    halve(folder / "video.mp4")
    assert "cut short" in refusal("replay", folder)


def test_too_few_channels(folder, refusal):
    sound, rate_hz = soundfile.read(folder / "audio.flac")
    soundfile.write(folder / "audio.flac", sound[:, :2], rate_hz)
    assert "has 2 channel(s)" in refusal("replay", folder)
    assert "array.channels" in refusal(
        "locate", folder / "audio.flac", "--config", folder / "rig.yaml"
    )


def test_sound_shorter_than_the_picture_goes_on_in_silence(folder):
    sound, rate_hz = soundfile.read(folder / "audio.flac")
    soundfile.write(folder / "audio.flac", sound[:rate_hz], rate_hz)
    done = command("replay", folder)
    assert (done.returncode, len(json_lines(done.stdout))) == (0, 75)
    assert done.stderr.count("ends at 1.0 s") == 1


def test_outputs_that_would_destroy_or_cannot_be_written(folder, refusal):
    assert "part of the recording" in refusal("replay", folder, "--video", folder / "video.mp4")
    assert "is a folder" in refusal("replay", folder, "--events", folder)
    assert "cannot write" in refusal("replay", folder, "--video", folder / "no/such.mp4")
    assert "end it in .mp4" in refusal("replay", folder, "--video", folder / "out.avi")
    assert "end it in .wav" in refusal("replay", folder, "--audio", folder / "out.mp3")
    assert "not the demo's own" in refusal("demo", "--out", folder.parent)


def test_other_commands(folder, refusal):
    assert "not a folder" in refusal("replay", folder / "video.mp4")
    assert "array.mics_m" in refusal("locate", folder / "audio.flac")
    assert "not a photo" in refusal("detect", folder / "rig.yaml")
    assert "cannot read" in refusal("check", folder / "nothing.yaml")
    assert command("--version").stdout == f"speakercam {__version__}\n"


@pytest.mark.parametrize(
    ("line", "status", "text"),
    [
        ("", 0, "direct a recording"),
        ("help replay", 0, "--overlay"),
        ("check x --set director.hold_s 2", 2, "director.hold_s=VALUE"),
        ("record x --seconds 0", 2, "above 0"),
        ("record x --seconds nan", 2, "above 0"),
    ],
)
def test_slips_on_the_command_line(capsys, line, status, text):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    assert (stop.value.code, text in "".join(capsys.readouterr())) == (status, True)


def test_locate_prints_a_line_at_least_every_tenth_of_a_second(short):
    lines = json_lines(
        command("locate", short / "audio.flac", "--config", short / "rig.yaml").stdout
    )
    assert len(lines) > 30
    assert lines[10]["azimuths_deg"] == []
    assert lines[-1]["azimuths_deg"][0] == pytest.approx(111, abs=4)
