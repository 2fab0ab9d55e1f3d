import numpy as np
import pytest

from motionwire.signals.activity import active_span
from tests.hands import gesturing

MOTION = gesturing(0, rounds=1)
SPANS = {label: (start, end) for label, start, end in MOTION.intervals}


def test_a_hand_that_stays_where_a_swipe_took_it_is_idle():
    start, end = SPANS["swipe_left"]
    found = active_span(MOTION.frames[start - 30 : end + 35], MOTION.channels, MOTION.rate)
    assert found == pytest.approx((30, 30 + end - start), abs=7)


def test_a_pose_that_is_taken_and_held_is_kept():
    angle = np.interp(np.arange(100), [20, 30], [0, 1])[:, None]
    assert active_span(angle, ["knee"], 30.0) == pytest.approx((20, 100), abs=6)
