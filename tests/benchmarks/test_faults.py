"""A short run of `benchmarks.faults`, and proof that its checks can fail."""

import asyncio
import sys

import pytest

import motionwire
from motionwire import simulate

if sys.platform != "linux":
    pytest.skip("the harness limits a running process's file size", allow_module_level=True)

from benchmarks.faults import checking, kinds
from benchmarks.faults.forking import zygote
from benchmarks.faults.rig import Release, Rig
from motionwire_client import aio
from tests.kept_models import kept_model

PLANS = [
    ("sqlite", "upgrade drop fill_disk kill takeover drop_at_end damage retrain restore drain"),
    ("sqlite", "vanish vanish_in_a_loss misbehave damage_header half_open deploy drop_all roll"),
    ("redis", "fill_redis cut_power drop_twice empty_redis stall_redis restart_redis crash_host"),
    ("sentinel", "takeover hand_over silence split_brain drop fail_over"),
    ("cluster-replica", "hand_over_in_cluster deploy"),
]


@pytest.fixture(scope="module")
def release(artifacts, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    recordings = simulate.recordings("imu", people=2, seconds=30.0, seed=1)
    kept_model("other-imu", lambda: motionwire.train(recordings)).save(other)
    with zygote(other) as parent:
        yield Release(parent, [artifacts / "imu", other])


def test_the_short_runs_have_every_kind_of_fault():
    planned = {getattr(kinds, name) for _, plan in PLANS for name in plan.split()}
    assert planned == set(kinds.KINDS)


@pytest.mark.parametrize(("store", "plan"), PLANS)
@pytest.mark.slow
def test_clients_and_the_feed_end_with_the_undisturbed_segments(
    store, plan, release, needs, tmp_path, monkeypatch
):
    # Clients notice a silent line sooner, so that the run does not wait for that.
    monkeypatch.setattr(aio, "PING_EVERY_S", 0.5)
    monkeypatch.setattr(aio, "PING_TIMEOUT_S", 2.0)
    monkeypatch.setattr(aio, "OPEN_TIMEOUT_S", 5.0)
    if store != "sqlite":
        needs("redis-server")
    # Long enough for live sessions to outlast a deploy on a slow machine.
    short = {"ttl": 27} if "vanish" in plan else {}
    # The upgrade is to the same release. `test_released_stores.py` has the last one's stores.
    with Rig(store, tmp_path, [release] * 2, seed=0, **short).processes() as rig:
        asyncio.run(rig.run([getattr(kinds, name) for name in plan.split()]))
    outcomes = checking.check(rig)
    assert rig.complaints == []
    assert outcomes[checking.EXACT] and outcomes[checking.FED] and outcomes["Resumes"]

    visits = (visit for device in rig.devices for visit in device.visits)
    spoiled = next(visit for visit in visits if visit.segments and within_feed(rig, visit))
    spoiled.segments[0].end += 1
    checking.check(rig)
    assert [spoiled.session in complaint for complaint in rig.complaints] == [True, True]


def within_feed(rig, visit):
    return any(segment["session"] == visit.session for segment in rig.stored)
