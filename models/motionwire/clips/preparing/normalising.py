"""From frames to signals: what is left when place, heading, build and units are taken out.

The axes of a skeleton, or of one sensor, share a scale: standardising each alone would blow a still
joint's jitter up to the size of a moving hand.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.clips.preparing import hand_signals
from motionwire.clips.preparing import skeleton as skeletons
from motionwire.clips.preparing.hand_signals import Hands
from motionwire.clips.preparing.skeleton import Skeleton
from motionwire.clips.preparing.summaries import extremes, overview
from motionwire.signals import pose as poses
from motionwire.signals.body import describe, is_accelerometer, is_gyroscope

SENSOR_SHARE = 0.8
"""Beside a skeleton, all vector sensors together weigh this much of it."""
LIMIT = 30.0
"""Standard deviations. A wilder value is a glitch, and must not outweigh the whole clip."""
_CONFIDENCE = re.compile(r"(.+)_(c|conf|confidence|score|likelihood|v|vis|visibility|presence)")


@dataclass(frozen=True)
class Normaliser:
    """The signals are the skeleton's, the hands', other channels, and inertial sensors' norms."""

    skeleton: Skeleton | None
    hands: Hands | None
    plain: Ints
    inertial: Ints
    """(sensor, 3) columns."""
    mean: Floats
    gain: Floats

    @property
    def first_plain(self) -> int:
        """The signal that the first of the `plain` channels becomes."""
        return len(self.mean) - len(self.plain) - len(self.inertial)

    @property
    def first_hand(self) -> int:
        return self.first_plain - (self.hands.width if self.hands else 0)

    def signals(self, frames: Floats) -> Floats:
        """(time, channel) to (time, signal), each centred and of about unit size."""
        signals = ((self.unscaled(frames) - self.mean) * self.gain).clip(-LIMIT, LIMIT)
        if self.hands:
            signals[np.isnan(signals)] = 0  # a hand that is never in view
        return np.ascontiguousarray(signals)

    def unscaled(self, frames: Floats) -> Floats:
        blocks = [frames.take(self.plain, axis=1)]
        if self.hands:
            blocks.insert(0, self.hands.signals(frames))
        if self.skeleton:
            blocks.insert(0, self.skeleton.signals(frames).reshape(len(frames), -1))
        if len(self.inertial):
            blocks.append(np.linalg.norm(frames[:, self.inertial], axis=2))
        return np.hstack(blocks)


def learn(channels: Sequence[str], pose: poses.Pose, clips: Sequence[Floats]) -> Normaliser:
    skeleton = skeletons.learn(channels, pose, clips) if len(pose.joints) else None
    sensors = [channels[column] for column in pose.triads[:, 0]]
    is_inertial = np.array([is_accelerometer(name) or is_gyroscope(name) for name in sensors], bool)
    found = describe(channels).hands
    hands = hand_signals.of(found, pose.rate) if found else None
    columns = np.setdiff1d(pose.plain, tracker_columns(channels, pose))
    draft = Normaliser(skeleton, hands, columns, pose.triads[is_inertial], np.zeros(0), np.zeros(0))
    seen = np.ma.masked_invalid(overview(clips, draft.unscaled).astype(np.float64))
    sample = _without_glitches(seen.filled(seen.mean(axis=0).filled(0.0)))
    draft = replace(draft, mean=sample.mean(axis=0).astype(np.float32))
    variance, first = sample.var(axis=0), draft.first_plain
    # A rare 0/1 channel has next to no variance, and would hit the limit when it fires.
    low, high = (extreme[columns] for extreme in extremes(clips))
    plain = variance[first : first + len(columns)]
    is_flag = (low >= 0) & (high < 1.001)
    np.maximum(plain, np.where(is_flag, ((high - low) / 10) ** 2, 0), out=plain)
    if skeleton:
        variance[: draft.first_hand] = variance[: draft.first_hand].mean()
    if hands:
        _share_among_hands(hands, variance[draft.first_hand : first])
    norms = iter(range(first + len(columns), len(variance)))
    for triad, has_norm in zip(pose.triads, is_inertial, strict=True):
        group = (first + np.searchsorted(columns, triad)).tolist()
        if has_norm:
            group.append(next(norms))
        weight = SENSOR_SHARE * first / (len(group) * len(pose.triads)) if first else 1
        variance[group] = variance[group].mean() / weight
    alive = variance > (1e-6 * draft.mean) ** 2 + 1e-30
    gain = 1 / np.sqrt(np.where(alive, variance, np.inf))
    gain /= np.sqrt((sample.var(axis=0) * gain**2).mean()) or 1
    return replace(draft, gain=gain.astype(np.float32))


def tracker_columns(channels: Sequence[str], pose: poses.Pose) -> Ints:
    """The columns of the skeleton's and the hands' joints, and of the tracker's confidence in each.

    Confidence tells of the light and the camera, and a model that learned it would fail in others.
    """
    hands = describe(channels).hands
    columns = {*pose.joints.ravel().tolist()}
    columns |= {column for hand in hands for axes in hand.joints.values() for column in axes}
    names = {channels[column].lower() for column in columns}
    for column, name in enumerate(channels):
        if (parts := _CONFIDENCE.fullmatch(name.lower())) and f"{parts[1]}_x" in names:
            columns.add(column)
    return np.array(sorted(columns), np.int64)


def _share_among_hands(hands: Hands, variance: Floats) -> None:
    """Set the variances that scale each group to its weight, and all to a mean variance of 1."""
    total = sum(weight for _, weight in hands.groups())
    for group, weight in hands.groups():
        usual = max(variance[group].mean(), hand_signals.LEAST_SPREAD**2)
        variance[group] = usual * len(variance[group]) / len(variance) * total / weight


def _without_glitches(sample: Floats) -> Floats:
    """One wild reading would set its channel's scale, and silence the channel."""
    low, high = np.percentile(sample, [1, 99], axis=0)
    reach = np.where(high > low, 5 * (high - low), np.inf)
    return sample.clip(low - reach, high + reach)
