"""A session in the hands of one connection. No reply leaves before what it reports is stored."""

import asyncio
import time
from collections.abc import Callable

from motionwire.signals.timing import model_frames
from motionwire.stream.results import Update
from motionwire_client.protocol.binary import Block
from motionwire_client.protocol.messages import Error, Reply
from motionwire_service import errors, metrics
from motionwire_service.sessions import pushing
from motionwire_service.sessions.committer import Committer, Fence, next_commit
from motionwire_service.sessions.state import SessionState
from motionwire_service.sessions.verdicts import VerdictWorker
from motionwire_service.stores.base import Commit, Conflict, Outcome

# A client that sends faster than this much a commit waits its turn, so it cannot delay the others.
MAX_WORK = 300
MAX_REPLIES = 32


class Connection:
    """Call `feed`, `end` and `refuse` one at a time, and read `replies` meanwhile."""

    def __init__(
        self,
        state: SessionState,
        fence: Fence,
        committer: Committer,
        *,
        model_rate: float,
        verdicts: VerdictWorker | None,
        seen_verdicts: int,
    ) -> None:
        self.state, self.fence = state, fence
        self.error: Error | None = None
        """What ended the connection, unless a summary did."""
        self.closing = False
        """Whether the last reply is decided."""
        self.deliver: Callable[[bytes], bool] | None = None
        """Is offered each reply that none waits before. One that it takes skips `replies`."""
        self._committer, self._rate, self._model_rate = committer, state.header.rate, model_rate
        self._verdicts, self._seen_verdicts = verdicts, seen_verdicts
        self._unstored: list[bytes] = []
        self._storing: list[bytes] | None = None
        self._stored: list[bytes] = []
        self._scheduled = self._failed = self._replicate = False
        self._owed, self._work = 0, 0.0
        self._unstored_since = self._storing_since = 0.0
        self._changed = asyncio.Event()

    async def feed(self, block: Block, memo: bytes | None = None) -> None:
        """Recognise frames; their update follows in `replies`. `memo` is stored with them."""
        while self._full() and not self.closing:
            await self._change()
        if self.closing:
            return
        now = time.time()
        if (new := self.state.unheld(block)) is None:
            self._send(self.state.last, now)
        elif not self.feed_at_once(new):
            cost = self._cost(new)
            update = await pushing.in_turns(self.state, new, cost)
            if self.closing:
                return
            self._record(new, update, cost, now)
        if memo is not None:
            self.state.set_memo(memo)

    def feed_at_once(self, block: Block) -> bool:
        """`feed`, for a few frames that are all new, if there is room. False if it did nothing."""
        cost, now = self._cost(block), time.time()
        if cost > pushing.INLINE or self.closing or self._full():
            return False
        if self.state.unheld(block) is not block:
            return False
        self._record(block, self.state.recognise(block), cost, now)
        return True

    async def end(self, sent: int | None = None) -> None:
        """Settle what is open. The summary is the last of the `replies`."""
        if self.closing:
            return
        if sent is not None and sent != self.state.next:
            raise self.state.gap(f"the client has sent {sent} frames")
        settled = self.state.end()
        self.touch()
        self.classify_waiting()
        while self._verdicts and self._verdicts.busy and not self.closing:
            await self._change()
        self.replicate()
        self._finish(self.state.summary(settled))

    async def refuse(self, error: Error) -> None:
        """Answer one message with an error. The session goes on, unless it is one to retry."""
        if error.retry:
            self.stop(error)
        while self._full() and not self.closing:
            await self._change()
        if not self.closing:
            goes_on = error.model_copy(update={"fatal": False, "next": self.state.next})
            self._send(goes_on.model_dump_json().encode(), time.time())

    def stop(self, error: Error) -> None:
        """End the connection with an error, after the replies that are owed."""
        if not self.closing:
            self.error = error
            self._finish(error)

    def fail(self, error: Error) -> None:
        """End the connection now. What is not stored yet gets no reply."""
        if not self._failed:
            self.error, self.closing, self._failed = error, True, True
            self._stored.append(error.model_dump_json().encode())
            self._changed.set()

    async def replies(self) -> list[bytes]:
        """Wait for JSON messages, in order. None are left when the list is empty."""
        while not self._stored and not (self.closing and self._idle()):
            await self._change()
        replies, self._stored = self._stored, []
        if self._owed >= MAX_REPLIES:
            self._changed.set()
        self._owed -= len(replies)
        return replies

    def touch(self) -> None:
        """Store a checkpoint, which puts off the session's expiry."""
        self.state.touch()
        self._schedule(time.time())

    def replicate(self) -> None:
        """Store a checkpoint, and fail unless the store's replicas then have all so far."""
        self._replicate = True
        self.touch()

    async def flush(self) -> None:
        """Wait until all is stored, or the connection has failed."""
        while not self._idle():
            await self._change()

    async def close(self) -> None:
        if self._verdicts:
            self._verdicts.cancel()
        if not self.closing:
            self.closing = True
            self.touch()
        await self.flush()

    def classify_waiting(self) -> None:
        if self._verdicts:
            self._verdicts.wake(self)

    def classified(self, index: int, reply: bytes) -> None:
        if index >= self._seen_verdicts:
            self._send(reply, time.time())
        self.touch()

    def notify(self) -> None:
        """Have whatever waits on this connection look again."""
        self._changed.set()

    def take_commit(self) -> Commit:
        self._storing, self._unstored, self._scheduled = self._unstored, [], False
        self._storing_since = self._unstored_since
        if self._work >= MAX_WORK:
            self._changed.set()
        self._work = 0.0
        if self._failed:
            # These writes follow some that may be lost, so they must not be stored.
            return Commit(self.state.header.session, "failed", "failed")
        commit = next_commit(self.state, self.fence)
        commit.replicated, self._replicate = self._replicate, False
        return commit

    def committed(self, outcome: Outcome | Exception) -> None:
        replies, self._storing = self._storing, None
        if self._failed:
            return
        if outcome is not None:
            cause = self.fence.refusal(outcome) if isinstance(outcome, Conflict) else outcome
            self.fail(errors.describe(cause))
        elif replies:
            metrics.LATENCY.observe(time.time() - self._storing_since)
            if len(replies) == 1 and not self._stored and self.deliver and self.deliver(replies[0]):
                self._owed -= 1
                if not (self.closing or self._owed):
                    return  # nothing waits for this, and waking the writer would cost the gain
            else:
                self._stored += replies
        self._changed.set()

    def _cost(self, block: Block) -> float:
        return model_frames(len(block.frames), block.times, self._rate, self._model_rate)

    def _record(self, block: Block, update: Update, cost: float, now: float) -> None:
        self._work += cost
        self._send(self.state.record(block, update, now), now)
        if self._verdicts:
            self._verdicts.wake(self)

    def _full(self) -> bool:
        if self._verdicts and self._verdicts.behind:
            return True
        return self._owed >= MAX_REPLIES or (self._work >= MAX_WORK and self._scheduled)

    def _idle(self) -> bool:
        return self._failed or not (self._scheduled or self._storing is not None)

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def _send(self, reply: bytes, since: float) -> None:
        self._unstored.append(reply)
        self._owed += 1
        self._schedule(since)

    def _finish(self, last: Reply) -> None:
        if not self.closing:
            self.closing = True
            self._send(last.model_dump_json().encode(), time.time())
            self.touch()
            self._changed.set()

    def _schedule(self, since: float) -> None:
        if not (self._scheduled or self._failed):
            self._scheduled, self._unstored_since = True, since
            self._committer.schedule(self)
