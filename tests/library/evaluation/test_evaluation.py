from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import f1_score

import motionwire
from motionwire import DataError, Recording, simulate
from motionwire.artifacts.manifest import Manifest
from motionwire.evaluation import splits
from motionwire.reports import evaluation as report
from motionwire.scoring import metrics
from motionwire.stream.results import Segment, Set


class Scripted:
    """A stream model that gives the segments it is told to, so that scores can be worked out."""

    def __init__(self, found, classes=("a", "b"), **settings):
        self.found = found
        self.manifest = Manifest(
            kind="stream",
            channels=("x",),
            rate=10,
            classes=classes,
            settings={"unlabelled": "background", "repeats": False} | settings,
            details={"subjects": ["Ann"]},
        )

    def set_with(self, n):
        """Touching segments of one label are a set."""
        label, start, end = self.found[n]
        before = self.set_with(n - 1) if n else None
        if before and (before.label, before.end) == (label, start):
            return before._replace(count=before.count + 1, end=end)
        return Set(n, label, 1, start, end, start / 10, end / 10, None, 1.0)

    def warm_up(self):
        pass

    def trace(self, recording, min_confidence):
        return SimpleNamespace(
            segments=[
                Segment(n, label, a, b, a / 10, b / 10, 1.0, 0, set=self.set_with(n))
                for n, (label, a, b) in enumerate(self.found)
            ],
            delays=np.full(len(self.found), 5),
            notices=[],
            live=metrics.encode(self.found, self.manifest.classes, len(recording)),
            confidence=np.ones(len(recording)),
            primitive=np.zeros(len(recording), int),
        )


def take(*intervals, subject="Bo", **fields):
    return Recording(np.zeros((100, 1)), ("x",), 10, intervals=intervals, subject=subject, **fields)


def test_stream_scores_agree_with_a_worked_example():
    model = Scripted([("a", 12, 30), ("a", 50, 60), ("b", 80, 90)])
    result = motionwire.evaluate(model, [take(("a", 10, 30), ("b", 50, 60))])
    assert result.scores == pytest.approx(
        {
            "live_accuracy": 78,
            "final_accuracy": 78,
            "macro_f1": 37.5,
            "calibration_error": 22,
            "segment_f1": 40,
            "boundary_error_s": 0.1,
            "found_percent": 50,
            "missed_percent": 50,
            "false_a_minute": 12,
            "median_delay_s": 0.5,
            "max_delay_s": 0.5,
        }
    )
    assert result.matches.select("label", "outcome", "start_time", "instead").rows() == [
        ("a", "found", 1.0, None),
        ("b", "missed", 5.0, "a"),
        ("a", "extra", 5.0, "b"),
        ("b", "extra", 8.0, None),
    ]
    assert result.by_class.select("label", "support", "recall").rows() == [
        ("a", 20, 90),
        ("b", 10, 0),
    ]


def test_a_model_that_ignores_unlabelled_frames_is_not_scored_on_them():
    model = Scripted([("a", 0, 45), ("b", 45, 70), ("a", 70, 100)], unlabelled="ignore")
    scores = motionwire.evaluate(model, [take(("a", 10, 30), ("b", 50, 60))]).scores
    assert (scores["final_accuracy"], scores["segment_f1"]) == (100, 100)


@pytest.mark.parametrize("found", [[("a", 10, 30), ("a", 50, 70)], [("a", 5, 80)]])
def test_two_labelled_segments_stay_two_across_unlabelled_time(found):
    model = Scripted(found, unlabelled="ignore")
    result = motionwire.evaluate(model, [take(("a", 10, 30), ("a", 50, 70))])
    assert result.matches.select("outcome", "start", "end").rows() == [
        ("found", 10, 30),
        ("found", 50, 70),
    ]


def test_a_delay_counts_from_the_labelled_end():
    result = motionwire.evaluate(Scripted([("a", 10, 38)]), [take(("a", 10, 30))])
    assert result.scores["median_delay_s"] == pytest.approx(1.3)
    assert result.segments["delay_s"].to_list() == pytest.approx([0.5])


def test_a_delay_that_the_end_of_the_recording_cut_short_is_unknown_and_flatters_nothing():
    found = [("a", 0, 20), ("b", 30, 52), ("a", 70, 97)]
    whole, cut = take(("a", 0, 20), ("b", 30, 50), ("a", 70, 97)), take(("a", 70, 97))
    result = motionwire.evaluate(Scripted(found), [whole])
    assert result.scores["median_delay_s"] == pytest.approx(0.7)
    assert "unknown for 1 of 3" in result.warnings[0]
    result = motionwire.evaluate(Scripted(found), [cut])
    assert (result.scores["median_delay_s"], result.scores["max_delay_s"]) == (None, None)
    assert "unknown" in report.page(result)


@pytest.mark.parametrize(("unlabelled", "seconds"), [("background", 20), ("ignore", 14)])
def test_a_background_label_is_no_action_but_is_scored(unlabelled, seconds):
    model = Scripted([("a", 10, 30), ("b", 50, 60)], unlabelled=unlabelled, background=["idle"])
    result = motionwire.evaluate(model, [take(("a", 10, 30), ("idle", 45, 65)), take(label="idle")])
    assert (result.scores["found_percent"], result.warnings) == (100, ())
    assert result.scores["false_a_minute"] == pytest.approx(3 * 60 / seconds)


def test_a_sessions_notices_and_least_confidence_reach_the_evaluation(imu_model, imu_recordings):
    recording = replace(imu_recordings[0].cut(0, 1000), units={"acc": "mm"})
    assert "mm cannot be converted" in motionwire.evaluate(imu_model, [recording]).warnings[0]
    lenient, strict = (
        motionwire.evaluate(imu_model, [recording], min_confidence=least) for least in (0, 1)
    )
    assert (lenient.scores["found_percent"], strict.scores["found_percent"]) == (100, 0)


def test_merged_repeats_and_split_actions_both_cost_segment_f1():
    whole, thirds = [("a", 0, 90)], [("a", 0, 30), ("a", 30, 60), ("a", 60, 90)]
    for found, truth, f1 in [(whole, thirds, 0), (thirds, whole, 0), (thirds, thirds, 100)]:
        scores = motionwire.evaluate(Scripted(found), [take(*truth)]).scores
        assert (scores["final_accuracy"], scores["segment_f1"]) == (100, f1)


def test_counts_are_what_an_app_would_show_whatever_their_name_or_place():
    model = Scripted([("a", 0, 20), ("a", 20, 40), ("b", 40, 50), ("a", 70, 80)], repeats=True)
    sets = [take(("a", 0, 50), count=count) for count in (3, 4, None)]
    result = motionwire.evaluate(model, sets)
    assert result.counts.select("true_count", "count", "named").rows() == [(3, 4, 2), (4, 4, 2)]
    wanted = {"count_error": 0.5, "count_exact": 50, "count_within_1": 100, "named_within_1": 50}
    assert result.scores.items() >= (wanted | {"stray_a_rest_minute": 12}).items()


@pytest.mark.parametrize("unlabelled", ["background", "ignore"])
@pytest.mark.parametrize("rest", [{"label": "Rest"}, {"count": 0}, {}])
def test_repetitions_in_rest_are_errors_whether_or_not_it_is_labelled(rest, unlabelled):
    model = Scripted([("a", 0, 30), ("a", 30, 60)], repeats=True, unlabelled=unlabelled)
    result = motionwire.evaluate(model, [take(("a", 0, 100), count=2), take(name="sofa", **rest)])
    assert result.scores["stray_a_rest_minute"] == 12
    assert "2 repetitions counted in rest: sofa" in result.warnings


def test_a_counter_s_sets_are_matched_with_the_labels_however_finely_those_are_cut():
    thirds = [("a", 0, 30), ("a", 30, 60), ("a", 60, 90)]
    for truth in (thirds, [("a", 0, 90)]):
        result = motionwire.evaluate(Scripted(thirds, repeats=True), [take(*truth)])
        assert result.scores["segment_f1"] == 100


def test_a_count_alone_is_enough_to_evaluate():
    result = motionwire.evaluate(Scripted([("a", 0, 30)], repeats=True), [take(count=2)])
    assert result.scores == {"count_error": 1, "count_exact": 0, "count_within_1": 100}
    assert "Repetitions" in report.page(result)


def test_a_model_that_finds_nothing_scores_zero_and_still_has_a_report():
    result = motionwire.evaluate(Scripted([]), [take(("a", 10, 30), subject=None), take()])
    assert (result.scores["segment_f1"], result.scores["median_delay_s"]) == (0, None)
    assert result.by_subject["subject"].to_list() == ["Bo", None]
    assert "missed: taken for nothing" in report.page(result)


def test_a_label_that_the_model_never_learned_is_a_miss_and_a_warning():
    result = motionwire.evaluate(Scripted([("a", 0, 50)]), [take(("jump", 0, 50))])
    assert result.scores["final_accuracy"] == 50
    assert "not trained on jump" in result.warnings[0]


def test_recordings_with_no_labels_are_refused():
    with pytest.raises(DataError, match=r"no labels in raw\.csv"):
        motionwire.evaluate(Scripted([]), [take(name="raw.csv")])


@pytest.mark.parametrize(
    ("subject", "words", "shares"),
    [
        ("Bo", "not seen in training", False),
        ("ann", "also in training", True),
        (None, "named", True),
    ],
)
def test_the_split_says_whether_one_person_may_be_on_both_sides(subject, words, shares):
    result = motionwire.evaluate(Scripted([]), [take(("a", 0, 9), subject=subject)])
    assert words in result.split
    assert result.shares_subjects is shares
    assert ("both sides" in report.page(result)) is shares


def test_two_spellings_of_a_name_are_scored_as_one_person():
    takes = [take(("a", 10, 30), subject=name) for name in ("Bo", "bo", "Cy")]
    result = motionwire.evaluate(Scripted([("a", 10, 30)]), takes)
    assert result.by_subject["subject"].to_list() == ["Bo", "Cy"]
    assert result.split == "3 recordings of 2 subjects not seen in training"


def test_users_text_stays_text_in_the_report():
    label = '"><script>alert(1)</script>'
    model = Scripted([(label, 0, 50), (label, 70, 90)], classes=(label,))
    page = report.page(
        motionwire.evaluate(model, [take((label, 0, 50), subject=label, name=label)])
    )
    assert "<script" not in page
    assert "&lt;script&gt;" in page


def test_trained_models_know_who_they_were_trained_on(imu_model, clip_model):
    people = simulate.recordings("imu", people=5, seconds=30.0, seed=1)
    for model in (imu_model, clip_model):
        assert motionwire.evaluate(model, people[3:]).shares_subjects
        new = motionwire.evaluate(model, people[4:])
        assert not new.shares_subjects
        assert new.scores["macro_f1"] > 75


def test_clip_scores_agree_with_scikit_learn(clip_model):
    clips = simulate.clips("imu", people=2, each=1, seed=5)
    clips[:3] = [replace(clip, label="wave") for clip in clips[:3]]
    truth, guess = [clip.label for clip in clips], clip_model.predict(clips)
    result = motionwire.evaluate(clip_model, clips)
    assert result.predictions["predicted"].to_list() == guess.tolist()
    assert result.scores["accuracy"] == pytest.approx(100 * np.mean(guess == truth))
    assert result.scores["macro_f1"] == pytest.approx(100 * f1_score(truth, guess, average="macro"))
    assert clips[0].name in report.page(result)


def test_a_clip_with_no_label_is_a_miss_with_its_reason(clip_model):
    squat = replace(simulate.perform("imu", [("squat", 2.4)], person=5), label="squat")
    dead = replace(squat, frames=0 * squat.frames, name="dead")
    result = motionwire.evaluate(clip_model, [squat, dead])
    assert result.predictions["predicted"].to_list() == ["squat", None]
    assert result.scores["accuracy"] == 50
    (warning,) = result.warnings
    assert "no label count as misses: 1, such as dead" in warning and "frozen" in warning
    assert "nothing: there is no change" in report.page(result)


def test_a_slip_of_a_label_is_left_out_and_a_fragment_is_a_miss(clip_model):
    squat = simulate.perform("imu", [("squat", 2.4)], person=5)
    spans = [("wave", 0, 2), ("wave", 2, 6), ("squat", 6, len(squat))]
    labelled = Recording(squat.frames, squat.channels, squat.rate, intervals=spans, name="take")
    only_a_slip = replace(labelled, intervals=labelled.intervals[:1], name="slip", subject="Bo")
    result = motionwire.evaluate(clip_model, [labelled, only_a_slip])
    rows = result.predictions.select("start_time", "truth", "predicted").rows()
    assert rows == [(2 / squat.rate, "wave", None), (6 / squat.rate, "squat", "squat")]
    assert result.scores["accuracy"] == 50
    (warning,) = result.warnings
    assert "too short" in warning and "take at 0.0 s" in warning
    assert warning in report.page(result)


@pytest.mark.parametrize("kind", [pytest.param("stream", marks=pytest.mark.slow), "lgsvm"])
def test_cross_validation_never_trains_on_the_subject_that_it_scores(kind, monkeypatch):
    trained_on, steps, train = [], [], motionwire.train

    def spy(recordings, **options):
        trained_on.append({recording.subject for recording in recordings})
        return train(recordings, **options)

    monkeypatch.setattr(motionwire.evaluation, "train", spy, raising=False)
    people = simulate.recordings("imu", people=2, seconds=50.0)
    result = motionwire.cross_validate(people, kind=kind, progress=lambda _, at: steps.append(at))
    assert trained_on == [{"person1"}, {"person0"}]
    assert result.by_subject["subject"].to_list() == ["person0", "person1"]
    assert (result.kind, result.shares_subjects) == (kind, False)
    assert result.split == "leave-one-subject-out over 2 subjects"
    assert steps[-1] == 1


@pytest.mark.slow
def test_folds_in_other_processes_give_the_same_predictions(monkeypatch):
    clips, steps = simulate.clips("imu", people=3, each=1), []
    alone = motionwire.cross_validate(clips, kind="lgsvm", jobs=1)
    monkeypatch.setattr("motionwire.evaluation.SLOW_FOLD_S", 0)
    shared = motionwire.cross_validate(
        clips, kind="lgsvm", jobs=2, progress=lambda s, _: steps.append(s)
    )
    assert steps[-1] == "3 of 3 folds done"
    assert shared.predictions.equals(alone.predictions)


def test_folds_of_recordings_share_out_each_class_and_admit_to_shared_people():
    clips = simulate.clips("imu", people=5, each=1)[::-1][1:] + simulate.clips("imu", 1, 1)[:1]
    held_out, split = splits.for_cross_validation(clips, "recording", None)
    assert sorted(map(id, clips)) == sorted(id(clip) for fold in held_out for clip in fold)
    assert all(len({clip.label for clip in fold}) >= 4 for fold in held_out)
    assert split == ("5 folds by recording over 25 recordings", True)


def test_cross_validation_by_subject_names_what_it_lacks():
    with pytest.raises(DataError, match=r"b\.csv names no subject"):
        motionwire.cross_validate([take(("a", 0, 9)), take(subject=None, name="b.csv")])
    with pytest.raises(DataError, match="at least 2 subjects"):
        motionwire.cross_validate([take(("a", 0, 9)), take(subject="BO")])
