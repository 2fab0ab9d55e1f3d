"""Keep several workers running on one port: replace each that dies or stalls.

uvicorn's own supervisor asks a thread, which answers while the event loop is stuck, and it sees
nothing else, not even a death, for as long as it waits for an answer.
"""

import asyncio
import multiprocessing
import signal
import socket
import threading
import time
from contextlib import suppress
from ctypes import c_uint32

import psutil
import uvicorn
from uvicorn.config import STARTUP_FAILURE

from motionwire.errors import MotionwireError
from motionwire_service.logs import log

BEAT_S = 0.25
# Both are counted in the supervisor's own rounds, so a paused machine stalls nobody.
IDLE_STALL_S = 5.0
"""With no heartbeat and no use of the processor: it is stopped or deadlocked."""
BUSY_STALL_S = 30.0
"""With no heartbeat, however hard it works."""
IDLE_CPU_S = 0.05
_SPAWN = multiprocessing.get_context("spawn")


def supervise(config: uvicorn.Config, stop_seconds: float) -> None:
    """Until a signal. Workers then have `stop_seconds` to leave."""
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda caught, _: signals.append(caught))
    with config.bind_socket() as listener:
        workers = [WorkerProcess(config, listener) for _ in range(config.workers)]
        try:
            while not signals:
                for place, worker in enumerate(workers):
                    if worker.is_lost():
                        workers[place] = WorkerProcess(config, listener)
                time.sleep(BEAT_S)
        finally:
            listener.close()  # or callers would queue at a port where nobody accepts
            _stop(workers, time.monotonic() + stop_seconds)


def _stop(workers: "list[WorkerProcess]", deadline: float) -> None:
    for worker in workers:
        worker.process.terminate()
    for worker in workers:
        worker.process.join(max(0.0, deadline - time.monotonic()))
        worker.process.kill()
        worker.process.join()


class Pulse:
    """Tells a stalled worker from its count of heartbeats and its processor time, once a round."""

    def __init__(self) -> None:
        self._beats, self._cpu_seconds = 0, 0.0
        self._silent_seconds = self._idle_seconds = 0.0

    def has_stalled(self, beats: int, cpu_seconds: float) -> bool:
        # Before its first beat it imports, for as long as a crowded machine takes.
        silent = beats > 0 and beats == self._beats
        self._silent_seconds = self._silent_seconds + BEAT_S if silent else 0.0
        self._idle_seconds += BEAT_S
        if beats != self._beats or cpu_seconds > self._cpu_seconds + IDLE_CPU_S:
            self._beats, self._cpu_seconds, self._idle_seconds = beats, cpu_seconds, 0.0
        return self._idle_seconds >= IDLE_STALL_S or self._silent_seconds >= BUSY_STALL_S


class WorkerProcess:
    def __init__(self, config: uvicorn.Config, listener: socket.socket) -> None:
        self._beats = _SPAWN.RawValue(c_uint32)
        self._pulse = Pulse()
        self.process = _SPAWN.Process(target=_work, args=(config, listener, self._beats))
        self.process.start()

    def is_lost(self) -> bool:
        """Ask once a round. A stalled worker is killed."""
        if self.process.is_alive() and self._has_stalled():
            log.error("worker stalled", pid=self.process.pid)
            self.process.kill()
            self.process.join()
        if self.process.exitcode is None:
            return False
        if self.process.exitcode == STARTUP_FAILURE:
            raise MotionwireError("a worker failed to start, and the log has the cause")
        log.warning("worker ended", pid=self.process.pid, status=self.process.exitcode)
        return True

    def _has_stalled(self) -> bool:
        try:
            cpu_seconds = sum(psutil.Process(self.process.pid).cpu_times()[:2])
        except psutil.NoSuchProcess:
            return False
        return self._pulse.has_stalled(self._beats.value, cpu_seconds)


def _work(config: uvicorn.Config, listener: socket.socket, beats: c_uint32) -> None:
    class BeatingServer(uvicorn.Server):
        async def serve(self, sockets: list[socket.socket] | None = None) -> None:
            beating = asyncio.create_task(_beat(beats))
            await super().serve(sockets)
            beating.cancel()

    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(KeyboardInterrupt):
        BeatingServer(config).run([listener])


async def _beat(beats: c_uint32) -> None:
    while True:
        beats.value += 1
        await asyncio.sleep(BEAT_S)


def _end_with_parent() -> None:
    """Or it would hold the port, and serve on with nobody to stop it."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    signal.raise_signal(signal.SIGTERM)
