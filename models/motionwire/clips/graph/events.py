"""Events from signals (sections 6.1, 6.3 and 6.6).

Every detector gives a series of states, one event label or `NONE` a step, and each run of one
state is an event. All sensors' events go into one graph.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.clips.graph import intervals
from motionwire.clips.graph.intervals import Graph
from motionwire.clips.graph.places import Places
from motionwire.compiled import kernel
from motionwire.signals.resampling import resample

NONE = -1
RISES, FALLS, PEAK, TROUGH, OVER_START, UNDER_START, HIGH, LOW, STILL = range(9)
STATES = 9
"""A track's labels are `STATES` × its number + one of the above."""

# Sizes are in standard deviations of the training signals, and times in steps.
SLOPE = 4 / 48
MIN_CHANGE = 0.5
MIN_STEPS = 4
CLEAR = 1.0
"""How far a track must be from its start, its usual level or its other extreme, to count."""
NEAR_EXTREME = 0.25
TOLERANCE_STEPS = 3.3
"""The paper's α, for detected events."""
GIVEN_TOLERANCE = 0.02
"""α for events that come with their own times, as a share of the clip."""
MAX_EVENTS = 400
"""A graph keeps its longest events, as its edges grow with their square."""


class EventSource(Protocol):
    @property
    def words(self) -> tuple[str, ...]:
        """What each label means."""

    @property
    def channels(self) -> tuple[tuple[str, ...], ...]:
        """The channels that each label is read from."""

    def graph(self, signals: Floats) -> Graph: ...


@dataclass(frozen=True)
class SignalEvents:
    """Labels are numbered through the tracks, then the flags, then the places."""

    steps: int
    mixing: Floats
    """(signal, track)"""
    levels: Floats
    """(track,) what `HIGH` and `LOW` are measured from."""
    groups: Ints
    """(track,) the first track of its joint: a joint is still only if all its axes are."""
    flags: Ints
    """The signals of 0/1 channels, which are events as they are."""
    places: Places | None
    words: tuple[str, ...]
    channels: tuple[tuple[str, ...], ...]

    def graph(self, signals: Floats) -> Graph:
        first_flag = STATES * len(self.levels)
        # Centred, a flag is positive just when it is on.
        found = [runs(flag_states(signals[:, self.flags] > 0, first_flag))]
        if not len(self.levels):
            return graph_of(found, GIVEN_TOLERANCE)
        brief = resample(signals, self.steps)
        tracks = np.ascontiguousarray((brief @ self.mixing).T)
        found.append(runs(_track_states(tracks, self.levels, self.groups)))
        if self.places:
            found.append(runs(self.places.states(brief) + first_flag + len(self.flags)))
        return graph_of(found, TOLERANCE_STEPS / self.steps)


def flag_states(on: Mask, first: int) -> Ints:
    """(time, flag) as (flag, time) states, labelled from `first`."""
    return np.ascontiguousarray(np.where(on, first + np.arange(on.shape[1]), NONE).T)


def graph_of(found: list[tuple[Ints, Floats]], tolerance: float) -> Graph:
    labels, spans = (np.concatenate(column) for column in zip(*found, strict=True))
    if len(labels) > MAX_EVENTS:
        longest = np.argsort(spans[:, 0] - spans[:, 1], kind="stable")[:MAX_EVENTS]
        labels, spans = labels[longest], spans[longest]
    return intervals.build(labels, spans, tolerance)


@kernel
def runs(states: Ints) -> tuple[Ints, Floats]:
    """The label and span of each run of one state in (series, step) `states`."""
    count, steps = 0, states.shape[1]
    for series in states:
        for step in range(steps):
            count += series[step] != NONE and (step == 0 or series[step] != series[step - 1])
    labels, spans, count = np.empty(count, np.int64), np.empty((count, 2)), 0
    for series in states:
        start = 0
        while start < steps:
            end = _end_of_run(series, start)
            if series[start] != NONE:
                labels[count], spans[count, 0], spans[count, 1] = (
                    series[start],
                    start / steps,
                    end / steps,
                )
                count += 1
            start = end
    return labels, spans


@kernel
def _end_of_run(series: Ints, start: int) -> int:
    end = start + 1
    while end < len(series) and series[end] == series[start]:
        end += 1
    return end


@kernel
def _track_states(tracks: Floats, levels: Floats, groups: Ints) -> Ints:
    """Five series a track: its trend, stillness, extremes, place beside its start, and level."""
    count, steps = tracks.shape
    states = np.full((count, 5, steps), NONE, np.int64)
    for track in range(count):
        values, first, own = tracks[track], STATES * track, states[track]
        trend, low, high = _trend(values), values.min(), values.max()
        margin = NEAR_EXTREME * (high - low)
        for step, value in enumerate(values):
            if trend[step] != STILL:
                own[0, step] = first + trend[step]
                states[groups[track], 1, step] = NONE
            elif groups[track] == track:
                own[1, step] = first + STILL
            if high - low > CLEAR:
                own[2, step] = _beyond(value, low + margin, high - margin, first + PEAK)
            own[3, step] = _beyond(value - values[0], -CLEAR, CLEAR, first + OVER_START)
            own[4, step] = _beyond(value - levels[track], -CLEAR, CLEAR, first + HIGH)
    return states.reshape(-1, steps)


@kernel
def _beyond(value: float, low: float, high: float, label: int) -> int:
    return label if value > high else label + 1 if value < low else NONE


@kernel
def _trend(values: Floats) -> Ints:
    """Section 6.1: a small change is flat, or continues the trend before it if it is also short."""
    last = len(values) - 1
    slopes = np.empty(len(values), np.int64)
    for step in range(len(values)):
        before, after = max(step - 1, 0), min(step + 1, last)
        slope = (values[after] - values[before]) / (after - before)
        slopes[step] = RISES if slope > SLOPE else FALLS if slope < -SLOPE else STILL
    trend, start = slopes.copy(), 0
    while start <= last:
        end = _end_of_run(slopes, start)
        change = abs(values[min(end, last)] - values[max(start - 1, 0)])
        if slopes[start] == STILL or change < MIN_CHANGE:
            trend[start:end] = trend[start - 1] if start and end - start < MIN_STEPS else STILL
        start = end
    return trend
