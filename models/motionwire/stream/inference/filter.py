"""The Rao-Blackwellised particle filter over action, duration and primitive (section 4).

A particle is a mode, the step at which its action began, and a weight. Each step expands every
particle over its few successors, merges equal ones, and keeps the best few of each mode. That
selection replaces the paper's sampling (equations 25 and 26) and needs no random numbers, so a
replay is exact.

Merging by sum gives the posterior of the present. Merging by maximum gives the best paths.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import kernel_step, lean_kernel
from motionwire.stream.inference.hazard import Hazard, end_probability

BACKGROUND = 0
"""The action that stands for rest and for unknown motion."""
ENDERS = 3
"""When maximising, only the best endings of this many actions start new ones."""
SUM, MAXIMUM = cast(bool, np.False_), cast(bool, np.True_)
"""Values of `maximise`. They are NumPy's, since numba compiles afresh for each Python literal."""
NEGLIGIBLE = 1e-200  # a lighter particle is dropped before it turns subnormal


class Chain(NamedTuple):
    """Mode m is primitive m % Z of action m // Z."""

    switches: Floats
    """(action, action) a of equation 13."""
    entry: Floats
    """(mode,) where an action begins."""
    moves: Floats
    """(action, primitive, primitive) θ of equation 5."""
    opening: Floats
    """(mode,) where a stream begins."""
    hazard: Hazard


class Particles(NamedTuple):
    weight: Floats
    """(mode, slot), summing to 1. An empty slot has 0."""
    start: Ints
    """(mode, slot)"""


class Workspace(NamedTuple):
    fresh: Particles
    origin: Ints
    """(mode, slot) the flat index of each particle's parent. For one whose action has just begun,
    −1 − its parent's rank in `enders`."""
    ending: Floats
    """(action,) the weight that ends at this step."""
    best_ending: Ints
    """(action,) the flat index of the particle that gave most of it."""
    enders: Ints
    """(ENDERS,) actions, by falling `ending`."""


def new_particles(modes: int, slots: int) -> Particles:
    return Particles(np.zeros((modes, slots)), np.zeros((modes, slots), np.int64))


def new_workspace(chain: Chain, slots: int) -> Workspace:
    actions, modes = len(chain.switches), len(chain.entry)
    return Workspace(
        new_particles(modes, slots),
        np.zeros((modes, slots), np.int64),
        np.zeros(actions),
        np.zeros(actions, np.int64),
        np.zeros(min(ENDERS, actions), np.int64),
    )


@lean_kernel
def advance(
    chain: Chain,
    particles: Particles,
    step: int,
    evidence: Floats,
    state_logit: Floats,
    maximise: bool,
    work: Workspace,
) -> None:
    """Move on to `step`, whose (mode,) log likelihoods are `evidence`. Step 0 starts afresh.

    `state_logit` is (mode,) ωᵀμ, the state's term in the hazard of equation 17.
    """
    weight, start = work.fresh
    for mode in range(len(weight)):
        for slot in range(weight.shape[1]):
            weight[mode, slot], start[mode, slot], work.origin[mode, slot] = 0, 0, 0
        if step == 0:
            weight[mode, 0] = chain.opening[mode]
    if step:
        _end(chain, particles, step, state_logit, maximise, work)
        if maximise:
            _rank_enders(work)
        for action in range(len(chain.switches)):
            _expand(chain, particles, action, step, maximise, work)
    _weigh(work.fresh, evidence, particles)


@kernel_step
def _end(
    chain: Chain,
    particles: Particles,
    step: int,
    state_logit: Floats,
    maximise: bool,
    work: Workspace,
) -> None:
    """Split each particle's weight into what ends and what goes on."""
    weight, primitives = particles.weight, chain.moves.shape[1]
    for action in range(len(chain.switches)):
        total = best = 0.0
        for mode in range(action * primitives, (action + 1) * primitives):
            if not chain.hazard.terminal[mode]:
                continue
            for slot in range(weight.shape[1]):
                if weight[mode, slot] > 0:
                    duration = step - particles.start[mode, slot]
                    ended = weight[mode, slot] * end_probability(
                        chain.hazard, action, mode, duration, state_logit[mode]
                    )
                    weight[mode, slot] -= ended
                    total += ended
                    if ended > best:
                        best, work.best_ending[action] = ended, mode * weight.shape[1] + slot
        work.ending[action] = best if maximise else total


@kernel_step
def _rank_enders(work: Workspace) -> None:
    for rank in range(len(work.enders)):
        best = -1
        for action in range(len(work.ending)):
            taken = False
            for earlier in range(rank):
                taken |= work.enders[earlier] == action
            if not taken and (best < 0 or work.ending[action] > work.ending[best]):
                best = action
        work.enders[rank] = best


@kernel_step
def _entering(chain: Chain, action: int, maximise: bool, work: Workspace) -> tuple[float, int]:
    """The weight with which `action` begins now, and the rank of the ending that it follows."""
    total, source = 0.0, 0
    if maximise:
        for rank in range(len(work.enders)):
            ender = work.enders[rank]
            if work.ending[ender] * chain.switches[ender, action] > total:
                total, source = work.ending[ender] * chain.switches[ender, action], rank
    else:
        for ender in range(len(work.ending)):
            total += work.ending[ender] * chain.switches[ender, action]
    return total, source


@kernel_step
def _expand(
    chain: Chain, particles: Particles, action: int, step: int, maximise: bool, work: Workspace
) -> None:
    """Offer each of the action's modes the particles that can reach it."""
    (weight, start), primitives = particles, chain.moves.shape[1]
    first, slots = action * primitives, weight.shape[1]
    fresh, began, origin = work.fresh.weight, work.fresh.start, work.origin
    entering, source = _entering(chain, action, maximise, work)
    for target in range(primitives):
        mode = first + target
        stay = chain.moves[action, target, target]
        for slot in range(slots):
            fresh[mode, slot], began[mode, slot] = weight[mode, slot] * stay, start[mode, slot]
            origin[mode, slot] = mode * slots + slot
        for primitive in range(primitives):
            move, parent = chain.moves[action, primitive, target], first + primitive
            if move > 0 and primitive != target:
                for slot in range(slots):
                    offered, index = weight[parent, slot] * move, parent * slots + slot
                    if offered > 0:
                        _offer(
                            fresh,
                            began,
                            origin,
                            mode,
                            offered,
                            start[parent, slot],
                            index,
                            maximise,
                        )
        if chain.entry[mode] > 0:
            offered = entering * chain.entry[mode]
            _offer(fresh, began, origin, mode, offered, step, -1 - source, maximise)


@kernel_step
def _offer(
    weight: Floats,
    start: Ints,
    origin: Ints,
    mode: int,
    offered: float,
    began: int,
    parent: int,
    maximise: bool,
) -> None:
    """Merge with the particle that began at the same step, or else challenge the lightest.

    When summing, the loser's weight stays in the slot, so that no probability is lost.
    """
    slot = 0
    for other in range(weight.shape[1]):
        if start[mode, other] == began:
            slot = other
            break
        if weight[mode, other] < weight[mode, slot]:
            slot = other
    held = weight[mode, slot]
    if offered > held:
        start[mode, slot], origin[mode, slot] = began, parent
    weight[mode, slot] = max(held, offered) if maximise else held + offered


@kernel_step
def _weigh(fresh: Particles, evidence: Floats, particles: Particles) -> None:
    (modes, slots), top, total = fresh.weight.shape, -np.inf, 0.0
    for mode in range(modes):
        top = max(top, evidence[mode])
    for mode in range(modes):
        likelihood = math.exp(evidence[mode] - top)
        for slot in range(slots):
            fresh.weight[mode, slot] *= likelihood
            total += fresh.weight[mode, slot]
    for mode in range(modes):
        for slot in range(slots):
            share = fresh.weight[mode, slot] / total
            particles.weight[mode, slot] = share if share > NEGLIGIBLE else 0.0
            particles.start[mode, slot] = fresh.start[mode, slot]
