import numpy as np
import pytest

from motionwire.signals import resampling

NAN = np.nan


def test_a_whole_position_gives_its_frame_even_beside_a_missing_one():
    frames = np.array([[0], [4], [NAN]], np.float32)
    assert resampling.at_positions(frames, np.array([0.25, 1])).tolist() == [[1], [4]]


def test_frames_that_lie_nearly_on_the_ticks_need_no_positions():
    assert resampling.even_positions(np.array([0, 1.001, 2])) is None
    assert resampling.even_positions(np.array([0, 2, 2, 3.0])).tolist() == [0, 0.5, 1, 3]


def test_gaps_are_drawn_straight_and_an_empty_channel_stays_empty():
    frames = np.array([[NAN, 1, NAN, np.inf, 4, NAN], [NAN] * 6]).T
    resampling.fill_gaps(frames)
    np.testing.assert_array_equal(frames.T, [[1, 1, 2, 3, 4, 4], [NAN] * 6])


def test_squeezing_averages_fast_motion_away():
    buzz = np.resize(np.float32([1, -1]), (101, 1))
    assert resampling.resample(buzz, 11) == pytest.approx(0, abs=0.1)
