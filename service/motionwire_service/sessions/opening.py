"""Begin a session, or take a stored one over."""

import asyncio
import hashlib
import hmac
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from motionwire.errors import DataError, StateError
from motionwire_client.protocol.messages import Segment, Span, Start
from motionwire_service import metrics
from motionwire_service.access import Caller
from motionwire_service.catalog import Catalog
from motionwire_service.errors import Refusal
from motionwire_service.logs import log, short
from motionwire_service.sessions import records
from motionwire_service.sessions.committer import Fence
from motionwire_service.sessions.records import Found, Header, Status
from motionwire_service.sessions.recovery import Recovered, Recovery, fresh
from motionwire_service.sessions.signing import Signer, read_ticket
from motionwire_service.sessions.state import SessionState
from motionwire_service.stores.base import (
    Checkpoint,
    Commit,
    Conflict,
    NewSession,
    Store,
    Stored,
    StoreError,
    Wanted,
)

if TYPE_CHECKING:
    from motionwire.stream.model import StreamModel

_FIXED = ("model", "channels", "rate", "classify", "units", "layout", "min_confidence", "timed")


class Opened(NamedTuple):
    state: SessionState
    fence: Fence
    model_rate: float
    segments: list[Segment]
    """Those that the client has not seen."""
    verdicts: list[bytes]
    lost: Span | None


class Opener:
    def __init__(self, store: Store, catalog: Catalog, signer: Signer, ttl: float) -> None:
        self._store, self._catalog, self._signer, self._ttl = store, catalog, signer, ttl
        self._recovery = Recovery(signer, ttl)

    async def create(self, session: str, caller: Caller, start: Start) -> Opened:
        model = await self._catalog.stream_model(start.model, caller)
        if start.seen or start.seen_verdicts or start.skip_to or start.recent or start.ticket:
            raise Refusal(
                "bad_message", "seen, seen_verdicts, skip_to, recent and ticket need a session"
            )
        state = self._new_state(session, caller.owner, start, model, time.time())
        if start.classify:
            clips = await self._catalog.clip_model(start.classify, caller)
            clips.check(start.channels, start.units, start.layout)
            state.queue_verdicts(log=(), segments=())
        await self._catalog.version(model.manifest.version)  # which puts it in the store
        fence = Fence(None, start.client)
        if not await self._store.create(_new_session(state, fence)):
            raise Refusal("busy", "another connection is opening this session: retry")
        return Opened(state, fence, model.manifest.rate, segments=[], verdicts=[], lost=None)

    async def resume(
        self, session: str, caller: Caller, start: Start, tags: Mapping[str, str] | None
    ) -> Opened:
        """The session must have `tags`."""
        store, owner = self._store, caller.owner
        if start.ticket and records.is_id(session):
            if (stored := await store.read(session, Wanted())) is None:
                await self._create_again(session, owner, start, start.ticket)
            elif stored.owner == owner and records.has_damaged_header(stored):
                await self._mend_header(session, stored, start, start.ticket)
        # Checked before the takeover, so that a refused start leaves the present connection alone.
        header, status, stored = await records.read(store, session, owner, Wanted(), tags)
        _check_same(header, start)
        model = None if status.ended else await self._model_for(header, start, caller)
        fence = Fence(stored.stamp, start.client)
        (outcome,) = await store.commit([Commit(session, None, fence.stamp)])
        if outcome is not None:
            raise fence.refusal(outcome) if isinstance(outcome, Conflict) else outcome

        unclassified = status.judged if header.classify else start.seen
        wanted = Wanted(
            snapshot=True,
            log_from=0,
            segments_from=max(0, min(start.seen, unclassified, status.segment_count - 1)),
            verdicts_from=start.seen_verdicts,
        )
        found = await records.read(store, session, owner, wanted)
        if model is None and not found.status.ended:
            raise Refusal("store_unavailable", "the store lost its last writes: resume the session")
        lost_before = found.status.lost[-1:]
        state, frames = await asyncio.to_thread(self._recover, found, model, start)
        segments = records.segments(found.stored)
        segments += [Segment(**each.model_dump()) for each in state.unstored_segments]
        if header.classify:
            state.queue_verdicts(frames, segments)
        return Opened(
            state,
            fence,
            model_rate=model.manifest.rate if model else header.rate,
            segments=[segment for segment in segments if segment.index >= start.seen],
            verdicts=[each.model_dump_json().encode() for each in records.verdicts(found.stored)],
            lost=state.status.lost[-1] if state.status.lost[-1:] != lost_before else None,
        )

    async def void_ticket(self, session: str) -> None:
        """So that a session which is deleted does not pass for one that the store lost."""
        await self._store.keep(_voided(session), time.time() + self._ttl, b"void")

    def _recover(self, found: Found, model: "StreamModel | None", start: Start) -> Recovered:
        try:
            return self._recovery.restore(found, model, start)
        except StateError as error:
            log.warning("session restarted", session=short(found.header.session), cause=str(error))
            return self._recovery.restart(found, model, start)

    async def _model_for(self, header: Header, start: Start, caller: Caller) -> "StreamModel":
        """The session's version, or failing that the one that is served under its name."""
        if model := await self._catalog.version(header.version):
            return model
        try:
            served = await self._catalog.stream_model(header.model, caller)
            fresh(served, header)
        except (Refusal, DataError) as error:
            wanted = Wanted(segments_from=start.seen)
            found = await records.read(self._store, header.session, header.owner, wanted)
            raise Refusal(
                "model_gone",
                f"version {header.version} of {header.model!r} is gone, and no other can take its "
                f"place: {error}. The session's {found.status.segment_count} segments are kept",
                segments=records.segments(found.stored),
            ) from None
        await self._catalog.version(served.manifest.version)
        return served

    async def _create_again(self, session: str, owner: str, start: Start, ticket: str) -> None:
        """Store a session that began inside lost writes. An older one may have expired instead."""
        state = await self._from_ticket(session, owner, start, ticket)
        if state is None or time.time() >= state.header.created_at + self._ttl:
            return
        if not await self._store.fetch(_voided(session)):
            metrics.LOST_WRITES.inc()
            await self._store.create(_new_session(state, Fence(None, start.client)))

    async def _mend_header(self, session: str, stored: Stored, start: Start, ticket: str) -> None:
        if state := await self._from_ticket(session, stored.owner, start, ticket):
            header = state.header.model_dump_json().encode()
            mended = Checkpoint(stored.status, None, 0, time.time() + self._ttl, header)
            commit = Commit(session, stored.stamp, Fence(stored.stamp).stamp, checkpoint=mended)
            (outcome,) = await self._store.commit([commit])
            if isinstance(outcome, StoreError):
                raise outcome

    async def _from_ticket(
        self, session: str, owner: str, start: Start, ticket: str
    ) -> SessionState | None:
        """The session as it began, if the ticket is genuine."""
        if (claimed := read_ticket(ticket)) is None:
            return None
        created_at, version = claimed
        if (model := await self._catalog.version(version)) is None:
            return None
        state = self._new_state(session, owner, start, model, created_at)
        genuine = hmac.compare_digest(self._signer.ticket(state.header).encode(), ticket.encode())
        return state if genuine else None

    def _new_state(
        self, session: str, owner: str, start: Start, model: "StreamModel", created_at: float
    ) -> SessionState:
        recogniser = fresh(model, start)
        header = Header(
            **start.model_dump(include={*_FIXED, "tags"}, exclude={"min_confidence"}),
            min_confidence=recogniser.min_confidence,
            session=session,
            owner=owner,
            version=model.manifest.version,
            actions=list(model.manifest.classes),
            started_at=start.started_at.timestamp() if start.started_at else None,
            created_at=created_at,
        )
        return self._recovery.state(header, Status(updated_at=created_at), recogniser)


def _new_session(state: SessionState, fence: Fence) -> NewSession:
    header = state.header
    return NewSession(
        session=header.session,
        owner=header.owner,
        rank=header.rank,
        labels=header.labels,
        header=header.model_dump_json().encode(),
        stamp=fence.stamp,
        checkpoint=state.take_checkpoint(time.time()),
    )


def _voided(session: str) -> str:
    """A hash, since a deletion leaves no trace of the id."""
    return f"voided:{hashlib.sha256(session.encode()).hexdigest()[:32]}"


def _check_same(header: Header, start: Start) -> None:
    for name in _FIXED:
        given, fixed = getattr(start, name), getattr(header, name)
        if name in start.model_fields_set and given is not None and given != fixed:
            raise Refusal("mismatch", f"this session has {name} {fixed!r}, which cannot change")
