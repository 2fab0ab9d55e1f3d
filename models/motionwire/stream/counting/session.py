"""A session that counts: its segments are repetitions, in sets."""

import math
from typing import Any

from motionwire.stream import snapshot
from motionwire.stream.binding import NO_TIMES, NO_TRACE
from motionwire.stream.evidence import features
from motionwire.stream.results import Repetition, Segment, Set
from motionwire.stream.session import Session


class CountingSession(Session):
    _last_set: Set | None = None
    """The publisher's latest, with its label."""

    @property
    def drift(self) -> float:
        return features.drift(self._state.memory)

    def renumber(self, seen: int, seen_end: int, last_set: Set | None = None) -> None:
        super().renumber(seen, seen_end)
        if last_set:
            self._go_on_from(last_set)

    def _own_header(self) -> dict[str, Any]:
        opens_set = bool(self._engine.publisher.standing["opens_set"][0])
        return {"last_set": self._last_set and list(self._last_set), "opens_set": opens_set}

    def _restore_own(self, saved: snapshot.Snapshot) -> None:
        snapshot.fill(self._arrays, saved.content)
        self._engine.publisher.standing["opens_set"] = saved.header["opens_set"]
        if last := saved.header["last_set"]:
            self._go_on_from(Set(*last))
        self._run(NO_TRACE, NO_TIMES, NO_TRACE, False)  # which says whether that set is under way

    def _go_on_from(self, last: Set) -> None:
        """Its label may be another version's, and then no repetition joins it."""
        action = self._labels.index(last.label) if last.label in self._labels else -1
        rest = math.nan if last.rest is None else last.rest
        self._engine.publisher.latest[0] = (last.index, action, *last[2:-2], rest, last.confidence)
        self._last_set = last

    def _open_set(self) -> Set | None:
        under_way = self._engine.publisher.standing["under_way"][0]
        return self._last_set if under_way and not self._ended else None

    def _completed(self, segments: list[Segment]) -> list[Segment]:
        publisher = self._engine.publisher
        for at, segment in enumerate(segments):
            index, _, count, start, end, start_time, end_time, rest, vote = publisher.sets.item(at)
            rest = None if math.isnan(rest) else rest
            self._last_set = Set(
                index, segment.label, count, start, end, start_time, end_time, rest, vote
            )
            done = Repetition(*publisher.timings.item(at))
            segments[at] = segment._replace(repetition=done, set=self._last_set)
        return segments
