"""From weighted kernels and a linear learner to a machine."""

from collections.abc import Callable, Sequence

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.clips.kernel_machine import Machine, Term

CHUNK = 256

Mix = Sequence[tuple[Term, float]]
"""Kernels with their weights."""
Learner = Callable[[Floats, Ints, int], tuple[Floats, Floats]]
"""(clip, feature) inputs, labels and the class count, to (feature, class) weights and offsets."""


def gram_of(mix: Mix) -> Floats:
    total: Floats = np.sum([weight * term.gram for term, weight in mix], axis=0, dtype=np.float64)
    return total


def embed(gram: Floats) -> tuple[Floats, Floats]:
    """Points whose inner products are `gram`, and the matrix that maps a kernel row to its point.

    Neither a warped distance nor a KL divergence is sure to give a positive semi-definite kernel.
    This checks it, and drops every direction that is negative or far fainter than those.
    """
    values, vectors = np.linalg.eigh(gram)
    kept = values >= min(values[-1], max(1e-7 * values[-1], -0.1 * values[0]))
    roots = np.sqrt(np.maximum(values[kept], 1e-12))
    return vectors[:, kept] * roots, vectors[:, kept] / roots


def solve(
    mix: Mix, others: Sequence[Floats], labels: Ints, learner: Learner
) -> tuple[Floats, Floats]:
    """(landmark, class) coefficients and offsets. `labels` are the landmarks', then the others'.

    The others are seen through the landmarks (Nyström), so time and memory are linear in them.
    """
    points, to_point = embed(gram_of(mix))
    blocks = [points]
    for start in range(0, len(others), CHUNK):
        chunk = others[start : start + CHUNK]
        blocks.append(sum(weight * term.rows(chunk) for term, weight in mix) @ to_point)
    weights, offsets = learner(np.vstack(blocks), labels, int(labels.max()) + 1)
    return to_point @ weights, offsets


def assemble(mix: Mix, coefficients: Floats, offsets: Floats) -> Machine:
    weights = []
    for term, weight in mix:
        own = (weight * coefficients).astype(np.float32)
        weights.append(own if term.basis is None else term.basis @ own)
        if term.centre is not None:
            offsets = offsets - term.centre @ weights[-1]
    return Machine(tuple(term.part for term, _ in mix), tuple(weights), offsets)
