"""Learn one action's discriminative boundary model (section 3.3)."""

from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.scoring.calibration import logistic

ROUNDS = 4
CUE_PRECISION = 4.0  # of the prior on ω: another person does not end in quite the same state
# The prior on ν times the mean length. It is for lengths that vary by a third, as those of
# different people do, and gives way to many regular examples.
USUAL_STEEPNESS, STEEPNESS_PRECISION = 3.5, 0.45
CURVE_POINTS = 100


class Endings(NamedTuple):
    """The steps of an action's examples at which it might have ended."""

    duration: Ints
    """(step,) d"""
    ended: Mask
    """(step,) b of equation 20: at a segment's end, also where the same action follows."""
    posterior: Floats
    """(step, primitive) of each terminal primitive."""
    mean: Floats
    """(step, dim) of X."""
    cov: Floats


class Boundary(NamedTuple):
    slope: float
    intercept: float
    weights: Floats
    """(primitive, dim) ω"""
    usual_logit: float = 0.0
    """ωᵀx for the mean state at which the action might have ended."""


def geometric(endings: Endings) -> Boundary:
    """The same probability of ending at every step: the model without the DBM."""
    ends = endings.ended.sum() + 0.5
    stays = endings.posterior[~endings.ended].sum() + 0.5
    weights = np.zeros((endings.posterior.shape[1], endings.mean.shape[1]))
    return Boundary(0.0, float(np.log(ends / stays)), weights)


def duration_slope(lengths: Floats, worth: float = 1.0) -> float:
    """ν of equation 14, by logistic regression of "ends now" on duration, for these lengths.

    Each is `worth` so many independent examples.
    """
    ordered = np.sort(lengths)
    width = max(1.0, ordered[-1] / CURVE_POINTS)
    edges = np.arange(0, ordered[-1] + width, width)
    ends = np.histogram(ordered, edges)[0]
    stays = np.clip(ordered[:, None] - edges[:-1], 0, width).sum(axis=0)
    design = np.tile(np.column_stack([edges[1:] / ordered.mean(), np.ones(len(ends))]), (2, 1))
    targets, weights = (
        np.repeat([1.0, 0.0], len(ends)),
        np.concatenate([ends, np.maximum(stays - ends, 0)]),
    )
    usual, precision = USUAL_STEEPNESS * design[:, 0], np.array([STEEPNESS_PRECISION, 1e-6])
    start = np.array([0.0, -USUAL_STEEPNESS - np.log(ordered.mean())])
    steepness = (
        USUAL_STEEPNESS + logistic(design, targets, worth * weights, usual, precision, start)[0]
    )
    return max(0.0, float(steepness / ordered.mean()))


def fit(endings: Endings, slope: float) -> Boundary:
    """Coordinate descent between β and ω (equations 19 and 20), with ν given.

    Within the last stage, duration says little: the stage lasts about as long in a short example as
    in a long one. So ν comes from the whole durations, by `duration_slope`.
    """
    points = sigma_points(endings.mean, endings.cov)
    count, dims = points.shape[1:]
    design, targets = points.reshape(-1, dims), np.repeat(endings.ended, count).astype(float)
    shares, by_duration = (
        np.repeat(endings.posterior, count, axis=0).T / count,
        slope * np.repeat(endings.duration, count),
    )
    weights = geometric(endings).weights
    # Around the mean state β and ω hardly depend on each other, so few rounds are needed.
    centre = np.average(endings.mean, axis=0, weights=endings.posterior.sum(axis=1) + 1e-9)
    design, base = design - centre, geometric(endings).intercept - by_duration.mean()
    precision = np.full(dims, CUE_PRECISION)
    shift: Floats = np.zeros(1)
    for _ in range(ROUNDS):
        offsets = (base + by_duration + weights @ design.T).ravel()
        ones, every = np.ones((len(offsets), 1)), np.tile(targets, len(weights))
        shift = logistic(ones, every, shares.ravel(), offsets, np.array([0.1]), shift)
        for primitive, share in enumerate(shares):
            offset = base + shift + by_duration
            weights[primitive] = logistic(
                design, targets, share, offset, precision, weights[primitive]
            )
    usual_logit = float((weights @ centre).mean())
    return Boundary(slope, float(base + shift[0]) - usual_logit, weights, usual_logit)


def sigma_points(mean: Floats, cov: Floats) -> Floats:
    """(step, 2 dim + 1, dim) the unscented points of each Gaussian, of equal weight."""
    dims = mean.shape[1]
    # The paper's √(MΣ) with equal weights falls short of Σ by the centre point's share.
    roots = np.linalg.cholesky((dims + 0.5) * cov + 1e-12 * np.eye(dims)).mT
    steps = np.concatenate([np.zeros_like(roots[:, :1]), roots, -roots], axis=1)
    points: Floats = mean[:, None] + steps
    return points
