"""Turn the best path into final segments, each given once and never changed.

A segment is given soon after its end if enough of the paths agree on it, and at the deadline
otherwise. Paths that disagree with it are then dropped. Until its end is given nothing about a
segment is fixed, so late evidence can still rename a long action from its very start.

The best path can also switch to one whose last boundary is already past the deadline. For that
case the span that lay on the deadline a step ago is held, and closed there.

An example, with a patience of 3 steps and a deadline of 8. Each row is the best path at one step,
with a dot for background:

    step  0 1 2 3 4 5 6 7 8 9 10
       4  . . A A A                 A is open, so nothing is fixed
       6  . . B B B B B             later evidence has renamed it from its start
       8  . . B B B B B . .         B ended at 7, but that is only 2 steps ago
       9  . . B B B B B . . .       3 steps: B is given as 2 to 7, if enough paths end it near 7
      10  . . B B B B B . . . .     the paths on which B goes on are gone

Had the paths gone on disagreeing, the best one's view would have been given as step 7 neared the
deadline.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.compiled import inlined_step, kernel_step
from motionwire.stream.clock import locate
from motionwire.stream.inference import filter as filters
from motionwire.stream.inference import paths as walks
from motionwire.stream.inference import refine
from motionwire.stream.inference.filter import BACKGROUND, Chain
from motionwire.stream.inference.paths import SPAN, Paths, Span
from motionwire.stream.inference.refine import Edge, Recent

# NumPy's, since numba compiles afresh for each Python literal.
AT_ONCE = cast(int, np.int64(0))
GOING_ON, STOPPED = cast(bool, np.False_), cast(bool, np.True_)
WHOLE_MIDDLE = 0.15  # of its time: an action with less in its middle stage has skipped it

FINAL = np.dtype(
    [
        ("action", "i8"),
        ("start", "f8", 2),  # frame and time
        ("end", "f8", 2),
        ("support", "f8"),
        ("primitive", "i8"),
        ("touches", "?"),  # on its path, it begins where the one before ended
        ("whole", "?"),  # it went through all its stages
        ("likeness", "f8", 2),  # see `shapes.compare`
    ],
    align=True,
)


class Promptness(NamedTuple):
    """How soon a model settles."""

    sure_agreement: float
    """The share of the paths' weight with which a segment is given as soon as it has ended."""
    patience_seconds: float
    agreement: float
    """The share that is enough once that time has passed."""
    hazard_weight: float
    """Of the boundary model, in refinement."""
    paces: Floats
    """(action,) how much faster than the model's mix its evidence is believed. A short action has
    few steps in which to pay for its start and its end."""


class Timing(NamedTuple):
    """In steps behind the newest, which is `lag` ahead of the one being settled."""

    lag: int
    patience: int
    deadline: int
    reach: int
    """Of refinement, and of what counts as the same boundary."""
    sharpness: float
    """Turns a step's evidence back into log probabilities."""
    refinement: float
    """Scales a step's evidence for refinement."""
    promptness: Promptness


class Settling(NamedTuple):
    paths: Paths
    recent: Recent
    held: Array
    """(1,) the span on the deadline."""
    given: Ints
    """(1,) the step at which the last final segment ended."""


class Outbox(NamedTuple):
    finals: Array
    size: Ints
    """(1,)"""


class Workspace(NamedTuple):
    filter: filters.Workspace
    spare: Array
    posterior: Floats
    paced: Floats
    outbox: Outbox


def new_settling(chain: Chain, slots: int, ring: int) -> Settling:
    evidence, state_logit = np.zeros((2, ring, len(chain.switches)), np.float32)
    return Settling(
        walks.new_paths(filters.new_particles(len(chain.entry), slots), ring),
        Recent(evidence, np.zeros((ring, 2)), state_logit),
        np.zeros(1, SPAN),
        np.zeros(1, np.int64),
    )


def new_workspace(chain: Chain, slots: int, capacity: int) -> Workspace:
    return Workspace(
        filters.new_workspace(chain, slots),
        np.zeros(len(chain.entry) * slots, SPAN),
        np.zeros(len(chain.switches)),
        np.zeros(len(chain.entry), np.float32),
        Outbox(np.zeros(capacity, FINAL), np.zeros(1, np.int64)),
    )


@inlined_step
def advance(
    chain: Chain,
    timing: Timing,
    state: Settling,
    step: int,
    evidence: Floats,
    state_logit: Floats,
    work: Workspace,
) -> None:
    """Take the complete evidence of `step`, and give the segments that are now final."""
    paths, recent = state.paths, state.recent
    at, primitives = step % len(recent.marks), chain.moves.shape[1]
    _note_evidence(evidence, timing.sharpness, recent.evidence[at], work)
    pace = pace_of(timing.promptness.paces, work.posterior)
    for mode in range(len(evidence)):
        work.paced[mode] = pace * evidence[mode]
        recent.state_logit[at, mode // primitives] = state_logit[mode]
    filters.advance(
        chain, paths.particles, step, work.paced, state_logit, filters.MAXIMUM, work.filter
    )
    walks.extend(paths, step, recent.marks[at], work.posterior, work.filter, work.spare)
    best = walks.best(paths)
    if step == 0:
        state.held[0], state.given[0] = paths.open[best], 0
    _refine_starts(chain, timing, state, best, step, timing.reach)
    _meet_deadline(chain, timing, state, best, step, work.outbox)
    _give_closed(chain, timing, state, step, GOING_ON, work.outbox)


@kernel_step
def finish(
    chain: Chain, timing: Timing, state: Settling, step: int, end: Floats, outbox: Outbox
) -> None:
    """Give the rest of the best path. `step` was the last, and `end` is the mark after it."""
    best = walks.best(state.paths)
    _refine_starts(chain, timing, state, best, step, AT_ONCE)
    _give_closed(chain, timing, state, step, STOPPED, outbox)
    span = state.paths.open[best]
    if _is_new(state, span, step + 1):
        _give(timing, state, span, step + 1, (end[0], end[1]), outbox)
        ending = chain.hazard.terminal[best // state.paths.particles.weight.shape[1]]
        outbox.finals[outbox.size[0] - 1].whole &= ending


@kernel_step
def postpone(state: Settling, after: float, frame: float, time: float) -> None:
    """After a dropout: whatever began later than the frame number `after` begins at this frame."""
    for mark in state.recent.marks:
        if mark[0] > after:
            mark[0], mark[1] = frame, time
    _postpone(state.paths.open, after, frame, time)
    _postpone(state.held, after, frame, time)
    for spans in state.paths.closed:
        _postpone(spans, after, frame, time)


@kernel_step
def _postpone(spans: Array, after: float, frame: float, time: float) -> None:
    for span in spans:
        if span.frame > after:
            span.frame, span.time = frame, time


@kernel_step
def pace_of(paces: Floats, posterior: Floats) -> float:
    """The pace of whichever action this step may be. All modes take it, which favours none."""
    total = weighted = 1e-30
    for action in range(BACKGROUND + 1, len(paces)):
        total += posterior[action]
        weighted += posterior[action] * paces[action]
    return weighted / total


@kernel_step
def _note_evidence(evidence: Floats, sharpness: float, by_action: Floats, work: Workspace) -> None:
    primitives, top, total = len(evidence) // len(by_action), -np.inf, 0.0
    for action in range(len(by_action)):
        by_action[action] = evidence[action * primitives]
        for mode in range(action * primitives, (action + 1) * primitives):
            by_action[action] = max(by_action[action], evidence[mode])
        top = max(top, by_action[action])
    for action in range(len(by_action)):
        work.posterior[action] = math.exp((by_action[action] - top) * sharpness)
        total += work.posterior[action]
    for action in range(len(by_action)):
        work.posterior[action] /= total


@inlined_step
def _horizon(timing: Timing, step: int) -> int:
    """The oldest step at which a segment may still end."""
    return max(0, step + 1 + timing.lag - timing.deadline)


@inlined_step
def _refine_starts(
    chain: Chain, timing: Timing, state: Settling, best: int, step: int, wait: int
) -> None:
    """Refine the starts on the best path that are `wait` steps old, while the rings hold them."""
    span = state.paths.open[best]
    while span.start > _horizon(timing, step):
        if span.start <= step - wait:
            _refine_start(chain, timing, state, span, step)
        span = walks.before(state.paths, span)


@kernel_step
def _refine_start(chain: Chain, timing: Timing, state: Settling, span: Span, step: int) -> None:
    if span.refined or span.action == BACKGROUND or span.start <= _horizon(timing, step):
        return
    start, before = span.start, walks.before(state.paths, span)
    outside = max((before.start + start + 1) // 2, start - timing.reach)
    inside = min(start + timing.reach, step, start + int(span.votes.sum()) // 2)
    edge = Edge(span.action, before.action, start, inside, outside, before.start)
    span.frame, span.time = _refined(chain, timing, state, edge)
    span.refined = True
    for other in state.paths.open:
        if other.action == span.action and other.start == start:
            other.frame, other.time, other.refined = span.frame, span.time, True


@kernel_step
def _refined(chain: Chain, timing: Timing, state: Settling, edge: Edge) -> tuple[float, float]:
    weight = timing.promptness.hazard_weight
    found = refine.place(state.recent, chain.hazard, edge, timing.refinement, weight)
    return locate(state.recent.marks, found)


@inlined_step
def _meet_deadline(
    chain: Chain, timing: Timing, state: Settling, best: int, step: int, outbox: Outbox
) -> None:
    horizon, held = min(_horizon(timing, step), step), state.held[0]
    span = walks.following(state.paths, best, horizon)
    if span.start > horizon:
        span = walks.before(state.paths, span)
    later = 2 * span.start > held.start + horizon
    if span.action == held.action and chain.switches[span.action, span.action] == 0:
        joined = span.start > held.start + timing.deadline and held.start >= state.given[0]
        if later or joined:
            return  # two that touch are one, for an action that is never repeated at once
    # A span that takes over most of the held one renames it. Any other ends it.
    if later and _is_new(state, held, horizon):
        _give(timing, state, held, horizon, locate(state.recent.marks, horizon), outbox)
        _drop_dissent(timing, state, held.action, held.start, horizon, step)
    state.held[0] = span


@inlined_step
def _give_closed(
    chain: Chain, timing: Timing, state: Settling, step: int, stopped: bool, outbox: Outbox
) -> None:
    """Give, oldest first, the best path's closed spans that enough paths agree on."""
    horizon = cursor = min(_horizon(timing, step), step)
    best = walks.best(state.paths)
    while True:
        after = walks.following(state.paths, best, cursor)
        end = after.start
        if end <= cursor:
            return
        span = walks.before(state.paths, after)
        if cursor == horizon and span.action == state.held[0].action:
            held = state.held[0]  # it may have been joined to the span before
            if held.start < span.start:
                span.frame, span.time = held.frame, held.time
                span.follows_action = held.follows_action
        if _is_new(state, span, end):
            if not (stopped or _is_settled(timing, state, span, end, step)):
                return
            _refine_start(chain, timing, state, span, step)
            first = max(end - timing.reach, (span.start + end + 1) // 2, horizon)
            last = min(end + timing.reach, step, end + (end - span.start) // 2)
            edge = Edge(span.action, after.action, end, min(first, last), last, span.start)
            _give(timing, state, span, end, _refined(chain, timing, state, edge), outbox)
            _drop_dissent(timing, state, span.action, span.start, end, step)
        cursor = end


@kernel_step
def _is_settled(timing: Timing, state: Settling, span: Span, end: int, step: int) -> bool:
    agreement, promptness = _agreement(timing, state, span, end, step), timing.promptness
    if step + 1 + timing.lag - end < timing.patience:
        return agreement >= promptness.sure_agreement
    due = end <= _horizon(timing, step) + timing.reach // 2 + 1
    return due or agreement >= promptness.agreement


@kernel_step
def _is_new(state: Settling, span: Span, end: int) -> bool:
    """Whether a span is an action, and mostly after the last final segment."""
    return bool(span.action != BACKGROUND and span.start + end > 2 * state.given[0])


@kernel_step
def _slack(timing: Timing, start: int, end: int) -> int:
    return min(timing.reach, (end - start) // 3)


@kernel_step
def _agreement(timing: Timing, state: Settling, span: Span, end: int, step: int) -> float:
    weight, slack = state.paths.particles.weight, _slack(timing, span.start, end)
    total, oldest = 0.0, _horizon(timing, step) - timing.reach
    for mode in range(len(weight)):
        for slot in range(weight.shape[1]):
            index = mode * weight.shape[1] + slot
            if weight[mode, slot] > 1e-4 and walks.passes(
                state.paths, index, span.action, end, slack, oldest
            ):
                total += weight[mode, slot]
    return total


@kernel_step
def _drop_dissent(
    timing: Timing, state: Settling, action: int, start: int, end: int, step: int
) -> None:
    """Drop the paths on which `action` does not end near `end`.

    If the best path is one of them, drop only those on which the action goes on.
    """
    paths, slack = state.paths, _slack(timing, start, end)
    weight, best = paths.particles.weight, walks.best(paths)
    oldest = _horizon(timing, step) - timing.reach
    strict = walks.passes(paths, best, action, end, slack, oldest)
    for mode in range(len(weight)):
        for slot in range(weight.shape[1]):
            index = mode * weight.shape[1] + slot
            if weight[mode, slot] == 0 or index == best:
                continue
            goes_on = paths.open[index].action == action and paths.open[index].start < end - slack
            if goes_on or (strict and not walks.passes(paths, index, action, end, slack, oldest)):
                weight[mode, slot] = 0


@kernel_step
def _give(
    timing: Timing, state: Settling, span: Span, end: int, mark: tuple[float, float], outbox: Outbox
) -> None:
    final, steps, primitive = outbox.finals[outbox.size[0]], 0.0, 0
    for other in range(walks.PRIMITIVES):
        steps += span.votes[other]
        if span.votes[other] > span.votes[primitive]:
            primitive = other
    final.action, final.primitive, final.support = span.action, primitive, span.support / steps
    final.start[0], final.start[1] = span.frame, span.time
    final.end[0], final.end[1] = mark
    near = state.given[0] > 0 and span.start - state.given[0] <= timing.reach
    final.touches = span.follows_action and near
    middle = steps - span.votes[0] - span.votes[walks.PRIMITIVES - 1]
    final.whole = middle >= WHOLE_MIDDLE * steps
    outbox.size[0] += 1
    state.given[0] = end
