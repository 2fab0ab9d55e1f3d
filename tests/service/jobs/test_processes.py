"""Jobs that die, overrun or are given up. Their functions are the standard library's."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from benchmarks.servers import wait_for
from motionwire_client.errors import LimitError
from motionwire_service.errors import Refusal
from motionwire_service.jobs import process, processes
from motionwire_service.jobs.processes import Jobs
from tests.service.harness import has_ended, local

FOR_EVER = 3600


@pytest.fixture
def jobs():
    with closing(Jobs(megabytes=512, seconds=FOR_EVER)) as running:
        yield running


def touch_and_wait(mark):
    """Source for `exec`: a job that never ends the first time, and at once the second."""
    path = repr(str(mark))
    return f"import os, time\nif not os.path.exists({path}): os.mkdir({path}); time.sleep(1e4)"


def test_a_job_whose_process_is_killed_runs_again(jobs, tmp_path):
    async def run():
        first = await jobs.run(os.getpid, None, quick=True)
        job = asyncio.create_task(
            jobs.run(exec, None, touch_and_wait(tmp_path / "begun"), quick=True)
        )
        await asyncio.to_thread(wait_for, (tmp_path / "begun").exists)
        psutil.Process(first).kill()
        await job
        assert await jobs.run(os.getpid, None, quick=True) != first

    asyncio.run(run())


def test_a_job_that_always_kills_its_process_is_to_be_retried_later(jobs):
    with pytest.raises(Refusal, match="died") as refusal:
        asyncio.run(jobs.run(os._exit, None, 1, quick=True))
    assert (refusal.value.error.code, refusal.value.error.retry) == ("busy", True)


def test_a_job_is_stopped_at_its_memory_and_the_next_one_runs(jobs):
    hoard = f"import time; kept = b'x' * 600 * 2**20; time.sleep({FOR_EVER})"
    with pytest.raises(LimitError, match="512 MiB of memory"):
        asyncio.run(jobs.run(exec, None, hoard, quick=False))
    with pytest.raises(LimitError, match="more memory than there is"):
        asyncio.run(jobs.run(bytes, None, 2**60, quick=False))


def test_a_job_is_stopped_at_its_time():
    with closing(Jobs(512, seconds=0.2)) as jobs, pytest.raises(LimitError, match=r"0\.2 s"):
        asyncio.run(jobs.run(time.sleep, None, FOR_EVER, quick=False))


def test_a_small_job_that_turns_out_long_moves_to_the_other_process(jobs, monkeypatch):
    async def run():
        quick = await jobs.run(os.getpid, None, quick=True)
        monkeypatch.setattr(processes, "QUICK_CPU_S", 0.1)
        await jobs.run(exec, None, f"import os\nwhile os.getpid() == {quick}: pass", quick=True)
        assert not psutil.pid_exists(quick)

    asyncio.run(run())


def test_owners_take_turns(jobs):
    async def run():
        owners = "shop", "shop", "shop", "lab"
        clock = time.perf_counter_ns  # Windows' monotonic clock is too coarse to order them
        each = (jobs.run(clock, None, quick=False, owner=owner) for owner in owners)
        return [owner for _, owner in sorted(zip(await asyncio.gather(*each), owners, strict=True))]

    assert asyncio.run(run()) == ["shop", "lab", "shop", "shop"]


@pytest.mark.slow
def test_a_job_stops_when_its_caller_leaves(artifacts, tmp_path, monkeypatch):
    monkeypatch.setattr(process, "ABANDONED_S", 0.0)
    with local(artifacts / "imu", tmp_path) as server:
        run = server.worker.jobs.run

        def endless(*_, **options):
            return run(exec, None, touch_and_wait(tmp_path / "begun"), **options)

        with (
            monkeypatch.context() as patch,
            socket.create_connection(("127.0.0.1", server.port)) as line,
        ):
            patch.setattr(server.worker.jobs, "run", endless)
            line.sendall(b"POST /v1/models/imu/segment?format=html&cycle_start=wave HTTP/1.1\r\n")
            line.sendall(b"Host: localhost\r\nContent-Length: 2\r\n\r\n{}")
            wait_for((tmp_path / "begun").exists)
        assert server.http.get("/v1/models/imu/explain?format=html").status_code == 200


@pytest.mark.slow
def test_a_busy_job_process_ends_with_its_server(tmp_path):
    source = (
        "import asyncio, sys; from motionwire_service.jobs.processes import Jobs\n"
        "asyncio.run(Jobs(512, 3600).run(exec, None, sys.argv[1], quick=False))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", source, touch_and_wait(tmp_path / "begun")]
    ) as server:
        try:
            wait_for((tmp_path / "begun").exists)
            (job,) = psutil.Process(server.pid).children()
        finally:
            server.kill()
    wait_for(lambda: has_ended(job))
