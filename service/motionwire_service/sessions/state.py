"""One session's state, with no I/O: frames go in, and replies and writes for the store come out."""

import random
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import orjson

from motionwire.errors import StateError
from motionwire.stream import results
from motionwire_client.protocol import binary, limits
from motionwire_client.protocol.binary import Block
from motionwire_client.protocol.messages import Segment, Span, Start, Summary
from motionwire_client.protocol.rest import FeedSegment
from motionwire_service import metrics
from motionwire_service.errors import Refusal
from motionwire_service.sessions.packed_updates import UpdatePacker
from motionwire_service.sessions.records import Header, Status, utc
from motionwire_service.stores.base import Entry

if TYPE_CHECKING:
    from motionwire.stream.session import Session

# A resume replays at most this much, and a snapshot costs as much as a few messages.
SNAPSHOT_EVERY_S = 20.0
SNAPSHOT_EVERY_BYTES = 2**20
# Times past this (the year 2001) are taken to count from the epoch.
EPOCH_TIMES = 1e9
CLOCK_RESET_S = 1.0
MAX_LOST_SPANS = 100


class SessionState:
    """`entries`, `segments` and `snapshot` gather what must be stored before a reply is sent."""

    def __init__(self, header: Header, status: Status, engine: "Session | None") -> None:
        self.header, self.status = header, status
        self.next = engine.next if engine else status.next
        self.entries: list[Entry] = []
        self.segments: list[FeedSegment] = []
        self.status_changed = False
        self.snapshot: bytes | None = None
        self.snapshot_at = self.next
        self.open_from = engine.open_from if engine else limits.COUNT
        """As of the snapshot, no later segment starts before this frame."""
        self._engine, self._packer = engine, UpdatePacker(header)
        self.last = self._reply(engine.last) if engine else status.last.encode()
        """The last update again, with no segments."""
        self._updated_at = status.updated_at
        row_bytes = binary.row_bytes(len(header.channels), True)
        self._interval = min(SNAPSHOT_EVERY_S * header.rate, SNAPSHOT_EVERY_BYTES / row_bytes)
        # Staggered, or sessions that opened together would all snapshot together.
        self._snapshot_due = self.next + self._interval * random.uniform(0.5, 1.5)

    @property
    def engine(self) -> "Session":
        assert self._engine, "an ended session has no engine"
        return self._engine

    def unheld(self, block: Block) -> Block | None:
        """The frames of `block` that the session lacks, or a refusal."""
        if block.seq > self.next:
            raise self.gap(f"these frames begin at {block.seq}")
        if len(block.frames) > limits.FRAMES_PER_MESSAGE:
            raise Refusal(
                "too_large",
                f"a message may have {limits.FRAMES_PER_MESSAGE} frames, not {len(block.frames)}",
            )
        if block.end <= self.next:
            return None
        if self.status.ended:
            raise Refusal("ended", "the session has ended, and takes no more frames")
        if block.end > limits.COUNT:
            raise Refusal("too_large", f"a session may have {limits.COUNT} frames")
        return block if block.seq == self.next else block.cut(self.next, block.end)

    def gap(self, cause: str) -> Refusal:
        return Refusal("gap", f"{cause}, but the server has {self.next}: send from {self.next}")

    def advance(self, block: Block, update: results.Update, now: float) -> bytes:
        """Take in what the engine made of `block`, and return the reply."""
        self.next = update.ack
        self._updated_at = now
        if self.status.origin is None:
            self._anchor(block)
        settled = self._settle(update.segments) if update.segments else ()
        reply = self.last = self._reply(update)
        if settled or update.notices:
            reply = kept = self._reply(update, settled, update.notices)
        else:
            kept = self._packer.pack(update)
        self.entries.append(Entry(update.ack, binary.encode(block), kept))
        # With a snapshot at each segment, a replay never has to arrive at the same one again.
        if settled or update.ack >= self._snapshot_due:
            self.save()
            metrics.DRIFT.labels(self.header.model).observe(self.engine.drift)
        return reply

    def recover(self, log: Sequence[Block], start: Start | None) -> None:
        """Replay the log after the snapshot, and make up for any writes that the store lost."""
        behind = start is not None and start.seen > self.status.segment_count
        if start and behind:
            self._adopt_numbering(start)
        unplayed = [block for block in log if block.end > self.next]
        for _, alike in groupby(unplayed, lambda block: block.times is None):
            seq, frames, times = binary.joined(list(alike))
            if seq != self.next:
                raise StateError(f"its frames from {self.next} to {seq} are missing")
            update = self.engine.push(frames, times)
            self.next = update.ack
            self._settle(update.segments)
            self.last = self._reply(update)
        if start and start.skip_to is not None and start.skip_to > self.next:
            self._skip_to(start.skip_to)
        elif behind or self.segments:
            self.save()

    def end(self) -> list[Segment]:
        """Settle what is open."""
        if self.status.ended:
            return []
        settled = self._settle(self.engine.end())
        self.status.ended, self.status.memo = True, b""
        self.snapshot, self.open_from, self._engine = b"", limits.COUNT, None
        return settled

    def summary(self, segments: list[Segment]) -> Summary:
        return Summary(
            session=self.header.session,
            segments=segments,
            frames=self.next,
            segment_count=self.status.segment_count,
            counts=self.status.counts,
            lost=self.status.lost,
        )

    def save(self) -> None:
        self.snapshot, self.snapshot_at = self.engine.to_bytes(), self.next
        self.open_from, self._snapshot_due = self.engine.open_from, self.next + self._interval

    def dump_status(self, deadline: float) -> bytes:
        self.status.next, self.status.last = self.next, self.last.decode()
        self.status.deadline, self.status.updated_at = deadline, self._updated_at
        self.status_changed = False
        return self.status.model_dump_json().encode()

    def _adopt_numbering(self, start: Start) -> None:
        held = {
            s.index: s for s in start.recent if self.status.segment_count <= s.index < start.seen
        }
        if start.seen_end is None:
            raise Refusal(
                "mismatch",
                f"the client holds {start.seen} segments and the store "
                f"{self.status.segment_count}: give seen_end, the end of the client's last one",
            )
        if any(segment.label not in self.header.actions for segment in held.values()):
            raise Refusal("mismatch", "a segment in `recent` has a label that this model lacks")
        self._count(held[index] for index in sorted(held))
        self.status.segment_count = start.seen
        self.engine.renumber(start.seen, start.seen_end)

    def _skip_to(self, frame: int) -> None:
        metrics.FRAMES_LOST.inc(frame - self.next)
        lost = self.status.lost
        first = lost.pop().start if len(lost) == MAX_LOST_SPANS else self.next
        lost.append(Span(start=first, end=frame))
        self._settle(self.engine.skip_to(frame))
        self.next, self.last = frame, self._reply(self.engine.last._replace(ack=frame))
        self.save()

    def _anchor(self, block: Block) -> None:
        """Tie the segments' clock to UTC, at the first frames."""
        skipped, began = block.seq / self.header.rate, self.header.started_at
        self.status.clock = skipped if block.times is None else float(block.times[0])
        first = self._updated_at if began is None else began + skipped
        self.status.origin, self.status_changed = first - self.status.clock, True

    def _origin_of(self, segment: Segment) -> float:
        status = self.status
        if segment.start_time > EPOCH_TIMES and self.header.started_at is None:
            return 0.0
        if status.origin is None or segment.start_time < status.clock - CLOCK_RESET_S:
            # The device's clock was reset, so only ours can say when this happened.
            ago = (self.next - segment.end) / self.header.rate
            status.origin = self._updated_at - ago - segment.end_time
        status.clock = segment.end_time
        return status.origin

    def _settle(self, found: Iterable[results.Segment]) -> list[Segment]:
        settled = [Segment(**segment._asdict()) for segment in found]
        self._count(settled)
        for segment in settled:
            metrics.SEGMENTS.labels(self.header.model, segment.label).inc()
        return settled

    def _count(self, segments: Iterable[Segment]) -> None:
        header = self.header
        for segment in segments:
            origin = self._origin_of(segment)
            dated = FeedSegment(
                **segment.model_dump(),
                session=header.session,
                model=header.model,
                version=header.version,
                tags=header.tags,
                started_at=utc(origin + segment.start_time),
                ended_at=utc(origin + segment.end_time),
            )
            self.segments.append(dated)
            self.status.segment_count = segment.index + 1
            self.status.counts[segment.label] = self.status.counts.get(segment.label, 0) + 1

    def _reply(
        self, update: results.Update, segments: Sequence[Segment] = (), notices: Sequence[str] = ()
    ) -> bytes:
        """`messages.Update`, written directly: building the model would cost as much as a push."""
        fields: dict[str, Any] = {
            "type": "update",
            "ack": update.ack,
            "label": update.label,
            "confidence": update.confidence,
            "posterior": update.posterior,
            "primitive": update.primitive,
            "stage": update.stage,
            "elapsed": update.elapsed,
            "progress": update.progress,
            "boundary": update.boundary,
            "segments": segments and [segment.model_dump() for segment in segments],
            "counts": self.status.counts,
            "notices": notices,
        }
        return orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY)


def logged(entry: Entry, channels: int) -> Block:
    """The frames of a log entry. Their size tells whether they carry times."""
    rows = entry.end - binary.SEQ.unpack_from(entry.frames)[0]
    timed = len(entry.frames) > binary.SEQ.size + rows * binary.row_bytes(channels, False)
    return binary.decode(entry.frames, channels, timed)
