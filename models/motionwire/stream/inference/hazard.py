"""The discriminative boundary model: the chance that an action ends now (equations 14, 17, 18)."""

import math
from typing import NamedTuple

from motionwire.arrays import Floats, Mask
from motionwire.compiled import lean_kernel


class Hazard(NamedTuple):
    slope: Floats
    """(action,) ν, for each step of duration. Zero gives geometric durations."""
    intercept: Floats
    """(action,) −νβ"""
    softening: Floats
    """(mode,) see `kalman.softening`."""
    terminal: Mask
    """(mode,) whether an action may end in it (equation 18)."""
    floor: float
    """So that an action can be much shorter than any in training."""
    cap: float
    """So that it can be much longer: a bare logistic would force an end."""


@lean_kernel
def end_chance(hazard: Hazard, action: int, mode: int, duration: int, cue: float) -> float:
    """For a terminal mode, after `duration` steps. `cue` is ωᵀμ."""
    logit = hazard.slope[action] * duration + hazard.intercept[action] + cue
    chance = 1 / (1 + math.exp(-hazard.softening[mode] * logit))
    return min(hazard.cap, max(hazard.floor, chance))
