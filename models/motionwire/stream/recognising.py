"""A session of the live recogniser: from what its kernel has settled to the client's segments."""

import math
from typing import Any, NamedTuple

from motionwire.arrays import Floats
from motionwire.artifacts.manifest import Manifest
from motionwire.artifacts.tuple_trees import flatten
from motionwire.signals.channels import Schema
from motionwire.stream import engine, migration, notices, snapshot
from motionwire.stream.binding import Kernel
from motionwire.stream.clock import Source
from motionwire.stream.engine import Engine, Tables
from motionwire.stream.evidence import features
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.results import Segment
from motionwire.stream.session import Session

PAUSE_STEPS = 2.0  # a shorter pause between two actions is only the uncertainty of their boundary
MOST_ODDS = 12.0  # nats: a confidence is never quite 0 or 1


class Learned(NamedTuple):
    """An artifact's arrays, which are stored under the names of these fields and of theirs."""

    tables: Tables
    segment_calibration: Floats
    """(4,) a bias, then weights for the log odds of a segment's mean posterior and for the two
    measures of `shapes.compare`."""
    min_confidence: float
    """A session leaves out segments with less, unless it is given another value."""


class RecognisingSession(Session):
    def __init__(
        self,
        learned: Learned,
        manifest: Manifest,
        model_schema: Schema,
        kernel: Kernel,
        schema: Schema,
        rate: float,
        min_confidence: float,
    ):
        self._learned = learned
        super().__init__(manifest, model_schema, kernel, schema, rate, min_confidence)
        self._outbox = self._engine.work.settling.outbox
        self._shortest_pause = PAUSE_STEPS * learned.tables.judge.step_seconds * rate
        self._size_noticed = False

    @property
    def drift(self) -> float:
        return features.drift(self._state.memory)

    def _new_engine(self, source: Source) -> Engine:
        delay = self._manifest.settings["max_delay_seconds"]
        return engine.new_engine(self._learned.tables, source, delay)

    def _own_header(self) -> dict[str, Any]:
        return {"size_noticed": self._size_noticed}

    def _restore_own(self, saved: snapshot.Snapshot) -> None:
        if saved.version == 1:
            migration.fill_from_format_1(flatten(self._state), saved.content)
            self._size_noticed = -1 in saved.header["noticed"]
        else:
            snapshot.fill(self._arrays, saved.content)
            self._size_noticed = saved.header["size_noticed"]

    def _take_outbox(self) -> list[Segment]:
        finals = self._outbox.finals[: self._outbox.size[0]].tolist()
        self._outbox.size[0] = 0
        if finals and not self._size_noticed:
            notice = notices.of_body_size(self._state.memory.stance["size"][0])
            self._notices += [notice] if notice else []
            self._size_noticed = notice is not None
        return [segment for final in finals if (segment := self._segment(*final))]

    def _segment(
        self,
        action: int,
        first: Floats,
        last: Floats,
        support: float,
        primitive: int,
        touches: bool,
        likeness: Floats,
    ) -> Segment | None:
        """The next segment, moved clear of the one before, unless little of it is then left."""
        (start, start_time), (end, end_time) = first.tolist(), last.tolist()
        start, end = round(start), round(end)
        if action == BACKGROUND or self._is_given(start, end, end_time):
            return None
        confidence = self._confidence(support, *likeness.tolist())
        if confidence < self._min_confidence:
            return None
        label = self._manifest.classes[action - 1]
        segment = Segment(
            self.segment_count, label, start, end, start_time, end_time, confidence, primitive
        )
        if touches and self._open_from_time is not None:  # but not across a dropout
            touches = start_time - self._open_from_time < self._source.dropout
        if start < self.open_from + (self._shortest_pause if touches else 0):
            segment = self._moved(segment)
        self._count(segment)
        return segment

    def _confidence(self, support: float, nearness: float, margin: float) -> float:
        bias, for_support, for_nearness, for_margin = self._learned.segment_calibration.tolist()
        odds = bias + for_support * math.log((support + 1e-4) / (1 + 1e-4 - min(support, 1.0)))
        odds += for_nearness * nearness + for_margin * margin
        return 1 / (1 + math.exp(-max(-MOST_ODDS, min(odds, MOST_ODDS))))
