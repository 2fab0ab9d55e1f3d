"""AdamW on a network's cross-entropy. It is compiled, so that other threads work meanwhile.

Most rows of a batch are soon got right, and add little to the gradient. So only a sample goes back
through the network, in which a row's probability rises with its error, and its weight falls.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import kernel_step, lean_kernel
from motionwire.products import multiply
from motionwire.stream.evidence.network import softmax

WEIGHT_DECAY = 0.05
DROPOUT = 0.15
LEAST_MISS = 1e-6  # so that a batch with no target still has a sample
NO_TARGET = -1

F32 = np.float32


class Dense(NamedTuple):
    weights: Floats
    bias: Floats


class Learner(NamedTuple):
    layers: tuple[Dense, ...]
    slopes: tuple[Dense, ...]
    flat: Floats
    """(4, parameter) the values of `layers`, those of `slopes`, and Adam's two moments."""
    activations: tuple[Floats, ...]
    """(row, unit) of a batch, from the inputs to the logits."""
    errors: tuple[Floats, ...]
    """The loss's gradient at each of those."""
    targets: Ints
    """(row, head) of a batch."""
    misses: Floats
    """(row,) the probability that its heads gave to other outputs than their targets, summed."""


class Batches(NamedTuple):
    """Fresh noise would cost as much as the products, so batches take slices of one draw."""

    rows: Ints
    """(batch, row) of the pool."""
    rates: Floats
    """(batch,) the learning rate."""
    first_update: int
    """Counted from 1."""
    noise: Floats
    """To add to a batch's inputs, row after row."""
    kept: Floats
    """Dropout's factors for its hidden units, likewise."""
    draws: Ints
    """(batch, 2) where its slices of `noise` and of `kept` begin."""
    sampled: float
    """The probability that a row with the batch's mean error goes back through the network."""


def new_learner(start: Sequence[Dense], rows: int, heads: int) -> Learner:
    sizes = [len(start[0].weights), *(len(layer.bias) for layer in start)]
    flat = np.zeros((4, sum((a + 1) * b for a, b in pairwise(sizes))), F32)
    layers, slopes = _layers(flat[0], sizes), _layers(flat[1], sizes)
    for layer, given in zip(layers, start, strict=True):
        layer.weights[:], layer.bias[:] = given
    activations, errors = (tuple(np.zeros((rows, size), F32) for size in sizes) for _ in range(2))
    targets, misses = np.zeros((rows, heads), np.int64), np.zeros(rows, F32)
    return Learner(layers, slopes, flat, activations, errors, targets, misses)


def _layers(flat: Floats, sizes: list[int]) -> tuple[Dense, ...]:
    layers = []
    for inputs, outputs in pairwise(sizes):
        block, flat = flat[: (inputs + 1) * outputs], flat[(inputs + 1) * outputs :]
        layers.append(Dense(block[:-outputs].reshape(inputs, outputs), block[-outputs:]))
    return tuple(layers)


@lean_kernel
def learn(learner: Learner, inputs: Floats, targets: Ints, batches: Batches) -> None:
    """Update once for each batch of a pool's (row, input) `inputs` and (row, head) `targets`.

    `learner.slopes` is left with the last estimate of the gradient of the heads' summed loss,
    averaged over rows.
    """
    for batch in range(len(batches.rows)):
        rows, first = batches.rows[batch], batches.draws[batch, 0]
        for at in range(len(rows)):
            given, noise = inputs[rows[at]], batches.noise[first + at * inputs.shape[1] :]
            noisy = learner.activations[0][at]
            for unit in range(len(noisy)):
                noisy[unit] = given[unit] + noise[unit]
            for head in range(targets.shape[1]):
                learner.targets[at, head] = targets[rows[at], head]
        _forward(learner, batches.kept[batches.draws[batch, 1] :])
        _cross_entropy(learner)
        _backward(learner, _sample(learner, batches.sampled))
        _adam(learner.flat, batches.rates[batch], batches.first_update + batch)


@kernel_step
def _forward(learner: Learner, kept: Floats) -> None:
    for depth in range(len(learner.layers)):
        layer, out = learner.layers[depth], learner.activations[depth + 1]
        multiply(learner.activations[depth], layer.weights, out)
        for row in range(len(out)):
            units, factors = out[row], kept[row * out.shape[1] :]
            for unit in range(len(units)):
                units[unit] += layer.bias[unit]
            if depth + 1 < len(learner.layers):
                for unit in range(len(units)):
                    units[unit] = units[unit] * factors[unit] if units[unit] > 0 else F32(0)


@kernel_step
def _cross_entropy(learner: Learner) -> None:
    """Fill `misses`, and the last of `errors` with each row's own gradient."""
    logits, targets, errors = learner.activations[-1], learner.targets, learner.errors[-1]
    outputs = logits.shape[1] // targets.shape[1]
    for row in range(len(targets)):
        learner.misses[row] = LEAST_MISS
        for head in range(targets.shape[1]):
            error, target = errors[row, head * outputs : (head + 1) * outputs], targets[row, head]
            if target == NO_TARGET:
                for at in range(outputs):
                    error[at] = 0
            else:
                softmax(logits[row], head, error)
                error[target] -= 1
                learner.misses[row] -= error[target]


@kernel_step
def _sample(learner: Learner, sampled: float) -> int:
    """Move a sample of the rows to the front, and return its size. The rows come in random order,
    so a running sum of their probabilities chooses as well as a draw for each."""
    misses, errors, total = learner.misses, learner.errors[-1], 0.0
    for miss in misses:
        total += miss
    size, due = 0, 0.5
    for row in range(len(misses)):
        probability = min(1.0, sampled * misses[row] * len(misses) / total)
        due += probability
        if due >= 1:
            weight = F32(1 / (probability * len(misses)))
            _copy(errors[row], weight, errors[size])
            for depth in range(len(learner.layers)):
                _copy(learner.activations[depth][row], F32(1), learner.activations[depth][size])
            size, due = size + 1, due - 1
    return size


@kernel_step
def _copy(values: Floats, factor: np.float32, out: Floats) -> None:
    for at in range(len(values)):
        out[at] = factor * values[at]


@kernel_step
def _backward(learner: Learner, rows: int) -> None:
    """Fill `slopes` from the first so many rows."""
    for depth in range(len(learner.layers) - 1, -1, -1):
        inputs, error = learner.activations[depth][:rows], learner.errors[depth + 1][:rows]
        slope, below = learner.slopes[depth], learner.errors[depth][:rows]
        multiply(inputs.T, error, slope.weights)
        for unit in range(len(slope.bias)):
            slope.bias[unit] = 0
        for row in range(rows):
            for unit in range(len(slope.bias)):
                slope.bias[unit] += error[row, unit]
        if depth:
            multiply(error, learner.layers[depth].weights.T, below)
            for row in range(rows):
                units, active = below[row], inputs[row]
                for unit in range(len(units)):
                    units[unit] = units[unit] / F32(1 - DROPOUT) if active[unit] > 0 else F32(0)


@kernel_step
def _adam(flat: Floats, rate: float, update: int) -> None:
    values, gradient, mean, square = flat[0], flat[1], flat[2], flat[3]
    size = F32(rate * math.sqrt(1 - 0.99**update) / (1 - 0.9**update))
    decay = F32(1 - rate * WEIGHT_DECAY)
    for at in range(len(values)):
        slope = gradient[at] + F32(1e-15)  # an idle unit's moments must not turn subnormal
        mean[at] = F32(0.9) * mean[at] + F32(0.1) * slope
        square[at] = F32(0.99) * square[at] + F32(0.01) * slope * slope
        values[at] = decay * values[at] - size * mean[at] / (math.sqrt(square[at]) + F32(1e-8))
