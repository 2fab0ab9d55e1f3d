"""Estimates of the transitions between primitives (section 2) and between actions (equation 13)."""

from itertools import pairwise

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.learning.corpus import IGNORED, Corpus

ANY_ORDER = (
    0.25  # people record in a fixed order and then act in any, so this share is spread evenly
)
ANY_ORDER_IN_A_SET = 0.03  # a repetition is nearly always followed by another of its kind
UNSEEN_BACKGROUND = 1e-2  # of another action's share, where training shows no background


def sparse(counts: Floats, penalty: float) -> Floats:
    """Equation 7: the MAP θ under a negative Dirichlet prior, from (from, to) `counts` ξ."""
    return _rows(np.maximum(counts - penalty, 0))


def blockwise(counts: Floats, stages: Ints, penalty: float) -> Floats:
    """Equation 12: the MAP θ under the ordered prior on `stages`, which is g of equation 8."""
    member = (stages[:, None] == np.unique(stages)).astype(float)
    between = member.T @ counts @ member
    stage_moves = _rows(np.maximum(between - penalty * out_of_order(np.unique(stages)), 0))
    # A primitive that was never seen to reach a stage enters it as the rest of its own stage does.
    counts = counts + 1e-12 * (member @ member.T @ counts + 1e-12)
    moves: Floats = (member @ stage_moves @ member.T) * counts / (counts @ member @ member.T)
    return moves


def out_of_order(stages: Ints) -> Mask:
    """(from, to): where equation 10 charges α, which is neither staying nor moving on by one."""
    ahead = stages[None, :] - stages[:, None]
    charged: Mask = (ahead != 0) & (ahead != 1)
    return charged


def _rows(weights: Floats) -> Floats:
    """Each row as probabilities. An empty row stays where it is."""
    weights = weights + np.diag(weights.sum(axis=1) == 0)
    rows: Floats = weights / weights.sum(axis=1, keepdims=True)
    return rows


def switches(corpus: Corpus, any_order: float = ANY_ORDER) -> Floats:
    """a of equation 13. An action may follow itself only if training shows it doing so."""
    counts = np.zeros((corpus.actions, corpus.actions))
    for take in corpus.takes:
        for one, other in pairwise(take.spans[take.spans[:, 0] != IGNORED].tolist()):
            if one[0] != other[0] or one[2] == other[1]:
                counts[one[0], other[0]] += 1
    counts[BACKGROUND, BACKGROUND] = 0
    allowed = 1 - np.diag(np.diag(counts) == 0).astype(float)
    if not len(corpus.durations()[BACKGROUND]):
        allowed[:, BACKGROUND] *= UNSEEN_BACKGROUND
    even = _rows(allowed)
    mixed: Floats = (1 - any_order) * _rows(counts + even) + any_order * even
    return mixed
