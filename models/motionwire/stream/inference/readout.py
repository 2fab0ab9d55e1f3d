"""Read the present state off the filter whose particles sum over paths."""

import math
from typing import NamedTuple

from motionwire.arrays import Floats, Ints
from motionwire.compiled import kernel_step
from motionwire.stream.inference.filter import Particles

# A reading is a vector: these, then the posterior of each action.
ACTION, CONFIDENCE, PRIMITIVE, STAGE, ELAPSED, PROGRESS, BOUNDARY, FILTER_ODDS, NETWORK_ODDS = (
    range(9)
)
POSTERIOR = 9
JUST_NOW_SECONDS = 0.25
STAGE_SLACK = 0.1  # of an action: how far the clock may pull progress outside its stage


class Readout(NamedTuple):
    stages: Ints
    """(mode,) g of equation 8."""
    spans: Floats
    """(mode, 2) the shares of its action between which a mode's stage usually lies."""
    typical_seconds: Floats
    """(action,)"""
    calibration: Floats
    """(3,) a bias, and weights for the log odds of the filter and of the network."""
    step_seconds: float


@kernel_step
def log_odds(probability: float) -> float:
    return math.log((probability + 1e-4) / (1 - probability + 1e-4))


@kernel_step
def clear(out: Floats) -> None:
    """No label, and no claim to know that nothing is happening."""
    for field in range(len(out)):
        out[field] = 0


@kernel_step
def read(
    readout: Readout, particles: Particles, step: int, present: Floats, missing: float, out: Floats
) -> None:
    """Update the reading `out`. `present` is the network's posterior of each action."""
    weight, actions = particles.weight, len(present)
    primitives, winner, out[BOUNDARY] = len(weight) // actions, 0, 0.0
    recently = step - max(1.0, JUST_NOW_SECONDS / readout.step_seconds)
    for action in range(actions):
        total = fresh = 0.0
        for mode in range(action * primitives, (action + 1) * primitives):
            for slot in range(weight.shape[1]):
                total += weight[mode, slot]
                fresh += weight[mode, slot] * (particles.start[mode, slot] > recently)
        out[POSTERIOR + action] = min(total, 1.0)
        out[BOUNDARY] = min(out[BOUNDARY] + fresh, 1.0)
        if total > out[POSTERIOR + winner]:
            winner = action
    _describe(readout, particles, step, winner, primitives, out)
    out[FILTER_ODDS] = log_odds(out[POSTERIOR + winner])
    out[NETWORK_ODDS] = log_odds(min(1.0, float(present[winner])))
    weights = readout.calibration
    odds = weights[0] + weights[1] * out[FILTER_ODDS] + weights[2] * out[NETWORK_ODDS]
    out[CONFIDENCE] = (1 - missing / 2) / (1 + math.exp(-odds))


@kernel_step
def _describe(
    readout: Readout, particles: Particles, step: int, action: int, primitives: int, out: Floats
) -> None:
    """The primitive, stage, age and progress of the winning action."""
    (weight, start), first = particles, action * primitives
    best_mode, best_slot, progress = first, 0, 0.0
    for mode in range(first, first + primitives):
        low, high = readout.spans[mode, 0] - STAGE_SLACK, readout.spans[mode, 1] + STAGE_SLACK
        for slot in range(weight.shape[1]):
            seconds = (step + 1 - start[mode, slot]) * readout.step_seconds
            by_clock = seconds / readout.typical_seconds[action]
            progress += weight[mode, slot] * min(max(by_clock, low), high, 1.0)
            if weight[mode, slot] > weight[best_mode, best_slot]:
                best_mode, best_slot = mode, slot
    progress = min(1.0, progress / out[POSTERIOR + action])
    elapsed = (step + 1 - start[best_mode, best_slot]) * readout.step_seconds
    if step and action == out[ACTION] and elapsed > out[ELAPSED] / 2:  # still the same action
        progress = max(progress, out[PROGRESS])
    out[ACTION], out[PRIMITIVE], out[STAGE] = action, best_mode - first, readout.stages[best_mode]
    out[ELAPSED], out[PROGRESS] = elapsed, progress
