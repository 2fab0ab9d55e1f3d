"""From a user's clip to complete frames, on the model's channels and at its rate."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from motionwire.arrays import Floats, Mask
from motionwire.clips.preparing.summaries import overview
from motionwire.errors import DataError
from motionwire.signals import gravity
from motionwire.signals.channels import ChannelMap, Schema, common_schema, match, schema_of
from motionwire.signals.pose import blank_lost_joints
from motionwire.signals.recording import Recording
from motionwire.signals.resampling import at_times, fill_gaps, resample
from motionwire.signals.timing import long_step

EVENT_TABLE = "events"
"""`Recording.format` of a table of events, which has a 0/1 channel for each event in it."""
MIN_FRAMES = 3
SHORTEST_SHARE = 0.25
"""A clip under this share of the shortest training clip is a fragment, not a fast performance."""
MAX_VALUES = 50_000_000
"""Frames times channels at the model's rate: over an hour of a 33-joint skeleton at 120 Hz."""
MAX_CHANNELS = 4096
"""Training takes memory in the square of the channels."""
MAX_MAGNITUDE = 1e15
"""Larger values are a device's code for "missing", and their squares overflow float32."""
LEAST_PULL = 0.15
"""Of an accelerometer's length: what is left of gravity in the mean of clips in many poses."""

Clip = Recording | ArrayLike


@dataclass(frozen=True)
class Intake:
    channels: tuple[str, ...]
    units: tuple[tuple[str, str], ...]
    layout: str | None
    rate: float
    min_seconds: float
    mean: Floats
    covariance: Floats
    """Of the training frames, to estimate a channel that a clip lacks altogether."""

    def recording(self, clip: Clip) -> Recording:
        """A bare array has the model's channels, in order, at the model's rate."""
        if isinstance(clip, Recording):
            return clip
        return from_array(clip, self.channels, self.rate, "the clip")

    def channel_map(self, source: Schema) -> ChannelMap:
        return _match(_hashable(source), self._columns)

    @cached_property
    def _columns(self) -> "_Columns":
        schema = Schema(self.channels, dict(self.units), self.layout)
        return _hashable(gravity.as_trained(schema, self._felt) if len(self.mean) else schema)

    def _felt(self, columns: list[int]) -> gravity.Felt:
        pull = float(np.linalg.norm(self.mean[columns]))
        length = float(np.sqrt(pull**2 + self.covariance.diagonal()[columns].sum()))
        upward = float(self.mean[columns[2]]) / (length or 1.0)
        return gravity.Felt(length, steady=pull > LEAST_PULL * length, upward=upward)

    def frames(self, clip: Recording) -> Floats:
        """(time, model channel) at the model's rate, with no missing value."""
        return self.complete(self.aligned(clip))

    def aligned(self, clip: Recording) -> Floats:
        """As `frames`, but a channel with no value at all is still NaN."""
        self._check_length(clip)
        if clip.format == EVENT_TABLE:
            clip = self._with_every_event(clip)
        try:
            mapping = self.channel_map(Schema(clip.channels, clip.units, clip.layout))
        except DataError as error:
            raise DataError(f"{clip.name}: {error}") from error
        frames = mapping.apply(np.where(np.abs(clip.frames) < MAX_MAGNITUDE, clip.frames, np.nan))
        frames = np.ascontiguousarray(frames)
        blank_lost_joints(self.channels, frames)
        if np.isnan(frames).any():
            self._bridge_gaps(frames, clip.name)
        clock = _clock(clip)
        steps = max(MIN_FRAMES, round(len(clip) * self.rate / clip.rate))
        if clock is not None:
            steps = max(MIN_FRAMES, round(clock[-1] * self.rate) + 1)
        if steps * len(self.channels) > MAX_VALUES:
            longest = MAX_VALUES / len(self.channels) / self.rate
            raise DataError(
                f"{clip.name} is too long: {steps / self.rate:.0f} s, "
                f"and this model takes clips of up to {longest:.0f} s"
            )
        if clock is not None:
            even = np.linspace(0, clock[-1], max(steps, len(clip)))
            frames = at_times(frames, clock, even)
        return frames if steps == len(frames) else resample(frames, steps)

    def complete(self, frames: Floats) -> Floats:
        """Fill each empty channel with its expectation given the others, under a Gaussian."""
        lost = np.isnan(frames[0])
        if not lost.any():
            return frames
        known = self.covariance[np.ix_(~lost, ~lost)]
        known = known + np.diag(0.01 * np.diag(known) + 1e-12)
        slopes = np.linalg.solve(known, self.covariance[np.ix_(~lost, lost)])
        frames[:, lost] = self.mean[lost] + (frames[:, ~lost] - self.mean[~lost]) @ slopes
        return frames

    def too_short(self, clip: Recording) -> bool:
        return len(clip) < MIN_FRAMES or clip.seconds < self.min_seconds

    def _check_length(self, clip: Recording) -> None:
        if not len(clip):
            raise DataError(f"{clip.name} is empty: it has no frames")
        if self.too_short(clip):
            needed = max(MIN_FRAMES, int(np.ceil(self.min_seconds * clip.rate)))
            raise DataError(
                f"{clip.name} is too short: it has {len(clip)} of the {needed} frames "
                f"that are needed at {clip.rate:g} Hz"
            )

    def _with_every_event(self, clip: Recording) -> Recording:
        """An event that a table does not list did not happen."""
        listed = {name.casefold() for name in clip.channels}
        absent = [name for name in self.channels if name.casefold() not in listed]
        if len(absent) == len(self.channels):
            raise DataError(
                f"{clip.name}: the model knows none of its events ({', '.join(clip.channels[:5])})"
            )
        frames = np.pad(clip.frames, ((0, 0), (0, len(absent))))
        return replace(clip, frames=frames, channels=(*clip.channels, *absent))

    def _bridge_gaps(self, frames: Floats, name: str) -> None:
        empty: Mask = np.logical_and.reduce(np.isnan(frames))
        if empty.mean() > 0.5:
            names = [channel for channel, lost in zip(self.channels, empty, strict=True) if lost]
            raise DataError(
                f"{name} has no values in {len(names)} of its {len(empty)} channels, "
                f"such as {', '.join(names[:3])}"
            )
        fill_gaps(frames)


def from_array(
    clip: ArrayLike, channels: Sequence[str] | None, rate: float, name: str
) -> Recording:
    """A (time, channel) array as a recording. Unnamed channels are numbered."""
    try:
        frames = np.asarray(clip, np.float32)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} is not a (time, channel) array of numbers: {error}") from error
    if not frames.size:
        raise DataError(f"{name} is empty: it has no frames")
    if channels is None:
        channels = [f"channel_{number}" for number in range(frames.shape[-1] if frames.ndim else 0)]
    return Recording(frames, tuple(channels), rate, name=name)


def with_inferred_schemas(recordings: Sequence[Recording]) -> list[Recording]:
    """Each with the units and the layout that it declares, or else that its values make plain.

    One clip is too short to tell: at rest, a gyroscope in deg/s reads like one in rad/s. So clips
    that declare the same are taken together, as one long recording.
    """
    alike: dict[Hashable, list[Recording]] = {}
    for recording in recordings:
        declared = (recording.channels, tuple(recording.units.items()), recording.layout)
        alike.setdefault(declared if recording.label else recording, []).append(recording)
    schemas: dict[Recording, Schema] = {}
    for group in alike.values():
        frames = np.vstack([recording.frames for recording in group])
        schemas |= dict.fromkeys(group, schema_of(replace(group[0], frames=frames, times=None)))
    return [replace(r, units=schemas[r].units or {}, layout=schemas[r].layout) for r in recordings]


def learn(clips: Sequence[Recording], rate: float | None) -> tuple[Intake, list[Floats]]:
    """The intake that suits the training clips, and their frames through it."""
    first = clips[0]
    channels = first.channels
    if all(clip.format == EVENT_TABLE for clip in clips):
        names = {name.casefold(): name for clip in clips for name in clip.channels}
        channels = tuple(names[key] for key in sorted(names))
    if not 0 < len(channels) <= MAX_CHANNELS:
        raise DataError(
            f"{first.name} has {len(channels)} channels, and a clip model takes 1 to {MAX_CHANNELS}"
        )
    rate = rate or float(np.sort([clip.rate for clip in clips])[len(clips) // 2])
    shortest = SHORTEST_SHARE * min(clip.seconds for clip in clips)
    common = common_schema([Schema(c.channels, c.units, c.layout) for c in clips], channels)
    units, nothing = tuple((common.units or {}).items()), np.zeros(0)
    intake = Intake(channels, units, common.layout, rate, shortest, nothing, nothing)
    aligned = [intake.aligned(clip) for clip in clips]
    sample = overview(aligned).astype(np.float64)
    known = ~np.isnan(sample)
    mean = np.nansum(sample, axis=0) / np.maximum(1, known.sum(axis=0))
    centred = np.where(known, sample - mean, 0.0)
    intake = replace(intake, mean=mean, covariance=centred.T @ centred / len(sample))
    return intake, [intake.complete(frames) for frames in aligned]


def frame_edges(clip: Recording) -> Floats:
    """Where each frame starts, and the last one ends, as shares of the clip's length."""
    clock = _clock(clip)
    if clock is None:
        return np.linspace(0, 1, len(clip) + 1)
    return np.append(clock / (clock[-1] + 1 / clip.rate), 1.0)


def _clock(clip: Recording) -> Floats | None:
    """Each frame's seconds from the first, if frames were dropped or came unevenly.

    A gap is cut to the longest pause, since a straight line through it is not motion.
    """
    if clip.times is None:
        return None
    period = 1 / clip.rate
    gaps = np.diff(clip.times)
    gaps = np.where(gaps >= 0, np.minimum(gaps, long_step(clip.rate)), period)
    clock = np.concatenate([[0.0], np.cumsum(gaps)])
    even = np.abs(clock - period * np.arange(len(clock))).max() < period / 2
    return None if even or not clock[-1] else clock


_Columns = tuple[tuple[str, ...], tuple[tuple[str, str], ...], str | None, bool]


def _hashable(schema: Schema) -> _Columns:
    units = tuple((schema.units or {}).items())
    return tuple(schema.channels), units, schema.layout, schema.linear_accelerometer


@lru_cache(maxsize=64)
def _match(source: _Columns, model: _Columns) -> ChannelMap:
    """Matching names costs more than classifying, and a client's channels rarely change."""
    source_schema, model_schema = (
        Schema(names, dict(units), layout, linear)
        for names, units, layout, linear in (source, model)
    )
    return match(source_schema, model_schema)
