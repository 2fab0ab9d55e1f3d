import numpy as np
import pytest
from scipy.special import expit

from motionwire.stream.learning.slds import boundary


def test_sigma_points_have_the_gaussians_mean_and_covariance():
    rng = np.random.default_rng(0)
    root, mean = rng.normal(size=(1, 3, 3)), rng.normal(size=(1, 3))
    points = boundary.sigma_points(mean, root @ root.mT)[0]
    assert points.mean(axis=0) == pytest.approx(mean[0])
    assert np.cov(points.T, bias=True) == pytest.approx(root[0] @ root[0].T)


def test_the_hazard_and_the_telling_direction_of_the_state_are_recovered():
    rng = np.random.default_rng(0)
    duration, states = rng.integers(1, 40, 6000), rng.normal(size=(6000, 2))
    ended = rng.random(6000) < expit(0.1 * duration - 3 + states @ [1.5, 0])
    cov = np.tile(1e-4 * np.eye(2), (6000, 1, 1))
    found = boundary.fit(boundary.Endings(duration, ended, np.ones((6000, 1)), states, cov), 0.1)
    assert found.weights[0] == pytest.approx([1.5, 0], abs=0.12)
    assert found.intercept == pytest.approx(-3, abs=0.12)


def test_regular_durations_give_a_steep_hazard_and_memoryless_ones_a_flat_one():
    rng = np.random.default_rng(0)
    regular, loose = (boundary.duration_slope(rng.normal(50, spread, 200)) for spread in (2, 10))
    # Lengths with a deviation of σ have a slope of about 1.1 / σ, which the prior pulls in.
    assert 0.25 < regular < 0.56
    assert loose == pytest.approx(0.11, abs=0.02)
    assert boundary.duration_slope(rng.exponential(50, 2000)) < 0.002


def test_a_few_equal_lengths_say_little_about_other_people():
    assert 50 * boundary.duration_slope(np.full(3, 50.0)) < boundary.USUAL_STEEPNESS + 2
