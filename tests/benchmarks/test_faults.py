"""A short run of `benchmarks.faults`, and proof that its checks can fail."""

import asyncio
import sys

import pytest

import motionwire
from motionwire import simulate

if sys.platform != "linux":
    pytest.skip("the harness limits a running process's file size", allow_module_level=True)

from benchmarks.faults import checking, kinds
from benchmarks.faults.rig import Rig
from motionwire_client import aio
from tests.kept_models import kept_model

PLANS = {
    "sqlite": "drop fill_disk kill takeover drop_at_end damage retrain half_open drain",
    "redis": "silence fill_redis cut_power drop_twice stall_redis restart_redis lose_version",
    "sentinel": "takeover fail_over drop",
}


@pytest.fixture(scope="module")
def models(artifacts, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    recordings = simulate.recordings("imu", people=2, seconds=30.0, seed=1)
    kept_model("other-imu", lambda: motionwire.train(recordings)).save(other)
    return [artifacts / "imu", other]


def test_the_short_runs_have_every_kind_of_fault():
    planned = {getattr(kinds, name) for plan in PLANS.values() for name in plan.split()}
    assert planned | {kinds.split_brain} == kinds.KINDS.keys()


@pytest.mark.parametrize("store", PLANS)
@pytest.mark.slow
def test_clients_and_the_feed_end_with_the_undisturbed_segments(
    store, models, needs, tmp_path, monkeypatch
):
    # Clients notice a silent line sooner, so that the run does not wait for that.
    monkeypatch.setattr(aio, "PING_EVERY_S", 0.5)
    monkeypatch.setattr(aio, "PING_TIMEOUT_S", 2.0)
    monkeypatch.setattr(aio, "OPEN_TIMEOUT_S", 5.0)
    if store != "sqlite":
        needs("redis-server")
    with Rig(store, tmp_path, models, seed=0).processes() as rig:
        asyncio.run(rig.run([getattr(kinds, name) for name in PLANS[store].split()]))
        outcomes = checking.check(rig)
        assert rig.complaints == []
        assert outcomes[checking.EXACT] and outcomes[checking.FED]
        assert sum(device.reconnects for device in rig.devices) >= len(rig.devices)

        visits = (visit for device in rig.devices for visit in device.visits)
        spoiled = next(visit for visit in visits if visit.segments and not visit.error)
        spoiled.segments[0].end += 1
        checking.check(rig)
    assert [spoiled.session in complaint for complaint in rig.complaints] == [True, True]


@pytest.mark.slow
def test_after_two_primaries_clients_and_a_new_reader_of_the_feed_pass_the_checks(
    models, needs, tmp_path
):
    """A follower is left out: the cursor that it held meanwhile can skip segments."""
    needs("redis-server")
    with Rig("sentinel", tmp_path, models, seed=0).processes() as rig:
        asyncio.run(rig.run([kinds.split_brain]))
        rig.reset_follower()
        outcomes = checking.check(rig)
    assert rig.complaints == []
    assert outcomes[checking.EXACT] and outcomes[checking.FED]
