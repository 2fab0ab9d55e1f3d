"""The training clips as signals, and the kernels over them, each computed when first wanted."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.clips.bds import attributes, system
from motionwire.clips.bds import parts as bds_parts
from motionwire.clips.graph import parts as graph_parts
from motionwire.clips.graph import vocabulary
from motionwire.clips.graph.events import EventSource
from motionwire.clips.graph.intervals import Graph
from motionwire.clips.holistic import convolutions, covariance, trajectories
from motionwire.clips.kernel_machine import Term, standardised
from motionwire.clips.learning import learners, solving, validation
from motionwire.clips.learning.solving import Learner, Mix
from motionwire.clips.preparing.normalising import Normaliser
from motionwire.clips.settings import Settings

MAX_LANDMARKS = 2000
"""Kernels and validation are quadratic in the landmarks, and a verdict is linear in them."""


class Graphs(NamedTuple):
    source: EventSource
    graphs: list[Graph]
    term: Term
    """Of the paths of up to one edge."""


@dataclass(frozen=True)
class Examples:
    channels: tuple[str, ...]
    rate: float
    normaliser: Normaliser
    settings: Settings
    classes: tuple[str, ...]
    landmarks: list[Floats]
    labels: Ints
    folds: validation.Folds
    atoms: tuple[str, ...]
    """The atomic actions that label frames, if any do."""
    atom_truth: Floats
    """(landmark, step, atom)"""
    others: list[Floats]
    other_labels: Ints

    def losses(self, scores: Floats) -> Floats:
        """Each scored clip's calibrated log loss, from held-out scores."""
        return validation.calibrate(scores[self.folds.scored], self.labels[self.folds.scored])[1]

    def held_out(self, mix: Mix, learner: Learner | None = None) -> Floats:
        """By default with ridge regression, which is quick and ranks kernels as the others do."""
        gram, folds = solving.gram_of(mix), self.folds.held_out()
        if learner is None:
            return learners.ridge_held_out(gram, self.labels, folds)
        return learners.held_out(gram, self.labels, folds, learner)

    def solve(self, mix: Mix, learner: Learner) -> tuple[Floats, Floats]:
        return solving.solve(mix, self.others, np.append(self.labels, self.other_labels), learner)

    @cached_property
    def shape(self) -> Term:
        filters = convolutions.draw(self.landmarks, self._rng(0), keep_pace=False)
        return standardised(filters, self.landmarks)

    @cached_property
    def rhythm(self) -> Term:
        filters = convolutions.draw(self.landmarks, self._rng(1), keep_pace=True)
        return standardised(filters, self.landmarks)

    @cached_property
    def covariance(self) -> Term:
        return covariance.term(self.landmarks)

    @cached_property
    def trajectory(self) -> Term:
        return trajectories.term(self.landmarks)

    @property
    def graph(self) -> Term:
        return self.graphs.term

    @cached_property
    def frequencies(self) -> Term:
        return bds_parts.frequencies_term(*self.attributes)

    @cached_property
    def dynamics(self) -> Term:
        return self.dynamics_along("states")

    def dynamics_along(self, course: system.Course) -> Term:
        return bds_parts.dynamics_term(self.attributes[0], self._systems, course)

    @cached_property
    def graphs(self) -> Graphs:
        """Of the signals' events, or of the user's own attributes where those tell more."""
        source = vocabulary.learn(self.channels, self.normaliser, self.landmarks, self.labels)
        found = [_graphs(source, [source.graph(signals) for signals in self.landmarks])]
        if self.atoms:
            scorer, scores = self.attributes
            named = attributes.AttributeEvents(scorer, ((),) * len(scorer.names))
            found.append(_graphs(named, [named.graph_of(own) for own in scores]))
            plain, own = (self.losses(self.held_out(unit([(g.term, 1)]))) for g in found)
            return found[0 if validation.clearly_better(plain, own) else 1]
        return found[0]

    @cached_property
    def attributes(self) -> tuple[attributes.Scorer, Floats]:
        """Given as columns, or else learned from frame labels, or else from the clips' classes."""
        if columns := attributes.given(
            self.channels, self.normaliser, self.landmarks, labelled=bool(self.atoms)
        ):
            return columns, np.array([columns.scores(signals) for signals in self.landmarks])
        truth = self.atom_truth
        if not self.atoms:
            classes = np.eye(len(self.classes), dtype=np.float32)[self.labels]
            truth = np.repeat(classes[:, None], attributes.STEPS, axis=1)
        names, folds = self.atoms or self.classes, self.folds.held_out()
        return attributes.learn(names, self.landmarks, truth, folds, self.rate, self._rng(2))

    @cached_property
    def _systems(self) -> list[system.System]:
        return [system.learn(scores, self.settings.states) for scores in self.attributes[1]]

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, purpose])


def unit(mix: Mix) -> Mix:
    """The kernels that have a weight, each scaled to unit spread, with weights that sum to 1."""
    total = sum(weight for _, weight in mix)
    return [(term, weight / total / term.spread) for term, weight in mix if weight]


def choose_landmarks(labels: Ints, rng: np.random.Generator, most: int = MAX_LANDMARKS) -> Mask:
    """All clips, or a sample that is as even among the classes as their sizes allow."""
    order, ranks = rng.permutation(len(labels)), np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        members = order[labels[order] == label]
        ranks[members] = np.arange(len(members))
    chosen = np.zeros(len(labels), bool)
    chosen[np.argsort(ranks, kind="stable")[: max(most, labels.max() + 1)]] = True
    return chosen


def _graphs(source: EventSource, graphs: list[Graph]) -> Graphs:
    return Graphs(source, graphs, graph_parts.short_term(source, graphs))
