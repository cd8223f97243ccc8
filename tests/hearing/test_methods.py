import subprocess
import sys

import numpy as np
import pytest

from speakercam.angles import apart_deg
from speakercam.demo.voices import say, through_room
from speakercam.errors import BadInput
from speakercam.hearing.listener import Listener
from speakercam.hearing.muscle import MuscleDetector
from speakercam.settings.load import load

CROSS = ((0.1, 0, 0), (0, 0.1, 0), (-0.1, 0, 0), (0, -0.1, 0))
PAIR = ((-0.05, 0, 0), (0.05, 0, 0))
LINE = tuple((x, 0, 0) for x in (-0.105, -0.035, 0.035, 0.105))
WORDS = "The quarterly figures are better than anybody expected them to be"


def voice():
    return np.pad(say(WORDS, "en-us"), (16000, 16000))[:56320]


def placed(sound, azimuth_deg, mics_m):
    angle = np.radians(azimuth_deg)
    return through_room(sound, (1.4 * np.cos(angle), 1.4 * np.sin(angle), 0.1), mics_m)[
        : len(sound)
    ]


def hear(sound, mics_m, *overrides):
    listener = Listener(load(None, overrides, {"array": {"mics_m": mics_m}}), 16000)
    hiss = np.random.default_rng(0).normal(0, 0.02, sound.shape)
    listener.feed((0.03 * (sound + hiss)).astype(np.float32))
    return list(listener.poll())


def share_at(heard, azimuth_deg, within_deg=5):
    firsts = [h.talkers_deg[:1] for h in heard if 1.5 < h.t_s < 3.3]
    return np.mean([any(apart_deg(a, azimuth_deg) <= within_deg for a in one) for one in firsts])


@pytest.mark.parametrize(
    ("setting", "mics_m", "azimuth_deg"),
    [
        ("method=si-gcc-cnn", CROSS, 357),
        ("method=si-gcc-cnn", CROSS, 214),
        ("method=si-gcc-cnn", CROSS[:3], 214),
        ("method=si-gcc-cnn", LINE, 66),
        ("method=si-cnn", CROSS, 125),
        ("method=binaural", PAIR, 66),
        ("method=binaural", PAIR[::-1], 125),
        ("method=binaural", ((0, -0.05, 0), (0, 0.05, 0)), 20),
        ("method=auto", PAIR, 125),
        ("speech=muscle", CROSS, 214),
    ],
)
def test_each_method_places_a_talker_and_nobody_before(setting, mics_m, azimuth_deg):
    heard = hear(placed(voice(), azimuth_deg, mics_m), mics_m, f"hearing.{setting}")
    assert share_at(heard, azimuth_deg) > 0.85
    assert not any(h.talkers_deg for h in heard if h.t_s < 1)
    assert all(0 <= h.cues.weights.sum() <= 1.001 for h in heard if h.cues)


def test_the_cnn_follows_a_calibration():
    settings = "hearing.method=si-gcc-cnn", "calibration={mirrored: true, rotation_deg: 25}"
    assert share_at(hear(placed(voice(), 214, CROSS), CROSS, *settings), 180 - 214 + 25) > 0.85


@pytest.mark.parametrize("method", ["si-gcc-cnn", "binaural"])
def test_the_loudspeaker_is_not_a_talker(method):
    sound = np.column_stack([placed(voice(), 66, LINE), voice()])
    heard = hear(sound, LINE, f"hearing.method={method}", "array.reference_channel=4")
    assert share_at(heard, 66, 180) < 0.2
    assert heard[40].far_end


@pytest.mark.parametrize("method", ["si-gcc-cnn", "binaural"])
def test_digital_silence_does_no_harm(method):
    settings = load(
        None, [f"hearing={{method: {method}, speech: muscle}}"], {"array": {"mics_m": LINE}}
    )
    listener, heard = Listener(settings, 16000), []
    for block in (np.zeros((56320, 4)), 0.03 * placed(voice(), 66, LINE)):
        listener.feed(block.astype(np.float32))
        heard.append(list(listener.poll()))
    assert not any(h.talkers_deg for h in heard[0])
    assert heard[1][40].talkers_deg[0] == pytest.approx(66, abs=5)


def test_muscle_takes_neither_knocks_nor_a_buzz_for_speech():
    rng, t_s = np.random.default_rng(0), np.arange(56320) / 16000
    knocks = rng.normal(size=len(t_s)) * np.exp(-(t_s % 0.4) / 0.03)  # loud, but not periodic
    buzz = 2 * (120 * t_s % 1) - 1  # periodic, but steady
    sounds = 0.1 * np.array([voice() + 0.1 * buzz, knocks, 0.3 * buzz]) + rng.normal(
        0, 1e-3, len(t_s)
    )
    detector = MuscleDetector(3, 1024)
    odds = np.hstack([detector(part) for part in np.split(sounds, 55, axis=1)])
    speech, *others = (odds[:, 40:] > 0).mean(1)
    assert speech > 0.7
    assert max(others) < 0.05


def test_a_cnn_that_is_not_installed_is_refused_with_the_cure():
    assert load(None, ["hearing={method: si-gcc-cnn, trained_for: r3vival}"])
    with pytest.raises(BadInput, match=r"si-gcc-cnn-attic\.tflite is not installed.*make locator"):
        load(None, ["hearing={method: si-gcc-cnn, trained_for: attic}"])


def test_the_default_imports_no_other_method():
    script = f"""
import sys
from speakercam.fusion.methods import fusion_for
from speakercam.hearing.methods import Settings, locator_for
settings = Settings(array={{"mics_m": {CROSS}}})
locator_for(settings), fusion_for(settings), print(*sys.modules)"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert b"hearing.voting" in loaded
    assert not [
        name for name in (b"hearing.cnn", b"binaural", b"muscle", b"legion") if name in loaded
    ]
