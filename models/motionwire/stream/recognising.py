"""A session of the live recogniser."""

from typing import Any, NamedTuple

from motionwire.arrays import Floats
from motionwire.artifacts.tuple_trees import flatten
from motionwire.stream import diagnosis, migration, notices, snapshot
from motionwire.stream.engine import Tables
from motionwire.stream.evidence import features
from motionwire.stream.results import Segment
from motionwire.stream.session import Session


class Learned(NamedTuple):
    """An artifact's arrays, which are stored under the names of these fields and of theirs."""

    tables: Tables
    segment_calibration: Floats
    """(4,) a bias, then weights for the log odds of a segment's mean posterior and for the two
    measures of `shapes.compare`."""
    min_confidence: float
    """A session leaves out segments with less, unless it is given another value."""


class RecognisingSession(Session):
    @property
    def drift(self) -> float:
        return features.drift(self._state.memory)

    def _own_header(self) -> dict[str, Any]:
        return {"size_noticed": bool(self._engine.publisher.body["noticed"][0])}

    def _restore_own(self, saved: snapshot.Snapshot) -> None:
        body = self._engine.publisher.body
        if saved.version == 1:
            migration.fill_from_format_1(flatten(self._state), saved.content)
            body["noticed"] = -1 in saved.header["noticed"]
        else:
            snapshot.fill(self._arrays, saved.content)
            body["noticed"] = saved.header["size_noticed"]

    def _completed(self, segments: list[Segment]) -> list[Segment]:
        body = self._engine.publisher.body[0]
        if body["report"]:
            self._notices.append(notices.worded(diagnosis.of_body(body["size"])))
            body["report"] = 0
        return segments
