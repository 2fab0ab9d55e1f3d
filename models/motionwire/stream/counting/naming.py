"""What training adds to the counter: which exercise this is, and whether it is one at all."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats
from motionwire.compiled import inlined_step, kernel_step
from motionwire.signals import pose as poses
from motionwire.stream.counting.octaves import TICK_RATE
from motionwire.stream.evidence import features
from motionwire.stream.evidence import network as networks
from motionwire.stream.evidence.features import Memory, Recipe
from motionwire.stream.evidence.mixing import PHASES, Familiar
from motionwire.stream.evidence.network import Activity, Network
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.sensor_checks import Norms

INTERVAL, KEPT = 8, 128  # the ticks between two opinions, and how many are kept
HINDSIGHT_SECONDS = 1.2
"""An opinion is about the motion this long ago, so that it can tell where a set began."""
LEAST_PROBABILITY = 0.01  # so that no one opinion is decisive
WORTHS = (1.0, 2.0, 0.5)
"""The repetitions that one cycle of the motion can be."""

F32 = np.float32


class Namer(NamedTuple):
    recipe: Recipe
    network: Network
    """Its first head gives the posterior of each action's phases."""
    cycle_seconds: Floats
    """(action, worth) the usual cycle in training sets whose true count showed it to have each
    of `WORTHS`. NaN where none did."""


class Learned(NamedTuple):
    """An artifact's arrays, which are stored under the names of these fields and of theirs."""

    namer: Namer
    norms: Norms
    familiar: Familiar
    """Only for adapting."""


class Workspace(NamedTuple):
    features: Floats
    activity: Activity
    posterior: Floats


class Naming(NamedTuple):
    trained: bool
    namer: Namer
    memory: Memory
    work: Workspace


def new_naming(learned: Namer | None) -> Naming:
    namer = learned or _blank_namer()
    work = Workspace(
        np.zeros(features.width(namer.recipe), F32),
        networks.new_activity(namer.network),
        np.zeros(len(namer.cycle_seconds) * PHASES, F32),
    )
    return Naming(learned is not None, namer, features.new_memory(namer.recipe), work)


@cache
def _blank_namer() -> Namer:
    """Never asked. It has the types of a trained one, so that one compiled kernel serves both."""
    one, columns = np.zeros(1, F32), np.zeros(1, np.int64)
    pose = poses.learn(["signal"], np.zeros((1, 1), F32), TICK_RATE)
    recipe = Recipe(pose, one, one, columns, np.zeros((0, 2), np.int64), one, one, 0.0, 0.0)
    layer = networks.rounded(np.zeros((1, 1)), one)
    return Namer(recipe, Network(one, one, layer, layer, layer), np.zeros((0, len(WORTHS))))


def new_opinions(namer: Namer | None) -> Floats:
    """(opinion, action) a ring of posteriors. With no namer, all motion is the one action."""
    if namer is None:
        return np.array([[0, 1]], F32)
    return np.zeros((KEPT, len(namer.cycle_seconds)), F32)


@inlined_step
def absorb(naming: Naming, frame: Floats, first: bool) -> None:
    if naming.trained:
        if first:
            naming.memory.frames[0] = 0
        features.absorb(naming.namer.recipe, naming.memory, frame)


@inlined_step
def give_opinion(naming: Naming, opinions: Floats, tick: int) -> None:
    if naming.trained and tick % INTERVAL == 0:
        work, opinion = naming.work, opinions[tick // INTERVAL % KEPT]
        features.describe(naming.namer.recipe, naming.memory, work.features)
        networks.forward(naming.namer.network, work.features, work.activity)
        networks.softmax(work.activity.logits, 0, work.posterior)
        for action in range(len(opinion)):
            opinion[action] = 0
            for phase in range(PHASES):
                opinion[action] += work.posterior[action * PHASES + phase]


@inlined_step
def latest_rest(opinions: Floats, tick: int) -> float:
    return float(opinions[tick // INTERVAL % len(opinions), BACKGROUND])


@inlined_step
def worth(naming: Naming, action: int, seconds: float) -> float:
    """How many repetitions of an action a cycle of this length is."""
    best, least = 1.0, np.inf
    if naming.trained:
        for column in range(len(WORTHS)):
            apart = abs(math.log(seconds / naming.namer.cycle_seconds[action, column]))
            if apart < least:
                best, least = WORTHS[column], apart
    return best


@kernel_step
def poll(opinions: Floats, start: float, end: float, tick: int, votes: Floats) -> float:
    """Write each exercise's log probability, summed over the opinions on the ticks from `start` to
    `end`, into `votes`, and their number in the place of rest. Return their mean probability of
    rest."""
    latest, lag = tick // INTERVAL, HINDSIGHT_SECONDS * TICK_RATE
    start, end = start + lag, end + lag
    last = max(0, latest + 1 - KEPT, min(math.ceil(end / INTERVAL), latest))
    first, rest = min(last, max(0, latest + 1 - KEPT, int(start / INTERVAL))), 0.0
    for action in range(len(votes)):
        votes[action] = 0
    votes[BACKGROUND] = last + 1 - first
    for number in range(first, last + 1):
        opinion = opinions[number % len(opinions)]
        rest += opinion[BACKGROUND] / (last + 1 - first)
        for action in range(BACKGROUND + 1, len(votes)):
            votes[action] += math.log(opinion[action] + LEAST_PROBABILITY)
    return rest


@kernel_step
def leader(votes: Floats) -> int:
    best = BACKGROUND + 1
    for action in range(best, len(votes)):
        if votes[action] > votes[best]:
            best = action
    return best
