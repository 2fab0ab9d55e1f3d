"""Folds inside the training clips, and confidence calibrated on their held-out scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.artifacts.manifest import Validation
from motionwire.clips.kernel_machine import probabilities
from motionwire.scoring.folds import spelled_alike

MAX_FOLDS = 5
CLEAR_GAIN = 2.0
"""Standard errors by which a setting must beat the default. Few people make a noisy judge."""
MIN_GAIN = 0.01
"""In log loss. A surer but smaller gain is not worth a slower model."""


@dataclass(frozen=True)
class Folds:
    """Each clip's fold. A clip is `scored` if its class has a clip in another fold."""

    of_clip: Ints
    scored: Mask
    words: str
    shares_subjects: bool

    def held_out(self) -> list[Mask]:
        return [self.of_clip == fold for fold in np.unique(self.of_clip)]


def split(labels: Ints, subjects: Sequence[str | None], sources: Sequence[str]) -> Folds:
    """Hold out whole subjects, or else whole recordings, or else clips of each class."""
    for noun, groups in (("subjects", spelled_alike(subjects)), ("recordings", sources)):
        if not all(groups):
            continue
        names, group = np.unique(np.array(groups, str), return_inverse=True)
        folds = group % MAX_FOLDS
        scored = _scored(labels, folds)
        if len(names) < len(labels) and scored.mean() > 0.8:
            words = f"{len(names)} {noun} held out in {folds.max() + 1} folds"
            return Folds(folds, scored, words, shares_subjects=noun != "subjects")
    # Neighbouring clips are often one person's, so each class is cut into runs and not dealt out.
    folds = np.zeros(len(labels), np.int64)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        folds[members] = np.arange(len(members)) * min(MAX_FOLDS, len(members)) // len(members)
    words = f"{len(labels)} clips held out in {folds.max() + 1} folds"
    return Folds(folds, _scored(labels, folds), words, shares_subjects=True)


def _scored(labels: Ints, folds: Ints) -> Mask:
    present = np.zeros((labels.max() + 1, MAX_FOLDS), bool)
    present[labels, folds] = True
    scored: Mask = present.sum(axis=1)[labels] > 1
    return scored


def calibrate(scores: Floats, labels: Ints) -> tuple[float, Floats]:
    """The sharpness with the least log loss on held-out scores, and each clip's loss under it.

    As in Platt scaling, the targets stop short of 1, so that a validation with no errors
    supports only as much confidence as its size can.
    """
    if not len(labels):
        return 1.0, np.zeros(0)
    behind = scores.astype(np.float64) - scores.max(axis=1, keepdims=True)
    truth = behind[np.arange(len(labels)), labels]
    rival = np.where(np.arange(scores.shape[1]) == labels[:, None], -np.inf, behind).max(axis=1)
    smoothing = 1 / (len(labels) + 2)
    target = (1 - smoothing) * truth + smoothing * rival

    def losses(sharpness: float) -> Floats:
        each: Floats = np.log(np.exp(sharpness * behind).sum(axis=1)) - sharpness * target
        return each

    low, high = np.log(1e-3), np.log(1e4)
    for _ in range(24):  # the loss is convex in the sharpness
        middle = (low + high) / 2
        slope = ((probabilities(behind, np.exp(middle)) * behind).sum(axis=1) - target).sum()
        low, high = (middle, high) if slope < 0 else (low, middle)
    return float(np.exp(low)), losses(np.exp(low))


def clearly_better(losses: Floats, rival: Floats) -> bool:
    """Whether the same clips' `losses` are lower than `rival` by more than noise."""
    gains = rival - losses
    if len(gains) < 2:
        return False
    return bool(gains.mean() > max(MIN_GAIN, CLEAR_GAIN * gains.std(ddof=1) / len(gains) ** 0.5))


def summary(scores: Floats, labels: Ints, sharpness: float, folds: Folds) -> Validation | None:
    """What the manifest says about held-out `scores`."""
    if not len(labels):
        return None
    hits = scores.argmax(axis=1) == labels
    figures = {
        "accuracy": hits.mean(),
        "balanced_accuracy": np.mean([hits[labels == c].mean() for c in np.unique(labels)]),
        "mean_confidence": probabilities(scores, sharpness).max(axis=1).mean(),
    }
    percentages = {name: round(100 * float(value), 2) for name, value in figures.items()}
    return Validation(split=folds.words, scores=percentages, shares_subjects=folds.shares_subjects)
