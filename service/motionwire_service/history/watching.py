"""Follow a session by reading its log in the store, so that any server can, at no cost to it."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import NamedTuple

import orjson

from motionwire.errors import StateError
from motionwire_service import errors
from motionwire_service.errors import Refusal
from motionwire_service.history import views
from motionwire_service.sessions import records
from motionwire_service.sessions.packed_updates import UpdatePacker
from motionwire_service.sessions.records import Found
from motionwire_service.stores.base import Store, StoreError, Wanted

POLL_S = 0.1


class Position(NamedTuple):
    """How much a watcher has seen."""

    frames: int = 0
    segments: int = 0
    verdicts: int = 0
    ended: int = 0


class Event(NamedTuple):
    name: str
    """A key of `rest.WATCH_EVENTS`."""
    data: bytes
    position: Position


async def follow(
    store: Store, found: Found, position: Position | None, with_frames: bool
) -> AsyncIterator[list[Event]]:
    """The events since each look, until the session ends or is gone.

    A new watcher gets all segments and verdicts, but updates only from the latest on.
    """
    info, owner = views.info(found), found.header.owner
    position = position or Position(frames=max(0, info.next - 1))
    yield [Event("session", info.model_dump_json().encode(), position)]
    while not position.ended:
        events = []
        wanted = Wanted(
            log_from=position.frames,
            segments_from=position.segments,
            verdicts_from=position.verdicts,
        )
        try:
            found = await records.read(store, info.session, owner, wanted)
            events = list(_events(found, position, with_frames))
        except StoreError as error:
            errors.report(error)
        except (Refusal, StateError):
            return
        position = events[-1].position if events else position
        yield events
        await asyncio.sleep(POLL_S)


def _events(found: Found, position: Position, with_frames: bool) -> Iterator[Event]:
    header, status, stored = found
    packer = UpdatePacker(header)
    for entry in stored.log:
        if with_frames:
            with suppress(StateError):
                block = records.logged(entry, len(header.channels))
                data = orjson.dumps(block._asdict(), option=orjson.OPT_SERIALIZE_NUMPY)
                yield Event("frames", data, position)
        position = position._replace(frames=entry.end)
        if update := packer.unpack(entry.update, status):
            yield Event("update", update.model_dump_json().encode(), position)
    for segment in records.segments(stored):
        position = position._replace(segments=segment.index + 1)
        yield Event("segment", segment.model_dump_json().encode(), position)
    for verdict in records.verdicts(stored):
        position = position._replace(verdicts=verdict.segment + 1)
        yield Event("classified", verdict.model_dump_json().encode(), position)
    if status.ended and not (header.classify and status.judged < position.segments):
        yield Event("end", views.info(found).model_dump_json().encode(), position._replace(ended=1))
