"""Learn how strange a new person's clip of a known class may be, from the held-out clips."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.clips.learning.examples import Examples
from motionwire.clips.preparing.normalising import tracker_columns
from motionwire.clips.preparing.summaries import principal_axes
from motionwire.clips.unknown import faults, likeness
from motionwire.clips.unknown.verifier import Strangeness, Verifier, nearness
from motionwire.signals.body import feels_gravity, is_accelerometer, is_gyroscope
from motionwire.signals.pose import Pose

MAX_EXAMPLES = 64
"""Of each class. A verdict's time grows with them."""
COHORT = 24
EVEN_ODDS_PERCENTILE = 88
"""Of the right held-out verdicts. New people fare better, since the final fit has one more."""
TYPICAL_EVEN_ODDS, TYPICAL_SPREAD = -0.6, 0.35
"""The strangeness at that percentile, and its rise from the median, over a dozen public sets."""
LEAST_KNOWN_PERCENTILE, LEAST_LABELLED_PERCENTILE = 85, 99
"""Whatever is typical, so many of those verdicts keep odds over even, and so many their label."""
LIMIT_SPREADS = 1.25
"""The more that known clips vary, the stranger a clip may be and keep its label."""
NEW_PERSON_MARGIN = 0.15
"""Past the typical even odds, if validation held nobody out and has not seen how people differ."""


class Scale(NamedTuple):
    """How a kind's strangeness is made up."""

    distance_weight: float
    weigh_scores: bool
    least_margin: float
    """From even odds to no label."""


RIDGE = Scale(distance_weight=0.3, weigh_scores=True, least_margin=0.4)
"""Ridge regression scores a class from 0 to 1, and unknown motion low for all."""
OTHER = Scale(distance_weight=1.0, weigh_scores=False, least_margin=0.5)
"""The other classifiers' scores have no fixed scale, and add little to the distances."""


class _Trial(NamedTuple):
    """A held-out clip, with its (view, example) distances to clips of the other folds."""

    label: int
    fold: int
    scores: Floats
    own: Floats
    cohort: Floats


def learn_verifier(examples: Examples, held_out: Floats) -> Verifier:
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
    known = list(_strangeness_when_right(trials, len(galleries), scale))
    thresholds = _thresholds(known, scale, shares_subjects=folds.shares_subjects)
    return Verifier(axes, tuple(galleries), cohort, strangeness, *thresholds)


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


def _strangeness_when_right(
    trials: Sequence[_Trial], classes: int, scale: Scale
) -> Iterator[float]:
    """Of each right verdict, beside what is usual in the other folds."""
    for fold in {trial.fold for trial in trials}:
        strangeness = _strangeness([t for t in trials if t.fold != fold], classes, scale)
        for trial in trials:
            if trial.fold == fold and trial.scores.argmax() == trial.label:
                yield strangeness.of(trial.scores, trial.own, trial.cohort)


def _thresholds(
    known: Sequence[float], scale: Scale, *, shares_subjects: bool
) -> tuple[float, float]:
    """The strangeness of even odds, and the limit, from that of the right held-out verdicts.

    A few people say little of the next one, so what they show is believed by half.
    """
    percentiles = (50, LEAST_KNOWN_PERCENTILE, EVEN_ODDS_PERCENTILE, LEAST_LABELLED_PERCENTILE)
    median, least_even, measured, least_limit = np.percentile(
        known or [TYPICAL_EVEN_ODDS], percentiles
    ).tolist()
    even_odds, spread = max((measured + TYPICAL_EVEN_ODDS) / 2, least_even), measured - median
    if shares_subjects:
        even_odds = measured = max(even_odds, TYPICAL_EVEN_ODDS + NEW_PERSON_MARGIN)
        spread = max(spread, TYPICAL_SPREAD)
    limit = scale.least_margin + max(even_odds, measured + LIMIT_SPREADS * spread)
    return even_odds, max(limit, least_limit)
