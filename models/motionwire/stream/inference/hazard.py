"""The discriminative boundary model: the probability that an action ends now (equations 14–18)."""

import math
from typing import NamedTuple

from motionwire.arrays import Floats, Mask
from motionwire.compiled import kernel_step


class Hazard(NamedTuple):
    slope: Floats
    """(action,) ν, for each step of duration. Zero gives geometric durations."""
    intercept: Floats
    """(action,) −νβ"""
    softening: Floats
    """(mode,) see `kalman.softening`."""
    terminal: Mask
    """(mode,) whether an action may end in it (equation 18)."""
    floor: Floats
    """(action,) so that an action can be much shorter than any in training."""
    cap: Floats
    """(action,) so that it can be much longer: a bare logistic would force an end."""
    usual_logit: Floats
    """(action,) ωᵀx for the mean state of its last stage."""


@kernel_step
def end_probability(
    hazard: Hazard, action: int, mode: int, duration: int, state_logit: float
) -> float:
    """For a terminal mode, after `duration` steps. `state_logit` is ωᵀμ."""
    logit = hazard.slope[action] * duration + hazard.intercept[action] + state_logit
    probability = 1 / (1 + math.exp(-hazard.softening[mode] * logit))
    return min(hazard.cap[action], max(hazard.floor[action], probability))
