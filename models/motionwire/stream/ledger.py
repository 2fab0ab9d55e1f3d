"""Number a session's segments in the client's frames, keep them apart, and count them."""

import math
from typing import Any, NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.compiled import kernel_step

BOOK = np.dtype(
    [
        ("min_confidence", "f8"),
        ("segment_count", "i8"),
        ("open_from", "i8"),  # no segment that is still to come starts before this frame
        ("open_from_time", "f8"),  # NaN where it is not known
        ("fresh", "i8"),  # how many segments the kernel's last call gave
    ]
)
SEGMENT = np.dtype(
    [
        ("index", "i8"),
        ("action", "i8"),
        ("start", "i8"),
        ("end", "i8"),
        ("start_time", "f8"),
        ("end_time", "f8"),
        ("confidence", "f8"),
        ("primitive", "i8"),
    ]
)
Book = Any
Segment = Any


class Ledger(NamedTuple):
    book: Array
    """(1,)"""
    counts: Ints
    """(action,)"""
    segments: Array
    """The first of these are the fresh ones."""


def new_ledger(actions: int, capacity: int) -> Ledger:
    book = np.zeros(1, BOOK)
    book["open_from_time"] = np.nan
    return Ledger(book, np.zeros(actions, np.int64), np.zeros(capacity, SEGMENT))


@kernel_step
def draft(book: Book, first: Floats, last: Floats, segment: Segment) -> bool:
    """Place a segment between two marks, and say whether it is new: whether it has frames, and
    they lie mostly after the segments that the client holds."""
    segment.start, segment.start_time = round(first[0]), first[1]
    segment.end, segment.end_time = round(last[0]), last[1]
    if segment.start < segment.end and segment.start + segment.end > 2 * book.open_from:
        return True
    if segment.end == book.open_from and math.isnan(book.open_from_time):  # found again
        book.open_from_time = segment.end_time
    return False


@kernel_step
def enter(book: Book, counts: Ints, segment: Segment, shortest_pause: float) -> None:
    """Give the draft. After fewer frames of pause, it starts where the last one ended."""
    if segment.start < book.open_from + shortest_pause:
        if math.isnan(book.open_from_time):
            share = (book.open_from - segment.start) / (segment.end - segment.start)
            segment.start_time += share * (segment.end_time - segment.start_time)
        else:
            segment.start_time = book.open_from_time
        segment.start = book.open_from
    segment.index = book.segment_count
    counts[segment.action] += 1
    book.segment_count += 1
    book.fresh += 1
    book.open_from, book.open_from_time = segment.end, segment.end_time
