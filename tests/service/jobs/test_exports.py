"""The bounds on a server's exports. A quick job stands in for the compiler."""

import asyncio
import os
import socket
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks.servers import wait_for
from motionwire_client.errors import LimitError
from motionwire_service.errors import Refusal
from motionwire_service.jobs import process, processes, tasks
from motionwire_service.jobs.processes import Jobs
from tests.service.harness import PATIENCE_S, local

pytestmark = pytest.mark.slow

FOR_EVER = 3600


@dataclass
class Gated:
    """A model whose export ends once its file `go` is there, and fails if that is not empty."""

    folder: Path

    @property
    def manifest(self):
        return SimpleNamespace(version=self.folder.name)

    def tries(self):
        return len(list(self.folder.glob("try*")))

    def let_go(self, failure=""):
        (self.folder / "draft").write_text(failure)
        (self.folder / "draft").replace(self.folder / "go")
        return self


def gated_export(model):
    (model.folder / f"try{model.tries()}").touch()
    while not (model.folder / "go").exists():
        time.sleep(0.01)
    if failure := (model.folder / "go").read_text():
        raise RuntimeError(failure)
    return {"model.bin": model.manifest.version.encode()}


@pytest.fixture
def gated(tmp_path, monkeypatch):
    """`gated(version)` is a model. A job process can import this module, and is not starved."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]), prepend=os.pathsep)
    monkeypatch.setattr(tasks, "export", gated_export)
    monkeypatch.setattr(processes, "LONG_NICENESS", 0)
    monkeypatch.setattr(process, "ABANDONED_S", 0.0)

    def model(version):
        (tmp_path / version).mkdir()
        return Gated(tmp_path / version)

    return model


async def begun(jobs, model):
    asking = asyncio.create_task(jobs.export(model, "shop"))
    await asyncio.to_thread(wait_for, model.tries, PATIENCE_S)
    return asking


def test_a_first_export_outlasts_its_caller_and_a_later_one_does_not(gated):
    async def run(jobs):
        first, left, last = gated("first"), gated("left"), gated("last").let_go()
        asking = await begun(jobs, first)
        with pytest.raises(Refusal, match="too many jobs waiting"):
            await jobs.export(first, "shop")
        asking.cancel()
        await asyncio.wait([asking])
        assert await jobs.export(first.let_go(), "shop") == {"model.bin": b"first"}
        (await begun(jobs, left)).cancel()
        both = await asyncio.gather(jobs.export(last, "lab"), jobs.export(first, "lab"))
        assert both == [{"model.bin": b"last"}, {"model.bin": b"first"}]
        assert first.tries() == last.tries() == 1

    with closing(Jobs(2048, FOR_EVER)) as jobs:
        jobs.MAX_WAITING = 1
        asyncio.run(run(jobs))


def test_an_export_is_stopped_at_its_time(gated, monkeypatch):
    async def run(jobs):
        with monkeypatch.context() as patch, pytest.raises(Refusal, match="could not compile"):
            patch.setattr(processes, "FIRST_EXPORT_S", 0.1)
            patch.setattr(processes, "FAILURE_KEPT_S", 0.0)
            await jobs.export(gated("endless"), "shop")
        await asyncio.sleep(0.01)  # timers fire in order, so the failure is then forgotten
        assert await jobs.export(gated("first").let_go(), "shop")
        with pytest.raises(LimitError, match=r"0\.1 s"):
            await jobs.export(gated("later"), "shop")

    with closing(Jobs(2048, seconds=0.1)) as jobs:
        asyncio.run(run(jobs))


def test_a_failed_compile_is_not_tried_again_at_once(gated):
    async def run(jobs):
        for owner in ("shop", "shop", "lab"):
            with pytest.raises(Refusal, match="tries again 10 minutes after"):
                await jobs.export(model, owner)

    model = gated("broken").let_go("LLVM ERROR")
    with closing(Jobs(2048, FOR_EVER)) as jobs:
        asyncio.run(run(jobs))
    assert model.tries() == 1


@pytest.mark.parametrize("route", ["export", "export/model.bin"])
def test_a_request_waits_no_longer_than_its_caller(artifacts, tmp_path, monkeypatch, route):
    waiting = []

    async def endless(_model, owner):
        waiting.append(owner)
        try:
            await asyncio.Event().wait()
        finally:
            waiting.remove(owner)

    with local(artifacts / "imu", tmp_path) as server:
        monkeypatch.setattr(server.worker.jobs, "export", endless)
        with socket.create_connection(("127.0.0.1", server.port)) as line:
            line.sendall(f"GET /v1/models/imu/{route} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            wait_for(lambda: waiting, PATIENCE_S)
        wait_for(lambda: not waiting, PATIENCE_S)
