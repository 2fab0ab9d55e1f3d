"""Servers that the service's tests share. A test that breaks one starts its own with `servers`."""

import time
from types import SimpleNamespace

import httpx
import pytest

from benchmarks import servers
from motionwire import simulate
from motionwire_service import worker
from motionwire_service.sessions import expiry
from motionwire_service.settings import ServerSettings
from tests.service import harness


@pytest.fixture(scope="session")
def motion():
    """Half a minute of a simulated person whom the models have not seen."""
    return simulate.recordings("imu", people=1, seconds=30.0, seed=11)[0]


@pytest.fixture(scope="session")
def shared_redis(needs, tmp_path_factory):
    needs("redis-server")
    with servers.redis(tmp_path_factory.mktemp("redis")) as redis:
        yield redis


@pytest.fixture
def redis(needs, tmp_path):
    """One of the test's own, to break."""
    needs("redis-server")
    with servers.redis(tmp_path) as running:
        yield running


@pytest.fixture(scope="session")
def shared_cluster(needs, tmp_path_factory):
    needs("redis-server")
    with servers.cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def server(artifacts, tmp_path_factory):
    """A server with default settings and the models `imu`, `skeleton` and `clips`."""
    with servers.serving(artifacts, tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def http(server):
    with httpx.Client(base_url=server.url, timeout=harness.PATIENCE_S, trust_env=False) as client:
        yield client


@pytest.fixture(scope="session")
def expected(imu_model, motion):
    """The segments of `motion` when nothing goes wrong."""
    return harness.undisturbed(imu_model, motion.frames)


@pytest.fixture
def pass_deadlines(monkeypatch):
    """Call it, and `harness.local` servers find every session overdue.

    With a short time to live, sessions would expire while a slow machine was still preparing them.
    """
    monkeypatch.setattr(worker, "SWEEP_EVERY_S", 0.2)
    later = SimpleNamespace(time=lambda: time.time() + ServerSettings.session_ttl)
    return lambda: monkeypatch.setattr(expiry, "time", later)


@pytest.fixture(params=["sqlite", "redis", pytest.param("cluster", marks=pytest.mark.slow)])
def any_store(request, tmp_path):
    """An empty store, as `harness.local` takes it."""
    if request.param == "sqlite":
        return tmp_path
    shared = request.getfixturevalue(f"shared_{request.param}")
    for node in getattr(shared, "nodes", [shared]):
        node.call("FLUSHALL")
    return shared.url
