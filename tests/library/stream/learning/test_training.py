from dataclasses import replace

import numba
import numpy as np
import pytest

import motionwire
from motionwire import DataError, Recording, simulate
from motionwire.progress import silent
from motionwire.stream.learning import assembly, corpus, training, validation
from motionwire.stream.recogniser import Recogniser
from motionwire.stream.settings import Settings
from tests.kept_models import kept_model

NEW_PERSON = simulate.perform("imu", simulate.routine(50, person=11), person=11)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variant", "prior", "primitives", "timed"),
    [
        ("slds", "blockwise", 1, False),
        ("stm", "sparse", 5, False),
        ("dbm", "blockwise", 1, True),
        ("stm+dbm", "blockwise", 5, True),
    ],
)
def test_the_papers_models_are_settings_and_each_recognises(
    imu_recordings, variant, prior, primitives, timed
):
    model = motionwire.train(imu_recordings, variant=variant, prior=prior)
    squat = next(action for action in model.structure() if action.label == "squat")
    assert len(squat.stages) == primitives
    assert (squat.hazard[-1] > squat.hazard[0]) == timed
    assert motionwire.evaluate(model, [NEW_PERSON]).scores["final_accuracy"] > 70


def test_validation_holds_out_whole_people(imu_model):
    held_out = imu_model.manifest.validation
    assert "subjects held out" in held_out.split and not held_out.shares_subjects
    assert held_out.scores["segment_f1"] > 85


def test_a_folds_weak_network_is_never_reason_to_drop_the_final_one(imu_recordings):
    settings = Settings()
    default, *others = validation._mixes(corpus.gather(imu_recordings, settings), settings)
    for mixes in others:
        assert all(m.network >= usual.network / 2 for m, usual in zip(mixes, default, strict=True))


@pytest.mark.slow
def test_one_short_recording_with_a_dead_channel_trains_repeatably_with_warnings(
    imu_recordings, monkeypatch
):
    short = imu_recordings[0].cut(0, 1000)
    frames = np.column_stack([short.frames, np.full(1000, 7.0), np.full(1000, np.nan)])
    recording = replace(short, frames=frames, channels=[*short.channels, "stuck", "empty"])
    model = motionwire.train([recording])
    assert "blocks of time" in model.manifest.validation.split
    assert any("stuck" in warning for warning in model.manifest.warnings)
    assert motionwire.evaluate(model, [recording]).scores["segment_f1"] > 80
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)  # on any number of cores
    assert motionwire.train([recording]).manifest.version == model.manifest.version


def shaken(script, rng):
    """One channel that swings at 1 or 4 Hz. Each of the script is (label, its swings, seconds)."""
    hertz = [np.repeat(swings, 25 * seconds // len(swings)) for _, swings, seconds in script]
    edges = np.cumsum([0, *map(len, hertz)])
    swing = np.concatenate(hertz)
    signal = (swing > 0) * np.sin(2 * np.pi * np.cumsum(swing) / 25)
    intervals = [(s[0], a, b) for s, a, b in zip(script, edges, edges[1:], strict=False) if s[0]]
    frames = (signal + rng.normal(0, 0.05, len(signal)))[:, None]
    return Recording(frames, ["swing"], 25.0, intervals=intervals)


def f1_of_variants(scripts, *variants):
    rng = np.random.default_rng(0)
    settings = [Settings(variant) for variant in variants]
    orders = [rng.permutation(8) % 2 for _ in range(2)]
    learn, test = (
        shaken([s for n in order for s in (*scripts[n], (None, [0], 2))], rng) for order in orders
    )
    data = [corpus.gather([learn], each) for each in settings]
    models = [
        Recogniser(training.describe(one, each), assembly.learn(one, each, silent))
        for one, each in zip(data, settings, strict=True)
    ]
    return [motionwire.evaluate(model, [test]).scores["segment_f1"] for model in models]


def test_only_stages_tell_apart_actions_that_differ_in_the_order_of_their_parts():
    script = [[("faster", [1, 4], 4)], [("slower", [4, 1], 4)]]
    without, with_stages = f1_of_variants(script, "slds", "stm")
    assert with_stages == 100 and without < 90


def test_only_the_boundary_model_parts_repeats_that_show_no_boundary():
    beat = ("beat", [4], 2)
    without, with_durations = f1_of_variants([[beat] * 2, [beat] * 3], "slds", "dbm")
    assert with_durations > 90 and without < 50


def test_the_hazard_is_drawn_at_the_usual_state_of_an_actions_last_stage(imu_model):
    for action in imu_model.structure():
        if action.label in simulate.ONE_SHOT:
            lengths = np.array([0.5, 1, 1.5]) * action.typical_seconds
            early, usual, late = np.interp(lengths, action.seconds, action.hazard)
            assert early < 0.02 < usual < 0.2 and late > 0.4


@pytest.fixture(scope="module")
def from_takes():
    """Three takes of each action, and nothing else."""
    return kept_model(
        "takes", lambda: motionwire.train(simulate.clips("imu", people=3, each=1), delay=1.0)
    )


def test_a_few_takes_in_class_folders_give_a_model_that_streams(from_takes):
    script = [(None, 3), ("squat", 2.4), (None, 3), ("wave", 4), (None, 3)]
    trace = from_takes.trace(simulate.perform("imu", script, 11))
    assert [segment.label for segment in trace.segments] == ["squat", "wave"]
    assert from_takes.trace(NEW_PERSON).delays.max() <= 1.0 * 50


def test_training_says_when_it_has_seen_no_other_motion(from_takes, imu_model):
    assert training.NO_OTHER_MOTION in from_takes.manifest.warnings
    assert training.NO_OTHER_MOTION not in imu_model.manifest.warnings


@pytest.mark.parametrize(("unlabelled", "between"), [("background", 0), ("ignore", corpus.IGNORED)])
def test_labels_named_as_background_mean_nothing(imu_recordings, unlabelled, between):
    intervals = [("Idle", 0, 40), ("rest", 40, 60), ("squat", 60, 90), ("squat", 95, 100)]
    recording = replace(imu_recordings[0].cut(0, 100), intervals=intervals)
    found = corpus.gather([recording], Settings(unlabelled=unlabelled, background=["idle", "rest"]))
    assert found.classes == ("squat",)
    assert found.takes[0].spans.tolist() == [
        [0, 0, 60],
        [1, 60, 90],
        [between, 90, 95],
        [1, 95, 100],
    ]
    with pytest.raises(
        DataError, match=r"no recording has the background label idel \(there are Idle"
    ):
        corpus.gather([recording], Settings(background=["idel"]))


def test_recordings_at_other_rates_units_and_orders_are_brought_together(imu_recordings):
    first = imu_recordings[0]
    other = Recording(
        (first.frames / [9.80665, 9.80665, 9.80665, 1, 1, 1])[::2, ::-1],
        first.channels[::-1],
        25.0,
        intervals=[(label, (a + 1) // 2, (b + 1) // 2) for label, a, b in first.intervals],
    )
    one, two = corpus.gather([first, other], Settings(rate=50.0)).takes
    assert two.frames[::2] == pytest.approx(one.frames[::2], abs=1e-4)
    assert np.abs(two.spans - one.spans).max() <= 1


def test_training_never_joins_frames_across_a_gap(imu_recordings):
    times = np.arange(3000) / 50 + 30 * (np.arange(3000) >= 1200)
    takes = corpus.gather([replace(imu_recordings[0], times=times)], Settings()).takes
    assert [len(take.frames) for take in takes] == [1200, 1800]


def test_unusable_data_is_refused_with_the_cause(imu_recordings):
    first = imu_recordings[0]
    with pytest.raises(DataError, match="no recording has labels"):
        motionwire.train([replace(first, intervals=())])
    with pytest.raises(DataError, match=r"odd\.csv.*gyro_x"):
        motionwire.train(
            [
                first,
                replace(
                    first, frames=first.frames[:, :3], channels=first.channels[:3], name="odd.csv"
                ),
            ]
        )
    with pytest.raises(DataError, match="overlaps"):
        motionwire.train([replace(first, intervals=[("a", 0, 50), ("b", 40, 90)])])
