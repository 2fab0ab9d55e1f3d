from dataclasses import replace

import numpy as np
import pytest

import motionwire
from motionwire import DataError, Recording, simulate
from motionwire.soundness.freezes import without_freezes

ACC, GYRO, ALL = slice(0, 3), slice(3, 6), slice(None)


@pytest.fixture(scope="module")
def recordings():
    return simulate.recordings("imu", 3, 40.0)


def frozen(recording, spans, columns=ALL):
    frames = recording.frames.copy()
    for start, end in spans:
        frames[start:end, columns] = frames[start, columns]
    return replace(recording, frames=frames)


def rests(recording):
    takes = recording.intervals
    return zip([0, *(t.end for t in takes)], [*(t.start for t in takes), None], strict=True)


@pytest.mark.parametrize(("columns", "named"), [(ALL, "acc_x, acc_y"), (GYRO, "gyro_x, gyro_y")])
def test_a_freeze_is_cut_out_and_named(recordings, columns, named):
    first, *others = recordings
    sound = without_freezes([frozen(first, [(500, 1000)], columns), *others])
    before, after, *kept = sound.recordings
    assert kept == others
    assert len(before) <= 500 and len(after) <= len(first) - 1000
    assert len(before) + len(after) > len(first) - 900
    [warning] = sound.warnings
    assert f"{first.name}, 10.0 to 20.0 s, {named}" in warning


def test_one_frozen_sensor_of_several_becomes_missing_and_its_takes_stay(recordings):
    channels = [f"{limb}_{name}" for limb in ("arm", "leg") for name in recordings[0].channels]
    first, *others = (
        replace(each, frames=np.tile(each.frames, 2), channels=channels, units={})
        for each in recordings
    )
    sound = without_freezes([frozen(first, [(500, 1000)], GYRO), *others])
    expected = first.frames.copy()
    expected[500:1000, GYRO] = np.nan
    np.testing.assert_array_equal(sound.recordings[0].frames, expected)
    assert sound.recordings[0].intervals == first.intervals
    assert "arm_gyro_x" in sound.warnings[0]


def test_a_skeleton_that_freezes_until_the_end_is_cut_short():
    first, *others = simulate.recordings("skeleton", 3, 20.0)
    sound = without_freezes([frozen(first, [(len(first) - 60, None)]), *others])
    assert len(sound.recordings) == 3
    assert len(sound.recordings[0]) <= len(first) - 60


def test_frozen_clips_are_left_out_though_they_are_half_and_a_padded_one_is_trimmed():
    sound = simulate.clips("imu", people=2, each=1)
    assert without_freezes([*sound, *(frozen(c, [(0, None)]) for c in sound)]).recordings == sound
    walk = next(clip for clip in sound if clip.label == "walk")
    padded = replace(walk, frames=np.pad(walk.frames, ((0, 120), (0, 0)), "edge"), times=None)
    assert len(without_freezes([padded, *sound]).recordings[0]) == len(walk) - 1


def test_an_action_that_only_a_frozen_sensor_saw_is_refused():
    script = [(None, 1), *[("wave", 3), (None, 1)] * 2, ("squat", 2), (None, 1)]
    with pytest.raises(DataError, match=r"too few takes of squat are sound.*stopped changing"):
        without_freezes([frozen(simulate.perform("imu", script, 0, 0), [(230, None)])])


def test_a_true_count_outlasts_a_freeze_after_its_set_but_not_one_within(recordings):
    done = simulate.perform("imu", [(None, 1), *[("wave", 3)] * 4, (None, 4)], 0, 0)
    done = replace(done, intervals=[("wave", 50, 650)], count=4)
    after, within = (
        without_freezes([frozen(done, [span]), *recordings]) for span in ((750, None), (200, 300))
    )
    assert after.recordings[0].count == 4
    assert {each.count for each in within.recordings} == {None}
    assert "true count is not used" in within.warnings[0]


def test_a_lone_held_pose_and_still_background_are_kept(recordings):
    still = frozen(recordings[0].cut(0, 200), [(0, None)])
    given = [*recordings, *(replace(still, intervals=[(name, 0, 200)]) for name in ("sit", "idle"))]
    assert without_freezes(given, ["Idle"]).recordings == given


def test_a_sensor_may_sleep_through_one_action_after_another():
    script = [step for name in ("wave", "walk") for step in [(name, 3), (None, 1)] * 5]
    given = [frozen(simulate.perform("imu", script, 0, 0), [(0, 1000)], ACC)]
    assert without_freezes(given).recordings == given


def sleeping_at_rest(recording):
    return frozen(recording, [rest for rest in rests(recording) if rest[0] < len(recording)])


def holding_each_wave(recording):
    return frozen(recording, [take[1:] for take in recording.intervals if take.label == "wave"])


def coarse(recording):
    return replace(recording, frames=np.round(recording.frames / 2) * 2)


def with_an_unused_sensor(recording):
    return frozen(recording, [(0, None)], ACC)


@pytest.mark.parametrize(
    "habit", [sleeping_at_rest, holding_each_wave, coarse, with_an_unused_sensor]
)
def test_a_sensors_habits_are_no_freezes(recordings, habit):
    given = [*map(habit, recordings), Recording(np.zeros((0, 6)), recordings[0].channels, 50)]
    assert without_freezes(given).recordings == given


@pytest.mark.slow
def test_a_freeze_in_training_does_not_teach_a_model_to_label_frozen_streams(recordings):
    first, *others = recordings
    model = motionwire.train([frozen(first, [(700, None)]), *others])
    assert any("broken sensor" in warning for warning in model.manifest.warnings)
    trace = model.trace(frozen(first, [(700, None)]))
    assert "stopped changing" in trace.notices[0]
    assert (trace.live[800:] < 0).all()
