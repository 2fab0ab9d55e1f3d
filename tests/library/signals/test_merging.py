import numpy as np

from motionwire.signals.merging import Merger


def add(merger, sensor, start, end, rate=50):
    """Each sample's value is its time."""
    times = np.arange(round(start * rate), round(end * rate)) / rate
    merger.add(sensor, times, times[:, None])


def merger_of_two(patience=3):
    return Merger({"fast": ["a"], "slow": ["b"]}, 50, patience)


def test_late_shuffled_and_repeated_batches_give_the_frames_of_orderly_ones():
    merger, taken = merger_of_two(), []
    for second in (0, 2, 1, 1, 3, 5, 4):
        add(merger, "fast", second, second + 1)
        taken.append(merger.take())
        add(merger, "slow", second, second + 1, rate=10)
        taken.append(merger.take())
    times, frames = (np.concatenate(parts) for parts in zip(*taken, strict=True))
    np.testing.assert_allclose(times, np.arange(296) / 50)
    np.testing.assert_allclose(frames.T, [times, times], atol=1e-6)


def test_a_silent_sensor_holds_frames_back_only_so_long():
    merger = merger_of_two()
    add(merger, "slow", 0, 1, rate=10)
    add(merger, "fast", 0, 3)
    assert merger.take()[0][-1] == 0.9
    add(merger, "fast", 3, 6)
    times, frames = merger.take()
    assert times[-1] == 2.98 and np.isnan(frames[:, 1]).all()
    add(merger, "slow", 1, 2, rate=10)
    assert merger.late == 10
    assert merger.take(final=True)[0][[0, -1]].tolist() == [3, 5.98]


def test_no_frame_is_invented_in_a_gap_however_long():
    merger = merger_of_two()
    for start in (0, 1e8):
        add(merger, "fast", start, start + 1)
        add(merger, "slow", start, start + 1)
    times, frames = merger.take(final=True)
    np.testing.assert_allclose(times, np.r_[0:50, 5e9 : 5e9 + 50] / 50, rtol=0, atol=1e-6)
    assert not np.isnan(frames).any()


def test_angles_are_not_interpolated_through_their_wrap():
    merger = Merger({"fused": ["orientation_yaw", "height"]}, 40)
    merger.add("fused", np.arange(3) / 10, [[179, 0], [-179, 4], [-178, 8]])
    _, frames = merger.take(final=True)
    assert np.abs(frames[:, 0]).min() == 178
    np.testing.assert_allclose(frames[:, 1], np.arange(9), atol=1e-5)


def test_a_merger_can_be_restored_from_what_it_holds():
    merger, copy = merger_of_two(), merger_of_two()
    add(merger, "fast", 0, 3)
    add(merger, "slow", 0, 2, rate=10)
    merger.take()
    copy.restore(merger.save())
    for each in (merger, copy):
        add(each, "slow", 2, 3, rate=10)
    np.testing.assert_equal(copy.take(), merger.take())
