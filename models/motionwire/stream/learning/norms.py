"""Measure what sound sensors look like in training, for `sensor_checks`."""

from collections.abc import Sequence

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.signals.body import is_accelerometer
from motionwire.signals.hands import NO_COLUMN
from motionwire.signals.pose import Pose
from motionwire.stream.sensor_checks import WINDOW_SECONDS, Norms, vigour

DIRECTIONS = 96
LEAST_STILL_SECONDS = 0.5
USUALLY_STILL = 0.8  # of its frames
STILL_MARGIN = 3.0  # times the longest in training


def learn(
    channels: Sequence[str], pose: Pose, stretches: list[Floats], *, any_way_round: bool
) -> Norms:
    seen = np.any([np.isfinite(frames).any(axis=0) for frames in stretches], axis=0)
    triads = [triad for triad in pose.triads if seen[triad].all()]
    sensors = [*triads, *np.setdiff1d(pose.plain, triads)[:, None]]
    body = [pose.joints.ravel()] if len(pose.joints) else []
    # A wrist that the skeleton shares stays when its hand is lost.
    hands = [np.setdiff1d(hand, [NO_COLUMN, *pose.joints.ravel()]) for hand in pose.hands]
    parts = [*sensors, *(hand[seen[hand]] if seen[hand].any() else hand for hand in hands), *body]
    members = np.zeros((len(channels), len(parts)))
    for part, columns in enumerate(sensors):
        members[columns, part] = 1
    means, squares, absent = _windows(stretches, max(2, round(WINDOW_SECONDS * pose.rate)))
    size, steady = np.sqrt(squares @ members), np.sqrt(means**2 @ members)
    spread = np.sqrt(np.abs(size**2 - steady**2))
    there = absent @ members == 0  # a sensor with no values is not a calm one
    lively = _percentiles(spread, there, 80) + 1e-30
    shares = np.where(there, spread / lively, 0)
    moving = shares.max(axis=1, keepdims=True) >= min(0.5, shares.max())
    directions = np.zeros((DIRECTIONS, len(channels)))
    vigours = np.full((DIRECTIONS, len(parts)), np.nan)
    for part, columns in enumerate(triads):
        pulled = np.flatnonzero(there[:, part] & (steady[:, part] > 0.7 * size[:, part]))
        pulls = steady[there[:, part], part]
        if (
            is_accelerometer(channels[columns[0]])
            and len(pulled)
            and _is_gravity(pulls, len(pulled))
        ):
            chosen = pulled[np.linspace(0, len(pulled) - 1, DIRECTIONS).astype(int)]
            directions[:, columns] = means[chosen][:, columns] / steady[chosen, part, None]
            vigours[:, part] = list(map(vigour, spread[chosen, part], steady[chosen, part]))
    present = [np.concatenate([np.isfinite(s[:, c]).any(axis=1) for s in stretches]) for c in parts]
    still = np.array([_longest_still([s[:, c] for s in stretches]) for c in parts]) / pose.rate
    return Norms(
        columns=np.concatenate(parts),
        firsts=np.cumsum([0, *map(len, parts)]),
        tracked=(np.arange(len(parts)) >= len(parts) - len(body)).astype(np.int64),
        presence=np.array([frames.mean() for frames in present]),
        longest_still=np.maximum(STILL_MARGIN * still, LEAST_STILL_SECONDS),
        sizes=np.array([_percentiles(size, there, percent) for percent in (0, 50, 100)]),
        lively=lively,
        least_share=_percentiles(shares, there & moving, 1),
        directions=directions,
        vigours=vigours,
        any_way_round=any_way_round,
    )


def _percentiles(values: Floats, counted: Mask, percent: float) -> Floats:
    """(part,) of the (window, part) `values` that are `counted`, or 0 if none is."""
    own = (column[kept] for column, kept in zip(values.T, counted.T, strict=True))
    return np.array([np.percentile(each, percent) if len(each) else 0.0 for each in own])


def _is_gravity(steady: Floats, pulled: int) -> bool:
    """Gravity outweighs the motion in most windows, and has the same length in them."""
    low, high = np.percentile(steady, [25, 75])
    return bool(2 * pulled > len(steady) and low > 0.6 * high)


def _windows(stretches: list[Floats], length: int) -> tuple[Floats, Floats, Mask]:
    """The (window, channel) means and mean squares, and where there were no values."""
    means, squares, absent = [], [], []
    for frames in stretches:
        firsts: Ints = np.arange(0, max(1, len(frames) - length + 1), length)
        counts = np.add.reduceat(np.isfinite(frames), firsts, dtype=int)
        absent.append(counts == 0)
        counts = counts.clip(1)
        values = np.nan_to_num(frames).astype(float)
        means.append(np.add.reduceat(values, firsts) / counts)
        squares.append(np.add.reduceat(values**2, firsts) / counts)
    return np.vstack(means), np.vstack(squares), np.vstack(absent)


def _longest_still(stretches: list[Floats]) -> float:
    """The most frames in a row that repeat the one before. Endless for a part that mostly repeats
    itself, as a switch does."""
    same = np.concatenate([np.append(False, (s[1:] == s[:-1]).all(axis=1)) for s in stretches])
    if same.mean() > USUALLY_STILL:
        return np.inf
    return float(np.diff(np.flatnonzero(np.append(~same, True))).max() - 1)
