"""The durable feed of segments, their dates and its cursors."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from benchmarks.servers import wait_for
from tests.service.harness import KEY, Wire, copy_store, feed, local, spans, whole_session

NOON = datetime(2030, 5, 1, 12, tzinfo=UTC)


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


@pytest.mark.slow
def test_the_example_follows_the_feed_into_a_table_across_its_own_restarts_and_a_restore(
    artifacts, tmp_path, motion, expected
):
    def rows():
        with closing(sqlite3.connect(tmp_path / "record.db")) as db:
            if db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'segments'").fetchone():
                return db.execute("SELECT session, number, label FROM segments").fetchall()
            return []

    def caught_up():
        return len(rows()) >= len(wanted)

    example, wanted = Path(__file__).parents[3] / "examples" / "follow_feed.py", []
    with local(artifacts / "imu", tmp_path, api_keys=(KEY,)) as server:
        command = [sys.executable, example, server.url, tmp_path / "record.db"]
        copy_store(tmp_path / "store.sqlite", tmp_path / "backup")
        for restored in (False, False, True):
            if restored:
                copy_store(tmp_path / "backup", tmp_path / "store.sqlite")
            session, _ = whole_session(server, motion, token=KEY)
            wanted += [(session, index, label) for index, label, _, _ in expected]
            with subprocess.Popen(command, env={"MOTIONWIRE_TOKEN": KEY}) as follower:
                try:
                    wait_for(caught_up)
                finally:
                    follower.kill()
            assert sorted(rows()) == sorted(wanted)
        with closing(sqlite3.connect(tmp_path / "record.db")) as db:
            assert db.execute("SELECT count(*) FROM gaps").fetchone() == (1,)
        refused = subprocess.run(command, env={}, capture_output=True, text=True)
    assert (refused.returncode, "needs an API key" in refused.stderr) == (1, True)
