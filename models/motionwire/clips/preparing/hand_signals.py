"""Hands without their place and size: each one's shape, bearing and path, and the gap of a pair."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.signals import hands
from motionwire.signals.fingers import Hand
from motionwire.signals.resampling import fill_gaps

PATH = hands.VELOCITY
"""A clip is seen whole, so the palm's and the index tip's paths take their velocities' place."""
SHAPE_WEIGHT, BEARING_WEIGHT, PATH_WEIGHT = 1.0, 0.5, 1.0
"""Each part's share of the variance. By their numbers alone, the fingers would drown the path."""
LEAST_SPREAD = 0.05
"""In a hand's sizes. Where every class is a held pose, the path is jitter and is not blown up."""


@dataclass(frozen=True)
class Hands:
    names: tuple[str, ...]
    """Such as "left hand", or "hand" for a lone one."""
    columns: Ints
    """(hand, point, 3)"""
    rate: float

    def signals(self, frames: Floats) -> Floats:
        """(time, `hands.WIDTH` for each hand, then 3 for each later hand's place from the first).

        A signal is NaN if its hand is never in view.
        """
        blocks = [self._described(columns, frames) for columns in self.columns]
        blocks += [_offset(self.columns[0], columns, frames) for columns in self.columns[1:]]
        signals = np.hstack(blocks)
        fill_gaps(signals)
        return signals

    def groups(self) -> Iterator[tuple[slice, float]]:
        """The signals that share a scale, and their weight."""
        for start in range(0, hands.WIDTH * len(self.names), hands.WIDTH):
            yield slice(start, start + hands.BEARING), SHAPE_WEIGHT
            yield slice(start + hands.BEARING, start + PATH), BEARING_WEIGHT
            yield slice(start + PATH, start + hands.WIDTH), PATH_WEIGHT
        if len(self.names) > 1:
            yield slice(hands.WIDTH * len(self.names), self.width), BEARING_WEIGHT

    @property
    def width(self) -> int:
        return (hands.WIDTH + 3) * len(self.names) - 3

    def _described(self, columns: Ints, frames: Floats) -> Floats:
        described = hands.describe_all(columns, frames, self.rate)
        path = np.nancumsum(described[:, PATH:], axis=0) / self.rate
        described[:, PATH:] = path - path.mean(axis=0)
        return described


def of(found: Sequence[Hand], rate: float) -> Hands:
    sides = [re.search("left|right", hand.points[-1]) for hand in found]
    names = [f"{side[0]} hand" if side else f"hand {n}" for n, side in enumerate(sides, 1)]
    columns = np.array([hands.columns_of(hand) for hand in found])
    return Hands(tuple(names) if len(found) > 1 else ("hand",), columns, rate)


def _offset(first: Ints, other: Ints, frames: Floats) -> Floats:
    """(time, 3) from one hand's root to another's, in palm widths. NaN while either is lost."""
    columns = np.array([first, other])[
        :, [hands.ROOT, hands.INDEX + hands.BASE, hands.PINKY + hands.BASE]
    ]
    points = np.where(columns == hands.NO_COLUMN, np.float32(0), frames[:, columns])
    widths = np.linalg.norm(points[:, :, 1] - points[:, :, 2], axis=2)
    seen = (widths > 0).all(axis=1)
    offsets = np.full((len(frames), 3), np.nan, np.float32)
    if seen.any():
        offsets[seen] = (points[seen, 1, 0] - points[seen, 0, 0]) / widths[seen].mean()
    return offsets
