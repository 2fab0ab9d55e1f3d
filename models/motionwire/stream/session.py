"""One stream through one model. It does no I/O, and its state goes to and from bytes."""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from motionwire.arrays import Floats
from motionwire.artifacts.tuple_trees import flatten
from motionwire.errors import DataError
from motionwire.signals.channels import Schema, match
from motionwire.signals.pose import joints_among
from motionwire.signals.timing import dropout, longest_pause, same_rate, small_unit
from motionwire.stream import clock, engine, migration, notices, snapshot
from motionwire.stream.inference import readout
from motionwire.stream.recogniser import NO_TIMES, NO_TRACE, Recogniser
from motionwire.stream.results import Segment, Update
from motionwire.stream.settings import check_rate

MAX_TIME = 1e11  # seconds; beyond it a float64 cannot tell one frame from the next
PAUSE_STEPS = 2.0  # a shorter pause between two actions is only the uncertainty of their boundary
SLIVER, SLIVER_SECONDS = 0.15, 0.4  # of an action's usual length, and at most: too short to be one
MOSTLY_DONE = 0.6  # of the usual length: a shorter repetition that lacks a stage does not count
TELLING_STEPS = 5  # a clock's first steps, which give away its unit; fewer may be pauses
LOW_RATE = 0.4  # of the training rate


class Session:
    """Made by `StreamModel.session` and `StreamModel.resume`. Use it from one thread at a time."""

    def __init__(self, model: Recogniser, schema: Schema, rate: float, min_confidence: float):
        check_rate(rate)
        if not 0 <= min_confidence <= 1:
            raise DataError(f"min_confidence must be 0 to 1, not {min_confidence}")
        self._min_confidence = float(min_confidence)
        manifest = model.manifest
        mapping = match(schema, model.schema)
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
        settings = model.settings
        self._engine = engine.new_engine(model.tables, source, settings.max_delay_seconds)
        self._model, self._schema, self._run = model, schema, model.runner(self._engine)
        self.model_schema = model.schema
        self._labels, self._width = (None, *manifest.classes), len(schema.channels)
        self._state, self._outbox = self._engine.state, self._engine.work.settling.outbox
        self._shortest_pause = PAUSE_STEPS * model.tables.judge.step_seconds * rate
        typical = model.tables.readout.typical_seconds
        self._shortest = np.minimum(SLIVER * typical, SLIVER_SECONDS).tolist()
        self._shortest_part = (
            (MOSTLY_DONE * typical).tolist() if settings.repeats else self._shortest
        )
        self._arrays = list(flatten(self._state).values())
        self.next = 0
        """The number of frames so far."""
        self.segment_count = 0
        self.counts: Mapping[str, int] = {}
        self.open_from = 0
        """No segment that is still to come starts before this frame."""
        self._open_from_time: float | None = None
        self._ended = False
        self._size_noticed = False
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
        taken = self._run(self._engine, rows, clocked, NO_TRACE, False)
        if taken < 0:
            self._collect(segments)
            rest = self._feed(rows[-taken:], clocked[-taken:], NO_TRACE)
            segments += [segment for segment, _ in rest]
        self.next += len(rows)
        waiting, self._notices = self._notices, []
        return self._update(segments, waiting)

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

    def renumber(self, seen: int, seen_end: int) -> None:
        """Number further segments from `seen`, and start none before frame `seen_end`."""
        self.segment_count = seen
        if seen_end > self.open_from:
            self.open_from, self._open_from_time = seen_end, None

    def take_notices(self) -> list[str]:
        """Those that no update has carried, as after `trace` or `end`."""
        notices, self._notices = self._notices, []
        return notices

    @property
    def min_confidence(self) -> float:
        return self._min_confidence

    @property
    def last(self) -> Update:
        """The latest update again, without its segments and notices."""
        return self._update([], [])

    @property
    def drift(self) -> float:
        """How far the last seconds' mean is from the training mean, in standard deviations."""
        slowest = self._state.memory.levels[-1]
        return math.sqrt(float(slowest @ slowest) / len(slowest))

    def to_bytes(self) -> bytes:
        header = {
            "model": self._model.manifest.version,
            "channels": list(self._schema.channels),
            "units": dict(self._schema.units or {}),
            "layout": self._schema.layout,
            "rate": self._engine.source.rate,
            "min_confidence": self._min_confidence,
            "segment_count": self.segment_count,
            "counts": self.counts,
            "open_from": [self.open_from, self._open_from_time],
            "ended": self._ended,
            "size_noticed": self._size_noticed,
            "first_stamps": self._first_stamps,
            "notices": self._notices,
        }
        return snapshot.pack(header, self._arrays)

    def restore(self, saved: snapshot.Snapshot) -> None:
        """Become the session whose snapshot this is."""
        header = saved.header
        if saved.version == 1:
            migration.fill_from_format_1(flatten(self._state), saved.content)
            self._size_noticed, self._first_stamps = -1 in header["noticed"], None
        else:
            snapshot.fill(self._arrays, saved.content)
            self._size_noticed, self._first_stamps = header["size_noticed"], header["first_stamps"]
        self.next = int(self._state.clock["next"][0])
        self.segment_count, self.counts = header["segment_count"], header["counts"]
        self.open_from, self._open_from_time = header["open_from"]
        self._ended = header["ended"]
        self._notices = header["notices"]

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
        rate = self._engine.source.rate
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
            at += abs(self._run(self._engine, rows[at:], times[at:], readings[at:], False))
            segments: list[Segment] = []
            self._collect(segments)
            found += [(segment, self.next + at) for segment in segments]
        return found

    def _stop(self) -> list[Segment]:
        segments: list[Segment] = []
        self._run(self._engine, NO_TRACE, NO_TIMES, NO_TRACE, True)
        self._collect(segments)
        return segments

    def _collect(self, segments: list[Segment]) -> None:
        """Empty the kernel's outbox into `segments`, and word the faults that it has found."""
        outbox, health = self._outbox, self._state.sensors.health
        for final in outbox.finals[: outbox.size[0]].tolist():
            if segment := self._segment(*final):
                segments.append(segment)
        if outbox.size[0] and not self._size_noticed:
            notice = notices.of_body_size(self._state.memory.stance["size"][0])
            self._notices += [notice] if notice else []
            self._size_noticed = notice is not None
        outbox.size[0] = 0
        if health["report"].any():
            channels, norms = self._model.manifest.channels, self._model.tables.norms
            silent = bool(np.isnan(self._state.last_frame).all())
            self._notices += notices.of_faults(channels, norms, health, silent=silent)
            health["report"] = 0

    def _segment(
        self,
        action: int,
        first: Floats,
        last: Floats,
        support: float,
        primitive: int,
        touches: bool,
        whole: bool,
        likeness: Floats,
    ) -> Segment | None:
        """The next segment, moved clear of the one before, unless little of it is then left."""
        start, end, start_time, end_time = round(first[0]), round(last[0]), first[1], last[1]
        if start >= end or start + end <= 2 * self.open_from:
            if end == self.open_from and self._open_from_time is None:  # found again
                self._open_from_time = float(end_time)
            return None
        seconds = max(end_time - start_time, (end - start) / self._engine.source.rate)
        if seconds < (self._shortest if whole else self._shortest_part)[action]:
            return None
        confidence = self._model.segment_confidence(support, *likeness.tolist())
        if confidence < self._min_confidence:
            return None
        if touches and self._open_from_time is not None:  # but not across a dropout
            touches = start_time - self._open_from_time < self._engine.source.dropout
        if start < self.open_from + (self._shortest_pause if touches else 0):
            moved = start_time + (self.open_from - start) / (end - start) * (end_time - start_time)
            start = self.open_from
            start_time = moved if self._open_from_time is None else self._open_from_time
        label, index = self._model.manifest.classes[action - 1], self.segment_count
        self.counts = {**self.counts, label: self.counts.get(label, 0) + 1}
        self.segment_count, self.open_from, self._open_from_time = index + 1, end, float(end_time)
        return Segment(
            index, label, start, end, float(start_time), float(end_time), confidence, primitive
        )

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
            dict(zip(self._model.manifest.classes, posterior, strict=True)),
            int(primitive),
            int(stage),
            elapsed,
            progress if action else 0.0,
            boundary,
            segments,
            self.counts,
            waiting,
        )
