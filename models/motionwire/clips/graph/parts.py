"""The graph kernel as parts of a kernel machine.

Paths of up to one edge are few enough to count one by one, so their weights can be explicit and a
verdict needs no training graph. Longer paths are compared implicitly, as in the paper.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.clips.graph.events import EventSource
from motionwire.clips.graph.intervals import RELATIONS, Graph
from motionwire.clips.graph.kernel import common_paths, norms
from motionwire.clips.kernel_machine import Term
from motionwire.compiled import kernel

MAX_SHORT_PATHS = 50_000
"""The weights are this many for each class at most. The rarest paths are the ones left out."""
SINGLES_SCALE = 0.5
"""Of the counts of single events, which alone say nothing of order."""
_RELATION_COUNT = len(RELATIONS)


@dataclass(frozen=True)
class ShortPaths:
    source: EventSource
    codes: Ints
    """The paths that have a feature, in rising order, as `short_paths` numbers them."""

    def features(self, signals: Floats) -> Floats:
        return self.counts(self.source.graph(signals))

    def counts(self, graph: Graph) -> Floats:
        """x̄ of equation 5, for lengths 0 and 1."""
        codes, counts = short_paths(graph.labels, graph.relations, len(self.source.words))
        features = np.zeros(len(self.codes) + 1, np.float32)
        features[self._places.take(codes)] = counts
        return features[:-1]

    @cached_property
    def _places(self) -> Ints:
        """Each code's feature, or -1."""
        places = np.full(_code_count(len(self.source.words)), -1, np.int32)
        places[self.codes] = np.arange(len(self.codes))
        return places


@dataclass(frozen=True)
class LongPaths:
    """The sum of equation 5 over the lengths from 2 up, against each landmark."""

    source: EventSource
    sizes: Ints
    labels: Ints
    relations: Ints
    """The landmarks' arrays, end to end."""
    divisors: Floats
    """(landmark, length)"""

    def features(self, signals: Floats) -> Floats:
        return np.asarray(self.by_length(self.source.graph(signals))[:, 2:].sum(axis=1), np.float32)

    def by_length(self, graph: Graph, first: int | None = None) -> Floats:
        """(landmark, length) values of equation 5, against the `first` landmarks or all."""
        longest = self.divisors.shape[1] - 1
        common = _against_all(
            graph.labels, graph.relations, self.sizes[:first], self.labels, self.relations, longest
        )
        normalised: Floats = common / (self.divisors[:first] * norms(graph, longest))
        return normalised


def short_term(source: EventSource, graphs: Sequence[Graph]) -> Term:
    support = np.zeros(_code_count(len(source.words)), np.int32)
    for graph in graphs:
        support[short_paths(graph.labels, graph.relations, len(source.words))[0]] += 1
    seen = np.flatnonzero(support)
    kept = seen[np.argsort(-support[seen], kind="stable")[:MAX_SHORT_PATHS]]
    part = ShortPaths(source, np.sort(kept))
    features = np.array([part.counts(graph) for graph in graphs])
    return Term(part, features @ features.T, features.T)


def long_terms(source: EventSource, graphs: Sequence[Graph], longest: int) -> list[Term]:
    """The terms for paths of 2 edges, of 2 to 3, and so on to `longest`."""
    part = LongPaths(
        source,
        np.array([len(graph.labels) for graph in graphs]),
        np.concatenate([graph.labels for graph in graphs]),
        np.concatenate([graph.relations.ravel() for graph in graphs]),
        np.array([norms(graph, longest) for graph in graphs]),
    )
    grams = np.zeros((len(graphs), len(graphs), longest - 1), np.float32)
    for row, graph in enumerate(graphs):
        sums = part.by_length(graph, row + 1)[:, 2:].cumsum(axis=1)
        grams[row, : row + 1] = grams[: row + 1, row] = sums
    return [
        Term(replace(part, divisors=part.divisors[:, : length + 1].copy()), grams[:, :, length - 2])
        for length in range(2, longest + 1)
    ]


def _code_count(label_count: int) -> int:
    return label_count + label_count * _RELATION_COUNT * label_count


@kernel
def short_paths(labels: Ints, relations: Ints, label_count: int) -> tuple[Ints, Floats]:
    """The code and the normalised count of each distinct path of no edge or one.

    A single event's code is its label. The pairs follow, by first label, relation and second label.
    """
    size = len(labels)
    codes = np.empty(size * (size + 1) // 2, np.int64)
    counts = np.empty(len(codes), np.float32)
    repeats = np.zeros(label_count, np.int64)
    for label in labels:
        repeats[label] += 1
    present = np.flatnonzero(repeats)
    singles = found = len(present)
    codes[:singles], counts[:singles] = present, repeats[present]
    tally = np.zeros(_RELATION_COUNT * label_count, np.float32)
    for label in present:
        before = found
        for node in range(size):
            for other in range(node + 1, size if labels[node] == label else 0):
                rest = relations[node, other] * label_count + labels[other]
                codes[found] = rest
                found += tally[rest] == 0
                tally[rest] += 1
        for place in range(before, found):
            counts[place], tally[codes[place]] = tally[codes[place]], 0
            codes[place] += label_count + label * len(tally)
    counts[:singles] *= SINGLES_SCALE / np.sqrt((counts[:singles] ** 2).sum())
    counts[singles:found] /= np.sqrt((counts[singles:found] ** 2).sum())
    return codes[:found], counts[:found]


@kernel
def _against_all(
    labels: Ints, relations: Ints, sizes: Ints, all_labels: Ints, all_relations: Ints, longest: int
) -> Floats:
    common = np.empty((len(sizes), longest + 1))
    nodes = edges = 0
    for landmark, size in enumerate(sizes):
        other = all_relations[edges : edges + size * size].reshape(size, size)
        common[landmark] = common_paths(
            labels, relations, all_labels[nodes : nodes + size], other, longest
        )
        nodes, edges = nodes + size, edges + size * size
    return common
