"""A hand as its shape, its bearing and its velocity, whatever its place, size and side.

The shape is taken in the palm's own frame: along the fingers, across the knuckles, and out of the
palm. The last counts as a distance with no sign, so a left hand has the same shape as a right one.
"""

import math

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.compiled import kernel_step, lean_kernel
from motionwire.signals.fingers import FINGERS, Hand

# The points of a hand, as `fingers.Hand.points` orders them: the root, then three of each finger.
ROOT, BASE, MIDDLE, TIP = 0, 1, 2, 3
THUMB, INDEX, MIDDLE_FINGER, PINKY = 0, 3, 6, 12
POINTS = 1 + 3 * len(FINGERS)
NO_COLUMN = -1
"""For the depth of a hand that is seen in two dimensions."""

SHAPE, GAPS, BEARING, VELOCITY = 0, 30, 42, 48
"""Where each part of the description begins."""
WIDTH = 54
SIZE_SECONDS = 1.0  # a camera sees a hand grow as it comes near, and shorten as it turns

TRACK = np.dtype([("frames", "f8"), ("size", "f8"), ("last", "f8", (2, 3))])
Vector = tuple[float, float, float]


def columns_of(hand: Hand) -> Ints:
    """(POINTS, 3)"""
    return np.array([(*hand.joints[point], NO_COLUMN)[:3] for point in hand.points], np.int64)


def describe_all(columns: Ints, frames: Floats, rate: float) -> Floats:
    """(time, WIDTH) for one hand's (POINTS, 3) `columns` of (time, channel) `frames`."""
    out = np.empty((len(frames), WIDTH), np.float32)
    _describe_all(columns, np.zeros(1, TRACK), np.ascontiguousarray(frames, np.float32), rate, out)
    return out


@lean_kernel
def _describe_all(columns: Ints, track: Array, frames: Floats, rate: float, out: Floats) -> None:
    for time in range(len(frames)):
        describe(columns, track, frames[time], rate, out[time])


@kernel_step
def describe(columns: Ints, track: Array, frame: Floats, rate: float, out: Floats) -> None:
    """Write WIDTH values for one frame. `track` is (1,), and starts afresh at 0 `frames`."""
    now, root = track[0], _point(columns[ROOT], frame)
    width = _minus(_point(columns[INDEX + BASE], frame), _point(columns[PINKY + BASE], frame))
    knuckles, size = (0.0, 0.0, 0.0), _length(width)
    for finger in range(INDEX, PINKY + 1, 3):
        base = _point(columns[finger + BASE], frame)
        knuckles = _plus(knuckles, base, 0.25)
        size += _length(_minus(_point(columns[finger + MIDDLE], frame), base))
    if not 0 < size < np.inf:  # out of view, or every joint at the origin
        now.frames = 0
        for at in range(WIDTH):
            out[at] = np.nan
        return
    now.frames += 1
    now.size += (size - now.size) / min(now.frames, max(1.0, SIZE_SECONDS * rate))
    along = _unit(_minus(knuckles, root))
    across = _unit(_plus(width, along, -_dot(width, along)))
    _describe_shape(columns, frame, knuckles, along, across, 1 / now.size, out)
    tip = _point(columns[INDEX + TIP], frame)
    for axis in range(3):
        out[BEARING + axis], out[BEARING + 3 + axis] = along[axis], across[axis]
        for which, place in enumerate((knuckles[axis], tip[axis])):
            moved = place - now.last[which, axis] if now.frames > 1 else 0.0
            out[VELOCITY + 3 * which + axis] = moved * rate / now.size
            now.last[which, axis] = place


@kernel_step
def _describe_shape(
    columns: Ints,
    frame: Floats,
    origin: Vector,
    along: Vector,
    across: Vector,
    scale: float,
    out: Floats,
) -> None:
    """Each finger's middle joint and tip, and how far the tips are from the root and each other."""
    root, thumb = _point(columns[ROOT], frame), _point(columns[THUMB + TIP], frame)
    previous = thumb
    for finger in range(len(FINGERS)):
        for joint in range(2):
            offset = _minus(_point(columns[3 * finger + MIDDLE + joint], frame), origin)
            forward, sideways = _dot(offset, along), _dot(offset, across)
            off_palm = _plus(_plus(offset, along, -forward), across, -sideways)
            at = SHAPE + 6 * finger + 3 * joint
            out[at], out[at + 1] = forward * scale, sideways * scale
            out[at + 2] = _length(off_palm) * scale
        tip = _point(columns[3 * finger + TIP], frame)
        out[GAPS + finger] = _length(_minus(tip, root)) * scale
        if finger >= 1:
            out[GAPS + 4 + finger] = _length(_minus(tip, thumb)) * scale
        if finger >= 2:
            out[GAPS + 7 + finger] = _length(_minus(tip, previous)) * scale
        previous = tip


@kernel_step
def _point(columns: Ints, frame: Floats) -> Vector:
    depth = 0.0 if columns[2] == NO_COLUMN else float(np.float64(frame[columns[2]]))
    return float(np.float64(frame[columns[0]])), float(np.float64(frame[columns[1]])), depth


@kernel_step
def _plus(one: Vector, other: Vector, times: float) -> Vector:
    return one[0] + times * other[0], one[1] + times * other[1], one[2] + times * other[2]


@kernel_step
def _minus(one: Vector, other: Vector) -> Vector:
    return _plus(one, other, -1.0)


@kernel_step
def _dot(one: Vector, other: Vector) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


@kernel_step
def _length(vector: Vector) -> float:
    return math.sqrt(_dot(vector, vector))


@kernel_step
def _unit(vector: Vector) -> Vector:
    return _plus((0.0, 0.0, 0.0), vector, 1 / _length(vector))
