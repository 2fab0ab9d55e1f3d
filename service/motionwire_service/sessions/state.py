"""One session's state: frames go in, and replies and commits for the store come out.

It has no I/O, clock, metrics or random draws, so the same calls always give the same bytes. Others
read its public fields, and only its own methods change them.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TYPE_CHECKING

from motionwire.errors import DataError, StateError
from motionwire.signals.recording import Recording
from motionwire.signals.timing import EPOCH_TIMES
from motionwire.stream import results, snapshot
from motionwire_client.protocol import binary, limits
from motionwire_client.protocol.binary import Block
from motionwire_client.protocol.messages import Classified, Segment, Set, Span, Start, Summary
from motionwire_client.protocol.rest import FeedSegment
from motionwire_service.errors import Refusal
from motionwire_service.sessions.claims import Claim
from motionwire_service.sessions.packed_updates import UpdatePacker, as_json
from motionwire_service.sessions.records import Header, Status, utc
from motionwire_service.sessions.signing import Signer
from motionwire_service.sessions.verdict_queue import VerdictQueue
from motionwire_service.stores.base import Checkpoint, Commit, Entry

if TYPE_CHECKING:
    from motionwire.signals.channels import Schema
    from motionwire.stream.session import Session

# A resume replays at most this much, and a snapshot costs as much as a few messages.
SNAPSHOT_EVERY_S = 20.0
SNAPSHOT_EVERY_BYTES = 2**20
CLOCK_RESET_S = 1.0
MAX_LOST_SPANS = 100
EMPTY_TTL_S = 60.0
"""How long a session that never got a frame is kept."""
WATCHED_S = 2.0
"""Signal kept in the log behind a snapshot, for watchers that have not read it yet."""


@dataclass
class Tally:
    """What the metrics count. It only grows when a checkpoint is due."""

    labels: list[str] = field(default_factory=list)
    """Of the segments that became final."""
    drifts: list[float] = field(default_factory=list)
    frames_lost: int = 0
    store_was_behind: bool = False


class SessionState:
    """A reply may be sent only once the next `fill_commit` is stored."""

    def __init__(
        self,
        header: Header,
        status: Status,
        recogniser: "Session | None",
        signer: Signer,
        *,
        ttl: float,
        stagger: float = 1.0,
    ) -> None:
        """An ended session has no recogniser. `stagger` scales the wait for the first snapshot."""
        self.header, self.status = header, status
        self.next = recogniser.next if recogniser else status.next
        self.last = as_json(recogniser.last, status.counts) if recogniser else status.last.encode()
        """The last update again, with no segments."""
        self.unstored_segments: list[FeedSegment] = []
        self._recogniser, self._packer, self._ttl = recogniser, UpdatePacker(header), ttl
        self._signer = signer
        self._claim: Claim | None = None
        """While segments that the client holds are being found again."""
        self._restarted_at: int | None = None
        self._entries: list[Entry] = []
        self._verdicts: dict[int, bytes] = {}
        self._queue: VerdictQueue | None = None
        self._tally = Tally()
        self._last_notices: list[str] = []
        self._updated_at = status.updated_at
        self._checkpoint_due = self._memo_due = False
        self._snapshot: bytes | None = None
        self._snapshot_at = self.next
        # As of the snapshot, no later segment starts before this frame.
        self._open_from = recogniser.open_from if recogniser else limits.COUNT
        row_bytes = binary.row_bytes(len(header.channels), timed=True)
        self._interval = min(SNAPSHOT_EVERY_S * header.rate, SNAPSHOT_EVERY_BYTES / row_bytes)
        self._snapshot_due = self.next + self._interval * stagger

    @property
    def _running(self) -> "Session":
        assert self._recogniser, "an ended session has no recogniser"
        return self._recogniser

    @property
    def model_schema(self) -> "Schema":
        return self._running.model_schema

    @property
    def _last_set(self) -> Set | None:
        return self.status.sets[-1] if self.status.sets else None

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

    def recognise(self, block: Block) -> results.Update:
        """Run unheld frames, for `record` to take in. It touches only the recogniser, so a long
        message can go through it in pieces on a thread."""
        return self._running.push(block.frames, block.times)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If a piece of a message is refused, undo what `recognise` made of those before it."""
        before = self._running.to_bytes()
        try:
            yield
        except DataError:
            self._running.restore(snapshot.unpack(before))
            raise

    def record(self, block: Block, update: results.Update, now: float) -> bytes:
        """Take in what `recognise` made of `block`, and return the reply."""
        self.next = update.ack
        self._updated_at = now
        if self.status.origin is None:
            self._anchor(block)
        settled = self._settle(update.segments) if update.segments else ()
        reply = self.last = as_json(update, self.status.counts)
        if settled or update.notices:
            signatures = [self.sign(segment) for segment in settled]
            reply = kept = as_json(update, self.status.counts, settled, update.notices, signatures)
        else:
            kept = self._packer.pack(update)
        self._entries.append(Entry(update.ack, binary.encode(block), kept))
        if self._queue:
            self._queue.add_frames(block)
        # With a snapshot at each segment, a replay never has to arrive at the same one again.
        if update.segments or update.ack >= self._snapshot_due:
            self._take_snapshot()
            self._tally.drifts.append(self._running.drift)
        return reply

    def recover(self, log: Sequence[Block], start: Start | None) -> None:
        """Replay the log after the snapshot, and make up for any writes that the store lost."""
        unplayed = [block for block in log if block.end > self.next]
        reached = unplayed[-1].end if unplayed else self.next
        skip_to = max(reached, start.skip_to or 0) if start else reached
        behind = start is not None and self._take_back(start, frames_follow=skip_to == reached)
        # Message by message, since times that passed in pieces could be refused when joined.
        for seq, frames, times in unplayed:
            if seq != self.next:
                raise StateError(f"its frames from {self.next} to {seq} are missing")
            update = self._running.push(frames, times)
            self.next = update.ack
            self._settle(update.segments)
        if unplayed:
            self.last = as_json(self._running.last, self.status.counts)
        if skip_to > self.next:
            self._skip(Span(start=self.next, end=skip_to))
        elif behind or self.unstored_segments:
            self._take_snapshot()

    def restart(self, settled: int, reached: int, start: Start) -> None:
        """In place of `recover`, with a new recogniser. What it knew of the frames between the last
        segment and the last stored frame is lost."""
        self._number_from(self.status.segment_count, settled, self._last_set)
        self._take_back(start, frames_follow=False)
        self._restarted_at = max(reached, start.skip_to or 0)
        self._skip(Span(start=settled, end=self._restarted_at))

    def sign(self, segment: Segment) -> str:
        return self._signer.segment(self.header, segment)

    def end(self) -> list[Segment]:
        """Settle what is open."""
        if self.status.ended:
            return []
        settled = self._settle(self._running.end())
        self._last_notices = self._running.take_notices()
        self.status.ended, self.status.memo = True, b""
        self._snapshot, self._open_from, self._recogniser = b"", limits.COUNT, None
        self._checkpoint_due = True
        return settled

    def summary(self, segments: list[Segment]) -> Summary:
        return Summary(
            session=self.header.session,
            segments=segments,
            frames=self.next,
            segment_count=self.status.segment_count,
            counts=self.status.counts,
            lost=self.status.lost,
            notices=self._last_notices,
            sets=self.status.sets,
        )

    def queue_verdicts(self, log: Iterable[Block], segments: Iterable[Segment]) -> None:
        """Have those of `segments` that lack a verdict wait for one, and all that follow."""
        waiting = (segment for segment in segments if segment.index >= self.status.judged)
        self._queue = VerdictQueue(self.header, log, waiting)

    @property
    def verdicts_owed(self) -> int:
        return len(self._queue.waiting) if self._queue else 0

    @property
    def verdict_due(self) -> bool:
        """A segment that the client gave back can be ahead of the frames that it sends again."""
        if not (self._queue and self._queue.waiting):
            return False
        return self._queue.waiting[0].end <= self.next or self.status.ended

    def next_clip(self) -> tuple[int, Recording]:
        """The index and frames of the segment whose verdict is due."""
        assert self._queue
        segment = self._queue.waiting[0]
        return segment.index, self._queue.clip(segment)

    def add_verdict(self, verdict: Classified) -> bytes:
        """Take in the verdict on `next_clip`, and return it as a reply."""
        assert self._queue
        self._queue.drop_first()
        self.status.judged, self._checkpoint_due = verdict.segment + 1, True
        reply = self._verdicts[verdict.segment] = verdict.model_dump_json().encode()
        return reply

    def set_memo(self, memo: bytes) -> None:
        self.status.memo, self._checkpoint_due, self._memo_due = memo, True, True

    def touch(self) -> None:
        """Have the next commit carry a checkpoint, which puts off the session's expiry."""
        self._checkpoint_due = True

    def fill_commit(self, commit: Commit, now: float) -> Commit:
        """Hand over what is new: a log entry for each message, and a checkpoint if one is due."""
        commit.entries, self._entries = self._entries, []
        if self._checkpoint_due:
            commit.verdicts, self._verdicts = self._verdicts, {}
            segments, self.unstored_segments = self.unstored_segments, []
            commit.segments = {each.index: each.model_dump_json().encode() for each in segments}
            commit.checkpoint = self.take_checkpoint(now)
            commit.only_copy, self._memo_due = self._memo_due, False  # a phone keeps none
        return commit

    def take_checkpoint(self, now: float) -> Checkpoint:
        status = self.status
        self._checkpoint_due, status.checkpointed_at = False, now
        status.next, status.last = self.next, self.last.decode()
        status.deadline = now + (self._ttl if self.next else min(self._ttl, EMPTY_TTL_S))
        status.updated_at = self._updated_at
        taken, self._snapshot = self._snapshot, None
        dumped = status.model_dump_json().encode()
        checkpoint = Checkpoint(dumped, taken, self._keep_from(), status.deadline)
        if self._restarted_at is None:
            return checkpoint
        keep_from, self._restarted_at = self._restarted_at, None
        return checkpoint._replace(
            keep_from=keep_from, header=self.header.model_dump_json().encode()
        )

    def take_tally(self) -> Tally:
        tally, self._tally = self._tally, Tally()
        return tally

    def _keep_from(self) -> int:
        watched = self.next - round(WATCHED_S * self.header.rate)
        first = limits.COUNT if self.status.ended else min(self._snapshot_at, watched)
        if self._queue:
            first = min(first, self._queue.trim(self._open_from, self.next))
        return max(0, first)

    def _take_snapshot(self) -> None:
        self._snapshot, self._snapshot_at = self._running.to_bytes(), self.next
        self._open_from, self._snapshot_due = self._running.open_from, self.next + self._interval
        self._checkpoint_due = True

    def _take_back(self, start: Start, *, frames_follow: bool) -> bool:
        """Whether the client holds segments that the store lacks."""
        if start.seen <= self.status.segment_count:
            return False
        claim = Claim(start, self.status.segment_count, self.sign)
        self._tally.store_was_behind, self.status.claimed = True, claim.count
        if frames_follow and not claim.all_signed:
            self._claim = claim
        else:
            self._count(claim.signed)
            self._number_from(claim.count, claim.end, claim.last_set or self._last_set)
        return True

    def _number_from(self, index: int, frame: int, last: Set | None = None) -> None:
        self.status.segment_count = index
        self._running.renumber(index, frame, results.Set(**dict(last)) if last else None)

    def _skip(self, span: Span) -> None:
        if span.start < span.end:
            self._tally.frames_lost += span.end - span.start
            lost = self.status.lost
            first = lost.pop().start if len(lost) == MAX_LOST_SPANS else span.start
            lost.append(Span(start=first, end=span.end))
        self._settle(self._running.skip_to(span.end))
        self.next = span.end
        self.last = as_json(self._running.last._replace(ack=span.end), self.status.counts)
        self._take_snapshot()

    def _anchor(self, block: Block) -> None:
        """Tie the segments' clock to UTC, at the first frames."""
        skipped, began = block.seq / self.header.rate, self.header.started_at
        self.status.clock = skipped if block.times is None else float(block.times[0])
        first = self._updated_at if began is None else began + skipped
        self.status.origin, self._checkpoint_due = first - self.status.clock, True

    def _origin_of(self, segment: Segment) -> float:
        status = self.status
        if segment.start_time > EPOCH_TIMES and self.header.started_at is None:
            return 0.0
        if status.origin is None and self.header.started_at is not None:
            # It was given back to a store that lost even the first frames.
            ended = self.header.started_at + segment.end / self.header.rate
            status.origin = ended - segment.end_time
        elif status.origin is None or segment.start_time < status.clock - CLOCK_RESET_S:
            # The device's clock was reset, so only ours can say when this happened.
            ago = (self.next - segment.end) / self.header.rate
            status.origin = self._updated_at - ago - segment.end_time
        status.clock = segment.end_time
        return status.origin

    def _settle(self, found: Iterable[results.Segment]) -> list[Segment]:
        """Take in final segments, and return those that are new to the client."""
        settled = [Segment.of(segment) for segment in found]
        claim = self._claim
        if claim:
            settled = self._count_against(claim, settled)
        else:
            self._count(settled)
        if self._queue:
            self._queue.add_segments(settled)
        new = [segment for segment in settled if not claim or segment.index >= claim.count]
        self._tally.labels += [segment.label for segment in new]
        return new

    def _count_against(self, claim: Claim, found: list[Segment]) -> list[Segment]:
        """From the first that is not what the client holds, go on after its last one instead."""
        agreed = list(takewhile(claim.agrees, found))
        self._count(agreed)
        later = [segment for segment in found[len(agreed) :] if segment.start >= claim.end]
        first = max(claim.count, self.status.segment_count)
        later = [each.model_copy(update={"index": at}) for at, each in enumerate(later, first)]
        self._count(later)
        if len(agreed) < len(found):
            self._number_from(first + len(later), claim.end)
        if self.status.segment_count >= claim.count:
            self._claim = None
        return agreed + later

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
            self.unstored_segments.append(dated)
            self.status.count(segment)
