import numpy as np
import pytest

from motionwire.stream.learning.slds import substructure
from motionwire.stream.learning.slds.substructure import Examples, Prior

STAGES = np.array([0, 1, 2])
OFFSETS = np.array([[0.6, 0.0], [0.0, 0.6], [-0.6, 0.0]])


def draw(rng, noise, examples=40):
    """From three known systems in order, with every boundary somewhere else."""
    observed, truth = [], []
    for _ in range(examples):
        state = rng.normal(size=2)
        for primitive in np.repeat(STAGES, rng.integers(8, 25, 3)):
            state = 0.7 * state + OFFSETS[primitive] + rng.normal(0, 0.15, 2)
            observed.append(state + rng.normal(0, noise, 2))
            truth.append(primitive)
    truth = np.array(truth)
    first = np.diff(truth, prepend=2) < 0
    return Examples(np.array(observed), first, ~first, np.zeros((len(truth), 3))), truth


def fit(blockwise, penalty, iterations, noise=0.15):
    rng = np.random.default_rng(0)
    examples, truth = draw(rng, noise)
    guess = np.eye(3)[
        np.where(rng.random(len(truth)) < 0.4, rng.integers(3, size=len(truth)), truth)
    ]
    prior = Prior(substructure.pool(examples.observed, examples.linked), STAGES, blockwise, penalty)
    return substructure.fit(examples, guess, prior, iterations), truth


@pytest.mark.parametrize("blockwise", [True, False])
def test_no_iteration_of_em_lowers_its_objective(blockwise):
    bounds = np.array(fit(blockwise, 0.0, 25)[0].bounds)
    assert (np.diff(bounds) > -1e-7).all()
    assert bounds[-1] > bounds[0] + 100


@pytest.mark.parametrize("blockwise", [True, False])
def test_nor_with_a_penalty_once_the_surviving_transitions_are_fixed(blockwise):
    early, late = fit(blockwise, 4.0, 70)[0], fit(blockwise, 4.0, 80)[0]
    assert ((early.moves > 0) == (late.moves > 0)).all()
    assert not late.moves.all()
    assert (np.diff(late.bounds[70:]) > -1e-7).all()


def test_em_recovers_the_systems_and_their_order():
    found, truth = fit(True, 4.0, 60)
    assert (found.posterior.argmax(axis=1) == truth).mean() > 0.95
    resting = np.linalg.solve(np.eye(2) - found.systems.dynamics, found.systems.offset[..., None])
    assert resting[..., 0] == pytest.approx(OFFSETS / 0.3, abs=0.25)
    assert not np.tril(found.moves, -1).any()


def test_em_puts_a_noisier_sensor_down_to_observation_noise():
    quiet, noisy = (fit(True, 4.0, 60, noise)[0].systems.observation_cov for noise in (0.02, 0.3))
    assert np.einsum("zii->", noisy) > 3 * np.einsum("zii->", quiet)
