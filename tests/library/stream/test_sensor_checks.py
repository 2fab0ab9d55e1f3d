import re
from dataclasses import replace

import numpy as np
import pytest

import motionwire
from motionwire import simulate
from tests.kept_models import kept_model

IMU, SKELETON = (
    replace(simulate.perform(sensor, simulate.routine(40, person=11), person=11), units={})
    for sensor in ("imu", "skeleton")
)
ACC = np.arange(6) < 3
UPSIDE_DOWN = np.array([-1, -1, 1] * 2)
OTHER_WRIST = np.array([1, -1, 1, -1, 1, -1])
MIRRORED = np.where(ACC, 1, -1)


def heard(model, frames):
    """The labels of the segments, and the notices."""
    trace = model.trace(
        replace(IMU, frames=frames, channels=model.manifest.channels, rate=model.manifest.rate)
    )
    return [segment.label for segment in trace.segments], list(trace.notices)


def judged(model, frames):
    """Whether each segment of a changed `IMU` has the right label, and the notices."""
    trace = model.trace(replace(IMU, frames=frames))
    middles = IMU.frame_labels[[(s.start + s.end) // 2 for s in trace.segments]]
    return [s.label == true for s, true in zip(trace.segments, middles, strict=True)], trace.notices


def test_sound_sensors_get_no_notice(imu_model, skeleton_model):
    for person in range(20, 26):
        for sensor, model in (("imu", imu_model), ("skeleton", skeleton_model)):
            script = [(None, 10), *simulate.routine(30, person)]
            assert heard(model, simulate.perform(sensor, script, person).frames)[1] == []


def test_a_stream_may_begin_with_the_arm_up(imu_model):
    waving = simulate.perform("imu", [("wave", 5), (None, 2)], 11).cut(25, 350)
    trace = imu_model.trace(waving)
    assert [s.label for s in trace.segments] == ["wave"]
    assert trace.confidence[5:].all() and not trace.notices


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (0 * IMU.frames, "acc_x, acc_y, acc_z: every value is 0"),
        (IMU.frames[[150] * 500], "acc_x, .*gyro_z: the values have stopped changing"),
        (
            np.where(np.arange(6) == 1, np.nan, IMU.frames),
            "acc_x, acc_y, acc_z: values are missing",
        ),
        (
            ACC * np.gradient(IMU.frames, axis=0) + ~ACC * IMU.frames,
            "gravity seems to have been removed",
        ),
        (IMU.frames * np.where(ACC, -1, 1), "acc_x, acc_y, acc_z: gravity points another way.*-1"),
        (IMU.frames / np.where(ACC, 9.81, 1), "acc_x, acc_y, acc_z.*1/9.807"),
    ],
    ids=["dead", "frozen", "lost", "weightless", "negated", "in g"],
)
def test_a_broken_sensor_gives_no_segment_and_one_notice(imu_model, frames, cause):
    labels, (notice,) = heard(imu_model, frames)
    assert labels == []
    assert re.search(cause, notice) and "nothing is labelled" in notice
    assert imu_model.session().push(frames).label is None


@pytest.mark.parametrize("signs", [UPSIDE_DOWN, OTHER_WRIST], ids=["upside down", "other wrist"])
def test_a_turned_sensor_gives_no_wrong_label_and_a_notice(imu_model, signs):
    right, (notice,) = judged(imu_model, IMU.frames * signs)
    assert all(right) and "on the other side" in notice


@pytest.mark.parametrize(
    ("factor", "cause"),
    [
        (57.3, " 57.3"),
        (1 / 57.3, "1/57.3"),
        (0, "every value is 0"),
        (np.nan, "values are missing"),
    ],
)
def test_without_a_sound_gyroscope_the_accelerometer_carries_on(imu_model, factor, cause):
    right, (notice,) = judged(imu_model, IMU.frames * np.where(ACC, 1, factor))
    assert notice.startswith("gyro_x, gyro_y, gyro_z") and cause in notice
    assert all(right) and len(right) >= 0.6 * len(IMU.intervals)


def test_an_action_ends_where_its_sensor_froze_and_the_next_is_found_after_it_thaws(imu_model):
    frames = simulate.perform(
        "imu", [("walk", 12), (None, 3), ("squat", 2.4), (None, 2)], 11
    ).frames
    frames[300:700] = frames[299]
    walk, squat = imu_model.segment(replace(IMU, frames=frames, intervals=()))
    assert (walk.label, squat.label) == ("walk", "squat")
    assert walk.end == pytest.approx(300, abs=3)


def test_a_fault_and_its_one_notice_outlive_a_resume(imu_model):
    session, notices = imu_model.session(), []
    for frames in np.array_split(IMU.frames * np.where(ACC, -1, 1), 57):
        session = imu_model.resume(session.to_bytes())
        notices += session.push(frames).notices
    assert (session.segment_count, len(notices)) == (0, 1)


def test_a_skeleton_whose_joints_are_mostly_at_the_origin_is_lost(skeleton_model):
    labels, (notice,) = heard(skeleton_model, SKELETON.frames * (np.arange(60) < 15))
    assert labels == [] and "most joints are missing or at the origin" in notice


def test_a_skeleton_in_millimetres_keeps_its_labels_and_is_noticed(skeleton_model):
    labels, (notice,) = heard(skeleton_model, SKELETON.frames * 1000)
    assert labels == heard(skeleton_model, SKELETON.frames)[0] and "1000" in notice


@pytest.mark.slow
@pytest.mark.parametrize("signs", [1, UPSIDE_DOWN, OTHER_WRIST], ids=["as ever", "upside", "other"])
def test_a_model_can_learn_every_way_of_wearing_a_sensor(imu_recordings, signs):
    model = kept_model("worn", lambda: motionwire.train(imu_recordings, worn="any"))
    assert heard(model, IMU.frames * signs) == ([i.label for i in IMU.intervals], [])


def told_of_a_mirrored_gyroscope(model):
    """Waving shows it within seconds. Walking looks the same either way round."""
    session, waving = model.session(), simulate.perform("imu", [(None, 1), ("wave", 20)], 11)
    for frames in np.array_split(waving.frames * MIRRORED, 20):
        if any("on the other side" in notice for notice in session.push(frames).notices):
            return session
    raise AssertionError("there was no notice")


def test_a_turn_that_leaves_gravity_as_it_was_is_seen_in_the_motion_and_ends_all_labels(imu_model):
    session = told_of_a_mirrored_gyroscope(imu_model)
    noticed = session.next
    mirrored = np.tile(IMU.frames * MIRRORED, (3, 1))
    updates = [session.push(frames) for frames in np.array_split(mirrored, 120)]
    assert [(update.label, update.confidence) for update in updates[2:]] == [(None, 0)] * 118
    assert [s for update in updates for s in update.segments if s.start >= noticed] == []


def test_labels_come_back_after_a_turned_sensor_is_put_right(imu_model):
    session = told_of_a_mirrored_gyroscope(imu_model)
    session.push(np.tile(IMU.frames, (2, 1)))
    began = session.next
    segments = [*session.push(IMU.frames).segments, *session.end()]
    assert [s.label for s in segments if s.start >= began] == [i.label for i in IMU.intervals]
