"""Gather repetitions into sets, and give each set one exercise.

A set's first repetitions wait until they prove to be an exercise, and until its vote is clear. So
a few steps taken in a rest count nothing, and all of a set's repetitions have the same label.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.compiled import inlined_step, kernel_step
from motionwire.stream.counting.naming import leader
from motionwire.stream.inference.filter import BACKGROUND

REST_SECONDS = 10.0  # or a whole repetition's time, if that is longer
CLEAR_VOTE = 0.8
LONGEST_VOTE, MOST_WAITING = 5, 8  # repetitions
# In nats. A repetition that is plainly no rest, of the usual likeness and length, gives about 4.
ENOUGH_PROOF = 6.0
DISPROOF = 1.0
SURE_ODDS = 50.0
USUAL_LIKENESS = 0.9
LIKENESS_WEIGHT = 10.0
USUAL_SECONDS = 2.0
WEIGHED_SECONDS = (0.9, 4.0)  # a longer repetition has had more opinions, within these
ALONE = 0.3  # of its duration: a repetition with such a pause on both sides
SURE_ALONE = 0.8  # needs this confidence, since picking up a weight is much like lifting it
FIRST_ONES = 3  # against which range is measured
OPINIONS_A_VOTE = 8.0  # neighbouring opinions are far from independent
MOST_VOTES = 2.0  # the independent opinions that a whole set is worth
OUTBOX_SIZE = 256

REPETITION = np.dtype(
    [
        ("start", "f8", 2),  # frame and time
        ("end", "f8", 2),
        ("out", "f8"),  # the share of its time before its farthest point
        ("range", "f8"),
        ("confidence", "f8"),
        ("opens_set", "?"),
        ("action", "i8"),
        ("vote", "f8"),  # the probability that it is the set's
    ],
    align=True,
)
SET = np.dtype(
    [
        ("given", "i8"),
        ("waiting", "i8"),
        ("doubtful", "i8"),  # 1 if the last that waits counts only if another follows at once
        ("proof", "f8"),  # that it is an exercise
        ("action", "i8"),  # background until the vote is clear
        ("last_time", "f8"),  # at which its latest repetition ended
        ("rest", "f8"),  # the seconds after that which end it
        ("usual_range", "f8"),
    ]
)
Repetition = Any


class Sets(NamedTuple):
    current: Array
    """(1,)"""
    votes: Floats
    """(action,) see `naming.poll`."""
    waiting: Array
    """(MOST_WAITING,) repetitions."""


class Outbox(NamedTuple):
    repetitions: Array
    size: Array
    """(1,)"""


def new_sets(actions: int) -> Sets:
    return Sets(np.zeros(1, SET), np.zeros(actions), np.zeros(MOST_WAITING, REPETITION))


def new_outbox() -> Outbox:
    return Outbox(np.zeros(OUTBOX_SIZE, REPETITION), np.zeros(1, np.int64))


@inlined_step
def has_room(outbox: Outbox) -> bool:
    """For one more repetition, and for those that closing two sets would release."""
    return bool(outbox.size[0] + 2 * MOST_WAITING < OUTBOX_SIZE)


@inlined_step
def proof_of(likeness: float, rest: float, seconds: float) -> float:
    """From a repetition's likeness to the cycle, and its probability of being rest."""
    if rest == 0:  # there is no namer, so any two are a set
        return ENOUGH_PROOF / 2
    odds = (1 - rest + 1 / SURE_ODDS) / (rest + 1 / SURE_ODDS)
    weight = max(WEIGHED_SECONDS[0], min(seconds, WEIGHED_SECONDS[1])) / USUAL_SECONDS
    return weight * (math.log(odds) + LIKENESS_WEIGHT * (likeness - USUAL_LIKENESS))


@kernel_step
def add(sets: Sets, repetition: Repetition, proof: float, votes: Floats, outbox: Outbox) -> None:
    """Take a repetition whose `range` is still a distance."""
    end_if_rested(sets, repetition.start[1], outbox)
    current, seconds = sets.current[0], repetition.end[1] - repetition.start[1]
    alone = not has_begun(sets) or repetition.start[1] - current.last_time > ALONE * seconds
    if alone:
        current.waiting -= current.doubtful
    current.doubtful = alone and repetition.confidence < SURE_ALONE
    if current.waiting == MOST_WAITING:
        current.waiting -= 1
        for place in range(current.waiting):
            sets.waiting[place] = sets.waiting[place + 1]
    sets.waiting[current.waiting] = repetition
    current.waiting, current.proof = current.waiting + 1, current.proof + proof
    current.last_time = repetition.end[1]
    current.rest = max(REST_SECONDS, seconds)
    for action in range(len(votes)):
        sets.votes[action] += votes[action]
    clear = share(sets.votes, leader(sets.votes)) >= CLEAR_VOTE
    if (current.given or clear or current.waiting >= LONGEST_VOTE) and not current.doubtful:
        release(sets, outbox)
    if not current.given and current.proof < -DISPROOF:
        end(sets, outbox)


@kernel_step
def release(sets: Sets, outbox: Outbox) -> None:
    """Give the repetitions that wait, if they have proved to be a set. That settles its label."""
    current = sets.current[0]
    current.waiting, current.doubtful = current.waiting - current.doubtful, 0
    if not current.given:
        if current.proof < ENOUGH_PROOF:
            return
        current.action = leader(sets.votes)
    for repetition in sets.waiting[: current.waiting]:
        repetition.opens_set = current.given == 0
        current.given += 1
        if current.given <= FIRST_ONES:
            current.usual_range += (repetition.range - current.usual_range) / current.given
        repetition.range /= current.usual_range
        repetition.action, repetition.vote = current.action, probability(sets.votes, current.action)
        outbox.repetitions[outbox.size[0]] = repetition
        outbox.size[0] += 1
    current.waiting = 0


@kernel_step
def end(sets: Sets, outbox: Outbox) -> None:
    release(sets, outbox)
    current = sets.current[0]
    current.given = current.waiting = 0
    current.action, current.proof, current.usual_range = BACKGROUND, 0.0, 0.0
    for action in range(len(sets.votes)):
        sets.votes[action] = 0


@inlined_step
def has_begun(sets: Sets) -> bool:
    return bool(sets.current[0].given + sets.current[0].waiting > 0)


@inlined_step
def end_if_rested(sets: Sets, time: float, outbox: Outbox) -> None:
    """`time` is the earliest at which another repetition can begin."""
    current = sets.current[0]
    if has_begun(sets) and abs(time - current.last_time) > current.rest:
        end(sets, outbox)


@inlined_step
def share(votes: Floats, action: int) -> float:
    """Of the vote, which grows clearer as opinions agree."""
    return _softmax(votes, action, OPINIONS_A_VOTE)


@inlined_step
def probability(votes: Floats, action: int) -> float:
    """That this is the exercise. What misleads in one repetition does so in all, so a long set
    is little surer than a short one."""
    return _softmax(votes, action, OPINIONS_A_VOTE + votes[BACKGROUND] / MOST_VOTES)


@kernel_step
def _softmax(votes: Floats, action: int, temperature: float) -> float:
    total = 0.0
    for other in range(BACKGROUND + 1, len(votes)):
        total += math.exp(min(50.0, (votes[other] - votes[action]) / temperature))
    return 1 / total
