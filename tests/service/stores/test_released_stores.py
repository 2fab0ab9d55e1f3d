"""Backups, restores and upgrades, done as the operations page says.

`released/` has, by the version of a stored session, a SQLite store and a Redis dump that a release
wrote from simulated motion: 1 is of 0.1.0, and 2 of 0.2.0. Sessions have a century to live.
`clients.json` is what its clients were left with: an ended session, an open one, and a cursor two
segments into the feed. They are never rewritten.
"""

import asyncio
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import motionwire
from benchmarks import servers, serving
from motionwire_service.stores import open_store
from motionwire_service.stores.redis_shards import shard_of
from tests.service.harness import KEY, Wire, bearer, feed, local, spans, streaming, whole_session

RELEASES = sorted((Path(__file__).parent / "released").iterdir())
FIRST = RELEASES[0]
ROOT = Path(__file__).parents[3]
STORED = ROOT / "tests/library/stream/stored"
A_CENTURY = {"feed_retention": 3e9, "session_ttl": 3e9}

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the page's commands are a shell's")


def as_the_page_says(heading, store, folder, **env):
    page = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```sh\n(.*?)```", page.partition(f"### {heading}\n")[2], re.S)
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = blocks[["sqlite", "redis", "redis again"].index(store)]
    subprocess.run(["sh", "-ec", script], cwd=folder, env=env, check=True, capture_output=True)


class Sqlite:
    name = "sqlite"

    def __init__(self, folder):
        self.folder, self.address = folder, str(folder / "motionwire.sqlite")

    def back_up(self):
        as_the_page_says("Back up", self.name, self.folder)

    def restore(self):
        as_the_page_says("Restore", self.name, self.folder)

    def put(self, release):
        for file in release.glob("store.sqlite3*"):
            shutil.copy(file, self.address + file.name.removeprefix("store.sqlite3"))


class Redis:
    name = "redis"

    def __init__(self, node):
        self.node, self.folder, self.address = node, node.folder, node.url

    def back_up(self):
        as_the_page_says("Back up", self.name, self.folder, REDIS_URL=self.address)

    def restore(self):
        self._load_backup()
        as_the_page_says("Restore", "redis again", self.folder, REDIS_URL=self.address)

    def _load_backup(self):
        self.node.terminate()
        as_the_page_says("Restore", self.name, self.folder)
        self.node.start()

    def put(self, release):
        shutil.copy(release / "dump.rdb", self.folder / "backup.rdb")
        self._load_backup()


@pytest.fixture(params=["sqlite", "redis"])
def store(request, needs, tmp_path):
    if request.param == "sqlite":
        yield Sqlite(tmp_path)
        return
    needs("redis-cli")
    with servers.redis(tmp_path) as node:
        yield Redis(node)


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_the_sessions_and_the_cursor_of_a_release_go_on_after_an_upgrade(store, release, tmp_path):
    store.put(release)
    left = json.loads((release / "clients.json").read_text())[store.name]
    ended, unfinished, stored = left["ended"], left["open"], STORED / release.name
    artifact = shutil.copytree(stored / "model", tmp_path / "imu")
    frames, manifest = np.load(stored / "frames.npy"), motionwire.load(artifact).manifest
    motion = SimpleNamespace(channels=manifest.channels, rate=manifest.rate)
    options = {"api_keys": (KEY,), **A_CENTURY}
    with local(artifact, store.address, **options):
        pass
    serving.publish(artifact, artifact, 1)  # and a deploy follows, before the client is back

    with local(artifact, store.address, **options) as server, Wire(server) as wire:
        server.http.headers.update(bearer(KEY))
        listed = server.http.get("/v1/sessions").json()["sessions"]
        assert [(each["tags"]["part"], each["ended"]) for each in listed] == [
            ("open", False),
            ("ended", True),
        ]
        detail = server.http.get(f"/v1/sessions/{ended['session']}").json()
        assert detail["segments"] == [
            each | {"repetition": None, "set": None} for each in ended["segments"]
        ]

        held = unfinished["segments"]
        ready = wire.start(motion, token=KEY, session=unfinished["session"], seen=len(held))
        assert (ready["next"], ready["lost"]) == (unfinished["frames"], None)
        wire.play(frames, ready["next"])
        wire.ask(type="end")
        assert spans(held + wire.segments) == spans(ended["segments"])

        page = feed(server, after=left["cursor"])
        for session, first in ((ended, 2), (unfinished, 0)):
            followed = [each for each in page.segments if each.session == session["session"]]
            assert spans(followed) == spans(ended["segments"][first:])
        assert feed(server, after=page.cursor).segments == []


def test_a_server_of_release_0_1_that_still_runs_cannot_read_an_upgraded_sqlite_store(
    artifacts, tmp_path
):
    (store := Sqlite(tmp_path)).put(FIRST)
    with closing(sqlite3.connect(store.address)) as released:
        part_of_every_read = "SELECT reply FROM log"
        assert released.execute(part_of_every_read).fetchall()
        with local(artifacts / "imu", store.address), pytest.raises(sqlite3.OperationalError):
            released.execute(part_of_every_read)


def test_a_session_in_redis_expires_under_the_release_that_wrote_it_last_or_a_later_one(
    redis, tmp_path
):
    Redis(redis).put(FIRST)
    left = json.loads((FIRST / "clients.json").read_text())["redis"]
    ended, unfinished = left["ended"]["session"], left["open"]["session"]
    manifest = motionwire.load(STORED / "1/model").manifest
    options = {"api_keys": (KEY,), **A_CENTURY}
    artifact = shutil.copytree(STORED / "1/model", tmp_path / "imu")
    with local(artifact, redis.url, **options) as server, Wire(server) as wire:
        assert wire.start(manifest, token=KEY, session=unfinished)["type"] == "ready"
    seen_by_the_release = [
        redis.call("ZSCORE", f"{shard_of(each)}deadlines", each) for each in (ended, unfinished)
    ]
    assert [bool(deadline) for deadline in seen_by_the_release] == [True, False]

    async def due():
        store = await open_store(redis.url)
        try:
            return await store.due(1e10, 10)
        finally:
            await store.close()

    assert sorted(asyncio.run(due())) == sorted([ended, unfinished])


def test_a_backup_that_is_restored_serves_its_sessions_and_tells_followers(
    store, artifacts, motion, expected
):
    with local(artifacts / "imu", store.address) as server:
        ended, _ = whole_session(server, motion)
        with pytest.raises(InterruptedError), streaming(server.url, motion) as stream:
            stream.push(motion.frames[:700])
            raise InterruptedError
        store.back_up()
        lost, _ = whole_session(server, motion)
        cursor = feed(server).cursor
    store.restore()
    with local(artifacts / "imu", store.address) as server:
        with streaming(server.url, motion, session=stream.session) as again:
            again.push(motion.frames[again.ready.next :])
        assert spans(again.segments) == expected
        assert server.http.get("/v1/segments", params={"after": cursor}).status_code == 410
        published = feed(server).segments
    for session, segments in ((ended, expected), (stream.session, expected), (lost, [])):
        assert spans(each for each in published if each.session == session) == segments


def test_a_backup_that_was_taken_with_no_server_running_contradicts_no_client(
    store, artifacts, motion, expected, pass_deadlines
):
    _, _, start, end = expected[1]
    cut = start + (end - start) * 4 // 5
    with local(artifacts / "imu", store.address) as server, Wire(server) as wire:
        session, cursor = wire.start(motion)["session"], feed(server).cursor
        wire.push(motion.frames[:cut], 0)
    store.back_up()
    with local(artifacts / "imu", store.address) as server, Wire(server) as wire:
        wire.play(motion.frames, wire.start(motion, session=session)["next"])
    store.restore()
    with local(artifacts / "imu", store.address) as server:
        assert server.http.get("/v1/segments", params={"after": cursor}).status_code == 410
        pass_deadlines()
        servers.wait_for(lambda: server.http.get(f"/v1/sessions/{session}").status_code == 404)
        assert spans(feed(server).segments) == expected[:1]
