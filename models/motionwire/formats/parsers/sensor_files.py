"""Align a file a sensor into one recording."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from motionwire import wording
from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import sensor_logger
from motionwire.formats.sources import Budget, MisfitError
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import merging, timing
from motionwire.signals.recording import Interval


class _SensorPieces:
    """One sensor's pieces, on the clock of the merged recording."""

    def __init__(self, pieces: Iterator[FileRecording]) -> None:
        self.first = next(pieces)
        self.pieces = chain([self.first], pieces)
        self.shift = 0.0
        self.reached = -np.inf
        self._count = 0

    def span(self) -> tuple[float, float]:
        """The first piece's times on the file's own clock."""
        times = self.first.frame_times
        return self.first.origin + times[0], self.first.origin + times[-1]

    def times(self, piece: FileRecording) -> Floats:
        times = piece.frame_times + self.shift
        if piece.times is None:  # each piece is counted from zero
            times = times + self._count / piece.rate
        if np.diff(times, prepend=self.reached).min() < -timing.STEP_BACK_SECONDS:
            raise DataError(
                f"{piece.name}: the clock steps back, so it cannot be aligned with other sensors"
            )
        self._count += len(piece)
        self.reached = max(self.reached, float(times.max()))
        return times


def merged(
    name: str,
    pieces: Mapping[str, Iterator[FileRecording]],
    options: Options,
    budget: Budget,
    whole: bool,
) -> Iterator[FileRecording]:
    """The sensors' channels side by side, at the fastest one's rate."""
    if len(pieces) == 1:
        return (replace(piece, name=name) for own in pieces.values() for piece in own)
    streams = {sensor: _SensorPieces(own) for sensor, own in pieces.items()}
    firsts = [stream.first for stream in streams.values()]
    shared = Counter(channel for first in firsts for channel in first.channels)
    channels = {
        sensor: [
            f"{sensor}_{channel}" if _needs_prefix(stream.first.channels, shared) else channel
            for channel in stream.first.channels
        ]
        for sensor, stream in streams.items()
    }
    fastest = max(firsts, key=lambda first: first.rate)
    merger = merging.Merger(channels, min(fastest.rate, merging.MAX_RATE))
    origin, notes = _set_clocks(list(streams.values()), options.merge, whole)
    rates = ", ".join(f"{sensor} {stream.first.rate:g}" for sensor, stream in streams.items())
    notes.append(f"merged at {merger.rate:g} Hz from {rates}")
    template = replace(
        fastest,
        frames=np.empty((0, len(merger.channels))),
        channels=merger.channels,
        rate=merger.rate,
        times=None,
        intervals=(),
        subject=next((first.subject for first in firsts if first.subject), None),
        name=name,
        units={
            new: stream.first.units[old]
            for sensor, stream in streams.items()
            for old, new in zip(stream.first.channels, channels[sensor], strict=True)
            if old in stream.first.units
        },
        notes=tuple(dict.fromkeys([*(note for first in firsts for note in first.notes), *notes])),
        origin=origin,
    )
    parts = _frames(name, merger, streams, budget)
    if not whole:
        return (replace(template, frames=frames, times=at) for at, frames in parts if len(at))
    times, frames = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    if not len(times):
        raise MisfitError(f"{name}: its sensors were never recording at the same time")
    intervals = _carried(list(streams.values()), times)
    regridded = not _are_rows(times, next(s for s in streams.values() if s.first is fastest))
    return iter(
        [replace(template, frames=frames, times=times, intervals=intervals, regridded=regridded)]
    )


def finished(
    pieces: Iterator[FileRecording], unused: Sequence[str], metadata: Mapping[str, Any]
) -> Iterator[FileRecording]:
    """Note the sensors that were left out, and apply what Sensor Logger says of the phone."""
    notes = [f"not merged, as no streams of motion: {wording.listed(unused)}"] if unused else []
    for piece in pieces:
        if piece.format == sensor_logger.FORMAT:
            piece = sensor_logger.named(piece)  # merging may have put a file's name before x, y, z
        piece = sensor_logger.with_metadata(piece, metadata)
        yield replace(piece, notes=(*piece.notes, *notes))


def _needs_prefix(channels: Sequence[str], shared: Counter[str]) -> bool:
    return any(shared[channel] > 1 or channel in ("x", "y", "z") for channel in channels)


def _set_clocks(
    streams: Sequence[_SensorPieces], forced: bool, whole: bool
) -> tuple[float, list[str]]:
    """Shift each stream to the shared clock. Gives that clock's origin, and notes."""
    spans = [stream.span() for stream in streams]
    early = int(np.argmin([end for _, end in spans]))
    late = int(np.argmax([start for start, _ in spans]))
    # A first piece may end long before its file does, so there only hours apart prove anything.
    apart = spans[late][0] - spans[early][1] > (0 if whole else 3600)
    if apart and not forced:
        raise MisfitError(
            f"{streams[early].first.name} ends at {spans[early][1]:.1f} s, before "
            f"{streams[late].first.name} starts at {spans[late][0]:.1f} s. If they were started "
            "together on separate clocks, align their first rows (option merge)"
        )
    origin = min(stream.first.origin for stream in streams)
    for stream, (start, _) in zip(streams, spans, strict=True):
        stream.shift = stream.first.origin - (start if apart else origin)
    return (
        (0.0, ["the sensors share no clock, so their first rows are aligned"])
        if apart
        else (origin, [])
    )


def _frames(
    name: str, merger: merging.Merger, streams: Mapping[str, _SensorPieces], budget: Budget
) -> Iterator[tuple[Floats, Floats]]:
    """Always read on in the sensor that is furthest behind, so that little is held."""
    live = dict(streams)
    while live:
        sensor = min(live, key=lambda sensor: live[sensor].reached)
        piece = next(live[sensor].pieces, None)
        if piece is None:
            del live[sensor]
            continue
        times = live[sensor].times(piece)
        covered = np.minimum(np.abs(np.diff(times)), merging.LONGEST_BRIDGE).sum()
        budget.spend(name, covered * merger.rate, len(merger.channels))
        merger.add(sensor, times, piece.frames)
        behind = min(stream.reached for stream in live.values())
        yield merger.take(until=behind - merging.START_SPREAD)
    # Sensors stop a moment apart, as they start.
    ends = [stream.reached for stream in streams.values()]
    yield merger.take(until=min(end for end in ends if end >= max(ends) - merging.START_SPREAD))


def _are_rows(times: Floats, stream: _SensorPieces) -> bool:
    """Whether each merged frame is at the sensor's row of the same number."""
    own = stream.first.frame_times[: len(times)] + stream.shift
    apart = np.abs(own - times[: len(own)]).max()
    return not stream.first.regridded and bool(apart < 0.5 / stream.first.rate)


def _carried(streams: Sequence[_SensorPieces], times: Floats) -> tuple[Interval, ...]:
    """The labels of the first sensor that has any, on the merged frames."""
    for stream in streams:
        if (first := stream.first).intervals:
            own = first.frame_times + stream.shift
            edges = np.searchsorted(times, np.append(own, own[-1] + 1 / first.rate) - 1e-5)
            moved = (Interval(n, int(edges[a]), int(edges[b])) for n, a, b in first.intervals)
            return tuple(interval for interval in moved if interval.start < interval.end)
    return ()
