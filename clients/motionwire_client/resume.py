"""What a client must remember to resume a session. No I/O: messages go in, and messages come out.

Frames are kept until they are acknowledged and for a while after, since a store that fails over can
lose its last writes.
"""

import secrets
import time
from collections import deque
from typing import NamedTuple

from numpy.typing import ArrayLike

from motionwire_client.errors import ProtocolError
from motionwire_client.protocol import binary, limits
from motionwire_client.protocol.messages import (
    Classified,
    End,
    Error,
    Ready,
    Segment,
    Start,
    Summary,
    Update,
)

KEEP_S = 30.0
KEEP_BYTES = 16 * 2**20
"""Of acknowledged frames. As many again may wait for their acknowledgement."""
IN_FLIGHT = 64

Event = Update | Classified | Summary


class Piece(NamedTuple):
    """One binary message."""

    seq: int
    end: int
    message: bytes


class Ledger:
    def __init__(self, start: Start) -> None:
        self.segments: list[Segment] = []
        self.verdicts: list[Classified] = []
        self.sent = self.acked = 0
        """Frames that the caller has given, and that the server has stored."""
        self.ending = False
        self._start = start.model_copy(update={"client": secrets.token_hex(6)})
        self._opened = self._end_sent = False
        self._unsent: deque[Piece] = deque()
        self._in_flight: deque[Piece] = deque()
        self._kept: deque[tuple[float, Piece]] = deque()
        self._unacked_bytes = self._kept_bytes = 0
        self._carried: list[Segment] = []
        self._notices: list[str] = []
        self._signatures: deque[str] = deque(maxlen=limits.RECENT_SEGMENTS)
        self._ticket: str | None = None

    @property
    def full(self) -> bool:
        return self._unacked_bytes >= KEEP_BYTES

    @property
    def answered(self) -> bool:
        """Whether every frame that the caller gave has its update."""
        return not (self._unsent or self._in_flight)

    def add(self, frames: binary.Rows, times: ArrayLike | None) -> None:
        if self.ending:
            raise ProtocolError("the session has ended, and takes no more frames")
        if (times is not None) != self._start.timed:
            raise ProtocolError(
                "give times if, and only if, the session was opened with timed=True"
            )
        channels = len(self._start.channels)
        block = binary.block_of(self.sent, frames, times, channels)
        room = (limits.MESSAGE_BYTES - binary.SEQ.size) // binary.row_bytes(channels, True)
        step = min(room, limits.FRAMES_PER_MESSAGE)
        for seq in range(block.seq, max(block.end, block.seq + 1), step):
            part = block.cut(seq, seq + step)
            self._unsent.append(Piece(seq, part.end, binary.encode(part)))
            self._unacked_bytes += len(self._unsent[-1].message)
        self.sent = block.end

    def start(self, token: str | None) -> str:
        """The first message of a connection."""
        fields: dict[str, object] = {"token": token, "ticket": self._ticket}
        if self.segments:
            recent = self.segments[-limits.RECENT_SEGMENTS :]
            fields |= {"seen": recent[-1].index + 1, "seen_end": recent[-1].end, "recent": recent}
        if self._signatures:
            fields["signatures"] = list(self._signatures)
        if self.verdicts:
            fields["seen_verdicts"] = self.verdicts[-1].segment + 1
        if self._opened:
            fields["skip_to"] = next((piece.seq for piece in self._pieces()), self.sent)
        # A server of an earlier release gives no signatures, and would refuse the field.
        unused = None if self._signatures else {"signatures"}
        start = self._start.model_copy(update=fields)
        return start.model_dump_json(exclude=unused, exclude_none=True)

    def on_ready(self, ready: Ready) -> None:
        """Line up all that the server lacks, to be sent again."""
        if not self._opened:
            self._start = self._start.model_copy(update={"session": ready.session})
            self._opened, self.sent, self.acked = True, ready.next, ready.next
        if ready.next > self.sent:
            raise ProtocolError("another client has sent frames to this session")
        self.segments += ready.segments
        self._carried += ready.segments
        self._signatures += ready.signatures
        self._ticket = ready.ticket
        if ready.lost:
            self._notices.append(f"the store lost frames {ready.lost.start} to {ready.lost.end}")
        # One that is stored but got no reply goes again too, since the caller may wait for that.
        while self._in_flight:
            self._unsent.appendleft(self._in_flight.pop())
        while self._kept and self._kept[-1][1].end > ready.next:
            piece = self._kept.pop()[1]
            self._unsent.appendleft(piece)
            self._kept_bytes -= len(piece.message)
            self._unacked_bytes += len(piece.message)
        self._end_sent = False

    def outgoing(self) -> bytes | str | None:
        """The next message to send, if one may be sent now."""
        if self._unsent and len(self._in_flight) < IN_FLIGHT:
            self._in_flight.append(self._unsent.popleft())
            return self._in_flight[-1].message
        if self.ending and not (self._unsent or self._end_sent):
            self._end_sent = True
            return End(next=self.sent).model_dump_json()
        return None

    def on_event(self, event: Event) -> Event | None:
        """The event as the caller should see it, or None if it would only repeat the past."""
        if isinstance(event, Classified):
            self.verdicts.append(event)
            return event
        self.segments += event.segments
        event.segments[:0], self._carried = self._carried, []
        event.notices[:0], self._notices = self._notices, []
        if isinstance(event, Summary):
            return event
        self._signatures += event.signatures
        self._keep(self._in_flight.popleft())
        if event.ack < self.acked:
            self._carried, self._notices = event.segments, event.notices
            return None
        self.acked = event.ack
        return event

    def on_error(self, error: Error) -> bool:
        """Whether to connect again."""
        self.segments += error.segments
        return error.retry

    def _pieces(self) -> list[Piece]:
        return [*(piece for _, piece in self._kept), *self._in_flight, *self._unsent]

    def _keep(self, piece: Piece) -> None:
        now = time.monotonic()
        self._kept.append((now, piece))
        self._kept_bytes += len(piece.message)
        self._unacked_bytes -= len(piece.message)
        while self._kept and (self._kept[0][0] < now - KEEP_S or self._kept_bytes > KEEP_BYTES):
            self._kept_bytes -= len(self._kept.popleft()[1].message)
