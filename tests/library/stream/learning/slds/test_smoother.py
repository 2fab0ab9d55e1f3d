import numpy as np
import pytest

from motionwire.stream.learning.slds.smoother import smooth


@pytest.mark.parametrize("steps", [1, 2, 3, 4, 7, 12, 33])
def test_the_moments_are_those_of_the_dense_inverse(steps):
    rng, dims = np.random.default_rng(steps), 3
    roots, below = rng.normal(size=(steps, dims, dims)), rng.normal(size=(steps - 1, dims, dims))
    diagonal, linear = roots @ roots.mT + 8 * np.eye(dims), rng.normal(size=(steps, dims))
    dense, at = np.zeros((steps, dims, steps, dims)), np.arange(steps)
    dense[at, :, at], dense[at[1:], :, at[:-1]], dense[at[:-1], :, at[1:]] = (
        diagonal,
        below,
        below.mT,
    )
    cov = np.linalg.inv(dense.reshape(steps * dims, -1))

    moments = smooth(diagonal, below, linear)

    assert moments.mean.ravel() == pytest.approx(cov @ linear.ravel())
    assert moments.cov == pytest.approx(cov.reshape(dense.shape)[at, :, at])
    assert moments.cross == pytest.approx(cov.reshape(dense.shape)[at[1:], :, at[:-1]])
    assert moments.log_det == pytest.approx(-np.linalg.slogdet(cov)[1])
