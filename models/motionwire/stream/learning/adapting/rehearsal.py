"""Made-up examples of what a network knows, so that it does not forget while it learns a person.

An artifact keeps no training frames, but it has the mean and spread of each action's features. A
made-up row is that mean, plus the way in which one of the person's rows strays from its own mean,
so its features vary together as real ones do. The network as it was says what the row is.
"""

import numpy as np

from motionwire.arrays import Floats
from motionwire.compiled import lean_kernel
from motionwire.stream.evidence import network as networks
from motionwire.stream.evidence.mixing import PHASES, Familiar
from motionwire.stream.evidence.network import Activity, Network
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.learning.network import familiarity
from motionwire.stream.learning.network.familiarity import Survey
from motionwire.stream.learning.network.fitting import Examples

BACKGROUND_WEIGHT = 0.4  # beside all the actions together
LEAST_SPREAD = 0.1  # of a feature's spread in training
MOST_SHIFT = 1.5  # of the way from the training people to this one

F32 = np.float32


def made_up(
    network: Network, familiar: Familiar, own: Survey, count: int, rng: np.random.Generator
) -> Examples:
    """So many rows of the actions in `familiar`. `own` are the person's."""
    rows, actions, lost = own.rows, own.actions, own.lost
    weights = shares(familiar)
    chosen = rng.choice(len(weights), count, p=weights)
    lenders = rng.integers(len(rows), size=count)
    deviations, shift = np.zeros_like(rows), []
    for action in np.unique(actions):
        members = actions == action
        mean, variance = own.moments(members)
        spread = np.sqrt(variance) + LEAST_SPREAD / network.scale
        deviations[members] = (rows[members] - mean) / spread
        if action < len(weights) and weights[action]:
            shift.append(mean - familiar.centre[action])
    spreads = familiarity.spreads(familiar, network)
    made = familiar.centre[chosen] + spreads[chosen] * deviations[lenders]
    # A part that the lender has lost stays lost, so that doing without it is rehearsed too.
    np.copyto(made, rows[lenders], where=lost[lenders])
    logits = responses(network, made)[1].reshape(count, -1, len(weights) * PHASES)
    opinions = (logits + rng.gumbel(size=logits.shape)).argmax(axis=2)  # draws from the posteriors
    if shift:
        # The person is taken to differ in the actions that they did not show as in those they did.
        # Otherwise all that looks like them would be taken for one of the few.
        reach = MOST_SHIFT * rng.random((count, 1), F32)
        made += reach * np.mean(shift, axis=0, dtype=F32) * ~lost[lenders]
    return made, opinions


def shares(familiar: Familiar) -> Floats:
    """(action,) of the made-up rows. Background may have no description, and then has none."""
    weights = np.asarray(familiar.precision.any(axis=1), float) / (len(familiar.centre) - 1)
    weights[BACKGROUND] = BACKGROUND_WEIGHT * (weights[BACKGROUND] > 0)
    normalised: Floats = weights / weights.sum()
    return normalised


def responses(network: Network, rows: Floats) -> tuple[Floats, Floats]:
    """The (row, unit) inputs of the last layer, and its (row, head * output) logits."""
    activity = networks.new_activity(network)
    hidden, logits = (
        np.empty((len(rows), len(own)), F32) for own in (activity.second, activity.logits)
    )
    _respond(network, np.ascontiguousarray(rows, F32), activity, hidden, logits)
    return np.maximum(hidden, 0), logits


@lean_kernel
def _respond(
    network: Network, rows: Floats, activity: Activity, hidden: Floats, logits: Floats
) -> None:
    for at in range(len(rows)):
        networks.forward(network, rows[at], activity)
        for unit in range(hidden.shape[1]):
            hidden[at, unit] = activity.second[unit]
        for output in range(logits.shape[1]):
            logits[at, output] = activity.logits[output]
