"""Decoding (section 5): the paths that weigh most for each class, and where a clip has them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.clips.graph.events import EventSource
from motionwire.clips.graph.intervals import RELATIONS, Graph
from motionwire.clips.graph.kernel import norms
from motionwire.clips.graph.parts import SINGLES_SCALE
from motionwire.clips.graph.paths import Path, extensions, locate
from motionwire.clips.kernel_machine import Machine
from motionwire.clips.results import Mark, Pattern, Step

MIN_SUPPORT = 0.4
"""The paper's λ, but of one class's clips: among a hundred classes, 5% of all would be five."""
CONTRAST = 0.3
MAX_FRONTIER = 600
"""Paths that are extended at each length. Past this, each class extends its heaviest."""
KEPT = 40
"""Patterns a class."""
_LINKS = (
    "and later",
    "then",
    "overlapping",
    "during which",
    "starting together with",
    "ending together with",
    "at the same time as",
)


class Decoded(NamedTuple):
    path: Path
    weight: float
    support: float
    elsewhere: float


@dataclass(frozen=True)
class StandIn:
    """The graph classifier whose patterns describe the classes of a model of another kind."""

    machine: Machine
    agreement: float | None
    """The share of held-out clips for which it chose the model's class. None if there were none."""


@dataclass(frozen=True)
class Patterns:
    """Each class's `KEPT` heaviest paths, in rows of one class after another."""

    source: EventSource
    owners: Ints
    paths: Ints
    """(pattern, place), padded with -1."""
    figures: Floats
    """(pattern, 3) weight, support, and support elsewhere."""
    spans: Floats
    """(pattern, event, 2) in a typical clip."""

    def of_class(self, label: int, top: int) -> list[Pattern]:
        patterns = []
        for row in np.flatnonzero(self.owners == label)[:top]:
            steps = self._steps(self._path(row), self.spans[row])
            weight, support, elsewhere = self.figures[row].tolist()
            patterns.append(Pattern(in_words(steps), weight, support, elsewhere, steps))
        return patterns

    def marks(self, signals: Floats, edges: Floats, label: int, top: int) -> list[Mark]:
        """The class's heaviest patterns that are in the clip.

        `edges` are where the clip's own frames start and the last ends, as shares of its length.
        """
        return list(islice(self._marks(self.source.graph(signals), edges, label), top))

    def _marks(self, graph: Graph, edges: Floats, label: int) -> Iterator[Mark]:
        for row in np.flatnonzero(self.owners == label):
            path = self._path(row)
            if (nodes := locate(graph, path)) is not None:
                starts, ends = np.interp(graph.spans[nodes], edges, np.arange(len(edges))).T
                spans = np.column_stack([np.floor(starts + 1e-6), np.ceil(ends - 1e-6)]).astype(int)
                steps = self._steps(path, spans)
                channels = dict.fromkeys(
                    c for event in path[::2] for c in self.source.channels[event]
                )
                weight = float(self.figures[row, 0])
                yield Mark(
                    in_words(steps), weight, int(spans.min()), int(spans.max()), [*channels], steps
                )

    def _path(self, row: int | np.integer) -> Path:
        return tuple(item for item in self.paths[row].tolist() if item >= 0)

    def _steps(self, path: Path, spans: Floats | Ints) -> list[Step]:
        relations = [None, *(RELATIONS[relation] for relation in path[1::2])]
        return [
            Step(self.source.words[event], relation, *span)
            for event, relation, span in zip(path[::2], relations, spans.tolist(), strict=False)
        ]


def in_words(steps: Sequence[Step]) -> str:
    return ", ".join(
        f"{_LINKS[RELATIONS.index(s.relation)]} {s.event}" if s.relation else s.event for s in steps
    )


def decode(
    graphs: Sequence[Graph], labels: Ints, coefficients: Floats, label_count: int, longest: int
) -> list[list[Decoded]]:
    """For each class, its frequent paths from the heaviest down, at most 10 × `KEPT` a length.

    `coefficients` is (graph, class): the α y of equation 8. A path is only as frequent as its
    beginning, so the search extends frequent paths by one edge at a time.
    """
    members = np.eye(coefficients.shape[1], dtype=np.float32)[labels]
    sizes = members.sum(axis=0)
    divisors = np.array([norms(graph, longest) for graph in graphs])
    divisors[:, 0] /= SINGLES_SCALE
    found: list[list[Decoded]] = [[] for _ in sizes]
    frontier: list[Path] = [()]
    for length in range(longest + 1):
        level: list[list[Decoded]] = [[] for _ in sizes]
        scaled = (coefficients / divisors[:, length, None]).astype(np.float32)
        for paths, counts in extensions(graphs, frontier, label_count):
            weights, showing = counts @ scaled, (counts > 0).astype(np.float32) @ members
            elsewhere = (showing.sum(axis=1, keepdims=True) - showing) / (len(graphs) - sizes)
            support = showing / sizes
            frequent = support >= MIN_SUPPORT
            for label in np.flatnonzero(frequent.any(axis=0)):
                rows = np.flatnonzero(frequent[:, label])
                for row in rows[np.argsort(-weights[rows, label])[: KEPT // 4 if length else None]]:
                    figures = (float(f[row, label]) for f in (weights, support, elsewhere))
                    level[label].append(Decoded(paths[row], *figures))
        for own, everything in zip(level, found, strict=True):
            own.sort(key=lambda decoded: -decoded.weight)
            everything += own[: 10 * KEPT]
        ranked = sorted((rank, d.path) for own in level for rank, d in enumerate(own))
        frontier = list(dict.fromkeys(path for _, path in ranked))[:MAX_FRONTIER]
    return [sorted(own, key=lambda decoded: -decoded.weight) for own in found]


def learn(
    source: EventSource, graphs: Sequence[Graph], labels: Ints, coefficients: Floats, longest: int
) -> Patterns:
    decoded = decode(graphs, labels, coefficients, len(source.words), longest)
    kept = [(label, one) for label, own in enumerate(decoded) for one in _most_telling(own)]
    paths = np.full((len(kept), 2 * longest + 1), -1)
    spans = np.zeros((len(kept), longest + 1, 2))
    for row, (label, one) in enumerate(kept):
        typical = _typical_spans(compress(graphs, labels == label), one.path)
        paths[row, : len(one.path)], spans[row, : len(typical)] = one.path, typical
    owners = np.array([label for label, _ in kept], np.int64)
    figures = np.array([one[1:] for _, one in kept]).reshape(-1, 3)
    return Patterns(source, owners, paths, figures, spans)


def _most_telling(decoded: list[Decoded]) -> list[Decoded]:
    """Paths that speak for the class: if it has any, chains that are clearly commoner in it."""
    telling = [one for one in decoded if one.weight > 0 and one.support > one.elsewhere]
    clear = [one for one in telling if len(one.path) > 1 and one.support - one.elsewhere > CONTRAST]
    return (clear or telling)[:KEPT]


def _typical_spans(graphs: Iterator[Graph], path: Path) -> Floats:
    """One real occurrence, the nearest to the median: a mean might break the path's relations."""
    found = (graph.spans[nodes] for graph in graphs if (nodes := locate(graph, path)) is not None)
    spans = np.array(list(islice(found, 7)))
    typical: Floats = spans[np.abs(spans - np.median(spans, axis=0)).sum(axis=(1, 2)).argmin()]
    return typical
