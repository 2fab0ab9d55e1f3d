"""AdamW on a network's cross-entropy. It is compiled, so that other threads work meanwhile."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import kernel_step, lean_kernel
from motionwire.products import multiply

WEIGHT_DECAY = 0.05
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


def new_learner(start: Sequence[Dense], rows: int, heads: int) -> Learner:
    sizes = [len(start[0].weights), *(len(layer.bias) for layer in start)]
    flat = np.zeros((4, sum((a + 1) * b for a, b in pairwise(sizes))), F32)
    layers, slopes = _layers(flat[0], sizes), _layers(flat[1], sizes)
    for layer, given in zip(layers, start, strict=True):
        layer.weights[:], layer.bias[:] = given
    activations, errors = (tuple(np.zeros((rows, size), F32) for size in sizes) for _ in range(2))
    return Learner(layers, slopes, flat, activations, errors, np.zeros((rows, heads), np.int64))


def _layers(flat: Floats, sizes: list[int]) -> tuple[Dense, ...]:
    layers = []
    for inputs, outputs in pairwise(sizes):
        block, flat = flat[: (inputs + 1) * outputs], flat[(inputs + 1) * outputs :]
        layers.append(Dense(block[:-outputs].reshape(inputs, outputs), block[-outputs:]))
    return tuple(layers)


@lean_kernel
def learn(learner: Learner, inputs: Floats, targets: Ints, batches: Batches) -> None:
    """Update once for each batch of a pool's (row, input) `inputs` and (row, head) `targets`.

    `learner.slopes` is left with the last gradient of the heads' summed loss, averaged over rows.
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
        kept = batches.kept[batches.draws[batch, 1] :]
        _forward(learner, kept)
        _cross_entropy(learner.activations[-1], learner.targets, learner.errors[-1])
        _backward(learner, kept)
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
def _cross_entropy(logits: Floats, targets: Ints, errors: Floats) -> None:
    rows, outputs = len(targets), logits.shape[1] // targets.shape[1]
    for row in range(rows):
        for head in range(targets.shape[1]):
            own = logits[row, head * outputs : (head + 1) * outputs]
            error = errors[row, head * outputs : (head + 1) * outputs]
            top, total, target = F32(-np.inf), F32(0), targets[row, head]
            for at in range(outputs):
                top = max(top, own[at])
            for at in range(outputs):
                error[at] = math.exp(max(own[at] - top, F32(-30)))
                total += error[at]
            share = F32(0 if target == NO_TARGET else 1 / rows)
            for at in range(outputs):
                error[at] = share * (error[at] / total - F32(at == target))


@kernel_step
def _backward(learner: Learner, kept: Floats) -> None:
    for depth in range(len(learner.layers) - 1, -1, -1):
        error, slope, below = (
            learner.errors[depth + 1],
            learner.slopes[depth],
            learner.errors[depth],
        )
        multiply(learner.activations[depth].T, error, slope.weights)
        for unit in range(len(slope.bias)):
            slope.bias[unit] = 0
        for row in range(len(error)):
            for unit in range(len(slope.bias)):
                slope.bias[unit] += error[row, unit]
        if depth:
            multiply(error, learner.layers[depth].weights.T, below)
            for row in range(len(below)):
                units, factors, active = (
                    below[row],
                    kept[row * below.shape[1] :],
                    learner.activations[depth][row],
                )
                for unit in range(len(units)):
                    units[unit] = units[unit] * factors[unit] if active[unit] > 0 else F32(0)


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
