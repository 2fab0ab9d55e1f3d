"""One stream through one model. It does no I/O, and its state goes to and from bytes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from motionwire.arrays import Floats
from motionwire.artifacts.manifest import Manifest
from motionwire.artifacts.tuple_trees import flatten
from motionwire.errors import DataError
from motionwire.signals.channels import Schema, match
from motionwire.signals.pose import joints_among
from motionwire.signals.timing import dropout, longest_pause, same_rate, small_unit
from motionwire.stream import clock, notices, snapshot
from motionwire.stream.binding import NO_TIMES, NO_TRACE, Kernel
from motionwire.stream.inference import readout
from motionwire.stream.results import Segment, Set, Update
from motionwire.stream.settings import check_rate

MAX_TIME = 1e11  # seconds; beyond it a float64 cannot tell one frame from the next
TELLING_STEPS = 5  # a clock's first steps, which give away its unit; fewer may be pauses
LOW_RATE = 0.4  # of the training rate


class Session(ABC):
    """Made by `StreamModel.session` and `StreamModel.resume`. Use it from one thread at a time."""

    def __init__(
        self,
        manifest: Manifest,
        model_schema: Schema,
        kernel: Kernel,
        schema: Schema,
        rate: float,
        min_confidence: float,
    ):
        check_rate(rate)
        if not 0 <= min_confidence <= 1:
            raise DataError(f"min_confidence must be 0 to 1, not {min_confidence}")
        self._min_confidence = float(min_confidence)
        mapping = match(schema, model_schema)
        equal = same_rate(rate, manifest.rate)
        source = clock.Source(
            columns=np.array(mapping.columns, np.int64, order="C"),
            weights=np.array(mapping.weights, np.float32, order="C"),
            rate=float(rate),
            model_rate=float(rate if equal else manifest.rate),
            dropout=dropout(rate),
            longest_pause=longest_pause(rate),
            joints=joints_among(manifest.channels),
        )
        self._manifest, self._schema, self._source = manifest, schema, source
        self._engine = self._new_engine(source)
        self._run, self._state = kernel.bound_to(self._engine), self._engine.state
        self.model_schema = model_schema
        self._labels, self._width = (None, *manifest.classes), len(schema.channels)
        self._arrays = list(flatten(self._state).values())
        self.next = 0
        """The number of frames so far."""
        self.segment_count = 0
        self.counts: Mapping[str, int] = {}
        self.open_from = 0
        """No segment that is still to come starts before this frame."""
        self._open_from_time: float | None = None
        self._last_set: Set | None = None
        self._ended = False
        self._first_stamps: list[list[float]] | None = []
        """The first distinct times with their frame numbers, until they are seen to be seconds."""
        self._notices = list(mapping.notices)
        if rate < LOW_RATE * manifest.rate:
            self._notices.append(
                f"{rate:g} frames a second is too few for a model trained at {manifest.rate:g}: "
                "expect more errors, or train at this rate"
            )

    def push(self, frames: ArrayLike, times: ArrayLike | None = None) -> Update:
        """Take (time, channel) `frames`, with `times` in seconds if the source has a clock."""
        rows, clocked = self._checked(frames, times)
        segments: list[Segment] = []
        taken = self._run(rows, clocked, NO_TRACE, False)
        if taken < 0:
            segments = self._collect()
            rest = self._feed(rows[-taken:], clocked[-taken:], NO_TRACE)
            segments += [segment for segment, _ in rest]
        self.next += len(rows)
        return self._update(segments, self.take_notices())

    def trace(
        self, frames: ArrayLike, times: ArrayLike | None = None
    ) -> tuple[Floats, list[tuple[Segment, int]]]:
        """As `push`, but give the reading after each frame (see `readout`), and each segment with
        the number of frames that had come when it became final."""
        rows, clocked = self._checked(frames, times)
        readings = np.empty((len(rows), readout.POSTERIOR), np.float32)
        segments = self._feed(rows, clocked, readings)
        self.next += len(rows)
        return readings, segments

    def end(self) -> list[Segment]:
        """Settle what is open. The session takes no more frames."""
        self._ended = True
        return self._stop()

    def skip_to(self, frame: int) -> list[Segment]:
        """Go on from a later frame, after lost ones: what is open closes, as at a gap."""
        if frame < self.next:
            raise DataError(f"cannot skip back to frame {frame}: the next is {self.next}")
        segments = self._stop()
        self.next = self._state.clock["next"][0] = frame
        return segments

    def renumber(self, seen: int, seen_end: int, last_set: Set | None = None) -> None:
        """Number further segments from `seen`, and start none before frame `seen_end`.

        `last_set` is that of the last of those segments.
        """
        self.segment_count, self._last_set = seen, last_set or self._last_set
        if seen_end > self.open_from:
            self.open_from, self._open_from_time = seen_end, None

    def take_notices(self) -> list[str]:
        """Those that no update has carried, as after `trace` or `end`."""
        waiting, self._notices = self._notices, []
        return waiting

    @property
    def min_confidence(self) -> float:
        return self._min_confidence

    @property
    def last(self) -> Update:
        """The latest update again, without its segments and notices."""
        return self._update([], [])

    @property
    @abstractmethod
    def drift(self) -> float:
        """How far the last seconds' mean is from the training mean, in standard deviations."""

    def to_bytes(self) -> bytes:
        header = {
            "model": self._manifest.version,
            "channels": list(self._schema.channels),
            "units": dict(self._schema.units or {}),
            "layout": self._schema.layout,
            "rate": self._source.rate,
            "min_confidence": self._min_confidence,
            "segment_count": self.segment_count,
            "counts": self.counts,
            "open_from": [self.open_from, self._open_from_time],
            "ended": self._ended,
            "first_stamps": self._first_stamps,
            "notices": self._notices,
        }
        return snapshot.pack(header | self._own_header(), self._arrays)

    def restore(self, saved: snapshot.Snapshot) -> None:
        """Become the session whose snapshot this is."""
        header = saved.header
        self._restore_own(saved)
        self._first_stamps = header.get("first_stamps")
        self.next = int(self._state.clock["next"][0])
        self.segment_count, self.counts = header["segment_count"], header["counts"]
        self.open_from, self._open_from_time = header["open_from"]
        self._ended = header["ended"]
        self._notices = header["notices"]

    @abstractmethod
    def _new_engine(self, source: clock.Source) -> Any:
        """The kernel's first argument. It has an `intake`, and a `state` with a `clock` and a
        `reading`."""

    @abstractmethod
    def _take_outbox(self) -> list[Segment]:
        """Empty the kernel's outbox."""

    @abstractmethod
    def _own_header(self) -> dict[str, Any]:
        """What a snapshot keeps for this kind of session alone."""

    @abstractmethod
    def _restore_own(self, saved: snapshot.Snapshot) -> None:
        """Take back the state's arrays, and what `_own_header` gave."""

    def _open_set(self) -> Set | None:
        return None

    def _checked(self, frames: ArrayLike, times: ArrayLike | None) -> tuple[Floats, Floats]:
        """The arrays exactly as the kernel takes them, for it checks nothing."""
        if self._ended:
            raise DataError("the session has ended, and takes no more frames")
        try:
            rows = np.ascontiguousarray(frames, np.float32)
            clocked = NO_TIMES if times is None else np.ascontiguousarray(times, np.float64)
        except (TypeError, ValueError) as error:
            raise DataError(f"frames and times must be numbers in even rows: {error}") from error
        if rows.ndim != 2 or rows.shape[1] != self._width:
            raise DataError(
                f"frames must have the shape (time, {self._width}), a column for each channel, "
                f"not {rows.shape}"
            )
        if times is not None:
            if clocked.shape != (len(rows),):
                raise DataError(f"there are {clocked.size} times for {len(rows)} frames")
            if not (usable := np.abs(clocked) < MAX_TIME).all():
                bad = int(usable.argmin())
                raise DataError(
                    f"the time of frame {self.next + bad} is {clocked[bad]:g}, "
                    "which is not a number of seconds"
                )
            if self._first_stamps is not None:
                self._first_stamps = self._checked_unit(self._first_stamps, clocked)
        return rows, clocked

    def _checked_unit(self, stamps: list[list[float]], times: Floats) -> list[list[float]] | None:
        """Refuse a clock that is not in seconds: each of its steps would be a gap."""
        rate = self._source.rate
        changes = np.flatnonzero(np.diff(times, prepend=stamps[-1][1] if stamps else np.nan))
        fresh = [[self.next + at, float(times[at])] for at in changes[: TELLING_STEPS + 1].tolist()]
        stamps = [*stamps, *fresh][: TELLING_STEPS + 1]
        steps = [
            (time - before) / (frame - first) for (first, before), (frame, time) in pairwise(stamps)
        ]
        if len(steps) < TELLING_STEPS:
            return stamps
        if unit := small_unit(usual := float(np.median(steps)), rate):
            raise DataError(
                f"the times seem to be in {unit}: they step by {usual:g}, at {rate:g} frames a "
                "second. Give times in seconds"
            )
        return None

    def _feed(self, rows: Floats, times: Floats, readings: Floats) -> list[tuple[Segment, int]]:
        found: list[tuple[Segment, int]] = []
        at = 0
        while at < len(rows):
            at += abs(self._run(rows[at:], times[at:], readings[at:], False))
            found += [(segment, self.next + at) for segment in self._collect()]
        return found

    def _stop(self) -> list[Segment]:
        self._run(NO_TRACE, NO_TIMES, NO_TRACE, True)
        return self._collect()

    def _collect(self) -> list[Segment]:
        """The kernel's new segments. The faults that it has found become notices."""
        segments, intake = self._take_outbox(), self._engine.intake
        if (health := intake.sensors.health)["report"].any():
            silent = bool(np.isnan(intake.last_frame).all())
            channels = self._manifest.channels
            self._notices += notices.of_faults(channels, intake.norms, health, silent=silent)
            health["report"] = 0
        return segments

    def _is_given(self, start: int, end: int, end_time: float) -> bool:
        """Whether these frames are none, or lie mostly in a segment that the client holds."""
        if start < end and start + end > 2 * self.open_from:
            return False
        if end == self.open_from and self._open_from_time is None:  # found again
            self._open_from_time = end_time
        return True

    def _moved(self, segment: Segment) -> Segment:
        """With its start where the one before ended."""
        start_time = self._open_from_time
        if start_time is None:
            share = (self.open_from - segment.start) / (segment.end - segment.start)
            start_time = segment.start_time + share * (segment.end_time - segment.start_time)
        return segment._replace(start=self.open_from, start_time=start_time)

    def _count(self, segment: Segment) -> None:
        self.counts = {**self.counts, segment.label: self.counts.get(segment.label, 0) + 1}
        self.segment_count = segment.index + 1
        self.open_from, self._open_from_time = segment.end, segment.end_time

    def _update(self, segments: list[Segment], waiting: list[str]) -> Update:
        reading = self._state.reading.tolist()
        action, confidence, primitive, stage, elapsed, progress, boundary = reading[
            : readout.BOUNDARY + 1
        ]
        posterior = reading[readout.POSTERIOR + 1 :]  # the first is background's
        return Update(
            self.next,
            self._labels[int(action)],
            confidence,
            dict(zip(self._manifest.classes, posterior, strict=True)),
            int(primitive),
            int(stage),
            elapsed,
            progress if action else 0.0,
            boundary,
            segments,
            self.counts,
            waiting,
            self._open_set(),
        )
