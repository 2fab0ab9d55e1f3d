from dataclasses import replace

import numpy as np
import pytest

import motionwire
from motionwire import simulate
from motionwire.stream.learning.corpus import gather
from motionwire.stream.learning.repetitions import split_sets
from motionwire.stream.settings import Settings
from tests.kept_models import kept_model

SQUAT, REST = ("squat", 2.4), (None, 2)


@pytest.fixture(scope="module")
def counter():
    sets = [replace(s, count=None) for s in simulate.sets("imu", people=3)]
    return kept_model("counter", lambda: motionwire.train(sets, repeats=True))


def counts(model, frames):
    session = model.session()
    session.push(frames)
    session.end()
    return session.counts


def test_a_set_is_cut_at_its_rest_pose_and_a_pause_in_it_is_background():
    done = simulate.perform("imu", [REST, *[SQUAT] * 4, (None, 4), *[SQUAT] * 4, REST])
    whole = replace(done, intervals=[("squat", done.intervals[0].start, done.intervals[-1].end)])
    spans = split_sets(gather([whole], Settings(repeats=True)))[0].takes[0].spans
    assert spans[spans[:, 0] > 0, 1:] == pytest.approx(
        np.array([i[1:] for i in done.intervals]), abs=18
    )


def test_what_does_not_repeat_is_named():
    once = simulate.perform("imu", [REST, SQUAT, REST])
    assert (
        "no repetitions were found in 'squat'"
        in split_sets(gather([once], Settings(repeats=True)))[1][0]
    )


def test_new_peoples_sets_are_counted(counter):
    for done in simulate.sets("imu", people=5, seed=1)[9:]:
        assert counts(counter, done.frames) == {done.label: done.count}


def test_a_pause_adds_nothing(counter):
    frames = simulate.perform(
        "imu", [REST, *[SQUAT] * 3, (None, 20), *[SQUAT] * 2, REST], 11
    ).frames
    assert counts(counter, frames) == {"squat": 5}


def test_a_repetition_that_is_cut_off_or_given_up_does_not_count(counter):
    frames = simulate.perform("imu", [REST, *[SQUAT] * 4, REST], 11).frames
    fourth = 100 + 3 * 120
    assert counts(counter, frames[: fourth + 60]) == {"squat": 3}
    begun = frames[fourth : fourth + 25]
    back = begun[::-1] * [1, 1, 1, -1, -1, -1]
    assert counts(counter, np.vstack([frames[:fourth], begun, back, frames[-100:]])) == {"squat": 3}
