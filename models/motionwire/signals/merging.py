"""Put sensors with their own rates and clocks onto one grid of frames, as their samples come.

Frame k lies at `origin + k / rate`, where the origin is the first time at which every sensor has
begun. A channel is interpolated between the samples on either side. Where those lie too far apart
it is missing, and a frame with every channel missing is left out, so that a gap stays a gap.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.errors import DataError

MAX_RATE = 2000.0
_BRIDGED_STEPS = 3.5
"""Two lost samples in a row are interpolated; more make a hole."""
LONGEST_BRIDGE = 2.5
"""Seconds. However slow a sensor is, it says nothing about more than this."""
START_SPREAD = 2.0
"""Seconds by which sensors start apart. One that is later still is missing until it comes."""
_REMEMBERED = 32
"""Samples kept for each sensor, to know its usual step."""
_EXACT = 2e-6
"""Seconds. Epochs in float64 are no finer than this."""
# Halfway between 179° and -179° is not 0°, so these take the nearest sample.
_WRAPPING = re.compile(r"yaw|roll|pitch|euler|heading|bearing|azimuth|quat|(^|_)q[wxyz]$")


class MergerState(NamedTuple):
    """All that a merger remembers."""

    samples: Mapping[str, tuple[Floats, Floats]]
    """Each sensor's kept (sample,) times and (sample, channel) values."""
    origin: float | None
    taken: float | None
    """The time up to which frames have been taken."""


class Merger:
    """`add` samples in any order, and `take` the frames that no awaited sample can change."""

    def __init__(
        self, sensors: Mapping[str, Sequence[str]], rate: float, patience: float = math.inf
    ) -> None:
        """`sensors` gives each one's channels.

        A sensor that lags, or has a hole that a late batch might fill, holds the frames back
        until any sensor is `patience` seconds further on.
        """
        if not 0 < rate <= MAX_RATE:
            raise DataError(f"sensors can be merged at up to {MAX_RATE:g} Hz, not {rate:g} Hz")
        self.channels = tuple(name for channels in sensors.values() for name in channels)
        self.rate = rate
        self.late = 0
        """How many samples came after their frames had been taken."""
        self._sensors = {name: SensorSamples(channels, rate) for name, channels in sensors.items()}
        self._patience = patience
        self._origin: float | None = None
        self._taken = -math.inf

    def add(self, sensor: str, times: Floats, values: Floats) -> None:
        """(sample,) seconds and (sample, the sensor's channels). A repeated time is ignored."""
        times = np.asarray(times, np.float64)
        known = np.isfinite(times)
        self.late += int(np.count_nonzero(times < self._taken))
        self._sensors[sensor].add(times[known], np.asarray(values, np.float32)[known])

    def save(self) -> MergerState:
        samples = {name: (each.times, each.values) for name, each in self._sensors.items()}
        return MergerState(samples, self._origin, self._taken if self._taken > -math.inf else None)

    def restore(self, state: MergerState) -> None:
        """Go on from where another merger of the same sensors saved. Call it before `add`."""
        for sensor, (times, values) in state.samples.items():
            self.add(sensor, times, values)
        self._origin, self._taken = state.origin, -math.inf if state.taken is None else state.taken

    def take(self, *, final: bool = False, until: float | None = None) -> tuple[Floats, Floats]:
        """New (frame,) times and (frame, channel) values.

        With `final`, wait for nothing more. A caller that knows every sample up to some time to
        be in gives that time as `until`.
        """
        sensors = list(self._sensors.values())
        heard = [sensor for sensor in sensors if len(sensor.times)]
        numbers: Ints = np.empty(0, np.int64)
        if heard:
            newest = max(float(sensor.times[-1]) for sensor in heard)
            overdue = newest if final else newest - self._patience
            if until is None:
                until = max(overdue, min(s.complete_until(self._taken, overdue) for s in sensors))
            if self._origin is None:
                firsts = [float(sensor.times[0]) for sensor in heard]
                origin = max(first for first in firsts if first <= min(firsts) + START_SPREAD)
                self._origin = origin if until >= origin else None
            if self._origin is not None and until > self._taken:
                numbers = self._covered(heard, self._origin, until)
                self._taken = until
        times = (self._origin or 0.0) + numbers / self.rate
        frames = np.hstack([sensor.at(times) for sensor in sensors])
        for sensor in heard:
            sensor.forget(self._taken)
        return times, frames

    def _covered(self, sensors: Sequence["SensorSamples"], origin: float, until: float) -> Ints:
        """The numbers of the new frames at which some sensor has a value."""
        first = max(0.0, np.floor((self._taken + _EXACT - origin) * self.rate) + 1)
        last = np.floor((until + _EXACT - origin) * self.rate)
        starts, ends = np.hstack([sensor.stretches() for sensor in sensors]) - origin
        order = np.argsort(starts)
        lows = np.maximum(first, np.ceil((starts[order] - _EXACT) * self.rate))
        highs = np.minimum(last, np.floor((ends[order] + _EXACT) * self.rate))
        lows[1:] = np.maximum(lows[1:], np.maximum.accumulate(highs)[:-1] + 1)
        kept = (lows <= highs) & (highs < 2**53)
        counts = (highs - lows + 1)[kept].astype(np.int64)
        offsets = lows[kept].astype(np.int64) - np.cumsum(counts) + counts
        return np.asarray(np.repeat(offsets, counts) + np.arange(counts.sum()))


class SensorSamples:
    """The samples of one sensor that frames yet to come may need, in order of time."""

    def __init__(self, channels: Sequence[str], rate: float) -> None:
        self.times: Floats = np.empty(0)
        self.values: Floats = np.empty((0, len(channels)), np.float32)
        self._wraps = np.array([bool(_WRAPPING.search(name)) for name in channels])
        self._period = 1 / rate
        self._bridge = _BRIDGED_STEPS / rate

    def add(self, times: Floats, values: Floats) -> None:
        times, values = np.concatenate([self.times, times]), np.vstack([self.values, values])
        if (np.diff(times) <= 0).any():
            times, first = np.unique(times, return_index=True)
            values = values[first]
        self.times, self.values = times, values
        if len(times) > 2:
            # The upper quartile, because Bluetooth sensors are stamped in bursts.
            usual = float(np.quantile(np.diff(times), 0.75, method="lower"))
            self._bridge = min(LONGEST_BRIDGE, _BRIDGED_STEPS * max(usual, self._period))

    def stretches(self) -> Floats:
        """(2, stretch): the first and last time of each run of samples with no hole."""
        holes = np.flatnonzero(np.diff(self.times) > self._bridge)
        return np.array([self.times[np.r_[0, holes + 1]], self.times[np.r_[holes, -1]]])

    def complete_until(self, taken: float, overdue: float) -> float:
        """The start of the first hole that is still worth waiting for, else the last sample."""
        if not len(self.times):
            return -math.inf
        starts, ends = self.stretches()
        awaited = np.r_[starts[1:] > max(taken, overdue) + _EXACT, True]
        return float(ends[np.argmax(awaited)])

    def at(self, times: Floats) -> Floats:
        if not len(self.times) or not len(times):
            return np.full((len(times), len(self._wraps)), np.nan, np.float32)
        before = np.maximum(np.searchsorted(self.times, times + _EXACT, side="right") - 1, 0)
        since = times - self.times[before]
        exact = np.abs(since) <= _EXACT
        after = np.where(exact, before, np.minimum(before + 1, len(self.times) - 1))
        span = self.times[after] - self.times[before]
        share = (since / np.where(span > 0, span, np.inf)).astype(np.float32)[:, None]
        if self._wraps.any():
            share = np.where(self._wraps, np.round(share), share)
        values: Floats = self.values[before]
        values += share * (self.values[after] - values)
        values[~exact & ((since < 0) | (span == 0) | (span > self._bridge))] = np.nan
        return values

    def forget(self, taken: float) -> None:
        start = max(0, int(np.searchsorted(self.times, taken)) - _REMEMBERED)
        self.times, self.values = self.times[start:], self.values[start:]
