"""Turn a step's features into evidence for each mode.

Two sources are mixed: the Kalman likelihoods of the paper's model, and the network. The network has
a head for the present, which feeds the live filter, and heads that label earlier steps with
hindsight. Settling waits for the latest of them, so it runs that many steps behind.

Neighbouring steps are far from independent, so each source is scaled to a number of independent
observations a second, which training chooses.
"""

from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import inlined_step, kernel_step
from motionwire.stream.evidence import kalman
from motionwire.stream.evidence import network as networks
from motionwire.stream.evidence.kalman import Bank, Estimate
from motionwire.stream.evidence.lanes import take_logs
from motionwire.stream.evidence.network import Activity, Network
from motionwire.stream.inference.filter import BACKGROUND

PHASES = 3
"""The network tells an action's start, middle and end apart: that is how it finds boundaries."""
TURNED = BACKGROUND * PHASES
"""Background has no start, so that output says that a sensor is worn another way round."""
LEAST_PROBABILITY = 2e-3  # that the network gives anything, so that no step is decisive
KALMAN_CLIP = 12.0  # nats below the best mode; real motion has heavier tails than a Gaussian
NOVELTY_SECONDS = 0.5
SETTLING_IN_SECONDS = 7.0
SETTLING_IN_SHARE = 0.3  # of the distance that counts at a stream's start
UNREMARKABLE, MOST_NOVEL = 0.5, 3.0  # distances, where 1 is the limit of the familiar
REJECTION_SHARPNESS = 10.0
# With signals missing: the posteriors between which an action goes from unknown to believed.
UNCLEAR, CLEAR = 0.55, 0.75
MOST_MISSING = 0.75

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


class Mixer(NamedTuple):
    projection: Floats
    """(dim, feature) from the first features to the Kalman filters' observation."""
    projected_centre: Floats
    bank: Bank
    network: Network
    lags: Ints
    """(head,) steps, rising from 0. Empty for the paper's own models."""
    head_shares: Floats
    """(head,) of the evidence for settling."""
    outputs: Ints
    """(mode,) the output of a head that speaks for each: action * PHASES + phase."""
    boosts: Floats
    """(action * PHASES,) undo how rare each phase's frames are, which the filter knows itself."""
    familiar: Familiar
    live_mix: Mix
    settle_mix: Mix
    step_seconds: float


class Pending(NamedTuple):
    """Evidence for the steps that settling has not reached, in rings."""

    evidence: Floats
    """(lag + 1, mode)"""
    state_logit: Floats
    novelty: Floats
    """(1,) the recent distance from the familiar."""
    mean: Floats
    """The Kalman filters' means: the same array as in the workspace's estimate."""


class Workspace(NamedTuple):
    features: Floats
    observed: Floats
    estimate: Estimate
    activity: Activity
    posterior: Floats
    """(action * PHASES,) of one head."""
    present: Floats
    """(action,) the network's posterior for this step."""
    live: Floats
    """(mode,) evidence for the live filter."""


def new_workspace(mixer: Mixer, features: int) -> tuple[Pending, Workspace]:
    modes, estimate = len(mixer.outputs), kalman.new_estimate(mixer.bank)
    evidence, state_logit = np.zeros((2, mixer.lags.max(initial=0) + 1, modes), F32)
    work = Workspace(
        features=np.zeros(features, F32),
        observed=np.zeros(len(mixer.projection), F32),
        estimate=estimate,
        activity=networks.new_activity(mixer.network),
        posterior=np.zeros(len(mixer.boosts), F32),
        present=np.ones(len(mixer.boosts) // PHASES, F32),
        live=np.zeros(modes, F32),
    )
    return Pending(evidence, state_logit, np.zeros(1), estimate.mean), work


@inlined_step
def weigh(
    mixer: Mixer, pending: Pending, step: int, missing: float, distrusted: bool, work: Workspace
) -> float:
    """Fill `work.live`, and add to `pending`, from `work.features`. All that is `distrusted` is
    unknown motion. Returns the probability that a sensor is turned."""
    _weigh_dynamics(mixer, pending, step, missing, work)
    if len(mixer.lags) == 0:
        return 0.0
    networks.forward(mixer.network, work.features, work.activity)
    unknown = turned = 0.0
    for head in range(len(mixer.lags)):
        if step < mixer.lags[head]:
            break
        networks.softmax(work.activity.logits, head, work.posterior)
        if head == 0:
            turned = work.posterior[TURNED]
        _leave_out(work.posterior, TURNED)
        if head == 0:
            unknown = max(_unknown(mixer, pending, step, missing, work), distrusted)
        _weigh_head(mixer, pending, head, step, F32(unknown), work)
    return turned


@kernel_step
def carry_over(
    pending: Pending, step: int, seconds: float, first: bool, lengths: Floats, work: Workspace
) -> None:
    """For a step that is `seconds` into a dropout. The evidence before it stands for as long as the
    action that it favours usually lasts, by (action,) `lengths`. After that no mode is favoured."""
    at, before = step % len(pending.evidence), (step - 1) % len(pending.evidence)
    # The ring's oldest step is the latest on which every head has spoken.
    evidence, best = pending.evidence[at if first else before], 0
    for mode in range(len(evidence)):
        if evidence[mode] > evidence[best]:
            best = mode
    stands = (
        step >= len(pending.evidence) and seconds < lengths[best * len(lengths) // len(evidence)]
    )
    for mode in range(len(evidence)):
        work.live[mode] = pending.evidence[at, mode] = evidence[mode] if stands else 0
        pending.state_logit[at, mode] = pending.state_logit[before, mode]


@kernel_step
def _weigh_dynamics(
    mixer: Mixer, pending: Pending, step: int, missing: float, work: Workspace
) -> None:
    for dim in range(len(work.observed)):
        total, row = -mixer.projected_centre[dim], mixer.projection[dim]
        for feature in range(len(row)):
            total += row[feature] * work.features[feature]
        work.observed[dim] = total
    if step == 0:
        kalman.begin(work.estimate, work.observed)
    else:
        kalman.update(mixer.bank, work.estimate, work.observed)
    likelihood, best, at = (
        work.estimate.log_likelihood,
        F32(-np.inf),
        step % len(pending.state_logit),
    )
    for mode in range(len(likelihood)):
        best = max(best, likelihood[mode])
    # The network has been taught what a missing sensor looks like, and the dynamics have not.
    trust = 0.0 if missing > 0 and len(mixer.lags) else mixer.step_seconds
    live, settle = F32(trust * mixer.live_mix.kalman), F32(trust * mixer.settle_mix.kalman)
    for mode in range(len(work.live)):
        relative = max(likelihood[mode] - best, F32(-KALMAN_CLIP))
        work.live[mode] = live * relative
        pending.evidence[at, mode] = settle * relative
        pending.state_logit[at, mode] = work.estimate.state_logit[mode]


@inlined_step
def _leave_out(posterior: Floats, output: int) -> None:
    posterior[output], total = 0, F32(0)
    for probability in posterior:
        total += probability
    for at in range(len(posterior)):
        posterior[at] /= total


@kernel_step
def _unknown(mixer: Mixer, pending: Pending, step: int, missing: float, work: Workspace) -> float:
    """The probability that this is no trained action. A posterior always names a winner, so this
    asks how far the features are from the winner's."""
    winner = 0
    for action in range(len(work.present)):
        work.present[action] = 0
        for phase in range(PHASES):
            work.present[action] += work.posterior[action * PHASES + phase]
        if action != BACKGROUND and (winner == 0 or work.present[action] > work.present[winner]):
            winner = action
    centre, precision = mixer.familiar.centre[winner], mixer.familiar.precision[winner]
    distance = F32(0)
    for at in range(len(centre)):
        distance += precision[at] * (work.features[at] - centre[at]) ** 2
    if missing > 0 or work.present[BACKGROUND] > work.present[winner]:
        distance = min(distance, F32(UNREMARKABLE))  # nothing is claimed that it could contradict
    gain = min(1.0, mixer.step_seconds / NOVELTY_SECONDS)
    # At first the features lack their past, and would make a known action look strange.
    age = step * mixer.step_seconds
    if age < 2 * NOVELTY_SECONDS:
        pending.novelty[0], gain = UNREMARKABLE, 0.0
    distance *= F32(
        min(1.0, SETTLING_IN_SHARE + (1 - SETTLING_IN_SHARE) * age / SETTLING_IN_SECONDS)
    )
    pending.novelty[0] += gain * (min(distance, MOST_NOVEL) - pending.novelty[0])
    odds = float(pending.novelty[0]) ** REJECTION_SHARPNESS
    if missing == 0:
        return float(odds / (1 + odds))
    # Without some of its signals, the network may be left to choose between actions by lot.
    clear = work.present[winner] + work.present[BACKGROUND]
    unclear = (CLEAR - clear) / (CLEAR - UNCLEAR) if missing < MOST_MISSING else 1.0
    return min(1.0, max(odds / (1 + odds), float(unclear)))


@kernel_step
def _weigh_head(
    mixer: Mixer, pending: Pending, head: int, step: int, unknown: np.float32, work: Workspace
) -> None:
    posterior = work.posterior
    for at in range(len(posterior)):
        probability = (F32(1) - unknown) * posterior[at] * mixer.boosts[at]
        if at // PHASES == BACKGROUND:
            probability += unknown
        posterior[at] = probability + F32(LEAST_PROBABILITY)
    take_logs(posterior)
    evidence = pending.evidence[(step - mixer.lags[head]) % len(pending.evidence)]
    settle = F32(mixer.step_seconds * mixer.settle_mix.network * mixer.head_shares[head])
    live = F32(mixer.step_seconds * mixer.live_mix.network if head == 0 else 0.0)
    for mode in range(len(evidence)):
        evidence[mode] += settle * posterior[mixer.outputs[mode]]
        work.live[mode] += live * posterior[mixer.outputs[mode]]
