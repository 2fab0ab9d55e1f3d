"""Gather repetitions into sets, and give each set one exercise.

A set's first repetitions wait until its vote is clear, so that all of them have the same label.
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
MOST_WAITING = 5
FIRST_ONES = 3  # against which range is measured
OPINIONS_A_VOTE = 8.0  # neighbouring opinions are far from independent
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
        ("vote", "f8"),  # that action's share of the set's vote
    ],
    align=True,
)
SET = np.dtype(
    [
        ("count", "i8"),  # 0 at rest
        ("waiting", "i8"),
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


@kernel_step
def add(sets: Sets, repetition: Repetition, votes: Floats, outbox: Outbox) -> None:
    """Take a repetition whose `range` is still a distance, and its `votes`."""
    end_if_rested(sets, repetition.start[1], outbox)
    current = sets.current[0]
    repetition.opens_set = current.count == 0
    current.count += 1
    if current.count <= FIRST_ONES:
        current.usual_range += (repetition.range - current.usual_range) / current.count
    repetition.range /= current.usual_range
    current.last_time = repetition.end[1]
    current.rest = max(REST_SECONDS, repetition.end[1] - repetition.start[1])
    for action in range(len(votes)):
        sets.votes[action] += votes[action]
    sets.waiting[current.waiting] = repetition
    current.waiting += 1
    clear = current.action != BACKGROUND or share(sets.votes, leader(sets.votes)) >= CLEAR_VOTE
    if clear or current.waiting == MOST_WAITING:
        release(sets, outbox)


@kernel_step
def release(sets: Sets, outbox: Outbox) -> None:
    """Give the repetitions that wait, which settles the set's exercise."""
    current = sets.current[0]
    if current.waiting and current.action == BACKGROUND:
        current.action = leader(sets.votes)
    for repetition in sets.waiting[: current.waiting]:
        repetition.action, repetition.vote = current.action, share(sets.votes, current.action)
        outbox.repetitions[outbox.size[0]] = repetition
        outbox.size[0] += 1
    current.waiting = 0


@kernel_step
def end(sets: Sets, outbox: Outbox) -> None:
    release(sets, outbox)
    current = sets.current[0]
    current.count, current.action, current.usual_range = 0, BACKGROUND, 0.0
    for action in range(len(sets.votes)):
        sets.votes[action] = 0


@inlined_step
def end_if_rested(sets: Sets, time: float, outbox: Outbox) -> None:
    """`time` is the earliest at which another repetition can begin."""
    current = sets.current[0]
    if current.count and abs(time - current.last_time) > current.rest:
        end(sets, outbox)


@kernel_step
def share(votes: Floats, action: int) -> float:
    total = 0.0
    for other in range(BACKGROUND + 1, len(votes)):
        total += math.exp(min(50.0, (votes[other] - votes[action]) / OPINIONS_A_VOTE))
    return 1 / total
