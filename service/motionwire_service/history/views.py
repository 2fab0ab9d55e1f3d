"""Read sessions from the store, without disturbing whoever streams to them."""

import asyncio
import re
from collections.abc import Sequence
from operator import attrgetter

from motionwire_client.protocol.messages import Classified, Segment
from motionwire_client.protocol.rest import SessionDetail, SessionInfo, Sessions
from motionwire_service.sessions import records
from motionwire_service.sessions.packed_updates import UpdatePacker
from motionwire_service.sessions.records import Found
from motionwire_service.stores.base import Store, Wanted


def info(found: Found) -> SessionInfo:
    header, status, stored = found
    kept = (each for each in (status.last.encode(), stored.latest) if each)
    last = max((UpdatePacker(header).unpack(each, status) for each in kept), key=attrgetter("ack"))
    return SessionInfo(
        **header.model_dump(exclude={"created_at"}),
        **status.model_dump(include={"ended", "segment_count", "counts", "lost"}),
        created_at=records.utc(header.created_at),
        updated_at=records.utc(status.updated_at),
        expires_at=records.utc(status.deadline),
        next=last.ack,
        label=last.label,
    )


async def detail(store: Store, session: str, owner: str, seen: int) -> SessionDetail:
    found = await records.read(
        store, session, owner, Wanted(segments_from=seen, verdicts_from=seen)
    )
    return SessionDetail(
        **dict(info(found)),
        segments=[Segment.model_validate_json(each) for each in found.stored.segments],
        verdicts=[Classified.model_validate_json(each) for each in found.stored.verdicts],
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
            stored = await store.read(rank.partition("-")[2], Wanted())
            found = records.parsed(stored) if stored else None
            if found and set(labels) <= set(found.header.labels):
                if len(page) == limit:
                    return Sessions(sessions=page, cursor=after)
                page.append(info(found))
            after = rank
            await asyncio.sleep(0)  # SQLite answers without ever giving way
        if len(ranks) <= limit:
            return Sessions(sessions=page, cursor=None)
