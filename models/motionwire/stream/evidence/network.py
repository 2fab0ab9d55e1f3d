"""A small network with two hidden layers, run on one feature vector at a time.

The products are of whole numbers, which is twice as fast, and exact on any processor.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.compiled import hot_step, kernel_step
from motionwire.stream.evidence.lanes import INT_LANES, ROWS, dots, exp

WEIGHT_LEVELS, INPUT_LEVELS = 127, 32_000
MOST_INPUT_SUM = 0.99 * 2**31 / WEIGHT_LEVELS  # within which no sum can overflow

F32, I32 = np.float32, np.int32


class Layer(NamedTuple):
    weights: Ints
    """(output, padded input) in eight bits."""
    units: Floats
    """(input,) what 1 in a column of `weights` is worth."""
    bias: Floats


def rounded(weights: Floats, bias: Floats) -> Layer:
    """From (input, output) `weights`."""
    units = (np.abs(weights).max(axis=1, initial=1e-20) / WEIGHT_LEVELS).astype(F32)
    return Layer(by_output(np.round(weights / units[:, None])), units, bias.astype(F32))


def by_output(levels: Array) -> Ints:
    """(input, output) whole numbers as `Layer.weights`."""
    weights = np.zeros((levels.shape[1], padded(len(levels))), np.int8)
    weights[:, : len(levels)] = levels.T
    return weights


def padded(inputs: int) -> int:
    return math.ceil(inputs / INT_LANES) * INT_LANES


class Network(NamedTuple):
    centre: Floats
    """(feature,)"""
    scale: Floats
    first: Layer
    second: Layer
    last: Layer


LAYERS = Network._fields[2:]


class Activity(NamedTuple):
    inputs: Floats
    """(feature,) standardised."""
    first: Floats
    second: Floats
    logits: Floats
    levels: Ints
    """A layer's inputs as whole numbers."""


def new_activity(network: Network) -> Activity:
    layers = (network.first, network.second, network.last)
    sizes = [len(network.centre), *(len(layer.bias) for layer in layers)]
    inputs, first, second, logits = (np.zeros(size, np.float32) for size in sizes)
    return Activity(inputs, first, second, logits, np.zeros(padded(max(sizes)), np.int16))


@kernel_step
def forward(network: Network, features: Floats, activity: Activity) -> None:
    for at in range(len(features)):
        activity.inputs[at] = (features[at] - network.centre[at]) * network.scale[at]
    _apply(network.first, activity.inputs, F32(-np.inf), activity.levels, activity.first)
    _apply(network.second, activity.first, F32(0), activity.levels, activity.second)
    _apply(network.last, activity.second, F32(0), activity.levels, activity.logits)


@hot_step
def softmax(logits: Floats, head: int, posterior: Floats) -> None:
    own, top, total = logits[head * len(posterior) :], F32(-np.inf), F32(0)
    for at in range(len(posterior)):
        top = max(top, own[at])
    for at in range(len(posterior)):
        posterior[at] = exp(max(own[at] - top, F32(-30)))
        total += posterior[at]
    for at in range(len(posterior)):
        posterior[at] /= total


@hot_step
def _apply(layer: Layer, inputs: Floats, least: np.float32, levels: Ints, out: Floats) -> None:
    """An input under `least` counts as that: with 0, this is a rectifier and then a layer."""
    weights, units = layer.weights, layer.units
    squares = F32(1e-30)
    for at in range(len(units)):
        value = (inputs[at] if inputs[at] > least else least) * units[at]
        squares += value * value
    # The length bounds each value, and √n times the length bounds their sum.
    scale = F32(min(INPUT_LEVELS, MOST_INPUT_SUM / math.sqrt(len(units))) / math.sqrt(squares))
    for at in range(len(units)):
        value = (inputs[at] if inputs[at] > least else least) * units[at]
        levels[at] = I32(np.rint(value * scale))
    last, worth = len(out) - 1, F32(1) / scale
    for a in range(0, len(out), ROWS):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        rows = weights[a], weights[b], weights[c], weights[d]
        out[a], out[b], out[c], out[d] = dots(rows, levels)
    for unit in range(len(out)):
        out[unit] = layer.bias[unit] + worth * out[unit]
