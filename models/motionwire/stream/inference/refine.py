"""Place a boundary finely, by offline inference in its neighbourhood (the paper's section 5)."""

import math
from typing import NamedTuple

from motionwire.arrays import Floats
from motionwire.compiled import kernel_step
from motionwire.stream.inference.filter import BACKGROUND

REACH_SECONDS = 0.67  # to each side: the paper's 40 frames, at 30 Hz
OBSERVATIONS_A_SECOND = 20.0


class Recent(NamedTuple):
    """Rings over the last steps."""

    evidence: Floats
    """(ring, action)"""
    marks: Floats
    """(ring, 2) each step's first frame, in the client's numbering and on its clock."""


@kernel_step
def edge(
    recent: Recent, action: int, other: int, guess: int, inside: int, outside: int, weight: float
) -> float:
    """The posterior mean of the step at which `action` meets `other`, or a pause between them.

    It lies near the filter's `guess`, between a step `inside` the action and one `outside`, and
    may fall between two steps. A short pause costs the best path two more boundaries than its
    evidence is worth, so it is found here and not there. `weight` scales the evidence.
    """
    first, last = min(inside, outside), max(inside, outside)
    if action == other or first == last:
        return float(min(max(guess, first), last))
    ring, spread = len(recent.evidence), max(guess - first, last - guess) / 2
    weight = weight if inside < outside else -weight
    gained, top, total, moment = 0.0, -1e300, 0.0, 0.0
    for step in range(first, last + 1):
        score = gained - 0.5 * ((step - guess) / spread) ** 2
        if score > top:
            rescale = math.exp(top - score)
            top, total, moment = score, total * rescale, moment * rescale
        total += math.exp(score - top)
        moment += math.exp(score - top) * step
        evidence = recent.evidence[step % ring]
        gained += weight * (evidence[action] - max(evidence[other], evidence[BACKGROUND]))
    return min(max(moment / total, first), last)


@kernel_step
def locate(recent: Recent, step: float) -> tuple[float, float]:
    """The client's frame number and time at a fractional step."""
    ring = len(recent.marks)
    low, high = recent.marks[math.floor(step) % ring], recent.marks[math.ceil(step) % ring]
    share = step - math.floor(step)
    return low[0] + share * (high[0] - low[0]), low[1] + share * (high[1] - low[1])
