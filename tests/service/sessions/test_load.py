"""When a worker has no time for another session."""

from types import SimpleNamespace

import pytest

from benchmarks.servers import wait_for
from motionwire_service.sessions import load
from tests.service.harness import Wire, local


@pytest.mark.parametrize(
    ("sessions", "share", "replayed", "full"),
    [(500, 1.0, 0, True), (500, 0.7, 0, False), (500, 1.0, 400, False), (5, 1.0, 0, False)],
)
def test_a_worker_is_saturated_by_live_sessions_and_not_by_a_replay(
    monkeypatch, sessions, share, replayed, full
):
    now = SimpleNamespace(second=0)
    clocks = SimpleNamespace(monotonic=lambda: now.second, thread_time=lambda: share * now.second)
    monkeypatch.setattr(load, "time", clocks)
    meter = load.Load()
    for second in range(1, 8):
        now.second = second
        meter.measure(dict.fromkeys(range(sessions), now.second) | {"file": replayed * now.second})
    assert meter.saturated(sessions) == full


def test_a_full_worker_says_busy_until_a_place_is_free(artifacts, tmp_path, motion):
    with local(artifacts / "imu", tmp_path, max_sessions=1) as server:
        with Wire(server) as first, Wire(server) as second, Wire(server) as again:
            session = first.start(motion)["session"]
            error = second.start(motion)
            assert (error["code"], error["retry"], second.close_code()) == ("busy", True, 1013)
            assert again.start(motion, session=session)["type"] == "ready"
        wait_for(lambda: not server.worker.registry.connections)
        with Wire(server) as third:
            assert third.start(motion)["type"] == "ready"
