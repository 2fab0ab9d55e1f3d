"""The sessions that one worker holds: who gets a place, and what keeps them alive."""

import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import NamedTuple

from motionwire.signals.recording import Recording
from motionwire_client.protocol.messages import Classified, Limits, Ready, Start
from motionwire_service import errors, metrics
from motionwire_service.access import EVERYONE
from motionwire_service.catalog import Catalog
from motionwire_service.errors import Refusal
from motionwire_service.jobs import tasks
from motionwire_service.jobs.processes import Jobs
from motionwire_service.logs import log, short
from motionwire_service.sessions import opening, records
from motionwire_service.sessions.committer import Committer
from motionwire_service.sessions.connection import Link
from motionwire_service.sessions.load import Load
from motionwire_service.settings import Settings
from motionwire_service.stores.base import Store, StoreError, Wanted

CHECKPOINT_EVERY_S = 20.0
LEASE_S = 15.0
"""How long the sessions of a killed server still count against their key."""


class Held(NamedTuple):
    link: Link
    ready: Ready
    verdicts: list[bytes]
    """Stored `classified` messages that the client has not seen."""


class Hub:
    def __init__(self, settings: Settings, store: Store, catalog: Catalog, jobs: Jobs) -> None:
        self.committer = Committer(store)
        self._load = Load()
        self.draining = False
        self.watchers = 0
        self.links: dict[str, Link] = {}
        self._settings, self._store, self._catalog, self._jobs = settings, store, catalog, jobs
        self._opening = 0

    @asynccontextmanager
    async def hold(self, start: Start, owner: str, named: str | None = None) -> AsyncIterator[Held]:
        """Open or resume a session for the length of the block.

        With `named`, an id from `Keys.session_id`, resume that session or else open it.
        """
        session = named or start.session or records.new_id()
        self._admit(session)
        link = None
        try:
            self._opening += 1
            try:
                resumed = bool(await self._store.read(named, Wanted()) if named else start.session)
                await self._lease(owner, session)
                step = opening.resume if resumed else opening.create
                ttl = self._settings.session_ttl
                opened = await step(self._store, self._catalog, ttl, session, owner, start)
            finally:
                self._opening -= 1
            link = self._link(opened, start, resumed)
            if resumed:
                # What the resume itself settled is in `ready`, so it must be stored first.
                link.touch()
                await link.flush()
                if link.error:
                    raise Refusal(link.error.code, link.error.message)
                link.judge(())
            if self.draining:
                raise _draining()
            yield Held(link, self._ready(opened), opened.verdicts)
        finally:
            await self._release(owner, session, link)

    def drain(self) -> None:
        """Send every client elsewhere, once it has the replies that it is owed."""
        self.draining = True
        for link in self.links.values():
            link.stop(errors.describe(_draining()))

    async def delete(self, session: str, owner: str) -> None:
        """Remove a session, and its segments from the feed, which may be all that is left of it."""
        if not records.is_id(session):
            raise records.unknown()
        stored = await self._store.read(session, Wanted())
        if stored and records.parsed(stored).header.owner != owner:
            raise records.unknown()
        if link := self.links.get(session):
            link.fail(Refusal("unknown_session", "the session was deleted").error)
        removed = await self._store.remove(session)
        if not (await self._store.erase(session, owner) or removed):
            raise records.unknown()
        log.info("session deleted", session=short(session))

    async def checkpoint_idle(self) -> None:
        """Keep quiet sessions from expiring. It also tells them of a takeover or a deletion."""
        before = time.time() - min(CHECKPOINT_EVERY_S, self._settings.session_ttl / 3)
        for link in self.links.values():
            if link.journal.checkpointed_at < before and not link.closing:
                link.touch()

    async def measure_load(self) -> None:
        machines = (link.machine for link in self.links.values())
        self._load.measure({each.header.session: each.next / each.header.rate for each in machines})

    async def renew_leases(self) -> None:
        by_owner = defaultdict(list)
        for session, link in self.links.items():
            by_owner[link.machine.header.owner].append(session)
        by_owner.pop(EVERYONE, None)
        for owner, sessions in by_owner.items():
            await self._store.lease(owner, sessions, time.time() + LEASE_S)

    def _admit(self, session: str) -> None:
        if self.draining:
            raise _draining()
        held = len(self.links) + self._opening
        full = held >= self._settings.max_sessions or self._load.saturated(held)
        if full and session not in self.links:
            raise Refusal("busy", f"this server is busy with {held} sessions: retry in a moment")

    async def _lease(self, owner: str, session: str) -> None:
        limit, until = self._settings.sessions_per_key, time.time() + LEASE_S
        if owner != EVERYONE and not await self._store.lease(owner, [session], until, limit):
            raise Refusal("too_many_sessions", f"this key already has {limit} sessions connected")

    def _link(self, opened: opening.Opened, start: Start, resumed: bool) -> Link:
        header, judging = opened.machine.header, None
        if opened.docket and header.classify:
            judging = opened.docket, partial(self._judge, header.classify)
        link = Link(
            opened.machine,
            opened.journal,
            self.committer,
            opened.model_rate,
            judging,
            start.seen_verdicts,
        )
        if older := self.links.get(header.session):
            older.fail(older.journal.fence.displaced(opened.journal.fence.stamp).error)
        self.links[header.session] = link
        self._count()
        how = "resumed" if resumed else "new"
        metrics.OPENED.labels(header.model, how).inc()
        log.debug("session opened", session=short(header.session), model=header.model, how=how)
        if opened.lost:
            log.warning("frames lost", session=short(header.session), **opened.lost.model_dump())
        return link

    async def _release(self, owner: str, session: str, link: Link | None) -> None:
        if link:
            try:
                await link.close()
            finally:
                if self.links.get(session) is link:
                    del self.links[session]
                    self._count()
            cause = link.error.code if link.error else None
            log.debug("session closed", session=short(session), next=link.machine.next, cause=cause)
        if owner != EVERYONE and session not in self.links:
            with suppress(StoreError):  # the lease runs out by itself
                await self._store.lease(owner, [session], 0)

    def _count(self) -> None:
        self.committer.sessions = len(self.links)
        metrics.SESSIONS.set(len(self.links))

    def _ready(self, opened: opening.Opened) -> Ready:
        machine = opened.machine
        return Ready(
            session=machine.header.session,
            next=machine.next,
            segments=opened.segments,
            model=machine.header.model,
            version=machine.header.version,
            actions=machine.header.actions,
            counts=machine.status.counts,
            ended=machine.status.ended,
            lost=opened.lost,
            limits=Limits(),
            expires_in=self._settings.session_ttl,
        )

    async def _judge(self, name: str, index: int, clip: Recording) -> Classified:
        try:
            model = await self._catalog.clip_model(name)
        except Refusal as refusal:
            return Classified(segment=index, error=str(refusal))
        try:
            return await self._jobs.run(tasks.verdict, model, index, clip, quick=True)
        except RuntimeError as error:
            return Classified(segment=index, error=errors.describe(error).message)


def _draining() -> Refusal:
    return Refusal("draining", "this server is stopping: reconnect and resume")
