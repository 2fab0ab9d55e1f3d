"""Compare a finished segment with the training examples of its action.

The filter must name the likeliest action, however unlike it the motion is. This asks whether the
whole segment has that action's shape. A shape is the signal's path through its principal axes, at
a fixed number of points, with most of its mean and all of its amplitude taken out. Two are compared
by dynamic time warping. Distances are logarithms, so their differences are ratios.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.compiled import hot_step, kernel_step, lean_kernel

AXES, POINTS = 16, 20
BAND = 4  # points by which an alignment may stray from the diagonal
CANDIDATES = 4  # of each action's examples, the nearest without warping: only they are warped
CENTRING = 0.8  # of the mean, which says as much about the person as about the action
LEAST_AMPLITUDE = 0.1  # of the signals' spread: the tremor in a held pose is not magnified
RESOLUTION = 64.0  # of the path's 16-bit numbers, for each unit of spread

F32 = np.float32


class Shapes(NamedTuple):
    axes: Floats
    """(AXES, signal)"""
    examples: Floats
    """(example, POINTS, AXES)"""
    actions: Ints
    """(example,)"""
    usual: Floats
    """(action,) the distance from an example to the nearest ones of other people."""
    weights: Floats
    """(action,) 1 where that distance is steady, and less where it varies. 0 for an action that is
    not compared, such as one that goes on for as long as one likes."""
    interval: int
    """Steps between two samples of the path."""
    samples: int
    """How many a session keeps. Of a longer segment, the end is compared."""


class Workspace(NamedTuple):
    shape: Floats
    """(POINTS, AXES)"""
    costs: Floats
    """(2, POINTS + 1) two rows of the warping table."""
    nearest: Floats
    """(action, 2) the two least distances."""
    candidates: Ints
    """(action, CANDIDATES) examples, nearest first."""
    straight: Floats
    """(action, CANDIDATES) their distances without warping."""


def absent(actions: int) -> Shapes:
    """For a model that compares no segment."""
    return Shapes(
        axes=np.zeros((AXES, 0), np.float32),
        examples=np.zeros((0, POINTS, AXES), np.float32),
        actions=np.zeros(0, np.int64),
        usual=np.zeros(actions),
        weights=np.zeros(actions),
        interval=1,
        samples=0,
    )


def new_path(shapes: Shapes) -> Array:
    """(sample, AXES) a ring."""
    return np.zeros((shapes.samples, AXES), np.int16)


def new_workspace(actions: int) -> Workspace:
    return Workspace(
        shape=np.zeros((POINTS, AXES), F32),
        costs=np.zeros((2, POINTS + 1), F32),
        nearest=np.zeros((actions, 2)),
        candidates=np.zeros((actions, CANDIDATES), np.int64),
        straight=np.zeros((actions, CANDIDATES)),
    )


@kernel_step
def note(shapes: Shapes, path: Array, step: int, signal: Floats) -> None:
    """Add a step's smoothed signal to the path."""
    if len(path) and step % shapes.interval == 0:
        sample = path[step // shapes.interval % len(path)]
        for axis in range(AXES):
            total, row = F32(0), shapes.axes[axis]
            for at in range(len(row)):
                total += row[at] * signal[at]
            sample[axis] = max(-32000.0, min(32000.0, RESOLUTION * total))


@kernel_step
def compare(
    shapes: Shapes, path: Array, action: int, start: float, end: float, step: int, work: Workspace
) -> tuple[float, float]:
    """For the segment from step `start` to `end`: how much nearer it is to its action's examples
    than they usually are to each other, and than it is to those of any other action."""
    if shapes.weights[action] == 0:
        return 0.0, 0.0
    newest = step // shapes.interval
    last = max(0, min(round(end / shapes.interval) - 1, newest))
    first = min(last, max(0, round(start / shapes.interval), newest + 1 - len(path)))
    outline(path, first, last, shapes.axes.shape[1], work.shape)
    find_nearest(shapes.examples, shapes.actions, work)
    own, other = distance(work.nearest[action]), np.inf
    for rival in range(len(work.nearest)):
        if rival != action:
            other = min(other, distance(work.nearest[rival]))
    margin = other - own if other < np.inf else 0.0
    return shapes.weights[action] * (shapes.usual[action] - own), margin


@lean_kernel
def outline(path: Array, first: int, last: int, signals: int, shape: Floats) -> None:
    """The shape of the ring's samples `first` to `last`, each point an average of those near it."""
    spacing = (last - first) / (POINTS - 1)
    reach = max(1.0, spacing)
    for point in range(POINTS):
        place, total = first + point * spacing, 0.0
        for axis in range(AXES):
            shape[point, axis] = 0
        for sample in range(max(first, int(place - reach)), min(last, int(place + reach)) + 1):
            weight = max(0.0, reach - abs(sample - place))
            total += weight
            for axis in range(AXES):
                shape[point, axis] += weight * path[sample % len(path), axis]
        for axis in range(AXES):
            shape[point, axis] /= total * RESOLUTION
    _normalise(shape, signals)


@kernel_step
def _normalise(shape: Floats, signals: int) -> None:
    power = LEAST_AMPLITUDE**2 * signals
    for axis in range(AXES):
        mean = 0.0
        for point in range(POINTS):
            mean += shape[point, axis] / POINTS
        for point in range(POINTS):
            shape[point, axis] -= CENTRING * mean
            power += shape[point, axis] ** 2 / POINTS
    for point in range(POINTS):
        for axis in range(AXES):
            shape[point, axis] /= math.sqrt(power)


@lean_kernel
def find_nearest(examples: Floats, actions: Ints, work: Workspace) -> None:
    """Fill `work.nearest` for `work.shape`."""
    _shortlist(examples, actions, work)
    for action in range(len(work.nearest)):
        nearest = work.nearest[action]
        nearest[0] = nearest[1] = np.inf
        for place in range(CANDIDATES):
            if work.straight[action, place] < np.inf:
                example = examples[work.candidates[action, place]]
                cost = _warped(work.shape, example, nearest[1], work.costs)
                nearest[1] = min(nearest[1], max(nearest[0], cost))
                nearest[0] = min(nearest[0], cost)


@hot_step
def _shortlist(examples: Floats, actions: Ints, work: Workspace) -> None:
    for straight in work.straight:
        for place in range(CANDIDATES):
            straight[place] = np.inf
    shape = work.shape.flat
    for example in range(len(examples)):
        square, other = F32(0), examples[example].flat
        for at in range(POINTS * AXES):
            apart = shape[at] - other[at]
            square += apart * apart
        candidates, straight = work.candidates[actions[example]], work.straight[actions[example]]
        place = CANDIDATES - 1
        if square < straight[place]:
            while place and square < straight[place - 1]:
                candidates[place], straight[place] = candidates[place - 1], straight[place - 1]
                place -= 1
            candidates[place], straight[place] = example, square


@lean_kernel
def distance(nearest: Floats) -> float:
    """The mean logarithm of the two nearest. Infinite if there is no example."""
    second = nearest[1] if nearest[1] < np.inf else nearest[0]
    return (math.log(nearest[0] + 1e-3) + math.log(second + 1e-3)) / 2


@hot_step
def _warped(one: Floats, other: Floats, limit: float, costs: Floats) -> float:
    """The squared distance a point, along the best alignment. Infinite once it passes `limit`."""
    for column in range(POINTS + 1):
        costs[0, column] = costs[1, column] = np.inf
    costs[1, 0] = 0
    for point in range(POINTS):
        before, now, row = costs[1 - point % 2], costs[point % 2], one[point]
        first, least = max(0, point - BAND), F32(np.inf)
        now[first] = left = F32(np.inf)
        for column in range(first, min(POINTS, point + BAND + 1)):
            square, against = F32(0), other[column]
            for axis in range(len(row)):
                apart = row[axis] - against[axis]
                square += apart * apart
            now[column + 1] = left = square + min(before[column], before[column + 1], left)
            least = min(least, left)
        if least > limit * POINTS:
            return np.inf
    return float(costs[1 - POINTS % 2, POINTS]) / POINTS
