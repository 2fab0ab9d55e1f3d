"""Turn a step's features into evidence for each mode.

Two sources are mixed: the Kalman likelihoods of the paper's model, and the network. The network has
a head for the present, which feeds the live filter, and heads that label earlier steps with
hindsight. Settling waits for the latest of them, so it runs that many steps behind.

Neighbouring steps are far from independent, so each source is scaled to a number of independent
observations a second, which training chooses.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import kernel_step
from motionwire.stream.evidence import kalman
from motionwire.stream.evidence import network as networks
from motionwire.stream.evidence.kalman import Bank, Estimate
from motionwire.stream.evidence.network import Activity, Network
from motionwire.stream.inference.filter import BACKGROUND

PHASES = 3
"""The network tells an action's start, middle and end apart: that is its cue for boundaries."""
DOUBT = 2e-3  # the least chance that the network gives anything, so that no step is decisive
KALMAN_CLIP = 12.0  # nats below the best mode; real motion has heavier tails than a Gaussian
STRANGENESS_SECONDS = 0.5
SETTLING_IN_SECONDS = 7.0
REJECTION_SHARPNESS = 10.0

F32 = np.float32


class Mix(NamedTuple):
    """Independent observations a second."""

    network: float
    kalman: float


class Familiar(NamedTuple):
    """Where each action's features lay in training. Far from there is unknown motion."""

    centre: Floats
    """(action, feature)"""
    precision: Floats
    """(action, feature) scaled so that a weighted square distance of 1 is the limit."""


class Judge(NamedTuple):
    projection: Floats
    """(dim, feature) from the first features to the Kalman filters' observation."""
    projected_centre: Floats
    bank: Bank
    network: Network
    lags: Ints
    """(head,) steps, rising from 0. Empty for the paper's own models."""
    outputs: Ints
    """(mode,) the output of a head that speaks for each: action * PHASES + phase."""
    boosts: Floats
    """(action * PHASES,) undo each phase's share of its action, which the filter knows itself."""
    familiar: Familiar
    live_mix: Mix
    settle_mix: Mix
    step_seconds: float


class Pending(NamedTuple):
    """Evidence for the steps that settling has not reached, in rings."""

    evidence: Floats
    """(lag + 1, mode)"""
    cue: Floats
    strangeness: Floats
    """(1,) the recent distance from the familiar."""
    mean: Floats
    """The Kalman filters' means: the same array as in the workspace's estimate."""


class Workspace(NamedTuple):
    features: Floats
    observed: Floats
    estimate: Estimate
    activity: Activity
    chances: Floats
    """(action * PHASES,) of one head."""
    present: Floats
    """(action,) the network's chances for this step."""
    live: Floats
    """(mode,) evidence for the live filter."""


def new_workspace(judge: Judge, features: int) -> tuple[Pending, Workspace]:
    modes, estimate = len(judge.outputs), kalman.new_estimate(judge.bank)
    evidence, cue = np.zeros((2, judge.lags.max(initial=0) + 1, modes), F32)
    work = Workspace(
        np.zeros(features, F32),
        np.zeros(len(judge.projection), F32),
        estimate,
        networks.new_activity(judge.network),
        np.zeros(len(judge.boosts), F32),
        np.ones(len(judge.boosts) // PHASES, F32),
        np.zeros(modes, F32),
    )
    return Pending(evidence, cue, np.zeros(1), estimate.mean), work


@kernel_step
def weigh(judge: Judge, pending: Pending, step: int, missing: float, work: Workspace) -> None:
    """Fill `work.live`, and add to `pending`, from `work.features`."""
    _weigh_dynamics(judge, pending, step, missing, work)
    if len(judge.lags) == 0:
        return
    networks.forward(judge.network, work.features, work.activity)
    unknown = 0.0
    for head in range(len(judge.lags)):
        if step < judge.lags[head]:
            break
        _softmax(work.activity.logits, head, work.chances)
        if head == 0:
            unknown = _unknown(judge, pending, step, missing, work)
        _weigh_head(judge, pending, head, step, F32(unknown), work)


@kernel_step
def _weigh_dynamics(
    judge: Judge, pending: Pending, step: int, missing: float, work: Workspace
) -> None:
    for dim in range(len(work.observed)):
        total, row = -judge.projected_centre[dim], judge.projection[dim]
        for feature in range(len(row)):
            total += row[feature] * work.features[feature]
        work.observed[dim] = total
    if step == 0:
        kalman.begin(work.estimate, work.observed)
    else:
        kalman.update(judge.bank, work.estimate, work.observed)
    likelihood, best, at = work.estimate.log_likelihood, F32(-np.inf), step % len(pending.cue)
    for mode in range(len(likelihood)):
        best = max(best, likelihood[mode])
    # The network has been taught what a missing sensor looks like, and the dynamics have not.
    trust = 0.0 if missing > 0 and len(judge.lags) else judge.step_seconds
    live, settle = F32(trust * judge.live_mix.kalman), F32(trust * judge.settle_mix.kalman)
    for mode in range(len(work.live)):
        relative = max(likelihood[mode] - best, F32(-KALMAN_CLIP))
        work.live[mode] = live * relative
        pending.evidence[at, mode] = settle * relative
        pending.cue[at, mode] = work.estimate.cue[mode]


@kernel_step
def _softmax(logits: Floats, head: int, chances: Floats) -> None:
    first, top, total = head * len(chances), F32(-np.inf), F32(0)
    for at in range(len(chances)):
        top = max(top, logits[first + at])
    for at in range(len(chances)):
        chances[at] = math.exp(max(logits[first + at] - top, F32(-30)))
        total += chances[at]
    for at in range(len(chances)):
        chances[at] /= total


@kernel_step
def _unknown(judge: Judge, pending: Pending, step: int, missing: float, work: Workspace) -> float:
    """The chance that this is no trained action. A posterior always names a winner, so this asks
    how far the features are from the winner's."""
    winner = 0
    for action in range(len(work.present)):
        work.present[action] = 0
        for phase in range(PHASES):
            work.present[action] += work.chances[action * PHASES + phase]
        if action != BACKGROUND and (winner == 0 or work.present[action] > work.present[winner]):
            winner = action
    centre, precision = judge.familiar.centre[winner], judge.familiar.precision[winner]
    distance = F32(0)
    for at in range(len(centre)):
        distance += precision[at] * (work.features[at] - centre[at]) ** 2
    if missing > 0 or work.present[BACKGROUND] > work.present[winner]:
        distance = min(distance, F32(0.5))  # nothing is claimed that it could contradict
    gain = min(1.0, judge.step_seconds / STRANGENESS_SECONDS)
    # At first the features lack their past, and would make a known action look strange.
    age = step * judge.step_seconds
    if age < 2 * STRANGENESS_SECONDS:
        pending.strangeness[0], gain = 0.5, 0.0
    distance *= F32(min(1.0, 0.3 + 0.7 * age / SETTLING_IN_SECONDS))
    pending.strangeness[0] += gain * (min(distance, 3.0) - pending.strangeness[0])
    odds = float(pending.strangeness[0]) ** REJECTION_SHARPNESS
    return 1.0 if missing == 1 else odds / (1 + odds)


@kernel_step
def _weigh_head(
    judge: Judge, pending: Pending, head: int, step: int, unknown: np.float32, work: Workspace
) -> None:
    chances = work.chances
    for at in range(len(chances)):
        chance = (F32(1) - unknown) * chances[at] * judge.boosts[at]
        if at // PHASES == BACKGROUND:
            chance += unknown
        chances[at] = math.log(chance + F32(DOUBT))
    evidence = pending.evidence[(step - judge.lags[head]) % len(pending.evidence)]
    settle = F32(judge.step_seconds * judge.settle_mix.network / len(judge.lags))
    live = F32(judge.step_seconds * judge.live_mix.network * (head == 0))
    for mode in range(len(evidence)):
        evidence[mode] += settle * chances[judge.outputs[mode]]
        work.live[mode] += live * chances[judge.outputs[mode]]
