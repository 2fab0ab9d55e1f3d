"""How signals, their changes and time vary together, compared in the log-Euclidean metric.

It ignores the order of frames but for one time axis, so it suits any number of repetitions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.clips.kernel_machine import Term, from_distances, similarity
from motionwire.clips.preparing.summaries import principal_axes

AXES = 20
CHANGES = ((1, 16), (4, 16), (16, 8))
"""Changes across this many frames either side, of this many principal axes."""
FLOOR = 0.004
"""Variance that is smaller than this is noise."""
WIDTH = 2.0
"""Of the Gaussian kernel, in mean squared distances between landmarks."""


@dataclass(frozen=True)
class Covariances:
    axes: Floats
    centre: Floats
    landmarks: Floats
    """(landmark, entry) about the centre."""
    squares: Floats
    width: float

    def features(self, signals: Floats) -> Floats:
        own = log_covariance(signals @ self.axes) - self.centre
        return similarity(self.squares - 2 * (self.landmarks @ own) + own @ own, self.width)


def term(clips: Sequence[Floats]) -> Term:
    axes = principal_axes(clips, AXES)
    logs = np.array([log_covariance(signals @ axes) for signals in clips])
    centre = logs.mean(axis=0)
    logs -= centre
    squares = (logs**2).sum(axis=1)
    gram, width = from_distances(squares[:, None] + squares - 2 * logs @ logs.T, WIDTH)
    return Term(Covariances(axes, centre, logs, squares, width), gram)


def log_covariance(signals: Floats) -> Floats:
    """The upper triangle of log(I + C / `FLOOR`), scaled so that its norm is Frobenius's."""
    frames = np.arange(len(signals))
    changes = [
        signals[np.minimum(frames + lag, frames[-1]), :count]
        - signals[np.maximum(frames - lag, 0), :count]
        for lag, count in CHANGES
    ]
    time = (frames / frames[-1] - 0.5) * np.sqrt(12)
    stacked = np.column_stack([signals, *changes, time, np.ones(len(time))])
    # A short clip has the same non-zero eigenvalues in the smaller product, of frames with frames.
    short = len(stacked) < stacked.shape[1]
    product = stacked @ stacked.T if short else stacked.T @ stacked
    values, vectors = np.linalg.eigh(product)
    values = np.maximum(values, 1e-9)
    if short:
        vectors = stacked.T @ vectors / np.sqrt(values)
    logarithm = (vectors * np.log1p(values / (FLOOR * len(stacked)))) @ vectors.T
    entries, weights = _triangle(len(logarithm))
    return np.asarray(logarithm.take(entries) * weights, np.float32)


@cache
def _triangle(size: int) -> tuple[Ints, Floats]:
    rows, columns = np.triu_indices(size)
    return rows * size + columns, np.where(rows == columns, 1.0, np.sqrt(2))
