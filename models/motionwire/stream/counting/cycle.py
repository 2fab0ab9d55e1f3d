"""The person's own cycle, and the alignment of their motion with it.

A cycle is a ring of bins, one for each sample of a usual repetition. A Viterbi search moves round
it at up to twice the usual speed, waits in a bin, or is idle. So a repetition is found where it
was done, however unevenly, and a set ends where the motion stops looking like it.
"""

import math
from typing import Any, NamedTuple, cast

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.compiled import inlined_step, kernel_step
from motionwire.stream.counting.octaves import KEPT, Octaves, recall_baselines
from motionwire.stream.counting.periods import LONGEST_LAG

IDLE = cast(int, np.int64(LONGEST_LAG))  # numba compiles afresh for each Python literal
"""The state that is no bin."""
# Mismatch is 0 for the same sample, and 2 for rest or for unrelated motion.
MOST_MISMATCH = 2.2
TOLERANCE = 1.09
FAVOUR = 0.37  # more, while the period was seen to hold
POSTURE = 0.12  # less, in another posture
VIGOUR = 0.18  # less, at another vigour
SOFTENING = 0.05  # of the cycle's power, so that its calm bins are not judged too finely
# A sample in which the cycle waits, or skips a bin: its weight, and its cost.
WAIT_WEIGHT = 0.5
WAIT_COST = 0.54
SKIP_WEIGHT = 1.55
SKIP_COST = 0.2
ENTRY_COST = 0.3  # for each bin of the cycle
EVEN_SHARE = 0.087  # of progress; the rest goes by each bin's power

FACTS = np.dtype(
    [
        ("octave", "i8"),
        ("bins", "i8"),  # 0 while there is no cycle
        ("parts", "i8"),  # repetitions in it
        ("power", "f8"),  # the mean of its bins'
        ("favoured_from", "i8"),  # samples
        ("favoured_to", "i8"),
    ]
)
Facts = Any

F32 = np.float32


class Cycle(NamedTuple):
    facts: Array
    """(1,)"""
    shape: Floats
    """(bin, signal)"""
    weights: Floats
    """(signal,)"""
    posture: Floats
    """(signal,) its baseline."""
    powers: Floats
    """(bin,)"""
    shares: Floats
    """(bin,) of the repetition that it is in."""
    scores: Floats
    """(2, state) of the search, at even and at odd samples."""
    came_from: Ints
    """(KEPT, state) a ring."""


class Workspace(NamedTuple):
    baselines: Floats
    """(KEPT, signal) a ring."""
    path: Ints
    """(KEPT,) a ring of states."""
    sums: Floats
    """(bin, signal)"""
    counts: Floats
    """(bin,)"""


def new_cycle(signals: int) -> Cycle:
    weights, posture = np.zeros((2, signals), F32)
    powers, shares = np.zeros((2, LONGEST_LAG), F32)
    return Cycle(
        facts=np.zeros(1, FACTS),
        shape=np.zeros((LONGEST_LAG, signals), F32),
        weights=weights,
        posture=posture,
        powers=powers,
        shares=shares,
        scores=np.zeros((2, IDLE + 1), F32),
        came_from=np.zeros((KEPT, IDLE + 1), np.int8),
    )


def new_workspace(signals: int) -> Workspace:
    return Workspace(
        baselines=np.zeros((KEPT, signals), F32),
        path=np.zeros(KEPT, np.int64),
        sums=np.zeros((LONGEST_LAG, signals), F32),
        counts=np.zeros(LONGEST_LAG, F32),
    )


@kernel_step
def take_latest(cycle: Cycle, octaves: Octaves, latest: int, work: Workspace) -> None:
    """Make the cycle of the latest samples, given its `facts`."""
    facts = cycle.facts[0]
    first = latest + 1 - facts.bins
    for number in range(first, latest + 1):
        work.path[number % KEPT] = number - first
    for signal in range(len(cycle.weights)):
        cycle.weights[signal] = octaves.weights[facts.octave, signal]
    learn(cycle, octaves, first, latest, latest, 1.0, work)


@kernel_step
def learn(
    cycle: Cycle,
    octaves: Octaves,
    first: int,
    last: int,
    latest: int,
    share: float,
    work: Workspace,
) -> None:
    """Move the cycle by `share` towards these samples, as `work.path` aligns them."""
    facts, signals = cycle.facts[0], len(cycle.weights)
    ring, keep = octaves.samples[facts.octave], F32(1 - share)
    recall_baselines(octaves, facts.octave, first, latest, work.baselines)
    for place in range(facts.bins):
        work.counts[place] = 0
        for signal in range(signals):
            work.sums[place, signal] = 0
    for signal in range(signals):
        cycle.posture[signal] *= keep
    before = IDLE
    for number in range(first, last + 1):
        at, place = number % KEPT, work.path[number % KEPT]
        for signal in range(signals):
            cycle.posture[signal] += share * work.baselines[at, signal] / (last + 1 - first)
        if place != IDLE:
            _add(work, place, ring[at], 1.0)
            if before != IDLE and (place - before) % facts.bins == 2:
                _add(work, (before + 1) % facts.bins, ring[at], 0.5)
                _add(work, (before + 1) % facts.bins, ring[(number - 1) % KEPT], 0.5)
        before = place
    for place in range(facts.bins):
        if work.counts[place]:
            for signal in range(signals):
                seen = work.sums[place, signal] / work.counts[place]
                cycle.shape[place, signal] = keep * cycle.shape[place, signal] + share * seen
    _measure(cycle)


@inlined_step
def _add(work: Workspace, place: int, sample: Floats, weight: float) -> None:
    work.counts[place] += weight
    for signal in range(len(sample)):
        work.sums[place, signal] += weight * sample[signal]


@kernel_step
def copy_turned(source: Cycle, first_bin: int, target: Cycle) -> None:
    """Copy a cycle so that it begins at `first_bin`."""
    target.facts[0] = source.facts[0]
    bins = source.facts[0].bins
    for signal in range(len(source.weights)):
        target.weights[signal], target.posture[signal] = (
            source.weights[signal],
            source.posture[signal],
        )
        for place in range(bins):
            target.shape[place, signal] = source.shape[(place + first_bin) % bins, signal]
    _measure(target)


@kernel_step
def _measure(cycle: Cycle) -> None:
    facts = cycle.facts[0]
    facts.power = 1e-12
    for place in range(facts.bins):
        cycle.powers[place] = _power(cycle.weights, cycle.shape[place])
        facts.power += cycle.powers[place] / facts.bins
    for part in range(facts.parts):
        first, end, total = first_bin(facts, part), first_bin(facts, part + 1), 1e-12
        for place in range(first, end):
            total += cycle.powers[place]
        for place in range(first, end):
            by_power = cycle.powers[place] / total
            cycle.shares[place] = EVEN_SHARE / (end - first) + (1 - EVEN_SHARE) * by_power


@inlined_step
def first_bin(facts: Facts, part: int) -> int:
    return int(part * facts.bins // facts.parts)


@inlined_step
def part_of(facts: Facts, place: int) -> int:
    return int(((place + 1) * facts.parts - 1) // facts.bins)


@inlined_step
def _power(weights: Floats, sample: Floats) -> np.float32:
    power = F32(0)
    for signal in range(len(sample)):
        power += weights[signal] * sample[signal] * sample[signal]
    return power


@inlined_step
def _distance(weights: Floats, one: Floats, other: Floats) -> np.float32:
    square = F32(0)
    for signal in range(len(one)):
        apart = one[signal] - other[signal]
        square += weights[signal] * apart * apart
    return square


@inlined_step
def _mismatch(cycle: Cycle, sample: Floats, power: np.float32, place: int) -> float:
    """Relative to the size of both, so that half the range is as near as twice the range."""
    size = SOFTENING * cycle.facts[0].power + (1 - SOFTENING) * (power + cycle.powers[place]) / 2
    return float(min(_distance(cycle.weights, sample, cycle.shape[place]) / size, MOST_MISMATCH))


@kernel_step
def mismatch_along(cycle: Cycle, octaves: Octaves, path: Ints, first: int, last: int) -> float:
    """The mean over these samples."""
    ring, total = octaves.samples[cycle.facts[0].octave], 0.0
    for number in range(first, last + 1):
        sample, place = ring[number % KEPT], path[number % KEPT]
        if place == IDLE:
            total += TOLERANCE
        else:
            total += _mismatch(cycle, sample, _power(cycle.weights, sample), place)
    return total / max(1, last + 1 - first)


@kernel_step
def begin_search(cycle: Cycle, first: int, place: int) -> None:
    """Have the search begin at the sample `first`: idle, or going on from the bin `place`."""
    scores = cycle.scores[(first - 1) % 2]
    for state in range(IDLE):
        scores[state] = -1e9
    scores[IDLE] = scores[place] = 0


@kernel_step
def search(cycle: Cycle, octaves: Octaves, first: int, latest: int, work: Workspace) -> None:
    """Take the search through the samples from `first` to the `latest`."""
    facts = cycle.facts[0]
    ring, bins = octaves.samples[facts.octave], facts.bins
    recall_baselines(octaves, facts.octave, first, latest, work.baselines)
    for number in range(first, latest + 1):
        sample, came_from = ring[number % KEPT], cycle.came_from[number % KEPT]
        before, now = cycle.scores[(number - 1) % 2], cycle.scores[number % 2]
        power = _power(cycle.weights, sample)
        tolerance = _tolerance(cycle, ring, number, latest, work.baselines[number % KEPT])
        came_from[IDLE] = best = _best(before, bins)
        now[IDLE], level = 0, before[best]
        for place in range(bins):
            fit = tolerance - _mismatch(cycle, sample, power, place)
            last = place - 1 if place else bins - 1
            skipped = last - 1 if last else bins - 1
            moving = before[last] + fit
            waiting = before[place] + WAIT_WEIGHT * fit - WAIT_COST
            skipping = before[skipped] + SKIP_WEIGHT * fit - SKIP_COST
            score = max(moving, waiting, skipping, before[IDLE] + fit - ENTRY_COST * bins)
            if score == moving:
                source = last
            elif score == waiting:
                source = place
            else:
                source = skipped if score == skipping else IDLE
            now[place], came_from[place] = score - level, source


@kernel_step
def _tolerance(cycle: Cycle, ring: Floats, number: int, latest: int, baseline: Floats) -> float:
    facts, recent = cycle.facts[0], F32(0)
    moved = _distance(cycle.weights, baseline, cycle.posture)
    span = min(facts.bins // 2, number + KEPT - latest)
    for earlier in range(number + 1 - span, number + 1):
        recent += _power(cycle.weights, ring[earlier % KEPT]) / span
    alike = 2 * math.sqrt(recent * facts.power) / (recent + facts.power)
    tolerance = TOLERANCE - POSTURE * moved / (moved + 4 * facts.power) - VIGOUR * (1 - alike)
    return float(tolerance + FAVOUR * (facts.favoured_from <= number <= facts.favoured_to))


@inlined_step
def _best(scores: Floats, bins: int) -> int:
    best = IDLE
    for place in range(bins):
        if scores[place] > scores[best]:
            best = place
    return best


@kernel_step
def trace_back(cycle: Cycle, first: int, latest: int, path: Ints) -> None:
    """Write the best path's states into the ring `path`."""
    state = _best(cycle.scores[latest % 2], cycle.facts[0].bins)
    for number in range(latest, first - 1, -1):
        path[number % KEPT] = state
        state = cycle.came_from[number % KEPT, state]


@inlined_step
def progress(cycle: Cycle, before: int, place: int) -> float:
    """The share of a repetition that is done in going from the state `before` to a bin."""
    if before == place:
        return 0.0
    bins = cycle.facts[0].bins
    skipped = before != IDLE and (place - before) % bins == 2
    return float(cycle.shares[place] + (cycle.shares[(before + 1) % bins] if skipped else 0.0))
