"""Remove sessions whose deadline has passed, settling their open segment first.

Every worker sweeps. The stamp lets only one of them, or a client that came back, have the session.
"""

import asyncio
import random
import time

from motionwire.errors import StateError
from motionwire_service import errors, metrics
from motionwire_service.catalog import Catalog
from motionwire_service.errors import Refusal
from motionwire_service.logs import log, short
from motionwire_service.sessions import records
from motionwire_service.sessions.committer import Fence, next_commit
from motionwire_service.sessions.recovery import Recovery
from motionwire_service.sessions.signing import Signer
from motionwire_service.stores.base import Acknowledged, Store, StoreError, Wanted

SWEPT_AT_ONCE = 2000
LINGER_S = 1.0
"""A settled session stays this long, so that its watchers see it end."""


class Sweeper:
    def __init__(self, store: Store, catalog: Catalog, signer: Signer) -> None:
        self._store, self._catalog, self._recovery = store, catalog, Recovery(signer, LINGER_S)

    async def sweep(self) -> None:
        store, now = self._store, time.time()
        due = await store.due(now, SWEPT_AT_ONCE)
        if (await store.audit()).in_doubt:
            return
        random.shuffle(due)  # so that workers do not all begin with the same one
        postponed = len(due) == SWEPT_AT_ONCE
        for session in due:
            await asyncio.sleep(0)  # SQLite answers without ever giving way
            try:
                await self._expire(session)
            except StoreError as error:
                errors.report(error)
                postponed = True
                await store.audit()  # which fails too, unless the trouble is this session's own
        if not postponed:  # or a session that is overdue could still need its model
            await store.drop_kept(now)

    async def _expire(self, session: str) -> None:
        unsettled, leaves_gap, had_frames = None, False, True
        try:
            stored = await self._store.read(session, Wanted(snapshot=True, log_from=0))
            acknowledged = await self._store.acknowledged(session)
            had_frames = bool(acknowledged.frames or (stored and stored.log))
            found = stored and await records.parsed(self._store, stored)
            if found and found.status.deadline > time.time():
                return
            if found and not found.status.ended:
                _check_whole(found, acknowledged)
                if found.status.claimed <= found.status.segment_count or not found.stored.log:
                    await self._settle(found)
                    return
                # A client's word is no gap: a real loss of segments was told when it was found.
                unsettled = "its client may hold segments that the store lacks"
        except StoreError:
            raise
        except Refusal:
            return  # it is for a server of a newer release
        except Exception as error:
            unsettled = str(error) if isinstance(error, StateError) else repr(error)
            leaves_gap = had_frames
        if await self._store.remove(session, leaves_gap=leaves_gap):
            metrics.EXPIRED.inc()
            if unsettled:
                metrics.UNSETTLED.inc()
                log.warning("session expired unsettled", session=short(session), cause=unsettled)

    async def _settle(self, found: records.Found) -> None:
        model = await self._catalog.version(found.header.version)
        state, _ = await asyncio.to_thread(self._recovery.restore, found, model)
        state.end()
        commit = next_commit(state, Fence(found.stored.stamp))
        commit.held = found.stored.stamp
        (outcome,) = await self._store.commit([commit])
        if isinstance(outcome, StoreError):
            raise outcome


def _check_whole(found: records.Found, acknowledged: Acknowledged) -> None:
    """From all its frames, a session settles what its client holds, or would have been sent. From
    fewer, it could settle a shorter segment under the same index."""
    _, status, stored = found
    if max([status.next, *(entry.end for entry in stored.log)]) < acknowledged.frames:
        raise StateError("the store lost its last frames")
    if stored.log and status.checkpointed_at < acknowledged.unknown_before:
        raise StateError("the store may have lost its last frames")
