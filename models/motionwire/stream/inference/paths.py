"""The past of each particle of the maximising filter, in constant memory.

A particle carries a record of its open span. When a span ends and others begin from it, its record
goes into a ring, under the step at which it ended. So a path is a short chain of spans, which can
be followed back as far as the ring reaches.
"""

from typing import Any, NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.compiled import kernel_step
from motionwire.stream.inference.filter import BACKGROUND, ENDERS, Particles, Workspace

PRIMITIVES = 5

SPAN = np.dtype(
    [
        ("start", "i8"),
        ("frame", "f8"),  # the start, in the client's numbering and on its clock
        ("time", "f8"),
        ("support", "f4"),  # the sum over its steps of its action's posterior
        ("votes", "f4", PRIMITIVES),  # steps spent in each primitive
        ("action", "i4"),
        ("rank", "i2"),  # which of the spans that ended at `start` came before
        ("follows_action", "?"),  # rather than background
        ("refined", "?"),
    ],
    align=True,
)
Span = Any


class Paths(NamedTuple):
    particles: Particles
    open: Array
    """(mode * slot,) spans."""
    closed: Array
    """(ring, ENDERS) spans."""


def new_paths(particles: Particles, ring: int) -> Paths:
    return Paths(particles, np.zeros(particles.weight.size, SPAN), np.zeros((ring, ENDERS), SPAN))


@kernel_step
def extend(
    paths: Paths, step: int, mark: Floats, posterior: Floats, work: Workspace, spare: Array
) -> None:
    """Follow a move of the filter. `mark` is this step's frame and time in the client's terms."""
    (weight, start), closed = paths.particles, paths.closed[step % len(paths.closed)]
    modes, slots = weight.shape
    primitives = modes // len(posterior)
    for rank in range(len(work.enders) if step else 0):
        closed[rank] = paths.open[work.best_ending[work.enders[rank]]]
    for index in range(len(spare)):
        spare[index] = paths.open[index]
    for mode in range(modes):
        action, primitive = mode // primitives, mode % primitives
        for slot in range(slots):
            if weight[mode, slot] == 0:
                continue
            index, origin = mode * slots + slot, work.origin[mode, slot]
            span = paths.open[index]
            if start[mode, slot] < step:
                paths.open[index] = spare[origin]
            else:
                span.start, span.frame, span.time, span.support = step, mark[0], mark[1], 0
                span.action, span.rank, span.refined = action, max(0, -1 - origin), False
                span.follows_action = step > 0 and closed[span.rank].action != BACKGROUND
                for other in range(PRIMITIVES):
                    span.votes[other] = 0
            span.votes[primitive] += 1
            span.support += posterior[action]


@kernel_step
def best(paths: Paths) -> int:
    """The index in `open` of the heaviest particle."""
    weight, found, top = paths.particles.weight, 0, 0.0
    for mode in range(len(weight)):
        for slot in range(weight.shape[1]):
            if weight[mode, slot] > top:
                found, top = mode * weight.shape[1] + slot, weight[mode, slot]
    return found


@kernel_step
def before(paths: Paths, span: Span) -> Span:
    """The span that ended where this one starts, which must be within the ring."""
    return paths.closed[span.start % len(paths.closed), span.rank]


@kernel_step
def following(paths: Paths, index: int, step: int) -> Span:
    """The first span on a particle's path that starts after `step`, or else its open span."""
    span = paths.open[index]
    while span.start > step and before(paths, span).start > step:
        span = before(paths, span)
    return span


@kernel_step
def passes(paths: Paths, index: int, action: int, end: int, slack: int, oldest: int) -> bool:
    """Whether a particle's path has `action` ending within `slack` steps of `end`."""
    span = paths.open[index]
    while span.start >= max(end - slack, oldest, 1):
        if span.start <= end + slack and before(paths, span).action == action:
            return True
        span = before(paths, span)
    return False
