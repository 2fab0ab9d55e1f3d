"""Find a frozen sensor in training recordings, where there is no model yet to say what is usual.

Left in, one freeze would teach a model that sound sensors freeze, and it would label any other.
But switches, coarse sensors and those that sleep at rest keep their values too. So a freeze is a
fault only where the rest of the recordings show that it is no habit of the sensor's.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from motionwire.errors import DataError
from motionwire.signals import body
from motionwire.signals.recording import Interval, Recording
from motionwire.soundness import leaving_out
from motionwire.soundness.leaving_out import FROZEN, Fault, Sound, stretches, takes_in

LEAST_SECONDS, LEAST_FRAMES = 1.5, 15
USUALLY_STILL = 0.8  # of its frames, for a sensor that is never frozen, such as a switch
COARSE_FRAMES, COARSE_SHARE = 5, 0.01  # a coarse sensor spends this share in brief holds this long

Sensor = tuple[str, ...]
"""Its channels."""


class Hold(NamedTuple):
    """Frames in which a sensor keeps its values."""

    recording: int
    start: int
    end: int


def without_freezes(recordings: Sequence[Recording]) -> Sound:
    """Raises a `DataError` if that leaves an action with no take."""
    faults: list[list[Fault]] = [[] for _ in recordings]
    suspects = dict.fromkeys(sensor for each in recordings for sensor in _suspects(each))
    for sensor in suspects:
        for number, start, end in _freezes(recordings, sensor):
            channels = recordings[number].channels
            columns, share = _sensors(channels)[sensor], len(sensor) / len(channels)
            faults[number].append(Fault(start, end, columns, share, FROZEN))
    sound = leaving_out.without(recordings, faults)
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


def _holds(recording: Recording, sensor: Sensor) -> list[tuple[int, int]]:
    """Zeros are none: a tracker gives them for nobody, and some gyroscopes do at rest."""
    values = recording.frames[:, _sensors(recording.channels)[sensor]]
    same = (values[1:] == values[:-1]).all(axis=1)
    if not body.feels_gravity(sensor[0]):
        same &= values[1:].any(axis=1)
    return [(start, end + 1) for start, end in stretches(same)]


def _freezes(recordings: Sequence[Recording], sensor: Sensor) -> list[Hold]:
    having = {n: each for n, each in enumerate(recordings) if sensor in _sensors(each.channels)}
    holds = [Hold(n, *hold) for n, each in having.items() for hold in _holds(each, sensor)]
    lengths = np.array([end - start for _, start, end in holds])
    frames = sum(map(len, having.values()))
    is_long = lengths >= [_least(having[hold.recording]) for hold in holds]
    is_coarse = lengths[~is_long & (lengths >= COARSE_FRAMES)].sum() > COARSE_SHARE * frames
    if is_coarse or lengths.sum() > USUALLY_STILL * frames:
        return []
    spans = {number: _spans(recording) for number, recording in having.items()}
    covers = {
        hold: _covered(hold, spans[hold.recording], _least(having[hold.recording]))
        for hold, long in zip(holds, is_long, strict=True)
        if long
    }
    habits = _habits(covers, spans)
    return [
        hold
        for hold, covered in covers.items()
        if not {span.label for span in covered} <= habits
        # Within one take or rest, the person may really have kept still.
        and (len(covered) > 1 or hold.start == 0 or hold.end == len(having[hold.recording]))
    ]


def _spans(recording: Recording) -> list[Interval]:
    """The takes, and with no label the rests that are long enough for a freeze."""
    takes = takes_in(recording)
    starts, ends = [0, *(t.end for t in takes)], [*(t.start for t in takes), len(recording)]
    rests = [Interval("", start, end) for start, end in zip(starts, ends, strict=True)]
    return [*takes, *(rest for rest in rests if rest.end - rest.start >= _least(recording))]


def _covered(hold: Hold, spans: list[Interval], least: int) -> list[Interval]:
    return [
        span
        for span in spans
        if min(hold.end, span.end) - max(hold.start, span.start)
        >= min(least, (span.end - span.start) / 2)
    ]


def _habits(covers: dict[Hold, list[Interval]], spans: dict[int, list[Interval]]) -> set[str]:
    """The labels in which the sensor holds again and again, and in half of the spans or more."""
    holds: dict[str, set[Hold]] = defaultdict(set)
    for hold, covered in covers.items():
        for span in covered:
            holds[span.label].add(hold)
    held = {(hold.recording, span) for hold, covered in covers.items() for span in covered}
    often = Counter(span.label for _, span in held)
    shown = Counter(span.label for own in spans.values() for span in own)
    return {label for label in holds if len(holds[label]) > 1 and 2 * often[label] >= shown[label]}
