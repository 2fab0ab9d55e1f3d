from dataclasses import replace

import numba
import numpy as np
import pytest

import motionwire
from motionwire import simulate
from motionwire.stream.results import sets_of

SQUAT, RAISE, REST = ("squat", 2.4), ("raise", 2.0), (None, 2)
NEW_PEOPLES_SETS = simulate.sets("imu", people=7, seed=1)[12:]


def counted(model, recording):
    return [(each.label, each.count) for each in sets_of(model.segment(recording))]


def test_new_peoples_sets_are_counted_and_named(trained):
    assert trained.manifest.validation.scores == {"sets_found": 100, "sets_named": 100}
    for done in NEW_PEOPLES_SETS:
        assert counted(trained, done) == [(done.label, done.count)]


def test_training_changes_no_boundary(trained, built_in):
    for done in NEW_PEOPLES_SETS:
        assert [s[2:6] for s in trained.segment(done)] == [s[2:6] for s in built_in.segment(done)]


def test_one_compiled_kernel_serves_it_and_the_built_in_model(trained, built_in):
    engines = [model.session(NEW_PEOPLES_SETS[0].channels)._engine for model in (trained, built_in)]
    assert numba.typeof(engines[0]) == numba.typeof(engines[1])


def test_live_confidence_is_the_probability_of_the_label_or_of_rest(trained):
    done = simulate.perform("imu", [(None, 6), *[SQUAT] * 6, (None, 30)], 11)
    session = trained.session()
    updates = [session.push(frame[None]) for frame in done.frames]
    before, unnamed, in_set, after = (updates[round(s * done.rate)] for s in (5, 9, 17, 45))
    assert [u.label for u in (before, unnamed, in_set, after)] == [None, None, "squat", None]
    assert min(before.confidence, in_set.confidence, after.confidence) > 0.8 > unnamed.confidence
    last_named = [update for update in updates if update.label][-1]
    assert last_named.confidence < 0.6


def test_a_rest_class_is_no_exercise_and_counts_nothing(trained, built_in):
    assert trained.manifest.classes == ("punch", "raise", "squat")
    between = simulate.perform("imu", [REST, *[SQUAT] * 5, REST, ("walk", 20), REST], 11)
    assert counted(trained, between) == [("squat", 5)] and len(built_in.segment(between)) > 15


def test_two_exercises_with_no_pause_are_two_sets(trained):
    done = simulate.perform("imu", [REST, *[SQUAT] * 5, *[RAISE] * 6, REST], 11)
    assert counted(trained, done) == [("squat", 5), ("raise", 6)]


@pytest.mark.parametrize(
    "turn", [np.diag([-1, -1, 1]), np.diag([1, -1, -1]), [[0, 1, 0], [-1, 0, 0], [0, 0, 1]]]
)
def test_a_turned_sensor_still_counts(trained, turn):
    for done in NEW_PEOPLES_SETS[:3]:
        frames = (done.frames.reshape(-1, 3) @ turn).reshape(done.frames.shape)
        assert [count for _, count in counted(trained, replace(done, frames=frames))] == [
            done.count
        ]


def test_it_is_saved_and_resumed_exactly(trained, tmp_path):
    done = NEW_PEOPLES_SETS[0]
    trained.save(tmp_path)
    session = trained.session()
    found = [*session.push(done.frames[:333]).segments]
    session = motionwire.load(tmp_path).resume(session.to_bytes())
    found += [*session.push(done.frames[333:]).segments, *session.end()]
    assert found == trained.segment(done)


@pytest.mark.slow
def test_true_counts_settle_what_one_repetition_is():
    worths = {"punch": 0.5, "raise": 2, "squat": 1}
    sets = [
        replace(s, count=round(s.count * worths[s.label]), intervals=())
        for s in simulate.sets("imu", 3)
    ]
    model = motionwire.train(sets, repeats=True)
    assert any("will count as an exercise" in warning for warning in model.manifest.warnings)
    for action, worth in worths.items():
        done = simulate.perform("imu", [REST, *[(action, 1.8)] * 10, REST], 11)
        assert counted(model, done) == [(action, 10 * worth)]


@pytest.mark.slow
def test_what_does_not_repeat_is_named():
    once = simulate.perform("imu", [REST, SQUAT, REST, *[RAISE] * 5, REST])
    warnings = motionwire.train([once], repeats=True).manifest.warnings
    assert "no repetitions were found in squat" in warnings


@pytest.mark.slow
def test_the_same_seed_gives_the_same_counter():
    sets = simulate.sets("imu", people=2)
    first, second = (motionwire.train(sets, repeats=True) for _ in range(2))
    assert first.manifest.version == second.manifest.version
