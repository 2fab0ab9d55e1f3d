"""Find a tracker's confidences among the columns of a text stream, as they are found in a file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from motionwire_client.sources import vocabulary
from motionwire_client.sources.base import Floats

_FEWEST_JOINTS = 4
"""With fewer, `pen_p` is more likely a pressure than a confidence."""


class Rated(NamedTuple):
    """The columns of a point that has a confidence."""

    confidence: int
    x: int
    y: int
    flat: bool
    """Whether it has no depth. Only then does a confidence of 0 mean that it was not seen."""


def rated(titles: Sequence[vocabulary.Title], values: Mapping[int, Floats]) -> list[Rated]:
    """`values` has the first rows of each column of numbers."""
    points: dict[str, dict[str, int]] = defaultdict(dict)
    plain = set()
    for n in values:
        if field := vocabulary.field(titles[n].name):
            points[field.point][field.part] = n
            if field.numbered or titles[n].role == "other":
                plain.add(n)
    located = [parts for parts in points.values() if {"x", "y"} <= parts.keys()]
    if _third_is_confidence(located, values):
        return [Rated(parts["z"], parts["x"], parts["y"], flat=True) for parts in located]
    found = [
        Rated(n, parts["x"], parts["y"], flat="z" not in parts)
        for parts in located
        for part, n in parts.items()
        if part not in ("x", "y", "z")
    ]
    return [each for each in found if each.confidence in plain or len(found) >= _FEWEST_JOINTS]


def _third_is_confidence(points: Sequence[dict[str, int]], values: Mapping[int, Floats]) -> bool:
    """A list of three in JSON is named x, y, z. Beside pixels, a z from 0 to 1 is no depth."""
    triples = all(parts.keys() == {"x", "y", "z"} for parts in points)
    if len(points) not in vocabulary.KEYPOINT_COUNTS or not triples:
        return False
    x, y, z = (np.concatenate([values[parts[axis]] for parts in points]) for axis in "xyz")
    seen = np.isfinite(x + y + z) & (x != 0)
    shares = not ((z < 0) | (z > 1.2)).any()  # some trackers' heat maps peak a little above 1
    return bool(shares and seen.any() and np.median(np.abs([x[seen], y[seen]])) > 5)


class Unseen:
    """Makes a keypoint missing where its confidence is 0, whatever the line has for it."""

    def __init__(self, points: Sequence[Rated]) -> None:
        self._confidences, self._x, self._y = np.array([each[:3] for each in points]).T
        self._in_use = False

    def blank(self, table: Floats) -> None:
        unseen = table[:, self._confidences] == 0
        # MediaPipe leaves a hand's visibility at 0.
        self._in_use = self._in_use or not unseen.all()
        if self._in_use:
            for axis in (self._x, self._y):
                table[:, axis] = np.where(unseen, np.nan, table[:, axis])
