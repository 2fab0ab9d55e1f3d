"""The path of a clip through its principal axes, compared by dynamic time warping."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from motionwire.arrays import Floats
from motionwire.clips.kernel_machine import Term, from_distances, similarity
from motionwire.clips.preparing.summaries import principal_axes
from motionwire.compiled import kernel
from motionwire.signals.resampling import resample

AXES = 16
STEPS = 24
BAND = 8
"""Steps by which an alignment may stray from the diagonal."""
BLOCK = 128
"""Landmarks compared at a time, so that their costs stay in the processor's cache."""
VELOCITY_WEIGHT = 4.0
POSTURE_WEIGHT = 0.5
"""Of a clip's mean, which says as much about the person and the mounting as about the action."""


@dataclass(frozen=True)
class Trajectories:
    axes: Floats
    landmarks: tuple[Floats, ...]
    """Blocks of (coordinate, step × landmark)."""
    width: float

    def features(self, signals: Floats) -> Floats:
        return similarity(self.distances(_path(signals, self.axes)), self.width)

    def distances(self, path: Floats) -> Floats:
        return warped_distances(path, self.landmarks)


def block_of(paths: Floats) -> Floats:
    """(path, step, coordinate) laid out so that one product gives all squared distances."""
    squares = (paths**2).sum(axis=2, keepdims=True)
    points = np.concatenate([paths, np.ones_like(squares), squares], axis=2).T
    return points.reshape(len(points), -1).copy()


def warped_distances(path: Floats, blocks: Sequence[Floats]) -> Floats:
    """From a (STEPS, coordinate) path to each path of the blocks."""
    squares = (path**2).sum(axis=1, keepdims=True)
    probe = np.concatenate([-2 * path, squares, np.ones_like(squares)], axis=1)
    return np.concatenate(
        [warped_distance((probe @ block).reshape(STEPS, STEPS, -1), BAND) for block in blocks]
    )


def term(clips: Sequence[Floats]) -> Term:
    axes = principal_axes(clips, AXES)
    paths = np.array([_path(signals, axes) for signals in clips])
    blocks = np.split(paths, range(BLOCK, len(paths), BLOCK))
    part = Trajectories(axes, tuple(map(block_of, blocks)), 1.0)
    gram, width = from_distances(np.array([part.distances(path) for path in paths]))
    return Term(replace(part, width=width), gram)


def _path(signals: Floats, axes: Floats) -> Floats:
    """Positions and velocities, divided by the clip's own amplitude."""
    path = resample(signals @ axes, STEPS)
    mean = path.mean(axis=0)
    path -= mean
    amplitude = float(np.sqrt((path**2).mean() + 0.01))
    velocity = VELOCITY_WEIGHT * np.gradient(path, axis=0)
    return np.hstack([path + POSTURE_WEIGHT * mean, velocity]) / amplitude


@kernel
def warped_distance(squares: Floats, band: int) -> Floats:
    """The mean distance along the best alignment within `band` steps of the diagonal.

    `squares` are (step, other's step, other) squared distances. A diagonal move counts twice, so
    that every alignment has the same total weight.
    """
    steps, _, others = squares.shape
    before = np.full((steps + 1, others), np.inf, np.float32)
    now = before.copy()
    before[0] = 0
    for step in range(steps):
        first, last = max(0, step - band), min(steps, step + band + 1)
        now[first] = np.inf
        for column in range(first, last):
            square, corner, above = squares[step, column], before[column], before[column + 1]
            left, cell = now[column], now[column + 1]
            for other in range(others):
                cost = np.sqrt(abs(square[other]))  # rounding may leave a zero just negative
                across = above[other] if above[other] < left[other] else left[other]
                diagonal = corner[other] + cost
                cell[other] = cost + (diagonal if diagonal < across else across)
        before, now = now, before
    return before[steps] / np.float32(2 * steps)
