"""A request's jobs, which take their owner's turn and stop when the caller leaves."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.requests import ClientDisconnect

from motionwire.api import Model
from motionwire_service.access import Caller
from motionwire_service.jobs.processes import Jobs, Result
from motionwire_service.web.context import Sender, TheWorker


@dataclass(frozen=True)
class RequestJobs:
    request: Request
    jobs: Jobs
    caller: Caller

    async def run(
        self, function: Callable[..., Result], model: "Model | None", *arguments: Any, quick: bool
    ) -> Result:
        """As `Jobs.run`. Read the body first, for what is left of it is thrown away."""
        return await self._unless_gone(
            self.jobs.run(function, model, *arguments, quick=quick, owner=self.caller.owner)
        )

    async def export(self, model: Model) -> dict[str, bytes]:
        return await self._unless_gone(self.jobs.export(model, self.caller.owner))

    async def _unless_gone(self, work: Coroutine[Any, Any, Result]) -> Result:
        job = asyncio.create_task(work)
        leaving = asyncio.create_task(self._until_gone())
        try:
            await asyncio.wait([job, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            job.cancel()
            leaving.cancel()
        if job.done():
            return job.result()
        raise leaving.exception() or ClientDisconnect

    async def _until_gone(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass


async def _request_jobs(request: Request, worker: TheWorker, caller: Sender) -> RequestJobs:
    return RequestJobs(request, worker.jobs, caller)


CallersJobs = Annotated[RequestJobs, Depends(_request_jobs)]
"""For the holder of a key, or of a token that may do more than watch."""
