from dataclasses import replace

import numpy as np
import pytest

from motionwire import DataError, simulate
from motionwire.stream.learning.corpus import gather
from motionwire.stream.settings import Settings

ROUTINE = replace(simulate.perform("imu", simulate.routine(40, person=11), person=11), units={})
WALK = simulate.perform("imu", [("walk", 12)], person=11)
NUMBERS = np.arange(len(ROUTINE))


def spans(segments):
    return [(s.label, s.start, s.end) for s in segments]


@pytest.mark.parametrize("jump", [60, 3.5, -1.5, -60])
def test_a_break_in_time_closes_the_segment_and_makes_up_no_frames(imu_model, jump):
    times = 1.7e9 + np.arange(600) / 50 + jump * (np.arange(600) >= 300)
    found = imu_model.segment(replace(WALK, times=times))
    assert spans(found) == [("walk", 0, 300), ("walk", 300, 600)]
    assert (found[0].end_time, found[1].start_time) == pytest.approx(
        (times[299] + 0.02, times[300]), abs=1e-3
    )


def test_one_frame_dated_far_ahead_costs_only_that_frame(imu_model):
    times = np.where(np.arange(600) == 300, 1e9, np.arange(600) / 50)
    found = imu_model.segment(replace(WALK, times=times))
    assert spans(found) == [("walk", 0, 300), ("walk", 301, 600)]


@pytest.mark.parametrize("together", [2, 10, 50, len(ROUTINE)])
def test_frames_that_share_a_time_are_as_frames_with_none(imu_model, together):
    stamped = replace(ROUTINE, times=1.7e9 + NUMBERS // together * together / 50)
    assert spans(imu_model.segment(stamped)) == spans(imu_model.segment(ROUTINE))
    (take,) = gather([stamped], Settings()).takes
    assert np.array_equal(take.frames, ROUTINE.frames)


@pytest.mark.parametrize(
    "times",
    [
        (NUMBERS - 1.05 * (NUMBERS % 40 == 39)) / 50,
        (NUMBERS + (NUMBERS % 40 == 20) - (NUMBERS % 40 == 21)) / 50,
        (NUMBERS - (NUMBERS >= 10)) / 50,
        (NUMBERS - 45 * (ROUTINE.intervals[0].start + 10 <= NUMBERS)) / 50,
    ],
    ids=["1 ms back", "swapped", "one repeated", "corrected"],
)
def test_small_steps_back_change_no_action(imu_model, times):
    found, clean = imu_model.segment(replace(ROUTINE, times=times)), imu_model.segment(ROUTINE)
    assert [s.label for s in found] == [s.label for s in clean]
    assert np.array([s[2:4] for s in found]) == pytest.approx(
        np.array([s[2:4] for s in clean]), abs=5
    )
    assert len(gather([replace(ROUTINE, times=times)], Settings()).takes) == 1


@pytest.mark.parametrize("seconds", [0.4, 1.2, 3])
def test_an_action_goes_on_through_a_dropout(imu_model, seconds):
    lost = (np.arange(600) >= 200) & (np.arange(600) < 200 + 50 * seconds)
    absent = replace(WALK, frames=WALK.frames[~lost], times=np.flatnonzero(~lost) / 50)
    assert spans(imu_model.segment(absent)) == [("walk", 0, (~lost).sum())]
    empty = imu_model.trace(replace(WALK, frames=np.where(lost[:, None], np.nan, WALK.frames)))
    assert spans(empty.segments) == [("walk", 0, 600)]
    assert empty.live[lost][-1] == -1


def test_a_segment_ends_at_the_last_value_however_many_empty_frames_follow(imu_model):
    frames = np.vstack([WALK.frames[:300], np.full((400, 6), np.nan)])
    assert spans(imu_model.session().push(frames).segments) == [("walk", 0, 300)]


def test_milliseconds_are_refused_at_any_rate_and_with_an_uneven_start(imu_model):
    for rate, times in (1000, np.arange(9.0)), (50, [0, 2, 40, 60, 80, 100, 120, 140, 160]):
        with pytest.raises(DataError, match="milliseconds"):
            imu_model.session(rate=rate).push(WALK.frames[:9], times)


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize(("unit", "scale"), [("milliseconds", 1e3), ("microseconds", 1e6)])
def test_times_in_another_unit_are_refused_by_name(imu_model, unit, scale, size):
    session, times = imu_model.session(), np.arange(600) / 50 * scale
    with pytest.raises(DataError, match=f"seem to be in {unit}"):
        for at in range(0, 6, size):
            session = imu_model.resume(before := session.to_bytes())
            session.push(WALK.frames[at : at + size], times[at : at + size])
    assert session.to_bytes() == before


def test_a_device_that_dozes_between_frames_is_not_refused(imu_model):
    times = np.append(np.arange(50) / 50, 20 * np.arange(1, 11))
    assert imu_model.session().push(WALK.frames[:60], times).ack == 60
