"""A clip of no known class, or from a broken sensor, gets no label and a reason."""

from dataclasses import replace

import numpy as np
import pytest

import motionwire
from motionwire import Recording, simulate
from motionwire.artifacts.kinds import CLIP_KINDS
from motionwire.clips.estimators import Fused

every_model = pytest.mark.parametrize(
    ("sensor", "kind"), [(sensor, kind) for sensor in ("imu", "skeleton") for kind in CLIP_KINDS]
)


@every_model
def test_a_new_persons_known_actions_keep_their_labels(clip_models, new_clips, sensor, kind):
    model, clips = clip_models(sensor, kind), new_clips(sensor)
    verdicts = [model.classify(clip) for clip in clips]
    assert [verdict.label for verdict in verdicts] == model.predict(clips).tolist()
    assert {verdict.reason for verdict in verdicts} == {None}
    assert np.median([verdict.confidence for verdict in verdicts]) > 0.8


@every_model
def test_an_action_that_was_never_taught_has_no_label(clip_models, sensor, kind):
    for person in (5, 6, 7):
        clip = simulate.perform(sensor, [(simulate.UNKNOWN, 2.0)], person)
        assert clip_models(sensor, kind).classify(clip).label is None


@pytest.mark.parametrize("kind", CLIP_KINDS)
def test_motion_far_from_every_class_has_no_label_but_keeps_its_scores(
    training_clips, new_clips, kind
):
    model = motionwire.train([c for c in training_clips("skeleton") if c.label != "squat"], kind)
    squat = next(clip for clip in new_clips("skeleton") if clip.label == "squat")
    explanation = model.explain(squat)
    verdict = explanation.verdict
    assert (verdict.label, explanation.marks) == (None, [])
    assert "unknown" in verdict.reason and verdict.confidence < 0.01
    assert list(verdict.scores.values()) == model.predict_proba([squat])[0].tolist()


def noise(frames):
    return np.random.default_rng(0).normal(frames.mean(axis=0), frames.std(axis=0), frames.shape)


def motionless(frames):
    return np.random.default_rng(0).normal(frames[0], 0.002, frames.shape)


def frozen_early(frames):
    return frames[np.minimum(np.arange(len(frames)), len(frames) // 4)]


@pytest.mark.parametrize("kind", CLIP_KINDS)
@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        (noise, "is noise"),
        (motionless, "no motion"),
        (np.zeros_like, "no change in any channel"),
        (frozen_early, "no change in any channel"),
        (lambda frames: frames * [1, 1, 1, 0, 0, 0], "no change in gyro_x, gyro_y, gyro_z"),
        (lambda frames: frames - frames.mean(axis=0), "acc_x, acc_y, acc_z lack gravity"),
    ],
)
def test_a_broken_clip_has_no_label_and_says_why(clip_models, new_clips, kind, broken, reason):
    for clip in new_clips("imu")[:5]:
        verdict = clip_models("imu", kind).classify(replace(clip, frames=broken(clip.frames)))
        assert (verdict.label, verdict.confidence) == (None, 0)
        assert reason in verdict.reason


def test_rest_is_labelled_where_it_is_a_class(training_clips):
    def rest(person):
        clip = simulate.perform("imu", [(None, 2.0)], person)
        return replace(clip, label="rest")

    model = motionwire.train([*training_clips("imu"), *map(rest, range(5))])
    verdict = model.classify(rest(6))
    assert verdict.label == "rest" and verdict.confidence > 0.5
    assert model.classify(np.tile(rest(6).frames[0], (100, 1))).label is None


def test_what_every_training_clip_shows_is_no_fault(training_clips, new_clips):
    def stripped(clip):
        return replace(clip, frames=(clip.frames - clip.frames.mean(axis=0)) * [1, 1, 1, 0, 0, 0])

    model, clips = motionwire.train([*map(stripped, training_clips("imu"))]), new_clips("imu")
    assert [model.classify(stripped(clip)).label for clip in clips] == [c.label for c in clips]


def test_one_clip_a_class_still_labels_a_new_person(training_clips, new_clips):
    model = motionwire.train(
        [
            c
            for c in training_clips("skeleton")
            if c.subject == training_clips("skeleton")[0].subject
        ]
    )
    assert None not in [model.classify(clip).label for clip in new_clips("skeleton")]


def test_an_estimator_names_a_class_for_any_clip(training_clips):
    clips = training_clips("imu")
    estimator, dead = Fused().fit(clips), Recording(np.zeros((80, 6)), clips[0].channels, 50)
    assert estimator.model_.classify(dead).label is None
    assert estimator.predict([dead])[0] in simulate.ACTIONS
