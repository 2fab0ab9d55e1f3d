"""Remove sessions whose deadline has passed, settling their open segment first.

Every worker sweeps. The stamp lets only one of them, or a client that came back, have the session.
"""

import asyncio
import random
import time

from motionwire.errors import StateError
from motionwire_service import metrics
from motionwire_service.catalog import Catalog
from motionwire_service.logs import log, short
from motionwire_service.sessions import opening, records
from motionwire_service.sessions.committer import Fence, next_commit
from motionwire_service.stores.base import Store, StoreError, Wanted

SWEPT_AT_ONCE = 2000
LINGER_S = 1.0
"""A settled session stays this long, so that its watchers see it end."""


async def sweep(store: Store, catalog: Catalog) -> None:
    due = await store.due(time.time(), SWEPT_AT_ONCE)
    random.shuffle(due)  # so that workers do not all begin with the same one
    for session in due:
        await asyncio.sleep(0)  # SQLite answers without ever giving way
        stored = await store.read(session, Wanted(snapshot=True, log_from=0))
        try:
            found = records.parsed(stored) if stored else None
            if found and found.status.deadline > time.time():
                continue
            if found and not found.status.ended:
                await _settle(store, catalog, found)
                continue
        except StateError as error:
            log.warning("session expired unsettled", session=short(session), cause=str(error))
        if await store.remove(session):
            metrics.EXPIRED.inc()


async def _settle(store: Store, catalog: Catalog, found: records.Found) -> None:
    model = await catalog.version(found.header.version)
    state, _ = await asyncio.to_thread(opening.restore, found, model, ttl=LINGER_S)
    state.end()
    commit = next_commit(state, Fence(found.stored.stamp))
    commit.held = found.stored.stamp
    (outcome,) = await store.commit([commit])
    if isinstance(outcome, StoreError):
        raise outcome
