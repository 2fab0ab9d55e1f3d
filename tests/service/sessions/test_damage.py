"""A session whose stored parts are damaged goes on as far as it can, and harms no other."""

import json
import sqlite3
from contextlib import closing

import pytest

from benchmarks.servers import wait_for
from motionwire_client.protocol import limits
from motionwire_service.stores.redis_shards import key_of
from tests.service.harness import (
    KEY,
    OTHER_KEY,
    Wire,
    alter_store,
    bearer,
    feed,
    local,
    metric,
    spans,
    undisturbed,
    whole_session,
)

LOST_STATE = [
    "UPDATE snapshots SET snapshot = substr(snapshot, 1, 99)",
    "DELETE FROM snapshots",
    "UPDATE log SET frames = x'00', packed_update = x'01'",
    "UPDATE log SET frames = substr(frames, 1, 32), packed_update = x'7b'",
]
LOST_STATUS = "UPDATE sessions SET status = x'00'"
LOST_HEADER = "UPDATE sessions SET header = x'00'"


@pytest.mark.parametrize("damage", LOST_STATE)
def test_a_state_that_cannot_be_read_costs_only_a_named_span(
    artifacts, tmp_path, motion, expected, damage
):
    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire, Wire(server) as again:
        session = wire.start(motion)["session"]
        wire.play(motion.frames[:700])
        alter_store(tmp_path / "store.sqlite", damage)
        ready = again.start(motion, session=session)
        lost = {"start": wire.segments[-1]["end"], "end": 700}
        assert (ready.get("lost"), ready["next"], ready["segments"]) == (lost, 700, wire.segments)
        again.play(motion.frames, 700)
        assert again.ask(type="end")["lost"] == [lost]
        assert spans(feed(server).segments) == spans(again.segments)
    assert [each["index"] for each in again.segments] == list(range(len(again.segments)))
    assert again.segments[-1]["label"] == expected[-1][1]


def test_a_damaged_status_is_made_again_from_the_rest(artifacts, tmp_path, motion, expected):
    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire, Wire(server) as again:
        session = wire.start(motion)["session"]
        wire.play(motion.frames[:700])
        alter_store(tmp_path / "store.sqlite", LOST_STATUS)
        assert again.start(motion, session=session).get("next") == 700
        again.play(motion.frames, 700)
        summary = again.ask(type="end")
    assert (spans(again.segments), summary["lost"]) == (expected, [])
    assert sum(summary["counts"].values()) == len(expected)


def stored_sessions(store):
    with closing(sqlite3.connect(store)) as db:
        return db.execute("SELECT session FROM sessions").fetchall()


@pytest.mark.parametrize(
    ("damage", "listed", "unsettled"),
    [(LOST_STATE[2], 2, 1), (LOST_STATUS, 2, 0), (LOST_HEADER, 1, 1)],
)
def test_one_bad_session_holds_up_neither_the_listing_nor_expiry(
    artifacts, tmp_path, motion, imu_model, damage, listed, unsettled, pass_deadlines
):
    frames = motion.frames[: motion.intervals[2].end - 5]
    with local(artifacts / "imu", tmp_path) as server, Wire(server) as bad, Wire(server) as good:
        spoilt, sound = bad.start(motion)["session"], good.start(motion)["session"]
        for wire in (bad, good):
            wire.play(frames)
    store = tmp_path / "store.sqlite"
    alter_store(store, f"{damage} WHERE session = '{spoilt}'")
    with local(artifacts / "imu", tmp_path) as server:
        assert len(server.http.get("/v1/sessions").json()["sessions"]) == listed
        cursor = feed(server).cursor
        before = metric(server, "sessions_unsettled_total")
        pass_deadlines()
        wait_for(lambda: not stored_sessions(store))
        wait_for(lambda: metric(server, "sessions_unsettled_total") == before + unsettled)
        told = server.http.get("/v1/segments", params={"after": cursor}).status_code == 410
        assert told == bool(unsettled)
        published = [each for each in feed(server).segments if each.session == sound]
    assert spans(published) == undisturbed(imu_model, frames)


@pytest.fixture(params=["sqlite", "redis"])
def spoilable(request, tmp_path):
    """A store, and a function that damages a session's header in it."""
    if request.param == "sqlite":
        return tmp_path, lambda _: alter_store(tmp_path / "store.sqlite", LOST_HEADER)
    redis = request.getfixturevalue("redis")
    return redis.url, lambda session: redis.call("HDEL", key_of(session), "header")


def test_a_session_with_a_damaged_header_is_deleted_by_its_owner_alone(
    artifacts, spoilable, motion
):
    store, spoil = spoilable
    with local(artifacts / "imu", store, api_keys=(KEY, OTHER_KEY)) as server:
        session, _ = whole_session(server, motion, token=KEY)
        spoil(session)
        url = f"/v1/sessions/{session}"
        server.http.headers.update(bearer(OTHER_KEY))
        assert [ask(url).status_code for ask in (server.http.get, server.http.delete)] == [404] * 2
        server.http.headers.update(bearer(KEY))
        assert [server.http.delete(url).status_code for _ in range(2)] == [204, 404]
        assert feed(server).segments == []


def test_a_client_s_ticket_mends_a_damaged_header(artifacts, spoilable, motion, expected):
    store, spoil = spoilable
    with local(artifacts / "imu", store) as server, Wire(server) as wire, Wire(server) as again:
        ready = wire.start(motion)
        wire.play(motion.frames[:700])
        spoil(ready["session"])
        resume = {"session": ready["session"], "ticket": ready["ticket"]}
        with Wire(server) as forger:
            assert forger.start(motion, **resume, tags={"a": "b"})["code"] == "damaged_session"
        assert again.start(motion, **resume).get("next") == 700
        again.play(motion.frames, 700)
        assert again.ask(type="end")["lost"] == []
        assert spans(feed(server).segments) == spans(again.segments) == expected


def test_a_damaged_verdict_is_left_out_of_the_detail_the_watch_and_a_resume(
    server, http, motion, expected
):
    session, _ = whole_session(server, motion, classify="clips")
    damage = f"UPDATE verdicts SET body = x'7b' WHERE number = 1 AND session = '{session}'"
    alter_store(server.folder / "motionwire.sqlite", damage)
    lines = http.get(f"/v1/sessions/{session}/events").text.splitlines()
    watched = [json.loads(line[5:]) for line in lines if '"type":"classified"' in line]
    with Wire(server) as wire:
        wire.start(motion, session=session)
        wire.ask(type="end")
    for verdicts in (
        http.get(f"/v1/sessions/{session}").json()["verdicts"],
        watched,
        wire.verdicts,
    ):
        assert [each["segment"] for each in verdicts] == [0, *range(2, len(expected))]


@pytest.mark.parametrize("index", [0, 2])
def test_a_follower_is_told_of_a_damaged_segment_and_gets_the_rest(
    artifacts, tmp_path, motion, expected, index
):
    with local(artifacts / "imu", tmp_path) as server:
        whole_session(server, motion)
        damaged = f"json_extract(CAST(body AS TEXT), '$.index') = {index}"
        alter_store(tmp_path / "store.sqlite", f"UPDATE feed SET body = x'7b' WHERE {damaged}")
        followed, cursor = [], ""
        for _ in range(3):
            answer = server.http.get("/v1/segments", params={"after": cursor})
            followed += spans(answer.json()["segments"]) if answer.is_success else [410]
            cursor = answer.json()["cursor"]
    assert followed == [*expected[:index], 410, *expected[index + 1 :]]


def test_a_number_of_segments_that_cannot_be_is_refused(server, motion, expected):
    with Wire(server) as wire, Wire(server) as absurd, Wire(server) as again:
        session = wire.start(motion)["session"]
        claim = {"seen": limits.COUNT, "seen_end": limits.COUNT}
        assert absurd.start(motion, session=session, **claim).get("code") == "mismatch"
        again.start(motion, session=session)
        again.push(motion.frames, 0)
        again.ask(type="end")
    assert spans(again.segments) == expected


def test_a_session_of_a_newer_release_is_left_for_it(artifacts, tmp_path, motion):
    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire, Wire(server) as again:
        session = wire.start(motion)["session"]
        newer = "json_set(CAST(header AS TEXT), '$.format_version', 99)"
        alter_store(tmp_path / "store.sqlite", f"UPDATE sessions SET header = {newer}")
        error = again.start(motion, session=session)
    assert (error["retry"], "newer release" in error["message"]) == (True, True)


def test_a_session_that_redis_cannot_give_back_still_expires(
    artifacts, redis, motion, pass_deadlines
):
    with local(artifacts / "imu", redis.url) as server:
        before = metric(server, "sessions_unsettled_total")
        with Wire(server) as wire:
            session = wire.start(motion)["session"]
            wire.play(motion.frames[:700])
        wait_for(lambda: not server.worker.registry.connections)
        redis.call("HSET", key_of(session), "acknowledged", "many")
        pass_deadlines()
        wait_for(lambda: metric(server, "sessions_unsettled_total") == before + 1)
        assert server.http.get(f"/v1/sessions/{session}").status_code == 404
