"""From what the recogniser has settled to the client's segments, each with its confidence."""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.compiled import kernel_step
from motionwire.stream import ledger as ledgers
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.inference.readout import log_odds
from motionwire.stream.ledger import Ledger
from motionwire.stream.sensor_checks import MARGIN

PAUSE_STEPS = 2.0  # a shorter pause between two actions is only the uncertainty of their boundary
MOST_ODDS = 12.0  # nats: a confidence is never quite 0 or 1

BODY = np.dtype(
    [
        ("size", "f8"),  # against the usual one in training
        ("noticed", "i8"),  # whether it has been found odd
        ("report", "i8"),  # whether that waits to be worded
    ]
)


class Publisher(NamedTuple):
    calibration: Floats
    """(4,) see `Learned.segment_calibration`."""
    step_seconds: float
    body: Array
    """(1,)"""


def new_publisher(calibration: Floats, step_seconds: float) -> Publisher:
    return Publisher(np.asarray(calibration, np.float64), step_seconds, np.zeros(1, BODY))


@kernel_step
def publish(
    publisher: Publisher, finals: Array, size: float, rate: float, dropout: float, ledger: Ledger
) -> None:
    """Enter those of the `finals` that are new and sure enough. `size` is the skeleton's, and
    `rate` and `dropout` are the source's."""
    book, body, weights = ledger.book[0], publisher.body[0], publisher.calibration
    if not (body.noticed or 1 / MARGIN < size < MARGIN):
        body.size, body.noticed, body.report = size, 1, 1
    for number in range(len(finals)):
        final, segment = finals[number], ledger.segments[book.fresh]
        if final.action == BACKGROUND or not ledgers.draft(book, final.start, final.end, segment):
            continue
        odds = weights[0] + weights[1] * log_odds(min(final.support, 1.0))
        odds += weights[2] * final.likeness[0] + weights[3] * final.likeness[1]
        segment.confidence = 1 / (1 + math.exp(-max(-MOST_ODDS, min(odds, MOST_ODDS))))
        if segment.confidence < book.min_confidence:
            continue
        segment.action, segment.primitive = final.action, final.primitive
        touches = final.touches and not segment.start_time - book.open_from_time >= dropout
        pause = PAUSE_STEPS * publisher.step_seconds * rate if touches else 0.0
        ledgers.enter(book, ledger.counts, segment, pause)
