"""Notice that the motion has begun to repeat, and with which period.

Each period's evidence is how like the motion is to that of one period ago, less what a shorter
period would explain. A Viterbi search follows the best run of periods, which may drift.
"""

from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.compiled import inlined_step, kernel_step
from motionwire.stream.counting.octaves import KEPT, STRIDES, TICK_RATE, Octaves, gain

SHORTEST_LAG, LONGEST_LAG, LONGEST_SECONDS = 7, 32, 15.4
_CANDIDATES = [
    (octave, lag)
    for octave, stride in enumerate(STRIDES)
    for lag in (
        range(LONGEST_LAG // 2, LONGEST_LAG) if octave else range(SHORTEST_LAG, LONGEST_LAG // 2)
    )
    if lag * stride <= LONGEST_SECONDS * TICK_RATE
]
OCTAVES, LAGS = np.array(_CANDIDATES).T.copy()
"""(period,) the octave in which each is sought, and its length in that octave's samples."""
TICKS = (LAGS * np.array(STRIDES)[OCTAVES]).astype(float)
_PITCHES = np.log2(TICKS / (2 * TICK_RATE))
_MUCH_SHORTER = np.searchsorted(_PITCHES, _PITCHES - 0.74)
"""(period,) how many are under 0.6 of each."""

INTERVAL = 2  # ticks between steps of the search
MEMORY = 0.28  # periods, over which likeness is averaged
# The evidence of a second, where a perfect likeness gives 1.
UNLIKE = 0.57
HALF = 1.53
THIRD = 0.71
SHORTER = 0.38
CHANCE = 0.021
SLOWER = 0.016  # for each octave above 2 s
VERY_SLOW = 0.036  # against each octave above 4 s, where drift looks alike by chance
# Costs, in that unit.
BEGINNING = 0.31
DRIFT = 0.53  # of an octave

RUN = np.dtype(
    [
        ("score", "f8"),
        ("before", "f8"),  # the score when it began
        ("start", "f8"),  # the tick at which its first cycle began
    ]
)
LEAD = np.dtype(
    [
        ("period", "i8"),  # of the best run, or NONE if no run has just gained
        ("gain", "f8"),
        ("score", "f8"),  # the best so far
    ]
)
NONE = -1

F32 = np.float32


class Periods(NamedTuple):
    likeness: Floats
    """(octave, 2, lag) running sums: twice the products, and the squares."""
    evidence: Floats
    """(period,)"""
    runs: Array
    """(period,) the best that ends at each."""
    lead: Array
    """(1,)"""


def new_periods() -> Periods:
    likeness = np.zeros((len(STRIDES), 2, LONGEST_LAG + 1), F32)
    return Periods(likeness, np.zeros(len(LAGS), F32), np.zeros(len(LAGS), RUN), np.zeros(1, LEAD))


@kernel_step
def restart(periods: Periods) -> None:
    for sums in periods.likeness:
        for lag in range(LONGEST_LAG + 1):
            sums[0, lag] = sums[1, lag] = 0
    for run in periods.runs:
        run.score = -1e9
    periods.lead[0].period, periods.lead[0].score = NONE, 0.0


@kernel_step
def compare(periods: Periods, octaves: Octaves, octave: int, number: int) -> None:
    """Update the evidence for an octave's periods with its sample of this `number`."""
    ring, weights, sums = octaves.samples[octave], octaves.weights[octave], periods.likeness[octave]
    now, follow = ring[number % KEPT], gain(MEMORY, octave, STRIDES[octave])
    longest = LONGEST_LAG if octave else LONGEST_LAG // 2
    for lag in range(longest // 6, longest):
        past, products, squares = ring[(number - lag) % KEPT], F32(0), F32(1e-9)
        for signal in range(len(now)):
            products += weights[signal] * now[signal] * past[signal]
            squares += weights[signal] * (now[signal] * now[signal] + past[signal] * past[signal])
        sums[0, lag] += follow * (F32(2) * products + F32(1e-12) - sums[0, lag])
        sums[1, lag] += follow * (squares - sums[1, lag])
    for period in range(len(LAGS)):
        if OCTAVES[period] == octave:
            lag = LAGS[period]
            own = sums[0, lag] / sums[1, lag]
            parts = max(HALF * _at(sums, lag / 2) ** 2, THIRD * _at(sums, lag / 3) ** 2)
            evidence = (own * own if own > 0 else UNLIKE * own) - parts
            periods.evidence[period] = octaves.loudness[octave] * evidence


@inlined_step
def _at(sums: Floats, lag: float) -> float:
    """The likeness at a fractional lag, if it is positive."""
    below = int(lag)
    low, high = sums[0, below] / sums[1, below], sums[0, below + 1] / sums[1, below + 1]
    return float(max(0.0, low + (lag - below) * (high - low)))


@kernel_step
def search(periods: Periods, tick: int) -> None:
    """One step of the Viterbi search, after which `periods.lead` names the best period."""
    runs, lead = periods.runs, periods.lead[0]
    for period in range(1, len(runs)):
        _drift(runs, period - 1, period)
    for period in range(len(runs) - 1, 0, -1):
        _drift(runs, period, period - 1)
    best, shorter, counted = 0, 0.0, 0
    for period in range(len(runs)):
        run = runs[period]
        if run.score < lead.score - BEGINNING and tick >= TICKS[period]:
            run.score, run.before = lead.score - BEGINNING, lead.score
            run.start = tick - TICKS[period]
        while counted < _MUCH_SHORTER[period]:
            shorter, counted = max(shorter, periods.evidence[counted]), counted + 1
        prior = SLOWER * _PITCHES[period] - VERY_SLOW * max(0.0, _PITCHES[period] - 1) - CHANCE
        run.score += INTERVAL / TICK_RATE * (periods.evidence[period] - SHORTER * shorter + prior)
        if run.score > runs[best].score:
            best = period
    lead.gain = max(0.0, runs[best].score - lead.score)
    lead.period, lead.score = best if lead.gain > 0 else NONE, lead.score + lead.gain


@inlined_step
def _drift(runs: Array, source: int, target: int) -> None:
    score = runs[source].score - DRIFT * abs(_PITCHES[target] - _PITCHES[source])
    if score > runs[target].score:
        runs[target] = runs[source]
        runs[target].score = score


@kernel_step
def nearest(ticks: float) -> int:
    """The period that is nearest to so many ticks."""
    best = 0
    for period in range(len(TICKS)):
        if abs(TICKS[period] - ticks) < abs(TICKS[best] - ticks):
            best = period
    return best
