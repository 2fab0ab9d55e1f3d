"""Fit the network by AdamW on an endless supply of freshly augmented examples.

It has several softmax heads over one body, and a row may have no target for a head. scikit-learn's
network offers neither that nor dropout.
"""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import lean_kernel
from motionwire.progress import Progress
from motionwire.stream.evidence.network import Network, rounded

HIDDEN = (256, 128)
BATCH = 256
PASSES = 2  # over each pool: making an example costs more than learning from it
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05
DROPOUT = 0.15
MIN_SPREAD = 0.02  # a feature that varies less is not magnified further
NO_TARGET = -1

F32 = np.float32
Examples = tuple[Floats, Ints]
"""(row, feature) features and (row, head) targets."""


class Dense(NamedTuple):
    weights: Floats
    bias: Floats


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
    features, targets = next(supply)
    centre, scale = features.mean(axis=0), 1 / np.maximum(features.std(axis=0), MIN_SPREAD)
    sizes = [features.shape[1], *HIDDEN, targets.shape[1] * outputs]
    values, gradient, mean, square = np.zeros(
        (4, sum((a + 1) * b for a, b in pairwise(sizes))), F32
    )
    layers, slopes = _layers(values, sizes), _layers(gradient, sizes)
    for layer in layers:
        layer.weights[:] = rng.standard_normal(layer.weights.shape) / np.sqrt(len(layer.weights))
    # Drawing fresh noise would cost as much as the products, so batches take slices of one draw.
    noise = input_noise * rng.standard_normal((8 * BATCH, sizes[0]), F32)
    kept = (rng.random((8 * BATCH, max(HIDDEN))) > DROPOUT).astype(F32) / F32(1 - DROPOUT)
    batches = _batches(chain([(features, targets)], supply), rng)
    for update, (rows, wanted) in zip(range(updates), batches, strict=False):
        a, b = rng.integers(7 * BATCH, size=2)
        inputs = (rows - centre) * scale + noise[a : a + len(rows)]
        backpropagate(layers, inputs, wanted, kept[b : b + len(rows)], slopes)
        done = (update + 1) / updates
        rate = LEARNING_RATE * min(done / 0.05, 1.02 - done)
        _adam(values, gradient, mean, square, rate, update + 1)
        if update % 50 == 0:
            progress("learning the evidence", done)
    return Network(centre, scale, *(rounded(*layer) for layer in layers))


def _layers(flat: Floats, sizes: list[int]) -> list[Dense]:
    layers = []
    for inputs, outputs in pairwise(sizes):
        block, flat = flat[: (inputs + 1) * outputs], flat[(inputs + 1) * outputs :]
        layers.append(Dense(block[:-outputs].reshape(inputs, outputs), block[-outputs:]))
    return layers


def _batches(supply: Iterator[Examples], rng: np.random.Generator) -> Iterator[Examples]:
    for features, targets in supply:
        order = np.concatenate([rng.permutation(len(features)) for _ in range(PASSES)])
        for rows in np.array_split(order, -(-len(order) // BATCH)):
            yield features[rows], targets[rows]


def backpropagate(
    layers: list[Dense], inputs: Floats, targets: Ints, kept: Floats, slopes: list[Dense]
) -> None:
    """Write into `slopes` the gradient of the heads' summed cross-entropy, averaged over rows."""
    activations, gates = [inputs], []
    for layer in layers[:-1]:
        hidden = activations[-1] @ layer.weights + layer.bias
        gates.append((hidden > 0) * kept[:, : hidden.shape[1]])
        activations.append(hidden * gates[-1])
    logits = (activations[-1] @ layers[-1].weights + layers[-1].bias).reshape(*targets.shape, -1)
    error = np.exp(logits - logits.max(axis=2, keepdims=True))
    error /= error.sum(axis=2, keepdims=True)
    error[np.arange(len(targets))[:, None], np.arange(targets.shape[1]), targets] -= 1
    error[targets == NO_TARGET] = 0
    error = error.reshape(len(targets), -1) / len(targets)
    for depth in reversed(range(len(layers))):
        np.matmul(activations[depth].T, error, out=slopes[depth].weights)
        error.sum(axis=0, out=slopes[depth].bias)
        if depth:
            error = (error @ layers[depth].weights.T) * gates[depth - 1]


@lean_kernel
def _adam(
    values: Floats, gradient: Floats, mean: Floats, square: Floats, rate: float, update: int
) -> None:
    step = F32(rate * np.sqrt(1 - 0.99**update) / (1 - 0.9**update))
    decay = F32(1 - rate * WEIGHT_DECAY)
    for at in range(len(values)):
        slope = gradient[at] + F32(1e-15)  # an idle unit's moments must not turn subnormal
        mean[at] = F32(0.9) * mean[at] + F32(0.1) * slope
        square[at] = F32(0.99) * square[at] + F32(0.01) * slope * slope
        values[at] = decay * values[at] - step * mean[at] / (np.sqrt(square[at]) + F32(1e-8))
