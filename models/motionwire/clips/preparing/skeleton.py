"""A skeleton without its place, heading and size. A clip is seen whole, so it has one of each."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.clips.preparing.summaries import overview
from motionwire.compiled import kernel, lean_kernel
from motionwire.signals import pose as poses
from motionwire.signals.body import describe

FREE_TURN = np.radians(25)
"""Smaller turns from the usual heading are mostly left in: they are part of the action."""
BONE_WEIGHT = 3.0
"""Gives the bones' directions about half the variance of the positions."""
FORESHORTENED = 1.0
"""Softens directions: a bone that points at the camera has none in the picture."""


@dataclass(frozen=True)
class Skeleton:
    names: tuple[str, ...]
    columns: Ints
    """(joint, axis), with the vertical axis second."""
    hips: Ints
    rigid: Ints
    """(pair, 2) joints that keep their distance, which gives the body's size."""
    bones: Ints
    """(bone, 2) neighbouring joints."""
    bone_lengths: Floats
    across: Ints
    """(pair, 2) left and right joints. None in two dimensions."""
    heading: float
    directions: Floats
    """(axis,) signs that make the axes point to the person's right, up and forward."""

    def signals(self, frames: Floats) -> Floats:
        """(time, vector, axis): the joints about the root, the root about its mean, and the bones.

        Of a bone only the direction is kept, which does not depend on a person's build.
        """
        points = frames.take(self.columns, axis=1)
        axes = np.diag(self.directions)
        if len(self.across):
            turn = (_heading(points, self.across) - self.heading + np.pi) % (2 * np.pi) - np.pi
            angle = self.heading + turn * (1 - np.exp(-((turn / FREE_TURN) ** 2)))
            cos, sin = np.cos(angle), np.sin(angle)
            axes = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) @ axes
        vectors = np.zeros(
            (len(points), len(self.names) + 1 + len(self.bones), len(axes)), np.float32
        )
        _place(points, self.hips, axes / max(_size(points, self.rigid), 1e-9), vectors)
        _point_bones(vectors, self.bones, self.bone_lengths)
        return vectors


def learn(channels: Sequence[str], pose: poses.Pose, clips: Sequence[Floats]) -> Skeleton:
    body = describe(channels)
    by_column = {columns[0]: name for name, columns in body.joints.items()}
    names = tuple(by_column[column] for column in pose.joints[:, 0])
    points = overview(clips).take(pose.joints, axis=1)
    hips = np.array([names.index(name) for name in body.hips])
    heading = _heading(points, pose.across) if len(pose.across) else 0.0
    unsigned = np.ones(pose.joints.shape[1])
    boneless = np.zeros((0, 2), np.int64), np.zeros(0, np.float32)
    draft = Skeleton(
        names, pose.joints, hips, pose.bones, *boneless, pose.across, heading, unsigned
    )
    placed = overview(clips, draft.signals)[:, :-1]
    usual = placed.mean(axis=0)

    def total(pattern: str) -> Floats:
        found: Floats = usual[[bool(re.search(pattern, name)) for name in names]].sum(axis=0)
        return found

    # Whatever a vendor's axes, shoulders are above hips, and hands spend more time in front.
    leans = [(total("right") - total("left"))[0], total("^(shoulder|neck|head)")[1]]
    leans += total("^(wrist|hand)")[2:].tolist()
    bones, lengths = _bones(placed[:: 1 + len(placed) // 2000])
    directions = np.where(np.array(leans) < 0, -1.0, 1.0)
    return replace(draft, bones=bones, bone_lengths=lengths, directions=directions)


def _bones(points: Floats) -> tuple[Ints, Floats]:
    """The tree of the shortest and steadiest distances between joints, whatever their names."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    distances = np.linalg.norm(points[:, :, None] - points[:, None], axis=3)
    lengths = distances.mean(axis=0) + np.float32(1e-6)
    ends = minimum_spanning_tree(lengths + 2 * distances.std(axis=0)).nonzero()
    return np.column_stack(ends).astype(np.int64), lengths[ends]


@kernel
def _heading(points: Floats, across: Ints) -> float:
    x = z = 0.0
    for frame in range(len(points)):
        for pair in range(len(across)):
            x += points[frame, across[pair, 1], 0] - points[frame, across[pair, 0], 0]
            z += points[frame, across[pair, 1], 2] - points[frame, across[pair, 0], 2]
    return math.atan2(z, x)


@kernel
def _size(points: Floats, rigid: Ints) -> float:
    """The median over time of the rigid pairs' mean distance."""
    sizes = np.zeros(len(points))
    for frame in range(len(points)):
        for pair in range(len(rigid)):
            sizes[frame] += math.sqrt(
                _squared_distance(points, frame, rigid[pair, 0], rigid[pair, 1])
            )
    return float(sizes[np.argsort(sizes)[len(sizes) // 2]]) / len(rigid)


@kernel
def _place(points: Floats, hips: Ints, turn: Floats, vectors: Floats) -> None:
    frames, joints, axes = points.shape
    for axis in range(axes):
        roots = np.zeros(frames)
        for frame in range(frames):
            for hip in hips:
                roots[frame] += points[frame, hip, axis] / len(hips)
        centre = roots.mean()
        for frame in range(frames):
            for turned in range(axes):
                share = turn[axis, turned]
                for joint in range(joints):
                    vectors[frame, joint, turned] += share * (
                        points[frame, joint, axis] - roots[frame]
                    )
                vectors[frame, joints, turned] += share * (roots[frame] - centre)


@kernel
def _point_bones(vectors: Floats, bones: Ints, lengths: Floats) -> None:
    first = vectors.shape[1] - len(bones)
    for frame in range(len(vectors)):
        for bone in range(len(bones)):
            one, other = bones[bone, 0], bones[bone, 1]
            stretch = _squared_distance(vectors, frame, one, other) / lengths[bone] ** 2
            gain = BONE_WEIGHT / math.sqrt(stretch + FORESHORTENED)
            for axis in range(vectors.shape[2]):
                vectors[frame, first + bone, axis] = gain * (
                    vectors[frame, one, axis] - vectors[frame, other, axis]
                )


@lean_kernel
def _squared_distance(points: Floats, frame: int, one: int, other: int) -> float:
    squares = 0.0
    for axis in range(points.shape[2]):
        squares += (points[frame, one, axis] - points[frame, other, axis]) ** 2
    return squares
