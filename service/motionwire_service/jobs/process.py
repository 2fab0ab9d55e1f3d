"""One job process, and the watch on the memory and time that each of its jobs takes."""

import asyncio
import math
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import psutil

from motionwire.api import Model
from motionwire_client.errors import LimitError
from motionwire_service.errors import Refusal
from motionwire_service.logs import log

MODELS_HELD = 16
WATCH_EVERY_S = 0.05
ATTEMPTS = 2
ABANDONED_S = 2.0
"""A job that nobody waits for may take this long to finish, which spares a new process's start."""
# A virtual environment's python.exe only launches Python, whose memory and time would go unwatched.
# It is passed by, as multiprocessing does.
_PYTHON = vars(sys)["_base_executable"] if sys.platform == "win32" else sys.executable
_VENV = {"__PYVENV_LAUNCHER__": sys.executable} if sys.platform == "win32" else {}


class Job(NamedTuple):
    function: Callable[..., Any]
    model: "Model | None"
    arguments: tuple[Any, ...]


class Caps(NamedTuple):
    megabytes: float = math.inf
    seconds: float = math.inf
    cpu_seconds: float = math.inf


class OutOfCpuTime(Exception):
    pass


class JobLost(Refusal):
    def __init__(self) -> None:
        super().__init__("busy", "the job's process died, perhaps for lack of memory: retry")


@dataclass
class _Run:
    job: Job
    caps: Caps
    started_at: float = math.inf
    abandoned_at: float = math.inf
    cpu_at_start: float | None = None
    stopped_by: Exception | None = None

    def excess(self, process: psutil.Process) -> Exception | None:
        """Why it may not go on. Polled, since no limit that a system enforces is portable."""
        now, cpu = time.monotonic(), sum(process.cpu_times()[:2])
        if self.cpu_at_start is None:
            self.cpu_at_start = cpu
        if process.memory_info().rss > self.caps.megabytes * 2**20:
            return LimitError(
                f"a job may take at most {self.caps.megabytes:,} MiB of memory: send less at a time"
            )
        if now - self.started_at > self.caps.seconds:
            return LimitError(
                f"a job may take at most {self.caps.seconds:g} s: send less at a time"
            )
        if now - self.abandoned_at > ABANDONED_S:
            return TimeoutError("its caller has left")
        return OutOfCpuTime() if cpu - self.cpu_at_start > self.caps.cpu_seconds else None


class JobProcess:
    """It starts on first use. A thread waits for it, and jobs run in order."""

    def __init__(self, niceness: int) -> None:
        self._niceness = niceness
        self._thread = ThreadPoolExecutor(1, "jobs")
        self._process: subprocess.Popen[bytes] | None = None
        self._held: list[str] = []
        self._unfinished: set[Future[Any]] = set()
        self._running: _Run | None = None
        self._watching: asyncio.Task[None] | None = None
        self._closed = False

    async def run(self, job: Job, caps: Caps) -> Any:
        run = _Run(job, caps)
        future = self._thread.submit(self._call, run)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        if self._watching is None or self._watching.done():
            self._watching = asyncio.create_task(self._watch())
        try:
            return await asyncio.wrap_future(future)
        finally:
            run.abandoned_at = time.monotonic()

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown(wait=False, cancel_futures=True)
        if process := self._process:
            process.kill()
        self._thread.shutdown()
        self._stop()

    async def _watch(self) -> None:
        while self._unfinished:
            await asyncio.sleep(WATCH_EVERY_S)
            run, process = self._running, self._process
            if run and process and not run.stopped_by:
                with suppress(psutil.NoSuchProcess):
                    if excess := run.excess(psutil.Process(process.pid)):
                        cause = repr(excess)
                        log.warning("job stopped", job=run.job.function.__name__, cause=cause)
                        run.stopped_by = excess
                        process.kill()

    def _call(self, run: _Run) -> Any:
        for _ in range(ATTEMPTS):
            run.started_at, run.cpu_at_start, self._running = time.monotonic(), None, run
            try:
                result, error = self._exchange(run.job)
            except (OSError, EOFError, pickle.UnpicklingError) as failure:
                self._stop()
                if run.stopped_by:
                    raise run.stopped_by from None
                if self._closed:
                    break
                log.error("job process died", job=run.job.function.__name__, cause=repr(failure))
                continue
            except Exception:
                self._stop()  # its streams are out of step
                raise
            finally:
                self._running = None
            if error:
                raise error
            return result
        raise JobLost

    def _exchange(self, job: Job) -> tuple[Any, Exception | None]:
        if self._process is None or self._process.poll() is not None:
            self._stop()
            command = [_PYTHON, "-P", "-m", f"{__package__}.worker"]
            command += [str(self._niceness), str(os.getpid())]
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | _VENV
            )
        if self._closed:  # too early for `close` to have killed the process
            raise EOFError
        assert self._process.stdin and self._process.stdout
        version = job.model.manifest.version if job.model else None
        added = {version: job.model} if version and version not in self._held else {}
        if version:
            self._held = [*(held for held in self._held if held != version), version][-MODELS_HELD:]
        pickle.dump((self._held, added, version, job.function, job.arguments), self._process.stdin)
        self._process.stdin.flush()
        answer: tuple[Any, Exception | None] = pickle.load(self._process.stdout)
        return answer

    def _stop(self) -> None:
        process, self._process, self._held = self._process, None, []
        if process:
            with suppress(OSError), process:  # a broken pipe, which Windows calls invalid
                process.kill()
