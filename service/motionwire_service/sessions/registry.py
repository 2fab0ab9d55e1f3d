"""The sessions that one worker holds: who gets a place, and what keeps them alive."""

import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from motionwire_client.protocol.messages import Limits, Ready, Start
from motionwire_service import errors, metrics
from motionwire_service.access import EVERYONE, Caller
from motionwire_service.catalog import Catalog
from motionwire_service.errors import Refusal
from motionwire_service.jobs.processes import Jobs
from motionwire_service.logs import log, short
from motionwire_service.sessions import opening, records
from motionwire_service.sessions.committer import Committer
from motionwire_service.sessions.connection import Connection
from motionwire_service.sessions.load import Load
from motionwire_service.sessions.signing import Signer
from motionwire_service.sessions.verdicts import VerdictWorker
from motionwire_service.settings import ServerSettings
from motionwire_service.stores.base import Store, StoreError, Wanted

CHECKPOINT_EVERY_S = 20.0
LEASE_S = 15.0
"""How long the sessions of a killed server still count against their key."""


class Held(NamedTuple):
    connection: Connection
    ready: Ready
    verdicts: list[bytes]
    """Stored `classified` messages that the client has not seen."""


class Registry:
    def __init__(
        self, settings: ServerSettings, store: Store, catalog: Catalog, jobs: Jobs, signer: Signer
    ) -> None:
        self.committer = Committer(store)
        self._load = Load()
        self.draining = False
        self.watchers = 0
        self.connections: dict[str, Connection] = {}
        self._settings, self._store, self._catalog, self._jobs = settings, store, catalog, jobs
        self._signer, self._opener = (
            signer,
            opening.Opener(store, catalog, signer, settings.session_ttl),
        )
        self._opening = 0

    @asynccontextmanager
    async def hold(
        self,
        start: Start,
        caller: Caller,
        named: str | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> AsyncIterator[Held]:
        """Open or resume a session for the length of the block.

        With `named`, an id from `named_session`, resume that session or else open it. A session
        that is resumed must have `tags`.
        """
        session, owner = named or start.session or records.new_id(), caller.owner
        self._admit(session)
        connection = None
        try:
            self._opening += 1
            try:
                resumed = bool(await self._store.read(named, Wanted()) if named else start.session)
                await self._lease(owner, session)
                if resumed:
                    opened = await self._opener.resume(session, caller, start, tags)
                else:
                    opened = await self._opener.create(session, caller, start)
            finally:
                self._opening -= 1
            connection = self._connect(opened, caller, start, resumed)
            if resumed:
                # What the resume itself settled is in `ready`, so it must be stored first.
                connection.replicate()
                await connection.flush()
                if connection.error:
                    raise Refusal(connection.error.code, connection.error.message)
                connection.classify_waiting()
            if self.draining:
                raise _draining()
            yield Held(connection, self._ready(opened), opened.verdicts)
        finally:
            await self._release(owner, session, connection)

    def named_session(self, caller: Caller, name: str) -> str:
        """The same id on every server and for all of an owner's keys, for a device that can only
        repeat a name of its own."""
        return self._signer.session_id(caller.owner, caller.tags, name)

    def drain(self) -> None:
        """Send every client elsewhere, once it has the replies that it is owed."""
        self.draining = True
        for connection in self.connections.values():
            connection.stop(errors.describe(_draining()))

    async def delete(self, session: str, owner: str) -> None:
        """Remove a session, and its segments from the feed, which may be all that is left of it."""
        if not records.is_id(session):
            raise records.unknown()
        if stored := await self._store.read(session, Wanted()):
            if stored.owner != owner:
                raise records.unknown()
            await self._opener.void_ticket(session)
        if connection := self.connections.get(session):
            connection.fail(Refusal("unknown_session", "the session was deleted").error)
        removed = await self._store.remove(session)
        if not (await self._store.erase(session, owner) or removed):
            raise records.unknown()
        log.info("session deleted", session=short(session))

    def versions_in_use(self) -> Iterator[str]:
        for connection in self.connections.values():
            header = connection.state.header
            yield header.version
            if header.classify and (version := self._catalog.version_of(header.classify)):
                yield version

    async def checkpoint_idle(self) -> None:
        """Keep quiet sessions from expiring. It also tells them of a takeover or a deletion."""
        before = time.time() - min(CHECKPOINT_EVERY_S, self._settings.session_ttl / 3)
        for connection in self.connections.values():
            if connection.state.status.checkpointed_at < before and not connection.closing:
                connection.touch()

    async def measure_load(self) -> None:
        states = (connection.state for connection in self.connections.values())
        self._load.measure({each.header.session: each.next / each.header.rate for each in states})

    async def renew_leases(self) -> None:
        by_owner = defaultdict(list)
        for session, connection in self.connections.items():
            by_owner[connection.state.header.owner].append(session)
        by_owner.pop(EVERYONE, None)
        for owner, sessions in by_owner.items():
            await self._store.lease(owner, sessions, time.time() + LEASE_S)

    def _admit(self, session: str) -> None:
        if self.draining:
            raise _draining()
        held = len(self.connections) + self._opening
        full = held >= self._settings.max_sessions or self._load.saturated(held)
        if full and session not in self.connections:
            raise Refusal("busy", f"this server is busy with {held} sessions: retry in a moment")

    async def _lease(self, owner: str, session: str) -> None:
        limit, until = self._settings.sessions_per_key, time.time() + LEASE_S
        if owner != EVERYONE and not await self._store.lease(owner, [session], until, limit):
            raise Refusal("too_many_sessions", f"this key already has {limit} sessions connected")

    def _connect(
        self, opened: opening.Opened, caller: Caller, start: Start, resumed: bool
    ) -> Connection:
        state, header = opened.state, opened.state.header
        verdicts = None
        if header.classify:
            verdicts = VerdictWorker(state, header.classify, caller, self._catalog, self._jobs)
        connection = Connection(
            state,
            opened.fence,
            self.committer,
            model_rate=opened.model_rate,
            verdicts=verdicts,
            seen_verdicts=start.seen_verdicts,
        )
        if older := self.connections.get(header.session):
            older.fail(older.fence.displaced(opened.fence.stamp).error)
        self.connections[header.session] = connection
        self._count()
        how = "resumed" if resumed else "new"
        metrics.OPENED.labels(metrics.model_label(header.model), how).inc()
        log.debug("session opened", session=short(header.session), model=header.model, how=how)
        if opened.lost:
            log.warning("frames lost", session=short(header.session), **opened.lost.model_dump())
        return connection

    async def _release(self, owner: str, session: str, connection: Connection | None) -> None:
        if connection:
            try:
                await connection.close()
            finally:
                if self.connections.get(session) is connection:
                    del self.connections[session]
                    self._count()
            cause = connection.error.code if connection.error else None
            log.debug(
                "session closed", session=short(session), next=connection.state.next, cause=cause
            )
        if owner != EVERYONE and session not in self.connections:
            with suppress(StoreError):  # the lease runs out by itself
                await self._store.lease(owner, [session], 0)

    def _count(self) -> None:
        self.committer.sessions = len(self.connections)
        metrics.SESSIONS.set(len(self.connections))

    def _ready(self, opened: opening.Opened) -> Ready:
        state = opened.state
        return Ready(
            session=state.header.session,
            next=state.next,
            segments=opened.segments,
            signatures=[state.sign(segment) for segment in opened.segments],
            ticket=self._signer.ticket(state.header),
            model=state.header.model,
            version=state.header.version,
            actions=state.header.actions,
            counts=state.status.counts,
            ended=state.status.ended,
            lost=opened.lost,
            limits=Limits(),
            expires_in=self._settings.session_ttl,
        )


def _draining() -> Refusal:
    return Refusal("draining", "this server is stopping: reconnect and resume")
