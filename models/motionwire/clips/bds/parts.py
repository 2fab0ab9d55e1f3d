"""The attribute paper's two kernels (section 5.2), and its nearest-neighbour classifier (5.1)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.clips.bds import system
from motionwire.clips.bds.attributes import Scorer
from motionwire.clips.bds.system import Course, System
from motionwire.clips.kernel_machine import Part, Term, from_distances, similarity


@dataclass(frozen=True)
class Dynamics:
    """exp(-D / α), with the Binet-Cauchy distance between a clip's system and each landmark's."""

    scorer: Scorer
    states: int
    course: Course
    signatures: Floats
    width: float

    def features(self, signals: Floats) -> Floats:
        own = system.learn(self.scorer.scores(signals), self.states)
        return similarity(system.distances(own, self.course, self.signatures), self.width)


@dataclass(frozen=True)
class Frequencies:
    """exp(-χ² / α) between averaged scores, which know nothing of order."""

    scorer: Scorer
    averages: Floats
    width: float

    def features(self, signals: Floats) -> Floats:
        own = self.scorer.scores(signals).mean(axis=0)
        return similarity(chi_squared(own, self.averages), self.width)


@dataclass(frozen=True)
class Nearest:
    """A feature for each class: how near its nearest landmark is."""

    kernel: Part
    labels: Ints

    def features(self, signals: Floats) -> Floats:
        return nearest(self.kernel.features(signals), self.labels, int(self.labels.max()) + 1)


def nearest(similarities: Floats, labels: Ints, classes: int) -> Floats:
    """Minus the log of the least distance to each class, so that only ratios of distances count."""
    best = np.full(classes, 1e-30, np.float32)
    np.maximum.at(best, labels, similarities.astype(np.float32))
    return -np.log(1e-3 - np.log(best))


def chi_squared(own: Floats, others: Floats) -> Floats:
    distances: Floats = ((others - own) ** 2 / (others + own + np.float32(1e-9))).sum(axis=1)
    return distances


def dynamics_term(scorer: Scorer, systems: Sequence[System], course: Course) -> Term:
    signatures = np.array([system.signature(own, course) for own in systems])
    gram, width = from_distances(
        np.array([system.distances(own, course, signatures) for own in systems])
    )
    states = len(systems[0].dynamics)
    return Term(Dynamics(scorer, states, course, signatures, width), gram)


def frequencies_term(scorer: Scorer, scores: Floats) -> Term:
    averages = scores.mean(axis=1)
    gram, width = from_distances(np.array([chi_squared(own, averages) for own in averages]))
    return Term(Frequencies(scorer, averages, width), gram)
