"""Two job processes, started on first use: one for quick jobs, one for those that may be long."""

import asyncio
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from motionwire.api import Model
from motionwire_service import metrics
from motionwire_service.errors import Refusal

Result = TypeVar("Result")

QUICK_BYTES = 256 * 2**10
"""A request up to this size is a quick job."""
MODELS_HELD = 16
# Both give way to live sessions when cores are short.
QUICK_NICENESS = 2
LONG_NICENESS = 15


class JobProcess:
    """One process, and the thread that waits for it. Jobs run in order."""

    def __init__(self, niceness: int) -> None:
        self._niceness = niceness
        self._thread = ThreadPoolExecutor(1, "jobs")
        self._process: subprocess.Popen[bytes] | None = None
        self._held: list[str] = []

    async def run(self, job: Callable[..., Any], model: "Model | None", *arguments: Any) -> Any:
        return await asyncio.wrap_future(self._thread.submit(self._call, job, model, arguments))

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.kill()
        self._thread.shutdown()
        self._stop()

    def _call(self, job: Callable[..., Any], model: "Model | None", arguments: Any) -> Any:
        if self._process is None or self._process.poll() is not None:
            self._stop()
            command = [sys.executable, "-P", "-m", f"{__package__}.worker", str(self._niceness)]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin and self._process.stdout
        version = model.manifest.version if model else None
        added = {version: model} if version and version not in self._held else {}
        if version:
            self._held = [*(held for held in self._held if held != version), version][-MODELS_HELD:]
        try:
            pickle.dump((self._held, added, version, job, arguments), self._process.stdin)
            self._process.stdin.flush()
            result, error = pickle.load(self._process.stdout)
        except Exception as failure:
            self._stop()
            raise RuntimeError("the job's process died, perhaps for lack of memory") from failure
        if error:
            raise error
        return result

    def _stop(self) -> None:
        process, self._process, self._held = self._process, None, []
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


class Jobs:
    MAX_WAITING = 4096

    def __init__(self) -> None:
        self._quick, self._long = JobProcess(QUICK_NICENESS), JobProcess(LONG_NICENESS)
        self._waiting = 0

    async def run(
        self, job: Callable[..., Result], model: "Model | None", *arguments: Any, quick: bool
    ) -> Result:
        """Call a module's function, as `job(model, *arguments)` or, with no model, without it."""
        if self._waiting >= self.MAX_WAITING:
            raise Refusal("busy", "the server has too many jobs waiting: retry in a moment")
        self._waiting += 1
        began = time.perf_counter()
        try:
            result: Result = await (self._quick if quick else self._long).run(
                job, model, *arguments
            )
            return result
        finally:
            self._waiting -= 1
            metrics.JOBS.labels(job.__name__).observe(time.perf_counter() - began)

    def close(self) -> None:
        self._quick.close()
        self._long.close()
