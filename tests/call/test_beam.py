"""The call's sound, as `replay --audio` writes it."""

from contextlib import closing

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from helpers import MEETING, command
from speakercam.call.beam import CHUNK, Beam
from speakercam.demo.voices import say, through_room
from speakercam.recording.call_sound import CallSound
from speakercam.settings.schema import Settings

RING = ((0.04, 0, 0), (0, 0.04, 0), (-0.04, 0, 0), (0, -0.04, 0))
COUNT = 64000


def talker(azimuth_deg, voice, words):
    angle = np.radians(azimuth_deg)
    place_m = 1.3 * np.cos(angle), 1.3 * np.sin(angle), 0.2
    return 0.03 * through_room(np.resize(say(words, voice), COUNT), place_m, RING)[:COUNT]


@pytest.fixture(scope="module")
def two():
    return (
        talker(40, "en-us", "The quarterly figures are better than anybody expected them to be"),
        talker(
            150, "en-gb+f3", "We should order more of the small boards before the summer holidays"
        ),
    )


def steered(sound, aims_at, rival=False):
    beam, out = Beam(np.array(RING)), []
    for n, chunk in enumerate(np.pad(sound, ((0, CHUNK), (0, 0))).reshape(-1, CHUNK, 4)):
        beam.aim(aims_at(n))
        if rival:
            beam.expect_rival()
        out.append(beam(chunk, hold_open=False))
    return np.concatenate(out[1:])


def gains_db(out, parts):
    """Over the last three seconds."""
    gains = np.linalg.lstsq(np.transpose([p[16000:, 0] for p in parts]), out[16000:])[0]
    return 20 * np.log10(np.abs(gains))


def test_an_open_beam_is_the_first_microphone(two):
    assert np.allclose(steered(two[0], lambda _: []), two[0][:, 0], atol=1e-6)


def test_a_rival_is_turned_down(two):
    kept, rival = gains_db(steered(sum(two), lambda _: [40], rival=True), two)
    assert kept > -5
    assert rival < kept - 12


def test_neither_of_two_talkers_is_lost(two):
    assert gains_db(steered(sum(two), lambda _: [40, 150]), two).min() > -4


@pytest.mark.parametrize("wiring", [(1, 0.6, 1.5, 0.8), (1, -1, 1, 1)])
def test_mismatched_or_inverted_microphones_do_not_lose_the_talker(two, wiring):
    assert gains_db(steered(two[0] * wiring, lambda _: [40]), two[:1]) > -3


def test_changes_of_aim_make_no_click():
    tone = 0.1 * np.sin(np.arange(COUNT)[:, None] * 2 * np.pi * 300 / 16000 + np.zeros(4))
    out = steered(tone, lambda n: [[40], [], [40, 150], [270], [10, 100, 200]][n // 23 % 5])
    assert np.abs(np.diff(out[800:-800], 2)).max() < 2 * np.abs(np.diff(tone[:, 0], 2)).max()


@given(st.sampled_from([0, 1e-9, 1]), st.integers(2, 16), st.lists(st.floats(0, 360), max_size=4))
def test_silence_and_identical_channels_stay_finite(level, mics, aims_deg):
    beam = Beam(np.random.default_rng(mics).uniform(-0.1, 0.1, (mics, 3)))
    beam.aim(aims_deg)
    sound = level * np.random.default_rng(0).uniform(-1, 1, (14, CHUNK, 1)).repeat(mics, 2)
    assert max(np.abs(beam(chunk, False)).max() for chunk in sound) <= 20 * level


@pytest.mark.parametrize("rate_hz", [16000, 44100])
def test_the_file_lines_up_with_the_recording(two, rate_hz, tmp_path):
    sound = soxr.resample(two[0], 16000, rate_hz).astype(np.float32)
    with closing(
        CallSound(tmp_path / "out.wav", Settings(array={"mics_m": RING}), rate_hz)
    ) as call:
        for block in np.array_split(sound, 101):
            call.add(block, [])
    out = soundfile.read(tmp_path / "out.wav")[0]
    assert len(out) == COUNT
    assert abs(correlate(out, two[0][:, 0]).argmax() - COUNT) < 16


def test_replay_writes_it(meeting, tmp_path):
    done = command("replay", meeting, "--audio", tmp_path / "call.wav")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    out, rate_hz = soundfile.read(tmp_path / "call.wav")
    assert len(out) == MEETING.seconds * rate_hz
    levels = [out[start_s * rate_hz :][: 2 * rate_hz].std() for start_s in (2, 7, 13, 20)]
    assert min(levels) > 0.5 * max(levels) > 10 * out[rate_hz // 2 : rate_hz].std()
