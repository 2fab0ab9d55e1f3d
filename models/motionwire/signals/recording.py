"""A recording: named channels over time, with whatever labels came with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.display import Displayed
from motionwire.errors import DataError
from motionwire.signals.timing import breaks


class Interval(NamedTuple):
    """Labelled frames from `start` up to `end`. Two that touch are separate repeats."""

    label: str
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Recording(Displayed):
    frames: Floats
    """(time, channel). NaN is a missing value."""
    channels: tuple[str, ...]
    rate: float
    """Frames a second."""
    times: Floats | None = None
    """(time,) float64 seconds, where the source has a clock."""
    intervals: tuple[Interval, ...] = ()
    """In order, not overlapping."""
    label: str | None = None
    """The class of the whole recording, when it is a clip."""
    subject: str | None = None
    name: str = "recording"
    """What messages call it: its path, for a file."""
    units: Mapping[str, str] = field(default_factory=dict)
    """By channel, where known."""
    layout: str | None = None
    """The vendor's skeleton, where known."""
    count: int | None = None
    """The true number of repetitions, where known."""
    format: str | None = None
    """The kind of file that it was read from."""
    notes: tuple[str, ...] = ()
    """What the reader left out or decided."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "frames", np.asarray(self.frames, dtype=np.float32))
        object.__setattr__(self, "channels", tuple(self.channels))
        object.__setattr__(self, "intervals", tuple(Interval(*i) for i in self.intervals))
        if self.frames.ndim != 2 or self.frames.shape[1] != len(self.channels):
            raise DataError(
                f"{self.name}: frames must have the shape (time, {len(self.channels)}), "
                f"a column for each channel, not {self.frames.shape}"
            )
        if self.times is not None and len(self.times) != len(self):
            raise DataError(f"{self.name}: {len(self.times)} times for {len(self)} frames")
        if not 0 < self.rate < np.inf:
            raise DataError(f"{self.name}: the rate must be positive, not {self.rate}")

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def seconds(self) -> float:
        return len(self) / self.rate

    @property
    def frame_times(self) -> Floats:
        """(time,) the seconds of each frame: by the clock, or else counted by the rate."""
        return np.arange(len(self)) / self.rate if self.times is None else self.times

    @property
    def frame_edges(self) -> Floats:
        """(time + 1,) when each frame starts and the last one ends.

        Where the clock is set back, time runs on by one frame. A lesser step back only waits.
        """
        times, period = self.frame_times, 1 / self.rate
        broken, lost = breaks(times, self.rate), np.zeros(len(times))
        steps = times[broken] - times[broken - 1]
        lost[broken] = np.where(steps < 0, period - steps, 0)
        times = np.maximum.accumulate(times + np.cumsum(lost))
        return np.append(times, times[-1] + period if len(times) else 0.0)

    @property
    def frame_labels(self) -> Array:
        """(time,) strings, empty where no interval covers the frame."""
        labels = np.full(len(self), "", dtype=object)
        for label, start, end in self.intervals:
            labels[start:end] = label
        return labels

    def cut(self, start: int, end: int) -> "Recording":
        """Frames `start` up to `end`, with the labels that fall inside."""
        inside = tuple(
            Interval(i.label, max(i.start, start) - start, min(i.end, end) - start)
            for i in self.intervals
            if i.start < end and i.end > start
        )
        times = None if self.times is None else self.times[start:end]
        return replace(
            self, frames=self.frames[start:end], times=times, intervals=inside, count=None
        )
