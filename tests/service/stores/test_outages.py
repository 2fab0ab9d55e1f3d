"""The Python client against stores that really fail."""

import asyncio
import signal
import sys
import time

import httpx
import pytest

from benchmarks import servers
from benchmarks.servers import wait_for
from motionwire_client.errors import FramesLost
from motionwire_service.stores import open_store, redis_calls
from motionwire_service.stores.base import StoreError
from tests.service.harness import (
    Wire,
    copy_store,
    local,
    play_half_in_flight,
    spans,
    streaming,
)


@pytest.mark.slow
def test_redis_may_restart_stall_and_fill_up(artifacts, redis, motion, expected, monkeypatch):
    def ready():
        return server.http.get("/health/ready").status_code == 200

    monkeypatch.setattr(redis_calls, "TIMEOUT_S", 1.5)
    with local(artifacts / "imu", redis.url) as server, streaming(server.url, motion) as stream:
        play_half_in_flight(stream, motion.frames[:400])
        redis.kill()
        assert not ready()
        redis.start()
        stream.push(motion.frames[400:600])

        redis.signal(signal.SIGSTOP)
        stream.send(motion.frames[600:800])
        wait_for(lambda: not server.worker.registry.connections)
        assert not ready()
        redis.signal(signal.SIGCONT)
        stream.push(motion.frames[800:1000])

        redis.call("CONFIG", "SET", "maxmemory", "1")
        stream.send(motion.frames[1000:])
        wait_for(lambda: not server.worker.registry.connections)
        assert server.http.get(f"/v1/sessions/{stream.session}").json()["next"] == 1000
        assert not ready()
        redis.call("CONFIG", "SET", "maxmemory", "0")
        stream.end()
        assert spans(server.http.get("/v1/segments").json()["segments"]) == expected
    assert spans(stream.segments) == expected


def test_sessions_still_expire_from_a_full_redis(
    artifacts, redis, motion, expected, pass_deadlines
):
    with local(artifacts / "imu", redis.url) as server:
        with Wire(server) as wire:
            wire.start(motion)
            wire.push(motion.frames, 0)
        redis.call("CONFIG", "SET", "maxmemory", "1")
        pass_deadlines()
        wait_for(lambda: not redis.call("KEYS", "*:session:*"))
        assert spans(server.http.get("/v1/segments").json()["segments"]) == expected


@pytest.mark.slow
def test_a_sentinel_failover_that_loses_writes_loses_no_segment(
    artifacts, needs, tmp_path, motion, expected
):
    needs("redis-server")
    with (
        servers.sentinel(tmp_path) as group,
        local(artifacts / "imu", group.url) as server,
        streaming(server.url, motion) as stream,
    ):
        primary, replica = group.nodes
        stream.push(motion.frames[:300])
        wait_for(lambda: replica.call("KEYS", "*:log"))
        primary.call("ACL", "SETUSER", "default", "-psync", "-sync")
        primary.call("CLIENT", "KILL", "TYPE", "replica")
        assert stream.push(motion.frames[300:1100]).segments
        primary.kill()
        stream.send(motion.frames[1100:])
        assert stream.end().lost == []
        assert spans(server.http.get("/v1/segments").json()["segments"]) == expected
    assert spans(stream.segments) == expected


@pytest.mark.slow
def test_a_cluster_may_move_a_sessions_slot_while_it_streams(
    artifacts, needs, tmp_path, motion, expected
):
    needs("redis-server")
    with (
        servers.cluster(tmp_path, 2) as group,
        local(artifacts / "imu", group.url) as server,
        streaming(server.url, motion) as stream,
    ):
        stream.push(motion.frames[:500])
        target, source = sorted(group.nodes, key=lambda node: len(node.call("KEYS", "*:log")))
        slot = source.call("CLUSTER", "KEYSLOT", *source.call("KEYS", "*:log"))
        ids = [node.call("CLUSTER", "MYID") for node in (source, target)]
        target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", ids[0])
        source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", ids[1])
        # Half moved: the hash of the session is gone from the source, and its log is still there.
        keys = sorted(
            source.call("CLUSTER", "GETKEYSINSLOT", slot, 99),
            key=lambda key: not key.endswith(stream.session),
        )
        for moved, frames in (
            (keys[:1], motion.frames[500:800]),
            (keys[1:], motion.frames[800:1000]),
        ):
            source.call("MIGRATE", "127.0.0.1", target.port, "", 0, 5000, "KEYS", *moved)
            stream.send(frames)
            time.sleep(0.3)
        for node in (target, source):
            node.call("CLUSTER", "SETSLOT", slot, "NODE", ids[1])
        stream.send(motion.frames[1000:])
        stream.end()
        assert spans(server.http.get("/v1/segments").json()["segments"]) == expected
    assert spans(stream.segments) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="limits a running process's file size")
@pytest.mark.slow
def test_a_full_disk_under_sqlite_refuses_frames_until_there_is_room(
    artifacts, tmp_path, motion, expected
):
    import resource

    with (
        servers.serving(artifacts / "imu", tmp_path) as server,
        streaming(server.url, motion) as stream,
    ):
        stream.push(motion.frames[:500])
        room = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, room[1]))
        stream.send(motion.frames[500:])
        wait_for(lambda: "store failed" in server.log())
        assert httpx.get(f"{server.url}/v1/sessions/{stream.session}").json()["next"] == 500
        assert httpx.get(f"{server.url}/health/ready").status_code == 503
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, room)
    assert spans(stream.segments) == expected


def test_frames_that_neither_side_has_end_in_an_error_that_names_them(
    artifacts, tmp_path, motion, monkeypatch
):
    monkeypatch.setattr("motionwire_client.resume.KEEP_BYTES", 1000)
    with local(artifacts / "imu", tmp_path) as server, streaming(server.url, motion) as stream:
        stream.push(motion.frames[:300])
        copy_store(tmp_path / "store.sqlite", tmp_path / "replica")
        stream.push(motion.frames[300:900])
        copy_store(tmp_path / "replica", tmp_path / "store.sqlite")
        assert "lost frames 300 to 900" in stream.push(motion.frames[900:]).notices[0]
        with pytest.raises(FramesLost, match="300 to 900") as lost:
            stream.end()
    assert [s.index for s in stream.segments] == list(range(lost.value.summary.segment_count))


@pytest.mark.slow
def test_a_server_waits_for_a_cluster_that_is_forming_again(artifacts, needs, tmp_path):
    needs("redis-server")
    with servers.cluster(tmp_path, 2) as group:
        group.nodes[1].kill()
        group.nodes[1].start()
        assert "cluster_state:fail" in group.nodes[1].call("CLUSTER", "INFO")
        with local(artifacts / "imu", group.url) as server:
            assert server.http.get("/health/ready").status_code == 200


@pytest.fixture
def loading_redis(needs, tmp_path):
    """It takes 10 ms over each of its keys, and answers between any two."""
    needs("redis-server")
    slowly = ["--key-load-delay", "10000", "--loading-process-events-interval-bytes", "1024"]
    with servers.redis(tmp_path, "--appendonly", "no", "--rdbcompression", "no", *slowly) as redis:
        redis.call("MSET", *(word for key in range(300) for word in (key, bytes(1024))))
        redis.call("SAVE")
        redis.kill()
        with servers.Process(redis.command, redis.port, redis.folder):
            yield redis


@pytest.mark.slow
def test_a_server_waits_for_a_redis_that_is_loading(artifacts, loading_redis):
    assert loading_redis.call("INFO")["loading"]
    with local(artifacts / "imu", loading_redis.url) as server:
        assert server.http.get("/health/ready").status_code == 200


@pytest.mark.slow
def test_the_wait_for_redis_ends_with_its_cause(loading_redis, monkeypatch):
    loading_redis.call("CONFIG", "SET", "key-load-delay", 50_000)
    monkeypatch.setattr(redis_calls, "COMING_UP_S", 0.2)
    with pytest.raises(StoreError, match="loading"):
        asyncio.run(open_store(loading_redis.url))
