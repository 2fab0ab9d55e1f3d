"""Server processes that are drained, killed or cannot start."""

import json
import os
import signal
import socket
import subprocess

import httpx
import psutil
import pytest

from benchmarks import servers
from benchmarks.servers import wait_for
from tests.service.harness import (
    KEY,
    Wire,
    bearer,
    has_ended,
    play_half_in_flight,
    spans,
    streaming,
)

pytestmark = pytest.mark.slow


def test_a_client_moves_on_from_a_drained_server_and_outlives_a_killed_one(
    artifacts, tmp_path, motion, expected
):
    env = {"MOTIONWIRE_API_KEYS": f"{KEY},{KEY}2", "MOTIONWIRE_LOG_LEVEL": "debug"}
    with (
        servers.serving(artifacts / "imu", tmp_path, env=env) as first,
        servers.serving(artifacts / "imu", tmp_path, env=env) as second,
        Wire(first) as bystander,
        streaming([first.url, second.url], motion, token=KEY) as stream,
    ):
        bystander.start(motion, token=KEY)
        token = httpx.post(f"{first.url}/v1/tokens", headers=bearer(KEY)).json()["token"]
        httpx.get(f"{first.url}/v1/models?token={token}").raise_for_status()
        play_half_in_flight(stream, motion.frames[:500])
        assert first.terminate() == 0
        assert (bystander.receive()["code"], bystander.close_code()) == ("draining", 1012)
        play_half_in_flight(stream, motion.frames[500:1000])
        second.kill()
        stream.send(motion.frames[1000:])
        first.start()
        stream.end()
    assert (spans(stream.segments), stream.reconnects) == (expected, 2)
    assert all(line.startswith("{") for line in first.log().splitlines()), first.log()
    events = [json.loads(line)["event"] for line in first.log().splitlines()]
    assert {"serving", "session opened", "draining", "stopped"} <= set(events)
    assert not any(secret in first.log() for secret in (KEY, token, stream.session))


def workers(server):
    """The process id of every worker that has begun to serve."""
    lines = map(json.loads, server.log().splitlines())
    return [line["pid"] for line in lines if line["event"] == "serving"]


def test_a_stalled_worker_is_replaced_and_workers_end_with_their_parent(artifacts, tmp_path):
    with servers.serving(artifacts / "imu", tmp_path, "--workers", "2") as server:
        wait_for(lambda: len(workers(server)) == 2)
        stalled, sound = map(psutil.Process, workers(server))
        stalled.suspend()
        wait_for(lambda: has_ended(stalled), 30)
        wait_for(lambda: len(workers(server)) == 3)
        assert not has_ended(sound)
        family = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
        wait_for(lambda: all(map(has_ended, family)))
    assert server.log().count('"stopped"') == 2


def test_a_request_that_outlasts_a_stop_gets_503(artifacts, tmp_path):
    with (
        servers.serving(artifacts / "imu", tmp_path) as server,
        socket.create_connection(("127.0.0.1", server.port)) as line,
        line.makefile("rb") as answer,
    ):
        line.sendall(b"POST /v1/models/imu/segment HTTP/1.1\r\nHost: localhost\r\n")
        line.sendall(b"Content-Length: 9\r\nExpect: 100-continue\r\n\r\n")
        assert b"100 Continue" in answer.readline()
        assert server.terminate() == 0
        head, _, body = answer.read().strip().partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 503") and b"retry-after" in head
    assert json.loads(body)["code"] == "draining"
    assert "Traceback" not in server.log()


def test_workers_share_sessions_and_metrics_and_a_killed_one_is_replaced(
    artifacts, tmp_path, redis, motion, expected
):
    options = "--workers", "2", "--store", redis.url
    with servers.serving(artifacts / "imu", tmp_path, *options) as server:
        wait_for(lambda: len(workers(server)) == 2)
        with streaming(server.url, motion) as stream:
            play_half_in_flight(stream, motion.frames[:700])
            for pid in workers(server):
                os.kill(pid, signal.SIGKILL)
            stream.push(motion.frames[700:])
            text = httpx.get(f"{server.url}/metrics").text
        assert server.terminate() == 0
    assert spans(stream.segments) == expected
    assert "motionwire_sessions 1.0" in text
    assert 'motionwire_sessions_opened_total{how="new",model="imu"} 1.0' in text
    for name in ("reply_seconds_count", "segments_total{", "input_drift_count{"):
        assert f"motionwire_{name}" in text


def test_a_server_that_cannot_start_says_why_in_one_line(artifacts, tmp_path, server):
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged" / "manifest.json").write_text("{")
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
