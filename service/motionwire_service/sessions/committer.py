"""Store what all of a worker's sessions have done, in one round trip at a time."""

import asyncio
import secrets
import time
from typing import Protocol

from motionwire_service import metrics
from motionwire_service.errors import Refusal
from motionwire_service.sessions import records
from motionwire_service.sessions.state import SessionState
from motionwire_service.stores.base import Commit, Conflict, Outcome, Store

# A round trip costs as much as several messages. So a worker with many sessions leaves this long
# between two, for each session and at most, and one with few does not wait at all.
GATHER_S = 23e-6
MAX_GATHER_S = 0.016
TIMER_RESOLUTION_S = 0.001


class Fence:
    """The stamps of one connection: an epoch that grows with each takeover, and a revision.

    The random part tells apart two owners that a store which lost writes gave the same epoch.
    """

    def __init__(self, found: str | None = None, client: str | None = None) -> None:
        self._epoch = 1 + _epoch(found) if found else 1
        self._client = client
        self._name = f"{self._epoch}:{client or ''}:{secrets.token_hex(6)}:"
        self._revision = 0
        self.stamp = self._name + "0"

    def commit(self, session: str) -> Commit:
        held, self._revision = self.stamp, self._revision + 1
        self.stamp = f"{self._name}{self._revision}"
        return Commit(session, held, self.stamp)

    def refusal(self, conflict: Conflict) -> Refusal:
        stored = conflict.stamp
        if stored is None and self._client:
            return Refusal("store_unavailable", "the store does not have the session: resume it")
        if stored is None:
            return records.unknown()
        if stored.startswith(self._name) or _epoch(stored) < self._epoch:
            metrics.LOST_WRITES.inc()
            return Refusal(
                "store_unavailable", "the store lost its last writes: resume the session"
            )
        return self.displaced(stored)

    def displaced(self, stamp: str) -> Refusal:
        """A server that stalled can wake and act on a resume that our own client had given up."""
        if self._client and stamp.split(":")[1:2] == [self._client]:
            return Refusal("busy", "another connection of this client took the session: resume it")
        return superseded()


def _epoch(stamp: str) -> int:
    epoch = stamp.partition(":")[0]
    return int(epoch) if epoch.isdecimal() else 0


def superseded() -> Refusal:
    return Refusal("superseded", "a newer connection has taken over this session")


def next_commit(state: SessionState, fence: Fence) -> Commit:
    """Stamp what a session has done since its last commit, and count it in the metrics."""
    commit = state.fill_commit(fence.commit(state.header.session), time.time())
    if commit.checkpoint:
        tally, model = state.take_tally(), metrics.model_label(state.header.model)
        for label in tally.labels:
            metrics.SEGMENTS.labels(model, label).inc()
        for drift in tally.drifts:
            metrics.DRIFT.labels(model).observe(drift)
        if tally.frames_lost:
            metrics.FRAMES_LOST.inc(tally.frames_lost)
        if tally.store_was_behind:
            metrics.LOST_WRITES.inc()
    return commit


class Writer(Protocol):
    def take_commit(self) -> Commit: ...

    def committed(self, outcome: Outcome | Exception) -> None: ...


class Committer:
    def __init__(self, store: Store) -> None:
        self.sessions = 0
        self._store = store
        self._waiting: list[Writer] = []
        self._wanted = asyncio.Event()

    def schedule(self, writer: Writer) -> None:
        if not self._waiting:
            self._wanted.set()
        self._waiting.append(writer)

    async def run(self) -> None:
        began = 0.0
        while True:
            await self._wanted.wait()
            pause = began + min(GATHER_S * self.sessions, MAX_GATHER_S) - time.perf_counter()
            if self.sessions != 1:
                await asyncio.sleep(pause if pause > TIMER_RESOLUTION_S else 0)
            self._wanted.clear()
            began = time.perf_counter()
            await self._commit()
            metrics.COMMIT.observe(time.perf_counter() - began)

    async def _commit(self) -> None:
        writers, self._waiting = self._waiting, []
        outcomes: list[Outcome] | list[Exception]
        try:
            outcomes = await self._store.commit([writer.take_commit() for writer in writers])
        except Exception as error:
            outcomes = [error] * len(writers)
        for writer, outcome in zip(writers, outcomes, strict=True):
            writer.committed(outcome)
