"""The few signals in which repetitions are sought, whatever the device.

A skeleton gives each main joint's height, and its distance from the body's axis. Left and right
become their mean and their absolute difference, so a lunge looks the same on either leg. A hand
gives its wrist, and its fingertips from there. Other sensors give their values, and how much
those shake. The signals of a group are in one unit.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import kernel_step
from motionwire.signals import hands
from motionwire.signals.body import Body, describe, is_accelerometer, is_gyroscope
from motionwire.signals.hands import NO_COLUMN

MAIN_PAIRS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
HEADS = ("head", "nose")
SHAKING_WEIGHT = 0.5


class View(NamedTuple):
    joints: Ints
    """(joint, axis) columns of a skeleton: the left joints, the right ones, and then the rest."""
    pairs: int
    terms: Ints
    """(signal, 2) without a skeleton: a column, and the one that it is measured from, if any."""
    groups: Ints
    """(signal,) rising. Group 0 shows where the body is."""
    weights: Floats
    """(group,)"""
    shaken: int
    """How many of the first groups also have a signal for their shaking. Those come last."""
    accelerometers: int
    """How many triads group 0 is made of, if it is of accelerometers."""
    gyroscopes: int
    """The same of the group after those."""


def view_of(channels: Sequence[str]) -> View:
    """Of the skeleton if there is one, else of the hands, else of the IMUs, else of everything."""
    body = describe(channels)
    no_joints, no_terms = np.zeros((0, 2), np.int64), np.zeros((0, 2), np.int64)
    if body.joints:
        joints, pairs = _main_joints(body)
        return View(
            joints, pairs, no_terms, np.zeros(2 * len(joints), np.int64), np.ones(1), 0, 0, 0
        )
    if body.hands:
        terms = np.vstack([_hand_terms(hands.columns_of(hand)) for hand in body.hands])
        return View(no_joints, 0, terms, np.zeros(len(terms), np.int64), np.ones(1), 0, 0, 0)
    accelerometers, gyroscopes = (
        [
            column
            for triad in body.sensors.values()
            if is_kind(channels[triad[0]])
            for column in triad
        ]
        for is_kind in (is_accelerometer, is_gyroscope)
    )
    kinds = [kind for kind in (accelerometers, gyroscopes) if kind] or [list(range(len(channels)))]
    terms = np.array([(column, NO_COLUMN) for kind in kinds for column in kind])
    groups = np.repeat(np.arange(2 * len(kinds)), [*map(len, kinds), *[1] * len(kinds)])
    weights = np.repeat([1.0, SHAKING_WEIGHT], len(kinds))
    triads = len(accelerometers) // 3, len(gyroscopes) // 3
    return View(no_joints, 0, terms, groups, weights, len(kinds), *triads)


def _main_joints(body: Body) -> tuple[Ints, int]:
    """Their columns, and how many pairs they begin with."""
    parts = [name.removesuffix("_left") for name in body.joints if name.endswith("_left")]
    paired = [part for part in parts if f"{part}_right" in body.joints]
    main = [part for part in paired if part in MAIN_PAIRS]
    paired = main if 2 * len(main) > len(MAIN_PAIRS) else paired
    names = [f"{part}_{side}" for side in ("left", "right") for part in paired]
    names += [name for name in HEADS if name in body.joints][:1]
    return np.array([body.joints[name] for name in names or body.joints]), len(paired)


def _hand_terms(points: Ints) -> Ints:
    wrist, tips = points[hands.ROOT], points[hands.TIP :: 3]
    terms = [(column, NO_COLUMN) for column in wrist]
    terms += [pair for tip in tips for pair in zip(tip, wrist, strict=True)]
    return np.array([term for term in terms if term[0] != NO_COLUMN])


@kernel_step
def look(view: View, frame: Floats, signals: Floats) -> float:
    """Replace the last tick's `signals` with this frame's, and return the size of the body, the
    hand or gravity in their unit."""
    if len(view.joints):
        return _look_at_skeleton(view, frame, signals)
    count, size = len(view.terms), 0.0
    for shaking in range(count, len(signals)):
        signals[shaking] = 0
    for signal in range(count):
        # Unpacking the row would put an error with this file's path into every export.
        column, origin, group = view.terms[signal, 0], view.terms[signal, 1], view.groups[signal]
        value = frame[column] if origin == NO_COLUMN else frame[column] - frame[origin]
        if view.shaken:
            signals[count + group] += (value - signals[signal]) ** 2
        if origin != NO_COLUMN or (view.shaken and group == 0):
            size += np.float64(value) ** 2
        signals[signal] = value
    for shaking in range(count, len(signals)):
        signals[shaking] = math.sqrt(signals[shaking])
    return math.sqrt(size / max(1, view.accelerometers))


@kernel_step
def _look_at_skeleton(view: View, frame: Floats, signals: Floats) -> float:
    count, axes = view.joints.shape
    x = y = z = spread = 0.0
    for joint in view.joints:
        x, y = x + frame[joint[0]] / count, y + frame[joint[1]] / count
        z += frame[joint[2]] / count if axes == 3 else 0.0
    for number in range(count):
        joint = view.joints[number]
        depth = frame[joint[2]] - z if axes == 3 else 0.0
        reach = (frame[joint[0]] - x) ** 2 + depth**2
        signals[2 * number], signals[2 * number + 1] = math.sqrt(reach), frame[joint[1]]
        spread += (reach + (frame[joint[1]] - y) ** 2) / count
    for left in range(2 * view.pairs):
        one, other = signals[left], signals[left + 2 * view.pairs]
        signals[left], signals[left + 2 * view.pairs] = (one + other) / 2, abs(one - other) / 2
    return math.sqrt(spread)
