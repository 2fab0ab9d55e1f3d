import numpy as np
import pytest

from motionwire.signals import timing

RANDOM = np.random.default_rng(0)
STEADY = np.arange(3000) / 30
CLOCKS = {
    "rounded to milliseconds": STEADY.round(3),
    "jittered": STEADY + RANDOM.uniform(-0.012, 0.012, 3000),
    "dropping frames": STEADY[RANDOM.random(3000) > 0.2],
    "stamped in bursts": np.arange(3000) // 3 / 10 + np.arange(3000) % 3 * 1e-4,
    "with a gap and a step back": np.r_[STEADY, STEADY + 5000, STEADY],
}


@pytest.mark.parametrize("times", CLOCKS.values(), ids=CLOCKS)
def test_the_rate_survives_a_real_clock(times):
    assert timing.rate_of(times) == pytest.approx(30, rel=0.01)


def test_breaks_are_long_gaps_and_steps_back():
    assert timing.breaks(np.array([0, 0.1, 3.1, 7, 7.1, 7.1, 7.05, 5]), 10).tolist() == [3, 7]


def test_a_model_works_on_the_frames_between_slow_ones_but_not_across_a_gap():
    assert timing.model_frames(10, None, rate=10, model_rate=50) == 50
    assert timing.model_frames(10, None, rate=100, model_rate=50) == 10
    assert timing.model_frames(3, np.array([0.0, 0.5, 3600.0]), rate=10, model_rate=50) == 187.5
