"""Fit the network on a supply of freshly augmented examples.

It has several softmax heads over one body, and a row may have no target for a head. scikit-learn's
network offers neither that nor dropout.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.progress import Progress
from motionwire.stream.evidence.network import Network, rounded
from motionwire.stream.learning.network import descent
from motionwire.stream.learning.network.descent import DROPOUT, Batches, Dense

HIDDEN, WIDER_HIDDEN = (192, 128), (256, 128)
WIDER_FROM = 3000  # updates; a shorter training makes no use of more units
BATCH = 256
PASSES = 2  # over each pool: making an example costs as much as learning from it
DRAWS = 8 * BATCH  # rows of noise; the input noises were chosen with this many
LEARNING_RATE = 3e-3
SAMPLED = 0.5  # see `Batches`; about two rows in five go back, and all of them would gain nothing
MIN_SPREAD = 0.02  # a feature that varies less is not magnified further
NO_TARGET = descent.NO_TARGET

F32 = np.float32
Examples = tuple[Floats, Ints]
"""(row, feature) features and (row, head) targets."""


class _Schedule(NamedTuple):
    updates: int
    learning_rate: float
    input_noise: float


def rows_for(updates: int) -> int:
    """How many examples so many updates use up."""
    return updates * BATCH // PASSES


def fit(
    supply: Iterator[Examples],
    outputs: int,
    updates: int,
    input_noise: float,
    rng: np.random.Generator,
    progress: Progress,
) -> Network:
    """A network with `outputs` logits a head, after `updates` batches from `supply`.

    `input_noise` is in standard deviations of a feature.
    """
    features, targets = first = next(supply)
    centre, scale = features.mean(axis=0), 1 / np.maximum(features.std(axis=0), MIN_SPREAD)
    layers, inputs = [], features.shape[1]
    hidden = WIDER_HIDDEN if updates >= WIDER_FROM else HIDDEN
    for units in (*hidden, targets.shape[1] * outputs):
        weights = rng.standard_normal((inputs, units), F32) / np.sqrt(inputs)
        layers.append(Dense(weights, np.zeros(units)))
        inputs = units
    pools = (_standardised(pool, centre, scale) for pool in chain([first], supply))
    schedule = _Schedule(updates, LEARNING_RATE, input_noise)
    learned = _descend(layers, pools, targets.shape[1], schedule, rng, progress)
    return Network(centre, scale, *(rounded(*layer) for layer in learned))


def refine(
    network: Network,
    examples: Examples,
    updates: int,
    learning_rate: float,
    input_noise: float,
    rng: np.random.Generator,
    progress: Progress,
) -> Network:
    """The network after `updates` more batches, all from these examples."""
    pools = repeat(_standardised(examples, network.centre, network.scale))
    schedule = _Schedule(updates, learning_rate, input_noise)
    learned = _descend(unrounded(network), pools, examples[1].shape[1], schedule, rng, progress)
    return Network(network.centre, network.scale, *(rounded(*layer) for layer in learned))


def unrounded(network: Network) -> list[Dense]:
    layers = network.first, network.second, network.last
    return [Dense((w[:, : len(units)] * units).T, bias) for w, units, bias in layers]


def _standardised(examples: Examples, centre: Floats, scale: Floats) -> Examples:
    inputs = np.subtract(examples[0], centre, dtype=F32)
    inputs *= scale
    return inputs, examples[1].astype(np.int64)


def _descend(
    layers: Sequence[Dense],
    pools: Iterator[Examples],
    heads: int,
    schedule: _Schedule,
    rng: np.random.Generator,
    progress: Progress,
) -> Sequence[Dense]:
    learner, done = descent.new_learner(layers, BATCH, heads), 0
    widths = np.array([len(layers[0].weights), max(len(layer.bias) for layer in layers)])
    noise = F32(schedule.input_noise) * rng.standard_normal(DRAWS * widths[0], F32)
    kept = (rng.random(DRAWS * widths[1], F32) > DROPOUT) / F32(1 - DROPOUT)
    while done < schedule.updates:
        inputs, targets = next(pools)
        order = np.concatenate([rng.permutation(len(inputs)) for _ in range(PASSES)])
        count = min(-(-len(order) // BATCH), schedule.updates - done)
        shares = (done + 1 + np.arange(count)) / schedule.updates
        batches = Batches(
            rows=np.resize(order, (count, BATCH)),
            rates=schedule.learning_rate * np.minimum(shares / 0.05, 1.02 - shares),
            first_update=done + 1,
            noise=noise,
            kept=kept,
            draws=rng.integers(DRAWS - BATCH, size=(count, 2)) * widths,
            sampled=SAMPLED,
        )
        descent.learn(learner, inputs, targets, batches)
        done += count
        progress("learning the evidence", done / schedule.updates)
    return learner.layers
