"""Where the body went in a repetition, which gives its range and its time out and back.

A skeleton's or a hand's signals are places already. What an IMU feels grows with the tempo, so it
is integrated to an angle or a distance, in the one way that suits the exercise.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from motionwire.arrays import Floats
from motionwire.compiled import inlined_step, kernel_step
from motionwire.signals.units import GRAVITY
from motionwire.stream.counting.octaves import KEPT, STRIDES, TICK_RATE, Octaves, recall_baselines
from motionwire.stream.counting.view import View

# The ways to find places: the signals as they are, a gyroscope's angle, and the movement of an
# accelerometer that does not turn. From RISE on, its force is split: into its height, the direction
# of gravity, or both. A swinging arm needs both, since its own acceleration seems to tilt it.
AS_SEEN, TURN, SHIFT, RISE, TILT, ARC = cast(list[int], np.arange(6))
LIMB_METRES = 0.3  # at the end of which a sensor that tilts is taken to be
LEAST_TURN = 0.15  # radians, or degrees
LEAST_GRAVITY = 0.3  # the steady share of what an accelerometer feels
TURN_METRES = 0.7  # a lift that rises more for each radian is straight, and its turning incidental
PLAIN_LIFT = 0.35  # m/s². Less is lost in the sensor's errors
OVERHANG = 0.2  # of a repetition: how far beyond its ends the rest pose is sought
AT_REST = 0.05  # of the range
EASING = 0.07  # of a smooth repetition: the time that it takes to get that far
LEAST_WAIT = 0.15  # of the motion's time; a shorter one is part of the repetition
APEX_SHARPNESS = 16


class Span(NamedTuple):
    """The samples of one cycle."""

    octave: int
    first: int
    last: int
    again: int
    """Another sample, about a cycle away, at which the body was where it is at those two."""
    latest: int


@kernel_step
def choose_way(view: View, octaves: Octaves, span: Span, places: Floats) -> int:
    if not view.accelerometers:
        return TURN if view.gyroscopes else AS_SEEN
    turn = _extent(view, octaves, span, TURN, places) if view.gyroscopes else 0.0
    rise = _extent(view, octaves, span, RISE, places)
    tilt = _extent(view, octaves, span, TILT, places) / LIMB_METRES
    find_places(view, octaves, span, AS_SEEN, places)
    steady, varying = _moments(places, span)
    if steady <= LEAST_GRAVITY**2 * (steady + varying):
        return TURN if turn > LEAST_TURN else SHIFT
    seconds = (span.last - span.first) * STRIDES[span.octave] / TICK_RATE
    plain = rise / 2 * (2 * math.pi / seconds) ** 2 > PLAIN_LIFT
    if plain and rise > TURN_METRES * tilt:
        return RISE
    if turn > LEAST_TURN:
        return TURN
    if view.gyroscopes and turn < tilt / 2:  # nothing else tells a level push from a tilt
        return SHIFT
    return ARC if plain else TILT


@kernel_step
def lift_likeness(view: View, octaves: Octaves, span: Span, lag: float, places: Floats) -> float:
    """How like the first sensor's upward acceleration is to that of `lag` samples before, up to 1.
    One that is not plain is like nothing."""
    lift, whole, products, squares = len(view.groups), int(lag), 0.0, 0.0
    _recall(view, octaves, span, 0, span.first, span.last, places)
    _split_force(places, 0, lift, span.first, span.last, 0.0)
    for number in range(span.first + whole + 1, span.last + 1):
        now, near = places[number % KEPT, lift], places[(number - whole) % KEPT, lift]
        past = near + (lag - whole) * (places[(number - whole - 1) % KEPT, lift] - near)
        products += 2 * now * past
        squares += now * now + past * past + PLAIN_LIFT**2
    return products / squares


@kernel_step
def _extent(view: View, octaves: Octaves, span: Span, way: int, places: Floats) -> float:
    """From one side to the other, as if of a sine."""
    find_places(view, octaves, span, way, places)
    return math.sqrt(8 * _moments(places, span)[1] / view.accelerometers)


@kernel_step
def _moments(places: Floats, span: Span) -> tuple[float, float]:
    """The square of the mean place, and the variance about it."""
    count, steady, square = span.last + 1 - span.first, 0.0, 0.0
    for signal in range(places.shape[1]):
        mean = 0.0
        for number in range(span.first, span.last + 1):
            value = np.float64(places[number % KEPT, signal])
            mean, square = mean + value / count, square + value * value / count
        steady += mean * mean
    return steady, max(0.0, square - steady)


@inlined_step
def _with_overhang(span: Span) -> tuple[int, int]:
    more = int(OVERHANG * (span.last - span.first) + 0.5)
    return max(span.first - more, span.latest + 1 - KEPT), min(span.last + more, span.latest)


@inlined_step
def is_by_force(way: int) -> bool:
    return way in (RISE, SHIFT)


@kernel_step
def find_places(view: View, octaves: Octaves, span: Span, way: int, places: Floats) -> None:
    """Fill the ring `places` for a span and what lies about it. It has a column for each signal,
    and then one for each accelerometer's height."""
    first, last = _with_overhang(span)
    first, last, signals = min(first, span.again), max(last, span.again), len(view.groups)
    group = 1 if way == TURN and view.accelerometers else 0
    _recall(view, octaves, span, group, first, last, places)
    if way >= RISE:
        limb = 0.0 if way == RISE else LIMB_METRES
        for sensor in range(view.accelerometers):
            _split_force(places, 3 * sensor, signals + sensor, first, last, limb)
    seconds = STRIDES[span.octave] / TICK_RATE
    for column in range(places.shape[1]):
        is_height = column >= signals
        if is_height and way == TILT:
            for number in range(first, last + 1):
                places[number % KEPT, column] = 0
        elif is_height or way in (TURN, SHIFT):
            for _ in range(1 if way == TURN else 2):
                _integrate(places, column, first, last, seconds)
            _remove_drift(places, column, first, last, span)


@kernel_step
def _recall(
    view: View, octaves: Octaves, span: Span, group: int, first: int, last: int, places: Floats
) -> None:
    """One group's signals with their baselines, and 0 in the other columns."""
    recall_baselines(octaves, span.octave, first, span.latest, places)
    for number in range(first, last + 1):
        at = number % KEPT
        for column in range(places.shape[1]):
            if column < len(view.groups) and view.groups[column] == group:
                places[at, column] += octaves.samples[span.octave, at, column]
            else:
                places[at, column] = 0


@kernel_step
def _split_force(places: Floats, triad: int, lift: int, first: int, last: int, limb: float) -> None:
    """Give a triad the length of a `limb`, and the column `lift` its upward acceleration."""
    gravity = 1e-30
    for number in range(first, last + 1):
        gravity += _length(places[number % KEPT], triad) / (last + 1 - first)
    for number in range(first, last + 1):
        felt = places[number % KEPT]
        length = _length(felt, triad)
        felt[lift] = GRAVITY * (length / gravity - 1)
        for axis in range(triad, triad + 3):
            felt[axis] *= limb / (length + 1e-9 * gravity)


@inlined_step
def _length(felt: Floats, column: int) -> float:
    x, y, z = np.float64(felt[column]), np.float64(felt[column + 1]), np.float64(felt[column + 2])
    return math.sqrt(x * x + y * y + z * z)


@inlined_step
def _integrate(places: Floats, signal: int, first: int, last: int, seconds: float) -> None:
    total = 0.0
    for number in range(first, last + 1):
        step = places[number % KEPT, signal] * seconds
        places[number % KEPT, signal] = total + step / 2
        total += step


@inlined_step
def _remove_drift(places: Floats, signal: int, first: int, last: int, span: Span) -> None:
    """Subtract the parabola through the three times at which the body was in one place.

    At rest it hardly moves, so those times may be a little off. The mean acceleration of one
    cycle would not do: it is largest at the ends, where one sample more changes a lift by a tenth.
    """
    origin, length = places[span.first % KEPT, signal], max(1, span.last - span.first)
    slope, bend = (places[span.last % KEPT, signal] - origin) / length, 0.0
    apart = (span.again - span.first) * (span.again - span.last)
    if apart != 0:
        bend = (
            places[span.again % KEPT, signal] - origin - slope * (span.again - span.first)
        ) / apart
    for number in range(first, last + 1):
        drift = (number - span.first) * (slope + bend * (number - span.last))
        places[number % KEPT, signal] -= origin + drift


@kernel_step
def _apart(places: Floats, number: int, one: int, other: int) -> float:
    """The distance of a sample's place from the middle of two others'."""
    square = 0.0
    for signal in range(places.shape[1]):
        middle = (places[one % KEPT, signal] + places[other % KEPT, signal]) / 2
        square += (places[number % KEPT, signal] - middle) ** 2
    return math.sqrt(square)


@inlined_step
def speed(places: Floats, number: int) -> float:
    """The distance from a sample's place to the next one's."""
    return _apart(places, number + 1, number, number)


@kernel_step
def from_centre(places: Floats, number: int, first: int, last: int) -> float:
    """The squared distance of a sample's place from the mean of these."""
    square = 0.0
    for signal in range(places.shape[1]):
        offset = 0.0
        for other in range(first, last + 1):
            offset += places[number % KEPT, signal] - places[other % KEPT, signal]
        square += (offset / (last + 1 - first)) ** 2
    return square


@kernel_step
def measure(places: Floats, span: Span) -> tuple[float, float, float, float]:
    """A repetition's start, farthest point and end, in samples and with no wait at either end,
    and how far it went."""
    first, last = span.first, span.last
    reach, apex = 0.0, first
    for number in range(first, last):  # the last is as far as the first, but for rounding
        distance = _apart(places, number, first, last)
        if distance > reach:
            reach, apex = distance, number
    if reach == 0:
        return first - 0.5, (first + last) / 2, last + 0.5, 1e-30
    total = moment = 0.0
    left, returned = last, first
    for number in range(first, last + 1):
        share = _apart(places, number, first, last) / reach
        total += share**APEX_SHARPNESS
        moment += share**APEX_SHARPNESS * number
        if share > AT_REST:
            left, returned = min(left, number), number
    easing = 1 + EASING * (returned - left)
    start, end, least = left - easing, returned + easing, LEAST_WAIT * (returned - left)
    start = start if start - first > least else first - 0.5
    end = end if last - end > least else last + 0.5
    return start, moment / total, end, _stroke(places, apex, span)


@inlined_step
def _stroke(places: Floats, apex: int, span: Span) -> float:
    """The mean of the distances out to the apex and back. A change of tempo shifts a span's ends,
    so each is measured from the farthest place near its end."""
    (first, last), out, back = _with_overhang(span), 0.0, 0.0
    for number in range(first, last + 1):
        distance = _apart(places, number, apex, apex)
        if number < apex:
            out = max(out, distance)
        else:
            back = max(back, distance)
    return (out + back) / 2
