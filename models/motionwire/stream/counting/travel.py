"""Where the body went in a repetition, which gives its range and its time out and back."""

import math

from motionwire.arrays import Floats
from motionwire.compiled import inlined_step, kernel_step
from motionwire.signals.units import GRAVITY
from motionwire.stream.counting.octaves import KEPT, STRIDES, TICK_RATE, Octaves, recall_baselines
from motionwire.stream.counting.view import View

LIMB_METRES = 0.5  # at the end of which a sensor that tilts is taken to be
AT_REST = 0.05  # of the range
EASING = 0.07  # of a smooth repetition: the time that it takes to get that far
LEAST_WAIT = 0.15  # of the motion's time; a shorter one is part of the repetition
APEX_SHARPNESS = 16


@kernel_step
def find_places(
    view: View, octaves: Octaves, octave: int, first: int, last: int, latest: int, places: Floats
) -> None:
    """Fill the (KEPT, signal) ring `places` for the samples of a whole cycle.

    A skeleton's or a hand's signals are places already. An accelerometer's follow from its tilt
    and from its rise and fall, so that a slower lift does not seem a shorter one.
    """
    recall_baselines(octaves, octave, first, latest, places)
    for number in range(first, last + 1):
        place, sample = places[number % KEPT], octaves.samples[octave, number % KEPT]
        for signal in range(len(place)):
            place[signal] = place[signal] + sample[signal] if view.groups[signal] == 0 else 0.0
    for sensor in range(view.accelerometers):
        _integrate(places, 3 * sensor, first, last, STRIDES[octave] / TICK_RATE)


@kernel_step
def _integrate(places: Floats, column: int, first: int, last: int, seconds: float) -> None:
    """Turn one triad from accelerations into metres, if it feels gravity."""
    count, gravity, x, y, z = last + 1 - first, 0.0, 0.0, 0.0, 0.0
    for number in range(first, last + 1):
        felt = places[number % KEPT, column : column + 3]
        gravity += _length(felt[0], felt[1], felt[2]) / count
        x, y, z = x + felt[0] / count, y + felt[1] / count, z + felt[2] / count
    steady = _length(x, y, z)
    if steady <= 0.3 * gravity:
        return
    # It ends where it began, which gives its speed at the start.
    speed = mean_speed = height = 0.0
    for number in range(first, last + 1):
        speed += _lift(places[number % KEPT, column : column + 3], gravity) * seconds
        mean_speed += speed / count
    speed = -mean_speed
    for number in range(first, last + 1):
        felt = places[number % KEPT, column : column + 3]
        speed += _lift(felt, gravity) * seconds
        tilt = LIMB_METRES / (_length(felt[0], felt[1], felt[2]) + 1e-9 * gravity)
        for axis, up in enumerate((x, y, z)):
            felt[axis] = tilt * felt[axis] + height * up / steady
        height += speed * seconds


@inlined_step
def _length(x: float, y: float, z: float) -> float:
    return math.sqrt(x * x + y * y + z * z)


@inlined_step
def _lift(felt: Floats, gravity: float) -> float:
    return GRAVITY * (_length(felt[0], felt[1], felt[2]) / gravity - 1)


@kernel_step
def _apart(places: Floats, number: int, one: int, other: int) -> float:
    """The distance of a sample's place from the middle of two others'."""
    square = 0.0
    for signal in range(places.shape[1]):
        middle = (places[one % KEPT, signal] + places[other % KEPT, signal]) / 2
        square += (places[number % KEPT, signal] - middle) ** 2
    return math.sqrt(square)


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
def measure(places: Floats, first: int, last: int) -> tuple[float, float, float, float]:
    """A repetition's start, farthest point and end, in samples and with no wait at either end,
    and how far it went."""
    reach = 1e-30
    for number in range(first, last + 1):
        reach = max(reach, _apart(places, number, first, last))
    total = moment = 0.0
    left, returned = last, first
    for number in range(first, last + 1):
        share = _apart(places, number, first, last) / reach
        total += share**APEX_SHARPNESS
        moment += share**APEX_SHARPNESS * number
        if share > AT_REST:
            left, returned = min(left, number), number
    if total == 0:
        return first - 0.5, (first + last) / 2, last + 0.5, reach
    easing = 1 + EASING * (returned - left)
    start, end, least = left - easing, returned + easing, LEAST_WAIT * (returned - left)
    start = start if start - first > least else first - 0.5
    return start, moment / total, end if last - end > least else last + 0.5, reach
