"""The moments of a Gaussian chain, from its block-tridiagonal precision.

This is the Kalman smoother in information form. A forward sweep integrates out each step in turn,
which leaves x[t] as a Gaussian given x[t + 1], and a backward sweep chains those.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats
from motionwire.compiled import kernel_step, lean_kernel
from motionwire.products import multiply


class Moments(NamedTuple):
    mean: Floats
    """(time, dim)"""
    cov: Floats
    """(time, dim, dim)"""
    cross: Floats
    """(time − 1, dim, dim) the covariance of x[t + 1] with x[t]."""
    log_det: float
    """Of the whole precision."""


def smooth(diagonal: Floats, below: Floats, linear: Floats) -> Moments:
    """For the density exp(hᵀx − xᵀJx / 2), with J[t, t] = `diagonal[t]`, J[t + 1, t] = `below[t]`
    and h = `linear`."""
    mean, cov, cross = linear.copy(), diagonal.copy(), below.copy()
    gains, spare = np.empty(below.shape), np.empty(diagonal.shape[1:])
    log_det = _sweep(mean, cov, cross, gains, spare)
    return Moments(mean, cov, cross, log_det)


@lean_kernel
def _sweep(mean: Floats, cov: Floats, cross: Floats, gains: Floats, spare: Floats) -> float:
    """Turn the blocks of h and J into the moments, in place."""
    steps, log_det = len(mean), 0.0
    for step in range(steps):
        log_det += _invert(cov[step])
        for dim in range(len(spare)):
            spare[0, dim], mean[step, dim] = -mean[step, dim], 0
        _subtract_product(spare[0], cov[step], mean[step])
        if step + 1 < steps:
            # Given the next step, this one is N(mean − next · gain, cov).
            multiply(cross[step], cov[step], gains[step])
            _subtract_product(mean[step], cross[step].T, mean[step + 1])
            multiply(gains[step], cross[step].T, spare)
            _subtract(spare, cov[step + 1])
    for step in range(steps - 2, -1, -1):
        _subtract_product(mean[step + 1], gains[step], mean[step])
        multiply(cov[step + 1], gains[step], spare)
        for row in range(len(spare)):
            for column in range(len(spare)):
                cross[step, row, column] = -spare[row, column]
        multiply(gains[step].T, cross[step], spare)
        _subtract(spare, cov[step])
    return log_det


@kernel_step
def _invert(matrix: Floats) -> float:
    """Gauss-Jordan in place, for a positive definite matrix. Returns its log determinant."""
    log_det = 0.0
    for pivot in range(len(matrix)):
        own, scale = matrix[pivot], 1 / matrix[pivot, pivot]
        log_det -= math.log(scale)
        own[pivot] = 1
        for column in range(len(own)):
            own[column] *= scale
        for row in range(len(matrix)):
            if row != pivot:
                other, share = matrix[row], matrix[row, pivot]
                other[pivot] = 0
                for column in range(len(own)):
                    other[column] -= share * own[column]
    return log_det


@kernel_step
def _subtract_product(vector: Floats, matrix: Floats, out: Floats) -> None:
    for row in range(len(vector)):
        for column in range(len(out)):
            out[column] -= vector[row] * matrix[row, column]


@kernel_step
def _subtract(matrix: Floats, out: Floats) -> None:
    for row in range(len(out)):
        for column in range(len(out)):
            out[row, column] -= matrix[row, column]
