"""Find the likely cause of a sensor's fault. `notices` has the words for each.

Faults are rare, so a session runs these functions as they are. An export compiles them, so they
keep to what a kernel may do.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.signals.units import GRAVITY
from motionwire.stream import sensor_checks as faults
from motionwire.stream.sensor_checks import Health, Norms

(
    MISSING,
    JOINTS_MISSING,
    MOVES_TURNED,
    FROZEN,
    ZEROS,
    TURNED,
    RESTLESS,
    RESTLESS_GYROSCOPE,
    WEIGHTLESS,
    OTHER_UNITS,
    BODY_SIZE,
) = range(11)
OTHER_PART, JOINTS, GYROSCOPE = range(3)
"""What the name of a part's first channel says that it is."""

FACTORS = (GRAVITY, 180 / math.pi, 100.0, 1000.0)
G, DEGREE, CENTI, MILLI = range(len(FACTORS))
# Sets of them, with a bit for each.
OF_ANGLES, OF_ACCELERATIONS, OF_LENGTHS = 1 << DEGREE, 1 << G | 1 << MILLI, 1 << CENTI | 1 << MILLI
OF_ANYTHING = OF_ANGLES | OF_ACCELERATIONS | OF_LENGTHS
NEAR_A_FACTOR = 0.3  # in nats


class Finding(NamedTuple):
    cause: int
    ratio: float
    """Of the signal's size to that in training, where the cause is one of scale."""
    factor: int
    """The likeliest of `FACTORS` to explain it."""


def of_part(norms: Norms, part: int, health: Health, kind: int) -> Finding:
    """For a part that has a report."""
    fault, size = health["report"], health["size"]
    if fault == faults.LOST:
        return _plain(JOINTS_MISSING if norms.tracked[part] and kind == JOINTS else MISSING)
    if fault == faults.MOVES_TURNED:
        return _plain(MOVES_TURNED)
    if fault == faults.FROZEN:
        return _plain(FROZEN)
    if fault == faults.DEAD or size == 0:
        return _plain(ZEROS)
    if fault == faults.TURNED:
        return _plain(TURNED)
    if not _has_direction(norms, part):
        if fault == faults.TOO_LARGE and size <= faults.MARGIN * norms.sizes[2, part]:
            return _plain(RESTLESS_GYROSCOPE if kind == GYROSCOPE else RESTLESS)
        ratio = health["spread"] / norms.lively[part] or size / norms.sizes[1, part]
        factors = OF_ANGLES if kind == GYROSCOPE else OF_ANYTHING
        return Finding(OTHER_UNITS, ratio, _nearest(ratio, factors))
    ratio = (health["at_rest"] or size) / norms.sizes[1, part]
    factor = _nearest(ratio, OF_ACCELERATIONS)
    rescaled = health["at_rest"] != 0 and _stray(ratio, factor) < NEAR_A_FACTOR
    if fault == faults.WEIGHTLESS and not rescaled:
        return _plain(WEIGHTLESS)
    return Finding(OTHER_UNITS, ratio, factor)


def of_body(size: float) -> Finding:
    return Finding(BODY_SIZE, size, _nearest(size, OF_LENGTHS))


def is_silent(health: Array, last_frame: Floats) -> bool:
    """Whether nothing is labelled while the reported faults last."""
    heard = turned = False
    for channel in range(len(last_frame)):
        heard |= not math.isnan(last_frame[channel])
    for part in range(len(health)):
        turned |= health[part]["report"] == faults.MOVES_TURNED
    return bool(turned or not heard)


def _plain(cause: int) -> Finding:
    return Finding(cause, 1.0, 0)


def _has_direction(norms: Norms, part: int) -> bool:
    column, found = norms.columns[norms.firsts[part]], False
    for example in range(len(norms.directions)):
        found |= norms.directions[example, column] != 0
    return found


def _nearest(ratio: float, among: int) -> int:
    best = -1
    for factor in range(len(FACTORS)):
        if among >> factor & 1 and (best < 0 or _stray(ratio, factor) < _stray(ratio, best)):
            best = factor
    return best


def _stray(ratio: float, factor: int) -> float:
    """The nats between a ratio, or its inverse, and a factor."""
    return float(abs(math.log(FACTORS[factor]) - abs(np.log(ratio))))


RULES = (of_part, of_body, is_silent, _plain, _has_direction, _nearest, _stray)
"""For an export to compile."""
