"""One stream through one model. It does no I/O, and its state goes to and from bytes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from motionwire.arrays import Array, Floats
from motionwire.artifacts.tuple_trees import flatten
from motionwire.compiled import specialised
from motionwire.errors import DataError
from motionwire.stream import notices, snapshot, stamps
from motionwire.stream.binding import NO_TIMES, NO_TRACE, bind
from motionwire.stream.inference import readout
from motionwire.stream.intake import Intake
from motionwire.stream.plan import ENDED, NO_CONFIDENCE, Plan, is_confidence, is_low_rate
from motionwire.stream.results import Segment, Set, Update


class Session(ABC):
    """Made by `StreamModel.session` and `StreamModel.resume`. Use it from one thread at a time."""

    def __init__(self, plan: Plan, min_confidence: float):
        if not is_confidence(min_confidence):
            raise DataError(NO_CONFIDENCE.format(value=min_confidence))
        manifest, rate = plan.manifest, plan.rate
        source, self._notices = plan.source()
        if is_low_rate(rate, manifest.rate):
            self._notices.append(notices.LOW_RATE.format(rate=rate, trained=manifest.rate))
        self._manifest, self._schema, self._rate = manifest, plan.schema, source.rate
        self._engine = plan.new_engine(source)
        self._run = bind(plan.kernel, self._engine)
        self._state, self._book = self._engine.state, self._engine.ledger.book
        self._reading = self._state.reading
        self._book["min_confidence"] = min_confidence
        self._stamps = np.zeros(1, stamps.STAMPS)
        _stamps_check()  # compiled now, and not in the first push
        self.model_schema = plan.model_schema
        self._labels, self._width = (None, *manifest.classes), len(plan.schema.channels)
        self._classes = manifest.classes
        self._arrays = list(flatten(self._state).values())
        self.next = 0
        """The number of frames so far."""
        self.counts: Mapping[str, int] = {}
        """The ledger's by name, kept ready since every update carries them."""
        self._ended = False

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
        self._book["segment_count"] = seen
        if seen_end > self.open_from:
            self._book["open_from"], self._book["open_from_time"] = seen_end, math.nan

    def take_notices(self) -> list[str]:
        """Those that no update has carried, as after `trace` or `end`."""
        waiting, self._notices = self._notices, []
        return waiting

    @property
    def min_confidence(self) -> float:
        return float(self._book["min_confidence"][0])

    @property
    def segment_count(self) -> int:
        return int(self._book["segment_count"][0])

    @property
    def open_from(self) -> int:
        """No segment that is still to come starts before this frame."""
        return int(self._book["open_from"][0])

    @property
    def intake(self) -> Intake:
        """How the sensors stand after the latest frame. It is only to be read."""
        intake: Intake = self._engine.intake
        return intake

    @property
    def last(self) -> Update:
        """The latest update again, without its segments and notices."""
        return self._update([], [])

    @property
    @abstractmethod
    def drift(self) -> float:
        """How far the last seconds' mean is from the training mean, in standard deviations."""

    def to_bytes(self) -> bytes:
        min_confidence, segment_count, open_from, open_from_time, _ = self._book.item()
        header = {
            "model": self._manifest.version,
            "channels": list(self._schema.channels),
            "units": dict(self._schema.units or {}),
            "layout": self._schema.layout,
            "rate": self._rate,
            "min_confidence": min_confidence,
            "segment_count": segment_count,
            "counts": self.counts,
            "open_from": [open_from, None if math.isnan(open_from_time) else open_from_time],
            "ended": self._ended,
            "first_stamps": stamps.as_stored(self._stamps),
            "notices": self._notices,
        }
        return snapshot.pack(header | self._own_header(), self._arrays)

    def restore(self, saved: snapshot.Snapshot) -> None:
        """Become the session whose snapshot this is."""
        header = saved.header
        self._restore_own(saved)
        stamps.restore(self._stamps, header.get("first_stamps"))
        self.next = int(self._state.clock["next"][0])
        self._book["segment_count"], self.counts = header["segment_count"], header["counts"]
        self._engine.ledger.counts[1:] = [
            self.counts.get(name, 0) for name in self._manifest.classes
        ]
        self._book["open_from"], time = header["open_from"]
        self._book["open_from_time"] = math.nan if time is None else time
        self._ended = header["ended"]
        self._notices = header["notices"]

    @abstractmethod
    def _completed(self, segments: list[Segment]) -> list[Segment]:
        """The ledger's fresh segments, with what this kind's publisher has to add."""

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
            raise DataError(ENDED)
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
            if code := _stamps_check()(self._stamps, clocked, self.next, self._rate):
                frame, value = self._stamps[["frame", "value"]].item()
                words = stamps.REFUSALS[code]
                raise DataError(words.format(frame=frame, value=value, rate=self._rate))
        return rows, clocked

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
        ledger, intake, labels = self._engine.ledger, self._engine.intake, self._manifest.classes
        segments = []
        for index, action, *rest in ledger.segments[: self._book["fresh"][0]].tolist():
            segments.append(Segment(index, labels[action - 1], *rest))
            self.counts = {**self.counts, labels[action - 1]: int(ledger.counts[action])}
        segments, health = self._completed(segments), intake.sensors.health
        if np.count_nonzero(health["report"]):
            channels = self._manifest.channels
            self._notices += notices.of_faults(channels, intake.norms, health, intake.last_frame)
            health["report"] = 0
        return segments

    def _update(self, segments: list[Segment], waiting: list[str]) -> Update:
        action, confidence, primitive, stage, elapsed, progress, boundary, _, _, _, *posterior = (
            self._reading.tolist()  # the last that is left out is background's posterior
        )
        fields = (
            self.next,
            self._labels[int(action)],
            confidence,
            dict(zip(self._classes, posterior)),  # noqa: B905  (with a keyword, zip is slow)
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
        return tuple.__new__(Update, fields)  # `Update(...)` is a further call in Python


@cache
def _stamps_check() -> Callable[[Array, Floats, int, float], int]:
    return specialised(stamps.check, np.zeros(1, stamps.STAMPS), NO_TIMES, 0, 0.0)
