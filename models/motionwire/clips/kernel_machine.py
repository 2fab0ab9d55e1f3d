"""A kernel machine: the form that every kind of clip model takes.

A kernel compares a clip with the landmarks, which are the training clips, or a sample if there are
very many. Each kernel has a `Part` that turns a clip into features. Where the kernel is an inner
product of those features, the landmarks' coefficients fold into one weight a feature (equation 6
of the graph paper), and no landmark is stored. Otherwise the features are the comparisons.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from motionwire.arrays import Floats
from motionwire.compiled import kernel


class Part(Protocol):
    def features(self, signals: Floats) -> Floats:
        """(time, signal) to (feature,) in float32."""


@dataclass(frozen=True)
class Machine:
    parts: tuple[Part, ...]
    weights: tuple[Floats, ...]
    """(feature, class) for each part."""
    offsets: Floats

    def scores(self, signals: Floats) -> Floats:
        scores = self.offsets.astype(np.float64)
        for part, weights in zip(self.parts, self.weights, strict=True):
            scores += _weigh(part.features(signals), weights)
        return scores


def similarity(distances: Floats, width: float) -> Floats:
    """exp(-d / α), which turns each distance here into a kernel."""
    values: Floats = np.exp(-distances / width)
    return values


def from_distances(distances: Floats, widths: float = 1.0) -> tuple[Floats, float]:
    """The landmarks' kernel, and its α: so many times their mean distance."""
    width = widths * float(distances.mean()) + 1e-4
    return similarity((distances + distances.T) / 2, width), width


@kernel
def _weigh(features: Floats, weights: Floats) -> Floats:
    """features @ weights, without reading the weights of absent features, which may be most."""
    scores = np.zeros(weights.shape[1], np.float32)
    for feature, value in enumerate(features):
        if value != 0:
            for label in range(len(scores)):
                scores[label] += value * weights[feature, label]
    return scores


def probabilities(scores: Floats, sharpness: float) -> Floats:
    """(..., class) scores through a softmax."""
    odds = np.exp(sharpness * (scores.astype(np.float64) - scores.max(axis=-1, keepdims=True)))
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares


@dataclass(frozen=True)
class Term:
    """One kernel during training: k(x, landmarks) = (features(x) - centre) @ basis."""

    part: Part
    gram: Floats
    """(landmark, landmark)"""
    basis: Floats | None = None
    """(feature, landmark). None where the features are the kernel's values."""
    centre: Floats | None = None

    @property
    def spread(self) -> float:
        """The landmarks' variance in the kernel's space, by which kernels are made comparable."""
        return max(float(np.diag(self.gram).mean() - self.gram.mean()), 1e-3)

    def rows(self, clips: Sequence[Floats]) -> Floats:
        features = np.array([self.part.features(signals) for signals in clips])
        if self.centre is not None:
            features -= self.centre
        return features if self.basis is None else features @ self.basis


def standardised(part: Part, landmarks: Sequence[Floats]) -> Term:
    """The term of the inner product of a part's features, each scaled to about unit variance."""
    features = np.array([part.features(signals) for signals in landmarks])
    centre, spread = features.mean(axis=0), features.std(axis=0)
    spread = (spread + 0.1 * spread.mean() + 1e-9) * len(spread) ** 0.5
    features -= centre
    features /= spread
    return Term(part, features @ features.T, (features / spread).T, centre)
