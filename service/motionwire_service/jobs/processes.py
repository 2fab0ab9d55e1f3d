"""Two job processes, one for quick jobs and one for long ones, at which owners take turns."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

from motionwire.api import Model
from motionwire_service import metrics
from motionwire_service.errors import Refusal
from motionwire_service.jobs import tasks
from motionwire_service.jobs.process import Caps, Job, JobProcess, OutOfCpuTime
from motionwire_service.logs import log

Result = TypeVar("Result")

QUICK_BYTES = 256 * 2**10
"""A request up to this size is a quick job."""
QUICK_CPU_S = 10.0
"""Past this, a job was not quick after all, and begins again among the long ones."""
# Both give way to live sessions when cores are short.
QUICK_NICENESS = 2
LONG_NICENESS = 15
EXPORTS_HELD = 16
FIRST_EXPORT_S = 1800.0
"""It compiles for about 40 s of CPU, of which a busy server leaves it little."""
FAILURE_KEPT_S = 600.0


class Jobs:
    MAX_WAITING = 4096

    def __init__(self, megabytes: int, seconds: float) -> None:
        self._caps = Caps(megabytes, seconds)
        self._quick, self._long = JobProcess(QUICK_NICENESS), JobProcess(LONG_NICENESS)
        # An owner's places in each queue. A second one keeps the quick process from idling.
        self._quick_places = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(2))
        self._long_places = defaultdict[str, asyncio.Semaphore](asyncio.Semaphore)
        self._waiting = Counter[str]()
        self._first_exports: dict[type, asyncio.Task[bool]] = {}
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
        job = Job(function, model, arguments)
        with self._admitted(job, owner):
            result: Result = await self._in_turn(job, owner, quick=quick)
            return result

    async def warm_up(self, model: Model) -> None:
        """With no caps: compiling can take minutes, and is no caller's doing."""
        await self._quick.run(Job(tasks.warm_up, model, ()), Caps())

    async def compile(self, model: Model) -> None:
        """Put its kernels in the cache on disk, from a process that no other job waits for."""
        with closing(JobProcess(QUICK_NICENESS)) as process:
            await process.run(Job(tasks.warm_up, model, ()), Caps())

    async def export(self, model: Model, owner: str) -> dict[str, bytes]:
        """Its files for JavaScript, as a long job once the engine of its kind is compiled."""
        version, kind = model.manifest.version, type(model)
        if version in self._exports:
            return self._exports[version]
        job = Job(tasks.export, model, ())
        with self._admitted(job, owner):
            if kind not in self._first_exports:
                self._first_exports[kind] = asyncio.create_task(self._export_first(job, version))
            if not await asyncio.shield(self._first_exports[kind]):
                raise Refusal(
                    "internal",
                    "the server could not compile the export, and its log has the cause. "
                    f"It tries again {FAILURE_KEPT_S / 60:g} minutes after a failure",
                )
            if version not in self._exports:
                async with self._long_places[owner]:
                    if version not in self._exports:  # a page asks for two files at once
                        self._hold(version, await self._long.run(job, self._caps))
            return self._exports[version]

    def close(self) -> None:
        for first in self._first_exports.values():
            first.cancel()
        self._quick.close()
        self._long.close()

    @contextmanager
    def _admitted(self, job: Job, owner: str) -> Iterator[None]:
        if self._waiting[owner] >= self.MAX_WAITING:
            raise Refusal("busy", "the server has too many jobs waiting: retry in a moment")
        self._waiting[owner] += 1
        began = time.perf_counter()
        try:
            yield
        finally:
            self._waiting[owner] -= 1
            metrics.JOBS.labels(job.function.__name__).observe(time.perf_counter() - began)

    async def _export_first(self, job: Job, version: str) -> bool:
        """Whether it worked. It compiles the engine that all owners need, so it has a process of
        its own, and outlasts its caller: or one who keeps giving up would never get an export."""
        try:
            with closing(JobProcess(LONG_NICENESS)) as process:
                caps = self._caps._replace(seconds=FIRST_EXPORT_S)
                self._hold(version, await process.run(job, caps))
        except Exception as failure:
            log.error("export failed", exc_info=failure)
            loop = asyncio.get_running_loop()
            loop.call_later(FAILURE_KEPT_S, self._first_exports.pop, type(job.model))
            return False
        return True

    def _hold(self, version: str, files: dict[str, bytes]) -> None:
        self._exports = dict([*self._exports.items(), (version, files)][-EXPORTS_HELD:])

    async def _in_turn(self, job: Job, owner: str, *, quick: bool) -> Any:
        if quick:
            async with self._quick_places[owner]:
                with suppress(OutOfCpuTime):
                    return await self._quick.run(job, self._caps._replace(cpu_seconds=QUICK_CPU_S))
        async with self._long_places[owner]:
            return await self._long.run(job, self._caps)
