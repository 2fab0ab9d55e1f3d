"""Find a frozen sensor in training recordings, where there is no model yet to say what is usual.

Left in, one freeze would teach a model that sound sensors freeze, and it would label any other.
But switches, animations, coarse sensors and those that sleep keep their values too. So a hold is a
freeze only where the other takes of its action, or the other rests, speak against it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.signals import body
from motionwire.signals.recording import Interval, Recording
from motionwire.soundness import leaving_out
from motionwire.soundness.leaving_out import FROZEN, Fault, Sound, stretches, takes_in

LEAST_SECONDS, LEAST_FRAMES = 1.5, 15
CALM = 0.1  # of the sensor's spread in brisk motion
RARE = 0.25  # of the rests
COARSE_FRAMES, COARSE_SHARE = 5, 0.01  # a coarse sensor spends this share in brief holds this long

Sensor = tuple[str, ...]
"""Its channels."""


class Hold(NamedTuple):
    """Frames in which a sensor keeps its values."""

    recording: int
    start: int
    end: int


class Span(NamedTuple):
    """A take or a rest, as one sensor saw it."""

    holds: dict[Hold, float]
    """The share of it that each covers."""
    spreads: Floats
    """Of the values, in windows."""


def without_freezes(recordings: Sequence[Recording], background: Sequence[str] = ()) -> Sound:
    """Raises a `DataError` if that leaves an action with no take."""
    faults: list[list[Fault]] = [[] for _ in recordings]
    suspects = dict.fromkeys(sensor for each in recordings for sensor in _suspects(each))
    for sensor in suspects:
        for number, start, end in _freezes(recordings, sensor, background):
            channels = recordings[number].channels
            columns, share = _sensors(channels)[sensor], len(sensor) / len(channels)
            faults[number].append(Fault(start, end, columns, share, FROZEN))
    sound = leaving_out.without(recordings, faults, background)
    if gone := [label for label, takes in sound.lost.items() if takes == sound.shown[label]]:
        raise DataError(sound.refusal(gone))
    return sound


@lru_cache(16)
def _sensors(channels: tuple[str, ...]) -> dict[Sensor, list[int]]:
    """Each triad, and the other channels as one, unless they are mere extras beside the triads."""
    parts = body.describe(channels)
    groups = [list(triad) for triad in parts.sensors.values()]
    if parts.joints or parts.hands or not groups:
        groups.append(sorted(set(range(len(channels))).difference(*groups)))
    return {tuple(channels[column] for column in group): group for group in groups if group}


def _least(recording: Recording) -> int:
    """The frames of the briefest freeze. A clip may be briefer, and frozen throughout."""
    return max(LEAST_FRAMES, min(len(recording), round(LEAST_SECONDS * recording.rate)))


def _suspects(recording: Recording) -> Iterator[Sensor]:
    """From a few of the frames, since most recordings have none."""
    some = recording.frames[:: _least(recording) // 2]
    same = some[1:] == some[:-1]
    if recording.format != "events" and same.any():
        sensors = _sensors(recording.channels).items()
        yield from (sensor for sensor, columns in sensors if same[:, columns].all(axis=1).any())


def _freezes(
    recordings: Sequence[Recording], sensor: Sensor, background: Sequence[str]
) -> list[Hold]:
    by_label: dict[str, list[Span]] = defaultdict(list)
    brief = frames = 0
    for number, recording in enumerate(recordings):
        if columns := _sensors(recording.channels).get(sensor):
            values, least = recording.frames[:, columns], _least(recording)
            holds = [Hold(number, *hold) for hold in _holds(values, sensor)]
            brief += sum(b - a for _, a, b in holds if COARSE_FRAMES <= b - a < least)
            frames += len(recording)
            long = [hold for hold in holds if hold.end - hold.start >= least]
            for span in _spans(recording):
                by_label[span.label].append(_seen(span, values, long, least))
    spreads = (span.spreads for own in by_label.values() for span in own)
    moving = np.concatenate([np.empty(0), *(own[own > 0] for own in spreads)])
    calm = CALM * float(np.percentile(moving, 80)) if len(moving) else np.inf
    found: set[Hold] = set()
    for label, own in by_label.items():
        if label and not leaving_out.is_among(label, background):
            found.update(_in_motion(own, calm))
        elif brief <= COARSE_SHARE * frames and np.mean([bool(s.holds) for s in own]) <= RARE:
            found.update(hold for span in own for hold in span.holds)
    return sorted(found)


def _in_motion(takes: list[Span], calm: float) -> list[Hold]:
    """The holds that cover over twice as much of a take as is calm in the takes that have none."""
    shares = [
        np.mean(take.spreads < calm) for take in takes if len(take.spreads) and not take.holds
    ]
    most = 2 * np.median(shares) if shares else np.inf
    return [hold for take in takes for hold, share in take.holds.items() if share > most]


def _holds(values: Floats, sensor: Sensor) -> list[tuple[int, int]]:
    """Zeros are none: a tracker gives them for nobody, and some gyroscopes do at rest."""
    same = (values[1:] == values[:-1]).all(axis=1)
    if not body.feels_gravity(sensor[0]):
        same &= values[1:].any(axis=1)
    return [(start, end + 1) for start, end in stretches(same)]


def _spans(recording: Recording) -> list[Interval]:
    """The takes, and with no label the rests that are long enough for a freeze."""
    takes = takes_in(recording)
    starts, ends = [0, *(t.end for t in takes)], [*(t.start for t in takes), len(recording)]
    rests = [Interval("", start, end) for start, end in zip(starts, ends, strict=True)]
    return [*takes, *(rest for rest in rests if rest.end - rest.start >= _least(recording))]


def _seen(span: Interval, values: Floats, holds: list[Hold], least: int) -> Span:
    """A hold that only laps over its edge is not the span's."""
    length, own = span.end - span.start, values[span.start : span.end]
    overlaps = {hold: min(hold.end, span.end) - max(hold.start, span.start) for hold in holds}
    shares = {hold: n / length for hold, n in overlaps.items() if n >= min(least, length / 2)}
    window = max(1, min(len(own), least // 3))
    windows = own[: len(own) // window * window].reshape(-1, window, own.shape[1])
    spreads = np.linalg.norm(np.nan_to_num(np.ptp(windows, axis=1)).astype(float), axis=1)
    return Span(shares, spreads)
