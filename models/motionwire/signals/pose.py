"""Take out of each frame what says nothing about the action: place, heading, size and scale.

A skeleton becomes its joints relative to the root, turned to face forward and divided by the body's
size, plus the root's velocity. Heading and size are slow averages, so a twist of the hips is kept.
A hand becomes what `hands` makes of it. Each other x, y, z triad gains its norm.
All of it is causal, and NaN stays NaN.

Before that, and before any resampling, the joints that a tracker has lost are made missing.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.compiled import kernel_step, lean_kernel
from motionwire.signals import hands
from motionwire.signals.body import describe
from motionwire.signals.skeletons import may_be_centre

STANCE_SECONDS = 6.0  # longer than most single actions, and short enough to follow a turn
TRUNK_REACH, PALM_REACH = 1.0, 4.0
LIMB_ROOT_WEIGHT = 1e-3  # limbs place the root only while the hips are missing


class Pose(NamedTuple):
    joints: Ints
    """(joint, axis) columns, with the vertical axis second. No rows without a skeleton."""
    root_weights: Floats
    """(joint,)"""
    heights: Floats
    """(joint,) the usual height above the root."""
    bones: Ints
    """(bone, 2) joints that keep their distance."""
    bone_lengths: Floats
    across: Ints
    """(pair, 2) left and right joints, which give the heading."""
    plain: Ints
    """The columns that are not joints."""
    triads: Ints
    """(sensor, 3) columns."""
    rate: float
    hands: Ints
    """(hand, point, 3) columns."""


class Joints(NamedTuple):
    """Where to look for lost joints."""

    columns: Ints
    """(joint, axis)"""
    centre_reach: Floats
    """(joint,) if a tracker may centre the others on it: how far it may be from their mean, in
    their standard deviations. Otherwise 0."""


STANCE = np.dtype(
    [
        ("frames", "f8"),
        ("size", "f8"),
        ("heading", "f8", 2),
        ("root", "f8", 3),
        ("last_root", "f8", 3),
    ]
)


@lru_cache(maxsize=64)
def joints_among(channels: tuple[str, ...]) -> Joints:
    body = describe(channels)
    joints = dict(body.joints)
    reach = {name: TRUNK_REACH for name in joints if may_be_centre(name)}
    for hand in body.hands:
        axes = len(next(iter((joints | hand.joints).values())))
        if len(hand.joints[hand.points[hands.ROOT]]) == axes:
            centres = hand.points[hands.ROOT], hand.points[hands.MIDDLE_FINGER + hands.BASE]
            reach |= {name: PALM_REACH for name in centres if name not in joints}
            joints |= hand.joints
    columns = np.array(list(joints.values()) or np.empty((0, 3)), np.int64)
    return Joints(columns, np.array([reach.get(name, 0.0) for name in joints]))


def blank_lost_joints(channels: Sequence[str], frames: Floats) -> None:
    """Make the lost joints of (time, channel) `frames` NaN."""
    joints = joints_among(tuple(channels))
    if len(joints.columns) and not frames.all():
        _blank_each_frame(joints, frames)


@lean_kernel
def _blank_each_frame(joints: Joints, frames: Floats) -> None:
    for time in range(len(frames)):
        blank_lost_joints_of_frame(joints, frames[time])


@kernel_step
def blank_lost_joints_of_frame(joints: Joints, frame: Floats) -> None:
    """Trackers put a joint that they have lost exactly at the origin.

    Some also centre the skeleton on a joint of the trunk, or a hand on its wrist. That one is at
    the origin and not lost, which shows in the rest of the body lying around it.
    """
    columns = joints.columns
    for joint in range(len(columns)):
        if _squared_length(columns[joint], frame) != 0:
            continue
        if not _surrounds_origin(columns, frame, joints.centre_reach[joint]):
            for column in columns[joint]:
                frame[column] = np.nan


@kernel_step
def _squared_length(columns: Ints, frame: Floats) -> float:
    squares = 0.0
    for column in columns:
        squares += np.float64(frame[column]) ** 2
    return squares


@kernel_step
def _surrounds_origin(columns: Ints, frame: Floats, reach: float) -> bool:
    """Whether the origin is within `reach` standard deviations of the tracked joints' mean."""
    offset = spread = 0.0
    for axis in range(columns.shape[1]):
        count = total = squares = 0.0
        for joint in range(len(columns)):
            if 0 < _squared_length(columns[joint], frame) < np.inf:
                value = np.float64(frame[columns[joint, axis]])
                count, total, squares = count + 1, total + value, squares + value**2
        if count == 0:
            return False
        offset += (total / count) ** 2
        spread += squares / count - (total / count) ** 2
    return offset < reach**2 * spread


def width(pose: Pose) -> int:
    """The number of normalised channels."""
    skeleton = pose.joints.size + pose.joints.shape[1] if len(pose.joints) else 0
    return skeleton + hands.WIDTH * len(pose.hands) + len(pose.plain) + len(pose.triads)


def learn(channels: Sequence[str], frames: Floats, rate: float) -> Pose:
    """Measure the usual body in a sample of (time, channel) `frames`."""
    body = describe(channels)
    seen = np.isfinite(frames).sum(axis=0) > 0
    names = [name for name, columns in body.joints.items() if seen[list(columns)].all()]
    if not set(body.hips + body.shoulders) <= set(names):
        names = []
    joints = np.array([body.joints[name] for name in names] or np.empty((0, 3)), np.int64)
    in_hands = [axes for hand in body.hands for axes in hand.joints.values()]
    plain = np.setdiff1d(np.arange(len(channels)), [*joints.ravel(), *chain(*in_hands)])
    points_of_hands = np.array([hands.columns_of(hand) for hand in body.hands], np.int64)
    points_of_hands = points_of_hands.reshape(-1, hands.POINTS, 3)
    triads = np.array(list(body.sensors.values()), np.int64).reshape(-1, 3)
    if not names:
        pairs, none = np.empty((0, 2), np.int64), np.empty(0)
        return Pose(
            joints, none, none, pairs, none, pairs, plain, triads, float(rate), points_of_hands
        )
    points = np.ma.masked_invalid(frames[:, joints].astype(float))
    hips, shoulders = ([names.index(n) for n in group] for group in (body.hips, body.shoulders))
    offsets = (points - points[:, hips].mean(axis=1, keepdims=True)).mean(axis=0).filled(0.0)
    torso = np.abs(offsets[shoulders].mean(axis=0))
    # Cameras put the vertical in y. Motion capture may put it in z.
    axes = [0, 2, 1] if len(torso) == 3 and torso[2] > 2 * torso[1] else list(range(len(torso)))
    sides = [(f"{part}_left", f"{part}_right") for part in ("hip", "shoulder")]
    across = [[names.index(n) for n in pair] for pair in sides if set(pair) <= set(names)]
    return Pose(
        np.ascontiguousarray(joints[:, axes]),
        np.where(np.isin(np.arange(len(names)), hips), 1.0, LIMB_ROOT_WEIGHT),
        offsets[:, axes[1]].copy(),
        *_bones(points[:: max(1, len(points) // 500)]),
        np.array(across if len(axes) == 3 else [], np.int64).reshape(-1, 2),
        plain,
        triads,
        float(rate),
        points_of_hands,
    )


def _bones(points: Array) -> tuple[Ints, Floats]:
    """Pair each joint with the one whose distance from it varies least, for its length."""
    distances = np.sqrt(((points[:, :, None] - points[:, None]) ** 2).sum(axis=3))
    lengths = np.ma.filled(distances.mean(axis=0), 0.0)
    spread = np.ma.filled(distances.std(axis=0) / np.ma.masked_equal(lengths, 0.0), np.inf)
    bones = np.column_stack([np.arange(len(lengths)), spread.argmin(axis=1)])
    return bones, lengths[bones[:, 0], bones[:, 1]]


@kernel_step
def restart(stance: Array, tracks: Array) -> None:
    for track in tracks:
        track.frames = 0.0
    now = stance[0]
    now.frames, now.size = 0.0, 1.0
    now.heading[0], now.heading[1] = 0.0, 0.0
    for axis in range(3):
        now.root[axis] = np.nan


@kernel_step
def normalise(pose: Pose, stance: Array, tracks: Array, frame: Floats, out: Floats) -> None:
    """Write the `width(pose)` normalised channels of one frame."""
    at = 0
    if len(pose.joints):
        _follow_size_and_heading(pose, stance, frame)
        _find_root(pose, stance, frame)
        at = _place_joints(pose, stance, frame, out)
    for hand in range(len(pose.hands)):
        hands.describe(pose.hands[hand], tracks[hand:], frame, pose.rate, out[at:])
        at += hands.WIDTH
    for column in pose.plain:
        out[at] = frame[column]
        at += 1
    for sensor in range(len(pose.triads)):
        squares = 0.0
        for axis in range(3):
            squares += float(frame[pose.triads[sensor, axis]]) ** 2
        out[at + sensor] = math.sqrt(squares)


@kernel_step
def _follow_size_and_heading(pose: Pose, stance: Array, frame: Floats) -> None:
    now, joints = stance[0], pose.joints
    measured = usual = 0.0
    for bone in range(len(pose.bones)):
        one, other, squares = pose.bones[bone, 0], pose.bones[bone, 1], 0.0
        for axis in range(joints.shape[1]):
            squares += float(frame[joints[one, axis]] - frame[joints[other, axis]]) ** 2
        if squares < np.inf:
            measured += math.sqrt(squares)
            usual += pose.bone_lengths[bone]
    if not (measured > 0 and usual > 0):
        return
    now.frames += 1
    gain = 1 / min(now.frames, STANCE_SECONDS * pose.rate)
    # In proportion, so that one wild frame cannot swell the body for minutes.
    now.size *= (measured / usual / now.size) ** gain
    for pair in range(len(pose.across)):
        left, right = pose.across[pair, 0], pose.across[pair, 1]
        x = float(frame[joints[right, 0]] - frame[joints[left, 0]])
        z = float(frame[joints[right, 2]] - frame[joints[left, 2]])
        length = math.sqrt(x * x + z * z)
        if 0 < length < np.inf:
            now.heading[0] += gain * (x / length - now.heading[0])
            now.heading[1] += gain * (z / length - now.heading[1])


@kernel_step
def _find_root(pose: Pose, stance: Array, frame: Floats) -> None:
    now = stance[0]
    for axis in range(pose.joints.shape[1]):
        total = weights = 0.0
        for joint in range(len(pose.joints)):
            value = float(frame[pose.joints[joint, axis]])
            if not math.isnan(value):
                height = now.size * pose.heights[joint] if axis == 1 else 0.0
                total += pose.root_weights[joint] * (value - height)
                weights += pose.root_weights[joint]
        now.last_root[axis] = now.root[axis]
        now.root[axis] = total / weights
        if math.isnan(now.last_root[axis]):
            now.last_root[axis] = now.root[axis]


@kernel_step
def _place_joints(pose: Pose, stance: Array, frame: Floats, out: Floats) -> int:
    now, (count, axes) = stance[0], pose.joints.shape
    for axis in range(axes):
        for joint in range(count):
            out[joint * axes + axis] = (frame[pose.joints[joint, axis]] - now.root[axis]) / now.size
        out[count * axes + axis] = (now.root[axis] - now.last_root[axis]) * pose.rate / now.size
    length = math.sqrt(now.heading[0] ** 2 + now.heading[1] ** 2)
    if length > 0:
        cos, sin = now.heading[0] / length, now.heading[1] / length
        for at in range(0, 3 * count + 3, 3):
            x, z = out[at], out[at + 2]
            out[at], out[at + 2] = cos * x + sin * z, cos * z - sin * x
    return int((count + 1) * axes)
