"""Random convolutions, in the manner of ROCKET (Dempster, Petitjean and Webb, 2020).

Each filter is a random mix of a few signals, convolved with random taps at one dilation. Its
response is pooled over time into a few numbers. Filters are the innermost axis, so that each step
runs on whole vectors.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import kernel
from motionwire.signals.resampling import resample

TAPS = 9
FILTERS = 512
DILATIONS = 5
POOLS = 3
STEPS = 64
"""Of a clip that is stretched to a fixed length."""
TYPICAL_STEPS = 256
"""Clips that keep their pace are thinned until their median is this long."""
MAX_STEPS = 2048


@dataclass(frozen=True)
class Convolutions:
    pace: float | None
    """Steps a frame, which keeps a motion's rhythm. None stretches it, which keeps its shape."""
    mixing: Floats
    """(signal, filter)"""
    dilations: Ints
    taps: Floats
    """(dilation, tap, filter)"""
    biases: Floats
    """(dilation, filter)"""

    def features(self, signals: Floats) -> Floats:
        """For each dilation and filter: how often the response is above its bias, how far, when."""
        return _pooled(self.mixed(signals), self.dilations, self.taps, self.biases).ravel()

    def mixed(self, signals: Floats) -> Floats:
        steps = min(MAX_STEPS, max(3, round(self.pace * len(signals)))) if self.pace else STEPS
        return resample(signals, steps) @ self.mixing


def draw(examples: Sequence[Floats], rng: np.random.Generator, *, keep_pace: bool) -> Convolutions:
    """Random filters, each with a bias at a random quantile of its response to the examples."""
    count, median = examples[0].shape[1], float(np.median([len(e) for e in examples]))
    pace = min(1.0, TYPICAL_STEPS / median) if keep_pace else None
    mixed = np.minimum(count, 2 ** rng.uniform(0, 3, FILTERS)).astype(int)
    chosen = rng.random((count, FILTERS)).argsort(axis=0) < mixed
    mixing = (chosen * rng.choice([-1, 1], chosen.shape)).astype(np.float32)
    widest = max(1.0, ((pace * median if pace else STEPS) - 1) / (TAPS - 1))
    dilations = np.geomspace(1, widest, DILATIONS).round().astype(np.int64)
    taps = rng.standard_normal((DILATIONS, TAPS, FILTERS)).astype(np.float32)
    taps -= taps.mean(axis=1, keepdims=True)
    bank = Convolutions(pace, mixing, dilations, taps, np.zeros((DILATIONS, FILTERS), np.float32))
    return replace(bank, biases=_quantiles(bank, examples, rng))


def _quantiles(bank: Convolutions, examples: Sequence[Floats], rng: np.random.Generator) -> Floats:
    """The response at a random moment of a random example is a uniformly random quantile."""
    biases = np.empty_like(bank.biases)
    source = rng.integers(len(examples), size=biases.shape)
    response = np.empty(biases.shape[1], np.float32)
    for example in np.unique(source):
        mixed = bank.mixed(examples[example])
        for level, column in np.argwhere(source == example):
            step = int(rng.integers(len(mixed)))
            _respond(mixed, step, bank.dilations[level], bank.taps[level], response)
            biases[level, column] = response[column]
    return biases


@kernel
def _respond(mixed: Floats, step: int, dilation: int, taps: Floats, response: Floats) -> None:
    response[:] = 0
    for tap in range(TAPS):
        frame = step + (tap - TAPS // 2) * dilation
        if 0 <= frame < len(mixed):
            for column in range(len(response)):
                response[column] += taps[tap, column] * mixed[frame, column]


@kernel
def _pooled(mixed: Floats, dilations: Ints, taps: Floats, biases: Floats) -> Floats:
    steps, filters = mixed.shape
    pooled = np.zeros((len(dilations), POOLS, filters), np.float32)
    response = np.empty(filters, np.float32)
    for level in range(len(dilations)):
        share, excess, when = pooled[level, 0], pooled[level, 1], pooled[level, 2]
        bias, weight = biases[level], np.float32(1 / steps)
        for step in range(steps):
            _respond(mixed, step, dilations[level], taps[level], response)
            time = np.float32((step + 0.5) / steps - 0.5)
            for column in range(filters):
                above = response[column] - bias[column]
                on = weight if above > 0 else np.float32(0)
                share[column] += on
                excess[column] += on * above
                when[column] += on * time
        for column in range(filters):
            excess[column] = np.sqrt(excess[column])
    return pooled
