from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import motionwire
from motionwire import DataError, simulate
from motionwire.formats.tables import writing
from motionwire.stream.evidence.mixing import PHASES
from motionwire.stream.learning.adapting import evidence
from motionwire.stream.learning.network import familiarity, fitting
from motionwire.stream.learning.network.familiarity import Survey
from tests.kept_models import kept_model

pytestmark = pytest.mark.slow

FORMAT_1 = Path(__file__).parents[1] / "stored/1"
PERSON = 7


def doing(*actions, sensor="imu", person=PERSON, seed=0):
    seconds = {"walk": 4.0, "wave": 4.0, "punch": 0.8, "squat": 2.2}
    script = [
        step for action in actions for step in ((None, 1.5), (action, seconds.get(action, 1.8)))
    ]
    return simulate.perform(sensor, [*script, (None, 2.0)], person, seed)


def found(model, recording):
    return [segment.label for segment in model.segment(recording)]


def worn_sideways(recording):
    return replace(recording, frames=recording.frames[:, [1, 2, 0, 4, 5, 3]])


def reloaded(model, folder):
    model.save(folder)
    return motionwire.load(folder)


@pytest.fixture(scope="module")
def with_chop(imu_model):
    return imu_model.adapt([doing("chop", "chop", "chop")])


def test_one_take_of_each_action_teaches_how_a_person_wears_the_sensor(imu_model):
    adapted = imu_model.adapt([worn_sideways(doing(*simulate.ACTIONS))])
    later = worn_sideways(doing(*simulate.ACTIONS[::-1], seed=1))
    assert found(imu_model, later) != [*simulate.ACTIONS[::-1]]
    assert found(adapted, later) == [*simulate.ACTIONS[::-1]]
    assert not adapted.trace(later).notices


def test_takes_that_are_mostly_rest_do_not_make_actions_of_more_rest(imu_model):
    script = [step for action in simulate.ACTIONS for step in ((None, 15.0), (action, 2.0))]
    adapted = imu_model.adapt([simulate.perform("imu", [*script, (None, 15.0)], PERSON, 0)])
    later = doing(*simulate.ACTIONS * 3, seed=1)
    resting = np.ones(len(later), bool)
    for _, start, end in later.intervals:
        resting[start:end] = False
    before, after = ((m.trace(later).live[resting] >= 0).sum() for m in (imu_model, adapted))
    assert after <= before
    assert found(adapted, later) == [*simulate.ACTIONS * 3]


def holding(*poses, person=PERSON, seed=0):
    """Walking, and between the walks each (label, degrees) with the sensor held at that tilt."""
    script = [step for _ in poses for step in (("walk", 7), (None, 8))]
    done = simulate.perform("imu", [*script, ("walk", 7)], person, seed)
    frames, walks, spans = done.frames.copy(), done.intervals, [*done.intervals]
    for (label, degrees), before, after in zip(poses, walks, walks[1:], strict=False):
        held, rng = frames[before.end : after.start], np.random.default_rng([seed, person])
        held[:] = rng.normal(0, 0.02, held.shape)
        held[:, :2] += 9.81 * np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
        spans.append((label, before.end, after.start))
    return replace(done, frames=frames, intervals=sorted(spans, key=lambda span: span[1]))


@pytest.fixture(scope="module")
def poses_model():
    recordings = [
        holding(*[("stand", tilt), ("sit", 40 + tilt)] * 2, person=person)
        for person, tilt in enumerate((-8, -3, 3, 8))
    ]
    return kept_model("poses", lambda: motionwire.train(recordings, unlabelled="ignore"))


@pytest.mark.parametrize(("sitting", "learned"), [(40, {"walk"}), (5, {"walk", "sit"})])
def test_a_held_pose_is_learned_only_if_the_model_misnames_it(
    poses_model, sitting, learned, monkeypatch
):
    taught, refine = [], fitting.refine

    def noting(network, examples, *others):
        taught.extend(examples[1][: -evidence.REHEARSED_ROWS, 0] // PHASES)
        return refine(network, examples, *others)

    monkeypatch.setattr(fitting, "refine", noting)
    adapted = poses_model.adapt([holding(("stand", -20), ("sit", sitting))])
    classes = enumerate(adapted.manifest.classes, 1)
    assert {label for n, label in classes if taught.count(n) > len(taught) / 15} == learned
    later = holding(("stand", -20), ("sit", 40), seed=1)
    assert found(adapted, later) == ["walk", "stand", "walk", "sit", "walk"]


@pytest.mark.parametrize("person", [PERSON, PERSON + 1])
def test_three_takes_add_an_action_and_the_others_are_kept(with_chop, person):
    actions = (*simulate.ACTIONS, "chop") if person == PERSON else simulate.ACTIONS
    assert found(with_chop, doing(*actions, person=person, seed=1)) == [*actions]


def test_a_skeleton_model_gains_an_action_from_clips(skeleton_model):
    takes = [
        simulate.perform("skeleton", [(None, 0.5), ("chop", 1.8), (None, 0.5)], PERSON, seed)
        for seed in range(3)
    ]
    adapted = skeleton_model.adapt([replace(take, label="chop", intervals=()) for take in takes])
    actions = ("chop", *simulate.ACTIONS)
    assert found(adapted, doing(*actions, sensor="skeleton", seed=5)) == [*actions]


def test_an_adapted_model_says_where_it_came_from_and_adapts_again(imu_model, with_chop, tmp_path):
    first = reloaded(with_chop, tmp_path)
    second = reloaded(first.adapt([doing("wave", "squat", seed=2)]), tmp_path)
    assert second.manifest.adapted_from == (imu_model.manifest.version, first.manifest.version)
    assert second.manifest.classes == (*imu_model.manifest.classes, "chop")
    assert imu_model.manifest.validation and second.manifest.validation is None
    assert f"person{PERSON}" in second.manifest.details["subjects"]
    assert found(second, doing("chop", "punch", "wave", seed=3)) == ["chop", "punch", "wave"]


def test_an_adapted_model_needs_no_other_kernel(imu_model, with_chop):
    from numba import typeof

    assert typeof(with_chop.tables) == typeof(imu_model.tables)


def test_the_same_seed_gives_the_same_model_and_the_base_is_unchanged(
    imu_model, with_chop, tmp_path
):
    again = imu_model.adapt([doing("chop", "chop", "chop")])
    assert again.manifest.version == with_chop.manifest.version
    assert reloaded(imu_model, tmp_path).manifest.version == imu_model.manifest.version


def test_takes_may_have_other_units_rates_orders_and_spellings(imu_model):
    own = doing("chop", "squat", "chop", "chop")
    other = motionwire.Recording(
        (own.frames * ([1 / 9.80665] * 3 + [180 / np.pi] * 3))[::2, ::-1],
        own.channels[::-1],
        own.rate / 2,
        intervals=[
            (label.replace("squat", "Squat"), a // 2, b // 2) for label, a, b in own.intervals
        ],
        units={name: "g" if name.startswith("acc") else "deg/s" for name in own.channels},
    )
    actions = ("squat", "chop", "raise")
    assert found(imu_model.adapt([other]), doing(*actions, seed=1)) == [*actions]


def test_a_label_can_be_named_as_background_and_stays_so(imu_model):
    adapted = imu_model.adapt([doing("chop", "wave", "chop")], background=["chop"])
    assert adapted.manifest.classes == imu_model.manifest.classes
    assert adapted.adapt([doing("wave")]).settings.background == ("chop",)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda take: [], "no recordings"),
        (lambda take: [replace(take, intervals=())], "no recording has labels"),
        (lambda take: [replace(take, intervals=[("wavee", 75, 275)])], "does not know wavee"),
        (
            lambda take: [replace(take, channels=tuple("abcdef"), units={})],
            "does not fit the model",
        ),
        (lambda take: [replace(take, frames=take.frames * 100)], "as if the unit were another"),
        (lambda take: [replace(take, frames=take.frames * np.nan)], "values are missing"),
    ],
)
def test_takes_that_would_spoil_a_model_are_refused(imu_model, spoil, cause):
    with pytest.raises(DataError, match=cause):
        imu_model.adapt(spoil(doing("wave")))


def broken(recording, fault, frames=slice(100, None)):
    values = recording.frames.copy()
    if fault == "frozen":
        values[frames] = values[frames][0]
    elif fault == "dead gyroscope":
        values[frames, 3:] = 0
    elif fault == "noise":
        values[frames] = np.random.default_rng(0).normal(size=values[frames].shape)
    else:
        values[frames] *= {"dead": 0, "lost": np.nan, "wild": 1e30}[fault]
    return replace(recording, frames=values, name="ann.csv")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("frozen", "stopped changing"),
        ("dead", "every value is 0"),
        ("dead gyroscope", "gyro_x, gyro_y, gyro_z: every value is 0"),
        ("lost", "values are missing"),
        ("noise", "gravity"),
        ("wild", "over 100 times any in training"),
    ],
)
def test_a_broken_sensors_takes_are_refused(imu_model, fault, cause):
    with pytest.raises(DataError, match=f"too few takes of .*ann.csv.*{cause}"):
        imu_model.adapt([broken(doing(*simulate.ACTIONS), fault)])


def test_a_new_action_is_refused_if_only_the_other_takes_are_sound(imu_model):
    chops = broken(doing("chop", "chop", "chop"), "frozen")
    with pytest.raises(DataError, match="too few takes of chop are sound"):
        imu_model.adapt([doing(*simulate.ACTIONS), chops])


@pytest.mark.parametrize("fault", ["frozen", "wild"])
def test_a_broken_stretch_is_left_out_and_the_checks_stay_as_strict(imu_model, fault):
    own, warnings = doing(*simulate.ACTIONS * 2), []
    last = own.intervals[-1].start
    adapted = imu_model.adapt([broken(own, fault, slice(last, None))], warn=warnings.append)
    assert len(warnings) == 1 and f"ann.csv, {last / own.rate:.1f} to" in warnings[0]
    before, after = imu_model.tables.norms, adapted.tables.norms
    assert after.longest_still.tolist() == before.longest_still.tolist()
    assert (after.sizes[2] < 3 * before.sizes[2]).all()
    assert found(adapted, doing(*simulate.ACTIONS, seed=1)) == [*simulate.ACTIONS]


def test_a_gyroscope_that_is_lost_for_a_while_does_not_excuse_a_dead_one(imu_model):
    own = doing(*simulate.ACTIONS)
    own.frames[400:800, 3:] = np.nan
    later = broken(doing(*simulate.ACTIONS, seed=1), "dead gyroscope", slice(None))
    assert "every value is 0" in imu_model.adapt(own).trace(later).notices[0]


@pytest.mark.parametrize("fault", ["lost", "frozen"])
def test_background_may_be_shown_only_while_the_sensor_is_away(imu_model, fault):
    own = doing(*simulate.ACTIONS)
    end = own.intervals[-1].end
    own = replace(own, intervals=[*own.intervals, ("away", end + 5, len(own))])
    adapted = imu_model.adapt(broken(own, fault, slice(end, None)), background=["away"])
    assert adapted.settings.background == ("away",)


def test_one_recording_or_a_path_will_do_and_a_seed_is_checked(imu_model, with_chop, tmp_path):
    own = doing("chop", "chop", "chop")
    assert imu_model.adapt(own).manifest.version == with_chop.manifest.version
    writing.write(tmp_path / "own.csv", own)
    assert imu_model.adapt(tmp_path / "own.csv").manifest.classes[-1] == "chop"
    with pytest.raises(DataError, match="seed must be 0 or more"):
        imu_model.adapt(own, seed=-1)


def test_models_with_no_network_say_what_to_do_instead():
    clips = simulate.clips("imu", people=2, each=1)
    papers = kept_model("slds", lambda: motionwire.train(clips, variant="slds"))
    with pytest.raises(DataError, match=r"no network.*train again"):
        papers.adapt([doing("wave")])
    with pytest.raises(DataError, match=r"nothing to adapt.*train a counter"):
        motionwire.load("repetitions").adapt([doing("wave")])


def test_a_format_1_model_adapts_into_the_present_format(tmp_path):
    old = motionwire.load(FORMAT_1 / "model")
    adapted = reloaded(old.adapt([doing("chop", "chop", "chop")]), tmp_path)
    assert adapted.manifest.format_version == 2
    actions = ("chop", *old.manifest.classes)
    assert found(adapted, doing(*actions, seed=1)) == [*actions]


def a_set(action, seed, times=8):
    done = simulate.perform("imu", [(None, 2), *[(action, 1.8)] * times, (None, 2)], PERSON, seed)
    return replace(done, intervals=[(action, done.intervals[0].start, done.intervals[-1].end)])


@pytest.mark.parametrize("released", [False, True])
def test_a_counter_learns_the_name_of_an_exercise_from_one_set(released, tmp_path):
    sets = simulate.sets("imu", people=2)
    counter = (
        motionwire.load(FORMAT_1 / "counter/model")
        if released
        else kept_model("two-counters", lambda: motionwire.train(sets, repeats=True))
    )
    adapted = reloaded(counter.adapt([a_set("chop", 0)]), tmp_path)
    for action in ("chop", "squat", "raise"):
        assert found(adapted, a_set(action, 1)) == [action] * 8
    assert counter.adapt([a_set("chop", 0, times=4)]).manifest.classes[-1] == "chop"


def test_an_actions_spread_is_recovered_even_if_it_always_lacks_a_signal(imu_model):
    recipe, network = imu_model.tables.recipe, imu_model.tables.judge.network
    rng, pools = np.random.default_rng(0), recipe.pools[-1] + 1
    rows = (rng.normal(size=(400, len(network.scale))) / network.scale).astype(np.float32)
    rows[:, -pools:] = 0
    rows[200:, -1] = 1
    seen = Survey(rows, np.repeat([1, 4], 200), rows == 1)
    spreads = familiarity.spreads(familiarity.learn(seen, recipe, 2, network), network)
    assert spreads == pytest.approx(rows.reshape(2, 200, -1).std(axis=1), abs=1e-3)
