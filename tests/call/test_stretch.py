import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakercam.call.stretch import Stretcher

RATES = [(16_000, 48_000), (48_000, 44_100), (48_000, 16_000)]


def tone(hz, rate_hz):
    return np.sin(2 * np.pi * hz * np.arange(rate_hz // 4) / rate_hz)


@given(st.sampled_from(RATES), st.floats(-0.002, 0.002), st.lists(st.integers(0, 4000)))
def test_a_tone_stays_pure_and_prompt_however_it_is_cut_up(rates, faster, cuts):
    stretch, (from_hz, to_hz) = Stretcher(*rates), rates
    blocks = np.split(tone(6000, from_hz), sorted(cuts))
    out = np.concatenate([stretch(block, faster) for block in blocks])
    assert abs(len(out) - to_hz / 4 / (1 + faster)) <= 1.01
    phase = 2 * np.pi * 6000 * (1 + faster) * np.arange(len(out)) / to_hz
    settled = slice(to_hz // 300, None)  # 3.3 ms
    waves = np.c_[np.sin(phase), np.cos(phase)][settled]
    weights = np.linalg.lstsq(waves, out[settled])[0]
    assert np.hypot(*weights) == pytest.approx(1, abs=0.01)
    assert np.abs(out[settled] - waves @ weights).max() < 1e-3


def test_what_the_lower_rate_cannot_carry_is_left_out():
    assert np.abs(Stretcher(48_000, 16_000)(tone(9000, 48_000))[100:]).max() < 1e-3
