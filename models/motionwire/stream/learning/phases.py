"""The start, middle and end of an action, by position alone."""

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.stream.evidence.mixing import PHASES

EDGE_SECONDS = 1.5  # a long action's start and end are no longer than a short one's
MIDDLE = 1


def edge(length: float, rate: float) -> float:
    """How many of an action's `length` steps, at `rate` a second, are its start; and its end."""
    return min(length / PHASES, EDGE_SECONDS * rate)


def of_steps(length: int, rate: float) -> Ints:
    """(length,) phases."""
    centres, size = np.arange(length) + 0.5, edge(length, rate)
    phases: Ints = (centres > size).astype(int) + (centres > length - size)
    return phases


def allowed(length: int, rate: float) -> Floats:
    """(length, PHASES) 1 where EM may put each stage: anywhere near its phase."""
    centres, size = np.arange(length) + 0.5, edge(length, rate)
    inner = np.minimum(centres, length - centres)
    columns = [centres < 1.4 * size, inner > 0.6 * size, length - centres < 1.4 * size]
    return np.column_stack(columns).astype(float)
