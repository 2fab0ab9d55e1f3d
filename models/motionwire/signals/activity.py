"""Find the part of a take in which something happens."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from motionwire.arrays import Floats, Ints
from motionwire.signals.body import Body, describe
from motionwire.signals.resampling import fill_gaps

IDLE = 0.2  # of a take's brisk speed
SMOOTHING_SECONDS = 0.25
NEW_POSE = 0.5  # of the farthest that a take gets from its first frame


def comparable(frames: Floats, channels: Sequence[str]) -> Floats:
    """Centred frames, in which each skeleton, hand and sensor has the same spread."""
    body, frames = describe(channels), frames.astype(float)
    fill_gaps(frames)
    frames[~np.isfinite(frames)] = 0
    frames -= frames.mean(axis=0)
    variance = frames.var(axis=0)
    for columns in [*_skeletons(body), *map(np.array, body.sensors.values())]:
        variance[columns] = variance[columns].mean()
    return frames / np.sqrt(np.where(variance > 0, variance, 1))


def active_span(frames: Floats, channels: Sequence[str], rate: float) -> tuple[int, int]:
    """The start and end of (time, channel) `frames` without their idle ends.

    A take in which no motion stands out is a held pose, and is kept whole. So is the end of one
    that moves into a new pose, and then holds it for longer than it moved.
    """
    if len(frames) <= 3:
        return 0, len(frames)
    size = max(1, round(SMOOTHING_SECONDS * rate))
    smooth = uniform_filter1d(comparable(frames, channels), size, axis=0)
    speed = uniform_filter1d(np.linalg.norm(np.gradient(smooth, axis=0), axis=1), size)
    moving = np.flatnonzero(speed >= IDLE * np.percentile(speed, 95))
    start, end = int(moving[0]), int(moving[-1]) + 1
    held = len(frames) - end > end - start and _ends_in_a_new_pose(smooth, channels)
    return start, len(frames) if held else end


def _ends_in_a_new_pose(frames: Floats, channels: Sequence[str]) -> bool:
    """A body or a hand that has only gone to another place is in the same pose."""
    moved = frames - frames[0]
    farthest = np.linalg.norm(moved, axis=1).max()
    for joints in _skeletons(describe(channels)):
        moved[:, joints] -= moved[:, joints].mean(axis=1, keepdims=True)
    return bool(np.linalg.norm(moved[-1]) > NEW_POSE * farthest)


def _skeletons(body: Body) -> list[Ints]:
    """The (joint, axis) columns of the body, and of each hand."""
    parts = [body.joints, *(hand.joints for hand in body.hands)]
    return [np.array(list(joints.values())) for joints in parts if joints]
