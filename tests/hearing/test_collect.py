"""The guided command, on ALSA's file plugin and on a recording."""

import numpy as np
import pytest

from helpers import command
from speakercam.demo.voices import say, through_room
from speakercam.errors import BadInput
from speakercam.hearing.listener import Listener
from speakercam.recording.collection import Collection
from speakercam.settings.schema import Settings

CROSS = ((0.1, 0, 0), (0, 0.1, 0), (-0.1, 0, 0), (0, -0.1, 0))
WORDS = "I am standing where I was told to stand, and I shall go on talking until I am told to stop doing so"


def turn(azimuth_deg):
    at_m = 2 * np.cos(np.radians(azimuth_deg)), 2 * np.sin(np.radians(azimuth_deg)), 0.1
    return np.pad(through_room(say(WORDS, "en-us"), at_m, CROSS), ((8000, 40000), (0, 0)))


def test_it_keeps_takes_from_the_right_place_and_goes_on_later(tmp_path, monkeypatch):
    def collect(*parts):
        sound = np.concatenate([np.zeros((16000, 4)), *parts])
        sound = 0.03 * (sound + np.random.default_rng(0).normal(0, 0.02, sound.shape))
        (sound * 2**31).astype("<i4").tofile(tmp_path / "in.raw")
        seconds = len(sound) / 16000 - 1.2
        rig = f"array={{device: default, mics_m: {[list(m) for m in CROSS]}}}"
        done = command("collect", tmp_path / "room", "--set", rig, "--seconds", seconds)
        assert done.returncode == 0, done.stderr
        return done.stderr

    plugin = 'pcm.default { type file slave.pcm { type null } file "/dev/null" format raw '
    (tmp_path / "alsa.conf").write_text(plugin + f'infile "{tmp_path}/in.raw" }}')
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    said = collect(turn(90), turn(30))
    assert "Not kept: that came from" in said and "to the camera's right" in said
    assert "has 1 of 36" in said
    said = collect(np.zeros((21 * 16000, 4)), turn(110))
    assert "straight ahead" not in said and "skipped" in said
    takes = list(Collection(tmp_path / "room").clips())
    assert [azimuth_deg for _, azimuth_deg in takes] == [90, 110]
    listener = Listener(Settings(array={"mics_m": CROSS}), 16000)
    listener.feed(takes[1][0][:48000])
    assert list(listener.poll())[-1].talkers_deg[0] == pytest.approx(110, abs=3)


def test_a_line_is_asked_only_for_its_front(meeting, tmp_path):
    done = command("collect", tmp_path / "room", "--recording", meeting, "--seconds", 1)
    assert (done.returncode, "has 0 of 19 directions" in done.stderr) == (0, True)


def test_a_folder_that_is_not_this_arrays_collection_is_left_alone(tmp_path):
    Collection.begin(tmp_path / "room", CROSS)
    with pytest.raises(BadInput, match="another array"):
        Collection.begin(tmp_path / "room", CROSS[::-1])
    with pytest.raises(BadInput, match=r"no collected\.yaml"):
        Collection.begin(tmp_path, CROSS)
    with pytest.raises(BadInput, match="parent is missing"):
        Collection.begin(tmp_path / "a/b", CROSS)
    assert [path.name for path in tmp_path.iterdir()] == ["room"]
