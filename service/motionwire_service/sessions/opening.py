"""Begin a session, or take a stored one over and bring it back to where it was."""

import asyncio
import random
import time
from typing import TYPE_CHECKING, NamedTuple

from motionwire.errors import StateError
from motionwire_client.protocol.binary import Block
from motionwire_client.protocol.messages import Segment, Span, Start
from motionwire_service.catalog import Catalog
from motionwire_service.errors import Refusal
from motionwire_service.sessions import records
from motionwire_service.sessions.committer import Fence
from motionwire_service.sessions.records import Found, Header, Status
from motionwire_service.sessions.state import SessionState
from motionwire_service.stores.base import Commit, Conflict, NewSession, Store, Wanted

if TYPE_CHECKING:
    from motionwire.stream.model import StreamModel
    from motionwire.stream.session import Session

_FIXED = ("model", "channels", "rate", "classify", "units", "layout", "min_confidence", "timed")


class Opened(NamedTuple):
    state: SessionState
    fence: Fence
    model_rate: float
    segments: list[Segment]
    """Those that the client has not seen."""
    verdicts: list[bytes]
    lost: Span | None


async def create(
    store: Store, catalog: Catalog, ttl: float, session: str, owner: str, start: Start
) -> Opened:
    model = await catalog.stream_model(start.model)
    if start.seen or start.seen_verdicts or start.skip_to or start.recent:
        raise Refusal("bad_message", "seen, seen_verdicts, skip_to and recent need a session")
    recogniser = _fresh(model, start)
    if start.classify:
        (await catalog.clip_model(start.classify)).check(start.channels, start.units, start.layout)
    header = Header(
        **start.model_dump(include={*_FIXED, "tags"}, exclude={"min_confidence"}),
        min_confidence=recogniser.min_confidence,
        session=session,
        owner=owner,
        version=model.manifest.version,
        actions=list(model.manifest.classes),
        started_at=start.started_at.timestamp() if start.started_at else None,
        created_at=time.time(),
    )
    state = _state(header, Status(updated_at=header.created_at), recogniser, ttl)
    if header.classify:
        state.queue_verdicts(log=(), segments=())
    fence = Fence(None, start.client)
    new = NewSession(
        session=session,
        owner=owner,
        rank=header.rank,
        labels=header.labels,
        header=header.model_dump_json().encode(),
        stamp=fence.stamp,
        checkpoint=state.take_checkpoint(time.time()),
    )
    if not await store.create(new):
        raise Refusal("busy", "another connection is opening this session: retry")
    return Opened(state, fence, model.manifest.rate, segments=[], verdicts=[], lost=None)


async def resume(
    store: Store, catalog: Catalog, ttl: float, session: str, owner: str, start: Start
) -> Opened:
    # Checked before the takeover, so that a refused start leaves the present connection alone.
    header, status, stored = await records.read(store, session, owner, Wanted())
    _check_same(header, start)
    model = None if status.ended else await catalog.version(header.version)
    if model is None and not status.ended:
        raise await _gone(store, header, start)
    fence = Fence(stored.stamp, start.client)
    (outcome,) = await store.commit([Commit(session, None, fence.stamp)])
    if outcome is not None:
        raise fence.refusal(outcome) if isinstance(outcome, Conflict) else outcome

    unclassified = status.judged if header.classify else start.seen
    wanted = Wanted(
        snapshot=True,
        log_from=0,
        segments_from=min(start.seen, unclassified),
        verdicts_from=start.seen_verdicts,
    )
    found = await records.read(store, session, owner, wanted)
    if model is None and not found.status.ended:
        raise Refusal("store_unavailable", "the store lost its last writes: resume the session")
    lost_before = found.status.lost[-1:]
    state, log = await asyncio.to_thread(restore, found, model, start, ttl=ttl)
    segments = [Segment.model_validate_json(each) for each in found.stored.segments]
    segments += [Segment(**each.model_dump()) for each in state.unstored_segments]
    if header.classify:
        state.queue_verdicts(log, segments)
    return Opened(
        state,
        fence,
        model_rate=model.manifest.rate if model else header.rate,
        segments=[segment for segment in segments if segment.index >= start.seen],
        verdicts=found.stored.verdicts,
        lost=state.status.lost[-1] if state.status.lost[-1:] != lost_before else None,
    )


def restore(
    found: Found, model: "StreamModel | None", start: Start | None = None, *, ttl: float
) -> tuple[SessionState, list[Block]]:
    """The session as of its last stored frame, and the frames in its log."""
    header, status, stored = found
    log = [records.logged(entry, len(header.channels)) for entry in stored.log]
    if status.ended:
        return _state(header, status, None, ttl), log
    if model is None:
        raise StateError("its version of the model is gone")
    recogniser = model.resume(stored.snapshot) if stored.snapshot else _fresh(model, header)
    state = _state(header, status, recogniser, ttl)
    state.recover(log, start)
    return state, log


def _state(
    header: Header, status: Status, recogniser: "Session | None", ttl: float
) -> SessionState:
    # Staggered, or sessions that opened together would all snapshot together.
    return SessionState(header, status, recogniser, ttl=ttl, stagger=random.uniform(0.5, 1.5))


def _fresh(model: "StreamModel", source: Start | Header) -> "Session":
    return model.session(
        source.channels,
        source.rate,
        units=source.units,
        layout=source.layout,
        min_confidence=source.min_confidence,
    )


def _check_same(header: Header, start: Start) -> None:
    for name in _FIXED:
        given, fixed = getattr(start, name), getattr(header, name)
        if name in start.model_fields_set and given is not None and given != fixed:
            raise Refusal("mismatch", f"this session has {name} {fixed!r}, which cannot change")


async def _gone(store: Store, header: Header, start: Start) -> Refusal:
    wanted = Wanted(segments_from=start.seen)
    _, status, stored = await records.read(store, header.session, header.owner, wanted)
    return Refusal(
        "model_gone",
        f"this session began on version {header.version} of {header.model!r}, which this server "
        f"no longer has. Its {status.segment_count} segments are kept: start a new session",
        segments=[Segment.model_validate_json(each) for each in stored.segments],
    )
