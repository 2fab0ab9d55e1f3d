"""A textbook Rao-Blackwellised particle filter for a switching linear dynamical system.

Each particle draws its next mode, and makes a full Kalman update (Doucet et al., UAI 2000). All
particles go through NumPy in one batch. Only its cost is compared, which depends on its sizes and
not on its numbers, so the system that is timed is random.
"""

from typing import NamedTuple, Self

import numpy as np

from motionwire.arrays import Floats

MODES, DIMENSIONS, PARTICLES = 60, 10, 200


class System(NamedTuple):
    transitions: Floats
    """(from mode, to mode)"""
    dynamics: Floats
    """(mode, dimension, dimension), like the rest."""
    dynamics_cov: Floats
    emissions: Floats
    emissions_cov: Floats

    @classmethod
    def random(cls, rng: np.random.Generator, modes: int, dimensions: int) -> Self:
        identities = np.tile(np.eye(dimensions), (modes, 1, 1))
        dynamics, emissions = rng.normal(0.9 * identities, 0.02, (2, *identities.shape))
        transitions = 0.9 * np.eye(modes) + 0.1 * rng.dirichlet(np.ones(modes), modes)
        return cls(transitions, dynamics, 0.1 * identities, emissions, 0.1 * identities)


class ParticleFilter:
    def __init__(self, system: System, particles: int, rng: np.random.Generator) -> None:
        self._system, self._rng = system, rng
        self._thresholds = system.transitions.cumsum(axis=1)[:, :-1]
        modes, dimensions, _ = system.dynamics.shape
        self.modes = rng.integers(modes, size=particles)
        self.means = np.zeros((particles, dimensions, 1))
        self.covs = np.tile(np.eye(dimensions), (particles, 1, 1))

    def push(self, frame: Floats) -> None:
        """Draw the modes, predict, update with a (dimension,) frame, and resample."""
        system, count = self._system, len(self.modes)
        modes = (self._rng.random((count, 1)) > self._thresholds[self.modes]).sum(axis=1)
        dynamics, emissions = system.dynamics[modes], system.emissions[modes]
        means = dynamics @ self.means
        covs = dynamics @ self.covs @ dynamics.mT + system.dynamics_cov[modes]

        errors, seen = frame[:, None] - emissions @ means, emissions @ covs
        error_covs = seen @ emissions.mT + system.emissions_cov[modes]
        solved = np.linalg.solve(error_covs, np.concatenate([errors, seen], axis=2))
        corrections = seen.mT @ solved
        means, covs = means + corrections[..., :1], covs - corrections[..., 1:]
        distances = (errors.mT @ solved[..., :1]).ravel()
        log_weights = -0.5 * (distances + np.linalg.slogdet(error_covs).logabsdet)

        edges = np.exp(log_weights - log_weights.max()).cumsum()
        kept = edges.searchsorted((self._rng.random() + np.arange(count)) / count * edges[-1])
        self.modes, self.means, self.covs = modes[kept], means[kept], covs[kept]
