"""Two job processes, one for quick jobs and one for long ones, at which owners take turns."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, TypeVar

from motionwire.api import Model
from motionwire_service import metrics
from motionwire_service.errors import Refusal
from motionwire_service.jobs import tasks
from motionwire_service.jobs.process import Caps, Job, JobProcess, OutOfCpuTime

Result = TypeVar("Result")

QUICK_BYTES = 256 * 2**10
"""A request up to this size is a quick job."""
QUICK_CPU_S = 10.0
"""Past this, a job was not quick after all, and begins again among the long ones."""
# Both give way to live sessions when cores are short.
QUICK_NICENESS = 2
LONG_NICENESS = 15
EXPORTS_HELD = 16


class Jobs:
    MAX_WAITING = 4096

    def __init__(self, megabytes: int, seconds: float) -> None:
        self._caps = Caps(megabytes, seconds)
        self._quick, self._long = JobProcess(QUICK_NICENESS), JobProcess(LONG_NICENESS)
        # An owner's places in each queue. A second one keeps the quick process from idling.
        self._quick_places = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(2))
        self._long_places = defaultdict[str, asyncio.Semaphore](asyncio.Semaphore)
        self._waiting = Counter[str]()
        self._exporting = asyncio.Lock()
        self._exports: dict[str, dict[str, bytes]] = {}

    async def run(
        self,
        function: Callable[..., Result],
        model: "Model | None",
        *arguments: Any,
        quick: bool,
        owner: str = "",
    ) -> Result:
        """Call a module's `function(model, *arguments)`, without the model if there is none.

        Live sessions' jobs have no owner, and take their turns together. Cancelling stops a job.
        """
        if self._waiting[owner] >= self.MAX_WAITING:
            raise Refusal("busy", "the server has too many jobs waiting: retry in a moment")
        self._waiting[owner] += 1
        began = time.perf_counter()
        try:
            result: Result = await self._in_turn(
                Job(function, model, arguments), owner, quick=quick
            )
            return result
        finally:
            self._waiting[owner] -= 1
            metrics.JOBS.labels(function.__name__).observe(time.perf_counter() - began)

    async def warm_up(self, model: Model) -> None:
        """With no caps: compiling can take minutes, and is no caller's doing."""
        await self._quick.run(Job(tasks.warm_up, model, ()), Caps())

    async def compile(self, model: Model) -> None:
        """Put its kernels in the cache on disk, from a process that no other job waits for."""
        with closing(JobProcess(QUICK_NICENESS)) as process:
            await process.run(Job(tasks.warm_up, model, ()), Caps())

    async def export(self, model: Model) -> dict[str, bytes]:
        """Its files for JavaScript. The first of a kind compiles, so no other job waits for it."""
        version = model.manifest.version
        if version not in self._exports:
            async with self._exporting:
                if version not in self._exports:
                    with closing(JobProcess(LONG_NICENESS)) as process:
                        files = await process.run(Job(tasks.export, model, ()), Caps())
                    held = [*self._exports.items(), (version, files)]
                    self._exports = dict(held[-EXPORTS_HELD:])
        return self._exports[version]

    def close(self) -> None:
        self._quick.close()
        self._long.close()

    async def _in_turn(self, job: Job, owner: str, *, quick: bool) -> Any:
        if quick:
            async with self._quick_places[owner]:
                with suppress(OutOfCpuTime):
                    return await self._quick.run(job, self._caps._replace(cpu_seconds=QUICK_CPU_S))
        async with self._long_places[owner]:
            return await self._long.run(job, self._caps)
