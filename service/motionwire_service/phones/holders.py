"""Hold a phone's session from one push to the next, as a socket would.

Resuming for each push would cost several times the push itself. If a push lands on another worker,
that one takes the session, and the store refuses whatever this one still tries to write.
"""

import asyncio
import random
from typing import Any, NamedTuple

import numpy as np
import orjson

from motionwire.arrays import Floats
from motionwire.signals.channels import Schema
from motionwire_client.protocol.binary import Block
from motionwire_client.protocol.messages import Start
from motionwire_service.errors import Refusal
from motionwire_service.phones.phone import Memo, Phone
from motionwire_service.phones.push import Push
from motionwire_service.sessions import records
from motionwire_service.sessions.committer import superseded
from motionwire_service.sessions.connection import Connection
from motionwire_service.stores.base import StoreError, Wanted
from motionwire_service.worker import Worker

RETRY_S = 10.0
"""The app is not known to send a push again, so a store that fails over is waited for here."""
FIRST_PAUSE_S, MAX_PAUSE_S = 0.01, 1.0
SILENCE_S = 10.0
SILENT_BATCHES = 3
_PASSING = ("superseded", "busy", "store_unavailable", "unknown_session")

Update = dict[str, Any]


class Target(NamedTuple):
    worker: Worker
    session: str
    owner: str
    start: Start


class _Job(NamedTuple):
    push: Push
    raw_ios: bool
    answer: asyncio.Future[Update | Exception]


_holders: dict[str, "_Holder"] = {}


async def deliver(target: Target, push: Push, raw_ios: bool) -> Update:
    """Recognise and store a push. Trying again is safe, since a repeated push changes nothing."""
    loop, pause = asyncio.get_running_loop(), FIRST_PAUSE_S
    deadline = loop.time() + RETRY_S
    while True:
        if target.session not in _holders:
            _holders[target.session] = _Holder(target)
        job = _Job(push, raw_ios, loop.create_future())
        _holders[target.session].jobs.put_nowait(job)
        outcome = await asyncio.shield(job.answer)
        if not isinstance(outcome, Exception):
            return outcome
        passing = isinstance(outcome, Refusal) and outcome.error.code in _PASSING
        if not (passing or isinstance(outcome, StoreError)) or loop.time() > deadline:
            raise outcome
        await asyncio.sleep(random.uniform(0, pause))
        pause = min(2 * pause, MAX_PAUSE_S)


class _Holder:
    def __init__(self, target: Target) -> None:
        self.jobs: asyncio.Queue[_Job] = asyncio.Queue()
        self._target = target
        self._job: _Job | None = None
        self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        worker, session, owner, start = self._target
        self._job = await self.jobs.get()
        try:
            if stored := await worker.store.read(session, Wanted()):
                # The session keeps the version that it began on, whatever was deployed since.
                fixed = records.parsed(stored).header.model_dump(
                    include={"channels", "rate", "units"}
                )
                start = start.model_copy(update=fixed)
            async with worker.registry.hold(start, owner, named=session) as (connection, ready, _):
                if ready.ended:
                    raise Refusal("ended", "this recording's session has ended: start a new one")
                await self._listen(connection)
        except Exception as error:
            if self._job:
                self._job.answer.set_result(error)
        finally:
            del _holders[session]
            while not self.jobs.empty():
                self.jobs.get_nowait().answer.set_result(superseded())

    async def _listen(self, connection: Connection) -> None:
        header = connection.state.header
        model = Schema(header.channels, header.units)
        while job := self._job:
            phone = Phone(Memo.load(connection.state.status.memo), model, header.rate, job.raw_ios)
            update = await _store(connection, phone, *phone.hear(job.push))
            self._job = None
            job.answer.set_result(Refusal("bad_data", phone.problem) if phone.problem else update)
            batch_seconds = (job.push.last - job.push.first) / 1e9
            self._job = await self._next(connection, max(SILENCE_S, SILENT_BATCHES * batch_seconds))
            if self._job is None and not connection.closing:
                await _store(connection, phone, *phone.fall_silent())

    async def _next(self, connection: Connection, seconds: float) -> _Job | None:
        """None after a silence, or once the session is taken, deleted or drained."""
        coming = asyncio.create_task(self.jobs.get())
        closed = asyncio.create_task(connection.replies())
        await asyncio.wait([coming, closed], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        closed.cancel()
        return None if coming.cancel() else coming.result()


async def _store(connection: Connection, phone: Phone, times: Floats, frames: Floats) -> Update:
    block = Block(connection.state.next, frames.astype(np.float32), times.astype(np.float64))
    await connection.feed(block, memo=phone.memo.model_dump_json().encode())
    replies = await connection.replies()
    update: Update = orjson.loads(replies[0]) if replies else {}
    if update.get("type") != "update":
        raise (
            Refusal(connection.error.code, connection.error.message)
            if connection.error
            else superseded()
        )
    return update
