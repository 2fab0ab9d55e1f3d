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


def test_a_frozen_clip_is_left_out_and_a_class_of_nothing_else_is_refused():
    first, *others = simulate.clips("imu", people=2, each=2)
    broken = frozen(first, [(0, None)])
    assert without_freezes([broken, *others]).recordings == others
    with pytest.raises(DataError, match=r"too few takes of hop are sound.*stopped changing"):
        without_freezes([replace(broken, label="hop"), *others])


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
