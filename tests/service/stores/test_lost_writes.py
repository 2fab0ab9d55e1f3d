"""Failovers, crashes and restores: nothing is lost, or else the feed says so."""

import asyncio
import shutil
import time
from contextlib import ExitStack

import pytest

from benchmarks import servers
from benchmarks.servers import wait_for
from motionwire_service.stores import redis_audit, redis_replicas, sqlite_mark
from motionwire_service.stores.redis import RedisStore
from tests.service.harness import (
    Wire,
    copy_store,
    feed,
    local,
    metric,
    spans,
    streaming,
    undisturbed,
    whole_session,
)
from tests.service.phones.pushes import pushes


class SqliteBackups:
    def __init__(self, folder):
        self.address, self._folder = str(folder / "store.sqlite"), folder

    def back_up(self):
        copy_store(self.address, self._folder / "backup")

    def restore(self):
        copy_store(self._folder / "backup", self.address)


class RedisBackups:
    def __init__(self, redis):
        self.address, self._redis = redis.url, redis

    def back_up(self):
        self._redis.call("SAVE")

    def restore(self):
        self._redis.kill()
        self._redis.start()


@pytest.fixture(params=["sqlite", "redis"])
def backups(request, needs, tmp_path):
    if request.param == "sqlite":
        yield SqliteBackups(tmp_path)
        return
    needs("redis-server")
    with servers.redis(tmp_path, "--appendonly", "no") as redis:
        yield RedisBackups(redis)


@pytest.fixture
def sentinel(needs, tmp_path):
    needs("redis-server")
    with servers.sentinel(tmp_path) as group:
        group.sentinel.call("SENTINEL", "SET", "main", "down-after-milliseconds", 5000)
        yield group


def after(server, cursor):
    return server.http.get("/v1/segments", params={"after": cursor})


def test_after_a_restore_every_cursor_is_told_and_given_one_to_go_on_with(
    artifacts, backups, motion, expected
):
    with local(artifacts / "imu", backups.address) as server:
        whole_session(server, motion)
        early = feed(server).cursor
        backups.back_up()
        whole_session(server, motion)
        late = feed(server, after=early).cursor
    backups.restore()
    with local(artifacts / "imu", backups.address) as server:
        session, _ = whole_session(server, motion)
        for cursor in (early, late):
            answer = after(server, cursor)
            assert (answer.status_code, answer.json().get("code")) == (410, "cursor_expired")
            onward = feed(server, after=answer.json()["cursor"]).segments
            assert spans(each for each in onward if each.session == session) == expected


def test_a_running_server_notices_lost_segments_that_nobody_had_read(artifacts, backups, motion):
    with local(artifacts / "imu", backups.address) as server:
        cursor, before = feed(server).cursor, metric(server, "lost_writes_total")
        backups.back_up()
        whole_session(server, motion)
        backups.restore()
        assert after(server, cursor).status_code == 410
        wait_for(lambda: metric(server, "lost_writes_total") > before)


def test_a_cursor_that_is_ahead_of_a_restored_folder_is_told(artifacts, tmp_path, motion):
    (folder := tmp_path / "store").mkdir()
    with local(artifacts / "imu", folder):
        pass
    copy = shutil.copytree(folder, tmp_path / "copy")
    with local(artifacts / "imu", folder) as server:
        whole_session(server, motion)
        cursor = feed(server).cursor
    with local(artifacts / "imu", copy) as server:
        assert after(server, cursor).status_code == 410


def test_restarts_that_lose_nothing_leave_a_cursor_good(artifacts, redis, motion):
    def restart():
        redis.terminate()
        redis.start()

    with local(artifacts / "imu", redis.url) as server:
        whole_session(server, motion)
        cursor = feed(server).cursor
        restart()
        assert after(server, cursor).status_code == 200
    restart()
    with local(artifacts / "imu", redis.url) as server:
        assert after(server, cursor).status_code == 200


@pytest.mark.parametrize("rebooted", [False, True])
def test_sqlite_left_open_is_doubted_only_after_a_reboot(
    artifacts, tmp_path, monkeypatch, rebooted
):
    (folder := tmp_path / "store").mkdir()
    with local(artifacts / "imu", folder) as server:
        cursor = feed(server).cursor
        left_open = shutil.copytree(folder, tmp_path / "left")
    if rebooted:
        monkeypatch.setattr(sqlite_mark, "_boot_time", time.time)
    with local(artifacts / "imu", left_open) as server:
        assert after(server, cursor).status_code == (410 if rebooted else 200)


def test_expiry_after_lost_writes_does_not_cut_short_a_segment_that_a_client_holds(
    artifacts, backups, motion, expected, pass_deadlines
):
    _, _, start, end = expected[1]
    with local(artifacts / "imu", backups.address) as server, Wire(server) as wire:
        url = f"/v1/sessions/{wire.start(motion)['session']}"
        cut = start + (end - start) * 4 // 5
        wire.push(motion.frames[:cut], 0)
        backups.back_up()
        wire.push(motion.frames[cut:], cut)
        before = metric(server, "sessions_unsettled_total")
    backups.restore()
    with local(artifacts / "imu", backups.address) as server:
        pass_deadlines()
        wait_for(lambda: server.http.get(url).status_code == 404)
        assert spans(feed(server).segments) == expected[:1]
        assert wait_for(lambda: metric(server, "sessions_unsettled_total") - before) == 1


def vanish(server, motion, frames, meanwhile=lambda: None):
    """Leave a session in mid-action, with `meanwhile` before its last ten frames."""
    with Wire(server) as wire:
        session = wire.start(motion)["session"]
        assert wire.push(frames[:-10], 0)["segments"]
        meanwhile()
        assert not wire.push(frames[-10:], len(frames) - 10)["segments"]
    wait_for(lambda: session not in server.worker.registry.connections)
    return session


def published_at_expiry(server, session):
    wait_for(lambda: server.http.get(f"/v1/sessions/{session}").status_code == 404)
    return spans(each for each in feed(server).segments if each.session == session)


@pytest.fixture
def unfinished(motion):
    return motion.frames[: motion.intervals[2].end - 5]


@pytest.mark.slow
@pytest.mark.parametrize("segments_too", [False, True])
def test_only_the_session_whose_frames_were_lost_expires_unsettled_and_the_feed_says_so(
    artifacts, backups, motion, imu_model, unfinished, segments_too, pass_deadlines
):
    with (
        local(artifacts / "imu", backups.address) as server,
        local(artifacts / "imu", backups.address) as other,
    ):
        cursor = feed(server).cursor
        intact = vanish(server, motion, unfinished)
        cut = vanish(other, motion, unfinished, backups.back_up)
        if segments_too:
            whole_session(server, motion)
        backups.restore()
        answer = after(server, cursor)
        assert answer.status_code == (410 if segments_too else 200)
        pass_deadlines()
        assert published_at_expiry(server, intact) == undisturbed(imu_model, unfinished)
        final = imu_model.session().push(unfinished).segments
        assert (
            published_at_expiry(server, cut) == spans(final) != undisturbed(imu_model, unfinished)
        )
        assert after(server, answer.json()["cursor"]).status_code == 410


@pytest.mark.slow
def test_frames_that_a_client_sent_again_leave_no_gap(
    artifacts, backups, motion, imu_model, unfinished, pass_deadlines
):
    with local(artifacts / "imu", backups.address) as server:
        cursor = feed(server).cursor
        session = vanish(server, motion, unfinished, backups.back_up)
        backups.restore()
        feed(server)
        with Wire(server) as wire:
            wire.play(unfinished, wire.start(motion, session=session)["next"])
        pass_deadlines()
        assert published_at_expiry(server, session) == undisturbed(imu_model, unfinished)
        assert after(server, cursor).status_code == 200


def test_the_feed_tells_of_a_session_that_was_lost_before_its_first_segment(
    artifacts, backups, motion
):
    with local(artifacts / "imu", backups.address) as server, Wire(server) as wire:
        cursor = feed(server).cursor
        backups.back_up()
        wire.start(motion)
        assert not wire.push(motion.frames[:50], 0)["segments"]
        backups.restore()
        assert after(server, cursor).status_code == 410


def test_the_feed_tells_of_a_phone_s_lost_frames_which_it_cannot_send_again(
    artifacts, backups, motion
):
    def push(body):
        assert not server.http.post("/v1/models/imu/sensor-logger", json=body).json()["segments"]

    first, second, *_ = pushes(motion)
    with local(artifacts / "imu", backups.address) as server:
        push(first)
        cursor = feed(server).cursor
        backups.back_up()
        push(second)
        backups.restore()
        assert after(server, cursor).status_code == 410


@pytest.mark.slow
@pytest.mark.parametrize("backups", ["redis"], indirect=True)
def test_a_loss_from_before_a_server_remembers_leaves_every_session_unsettled(
    artifacts, backups, motion, imu_model, unfinished, monkeypatch, pass_deadlines
):
    monkeypatch.setattr(redis_audit, "REMEMBERED_S", 0.0)
    with local(artifacts / "imu", backups.address) as server:
        session = vanish(server, motion, unfinished, backups.back_up)
        cursor = [feed(server).cursor for _ in range(3)][-1]  # each read is an audit
        backups.restore()
        assert after(server, cursor).status_code == 410
        final = imu_model.session().push(unfinished).segments
        pass_deadlines()
        assert published_at_expiry(server, session) == spans(final)


def test_reading_the_feed_of_a_redis_that_came_back_empty_deletes_nothing(
    artifacts, redis, motion, expected
):
    with local(artifacts / "imu", redis.url) as server:
        cursor = feed(server).cursor
        redis.call("FLUSHALL")
        whole_session(server, motion)
        time.sleep(0.01)
        first = feed(server, limit=2)
        assert spans(first.segments + feed(server, after=first.cursor).segments) == expected
        assert after(server, cursor).status_code == 410


@pytest.mark.slow
def test_a_planned_failover_loses_no_finished_session_and_a_follower_misses_nothing(
    artifacts, sentinel, motion, expected
):
    def follow(server):
        answer = after(server, cursor)
        # 410, if the old primary had taken a segment. Its client gives that back before `summary`.
        assert answer.status_code in (200, 410, 503)
        followed.extend(each for each in answer.json().get("segments", ()) if each not in followed)
        return answer.json()["cursor"] or cursor

    def caught_up():
        nonlocal cursor
        cursor = follow(here)
        answer = after(here, cursor)
        return answer.is_success and not answer.json()["segments"]

    old, _ = sentinel.nodes
    with (
        local(artifacts / "imu", sentinel.url) as here,
        local(artifacts / "imu", sentinel.url) as there,
    ):
        sessions, followed, cursor = [], [], feed(here).cursor
        wait_for(lambda: servers.begin_failover(sentinel))
        while old.call("ROLE")[0] == "master":
            server = (here, there)[len(sessions) % 2]
            with streaming(server.url, motion) as stream:
                stream.push(motion.frames)
            sessions.append(stream.session)
            cursor = follow(server)
            time.sleep(0.1)
        wait_for(caught_up)
        wait_for(lambda: there.http.get("/v1/segments").is_success)
        for published in (followed, [dict(each) for each in feed(there).segments]):
            for session in sessions:
                assert spans(each for each in published if each["session"] == session) == expected


@pytest.mark.slow
@pytest.mark.parametrize("topology", ["plain", "cluster"])
def test_ready_and_summary_wait_for_a_replica_until_it_is_given_up(
    artifacts, needs, tmp_path, motion, expected, monkeypatch, topology
):
    def refused(**fields):
        with Wire(server) as wire:
            return wire.start(motion, **fields).get("code") == "store_unavailable"

    needs("redis-server")
    with ExitStack() as stack:
        group = stack.enter_context(servers.replicated(tmp_path, cluster=topology == "cluster"))
        with monkeypatch.context() as patch:  # so that even a slow replica is seen to keep up
            patch.setattr(redis_replicas, "SURVEY_WAIT_S", 2.5)
            patch.setattr(redis_replicas, "WAIT_S", 2.5)
            server = stack.enter_context(local(artifacts / "imu", group.url))
            wire = stack.enter_context(Wire(server))
            session = wire.start(motion)["session"]
        group.nodes[1].kill()
        assert wire.push(motion.frames, 0)["segments"]
        assert wire.ask(type="end").get("code") == "store_unavailable"
        assert refused() and refused(session=session)
        monkeypatch.setattr(redis_replicas, "REMEMBERED_S", 0.0)
        wait_for(lambda: not refused(session=session))
        assert spans(feed(server).segments) == expected


def test_a_server_that_starts_as_redis_restarts_lets_the_living_vouch(artifacts, redis, motion):
    async def start_another():
        redis.terminate()
        redis.start()
        await (await RedisStore.open(redis.url)).close()

    with local(artifacts / "imu", redis.url) as server:
        whole_session(server, motion)
        cursor = feed(server).cursor
        asyncio.run(start_another())
        wait_for(lambda: after(server, cursor).status_code != 503)
        assert after(server, cursor).status_code == 200
