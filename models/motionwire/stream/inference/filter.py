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
from motionwire.compiled import hot_step, inlined_step, kernel_step
from motionwire.stream.inference.hazard import Hazard, end_probability

BACKGROUND = 0
"""The action that stands for rest and for unknown motion."""
ENDERS = 3
"""When maximising, only the best endings of this many actions start new ones."""
SUM, MAXIMUM = cast(bool, np.False_), cast(bool, np.True_)
"""Values of `maximise`. They are NumPy's, since numba compiles afresh for each Python literal."""
USUAL_SLOTS = cast(int, np.int64(2))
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
    """(mode, slot) when maximising, the flat index of each particle's parent. For one whose
    action has just begun, −1 − its parent's rank in `enders`."""
    ending: Floats
    """(action,) the weight that ends at this step."""
    best_ending: Ints
    """(action,) the flat index of the particle that gave most of it."""
    enders: Ints
    """(ENDERS,) actions, by falling `ending`."""


class _Slots(NamedTuple):
    """One mode's row of `fresh` and of `origin`."""

    weight: Floats
    start: Ints
    origin: Ints
    slots: int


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


@hot_step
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
    slots = particles.weight.shape[1]
    if slots == USUAL_SLOTS:  # with that known, the compiler unrolls the loops over slots
        _advance(chain, particles, USUAL_SLOTS, step, evidence, state_logit, maximise, work)
    else:
        _advance(chain, particles, slots, step, evidence, state_logit, maximise, work)


@inlined_step
def _advance(
    chain: Chain,
    particles: Particles,
    slots: int,
    step: int,
    evidence: Floats,
    state_logit: Floats,
    maximise: bool,
    work: Workspace,
) -> None:
    if step == 0:
        _open(chain, work)
    else:
        _end(chain, particles, slots, step, state_logit, maximise, work)
        if maximise:
            _rank_enders(work)
            for action in range(len(chain.switches)):
                _expand(chain, particles, slots, action, step, MAXIMUM, work)
        else:  # apart, so that each is compiled for its own way of merging
            for action in range(len(chain.switches)):
                _expand(chain, particles, slots, action, step, SUM, work)
    _weigh(work.fresh, slots, evidence, particles)


@kernel_step
def _open(chain: Chain, work: Workspace) -> None:
    weight, start = work.fresh
    for mode in range(len(weight)):
        for slot in range(weight.shape[1]):
            weight[mode, slot], start[mode, slot], work.origin[mode, slot] = 0, 0, 0
        weight[mode, 0] = chain.opening[mode]


@inlined_step
def _end(
    chain: Chain,
    particles: Particles,
    slots: int,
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
            for slot in range(slots):
                if weight[mode, slot] > 0:
                    duration = step - particles.start[mode, slot]
                    ended = weight[mode, slot] * end_probability(
                        chain.hazard, action, mode, duration, state_logit[mode]
                    )
                    weight[mode, slot] -= ended
                    total += ended
                    if ended > best:
                        best, work.best_ending[action] = ended, mode * slots + slot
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


@inlined_step
def _expand(
    chain: Chain,
    particles: Particles,
    slots: int,
    action: int,
    step: int,
    maximise: bool,
    work: Workspace,
) -> None:
    """Offer each of the action's modes the particles that can reach it."""
    (weight, start), primitives = particles, chain.moves.shape[1]
    first = action * primitives
    entering, source = _entering(chain, action, maximise, work)
    for target in range(primitives):
        mode = np.uint64(first + target)  # unsigned, or each use asks if it is negative
        into = _Slots(work.fresh.weight[mode], work.fresh.start[mode], work.origin[mode], slots)
        stay = chain.moves[action, target, target]
        for slot in range(slots):
            into.weight[slot], into.start[slot] = weight[mode, slot] * stay, start[mode, slot]
            into.origin[slot] = (first + target) * slots + slot
        futile = np.inf if maximise else 0.0
        for slot in range(slots):
            futile = min(futile, into.weight[slot])
        for primitive in range(primitives):
            move, parent = chain.moves[action, primitive, target], np.uint64(first + primitive)
            if move > 0 and primitive != target:
                for slot in range(slots):
                    offered, index = weight[parent, slot] * move, (first + primitive) * slots + slot
                    if offered > futile:
                        _offer(into, offered, start[parent, slot], index, maximise)
        if chain.entry[mode] > 0:
            _offer(into, entering * chain.entry[mode], step, -1 - source, maximise)


@inlined_step
def _offer(into: _Slots, offered: float, began: int, parent: int, maximise: bool) -> None:
    """Merge with the particle that began at the same step, or else challenge the lightest.

    When summing, the loser's weight stays in the slot, so that no probability is lost.
    """
    slot, least = 0, np.inf
    for other in range(into.slots):
        rank = -1.0 if into.start[other] == began else into.weight[other]
        slot, least = other if rank < least else slot, min(rank, least)
    for other in range(into.slots):  # with no index that varies, the slots stay in registers
        held, given = into.weight[other], offered if other == slot else 0.0
        into.weight[other] = max(held, given) if maximise else held + given
        into.start[other] = began if given > held else into.start[other]
        if maximise:
            into.origin[other] = parent if given > held else into.origin[other]


@inlined_step
def _weigh(fresh: Particles, slots: int, evidence: Floats, particles: Particles) -> None:
    modes, top, total = len(fresh.weight), evidence[0], 0.0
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
