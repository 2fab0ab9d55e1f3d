"""A small network with two hidden layers, run on one feature vector at a time.

The sums are in a fixed order, so a result does not depend on how frames were batched.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import kernel_step, lean_kernel


class Layer(NamedTuple):
    weights: Ints
    """(input, output) in eight bits: fetching them costs more than multiplying by them."""
    units: Floats
    """(input,) what 1 in a row of `weights` is worth."""
    bias: Floats


def rounded(weights: Floats, bias: Floats) -> Layer:
    units = (np.abs(weights).max(axis=1, initial=1e-20) / 127).astype(np.float32)
    return Layer(np.round(weights / units[:, None]).astype(np.int8), units, bias.astype(np.float32))


class Network(NamedTuple):
    centre: Floats
    """(feature,)"""
    scale: Floats
    first: Layer
    second: Layer
    last: Layer


class Activity(NamedTuple):
    inputs: Floats
    """(feature,) standardised."""
    first: Floats
    second: Floats
    logits: Floats
    active: Ints


def new_activity(network: Network) -> Activity:
    layers = (network.first, network.second, network.last)
    sizes = [len(network.centre), *(len(layer.bias) for layer in layers)]
    inputs, first, second, logits = (np.zeros(size, np.float32) for size in sizes)
    return Activity(inputs, first, second, logits, np.zeros(max(sizes), np.int64))


@lean_kernel
def forward(network: Network, features: Floats, activity: Activity) -> None:
    for at in range(len(features)):
        activity.inputs[at] = (features[at] - network.centre[at]) * network.scale[at]
    _apply(network.first, activity.inputs, -np.inf, activity.active, activity.first)
    _apply(network.second, activity.first, 0.0, activity.active, activity.second)
    _apply(network.last, activity.second, 0.0, activity.active, activity.logits)


@kernel_step
def softmax(logits: Floats, head: int, posterior: Floats) -> None:
    first, top, total = head * len(posterior), np.float32(-np.inf), np.float32(0)
    for at in range(len(posterior)):
        top = max(top, logits[first + at])
    for at in range(len(posterior)):
        posterior[at] = math.exp(max(logits[first + at] - top, np.float32(-30)))
        total += posterior[at]
    for at in range(len(posterior)):
        posterior[at] /= total


@kernel_step
def _apply(layer: Layer, inputs: Floats, above: float, active: Ints, out: Floats) -> None:
    """Multiply the inputs that exceed `above`: with 0 that is a rectifier, at half the cost."""
    count = 0
    for at in range(len(inputs)):
        active[count] = at
        count += inputs[at] > above
    for unit in range(len(out)):
        out[unit] = layer.bias[unit]
    weights, units, real = layer.weights, layer.units, np.float32
    for at in range(0, count - 3, 4):  # four rows to each pass over `out`
        a, b, c, d = active[at], active[at + 1], active[at + 2], active[at + 3]
        xa, xb = inputs[a] * units[a], inputs[b] * units[b]
        xc, xd = inputs[c] * units[c], inputs[d] * units[d]
        wa, wb, wc, wd = weights[a], weights[b], weights[c], weights[d]
        for unit in range(len(out)):
            two = xa * real(wa[unit]) + xb * real(wb[unit])
            out[unit] += two + xc * real(wc[unit]) + xd * real(wd[unit])
    for at in range(count - count % 4, count):
        value, row = inputs[active[at]] * units[active[at]], weights[active[at]]
        for unit in range(len(out)):
            out[unit] += value * real(row[unit])
