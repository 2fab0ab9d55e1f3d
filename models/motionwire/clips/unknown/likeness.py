"""How far a clip is from a class's own examples, in two views that suit different motions.

The course, after time warping, tells gestures apart. The moments ignore order, and so suit held
poses and any number of repetitions. Neither depends on the kind of classifier.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats
from motionwire.clips.holistic import trajectories
from motionwire.compiled import kernel
from motionwire.signals.resampling import resample

AXES = trajectories.AXES
LEAST_PLACE_VARIANCE, LEAST_VELOCITY_VARIANCE = 0.01, 0.0005
"""Fainter motion is not blown up to unit size."""
MOMENT_AXES, CHANGE_AXES = 10, 6
LAGS = (1, 6)
"""Changes are taken across this many frames either side."""
NOISE_VARIANCE = 0.004
SPREAD_WEIGHT = 1.5
LEAST_DISTANCE = 0.01
"""Keeps the logarithm finite for a copy of an example."""


class Views(NamedTuple):
    course: Floats
    """(step, coordinate)"""
    moments: Floats


@dataclass(frozen=True)
class Gallery:
    """Some training clips in both views."""

    courses: Floats
    """As `trajectories.block_of` lays them out."""
    moments: Floats
    """(example, moment)"""

    def distances(self, views: Views) -> Floats:
        """(view, example)"""
        warped = trajectories.warped_distances(views.course, (self.courses,))
        return np.array([warped, _euclidean(self.moments, views.moments)]) + LEAST_DISTANCE


def gallery_of(examples: Sequence[Views]) -> Gallery:
    courses, moments = map(np.array, zip(*examples, strict=True))
    return Gallery(trajectories.block_of(courses), moments)


def views_of(signals: Floats, axes: Floats) -> Views:
    projected = signals @ axes
    return Views(_course(resample(projected, trajectories.STEPS)), _moments(projected))


@kernel
def _course(path: Floats) -> Floats:
    """The centred path and its velocity, each scaled to unit size."""
    steps, axes = path.shape
    course = np.empty((steps, 2 * axes), np.float32)
    place = velocity = 0.0
    for axis in range(axes):
        mean = path[:, axis].sum() / steps
        for step in range(steps):
            before, after = max(step - 1, 0), min(step + 1, steps - 1)
            course[step, axis] = path[step, axis] - mean
            course[step, axes + axis] = (path[after, axis] - path[before, axis]) / (after - before)
            place += course[step, axis] ** 2 / path.size
            velocity += course[step, axes + axis] ** 2 / path.size
    for step in range(steps):
        for axis in range(axes):
            course[step, axis] /= np.sqrt(place + LEAST_PLACE_VARIANCE)
            course[step, axes + axis] /= np.sqrt(velocity + LEAST_VELOCITY_VARIANCE)
    return course


def _moments(projected: Floats) -> Floats:
    """The correlations and log spreads of the main axes, their changes and time; and the means."""
    series, means = _centred_series(projected)
    return _summary(series.T @ series / np.float32(len(series)), means)


@kernel
def _centred_series(projected: Floats) -> tuple[Floats, Floats]:
    """(time, series), and the means of those series that are axes."""
    frames = len(projected)
    axes, changing = min(MOMENT_AXES, projected.shape[1]), min(CHANGE_AXES, projected.shape[1])
    series = np.empty((frames, axes + len(LAGS) * changing + 1), np.float32)
    means = np.zeros(series.shape[1], np.float32)
    for frame in range(frames):
        for axis in range(axes):
            series[frame, axis] = projected[frame, axis]
        for place, lag in enumerate(LAGS):
            after, before = projected[min(frame + lag, frames - 1)], projected[max(frame - lag, 0)]
            for axis in range(changing):
                series[frame, axes + place * changing + axis] = after[axis] - before[axis]
        series[frame, -1] = frame / (frames - 1) * np.sqrt(12)
        for column in range(len(means)):
            means[column] += series[frame, column] / frames
    for frame in range(frames):
        for column in range(len(means)):
            series[frame, column] -= means[column]
    return series, means[:axes]


@kernel
def _summary(covariance: Floats, means: Floats) -> Floats:
    size = len(covariance)
    moments, at = np.empty(size * (size + 1) // 2 + len(means), np.float32), 0
    for row in range(size):
        variance = covariance[row, row] + NOISE_VARIANCE
        for column in range(row):
            other = covariance[column, column] + NOISE_VARIANCE
            moments[at + column] = covariance[row, column] / np.sqrt(variance * other)
        moments[at + row] = SPREAD_WEIGHT * np.log(variance) / 2
        at += row + 1
    for axis, mean in enumerate(means):
        moments[at + axis] = mean
    return moments


@kernel
def _euclidean(rows: Floats, point: Floats) -> Floats:
    distances = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        squares = np.float32(0)
        for column in range(len(point)):
            squares += (rows[row, column] - point[column]) ** 2
        distances[row] = np.sqrt(squares)
    return distances
