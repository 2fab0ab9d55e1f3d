from dataclasses import replace

import numpy as np
import pytest

import motionwire
from benchmarks import disturbances as change
from motionwire import simulate

RNG = np.random.default_rng
STREAMS = {
    sensor: simulate.perform(sensor, simulate.routine(50, person=11), person=11)
    for sensor in ("imu", "skeleton")
}
IMU, SKELETON = (replace(stream, times=None, units={}) for stream in STREAMS.values())


def f1(model, recording):
    return motionwire.evaluate(model, [recording]).scores["segment_f1"]


def spans(segments):
    return [(s.label, s.start, s.end) for s in segments]


def notices(model, frames, **start):
    return model.session(**start).push(frames).notices


@pytest.mark.parametrize(
    "disturb",
    [
        change.doubled,
        lambda r: change.every(r, 2),
        lambda r: change.jittered(r, RNG(0)),
        lambda r: change.lossy(r, RNG(0)),
    ],
    ids=["twice", "half", "jitter", "loss"],
)
def test_another_clock_gives_boundaries_in_the_clients_own_numbering(imu_model, disturb):
    recording = disturb(IMU)
    found = imu_model.segment(recording)
    assert [s.label for s in found] == [i.label for i in recording.intervals]
    errors = np.array([(s.start, s.end) for s in found]) - [i[1:] for i in recording.intervals]
    assert np.abs(errors).mean() < 0.12 * recording.rate


def test_a_joint_at_the_origin_counts_as_missing(skeleton_model):
    def readings(lost_value):
        frames = SKELETON.frames.copy()
        frames[100:200, 9:12], frames[300:310] = lost_value, lost_value
        return skeleton_model.trace(replace(SKELETON, frames=frames)).readings

    np.testing.assert_array_equal(readings(0.0), readings(np.nan))


def test_the_order_of_channels_and_extra_ones_change_nothing(imu_model):
    assert imu_model.segment(change.shuffled(IMU, RNG(0))) == imu_model.segment(IMU)


@pytest.mark.parametrize("seconds", [2, None])
def test_without_a_sensor_or_joint_the_rest_carries_on_less_sure(
    imu_model, skeleton_model, seconds
):
    for model, whole in ((imu_model, IMU), (skeleton_model, SKELETON)):
        partial = change.without_a_part(whole, seconds)
        assert f1(model, partial) >= 80
        assert model.trace(partial).confidence.mean() < model.trace(whole).confidence.mean()


def test_a_skeleton_with_no_hips_in_view_gets_right_labels_or_none(skeleton_model):
    hips = np.array([name.startswith("hip") for name in SKELETON.channels])
    found = skeleton_model.segment(
        replace(SKELETON, frames=np.where(hips, np.nan, SKELETON.frames))
    )
    assert len(found) >= len(SKELETON.intervals) / 4  # a third to two thirds, by the seed
    assert all(SKELETON.frame_labels[(s.start + s.end) // 2] == s.label for s in found)


@pytest.mark.parametrize("value", [np.nan, np.inf, -3e38, 0.0])
def test_no_value_puts_nan_in_a_reply_or_spoils_what_follows(imu_model, skeleton_model, value):
    for model, recording in ((imu_model, IMU), (skeleton_model, SKELETON)):
        frames = recording.frames.copy()
        frames[:40], frames[100:103, 0], frames[110, 4] = value, value, value
        trace = model.trace(replace(recording, frames=frames))
        assert np.isfinite(trace.readings).all()
        assert [s.label for s in trace.segments[-6:]] == [i.label for i in recording.intervals[-6:]]


def test_with_everything_missing_there_is_no_label(imu_model):
    assert imu_model.session().push(np.full((100, 6), np.nan)).label is None


def test_declared_units_are_converted(imu_model):
    frames = IMU.frames / np.repeat([9.80665, np.pi / 180], 3)
    units = {"acc": "g", "gyro": "deg/s"}
    assert spans(imu_model.segment(replace(IMU, frames=frames, units=units))) == spans(
        imu_model.segment(IMU)
    )
    assert notices(imu_model, frames, units=units) == []


@pytest.mark.parametrize(
    "how", [{"shift": (1.5, 0.2, 1)}, {"yaw": 45}, {"size": 0.6}, {"tilt": 15}], ids=str
)
def test_place_heading_size_and_tilt_do_not_matter(skeleton_model, how):
    assert (
        f1(skeleton_model, change.moved(SKELETON, **how)) >= f1(skeleton_model, SKELETON) - 3 > 90
    )


def test_too_few_frames_a_second_get_a_notice_and_still_labels(imu_model):
    slow = change.every(IMU, 10)
    assert "5 frames a second is too few" in notices(imu_model, slow.frames, rate=5)[0]
    assert f1(imu_model, slow) > 60


def test_an_action_a_hundred_times_longer_than_any_in_training_is_one_segment(imu_model):
    recording = simulate.perform("imu", [(None, 2), ("walk", 600), (None, 2)], person=11)
    (segment,) = imu_model.segment(recording)
    assert (segment.start, segment.end) == pytest.approx((100, 30_100), abs=20)


def test_five_repeats_with_no_pause_are_five_segments(imu_model):
    recording = simulate.perform("imu", [(None, 2), *[("squat", 2.4)] * 5, (None, 2)], person=11)
    assert [s.label for s in imu_model.segment(recording)] == ["squat"] * 5


def test_a_stream_that_begins_inside_one_action_still_finds_the_next(imu_model):
    recording = simulate.perform("imu", [("wave", 4), (None, 1.3), ("squat", 2.4), (None, 3)], 11)
    for start in range(160, 200, 8):
        assert imu_model.segment(recording.cut(start, len(recording)))[-1].label == "squat"
