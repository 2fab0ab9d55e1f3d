"""An HMM over a classifier's posteriors: filtered for live labels, and decoded for final ones."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numba
import numpy as np

from benchmarks.peers.task import UNSCORED
from motionwire.arrays import Floats, Ints

PSEUDO_COUNT = 0.5  # of each transition, so that an order that training lacks stays possible
LEAST_POSTERIOR = 1e-6


class Smoothing(NamedTuple):
    weight: float
    """The power of each step's evidence. Steps overlap, so at 1 they are counted many times."""
    prior_power: float
    """At 1 the posteriors are divided by the states' shares, which makes them likelihoods."""
    lag: int = 0
    """Steps by which final labels are moved earlier, since a causal classifier is late."""


class Chain(NamedTuple):
    shares: Floats
    """(state,)"""
    transitions: Floats
    """(from, to)"""

    @classmethod
    def counted(cls, targets: Sequence[Ints], states: int) -> Self:
        counts = np.full((states, states), PSEUDO_COUNT)
        for own in targets:
            scored = own[own != UNSCORED]
            np.add.at(counts, (scored[:-1], scored[1:]), 1)
        totals = counts.sum(axis=1)
        return cls(totals / totals.sum(), counts / totals[:, None])

    def live(self, posteriors: Floats, smoothing: Smoothing | None, belief: Floats) -> Ints:
        """(step,) the likeliest state given the past. `belief` is (state,), and is moved on."""
        if smoothing is None:
            return posteriors.argmax(axis=1)
        return _filter(self._evidence(posteriors, smoothing), self.transitions, belief)

    def final(self, posteriors: Floats, smoothing: Smoothing) -> Ints:
        """(step,) the likeliest path through a whole recording."""
        evidence = np.log(self._evidence(posteriors, smoothing))
        path = _viterbi(evidence, np.log(self.transitions), np.log(self.shares))
        return path[np.minimum(np.arange(len(path)) + smoothing.lag, len(path) - 1)]

    def _evidence(self, posteriors: Floats, smoothing: Smoothing) -> Floats:
        likelihoods = (posteriors + LEAST_POSTERIOR) / self.shares**smoothing.prior_power
        return likelihoods**smoothing.weight


@numba.njit(cache=True)
def _filter(evidence: Floats, transitions: Floats, belief: Floats) -> Ints:
    states = np.empty(len(evidence), np.int64)
    for step in range(len(evidence)):
        joint = (belief @ transitions) * evidence[step]
        belief[:] = joint / joint.sum()
        states[step] = belief.argmax()
    return states


@numba.njit(cache=True)
def _viterbi(log_evidence: Floats, log_transitions: Floats, log_start: Floats) -> Ints:
    steps, states = log_evidence.shape
    best, origins = log_start + log_evidence[0], np.zeros((steps, states), np.int64)
    for step in range(1, steps):
        before, best = best, np.full(states, -np.inf)
        for origin in range(states):
            for state in range(states):
                score = before[origin] + log_transitions[origin, state] + log_evidence[step, state]
                if score > best[state]:
                    best[state], origins[step, state] = score, origin
    path = np.full(steps, best.argmax())
    for step in range(steps - 1, 0, -1):
        path[step - 1] = origins[step, path[step]]
    return path
