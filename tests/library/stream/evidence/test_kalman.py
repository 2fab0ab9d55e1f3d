import numpy as np
import pytest
from scipy.integrate import quad
from scipy.linalg import block_diag, solve_discrete_are
from scipy.special import expit
from scipy.stats import multivariate_normal, norm

from motionwire.stream.evidence import kalman
from motionwire.stream.inference.hazard import Hazard
from motionwire.stream.inference.hazard import end_probability as ending
from tests.kernels import runnable

begin, update, end_probability = map(runnable, (kalman.begin, kalman.update, ending))

DIMS, MODES = 3, 2


def random_systems(rng):
    def covariances(scale):
        roots = rng.normal(size=(MODES, DIMS, DIMS))
        return scale * (roots @ roots.mT + np.eye(DIMS))

    dynamics = 0.6 * np.eye(DIMS) + 0.2 * rng.normal(size=(MODES, DIMS, DIMS))
    return kalman.Systems(
        dynamics, rng.normal(size=(MODES, DIMS)), covariances(0.2), covariances(0.1) * np.eye(DIMS)
    )


def joint_gaussian(system, first, steps):
    """Of the states 0..steps and the observations 1..steps, from the steady state at `first`."""
    dynamics, offset, dynamics_cov, observation_cov = system
    predicted = solve_discrete_are(dynamics.T, np.eye(DIMS), dynamics_cov, observation_cov)
    steady = predicted - predicted @ np.linalg.solve(predicted + observation_cov, predicted)
    shift = np.kron(np.eye(steps + 1, k=-1), dynamics)
    unroll = np.linalg.inv(np.eye(len(shift)) - shift)
    mean = unroll @ np.concatenate([first, *[offset] * steps])
    cov = unroll @ block_diag(steady, *[dynamics_cov] * steps) @ unroll.T
    noisy = cov[DIMS:, DIMS:] + np.kron(np.eye(steps), observation_cov)
    return mean, cov, cov[:, DIMS:], noisy


@pytest.mark.parametrize("mode", range(MODES))
def test_the_filter_equals_conditioning_the_joint_gaussian(mode):
    rng = np.random.default_rng(0)
    systems, weights = random_systems(rng), rng.normal(size=(MODES, DIMS))
    bank, observed = kalman.tabulate(systems, weights), rng.normal(size=(6, DIMS)).astype("f4")
    estimate, total = kalman.new_estimate(bank), 0.0
    begin(estimate, observed[0])
    for row in observed[1:]:
        update(bank, estimate, row)
        total += estimate.log_likelihood[mode]

    mean, cov, cross, noisy = joint_gaussian([part[mode] for part in systems], observed[0], 5)
    seen, previous = observed[1:].ravel(), slice(-2 * DIMS, -DIMS)
    states = mean + cross @ np.linalg.solve(noisy, seen - mean[DIMS:])
    spread = (cov - cross @ np.linalg.solve(noisy, cross.T))[previous, previous]
    assert total == pytest.approx(multivariate_normal(mean[DIMS:], noisy).logpdf(seen), rel=1e-5)
    assert estimate.mean[:, mode] == pytest.approx(states[-DIMS:], abs=1e-5)
    assert estimate.state_logit[mode] == pytest.approx(weights[mode] @ states[previous], abs=1e-5)
    variance = weights[mode] @ spread @ weights[mode]
    assert bank.cue_softening[mode] == pytest.approx(kalman.softening(variance), rel=1e-5)


def hazard(variance, floor=0.0, cap=1.0):
    softening = kalman.softening(np.array([variance]))
    return Hazard(
        np.array([0.1]),
        np.array([-3.0]),
        softening,
        np.array([True]),
        *np.array([[floor], [cap], [0.0]]),
    )


@pytest.mark.parametrize("variance", [0.01, 1.0, 9.0])
@pytest.mark.parametrize(("duration", "state_logit"), [(5, 0.0), (30, 0.7), (45, -0.5), (20, 3.0)])
def test_the_hazard_is_the_logistic_integrated_over_the_state(variance, duration, state_logit):
    def integrand(x):
        return expit(0.1 * duration - 3.0 + x) * norm.pdf(x, state_logit, np.sqrt(variance))

    exact = quad(
        integrand, state_logit - 10 * np.sqrt(variance), state_logit + 10 * np.sqrt(variance)
    )[0]
    assert end_probability(hazard(variance), 0, 0, duration, state_logit) == pytest.approx(
        exact, abs=0.012
    )


def test_the_hazard_neither_forces_an_end_nor_forbids_one():
    bounded = hazard(0.0, floor=0.1, cap=0.4)
    assert [end_probability(bounded, 0, 0, duration, 0.0) for duration in (1, 10**9)] == [0.1, 0.4]
