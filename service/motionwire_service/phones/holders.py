"""Hold a phone's session from one push to the next, as a socket would.

Resuming for each push would cost several times the push itself. If a push lands on another worker,
that one takes the session, and the store refuses whatever this one still tries to write.
"""

import asyncio
import random
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import orjson

from motionwire.arrays import Floats
from motionwire.signals.channels import Schema
from motionwire_client.protocol.binary import Block
from motionwire_client.protocol.messages import Start
from motionwire_service.access import Caller, Keys
from motionwire_service.errors import Refusal
from motionwire_service.phones.phone import Memo, Phone
from motionwire_service.phones.push import Push, Signal
from motionwire_service.sessions import records
from motionwire_service.sessions.committer import superseded
from motionwire_service.sessions.connection import Connection
from motionwire_service.sessions.packed_updates import is_update
from motionwire_service.sessions.registry import Registry
from motionwire_service.stores.base import Store, Stored, StoreError, Wanted

RETRY_S = 10.0
"""The app is not known to send a push again, so a store that fails over is waited for here."""
FIRST_PAUSE_S, MAX_PAUSE_S = 0.01, 1.0
SILENCE_S = 10.0
SILENT_BATCHES = 3
_PASSING = ("superseded", "busy", "store_unavailable", "unknown_session")


class _Target(NamedTuple):
    session: str
    former_ids: list[str]
    """Those under which an earlier release may have begun it."""
    caller: Caller
    start: Start


class _Job(NamedTuple):
    push: Push
    raw_ios: bool
    answer: asyncio.Future[bytes | Exception]


class Holders:
    """The phones' sessions that one worker holds."""

    def __init__(self, registry: Registry, store: Store, keys: Keys) -> None:
        self._registry, self._store, self._keys = registry, store, keys
        self._holders: dict[str, _Holder] = {}

    async def deliver(
        self,
        push: Push,
        model: str,
        wanted: Signal,
        caller: Caller,
        *,
        raw_ios: bool,
        min_confidence: float | None,
    ) -> bytes:
        """Recognise and store a push. Returns the JSON of its update, with the session's id.

        Trying again is safe, since a repeated push changes nothing.
        """
        target = self._target(push, model, wanted, caller, min_confidence)
        loop, pause = asyncio.get_running_loop(), FIRST_PAUSE_S
        deadline = loop.time() + RETRY_S
        while True:
            job = _Job(push, raw_ios, loop.create_future())
            self._holder(target).jobs.put_nowait(job)
            outcome = await asyncio.shield(job.answer)
            if not isinstance(outcome, Exception):
                return outcome
            passing = isinstance(outcome, Refusal) and outcome.error.code in _PASSING
            if not (passing or isinstance(outcome, StoreError)) or loop.time() > deadline:
                raise outcome
            await asyncio.sleep(random.uniform(0, pause))
            pause = min(2 * pause, MAX_PAUSE_S)

    async def close(self) -> None:
        """Let the sessions go. The committer must still run, since each stores a checkpoint."""
        tasks = [holder.task for holder in self._holders.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _target(
        self,
        push: Push,
        model: str,
        wanted: Signal,
        caller: Caller,
        min_confidence: float | None,
    ) -> _Target:
        """Each of a phone's recordings is a session, whose id every worker can work out."""
        name = orjson.dumps(["sensor-logger", model, push.device, push.recording]).decode()
        start = Start(
            model=model,
            channels=list(wanted.schema.channels),
            rate=float(wanted.rate),
            units=dict(wanted.schema.units or {}) or None,
            min_confidence=min_confidence,
            timed=True,
            tags={"source": "sensor-logger", "device": push.device},
        )
        return _Target(
            session=self._registry.named_session(caller, name),
            former_ids=self._keys.format_1_session_ids(caller, name),
            caller=caller,
            start=caller.tagged(start),
        )

    def _holder(self, target: _Target) -> "_Holder":
        if target.session not in self._holders:
            forget = partial(self._holders.pop, target.session)
            self._holders[target.session] = _Holder(self._registry, self._store, target, forget)
        return self._holders[target.session]


class _Holder:
    def __init__(
        self, registry: Registry, store: Store, target: _Target, forget: Callable[[], object]
    ) -> None:
        self.jobs: asyncio.Queue[_Job] = asyncio.Queue()
        self._registry, self._store, self._forget = registry, store, forget
        self._job: _Job | None = None
        self.task = asyncio.create_task(self._run(target))

    async def _run(self, target: _Target) -> None:
        start = target.start
        self._job = await self.jobs.get()
        try:
            session, stored = await self._find(target)
            if stored:
                # The session keeps the version that it began on, whatever was deployed since.
                fixed = records.header_of(stored).model_dump(
                    include={"channels", "rate", "units", "min_confidence"}
                )
                start = start.model_copy(update=fixed)
            async with self._registry.hold(start, target.caller, named=session) as held:
                if held.ready.ended:
                    raise Refusal("ended", "this recording's session has ended: start a new one")
                await self._listen(held.connection)
        except Exception as error:
            if self._job:
                self._job.answer.set_result(error)
        finally:
            self._forget()
            while not self.jobs.empty():
                self.jobs.get_nowait().answer.set_result(superseded())

    async def _find(self, target: _Target) -> tuple[str, Stored | None]:
        for session in (target.session, *target.former_ids):
            stored = await self._store.read(session, Wanted())
            if stored and stored.owner == target.caller.owner:
                return session, stored
        return target.session, None

    async def _listen(self, connection: Connection) -> None:
        header = connection.state.header
        linear = connection.state.model_schema.linear_accelerometer
        model = Schema(header.channels, header.units, linear_accelerometer=linear)
        while job := self._job:
            phone = Phone(
                Memo.load(connection.state.status.memo), model, header.rate, raw_ios=job.raw_ios
            )
            update = await _feed(connection, phone, *phone.hear(job.push))
            self._job = None
            answer = b'{"session":"%b",%b' % (header.session.encode(), update.removeprefix(b"{"))
            job.answer.set_result(Refusal("bad_data", phone.problem) if phone.problem else answer)
            batch_seconds = (job.push.last - job.push.first) / 1e9
            self._job = await self._next(connection, max(SILENCE_S, SILENT_BATCHES * batch_seconds))
            if self._job is None and not connection.closing:
                await _feed(connection, phone, *phone.fall_silent())

    async def _next(self, connection: Connection, seconds: float) -> _Job | None:
        """None after a silence, or once the session is taken, deleted or drained."""
        coming = asyncio.create_task(self.jobs.get())
        closed = asyncio.create_task(connection.replies())
        await asyncio.wait([coming, closed], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        closed.cancel()
        return None if coming.cancel() else coming.result()


async def _feed(connection: Connection, phone: Phone, times: Floats, frames: Floats) -> bytes:
    block = Block(connection.state.next, frames.astype(np.float32), times.astype(np.float64))
    await connection.feed(block, memo=phone.memo.model_dump_json().encode())
    replies = await connection.replies()
    if replies and is_update(replies[0]):
        return replies[0]
    error = connection.error
    raise Refusal(error.code, error.message) if error else superseded()
