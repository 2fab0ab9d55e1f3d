"""The Python client against servers and stores that really fail."""

import json
import os
import signal
import subprocess
import sys
import time

import httpx
import pytest

from motionwire_client import blocking
from motionwire_client.errors import FramesLost
from motionwire_service.stores import redis_calls
from tests import servers
from tests.servers import wait_for
from tests.service.harness import KEY, Wire, bearer, copy_store, local, spans


def connect(urls, motion, **options):
    return blocking.connect(urls, "imu", motion.channels, motion.rate, **options)


def play(stream, frames):
    """Push the first half, and leave the second in flight."""
    half = len(frames) // 2
    stream.push(frames[:half])
    for seq in range(half, len(frames), 10):
        stream.send(frames[seq : seq + 10])


@pytest.fixture
def redis(needs, tmp_path):
    needs("redis-server")
    with servers.redis(tmp_path) as running:
        yield running


def test_a_client_moves_on_from_a_drained_server_and_outlives_a_killed_one(
    artifacts, tmp_path, motion, expected
):
    env = {"MOTIONWIRE_API_KEYS": f"{KEY},{KEY}2", "MOTIONWIRE_LOG_LEVEL": "debug"}
    with (
        servers.serving(artifacts / "imu", tmp_path, env=env) as first,
        servers.serving(artifacts / "imu", tmp_path, env=env) as second,
        Wire(first) as bystander,
        connect([first.url, second.url], motion, token=KEY) as stream,
    ):
        bystander.start(motion, token=KEY)
        token = httpx.post(f"{first.url}/v1/tokens", headers=bearer(KEY)).json()["token"]
        httpx.get(f"{first.url}/v1/models?token={token}").raise_for_status()
        play(stream, motion.frames[:500])
        assert first.terminate() == 0
        assert (bystander.receive()["code"], bystander.close_code()) == ("draining", 1012)
        play(stream, motion.frames[500:1000])
        second.kill()
        stream.send(motion.frames[1000:])
        first.start()
        stream.end()
    assert (spans(stream.segments), stream.reconnects) == (expected, 2)
    assert all(line.startswith("{") for line in first.log().splitlines()), first.log()
    events = [json.loads(line)["event"] for line in first.log().splitlines()]
    assert {"serving", "session opened", "draining", "stopped"} <= set(events)
    assert not any(secret in first.log() for secret in (KEY, token, stream.session))


def test_workers_share_sessions_and_metrics_and_a_killed_one_is_replaced(
    artifacts, tmp_path, redis, motion, expected
):
    def workers():
        lines = map(json.loads, server.log().splitlines())
        return [line["pid"] for line in lines if line["event"] == "serving"]

    options = "--workers", "2", "--store", redis.url
    with servers.serving(artifacts / "imu", tmp_path, *options) as server:
        wait_for(lambda: len(workers()) == 2)
        with connect(server.url, motion) as stream:
            play(stream, motion.frames[:700])
            for pid in workers():
                os.kill(pid, signal.SIGKILL)
            stream.push(motion.frames[700:])
            text = httpx.get(f"{server.url}/metrics").text
        assert server.terminate() == 0
    assert spans(stream.segments) == expected
    assert "motionwire_sessions 1.0" in text
    assert 'motionwire_sessions_opened_total{how="new",model="imu"} 1.0' in text
    for name in ("reply_seconds_count", "segments_total{", "input_drift_count{"):
        assert f"motionwire_{name}" in text


def test_redis_may_restart_stall_and_fill_up(artifacts, redis, motion, expected, monkeypatch):
    def ready():
        return server.http.get("/health/ready").status_code == 200

    monkeypatch.setattr(redis_calls, "TIMEOUT_S", 0.3)
    with local(artifacts / "imu", redis.url) as server, connect(server.url, motion) as stream:
        play(stream, motion.frames[:400])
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
        redis.call("CONFIG", "SET", "maxmemory", "0")
        stream.end()
        assert spans(server.http.get("/v1/segments").json()["segments"]) == expected
    assert spans(stream.segments) == expected


def test_sessions_still_expire_from_a_full_redis(artifacts, redis, motion, expected):
    with local(artifacts / "imu", redis.url, session_ttl=1.0) as server:
        with Wire(server) as wire:
            wire.start(motion)
            wire.push(motion.frames, 0)
        redis.call("CONFIG", "SET", "maxmemory", "1")
        wait_for(lambda: not redis.call("KEYS", "*:session:*"))
        assert spans(server.http.get("/v1/segments").json()["segments"]) == expected


def test_a_sentinel_failover_that_loses_writes_loses_no_segment(
    artifacts, needs, tmp_path, motion, expected
):
    needs("redis-server")
    with (
        servers.sentinel(tmp_path) as group,
        local(artifacts / "imu", group.url) as server,
        connect(server.url, motion) as stream,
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


def test_a_cluster_may_move_a_sessions_slot_while_it_streams(
    artifacts, needs, tmp_path, motion, expected
):
    needs("redis-server")
    with (
        servers.cluster(tmp_path, 2) as group,
        local(artifacts / "imu", group.url) as server,
        connect(server.url, motion) as stream,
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
def test_a_full_disk_under_sqlite_refuses_frames_until_there_is_room(
    artifacts, tmp_path, motion, expected
):
    import resource

    with (
        servers.serving(artifacts / "imu", tmp_path) as server,
        connect(server.url, motion) as stream,
    ):
        stream.push(motion.frames[:500])
        room = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, room[1]))
        stream.send(motion.frames[500:])
        wait_for(lambda: "store failed" in server.log())
        assert httpx.get(f"{server.url}/v1/sessions/{stream.session}").json()["next"] == 500
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, room)
    assert spans(stream.segments) == expected


def test_frames_that_neither_side_has_end_in_an_error_that_names_them(
    artifacts, tmp_path, motion, monkeypatch
):
    monkeypatch.setattr("motionwire_client.resume.KEEP_BYTES", 1000)
    with local(artifacts / "imu", tmp_path) as server, connect(server.url, motion) as stream:
        stream.push(motion.frames[:300])
        copy_store(tmp_path / "store.sqlite", tmp_path / "replica")
        stream.push(motion.frames[300:900])
        copy_store(tmp_path / "replica", tmp_path / "store.sqlite")
        assert "lost frames 300 to 900" in stream.push(motion.frames[900:]).notices[0]
        with pytest.raises(FramesLost, match="300 to 900") as lost:
            stream.end()
    assert [s.index for s in stream.segments] == list(range(lost.value.summary.segment_count))


def test_a_server_that_cannot_start_says_why_in_one_line(artifacts, tmp_path, server):
    for arguments, cause in (
        ([tmp_path], "no model to serve"),
        ([artifacts, "--host", "0.0.0.0"], "MOTIONWIRE_API_KEYS"),
        ([artifacts, "--port", server.port], "already in use"),
        ([artifacts, "--tls-cert", __file__], "not a PEM certificate"),
        ([tmp_path, "--workers", 2], "no model to serve"),
    ):
        command = [*servers.MOTIONWIRE, "serve", "--port", servers.free_port(), *arguments]
        ran = subprocess.run([*map(str, command)], cwd=tmp_path, capture_output=True, text=True)
        said = [line for line in ran.stderr.splitlines() if not line.startswith("{")]
        assert (ran.returncode, len(said), cause in said[0]) == (1, 1, True), ran.stderr
