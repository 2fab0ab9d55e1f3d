"""A session that counts: from its kernel's repetitions to the client's segments and sets."""

from typing import Any

from motionwire.arrays import Floats
from motionwire.artifacts.manifest import Manifest
from motionwire.signals.channels import Schema
from motionwire.stream import migration, sensor_checks, snapshot
from motionwire.stream.binding import Kernel
from motionwire.stream.clock import Source
from motionwire.stream.counting import engine
from motionwire.stream.counting.engine import Engine
from motionwire.stream.counting.naming import Learned
from motionwire.stream.counting.view import view_of
from motionwire.stream.evidence import features
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.results import Repetition, Segment, Set
from motionwire.stream.session import Session


class CountingSession(Session):
    def __init__(
        self,
        learned: Learned | None,
        manifest: Manifest,
        model_schema: Schema,
        kernel: Kernel,
        schema: Schema,
        rate: float,
        min_confidence: float,
    ):
        self._learned = learned
        super().__init__(manifest, model_schema, kernel, schema, rate, min_confidence)
        self._opens_set = False
        """Whether a set has begun whose repetitions were all left out so far."""

    @property
    def drift(self) -> float:
        return features.drift(self._state.memory) if self._state.memory else 0.0

    def _new_engine(self, source: Source) -> Engine:
        view, delay = view_of(self._manifest.channels), self._manifest.settings["max_delay_seconds"]
        if self._learned:
            return engine.new_engine(view, self._learned.namer, self._learned.norms, source, delay)
        norms = sensor_checks.untrained(
            view.joints.ravel() if len(view.joints) else view.terms[:, 0], len(source.columns)
        )
        return engine.new_engine(view, None, norms, source, delay)

    def _own_header(self) -> dict[str, Any]:
        return {"last_set": self._last_set and list(self._last_set), "opens_set": self._opens_set}

    def _restore_own(self, saved: snapshot.Snapshot) -> None:
        if saved.version == 1:
            migration.go_on_counting(self._state.clock, saved.content)
        else:
            snapshot.fill(self._arrays, saved.content)
            last, self._opens_set = saved.header["last_set"], saved.header["opens_set"]
            self._last_set = Set(*last) if last else None

    def _open_set(self) -> Set | None:
        resting = self._ended or self._state.sets.current["action"][0] == BACKGROUND
        return None if resting or self._opens_set else self._last_set

    def _take_outbox(self) -> list[Segment]:
        outbox = self._engine.work.outbox
        repetitions = outbox.repetitions[: outbox.size[0]].tolist()
        outbox.size[0] = 0
        return [segment for each in repetitions if (segment := self._segment(*each))]

    def _segment(
        self,
        first: Floats,
        last: Floats,
        out_share: float,
        range_: float,
        confidence: float,
        opens_set: bool,
        action: int,
        vote: float,
    ) -> Segment | None:
        (start, start_time), (end, end_time) = first.tolist(), last.tolist()
        start, end = round(start), round(end)
        if self._is_given(start, end, end_time):
            return None
        self._opens_set |= opens_set
        if confidence < self._min_confidence:
            return None
        label = self._manifest.classes[action - 1]
        segment = Segment(
            self.segment_count, label, start, end, start_time, end_time, confidence, 0
        )
        if start < self.open_from:
            segment = self._moved(segment)
        duration = self._seconds(segment.start, segment.start_time, end, end_time)
        done = Repetition(duration, out_share * duration, (1 - out_share) * duration, range_)
        self._last_set, self._opens_set = self._set_with(segment, vote), False
        self._count(segment)
        return segment._replace(repetition=done, set=self._last_set)

    def _set_with(self, segment: Segment, vote: float) -> Set:
        last, (_, label, start, end, start_time, end_time, *_) = self._last_set, segment
        if last and not self._opens_set and last.label == label:
            return last._replace(count=last.count + 1, end=end, end_time=end_time, confidence=vote)
        rest = self._seconds(last.end, last.end_time, start, start_time) if last else None
        index = last.index + 1 if last else 0
        return Set(index, label, 1, start, end, start_time, end_time, rest, vote)

    def _seconds(self, start: int, start_time: float, end: int, end_time: float) -> float:
        """By the clock, or by the frames where it was set back."""
        return end_time - start_time if end_time > start_time else (end - start) / self._source.rate
