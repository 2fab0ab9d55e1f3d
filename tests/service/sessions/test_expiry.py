"""How long a session is kept, and what is left of it."""

import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pytest

from benchmarks.servers import wait_for
from motionwire_service import worker
from motionwire_service.sessions import state
from tests.service.harness import Wire, feed, local, spans


def test_an_abandoned_session_is_settled_and_then_expires(
    artifacts, any_store, motion, imu_model, pass_deadlines
):
    frames = motion.frames[: motion.intervals[2].end - 5]
    direct = imu_model.session()
    final, still_open = direct.push(frames).segments, direct.end()
    assert still_open
    with local(artifacts / "imu", any_store) as server:
        with Wire(server) as wire:
            url = f"/v1/sessions/{wire.start(motion)['session']}"
            wire.play(frames)
        pass_deadlines()
        wait_for(lambda: server.http.get(url).status_code == 404)
        assert spans(feed(server).segments) == spans([*final, *still_open])
        assert server.http.delete(url).status_code == 204
        assert feed(server).segments == []


@pytest.mark.slow
def test_a_session_with_no_frame_expires_soon_and_a_quiet_connected_one_does_not(
    artifacts, tmp_path, motion, monkeypatch
):
    monkeypatch.setattr(worker, "SWEEP_EVERY_S", 0.2)
    with local(artifacts / "imu", tmp_path, session_ttl=5) as server, Wire(server) as quiet:
        quiet.start(motion)
        quiet.push(motion.frames[:5], 0)
        monkeypatch.setattr(state, "EMPTY_TTL_S", 0.0)
        with Wire(server) as empty:
            url = f"/v1/sessions/{empty.start(motion)['session']}"
        info = server.http.get(url).json()
        assert "expires_at" not in info or datetime.fromisoformat(
            info["expires_at"]
        ) < datetime.now(UTC)
        wait_for(lambda: server.http.get(url).status_code == 404)
        time.sleep(5.5)
        assert quiet.push(motion.frames[5:9], 5)["ack"] == 9


def test_deleting_a_session_stops_it_and_leaves_no_trace_on_disk(artifacts, tmp_path, motion):
    def traces():
        disk = b"".join(file.read_bytes() for file in tmp_path.iterdir())
        return [n in disk for n in (b"Ada Lovelace", session.encode(), motion.frames[-1].tobytes())]

    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire:
        session = wire.start(motion, tags={"patient": "Ada Lovelace"})["session"]
        wire.play(motion.frames, size=5)
        assert traces() == [True] * 3
        url = f"/v1/sessions/{session}"
        assert [server.http.delete(url).status_code for _ in range(2)] == [204, 404]
        assert "deleted" in wire.receive()["message"]
        assert (feed(server).segments, traces()) == ([], [False] * 3)


def test_the_log_stays_short_and_no_motion_outlasts_the_end(artifacts, tmp_path, motion):
    def kept():
        with closing(sqlite3.connect(tmp_path / "store.sqlite")) as db:
            return [
                db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in ("log", "snapshots")
            ]

    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire:
        wire.start(motion)
        wire.play(np.tile(motion.frames[:1], (5000, 1)), size=50)
        assert kept() < [35, 1]
        wire.ask(type="end")
        assert kept() == [0, 0]
