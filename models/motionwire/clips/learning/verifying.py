"""Learn how strange a new person's clip of a known class may be, from the held-out clips."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.clips.kernel_machine import probabilities
from motionwire.clips.learning.examples import Examples
from motionwire.clips.preparing.normalising import tracker_columns
from motionwire.clips.preparing.summaries import principal_axes
from motionwire.clips.unknown import faults, likeness
from motionwire.clips.unknown.verifier import (
    SURE,
    Strangeness,
    Verifier,
    even_odds_to_be_sure,
    nearness,
)
from motionwire.signals.body import feels_gravity, is_accelerometer, is_gyroscope
from motionwire.signals.pose import Pose

MAX_EXAMPLES = 64
"""Of each class. A verdict's time grows with them."""
COHORT = 24
FOUND_PERCENT = 83
"""Of the held-out clips are to be right and sure, so a classifier that errs more gives up fewer of
its right verdicts. New people fare better, since the final fit has one more."""
MOST_SURE_PERCENTILE = 95
"""Of the verdicts that could be right and sure. Past it, a poor classifier would reject nothing."""
LEAST_LABELLED_PERCENTILE = 99
"""So many of the right held-out verdicts keep their label."""
TYPICAL_EVEN_ODDS = -0.6
"""Over a dozen public sets."""
TIGHT_EVEN_ODDS, TIGHT_SLOPE = -0.7, 2.0
"""Under these even odds the classes are unusually tight, and the least limit falls so steeply."""
NEW_PERSON_EVEN_ODDS, NEW_PERSON_LIMIT = 0.15, 0.3
"""The room added for each, if validation held nobody out and has not seen how people differ."""


class Scale(NamedTuple):
    """How a kind's strangeness is made up."""

    distance_weight: float
    weigh_scores: bool
    least_margin: float
    """From even odds to no label."""
    least_limit: float
    """How strange a new person's clip may be."""


RIDGE = Scale(distance_weight=0.3, weigh_scores=True, least_margin=0.4, least_limit=0.25)
"""Ridge regression scores a class from 0 to 1, and unknown motion low for all."""
OTHER = Scale(distance_weight=1.0, weigh_scores=False, least_margin=0.5, least_limit=0.1)
"""The other classifiers' scores have no fixed scale, and add little to the distances."""


class RightVerdicts(NamedTuple):
    """Those of the held-out clips."""

    strangeness: Floats
    posteriors: Floats
    out_of: int
    """Held-out clips, right or wrong."""


class _Trial(NamedTuple):
    """A held-out clip, with its (view, example) distances to clips of the other folds."""

    label: int
    fold: int
    scores: Floats
    own: Floats
    cohort: Floats


def learn_verifier(examples: Examples, held_out: Floats, sharpness: float) -> Verifier:
    """`held_out` are the (scored clip, class) scores of the classifier."""
    labels, folds = examples.labels, examples.folds
    axes = principal_axes(examples.landmarks, likeness.AXES)
    views = [likeness.views_of(signals, axes) for signals in examples.landmarks]
    order = np.random.default_rng(examples.settings.seed).permutation(len(labels))
    members = [order[labels[order] == c][:MAX_EXAMPLES] for c in range(len(examples.classes))]
    members.append(order[:COHORT])
    *galleries, cohort = (likeness.gallery_of([views[clip] for clip in own]) for own in members)
    trials = []
    for clip, scores in zip(np.flatnonzero(folds.scored), held_out, strict=True):
        label = int(labels[clip])
        own, others = (folds.of_clip[members[at]] != folds.of_clip[clip] for at in (label, -1))
        if own.any() and others.any():
            to_own, to_cohort = (g.distances(views[clip]) for g in (galleries[label], cohort))
            trials.append(
                _Trial(
                    label, int(folds.of_clip[clip]), scores, to_own[:, own], to_cohort[:, others]
                )
            )
    scale = RIDGE if examples.settings.kind == "fused" else OTHER
    strangeness = _strangeness(trials, len(galleries), scale)
    right = _right_verdicts(trials, len(galleries), scale, sharpness)
    even_odds = choose_even_odds(right, shares_subjects=folds.shares_subjects)
    limit = choose_limit(
        right, even_odds, scale, len(galleries), shares_subjects=folds.shares_subjects
    )
    return Verifier(axes, tuple(galleries), cohort, strangeness, even_odds, limit)


def choose_even_odds(right: RightVerdicts, *, shares_subjects: bool) -> float:
    """The strangeness of even odds at which `FOUND_PERCENT` of held-out clips are right and sure.

    A few people who are alike say little of the next one, so they are believed by half.
    """
    measured, can_be_sure = TYPICAL_EVEN_ODDS, right.posteriors > SURE
    if can_be_sure.any():
        needed = even_odds_to_be_sure(right.strangeness[can_be_sure], right.posteriors[can_be_sure])
        percentile = min(FOUND_PERCENT * right.out_of / len(needed), MOST_SURE_PERCENTILE)
        measured = float(np.percentile(needed, percentile))
    if shares_subjects:
        return max(measured, TYPICAL_EVEN_ODDS + NEW_PERSON_EVEN_ODDS)
    return max(measured, (measured + TYPICAL_EVEN_ODDS) / 2)


def choose_limit(
    right: RightVerdicts, even_odds: float, scale: Scale, classes: int, *, shares_subjects: bool
) -> float:
    """The strangeness past which a clip gets no label, and few right verdicts lie."""
    least = scale.least_limit
    if scale.weigh_scores:
        least -= 1 / classes  # ridge scores sum to 1, so any clip's best is at least this
        least -= TIGHT_SLOPE * max(0.0, TIGHT_EVEN_ODDS - even_odds)
    if shares_subjects:
        least += NEW_PERSON_LIMIT
    if len(right.strangeness):
        least = max(least, float(np.percentile(right.strangeness, LEAST_LABELLED_PERCENTILE)))
    return max(least, even_odds + scale.least_margin)


def learn_sensors(
    channels: Sequence[str], pose: Pose, clips: Sequence[Floats]
) -> list[faults.Sensor]:
    """All channels as one, the tracker, and each inertial sensor. `clips` are frames.

    Any other channel, such as a barometer's or a button's, may well keep its value.
    """
    groups: list[tuple[str, Ints]] = [("any channel", np.arange(len(channels)))]
    if 0 < len(joints := tracker_columns(channels, pose)) < len(channels):
        groups.append(("any joint", joints))
    sensors = [faults.learn_sensor(*group, clips, accelerometer=False) for group in groups]
    for columns in pose.triads:
        names = [channels[column] for column in columns]
        if is_accelerometer(names[0]) or is_gyroscope(names[0]):
            feels = feels_gravity(names[0])
            sensors.append(
                faults.learn_sensor(", ".join(names), columns, clips, accelerometer=feels)
            )
    return sensors


def _strangeness(trials: Sequence[_Trial], classes: int, scale: Scale) -> Strangeness:
    distances, scores = np.full(classes, np.nan), np.eye(classes)
    for label in {trial.label for trial in trials}:
        own = [trial for trial in trials if trial.label == label]
        distances[label] = np.median([nearness(trial.own) for trial in own])
        scores[label] = np.mean([trial.scores for trial in own], axis=0)
    return Strangeness(scale.distance_weight, scale.weigh_scores, distances, scores)


def _right_verdicts(
    trials: Sequence[_Trial], classes: int, scale: Scale, sharpness: float
) -> RightVerdicts:
    """Each one's strangeness is beside what is usual in the other folds."""
    usual = {
        fold: _strangeness([trial for trial in trials if trial.fold != fold], classes, scale)
        for fold in {trial.fold for trial in trials}
    }
    right = [trial for trial in trials if trial.scores.argmax() == trial.label]
    return RightVerdicts(
        np.array([usual[trial.fold].of(trial.scores, trial.own, trial.cohort) for trial in right]),
        np.array([probabilities(trial.scores, sharpness).max() for trial in right]),
        len(trials),
    )
