import numpy as np

from motionwire import Recording


def recording(times=None):
    return Recording(np.zeros((3, 1)), ("x",), 2, times=times)


def test_frames_with_no_clock_are_timed_by_the_rate():
    assert recording().frame_times.tolist() == [0, 0.5, 1]
    assert recording().frame_edges.tolist() == [0, 0.5, 1, 1.5]


def test_time_runs_on_where_the_clock_steps_back():
    restarted = recording(np.array([10.0, 12.0, 3.0]))
    assert restarted.frame_edges.tolist() == [10, 12, 12.5, 13]
