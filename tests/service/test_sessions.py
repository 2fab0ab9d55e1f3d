"""What is kept of sessions: reading, listing, deleting, expiry and the durable feed."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from motionwire_client.protocol import rest
from motionwire_service.sessions import state
from tests.servers import wait_for
from tests.service.harness import KEY, Wire, local, spans, whole_session

NOON = datetime(2030, 5, 1, 12, tzinfo=UTC)


def feed(server, **query):
    return rest.Feed.model_validate(server.http.get("/v1/segments", params=query).json())


def test_a_session_can_be_read_while_it_streams(server, http, motion):
    with Wire(server) as wire:
        session = wire.start(motion, tags={"station": 4})["session"]
        update = wire.play(motion.frames[:1010], size=10)
        found = http.get(f"/v1/sessions/{session}?seen=1").json()
    assert (found["next"], found["label"], found["ended"]) == (1010, update["label"], False)
    assert (found["counts"], found["tags"]) == (update["counts"], {"station": "4"})
    assert found["segments"] == wire.segments[1:]


def test_sessions_are_listed_by_tags_newest_first_in_pages(artifacts, any_store, motion):
    def listed(*tags, **query):
        page = server.http.get("/v1/sessions", params={"tag": tags, **query}).json()
        return [ids.index(each["session"]) for each in page["sessions"]], page["cursor"]

    with local(artifacts / "imu", any_store) as server:
        tags = [{"line": "a", "shift": "1"}, {"line": "b"}, {"line": "a", "shift": "2"}, {}]
        ids = [whole_session(server, motion.cut(0, 5), tags=each)[0] for each in tags]
        assert listed("line:a") == ([2, 0], None)
        assert listed("line=a", "shift:1", limit=1) == ([0], None)
        assert listed("shift") == ([2, 0], None)
        first, cursor = listed(limit=3)
        assert (first, listed(after=cursor)) == ([3, 2, 1], ([0], None))


def test_the_feed_has_every_segment_once_with_tags_and_utc_times(artifacts, any_store, motion):
    with local(artifacts / "imu", any_store) as server:
        empty = feed(server)
        start = {"tags": {"line": "a"}, "started_at": "2030-05-01T14:00:00+02:00"}
        session, segments = whole_session(server, motion, **start)
        first = feed(server, after=empty.cursor, limit=2)
        other, _ = whole_session(server, motion)
        rest_of_it = feed(server, after=first.cursor)
        assert (empty.segments, feed(server, after=rest_of_it.cursor).segments) == ([], [])
    found = first.segments + rest_of_it.segments
    for each in (session, other):
        assert spans(s for s in found if s.session == each) == spans(segments)
    assert (len(first.segments), found[0].tags) == (2, {"line": "a"})
    assert found[0].ended_at == NOON + timedelta(seconds=segments[0]["end_time"])


@pytest.mark.parametrize(("first", "started_at"), [(NOON.timestamp(), None), (77.0, str(NOON))])
def test_a_clients_own_clock_dates_its_segments(artifacts, tmp_path, motion, first, started_at):
    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire:
        wire.start(motion, timed=True, started_at=started_at)
        wire.push(motion.frames, 0, first + np.arange(len(motion)) / motion.rate)
        segment = feed(server).segments[0]
    assert (segment.started_at - NOON).total_seconds() == pytest.approx(
        segment.start / 50, abs=0.05
    )


def test_segments_after_a_reset_of_the_clock_are_not_dated_in_the_past(artifacts, tmp_path, motion):
    times, began = np.arange(len(motion)) / motion.rate, datetime.now(UTC)
    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire:
        wire.start(motion, timed=True)
        wire.push(motion.frames, 0, 86_400 + times)
        wire.push(motion.frames, len(motion), times)
        segments = feed(server).segments
    assert segments[-1].start > len(motion)
    assert all(abs(each.started_at - began) < timedelta(hours=1) for each in segments)


def test_a_cursor_older_than_the_retention_is_an_error(artifacts, any_store, motion):
    with local(artifacts / "imu", any_store, feed_retention=0.5) as server:
        cursor = feed(server).cursor
        whole_session(server, motion)
        wait_for(lambda: not feed(server).segments)
        answer = server.http.get("/v1/segments", params={"after": cursor})
    assert (answer.status_code, answer.json()["code"]) == (410, "cursor_expired")


def test_a_cursor_of_a_store_that_was_replaced_or_none_at_all_is_an_error(
    artifacts, tmp_path, http
):
    cursor = http.get("/v1/segments").json()["cursor"]
    with local(artifacts / "imu", tmp_path) as server:
        codes = [
            server.http.get("/v1/segments", params={"after": after}).json()["code"]
            for after in (cursor, cursor[:-4], "é")
        ]
    assert codes == ["cursor_expired", "bad_message", "bad_message"]


def test_an_abandoned_session_is_settled_and_then_expires(artifacts, any_store, motion, imu_model):
    frames = motion.frames[: motion.intervals[2].end - 5]
    direct = imu_model.session()
    final, still_open = direct.push(frames).segments, direct.end()
    assert still_open
    with local(artifacts / "imu", any_store, session_ttl=0.6) as server:
        with Wire(server) as wire:
            url = f"/v1/sessions/{wire.start(motion)['session']}"
            wire.play(frames)
        wait_for(lambda: server.http.get(url).status_code == 404)
        assert spans(feed(server).segments) == spans([*final, *still_open])
        assert server.http.delete(url).status_code == 204
        assert feed(server).segments == []


def test_a_session_with_no_frame_expires_soon_and_a_quiet_connected_one_does_not(
    artifacts, tmp_path, motion, monkeypatch
):
    monkeypatch.setattr(state, "EMPTY_TTL_S", 0.0)
    with local(artifacts / "imu", tmp_path, session_ttl=2.0) as server, Wire(server) as quiet:
        quiet.start(motion)
        quiet.push(motion.frames[:5], 0)
        with Wire(server) as empty:
            url = f"/v1/sessions/{empty.start(motion)['session']}"
        info = server.http.get(url).json()
        assert "expires_at" not in info or datetime.fromisoformat(
            info["expires_at"]
        ) < datetime.now(UTC)
        wait_for(lambda: server.http.get(url).status_code == 404)
        time.sleep(2.5)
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


def test_the_example_follows_the_feed_into_a_table_across_its_own_restarts(
    artifacts, tmp_path, motion, expected
):
    def rows():
        with closing(sqlite3.connect(tmp_path / "record.db")) as db:
            if db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'segments'").fetchone():
                return db.execute("SELECT session, number, label FROM segments").fetchall()
            return []

    def caught_up():
        return len(rows()) >= len(wanted)

    example, wanted = Path(__file__).parents[2] / "examples" / "follow_feed.py", []
    with local(artifacts / "imu", tmp_path, api_keys=(KEY,)) as server:
        command = [sys.executable, example, server.url, tmp_path / "record.db"]
        for _ in range(2):
            session, _ = whole_session(server, motion, token=KEY)
            wanted += [(session, index, label) for index, label, _, _ in expected]
            with subprocess.Popen(command, env={"MOTIONWIRE_TOKEN": KEY}) as follower:
                try:
                    wait_for(caught_up)
                finally:
                    follower.kill()
            assert sorted(rows()) == sorted(wanted)
        refused = subprocess.run(command, env={}, capture_output=True, text=True)
    assert (refused.returncode, "needs an API key" in refused.stderr) == (1, True)
