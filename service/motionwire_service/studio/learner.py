"""One training or adapting at a time, in a process that can be killed."""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from pydantic import ValidationError

from motionwire.errors import DataError, MotionwireError
from motionwire_service import errors
from motionwire_service.catalog import Catalog
from motionwire_service.jobs.process import Caps, Job, JobProcess
from motionwire_service.jobs.processes import LONG_NICENESS, QUICK_NICENESS
from motionwire_service.studio.learning import PROGRESS, compile_kernels
from motionwire_service.studio.project import Project
from motionwire_service.studio.shapes import Learning


class Learner:
    def __init__(self, project: Project, catalog: Catalog) -> None:
        self._project, self._catalog = project, catalog
        self._task: asyncio.Task[None] | None = None
        self._compiling: asyncio.Task[None] | None = None
        found = self._written()
        self._learning = found and found.model_copy(update={"state": "interrupted"})

    @property
    def learning(self) -> Learning | None:
        if self._is_running:
            self._learning = self._written() or self._learning
        return self._learning

    def compile_meanwhile(self) -> None:
        """After an install, training's kernels take minutes to compile. So does recording."""
        if not (self._compiling or self._task):
            self._compiling = asyncio.create_task(_compile())

    def start(self, learning: Learning, function: Callable[..., None], *arguments: Any) -> None:
        if self._is_running:
            raise DataError("a model is already being made: wait for it, or cancel it")
        if self._compiling:
            self._compiling.cancel()  # each kernel that is done stays in the cache
        self._project.write(PROGRESS, learning.model_dump_json())
        job = Job(function, None, (self._project, learning, *arguments))
        self._learning, self._task = learning, asyncio.create_task(self._run(learning, job))

    async def cancel(self) -> None:
        """When it returns, the process is gone."""
        if self._task and self._learning:
            self._task.cancel()
            await asyncio.wait([self._task])
            if self._is_running:
                self._end(self._learning, state="cancelled")

    async def close(self) -> None:
        await self.cancel()
        if self._compiling:
            self._compiling.cancel()
            await asyncio.wait([self._compiling])

    @property
    def _is_running(self) -> bool:
        return self._learning is not None and self._learning.state == "running"

    async def _run(self, learning: Learning, job: Job) -> None:
        try:
            with closing(JobProcess(QUICK_NICENESS)) as process:
                await process.run(job, Caps())
            await self._catalog.refresh()
        except (MotionwireError, OSError) as error:
            self._end(learning, state="failed", problem=str(error))
        except Exception as error:
            self._end(learning, state="failed", problem=errors.describe(error).message)
        else:
            self._end(learning, state="done", done=1.0)

    def _end(self, learning: Learning, **outcome: Any) -> None:
        self._learning = learning.model_copy(update=outcome)
        self._project.path(PROGRESS).unlink(missing_ok=True)

    def _written(self) -> Learning | None:
        with suppress(OSError, ValidationError):  # it is being written
            return Learning.model_validate_json(self._project.path(PROGRESS).read_bytes())
        return None


async def _compile() -> None:
    with closing(JobProcess(LONG_NICENESS)) as process:
        await process.run(Job(compile_kernels, None, ()), Caps())
