"""Place a boundary finely, by offline inference in its neighbourhood (the paper's section 5)."""

import math
from typing import NamedTuple

from motionwire.arrays import Floats
from motionwire.compiled import kernel_step
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.inference.hazard import Hazard, end_probability

REACH_SECONDS = 0.67  # to each side: the paper's 40 frames, at 30 Hz
OBSERVATIONS_A_SECOND = 20.0


class Recent(NamedTuple):
    """Rings over the last steps."""

    evidence: Floats
    """(ring, action)"""
    marks: Floats
    """(ring, 2) each step's first frame, in the client's numbering and on its clock."""
    state_logit: Floats
    """(ring, action) of its last mode."""


class Edge(NamedTuple):
    """Where an action meets another, as the best path has it. All but the actions are steps."""

    action: int
    other: int
    guess: int
    inside: int
    """The farthest into `action` that it may lie."""
    outside: int
    began: int
    """The start of the earlier of the two."""


@kernel_step
def place(recent: Recent, hazard: Hazard, edge: Edge, weight: float, hazard_weight: float) -> float:
    """The posterior mean of an edge's step, which may fall between two steps.

    The posterior takes the evidence, scaled by `weight`, and the hazard of the action that ends.
    A pause may lie between the two actions: a short one costs the best path two more boundaries
    than its evidence is worth, so it is found here and not there.
    """
    action, other, guess, inside, outside, began = edge
    first, last = min(inside, outside), max(inside, outside)
    if action == other or first == last:
        return float(min(max(guess, first), last))
    ending = action if inside < outside else other
    mode = (ending + 1) * (len(hazard.terminal) // len(hazard.slope)) - 1
    ring, spread = len(recent.evidence), max(guess - first, last - guess) / 2
    weight = weight if inside < outside else -weight
    gained, top, total, moment = 0.0, -1e300, 0.0, 0.0
    for step in range(first, last + 1):
        ends = end_probability(
            hazard, ending, mode, step - began, recent.state_logit[step % ring, ending]
        )
        score = gained + hazard_weight * math.log(ends) - 0.5 * ((step - guess) / spread) ** 2
        if score > top:
            rescale = math.exp(top - score)
            top, total, moment = score, total * rescale, moment * rescale
        total += math.exp(score - top)
        moment += math.exp(score - top) * step
        evidence = recent.evidence[step % ring]
        gained += weight * (evidence[action] - max(evidence[other], evidence[BACKGROUND]))
        gained += hazard_weight * math.log1p(-ends)
    return min(max(moment / total, first), last)
