"""The two papers' own classifiers, with their settings chosen by validation."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from motionwire.arrays import Floats
from motionwire.clips.bds.parts import Nearest, nearest
from motionwire.clips.bds.system import COURSES
from motionwire.clips.graph import decoding, parts
from motionwire.clips.kernel_machine import Machine, Term
from motionwire.clips.learning import learners, solving
from motionwire.clips.learning.examples import Examples, unit
from motionwire.clips.learning.solving import Learner, Mix
from motionwire.clips.learning.validation import clearly_better
from motionwire.clips.settings import MAX_PATH_LENGTH
from motionwire.progress import Progress

SVM_COSTS = (10.0, 1.0)
LOGISTIC_COSTS = (1000.0, 30.0)
"""The default first. The kernels have unit spread, so the same few suit any data."""
MAX_LONG_PATH_WORK = 2e6
"""Landmarks × squared events. Past this, paths of several edges take over a millisecond a clip."""


Key = TypeVar("Key")


class Fit(NamedTuple):
    examples: Examples
    """Those that it learned from, with any mirror images."""
    machine: Machine
    patterns: decoding.Patterns
    stand_in: decoding.StandIn | None
    held_out: Floats
    """(scored clip, class)"""
    chosen: dict[str, Any]


def graph_kernel(examples: Examples, progress: Progress) -> Fit:
    """LGSVM or LGLR (sections 4 and 6.1 of the graph paper)."""
    settings = examples.settings
    progress("finding events", 0.0)
    source, graphs, short = examples.graphs
    progress("choosing the path length", 0.2)
    mixes = _mixes_by_length(examples, short)
    length = best_of(examples, {length: examples.held_out(mix) for length, mix in mixes.items()})
    progress("choosing the cost", 0.4)
    if settings.kind == "lgsvm":
        cost, learner, scores = _by_cost(examples, mixes[length], learners.svm, SVM_COSTS)
    else:
        cost, learner, scores = _by_cost(
            examples,
            mixes[length],
            lambda c: learners.logistic(c, settings.penalty),
            LOGISTIC_COSTS,
        )
    progress("fitting", 0.7)
    coefficients, offsets = examples.solve(mixes[length], learner)
    progress("decoding", 0.9)
    weighted = coefficients * mixes[length][0][1]
    return Fit(
        examples,
        solving.assemble(mixes[length], coefficients, offsets),
        decoding.learn(source, graphs, examples.labels, weighted, length),
        None,
        scores[examples.folds.scored],
        {"path_length": length, "cost": cost}
        | ({"penalty": settings.penalty} if settings.kind == "lglr" else {}),
    )


def attribute_dynamics(examples: Examples, progress: Progress) -> Fit:
    """The nearest system, or an SVM on the systems' kernel with or without the χ² kernel."""
    settings = examples.settings
    progress("learning attributes and their dynamics", 0.0)
    terms = {
        c: examples.dynamics_along(c) for c in ([settings.course] if settings.course else COURSES)
    }
    course = best_of(examples, {c: _nearest_held_out(examples, term) for c, term in terms.items()})
    chosen: dict[str, Any] = {"states": settings.states, "course": course}
    scores = {}
    if settings.classifier != "kernel":
        scores["neighbour"] = _nearest_held_out(examples, terms[course])
    if settings.classifier != "neighbour":
        progress("trying the kernel classifier", 0.4)
        mixes = {w: unit([(terms[course], 1 - w), (examples.frequencies, w)]) for w in (0.0, 0.5)}
        share = best_of(examples, {w: examples.held_out(mix) for w, mix in mixes.items()})
        cost, learner, scores["kernel"] = _by_cost(examples, mixes[share], learners.svm, SVM_COSTS)
    chosen["classifier"] = best_of(examples, scores)
    progress("fitting", 0.7)
    if chosen["classifier"] == "kernel":
        machine = solving.assemble(mixes[share], *examples.solve(mixes[share], learner))
        chosen |= {"cost": cost, "weights": {"dynamics": 1 - share, "frequencies": share}}
    else:
        identity = np.eye(len(examples.classes), dtype=np.float32)
        machine = Machine(
            (Nearest(terms[course].part, examples.labels),), (identity,), 0 * identity[0]
        )
    progress("decoding", 0.9)
    held_out = scores[chosen["classifier"]][examples.folds.scored]
    return Fit(examples, machine, *patterns_beside(examples, held_out), held_out, chosen)


def patterns_beside(
    examples: Examples, held_out: Floats
) -> tuple[decoding.Patterns, decoding.StandIn]:
    """For a model that is not a graph kernel: one fitted to the same clips, and its patterns.

    `held_out` are the model's own (scored clip, class) scores.
    """
    source, graphs, short = examples.graphs
    mix = unit([(short, 1)])
    coefficients, offsets = solving.solve(mix, [], examples.labels, learners.ridge)
    agrees = examples.held_out(mix)[examples.folds.scored].argmax(axis=1) == held_out.argmax(axis=1)
    return (
        decoding.learn(source, graphs, examples.labels, coefficients * mix[0][1], 1),
        decoding.StandIn(
            solving.assemble(mix, coefficients, offsets),
            float(agrees.mean()) if len(agrees) else None,
        ),
    )


def best_of(examples: Examples, scores: dict[Key, Floats]) -> Key:
    """The first key, unless the held-out scores of a later one are clearly better."""
    losses = {key: examples.losses(own) for key, own in scores.items()}
    best = next(iter(losses))
    for key in sorted(losses, key=lambda key: float(losses[key].sum())):
        if clearly_better(losses[key], losses[best]):
            return key
    return best


def _mixes_by_length(examples: Examples, short: Term) -> dict[int, Mix]:
    source, graphs, _ = examples.graphs
    longest = wanted = examples.settings.path_length
    if longest is None:
        work = sum(len(graph.labels) ** 2 for graph in graphs)
        longest = MAX_PATH_LENGTH if work < MAX_LONG_PATH_WORK / MAX_PATH_LENGTH else 1
    mixes = {1: unit([(short, 1)])}
    for length, term in enumerate(
        parts.long_terms(source, graphs, longest) if longest > 1 else (), 2
    ):
        # Equation 1 adds the lengths with equal weights.
        weight = 1 / (short.spread + term.spread)
        mixes[length] = [(short, weight), (term, weight)]
    return {wanted: mixes[wanted]} if wanted else mixes


def _by_cost(
    examples: Examples, mix: Mix, make: Callable[[float], Learner], costs: Sequence[float]
) -> tuple[float, Learner, Floats]:
    costs = [examples.settings.cost] if examples.settings.cost else costs
    scores = {cost: examples.held_out(mix, make(cost)) for cost in costs}
    cost = best_of(examples, scores)
    return cost, make(cost), scores[cost]


def _nearest_held_out(examples: Examples, term: Term) -> Floats:
    folds, labels = examples.folds.of_clip, examples.labels
    return np.array(
        [
            nearest(row[folds != fold], labels[folds != fold], len(examples.classes))
            for row, fold in zip(term.gram, folds, strict=True)
        ]
    )
