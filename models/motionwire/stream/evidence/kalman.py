"""A Kalman filter for each mode, a mode being an action and one of its primitives.

Equations 3 and 4 with B = I, since the state lives in the observation's own coordinates:

    x' = A x + b + N(0, Q)        y = x + N(0, R)

X is integrated out here, which is the Rao-Blackwell step (equation 22). Gains are fixed at their
steady state, and the particles of a mode share its filter, so a step costs the same however many
particles there are. The mode is the last axis of every table, and the loops run along it.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats
from motionwire.compiled import hot_step, kernel_step
from motionwire.stream.evidence.lanes import FLOAT_LANES, add_products


class Systems(NamedTuple):
    """Linear dynamical systems, with the mode as the first axis."""

    dynamics: Floats
    offset: Floats
    dynamics_cov: Floats
    observation_cov: Floats
    """Diagonal."""


class Bank(NamedTuple):
    dynamics: Floats
    """(dim, dim, mode)"""
    offset: Floats
    """(dim, mode)"""
    whitener: Floats
    """(dim, dim, mode) lower triangular; gives the innovation unit covariance."""
    noise: Floats
    """(dim, mode) R, which is diagonal."""
    log_scale: Floats
    """(mode,) the log density of an innovation of zero."""
    cue_state: Floats
    """(dim, mode) ω of equation 17. The stored names call the state's part in a hazard its cue."""
    cue_surprise: Floats
    """(dim, mode) how a whitened innovation revises ωᵀx of the step before."""
    cue_softening: Floats
    """(mode,) 1 / √(1 + π/8 ωᵀΣω), which integrates the hazard over x (appendix D)."""


class Estimate(NamedTuple):
    mean: Floats
    """(dim, mode)"""
    residual: Floats
    innovation: Floats
    """Whitened."""
    log_likelihood: Floats
    """(mode,) of the latest observation, given those before."""
    state_logit: Floats
    """(mode,) ωᵀμ, where μ is the previous state given the latest observation."""


def tabulate(systems: Systems, boundary_weights: Floats) -> Bank:
    """The steady-state filters. `boundary_weights` is ω, (mode, dim)."""
    dynamics, offset, dynamics_cov, observation_cov = systems
    filtered = observation_cov
    for _ in range(200):
        predicted = dynamics @ filtered @ dynamics.mT + dynamics_cov
        whitener = np.linalg.inv(np.linalg.cholesky(predicted + observation_cov))
        gain = predicted @ whitener.mT
        filtered, before = predicted - gain @ gain.mT, filtered
        filtered = (filtered + filtered.mT) / 2  # an unstable A would magnify rounding's asymmetry
        if np.allclose(filtered, before, rtol=1e-9, atol=1e-12):
            break
    back_gain = filtered @ dynamics.mT @ whitener.mT
    smoothed = filtered - back_gain @ back_gain.mT
    variance = np.einsum("mi,mij,mj->m", boundary_weights, smoothed, boundary_weights)
    by_mode = Bank(
        dynamics=dynamics,
        offset=offset,
        whitener=whitener,
        noise=np.einsum("mii->mi", observation_cov),
        log_scale=np.linalg.slogdet(whitener)[1] - offset.shape[1] / 2 * np.log(2 * np.pi),
        cue_state=boundary_weights,
        cue_surprise=np.einsum("mi,mij->mj", boundary_weights, back_gain),
        cue_softening=softening(variance),
    )
    padded = np.arange(padded_modes(len(offset))).clip(max=len(offset) - 1)
    mode_last = (np.moveaxis(table[padded], 0, -1) for table in by_mode)
    return Bank(*(np.ascontiguousarray(table, np.float32) for table in mode_last))


def padded_modes(modes: int) -> int:
    """A bank repeats its last mode up to this many, so that loops have no odd tail."""
    return math.ceil(modes / FLOAT_LANES) * FLOAT_LANES


def softening(variance: Floats) -> Floats:
    """The k for which σ(k m) is close to the mean of σ(a), where a is N(m, variance)."""
    return 1 / np.sqrt(1 + np.pi / 8 * variance)


def new_estimate(bank: Bank) -> Estimate:
    mean, residual, innovation = np.zeros((3, *bank.offset.shape), np.float32)
    return Estimate(mean, residual, innovation, *np.zeros((2, len(bank.log_scale)), np.float32))


@kernel_step
def begin(estimate: Estimate, observed: Floats) -> None:
    """Start every filter at the first observation, which favours no mode."""
    for mode in range(len(estimate.state_logit)):
        estimate.log_likelihood[mode] = estimate.state_logit[mode] = 0
        for dim in range(len(observed)):
            estimate.mean[dim, mode] = observed[dim]


@hot_step
def update(bank: Bank, estimate: Estimate, observed: Floats) -> None:
    """Predict, then correct by one (dim,) observation."""
    mean, residual, innovation, log_likelihood, state_logit = estimate
    dims, modes = mean.shape
    for mode in range(modes):
        log_likelihood[mode], state_logit[mode] = bank.log_scale[mode], 0
    add_products(bank.cue_state, mean, state_logit)
    for row in range(dims):
        for mode in range(modes):
            residual[row, mode], innovation[row, mode] = bank.offset[row, mode] - observed[row], 0
        add_products(bank.dynamics[row], mean, residual[row])
        add_products(bank.whitener[row, : row + 1], residual, innovation[row])
    # The mean is y + R S⁻¹ (prediction − y), and S⁻¹ is the whitener's square: no gain is stored.
    for row in range(dims):
        for mode in range(modes):
            mean[row, mode] = 0
        add_products(bank.whitener[row:, row], innovation[row:], mean[row])
        for mode in range(modes):
            mean[row, mode] = observed[row] + bank.noise[row, mode] * mean[row, mode]
            log_likelihood[mode] -= np.float32(0.5) * innovation[row, mode] ** 2
            state_logit[mode] -= bank.cue_surprise[row, mode] * innovation[row, mode]
