"""Learn one action's switching linear dynamical system, by EM (equations 3 to 12).

The exact posterior over X and Z is a mixture that grows with time, so the E step is variational:
a Gaussian chain for X given the posterior of Z, and a Markov chain for Z given the moments of X.
Each part of an iteration maximises the same lower bound, which therefore never falls.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.compiled import lean_kernel
from motionwire.stream.evidence.kalman import Systems
from motionwire.stream.learning.slds import transitions
from motionwire.stream.learning.slds.smoother import Moments, smooth

PRIOR_STEPS = 20.0  # of the motion of all actions, added to each primitive's own
NOISE_SHARE = 0.1  # of the one-step error: the prior guess for R
START_VARIANCE = 10.0
IN_ORDER_COUNT = 0.05  # keeps every move within a stage, or to the next, possible


class Examples(NamedTuple):
    """Examples of one action, end to end."""

    observed: Floats
    """(time, dim)"""
    first: Mask
    """(time,) where an example begins."""
    linked: Mask
    """(time,) where a step comes straight after the one before."""
    anchors: Floats
    """(time, primitive) log weights that tie the stages to the start and the end."""


@dataclass(frozen=True)
class Prior:
    pooled: Floats
    """The second moments of (x, previous x, 1) over all actions."""
    stages: Ints
    blockwise: bool
    penalty: float
    """α of equations 6 and 10."""


@dataclass(frozen=True)
class Fit:
    systems: Systems
    moves: Floats
    counts: Floats
    """ξ"""
    posterior: Floats
    """(time, primitive)"""
    moments: Moments
    bounds: list[float]
    """The objective after each iteration."""


def pool(observed: Floats, linked: Mask) -> Floats:
    """`Prior.pooled`. A little noise is added, so that no direction is known exactly."""
    rows = _with_previous(observed)[linked]
    noise = np.diag([*[1e-3] * (rows.shape[1] - 1), 1e-9])
    pooled: Floats = (rows.T @ rows + np.eye(len(noise))) / (len(rows) + 1) + noise
    return pooled


def broad(prior: Prior) -> Systems:
    """The systems of an action with no examples: they fit all motion loosely."""
    count, size = len(prior.stages), len(prior.pooled)
    nothing = np.zeros((count, size, size)), np.zeros((count, size // 2, size // 2))
    return _maximise(*nothing, np.zeros(count), prior)


def fit(examples: Examples, posterior: Floats, prior: Prior, iterations: int) -> Fit:
    """EM from the (time, primitive) `posterior` of a first guess."""
    observed, first, linked, anchors = examples
    none = np.zeros((*observed.shape, observed.shape[1]))
    moments = Moments(observed, none, none[1:], 0.0)
    counts: Floats = (posterior[:-1] * ~first[1:, None]).T @ posterior[1:]
    bounds: list[float] = []
    for _ in range(iterations):
        paired, errors = _statistics(examples, moments, posterior)
        systems = _maximise(paired, errors, posterior.sum(axis=0), prior)
        moves = estimate_moves(counts, prior)
        moments = _infer_states(examples, posterior, systems)
        likelihood = _expected_log_likelihood(systems, examples, moments) + anchors
        posterior, counts, bound = _infer_primitives(likelihood, first, moves)
        unlinked = (moments.mean[~linked] ** 2).sum() + np.einsum("tii->", moments.cov[~linked])
        bound -= (unlinked / START_VARIANCE + moments.log_det) / 2
        bounds.append(bound + _log_prior(systems, moves, prior))
    return Fit(systems, estimate_moves(counts, prior), counts, posterior, moments, bounds)


def estimate_moves(counts: Floats, prior: Prior) -> Floats:
    counts = counts + IN_ORDER_COUNT * ~transitions.out_of_order(prior.stages)
    if prior.blockwise:
        return transitions.blockwise(counts, prior.stages, prior.penalty)
    return transitions.sparse(counts, prior.penalty)


def _with_previous(states: Floats) -> Floats:
    return np.column_stack([states, np.roll(states, 1, axis=0), np.ones(len(states))])


def _statistics(examples: Examples, moments: Moments, posterior: Floats) -> tuple[Floats, Floats]:
    """For each primitive, the summed second moments of (x, previous x, 1) and of the observation's
    error."""
    mean, cov, cross, _ = moments
    rows, error, dims = _with_previous(mean), examples.observed - mean, mean.shape[1]
    now, before, moving = slice(0, dims), slice(dims, 2 * dims), posterior.T * examples.linked
    paired = (moving[:, None] * rows.T) @ rows
    paired[:, now, now] += _weighted(moving, cov)
    paired[:, before, before] += _weighted(moving[:, 1:], cov[:-1])
    together = _weighted(moving[:, 1:], cross)
    paired[:, now, before] += together
    paired[:, before, now] += together.mT
    return paired, (posterior.T[:, None] * error.T) @ error + _weighted(posterior.T, cov)


def _weighted(weights: Floats, matrices: Floats) -> Floats:
    """(sum, dim, dim) from (sum, matrix) `weights` and (matrix, dim, dim) `matrices`."""
    count, rows, columns = matrices.shape
    return (weights @ matrices.reshape(count, rows * columns)).reshape(-1, rows, columns)


def _traces(matrices: Floats, forms: Floats) -> Floats:
    """(matrix, form) the sum of their elementwise product."""
    size = forms[0].size
    traces: Floats = matrices.reshape(-1, size) @ forms.reshape(-1, size).T
    return traces


def _regress(paired: Floats) -> tuple[Floats, Floats]:
    """[A b], and the covariance of what they leave."""
    dims = paired.shape[-1] // 2
    weights = np.linalg.solve(paired[..., dims:, dims:], paired[..., dims:, :dims]).mT
    left = paired[..., :dims, :dims] - weights @ paired[..., dims:, :dims]
    return weights, (left + left.mT) / (2 * paired[..., -1:, -1:])


def _pseudo_statistics(prior: Prior) -> tuple[Floats, Floats]:
    return PRIOR_STEPS * prior.pooled, PRIOR_STEPS * NOISE_SHARE * _regress(prior.pooled)[1]


def _maximise(paired: Floats, errors: Floats, steps: Floats, prior: Prior) -> Systems:
    pseudo_paired, pseudo_errors = _pseudo_statistics(prior)
    weights, dynamics_cov = _regress(paired + pseudo_paired)
    observation_cov = (errors + pseudo_errors) / (steps + PRIOR_STEPS)[:, None, None]
    observation_cov *= np.eye(errors.shape[1])
    return Systems(weights[..., :-1], weights[..., -1], dynamics_cov, observation_cov)


def _dynamics_form(systems: Systems) -> Floats:
    """For each primitive, −2 log p(x | previous x) as a quadratic form in (x, previous x, 1)."""
    dynamics, offset, dynamics_cov, _ = systems
    identity = np.broadcast_to(np.eye(offset.shape[1]), dynamics.shape)
    residual = np.concatenate([identity, -dynamics, -offset[..., None]], axis=2)
    form: Floats = residual.mT @ np.linalg.solve(dynamics_cov, residual)
    form[:, -1, -1] += np.linalg.slogdet(dynamics_cov)[1]
    return form


def _observation_cost(systems: Systems, squares: Floats) -> Floats:
    """(time, primitive) −2 log p(y | x), for the (time, dim) mean squares of y − x."""
    variances = np.einsum("zii->zi", systems.observation_cov)
    cost: Floats = squares @ (1 / variances).T + np.log(variances).sum(axis=1)
    return cost


def _expected_log_likelihood(systems: Systems, examples: Examples, moments: Moments) -> Floats:
    """(time, primitive), up to a constant."""
    mean, cov, cross, _ = moments
    rows, form, dims = _with_previous(mean), _dynamics_form(systems), mean.shape[1]
    now, before = slice(0, dims), slice(dims, 2 * dims)
    cost: Floats = np.einsum("zti,ti->tz", rows @ form, rows) + _traces(cov, form[:, now, now])
    cost[1:] += _traces(cov[:-1], form[:, before, before])
    cost[1:] += 2 * _traces(cross, form[:, now, before])
    cost[~examples.linked] = 0
    squares = (examples.observed - mean) ** 2 + np.einsum("tii->ti", cov)
    return -(cost + _observation_cost(systems, squares)) / 2


def _log_prior(systems: Systems, moves: Floats, prior: Prior) -> float:
    """Transitions that the penalty has removed are left out: there the prior is unbounded."""
    paired, errors = _pseudo_statistics(prior)
    observing = PRIOR_STEPS * _observation_cost(systems, np.diag(errors) / PRIOR_STEPS)
    total = -((paired * _dynamics_form(systems)).sum() + observing.sum()) / 2
    in_order = ~transitions.out_of_order(prior.stages)
    total += IN_ORDER_COUNT * np.log(moves[in_order & (moves > 0)]).sum()
    charged = moves
    if prior.blockwise:
        stages, firsts = np.unique(prior.stages, return_index=True)
        charged = (moves[firsts] @ (prior.stages[:, None] == stages)) * transitions.out_of_order(
            stages
        )
    return float(total - prior.penalty * np.log(charged[charged > 0]).sum())


def _infer_states(examples: Examples, posterior: Floats, systems: Systems) -> Moments:
    dynamics, offset, dynamics_cov, observation_cov = systems
    moving = posterior * examples.linked[:, None]
    precision, pull = np.linalg.inv(dynamics_cov), np.linalg.solve(dynamics_cov, dynamics)
    sharpness = posterior @ (1 / np.einsum("zii->zi", observation_cov))
    linear = sharpness * examples.observed
    weights = np.hstack([moving, np.roll(moving, -1, axis=0)])  # the first step is never linked
    diagonal = _weighted(weights, np.concatenate([precision, dynamics.mT @ pull]))
    np.einsum("tii->ti", diagonal)[:] += sharpness
    diagonal[~examples.linked] += np.eye(offset.shape[1]) / START_VARIANCE
    linear += moving @ np.einsum("zij,zj->zi", precision, offset)
    linear[:-1] -= moving[1:] @ np.einsum("zji,zj->zi", pull, offset)
    return smooth(diagonal, _weighted(moving[1:], -pull), linear)


def _infer_primitives(
    log_likelihood: Floats, first: Mask, moves: Floats
) -> tuple[Floats, Floats, float]:
    """Forward-backward: the posterior of Z, the expected counts ξ, and the log normaliser."""
    top = log_likelihood.max(axis=1, keepdims=True)
    likelihood = np.exp(np.maximum(log_likelihood - top, -200))
    forward, backward, scales = (
        np.zeros_like(likelihood),
        np.ones_like(likelihood),
        np.zeros(len(top)),
    )
    _forward_backward(likelihood, first, np.ascontiguousarray(moves), forward, backward, scales)
    arriving = likelihood * backward / scales[:, None] * ~first[:, None]
    counts = moves * (forward[:-1].T @ arriving[1:])
    return forward * backward, counts, float(np.log(scales).sum() + top.sum())


@lean_kernel
def _forward_backward(
    likelihood: Floats,
    first: Mask,
    moves: Floats,
    forward: Floats,
    backward: Floats,
    scales: Floats,
) -> None:
    steps, count = likelihood.shape
    for step in range(steps):
        for to in range(count):
            for source in range(count):
                reach = (
                    1 / count**2 if first[step] else forward[step - 1, source] * moves[source, to]
                )
                forward[step, to] += reach * likelihood[step, to]
            scales[step] += forward[step, to]
        for to in range(count):
            forward[step, to] /= scales[step]
    for step in range(steps - 1, 0, -1):
        for source in range(0 if first[step] else count):
            total = 0.0
            for to in range(count):
                total += moves[source, to] * likelihood[step, to] * backward[step, to]
            backward[step - 1, source] = min(total / scales[step], 1e200)
