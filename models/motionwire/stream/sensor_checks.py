"""Notice when a stream's units or gravity are not those of the training data.

Every few seconds, each sensor's size and direction is compared with what training saw.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Mask
from motionwire.signals.body import is_accelerometer
from motionwire.signals.pose import Pose

WINDOW_SECONDS = 3.0
MARGIN = 3.0  # times beyond anything in training
DIRECTIONS = 64
FACTORS = {
    9.80665: ("m/s²", "g"),
    57.2958: ("degrees", "radians"),
    100.0: ("centimetres", "metres"),
    1000.0: ("mm or mg", "m or g"),
}


class Norms(NamedTuple):
    """A sensor is a triad, or any other channel that is not a joint's."""

    members: Floats
    """(sensor, channel) 1 where the channel belongs."""
    sizes: Floats
    """(3, sensor) the least, usual and greatest root mean square of a window."""
    lively: Floats
    """(sensor,) the spread within a window of vigorous motion."""
    least_share: Floats
    """(sensor,) of `lively`, in the windows where some sensor moved."""
    directions: Floats
    """(direction, channel) unit vectors of gravity, for the sensors that feel it; else zeros."""


class Window(NamedTuple):
    mean: Floats
    size: Floats
    steady: Floats
    spread: Floats


def _measure(members: Floats, mean: Floats, square: Floats) -> Window:
    total, steady = square @ members.T, mean**2 @ members.T
    return Window(mean, np.sqrt(total), np.sqrt(steady), np.sqrt(np.abs(total - steady)))


def learn(channels: Sequence[str], pose: Pose, stretches: list[Floats]) -> Norms:
    groups = [*pose.triads, *np.setdiff1d(pose.plain, pose.triads)[:, None]]
    members = np.zeros((len(groups), len(channels)))
    for sensor, columns in enumerate(groups):
        members[sensor, columns] = 1
    length = WINDOW_SECONDS * pose.rate
    pieces = [
        np.nan_to_num(piece.astype(float))
        for frames in stretches
        for piece in np.array_split(frames, max(1, int(len(frames) / length)))
    ]
    means = np.array([piece.mean(axis=0) for piece in pieces])
    seen = _measure(members, means, np.array([(piece**2).mean(axis=0) for piece in pieces]))
    lively = np.percentile(seen.spread, 80, axis=0) + 1e-30
    shares = seen.spread / lively
    moving = shares[shares.max(axis=1, initial=0) >= min(0.5, shares.max(initial=0))]
    directions = np.zeros((min(DIRECTIONS, len(pieces)), len(channels)))
    chosen = np.linspace(0, len(pieces) - 1, len(directions)).astype(int)
    for sensor, columns in enumerate(pose.triads):
        named = is_accelerometer(channels[columns[0]])
        if named and np.median(seen.steady[:, sensor] - 0.7 * seen.size[:, sensor]) > 0:
            lengths = seen.steady[chosen, sensor, None] + 1e-30
            directions[:, columns] = means[chosen][:, columns] / lengths
    sizes = np.percentile(seen.size, [0, 50, 100], axis=0)
    return Norms(members, sizes, lively, moving.min(axis=0), directions)


class Watch:
    def __init__(self, channels: Sequence[str], norms: Norms):
        self._norms = norms
        self._names = [", ".join(np.array(channels)[row > 0]) for row in norms.members]
        self._feels_gravity: Mask = np.abs(norms.directions[0]) @ norms.members.T > 0
        self._low = np.where(self._feels_gravity, norms.sizes[0], 0) / MARGIN
        self._high = np.where(norms.sizes[2] > 0, norms.sizes[2] * MARGIN, np.inf)

    def check(self, window: Floats, body_size: float) -> Iterator[tuple[int, str]]:
        """The sensors that look wrong in a window of sums, each with a notice. −1 is the body."""
        if not 1 / MARGIN < body_size < MARGIN:
            yield -1, f"the skeleton {_scaled(body_size)}; its size is taken out, so labels hold"
        if not self._names:
            return
        norms, count = self._norms, window[0]
        seen = _measure(norms.members, *(window[1:] / np.maximum(count, 1)))
        shares = seen.spread / norms.lively
        facing = (norms.directions * seen.mean) @ norms.members.T
        upside_down = (facing.max(axis=0) < 0.2 * seen.steady) & (
            facing.min(axis=0) < -0.8 * seen.steady
        )
        weightless = self._feels_gravity & (seen.steady < 0.25 * norms.sizes[1])
        sluggish = (shares.max() >= 0.5) & (shares < norms.least_share / (2 * MARGIN))
        odd = upside_down | weightless | sluggish | (seen.size > self._high)
        for sensor in np.flatnonzero(odd).tolist():
            cause = self._cause(sensor, seen, bool(upside_down[sensor]))
            if cause and count[norms.members[sensor] > 0].all():
                yield sensor, f"{self._names[sensor]}: {cause}"

    def _cause(self, sensor: int, seen: Window, upside_down: bool) -> str | None:
        ratio, gravity = (
            seen.size[sensor] / self._norms.sizes[1, sensor],
            self._feels_gravity[sensor],
        )
        if seen.size[sensor] == 0:
            return "every value is 0, unlike in training; send a missing value as null or NaN"
        if not gravity:
            ratio = seen.spread[sensor] / self._norms.lively[sensor] or ratio
        elif upside_down and 1 / MARGIN < ratio < MARGIN:
            return "gravity points the other way than in training; the likely factor is -1"
        elif ratio < MARGIN:
            steadiness = seen.steady[sensor] / seen.size[sensor]
            if 0.12 < steadiness < 0.7:
                return None  # vigorous motion hides gravity: wait for a calmer window
            if steadiness <= 0.12 or _stray(ratio) > 0.3:
                return "gravity seems to have been removed, but it was there in training"
        return f"the signal {_scaled(ratio)}; declare `units` at the start to have it converted"


def _nearest(ratio: float) -> float:
    return min(FACTORS, key=lambda factor: abs(np.log(factor) - abs(np.log(ratio))))


def _stray(ratio: float) -> float:
    return float(abs(np.log(_nearest(ratio)) - abs(np.log(ratio))))


def _scaled(ratio: float) -> str:
    factor = _nearest(ratio)
    small, large = FACTORS[factor]
    cause = (
        f"{factor:.4g}: {small} for {large}"
        if ratio > 1
        else f"1/{factor:.4g}: {large} for {small}"
    )
    return f"is {ratio:.3g} times its size in training (the likely factor is {cause})"
