import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from helpers import MEETING
from speakercam.analysis.lapels import listen, who_spoke
from speakercam.cli import main
from speakercam.demo import voices
from speakercam.demo.film import write_recording
from speakercam.demo.scene import Line, Scene, Seat

WORDS = "The new boards arrived on Monday and all are running well."
TALK = Scene(MEETING.seats, (Line(0, 0.5, WORDS), Line(1, 4.5, WORDS), Line(2, 6, WORDS)), 10)


def analyze(folder, out, *more):
    assert main(["analyze", str(folder), "--out", str(out), *more]) == 0
    return json.loads((out / "meeting.json").read_text("utf-8"))


def lapel_sounds(scene, gains):
    """Each hears the others 12 dB down."""
    tracks = np.array([voices.track(scene, k) for k in range(len(gains))])
    noise = np.random.default_rng(0).normal(0, 0.01, tracks.shape)
    return (0.03 * (0.75 * tracks + 0.25 * tracks.sum(0) + noise).T * gains).T.astype(np.float32)


def assert_same_speech(found, scene):
    assert [k - 1 for *_, k in found] == [seat for seat, *_ in voices.spoken(scene)]
    assert np.abs(np.array(found)[:, :2] - np.array(voices.spoken(scene))[:, 1:]).max() < 0.4


def test_a_recording_gives_rttm_json_and_a_report(meeting, tmp_path):
    found = analyze(meeting, tmp_path / "new/folder", "--name", "1=<script> Zoë")
    people = sorted(found["people"], key=lambda p: -p["head"]["azimuth_deg"][0])
    left, middle, right = (p["id"] for p in people)
    assert [turn["by"] for turn in found["turns"]] == [left, middle, right, left, middle]
    assert [(i["by"], i["of"]) for i in found["interruptions"]] == [(middle, left)]
    for person, seat in zip(people, MEETING.seats, strict=True):
        assert person["head"]["azimuth_deg"][0] == pytest.approx(seat.azimuth_deg, abs=2)
        assert person["expressions"] == person["gestures"] == []
    assert max(people[0]["attention"], key=lambda s: s["end_s"] - s["start_s"])["at"] == 0
    rows = [
        line.split() for line in (tmp_path / "new/folder/meeting.rttm").read_text().splitlines()
    ]
    assert {len(row) for row in rows} == {10}
    assert [float(row[3]) for row in rows] == [span["start_s"] for span in found["speech"]]
    assert "<script>_Zoë" in {row[7] for row in rows}
    report = (tmp_path / "new/folder/report.html").read_text()
    assert "<script> Zo" not in report
    assert '"jpeg":"/9j/' in report


@pytest.mark.parametrize("gains", [(1, 1, 1), (0.2, 3, 1)])
def test_lapels_ignore_each_other_whatever_their_gains(gains):
    found = who_spoke([listen([sound[:, None]], 16_000) for sound in lapel_sounds(TALK, gains)])
    assert_same_speech(found, TALK)


def test_a_silent_wearer_and_a_dead_lapel_say_nothing():
    scene = replace(TALK, lines=TALK.lines[:1])
    sounds = lapel_sounds(scene, (1, 5, 0))
    assert_same_speech(who_spoke([listen([sound[:, None]], 16_000) for sound in sounds]), scene)


@pytest.fixture(scope="module")
def seats(tmp_path_factory):
    """Zoë's film ends early, and her sound is in stereo at another rate."""
    folder, scene = tmp_path_factory.mktemp("seats"), replace(TALK, lines=TALK.lines[:2], seconds=9)
    for name, portrait, seconds in (("Ann Lee.mp4", "collins", 9), ("ZOË.MP4", "hopper", 2)):
        alone = Scene((Seat("", 90, 1.0, portrait),), (), seconds, size=(480, 360), fps=10)
        write_recording(alone, folder / "made")
        (folder / "made/video.mp4").rename(folder / name)
    ann, zoe = lapel_sounds(scene, (1, 2))
    soundfile.write(folder / "Ann Lee.flac", ann, 16_000)
    soundfile.write(folder / "zoë.wav", np.repeat(zoe, 6).reshape(-1, 2), 48_000)
    rig = "analysis:\n  seats:\n    Ann Lee: [90, 0.8]\n    Zoë: [270, 0.8]\n"
    (folder / "rig.yaml").write_text(rig, "utf-8")
    return folder, scene


def test_a_camera_and_a_lapel_each(seats, tmp_path):
    switches = "--set", "analysis.expression=true", "--set", "analysis.pictures=false"
    found = analyze(seats[0], tmp_path, *switches)
    ann, zoe = found["people"]
    assert (ann["name"], zoe["name"], found["seconds"]) == ("Ann Lee", "Zoë", 9)
    assert_same_speech([tuple(span.values()) for span in found["speech"]], seats[1])
    assert [ann["attention"][-1]["at"], zoe["attention"][-1]["at"]] == [2, 1]
    assert zoe["attention"][-1]["end_s"] < 3
    assert {span["looks"] for span in ann["expressions"]} == {"happy"}
    assert "/9j/" not in (tmp_path / "report.html").read_text()


def test_speech_is_followed_at_every_tick_however_seldom_faces_are_read(seats, tmp_path):
    found = analyze(seats[0], tmp_path, "--set", "analysis.rate_hz=1")
    for person, speech in zip(found["people"], found["speech"], strict=True):
        assert person["addressing"][0]["start_s"] == pytest.approx(speech["start_s"], abs=0.21)
        assert person["addressing"][-1]["end_s"] == pytest.approx(speech["end_s"], abs=0.21)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--name", "Ada"], "such as 2=Ada"),
        (["--name", "1=" + "a" * 81], "up to 80"),
        (["--set", "analysis.seats.Bo=[0, 1]"], "Bo.mp4 is missing"),
        (["--set", "analysis.seats.Bo=[90, 0.8]"], "two people in one place"),
        (["--set", "analysis.seats={a/b: [0, 1]}"], "use a plain name"),
        (["--out", "rig.yaml"], "Give --out another"),
    ],
)
def test_bad_input_gets_one_message(seats, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(seats[0])
    assert main(["analyze", ".", "--out", str(tmp_path), *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_damaged_recording_leaves_the_last_report(seats, tmp_path):
    folder = shutil.copytree(seats[0], tmp_path / "copy")
    sound = folder / "Ann Lee.flac"
    sound.write_bytes(sound.read_bytes()[:50_000])
    (tmp_path / "report.html").write_text("before")
    assert main(["analyze", str(folder), "--out", str(tmp_path)]) == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy", "report.html"]
    assert (tmp_path / "report.html").read_text() == "before"
