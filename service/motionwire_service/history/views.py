"""Read sessions from the store, without disturbing whoever streams to them."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter

from motionwire.errors import StateError
from motionwire_client.protocol.rest import SessionDetail, SessionInfo, Sessions
from motionwire_service.errors import Refusal
from motionwire_service.sessions import records
from motionwire_service.sessions.packed_updates import UpdatePacker
from motionwire_service.sessions.records import Found
from motionwire_service.stores.base import Store, Wanted


def info(found: Found) -> SessionInfo:
    header, status, stored = found
    kept = (
        UpdatePacker(header).unpack(each, status) for each in (status.last.encode(), stored.latest)
    )
    last = max(filter(None, kept), key=attrgetter("ack"), default=None)
    return SessionInfo(
        **header.model_dump(exclude={"created_at"}),
        **status.model_dump(include={"ended", "segment_count", "counts", "lost"}),
        created_at=records.utc(header.created_at),
        updated_at=records.utc(status.updated_at),
        expires_at=records.utc(status.deadline),
        next=last.ack if last else status.next,
        label=last.label if last else None,
    )


async def detail(store: Store, session: str, owner: str, seen: int) -> SessionDetail:
    found = await records.read(
        store, session, owner, Wanted(segments_from=seen, verdicts_from=seen)
    )
    return SessionDetail(
        **dict(info(found)),
        segments=records.segments(found.stored),
        verdicts=records.verdicts(found.stored),
        sets=found.status.sets,
    )


async def listing(
    store: Store, owner: str, tags: Sequence[str], after: str | None, limit: int
) -> Sessions:
    """Sessions with all of `tags`. The store finds those with the first, and we check the rest."""
    labels = [re.sub("[:=]", ":", tag, count=1) for tag in tags] or [""]
    page: list[SessionInfo] = []
    while True:
        ranks = await store.find(owner, labels[0], after, limit + 1)
        for rank in ranks:
            found = None
            with suppress(StateError, Refusal):  # one that cannot be read does not hide the rest
                found = await records.load(store, rank.partition("-")[2], Wanted())
            if found and set(labels) <= set(found.header.labels):
                if len(page) == limit:
                    return Sessions(sessions=page, cursor=after)
                page.append(info(found))
            after = rank
            await asyncio.sleep(0)  # SQLite answers without ever giving way
        if len(ranks) <= limit:
            return Sessions(sessions=page, cursor=None)
