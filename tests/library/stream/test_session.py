import gc
import pickle
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motionwire
from motionwire import DataError, StateError, simulate
from motionwire.scoring import metrics

STREAM = simulate.perform("imu", simulate.routine(40, person=11), person=11)
TIMES = (np.arange(len(STREAM)) + np.random.default_rng(0).uniform(-0.3, 0.3, len(STREAM))) / 50
TIMES[900:] += 5


def spans(segments):
    return [(s.label, s.start, s.end) for s in segments]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    cuts=st.dictionaries(st.integers(0, len(STREAM)), st.booleans(), max_size=30),
    timed=st.booleans(),
)
def test_no_split_into_messages_and_no_resume_changes_a_result(imu_model, cuts, timed):
    def push(session, start, end):
        return session.push(STREAM.frames[start:end], TIMES[start:end] if timed else None)

    whole, session, segments = imu_model.session(), imu_model.session(), []
    expected = push(whole, 0, len(STREAM))
    for start, end in pairwise([0, *sorted(cuts), len(STREAM)]):
        segments += push(session, start, end).segments
        if cuts.get(end):
            session = imu_model.resume(session.to_bytes())
    assert session.last == whole.last
    assert segments + session.end() == [*expected.segments, *whole.end()]
    assert len(segments) > 5


def test_a_new_persons_actions_are_found_with_their_boundaries(imu_model):
    found = imu_model.segment(STREAM)
    assert [s.label for s in found] == [i.label for i in STREAM.intervals]
    errors = np.array([(s.start, s.end) for s in found]) - [i[1:] for i in STREAM.intervals]
    assert np.abs(errors).mean() < 0.1 * STREAM.rate
    assert [s.index for s in found] == list(range(len(found)))
    assert [s.start_time * 50 for s in found] == pytest.approx([s.start for s in found], abs=0.51)


def test_live_labels_are_right_and_their_confidence_is_honest(imu_model):
    trace = imu_model.trace(STREAM)
    right = trace.live == metrics.encode(STREAM.intervals, imu_model.manifest.classes, len(STREAM))
    assert right.mean() > 0.88
    assert metrics.calibration_error(trace.confidence, right) < 6
    assert trace.confidence[right].mean() > trace.confidence[~right].mean() + 0.1


def test_progress_runs_through_an_action(imu_model):
    recording = simulate.perform("imu", [(None, 2), ("squat", 2.4), (None, 2)], person=11)
    trace = imu_model.trace(recording)
    progress = trace.progress[trace.live == imu_model.manifest.classes.index("squat")]
    assert progress[0] < 0.2 and progress[-1] > 0.85
    assert (np.diff(progress) >= 0).all()


def test_segments_come_soon_and_never_late_even_on_confusing_motion(imu_model):
    assert np.median(imu_model.trace(STREAM).delays) <= 1.5 * 50
    other = simulate.recordings("imu", people=1, seconds=400, seed=3)[0]
    muddle = replace(other, frames=(other.frames + other.frames[::-1]) / 2)
    trace = imu_model.trace(muddle)
    assert len(trace.segments) > 20
    assert trace.delays.max() <= 2.9 * 50
    assert all(a.start < a.end <= b.start for a, b in pairwise(trace.segments))


def test_state_is_small_and_does_not_grow(imu_model, skeleton_model):
    session = imu_model.session()
    session.push(STREAM.frames)
    early = len(session.to_bytes())
    session.push(np.tile(STREAM.frames, (30, 1)))
    assert len(session.to_bytes()) < early + 50
    assert max(early, len(skeleton_model.session().to_bytes())) < 64 * 1024


def test_a_saved_model_is_the_same_model(imu_model, tmp_path):
    imu_model.save(tmp_path / "model")
    for copy in (motionwire.load(tmp_path / "model"), pickle.loads(pickle.dumps(imu_model))):
        assert copy.manifest == imu_model.manifest
        assert copy.segment(STREAM) == imu_model.segment(STREAM)


def test_damaged_or_foreign_state_is_refused(imu_model, skeleton_model):
    state = imu_model.session().to_bytes()
    for broken in (b"", state[:-1], state[:-9] + b"x" + state[-8:]):
        with pytest.raises(StateError, match="damaged"):
            imu_model.resume(broken)
    with pytest.raises(StateError, match="belongs to model version"):
        skeleton_model.resume(state)


@pytest.mark.parametrize(
    ("frames", "times", "cause"),
    [
        (np.zeros((3, 5)), None, r"shape \(time, 6\)"),
        (np.zeros(6), None, r"shape \(time, 6\)"),
        ([[0] * 6, [0] * 5], None, "even rows"),
        (np.zeros((2, 6)), [0.0], "1 times for 2 frames"),
        (np.zeros((2, 6)), [0.0, np.nan], "time of frame 101"),
    ],
)
def test_bad_frames_are_refused_and_change_nothing(imu_model, frames, times, cause):
    session = imu_model.session()
    session.push(STREAM.frames[:100])
    before = session.to_bytes()
    with pytest.raises(DataError, match=cause):
        session.push(frames, times)
    assert session.to_bytes() == before


def test_wrong_channels_and_rates_are_named(imu_model):
    with pytest.raises(DataError, match="gyro_x"):
        imu_model.session(["acc_x", "acc_y", "acc_z"])
    with pytest.raises(DataError, match="1 to 2,000 Hz"):
        imu_model.session(rate=5000)


def test_an_ended_session_takes_no_frames_and_gives_its_segments_once(imu_model):
    session = imu_model.session()
    session.push(STREAM.frames[: STREAM.intervals[0].end])
    assert [s.label for s in session.end()] == [STREAM.intervals[0].label]
    assert session.end() == []
    with pytest.raises(DataError, match="has ended"):
        session.push(STREAM.frames[:1])


def test_skipping_lost_frames_closes_the_open_segment_and_keeps_the_numbering(imu_model):
    walk = simulate.perform("imu", [("walk", 20)], person=11).frames
    session = imu_model.session()
    session.push(walk[:300])
    assert spans(session.skip_to(600)) == [("walk", 0, 300)]
    assert session.push(walk[600:]).ack == 1000
    assert spans(session.end()) == [("walk", 600, 1000)]


def test_renumbering_gives_only_the_segments_that_the_client_lacks(imu_model):
    expected, session = imu_model.segment(replace(STREAM, times=None)), imu_model.session()
    session.renumber(4, expected[3].end)
    found = [*session.push(STREAM.frames).segments, *session.end()]
    assert [(s.index, *s[1:4]) for s in found] == [(s.index, *s[1:4]) for s in expected[4:]]


def test_a_copy_of_a_session_goes_on_by_itself(imu_model):
    original = imu_model.session()
    original.push(STREAM.frames[:700])
    twin = deepcopy(original)
    expected = original.push(STREAM.frames[700:])
    del original
    gc.collect()
    assert twin.push(STREAM.frames[700:]) == expected
    assert expected.segments
