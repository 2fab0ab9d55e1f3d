"""Have a clip model classify a session's final segments, one at a time and in order."""

import asyncio
from typing import Protocol

from motionwire.signals.recording import Recording
from motionwire_client.errors import LimitError
from motionwire_client.protocol.messages import Classified, Error
from motionwire_service import errors
from motionwire_service.access import Caller
from motionwire_service.catalog import Catalog
from motionwire_service.errors import Refusal
from motionwire_service.jobs import tasks
from motionwire_service.jobs.process import JobLost
from motionwire_service.jobs.processes import Jobs
from motionwire_service.sessions.state import SessionState

MAX_WAITING = 16
"""With more segments than this waiting, the session's frames wait too."""


class Listener(Protocol):
    closing: bool

    def classified(self, index: int, reply: bytes) -> None: ...

    def fail(self, error: Error) -> None: ...

    def notify(self) -> None: ...


class VerdictWorker:
    def __init__(
        self, state: SessionState, model: str, caller: Caller, catalog: Catalog, jobs: Jobs
    ) -> None:
        self._state, self._model, self._catalog, self._jobs = state, model, catalog, jobs
        self._caller = caller
        self._task: asyncio.Task[None] | None = None

    @property
    def busy(self) -> bool:
        return self._task is not None

    @property
    def behind(self) -> bool:
        return self._task is not None and self._state.verdicts_owed > MAX_WAITING

    def wake(self, listener: Listener) -> None:
        """Begin on the segments that wait. The listener is not kept, which would make a cycle."""
        if self._task is None and self._state.verdict_due:
            self._task = asyncio.create_task(self._run(listener))

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    async def _run(self, listener: Listener) -> None:
        try:
            while self._state.verdict_due:
                verdict = await self._classify(*self._state.next_clip())
                if listener.closing:
                    return
                listener.classified(verdict.segment, self._state.add_verdict(verdict))
        except Exception as error:
            listener.fail(errors.describe(error))
        finally:
            self._task = None
            listener.notify()

    async def _classify(self, index: int, clip: Recording) -> Classified:
        try:
            model = await self._catalog.clip_model(self._model, self._caller)
        except Refusal:
            # Not its words, which can list the caller's personal models: any watcher reads these.
            return Classified(segment=index, error=f"no clip model {self._model!r} is served now")
        try:
            return await self._jobs.run(tasks.verdict, model, index, clip, quick=True)
        except (RuntimeError, JobLost, LimitError) as error:
            return Classified(segment=index, error=errors.describe(error).message)
