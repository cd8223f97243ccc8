import numpy as np
import pytest

from speakercam.call.clocks import Bridge, SampleClock
from speakercam.call.health import ArrayCheck
from speakercam.call.voice import VoiceCleaner
from speakercam.demo.voices import say, through_room
from speakercam.live.ears import USB_SLACK
from speakercam.live.writing import Timeline
from speakercam.settings.profiles import array_profiles
from speakercam.settings.schema import ArraySettings, Settings


class Drain:
    """An outlet emptied in gulps, by a clock of its own."""

    rate_hz = 48000

    def __init__(self, ppm, gulp_s=0.004):
        self.gulp_s = gulp_s
        self.pace, self.now_s, self.written, self.last, self.worst_step = 1 + ppm / 1e6, 0, 0, 0, 0

    def queued_s(self):
        return self.written / self.rate_hz - self.now_s * self.pace // self.gulp_s * self.gulp_s

    def write(self, samples):
        self.worst_step = max(self.worst_step, abs(samples[0] - self.last))
        self.written, self.last = self.written + len(samples), samples[-1]


@pytest.mark.parametrize("ppm", [200, -200])
def test_an_hour_with_clocks_apart_has_no_gap_and_no_growing_delay(ppm):
    outlet, queues = Drain(ppm), []
    bridge, tone = Bridge(outlet, 16000, 0.04), 0.5 * np.sin(np.arange(320) * 2 * np.pi / 160)
    for n, late_s in enumerate(np.random.default_rng(0).uniform(0, 0.008, 180_000).tolist()):
        outlet.now_s = n * 0.02 + late_s
        queues.append(outlet.queued_s())
        bridge.write(tone)
    assert bridge.gaps == 0
    assert 0.01 < min(queues[10:]) < max(queues) < 0.07
    assert outlet.worst_step < 0.01  # the tone's own steepest step is 0.0065


def test_an_outlet_that_reports_whole_periods_is_not_taken_to_jump():
    outlet, tone = Drain(-200, 0.01), 0.5 * np.sin(np.arange(160) * 2 * np.pi / 160)
    bridge = Bridge(outlet, 16000, 0.04)
    for n in range(20_000):
        outlet.now_s, before = n * 0.01 + 0.003, outlet.written
        bridge.write(tone)
        assert n < 200 or abs(outlet.written - before - 480) < 3


def held_up(hold_s):
    """A minute toward the laptop, held up every 7 s. Gives the gaps, and the queue at the end."""
    outlet, tone = Drain(100, 0.001), 0.5 * np.sin(np.arange(160) * 2 * np.pi / 160)
    bridge = Bridge(outlet, 16000, 0.04, USB_SLACK, Settings().sound.buffer_start)
    for n, late_s in enumerate(np.random.default_rng(0).uniform(0, 0.002, 6000).tolist()):
        outlet.now_s = max(outlet.now_s, n * 0.01 + (hold_s if n % 700 == 220 else late_s))
        if (queued_s := outlet.queued_s()) < 0:  # it stops, and starts again
            outlet.written -= round(queued_s * outlet.rate_hz) + 1
        bridge.write(tone)
    return bridge.gaps, queued_s


@pytest.mark.parametrize(
    ("hold_s", "gaps", "queue_s"),
    [(0, 0, 0.016), (0.014, 0, 0.02), (0.025, 1, 0.031), (0.037, 1, 0.04), (0.1, 9, 0.016)],
)
def test_the_queue_to_the_laptop_is_only_as_long_as_helps(hold_s, gaps, queue_s):
    assert held_up(hold_s) == (gaps, pytest.approx(queue_s, abs=0.004))


@pytest.mark.parametrize("ppm", [200, -200])
def test_sound_stays_on_the_pictures_clock_through_drift_jitter_and_loss(ppm):
    clock, timeline, lost_s, written = SampleClock(16000), Timeline(5.0), 0, 0
    for n, late_s in enumerate(np.random.default_rng(0).exponential(0.004, 180_000).tolist(), 1):
        lost_s += 0.3 * (n in (5000, 9000))
        true_s = 5 + n * 0.02 * (1 + ppm / 1e6) + lost_s
        clock.tick(true_s + late_s, 320, after_gap=n == 5000)
        written += len(timeline.fit(clock.now_s, np.zeros((320, 1))))
        if n > 50 and not (5000 <= n < 5050 or 9000 <= n < 9100):
            assert abs(clock.now_s - true_s) < 0.01
            assert abs(5 + written / 16000 - true_s) < 0.02


def test_echo_is_cancelled_and_the_room_is_still_heard():
    far = 0.05 * np.tile(
        say("Can everybody in the room hear me clearly from over here", "en-us"), 4
    )
    near = 0.03 * say("Yes we can hear you very well thank you", "en-gb+f3")
    echo = through_room(np.pad(far, (800, 0)), (0.3, 0.2, 0), ((0.0, 0.0, 0.0),))[: len(far), 0]
    mic, far = np.r_[echo, np.zeros(8000), near], np.pad(far, (0, 8000 + len(near)))
    mic += np.random.default_rng(0).normal(0, 1e-4, len(mic))
    clean = VoiceCleaner(Settings())
    out = np.concatenate([clean(block) for block in np.array_split(np.c_[mic, far], 777)])
    late = slice(len(echo) // 2, len(echo))
    gain = out[-len(near) :].std() / near.std()
    assert gain > 0.7
    assert 20 * np.log10(gain * mic[late].std() / out[late].std()) > 30


def profiles(word):
    return [p for p in array_profiles() if word in p.name]


def room_sound(channels, silent=()):
    sound = np.random.default_rng(0).normal(0, 0.01, (16000, channels))
    sound[:, list(silent)] = 0
    return sound


@pytest.mark.parametrize("by", range(8))
@pytest.mark.parametrize("mics", [4, 6])
def test_report_14_rotated_hat_channels_are_named_and_put_right(mics, by):
    sound = np.roll(room_sound(8, range(mics, 8)), by, axis=1)
    health = ArrayCheck(ArraySettings(), profiles("HAT"), 8).listen(sound)
    assert health.array.mic_channels == tuple((k + by) % 8 for k in range(mics))
    assert health.array.reference_channel == (6 + by) % 8
    assert [f"rotated by {by}" in p for p in health.problems] == [True] * bool(by)


def test_report_15_dead_and_clipped_channels_are_named_and_the_rest_go_on():
    sound = room_sound(6, [1, 5])
    sound[::20, 4] = 1
    health = ArrayCheck(ArraySettings(), profiles("v2.0"), 6).listen(sound)
    assert [p.partition(":")[0] for p in health.problems] == [
        "channel 1 is dead",
        "channel 4 clips",
    ]
    assert (health.array.mic_channels, health.voice_channel) == ((2, 3, 4), 2)


def test_the_owners_reference_channel_outranks_the_profiles():
    check = ArrayCheck(ArraySettings(reference_channel=0), profiles("v2.0"), 6)
    assert (check.health.array.reference_channel, check.health.array.mic_channels) == (
        0,
        (1, 2, 3, 4),
    )


def test_report_15_firmware_without_raw_channels_is_named_and_is_still_a_microphone():
    health = ArrayCheck(ArraySettings(), profiles("v2.0"), 1).listen(room_sound(1))
    assert "install its 6-channel firmware" in health.problems[0]
    assert (health.array.mics_m, health.voice_channel) == ((), 0)
    copies = ArrayCheck(ArraySettings(), profiles("Eye"), 4).listen(room_sound(1).repeat(4, 1))
    assert "same sound" in copies.problems[0]
