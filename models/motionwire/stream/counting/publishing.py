"""From the counter's repetitions to the client's segments, each with its timing and its set."""

from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array
from motionwire.compiled import kernel_step
from motionwire.stream import ledger as ledgers
from motionwire.stream.ledger import Ledger

# These two have the fields of `results.Repetition` and `results.Set`, in their order.
TIMING = np.dtype([("duration", "f8"), ("out", "f8"), ("back", "f8"), ("range", "f8")])
SET = np.dtype(
    [
        ("index", "i8"),
        ("action", "i8"),
        ("count", "i8"),  # 0 before the session's first set
        ("start", "i8"),
        ("end", "i8"),
        ("start_time", "f8"),
        ("end_time", "f8"),
        ("rest", "f8"),  # NaN for the first
        ("confidence", "f8"),
    ]
)
STANDING = np.dtype(
    [
        ("opens_set", "?"),  # a set has begun whose repetitions were all left out so far
        ("under_way", "?"),  # the latest set has not ended
    ]
)


class Publisher(NamedTuple):
    latest: Array
    """(1,) the set of the last segment."""
    standing: Array
    """(1,)"""
    timings: Array
    """One for each of the ledger's segments."""
    sets: Array
    """Likewise."""


def new_publisher(capacity: int) -> Publisher:
    return Publisher(
        np.zeros(1, SET), np.zeros(1, STANDING), np.zeros(capacity, TIMING), np.zeros(capacity, SET)
    )


@kernel_step
def publish(
    publisher: Publisher, repetitions: Array, resting: bool, rate: float, ledger: Ledger
) -> None:
    """Enter those of the `repetitions` that are new and sure enough."""
    book, latest, standing = ledger.book[0], publisher.latest[0], publisher.standing[0]
    for number in range(len(repetitions)):
        done, at = repetitions[number], book.fresh
        segment, timing = ledger.segments[at], publisher.timings[at]
        if not ledgers.draft(book, done.start, done.end, segment):
            continue
        standing.opens_set |= done.opens_set
        if done.confidence < book.min_confidence:
            continue
        segment.action, segment.confidence = done.action, done.confidence
        ledgers.enter(book, ledger.counts, segment, np.float64(0))
        seconds = _seconds(segment.end_time - segment.start_time, segment.end - segment.start, rate)
        timing.duration, timing.range = seconds, done.range
        timing.out, timing.back = done.out * seconds, (1 - done.out) * seconds
        if standing.opens_set or not latest.count or latest.action != done.action:
            rest = _seconds(segment.start_time - latest.end_time, segment.start - latest.end, rate)
            latest.rest = rest if latest.count else np.nan
            latest.index = latest.index + 1 if latest.count else 0
            latest.action, latest.count, standing.opens_set = done.action, 0, False
            latest.start, latest.start_time = segment.start, segment.start_time
        latest.count += 1
        latest.end, latest.end_time, latest.confidence = segment.end, segment.end_time, done.vote
        publisher.sets[at] = latest
    standing.under_way = not (resting or standing.opens_set)


@kernel_step
def _seconds(by_clock: float, frames: int, rate: float) -> float:
    """By the frames where the clock was set back."""
    return by_clock if by_clock > 0 else frames / rate
