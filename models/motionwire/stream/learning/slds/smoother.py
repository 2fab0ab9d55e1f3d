"""The moments of a Gaussian chain, from its block-tridiagonal precision.

This is the Kalman smoother in information form. Cyclic reduction takes out every second step at
once, so the work is a few batched products for each halving and there is no loop over time.
"""

from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats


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
    count, dims = linear.shape
    if count <= 2:
        blocks = (
            [[diagonal[0], below[0].T], [below[0], diagonal[1]]] if count == 2 else [[diagonal[0]]]
        )
        whole = np.linalg.inv(np.block(blocks))
        by_step = whole.reshape(count, dims, count, dims)
        mean, cov = (whole @ linear.ravel()).reshape(count, dims), np.einsum("titj->tij", by_step)
        return Moments(mean, cov, by_step[1:, :, 0], -float(np.linalg.slogdet(whole)[1]))
    if count % 2 == 0:  # an unconnected step at the end gives every odd step two neighbours
        mean, cov, cross, log_det = smooth(
            np.concatenate([diagonal, np.eye(dims)[None]]),
            np.concatenate([below, np.zeros((1, dims, dims))]),
            np.concatenate([linear, np.zeros((1, dims))]),
        )
        return Moments(mean[:-1], cov[:-1], cross[:-1], log_det)
    # Given its neighbours, an odd step is N(own + back · previous + ahead · next, alone).
    alone = np.linalg.inv(diagonal[1::2])
    to_previous, to_next = below[0::2], below[1::2].mT
    back, ahead, own = -alone @ to_previous, -alone @ to_next, _times(alone, linear[1::2])
    even_diagonal, even_linear = diagonal[0::2].copy(), linear[0::2].copy()
    even_diagonal[:-1] += to_previous.mT @ back
    even_diagonal[1:] += to_next.mT @ ahead
    even_linear[:-1] -= _times(to_previous.mT, own)
    even_linear[1:] -= _times(to_next.mT, own)
    even = smooth(even_diagonal, to_next.mT @ back, even_linear)
    with_previous = back @ even.cov[:-1] + ahead @ even.cross
    with_next = back @ even.cross.mT + ahead @ even.cov[1:]
    mean, cov, cross = np.empty_like(linear), np.empty_like(diagonal), np.empty_like(below)
    mean[0::2], cov[0::2] = even.mean, even.cov
    mean[1::2] = own + _times(back, even.mean[:-1]) + _times(ahead, even.mean[1:])
    cov[1::2] = alone + with_previous @ back.mT + with_next @ ahead.mT
    cross[0::2], cross[1::2] = with_previous, with_next.mT
    return Moments(
        mean, cov, cross, even.log_det + float(np.linalg.slogdet(diagonal[1::2])[1].sum())
    )


def _times(matrices: Floats, vectors: Floats) -> Floats:
    product: Floats = (matrices @ vectors[..., None])[..., 0]
    return product
