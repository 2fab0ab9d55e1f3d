"""`/v1/sessions` and `/v1/segments`: what is stored, from any server."""

import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse

from motionwire_client.protocol import limits, rest
from motionwire_service.errors import Refusal
from motionwire_service.history import feed, views, watching
from motionwire_service.sessions import records
from motionwire_service.sessions.registry import Registry
from motionwire_service.stores.base import Wanted
from motionwire_service.web.context import AnyCaller, KeyHolder, TheWorker, check_reach

router = APIRouter(prefix="/v1", tags=["sessions"])

MAX_WATCHERS = 100
# Keeps proxies from closing a quiet stream.
HEARTBEAT_S = 10.0
_EVENT_ID = r"^[0-9]{1,16}(-[0-9]{1,16}){3}$"


@router.get("/sessions")
async def list_sessions(
    worker: TheWorker,
    caller: KeyHolder,
    tag: Annotated[
        list[str], Query(default_factory=list, max_length=limits.TAGS, description="NAME[:VALUE]")
    ],
    after: Annotated[str | None, Query(pattern="^[0-9]{17}-[0-9a-f]{32}$")] = None,
    limit: Annotated[int, Query(ge=1, le=limits.SESSIONS_PAGE)] = 100,
) -> rest.Sessions:
    """This owner's sessions that have every given tag, the newest first."""
    return await views.listing(worker.store, caller.owner, tag, after, limit)


@router.get("/sessions/{session}")
async def get_session(
    session: str,
    worker: TheWorker,
    caller: AnyCaller,
    seen: Annotated[int, Query(ge=0, le=limits.COUNT, description="Segments to leave out.")] = 0,
) -> rest.SessionDetail:
    await check_reach(worker, caller, session)
    return await views.detail(worker.store, session, caller.owner, seen)


@router.delete("/sessions/{session}", status_code=204)
async def delete_session(session: str, worker: TheWorker, caller: KeyHolder) -> None:
    """Remove every trace of a session, its segments in the feed included."""
    await worker.registry.delete(session, caller.owner)


@router.get(
    "/sessions/{session}/events",
    response_class=Response,
    responses={200: {"content": {"text/event-stream": {}}}, 204: {"description": "All was seen"}},
)
async def watch_session(
    session: str,
    worker: TheWorker,
    caller: AnyCaller,
    frames: Annotated[bool, Query(description="Send the frames too.")] = False,
    after: Annotated[str | None, Query(pattern=_EVENT_ID, description="An event's id.")] = None,
    last_event_id: Annotated[str | None, Header(pattern=_EVENT_ID)] = None,
) -> Response:
    """Follow a session as server-sent events, which resume after the last one's id."""
    await check_reach(worker, caller, session)
    found = await records.read(worker.store, session, caller.owner, Wanted())
    seen = last_event_id or after
    position = watching.Position(*map(int, seen.split("-"))) if seen else None
    if position and position.ended:
        return Response(status_code=204)  # which stops an EventSource from reconnecting
    if worker.registry.watchers >= MAX_WATCHERS:
        raise Refusal("busy", f"this server already has {MAX_WATCHERS} watchers: retry")
    events = _as_text(worker.registry, watching.follow(worker.store, found, position, frames))
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(events, headers=headers, media_type="text/event-stream")


@router.get("/segments", response_model=rest.Feed)
async def read_feed(
    worker: TheWorker,
    caller: KeyHolder,
    after: Annotated[str | None, Query(description="The last page's cursor.")] = None,
    limit: Annotated[int, Query(ge=1, le=limits.FEED_PAGE)] = limits.FEED_PAGE,
) -> Response:
    """The final segments of all of this owner's sessions, in the order that they were stored."""
    retention = worker.settings.feed_retention
    page = await feed.page(worker.store, caller.owner, after, limit, retention)
    return Response(page, media_type="application/json")


async def _as_text(
    registry: Registry, looks: AsyncIterator[list[watching.Event]]
) -> AsyncIterator[bytes]:
    registry.watchers += 1
    try:
        yield b"retry: 500\n\n"
        sent = time.monotonic()
        async for events in looks:
            if events or time.monotonic() > sent + HEARTBEAT_S:
                sent = time.monotonic()
                lines = (
                    b"id: %d-%d-%d-%d\nevent: %b\ndata: %b\n\n" % (*position, name.encode(), data)
                    for name, data, position in events
                )
                yield b"".join(lines) or b":\n\n"
            if registry.draining:
                return
    finally:
        registry.watchers -= 1
