import numpy as np
import pytest

from motionwire.clips.kernel_machine import probabilities
from motionwire.clips.learning import learners, solving, validation

LABELS = np.arange(24) % 3
NAMES = [f"clip{number}" for number in range(24)]


def test_no_subject_is_in_two_folds():
    subjects = [f"s{number // 3}" for number in range(24)]
    folds = validation.split(LABELS, subjects, NAMES)
    assert len(set(zip(subjects, folds.of_clip, strict=True))) == 8
    assert not folds.shares_subjects


@pytest.mark.parametrize("subjects", [[None] * 24, ["ann"] * 24, [f"s{c}" for c in LABELS]])
def test_without_usable_subjects_each_class_is_split_and_the_scores_say_so(subjects):
    folds = validation.split(LABELS, subjects, NAMES)
    assert folds.shares_subjects
    assert folds.scored.all()


def test_calibration_recovers_the_true_sharpness():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 4))
    labels = (3 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert validation.calibrate(scores, labels)[0] == pytest.approx(3, rel=0.06)


def test_a_few_clips_without_error_do_not_make_a_model_certain():
    scores = np.eye(2)[[0, 1] * 4]
    sharpness, _ = validation.calibrate(scores, scores.argmax(axis=1))
    assert probabilities(scores, sharpness).max() == pytest.approx(0.9, abs=0.01)


def test_a_noisy_gain_is_not_clearly_better():
    losses = np.ones(40)
    assert not validation.clearly_better(losses - 0.05 + np.resize([0.5, -0.5], 40), losses)
    assert validation.clearly_better(losses - 0.05, losses)


def test_ridge_scores_in_closed_form_equal_those_of_refitting():
    points = np.random.default_rng(0).normal(size=(24, 40)) / 6
    gram, folds = points @ points.T, [np.arange(24) // 6 == fold for fold in range(4)]
    refitted = learners.held_out(gram, LABELS, folds, learners.ridge)
    assert np.allclose(learners.ridge_held_out(gram, LABELS, folds), refitted, atol=0.01)


def test_an_indefinite_kernel_loses_its_negative_directions():
    vectors = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    points, _ = solving.embed((vectors * [3, 2, 1, -0.5]) @ vectors.T)
    assert np.allclose(points @ points.T, (vectors * [3, 2, 1, 0]) @ vectors.T)
