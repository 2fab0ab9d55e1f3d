"""The model that needs no training, on simulated people and on plain waves."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import motionwire
from motionwire import DataError, Recording, simulate
from motionwire.signals.skeletons import LAYOUTS
from motionwire.stream.results import sets_of
from tests.hands import hand_seen_by

SQUAT, PUNCH, REST = ("squat", 2.4), ("punch", 1.3), (None, 2)
ACC, GYRO = ("acc_x", "acc_y", "acc_z"), ("gyro_x", "gyro_y", "gyro_z")
UP, LEVEL = np.array([0.6, 0, 0.8]), np.array([0, 1, 0])


def done(script, sensor="imu"):
    return simulate.perform(sensor, script, 11)


def swings(repetitions, rate=50):
    """From 0 to a height and back, for each (seconds out, seconds back, height), amid rest."""
    path = [np.zeros(2 * rate)]
    for out, back, height in repetitions:
        turn = [np.linspace(0, np.pi, round(seconds * rate)) for seconds in (out, back)]
        path += [height * (1 - np.cos(turn[0])) / 2, height * (1 + np.cos(turn[1])) / 2]
    return np.concatenate([*path, np.zeros(3 * rate)])


def angle(repetitions):
    return Recording(swings(repetitions)[:, None], ["knee_angle"], 50)


def speed(path):
    return np.gradient(path) * 50


def lifted(height):
    return Recording(np.outer(9.81 + speed(speed(height)), UP), ACC, 50)


def lifted_without_gravity(height):
    return Recording(np.outer(speed(speed(height)), UP), ACC, 50)


def on_an_arm(radians, metres):
    """What an accelerometer and a gyroscope feel so far along an arm that swings up."""
    spin, still = speed(radians), np.zeros(len(radians))
    along = 9.81 * np.cos(radians) + metres * spin**2
    across = 9.81 * np.sin(radians) + metres * speed(spin)
    return np.column_stack([along, across, still, still, still, spin])


def raised(height):
    return Recording(on_an_arm(3 * height, 0.55), ACC + GYRO, 50)


def tilted(height):
    return Recording(on_an_arm(2 * height, 0)[:, :3], ACC, 50)


def turned_with_a_bias(height):
    return Recording(np.outer(speed(height), [40, -90, 10]) + 3, GYRO, 50)


def pushed(distance):
    felt = 9.81 * UP + np.outer(speed(speed(distance)), LEVEL)
    spin = np.random.default_rng(0).normal(0, 0.01, felt.shape)
    return Recording(np.hstack([felt, spin]), ACC + GYRO, 50)


def seen(height):
    standing = done([(None, 1)], "skeleton")
    rises = [name.startswith(("wrist", "hand")) and name[-1] == "y" for name in standing.channels]
    return Recording(standing.frames[0] + np.outer(height, rises), standing.channels, 50)


DEVICES = [lifted, lifted_without_gravity, raised, tilted, turned_with_a_bias, pushed, seen]


@pytest.mark.parametrize("sensor", ["imu", "skeleton"])
def test_sets_of_any_exercise_are_counted_exactly(built_in, sensor):
    for performed in simulate.sets(sensor, people=4, seed=1):
        found = built_in.segment(performed)
        assert [s.label for s in found] == ["repetition"] * performed.count, performed.name


@pytest.mark.parametrize("sensor", ["imu", "skeleton"])
def test_each_segment_is_one_repetition_from_rest_to_rest(built_in, sensor):
    performed = done([REST, *[SQUAT] * 6, REST], sensor)
    found = np.array([(s.start, s.end) for s in built_in.segment(performed)])
    true = np.array([interval[1:] for interval in performed.intervals])
    assert found == pytest.approx(true, abs=0.35 * performed.rate)


@pytest.mark.parametrize("seconds", [0.4, 1, 3, 7, 14])
def test_quick_and_slow_repetitions_count(built_in, seconds):
    assert len(built_in.segment(angle([(seconds / 2, seconds / 2, 1)] * 8))) == 8


@pytest.mark.parametrize("rate", [10, 12.5, 30, 100, 400])
def test_any_rate_and_unit_count_alike(built_in, rate):
    performed = done([REST, *[SQUAT] * 7, REST])
    times = np.arange(0, performed.seconds, 1 / rate)
    frames = np.column_stack(
        [np.interp(times, performed.frame_times, c) for c in performed.frames.T]
    )
    for scale in (1, 1000):
        assert len(built_in.segment(Recording(frames * scale, performed.channels, rate))) == 7


def test_a_hand_that_opens_and_closes_counts(built_in):
    layout, curl = "mediapipe_hand_world", swings([(0.5, 0.5, 0.6)] * 9, 30)
    points = np.tile(hand_seen_by(layout).reshape(-1, 3), (len(curl), 1, 1))
    tips = [joint.endswith("tip") for joint in LAYOUTS[layout].joints]
    points[:, tips] *= 1 - curl[:, None, None]
    frames = points.reshape(len(curl), -1)
    assert len(built_in.segment(Recording(frames, LAYOUTS[layout].channels, 30))) == 9


def test_each_side_of_a_body_that_alternates_is_one_repetition(built_in):
    standing = done([(None, 21)], "skeleton")
    frames = standing.frames.copy()
    for side, heights in (("left", (0.3, 0)), ("right", (0, 0.3))):
        lift = swings([(1, 1, height) for height in heights * 4], round(standing.rate))
        for joint in ("knee", "ankle"):
            frames[:, standing.channels.index(f"{joint}_{side}_y")] += lift
    assert len(built_in.segment(replace(standing, frames=frames))) == 8


def test_a_sensor_that_feels_the_sides_differently_counts_them_in_pairs(built_in):
    walk = done([REST, ("walk", 22), REST])
    strides = 22 * simulate.Person.numbered(11).tempo / 1.1
    assert len(built_in.segment(walk)) == pytest.approx(strides, rel=0.12)


def test_slow_lifts_on_alternating_sides_count_once_each(built_in):
    lunges = lifted(swings([(1.2, 1.2, -0.4)] * 10))
    lean = swings([(1.2, 1.2, 2), (1.2, 1.2, -2)] * 5)
    assert (
        len(built_in.segment(replace(lunges, frames=lunges.frames + np.outer(lean, LEVEL)))) == 10
    )


def test_getting_into_position_does_not_drown_a_faint_exercise(built_in):
    settling = np.interp(np.arange(550), [25, 60], [0, 1.5])
    taps = swings([(0.3, 0.3, 0.06)] * 10)
    frames = on_an_arm(settling + taps, 0)[:, :3]
    assert len(built_in.segment(Recording(frames, ACC, 50))) == 10


def test_rest_noise_and_a_single_movement_count_nothing(built_in):
    noise = np.random.default_rng(0).normal(size=(6000, 3)) + np.array([0, 0, 9.8])
    assert built_in.segment(Recording(noise, ACC, 50)) == []
    assert built_in.segment(done([(None, 120)])) == []
    for person in range(6, 16):
        once = simulate.perform("imu", [REST, ("squat", 6), (None, 20)], person)
        assert built_in.segment(once) == [], person


def test_one_slow_repetition_in_a_set_counts_once(built_in):
    found = built_in.segment(done([REST, *[SQUAT] * 4, ("squat", 4.5), *[SQUAT] * 3, REST]))
    assert len(found) == 8 and np.argmax([s.repetition.duration for s in found]) == 4


def test_uneven_pauses_between_repetitions_add_nothing(built_in):
    script = [step for pause in (1, 0.4, 0.7, 3, 0, 5, 2) for step in (SQUAT, (None, pause))]
    assert [s.count for s in sets_of(built_in.segment(done([REST, *script])))] == [7]


def test_a_repetition_that_is_cut_off_or_given_up_does_not_count(built_in):
    performed, fourth = done([REST, *[SQUAT] * 4, REST]), 100 + 3 * 120
    assert len(built_in.segment(performed.cut(0, fourth + 45))) == 3
    assert len(built_in.segment(angle([*[(1, 1, 1)] * 5, (0.3, 0.3, 0.12)]))) == 5


@pytest.mark.parametrize("device", [lifted, lifted_without_gravity, pushed])
@pytest.mark.parametrize("seconds", [1.2, 1.8, 3])
def test_a_lift_that_the_streams_end_cuts_off_counts_if_it_was_mostly_done(
    built_in, device, seconds
):
    whole = device(swings([(seconds / 2, seconds / 2, 0.5)] * 6))
    ends = [round(whole.rate * (2 + lifts * seconds)) for lifts in (5.3, 5.6)]
    assert [len(built_in.segment(whole.cut(0, end))) for end in ends] == [5, 6]


def test_a_rest_or_another_exercise_begins_a_new_set(built_in):
    script = [REST, *[SQUAT] * 5, (None, 30), *[SQUAT] * 4, *[PUNCH] * 8, REST]
    first, second, third = sets_of(built_in.segment(done(script, "skeleton")))
    assert [(s.index, s.count) for s in (first, second, third)] == [(0, 5), (1, 4), (2, 8)]
    assert (first.start_time, first.end_time) == pytest.approx((2, 14), abs=0.4)
    assert first.rest is None and (second.rest, third.rest) == pytest.approx((30, 0), abs=0.8)


def test_tempo_and_range_are_measured(built_in):
    found = built_in.segment(angle([*[(1.5, 0.8, 1)] * 5, *[(1.5, 0.8, 0.7)] * 2]))
    durations, outs, backs, ranges = np.array([s.repetition for s in found]).T
    assert durations == pytest.approx(outs + backs) and durations == pytest.approx(2.3, abs=0.3)
    assert outs == pytest.approx(1.5, abs=0.25)
    assert ranges == pytest.approx([1] * 5 + [0.7] * 2, abs=0.08)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("seconds", "share"), [(1.2, 1), (0.7, 1), (0.9, 0.7), (1.2, 0.7)], ids=str
)
def test_range_is_the_distance_travelled_at_any_tempo(built_in, device, seconds, share):
    height = swings([(0.9, 0.9, 0.5)] * 4 + [(seconds, seconds, 0.5 * share)] * 2)
    _, outs, _, ranges = np.array([s.repetition for s in built_in.segment(device(height))]).T
    assert ranges == pytest.approx([1] * 4 + [share] * 2, abs=0.08)
    assert outs[:4] == pytest.approx(0.9, abs=0.2)


@pytest.mark.parametrize("seconds", [0.8, 1.2, 1.8, 2.4, 3, 4])
def test_a_motion_that_starts_abruptly_adds_no_repetition(built_in, seconds):
    turns = np.arange(round(6 * seconds * 50)) / (seconds * 50)
    for phase in np.arange(8) / 8:
        upward = np.pad(3 * np.sin(2 * np.pi * (turns + phase)), (100, 150))
        assert len(built_in.segment(Recording(np.outer(9.81 + upward, UP), ACC, 50))) == 6, phase


@pytest.mark.parametrize("seconds", [0.8, 1.2, 1.8, 2.4, 3, 4])
def test_a_lift_that_starts_with_a_jerk_is_cut_at_rest(built_in, seconds):
    found = built_in.segment(lifted(swings([(seconds / 2, seconds / 2, 0.5)] * 6)))
    ends = 2 + seconds * np.arange(1, 7)
    assert [s.end_time for s in found] == pytest.approx(ends, abs=0.15 * seconds)


def test_updates_show_the_set_and_the_progress_of_a_repetition(built_in):
    performed = done([REST, *[SQUAT] * 6, (None, 15)])
    session = built_in.session(performed.channels, performed.rate)
    updates = [session.push(frame[None]) for frame in performed.frames]
    fifth = performed.intervals[4]
    middle = updates[(fifth.start + fifth.end) // 2]
    assert (middle.label, middle.set.count, middle.counts) == ("repetition", 4, {"repetition": 4})
    assert middle.progress == pytest.approx(0.5, abs=0.15)
    assert middle.elapsed == pytest.approx(1.2, abs=0.4)
    assert updates[50].set is None and (updates[-1].label, updates[-1].set) == (None, None)
    waits = [u.ack - s.end for u in updates for s in u.segments if s.index > 1]
    assert len(waits) == 4 and max(waits) < 2 * performed.rate


def test_batching_and_resuming_change_nothing_and_the_state_does_not_grow(built_in):
    performed = done([REST, *[SQUAT] * 5, (None, 12), *[PUNCH] * 6, REST])
    session, found, sizes = built_in.session(performed.channels, performed.rate), [], []
    for start in range(0, len(performed), 37):
        found += session.push(performed.frames[start : start + 37]).segments
        sizes.append(len(state := session.to_bytes()))
        session = motionwire.load("repetitions").resume(state)
    assert [*found, *session.end()] == built_in.segment(performed) and len(found) >= 10
    assert max(sizes) < min(sizes) + 300 < 40_000


def test_lost_frames_and_gaps_split_no_repetition(built_in):
    performed = done([REST, *[SQUAT] * 5, (None, 6), *[SQUAT] * 3, REST])
    times = performed.frame_times
    kept = (np.arange(len(times)) % 7 > 0) & ~((times > 15) & (times < 19))
    found = built_in.segment(replace(performed, frames=performed.frames[kept], times=times[kept]))
    assert [s.count for s in sets_of(found)] == [8]
    assert all(one.end <= after.start for one, after in pairwise(found))
    assert found[-1].end_time == pytest.approx(27.2, abs=0.4)


def test_a_dead_sensor_gets_a_notice(built_in):
    trace = built_in.trace(Recording(np.zeros((200, 3)), ACC, 50))
    assert not trace.segments and "every value is 0" in trace.notices[0]


def test_a_session_must_name_its_channels(built_in):
    with pytest.raises(DataError, match="must name its own"):
        built_in.session()
