import numpy as np
import pytest
import soundfile
import soxr

from speakercam.angles import apart_deg
from speakercam.demo.voices import say, through_room
from speakercam.hearing.listener import Listener
from speakercam.hearing.speech import SpeechDetector
from speakercam.settings.schema import Settings


def circle(count, radius_m):
    angles = np.arange(count) * 2 * np.pi / count
    return tuple((radius_m * np.cos(a), radius_m * np.sin(a), 0.0) for a in angles)


def line(count, step_m):
    return tuple((step_m * (k - (count - 1) / 2), 0.0, 0.0) for k in range(count))


TETRAHEDRON = tuple(map(tuple, 0.03 * np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])))
RING = circle(4, 0.045)


def voice(name="en-us", words="The quarterly figures are better than anybody expected them to be"):
    return np.pad(say(words, name), (8000, 48000))[:56000]


def placed(sound, azimuth_deg, mics_m, height_m=0.1):
    angle = np.radians(azimuth_deg)
    return through_room(sound, (1.4 * np.cos(angle), 1.4 * np.sin(angle), height_m), mics_m)[
        : len(sound)
    ]


def hear(sound, mics_m, rate_hz=16000, level=0.03, method="evidence", **array):
    sound = level * (sound + np.random.default_rng(0).normal(0, 0.02, sound.shape))
    sound = soxr.resample(sound, 16000, rate_hz).astype(np.float32)
    listener = Listener(
        Settings(array={"mics_m": mics_m, **array}, fusion={"method": method}), rate_hz
    )
    heard = []
    for block in np.array_split(sound, 97):
        listener.feed(block)
        heard += listener.poll()
    return heard


def share_found(heard, azimuth_deg, within_deg=4, among=1, start_s=1.0, end_s=3.3):
    moments = [h for h in heard if start_s < h.t_s < end_s]
    return np.mean(
        [
            any(apart_deg(a, azimuth_deg) <= within_deg for a in h.talkers_deg[:among])
            for h in moments
        ]
    )


@pytest.mark.parametrize(
    ("mics_m", "azimuth_deg"),
    [
        (line(2, 0.15), 71),
        (line(4, 0.07), 118),
        (line(16, 0.025), 52),
        (circle(3, 0.05), 200),
        (RING, 359),
        (circle(16, 0.1), 293),
        (TETRAHEDRON, 244),
    ],
)
def test_a_talker_is_found_by_any_array(mics_m, azimuth_deg):
    assert share_found(hear(placed(voice(), azimuth_deg, mics_m), mics_m), azimuth_deg) > 0.95


@pytest.mark.parametrize("rate_hz", [8000, 22050, 44100, 48000, 96000])
def test_any_usual_rate(rate_hz):
    assert share_found(hear(placed(voice(), 131, RING), RING, rate_hz), 131) > 0.9


@pytest.mark.parametrize("level", [3e-4, 0.2])
def test_the_gain_of_the_array_does_not_matter(level):
    assert share_found(hear(placed(voice(), 131, RING), RING, level=level), 131) > 0.95


def test_a_talker_well_above_the_table():
    assert share_found(hear(placed(voice(), 40, RING, height_m=1.0), RING), 40) > 0.9


def test_a_line_reports_what_is_behind_it_as_in_front():
    assert share_found(hear(placed(voice(), 290, line(4, 0.07)), line(4, 0.07)), 70) > 0.95


def test_listening_only_ahead():
    heard = hear(placed(voice(), 270, RING), RING, span_deg=180)
    assert all(0 <= a <= 180 for h in heard for a in h.talkers_deg)


def test_two_at_once():
    other = voice("en-gb+f3", "We should order more of the small boards before the summer holidays")
    heard = hear(placed(voice(), 50, RING) + placed(other, 140, RING), RING)
    assert min(share_found(heard, 50, 6, among=2), share_found(heard, 140, 6, among=2)) > 0.8


def test_knocks_and_silence_are_nobody():
    rng, knocks = np.random.default_rng(1), np.zeros(64000)
    for start in range(8000, 60000, 3100):
        knocks[start : start + 800] = 8 * rng.normal(size=800) * np.exp(-np.arange(800) / 120)
    assert not any(h.talkers_deg for h in hear(placed(knocks, 60, RING), RING))
    assert not any(h.talkers_deg for h in hear(knocks[:, None] * np.zeros(4), RING, level=0))


@pytest.mark.parametrize(
    "name", ["keyboard", "applause", "music_piano", "door_close", "clock_1-42139-A"]
)
def test_real_noises_are_nobody(data, name):
    noise = np.pad(soundfile.read(data / f"audio/noise/{name}.flac")[0], 8000)
    heard = hear(placed(noise / noise.std(), 60, RING), RING)
    assert np.mean([bool(h.talkers_deg) for h in heard]) < 0.05


def test_a_bad_sample_does_not_deafen_it():
    sound = placed(voice(), 131, RING)
    sound[4000] = np.nan
    assert share_found(hear(sound, RING), 131) > 0.95


@pytest.mark.parametrize("delay_s", [0.02, 0.3])
def test_the_far_end_is_ignored_and_a_local_talker_is_heard_over_it(delay_s):
    far = np.tile(voice()[4000:], 3)
    local = np.pad(
        voice("en-gb+f3", "Sorry, may I interrupt you there for just a moment"), (100000, 0)
    )
    room = placed(np.roll(far, round(delay_s * 16000)), 200, RING) + placed(local, 80, RING)
    heard = hear(np.c_[room, 3 * far], RING, reference_channel=4)
    assert share_found(heard, 200, 20, among=3, start_s=2, end_s=9.5) < 0.1
    assert share_found(heard, 80, 8, start_s=7.5, end_s=9.3) > 0.7
    assert np.mean([h.far_end for h in heard if h.t_s > 1]) > 0.9


def test_the_baseline_gives_only_whole_sample_angles():
    mics_m = line(4, 0.07)
    heard = hear(placed(voice(), 72, mics_m), mics_m, method="paper")
    angles = [a for h in heard for a in h.talkers_deg]
    lags = np.cos(np.radians(angles)) * 0.21 / 343 * 16000
    assert np.median(angles) == pytest.approx(72, abs=6.5)
    assert np.allclose(lags, lags.round(), atol=0.25)


def test_each_signal_of_the_speech_detector_is_judged_alone():
    speech = 0.1 * voice()[: 40 * 1024].astype(np.float32)
    hiss = np.random.default_rng(0).normal(0, 0.05, len(speech)).astype(np.float32)
    both, alone = SpeechDetector(2, 1024), SpeechDetector(1, 512)
    odds = np.hstack([both(part) for part in np.split(np.stack([hiss, speech]), 40, 1)])
    assert np.allclose(
        odds[1], np.hstack([alone(part[None])[0] for part in np.split(speech, 80)]), atol=1e-3
    )
    assert odds[0].max() < 0 < np.median(odds[1, 20:])


def test_a_minute_of_short_remarks_does_not_deafen_it():
    words = "yes", "right", "seven", "okay", "no", "maybe"
    remarks = [np.pad(say(w, "en-us"), (8000, 32000))[:32000] for w in words * 6]
    sound = placed(np.concatenate(remarks), 60, RING)
    heard = hear(sound + np.random.default_rng(1).normal(0, 0.1, sound.shape), RING)
    assert {int(h.t_s // 2) for h in heard if h.talkers_deg} >= set(range(26, 36))
