"""One contract, for every store."""

import sqlite3
import sys
import time
from contextlib import closing

import pytest
from redis.asyncio import Redis

from benchmarks import servers
from motionwire_service.stores import open_store
from motionwire_service.stores.base import (
    Checkpoint,
    Commit,
    Conflict,
    Entry,
    NewSession,
    StoreError,
    Wanted,
)

pytestmark = pytest.mark.anyio
ALL = Wanted(snapshot=True, log_from=0, segments_from=0, verdicts_from=0)
FAR = 4e9


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def store(any_store):
    opened = await open_store(any_store if isinstance(any_store, str) else f"{any_store}/s.sqlite")
    yield opened
    await opened.close()


async def create(store, session="a", owner="ann", labels=("",), deadline=FAR):
    checkpoint = Checkpoint(b"status", b"\x00\xff snapshot", 0, deadline)
    return await store.create(
        NewSession(session, owner, f"1-{session}", labels, b"header", "0", checkpoint)
    )


def entries(*ends):
    return [Entry(end, b"\xff frames %d" % end, b"update %d" % end) for end in ends]


async def whole_feed(store, owner="ann", position=None, limit=1000):
    return await store.feed(owner, position or [0] * store.feed_width, limit)


async def test_a_read_gives_back_all_that_was_committed(store):
    await create(store)
    commit = Commit("a", "0", "1", entries(5, 9), None, {0: b"s0", 1: b"s1"}, {0: b"v0"})
    assert await store.commit([commit]) == [None]
    assert await store.read("a", ALL) == (
        *(b"header", b"status", "1", b"update 9", b"\x00\xff snapshot"),
        *(entries(5, 9), [b"s0", b"s1"], [b"v0"], "ann"),
    )
    later = Wanted(log_from=5, segments_from=1, verdicts_from=1)
    assert (await store.read("a", later))[4:8] == (None, entries(9), [b"s1"], [])
    assert (await store.read("a", Wanted()))[3:8] == (b"update 9", None, [], [], [])
    assert await store.read("b", ALL) is None


async def test_frame_numbers_keep_every_digit(store):
    await create(store)
    last = 2**53 - 1
    checkpoint = Checkpoint(b"", None, last - 1, FAR)
    await store.commit([Commit("a", "0", "1", entries(last - 1, last), checkpoint)])
    assert (await store.read("a", ALL)).log == entries(last)


async def test_an_id_is_created_once(store):
    assert await create(store)
    await store.commit([Commit("a", "0", "1")])
    assert not await create(store, owner="bob")


async def test_a_stale_stamp_writes_nothing_and_costs_its_batch_nothing(store):
    for session in "ab":
        await create(store, session)
    assert await store.commit([Commit("a", None, "taken")]) == [None]
    batch = [Commit(session, "0", "1", entries(5), None, {0: b"s"}) for session in "acb"]
    assert await store.commit(batch) == [Conflict("taken"), Conflict(None), None]
    assert (await store.read("a", ALL))[5:8] == ([], [], [])
    assert (await whole_feed(store)).segments == [b"s"]


async def test_a_takeover_does_not_bring_back_a_session_that_is_gone(store):
    assert await store.commit([Commit("a", None, "taken")]) == [Conflict(None)]
    assert await store.read("a", ALL) is None


async def test_a_repeated_commit_changes_nothing(store):
    await create(store)
    commit = Commit("a", "0", "1", entries(5), None, {0: b"s"})
    assert [await store.commit([commit]) for _ in range(2)] == [[None], [None]]
    assert (await store.read("a", ALL)).log == entries(5)
    assert (await whole_feed(store)).segments == [b"s"]


async def test_a_segment_or_verdict_that_is_written_again_replaces_the_first(store):
    await create(store)
    await store.commit([Commit("a", "0", "1", segments={0: b"s"}, verdicts={0: b"v"})])
    await store.commit([Commit("a", "1", "2", segments={0: b"S"}, verdicts={0: b"V"})])
    assert (await store.read("a", ALL))[6:8] == ([b"S"], [b"V"])


@pytest.mark.parametrize(
    ("snapshot", "kept"), [(None, b"\x00\xff snapshot"), (b"new", b"new"), (b"", None)]
)
async def test_a_checkpoint_trims_the_log_and_keeps_sets_or_drops_the_snapshot(
    store, snapshot, kept
):
    await create(store)
    await store.commit(
        [Commit("a", "0", "1", entries(5, 9, 12), Checkpoint(b"2", snapshot, 9, FAR))]
    )
    stored = await store.read("a", ALL)
    assert (stored.status, stored.snapshot, stored.log) == (b"2", kept, entries(12))


async def test_sessions_fall_due_by_their_latest_deadline(store):
    for session in "abc":
        await create(store, session, deadline=10)
    await store.commit([Commit("b", "0", "1", checkpoint=Checkpoint(b"", None, 0, 30))])
    await store.remove("c")
    assert [await store.due(now, 10) for now in (5, 20)] == [[], ["a"]]


async def test_sessions_are_found_by_owner_and_label_in_pages(store):
    for session in "abcde":
        await create(store, session, labels=["", "line:{1}"] if session in "bd" else [""])
    await create(store, "f", "bob", ["", "line:{1}"])
    await store.remove("e")
    assert await store.find("ann", "line:{1}", None, 9) == ["1-d", "1-b"]
    assert await store.find("ann", "", None, 3) == ["1-d", "1-c", "1-b"]
    assert await store.find("ann", "", "1-b", 3) == ["1-a"]


async def test_the_feed_gives_full_pages_with_each_segment_once_and_in_its_sessions_order(store):
    lengths = {"busy": 300, **{f"s{number}": 5 for number in range(40)}}
    for session, length in lengths.items():
        await create(store, session)
        segments = {index: f"{session} {index}".encode() for index in range(length)}
        await store.commit([Commit(session, "0", "1", segments=segments)])
    pages = [await whole_feed(store, limit=120)]
    while pages[-1].segments:
        pages.append(await whole_feed(store, position=pages[-1].position, limit=120))
    assert [len(page.segments) for page in pages] == [120, 120, 120, 120, 20, 0]
    assert [page.following is None for page in pages] == [False] * 4 + [True] * 2
    seen = [segment.decode().split() for page in pages for segment in page.segments]
    for session, length in lengths.items():
        assert [int(index) for name, index in seen if name == session] == list(range(length))
    assert (await whole_feed(store, "bob")).segments == []


async def test_the_feed_outlives_a_session_until_its_owner_erases_it(store):
    for session in "ab":
        await create(store, session)
        await store.commit([Commit(session, "0", "1", segments={0: session.encode()})])
    assert [await store.remove("a") for _ in range(2)] == [True, False]
    assert not await store.erase("a", "bob")
    assert sorted((await whole_feed(store)).segments) == [b"a", b"b"]
    assert await store.erase("a", "ann")
    assert (await whole_feed(store)).segments == [b"b"]


async def test_a_gap_is_news_only_in_the_feed_of_the_session_s_owner(store):
    async def identities():
        return [(await whole_feed(store, owner)).audit.identity for owner in ("ann", "bob")]

    for session in "ab":
        await create(store, session)
    before = await identities()
    await store.remove("a")
    assert await identities() == before
    await store.remove("b", leaves_gap=True)
    ann, bob = await identities()
    assert (ann > before[0], bob, (await store.audit()).lost_at) == (True, before[1], 0)


async def test_a_trim_drops_older_segments_and_its_horizon_never_moves_back(store):
    await create(store)
    await store.commit([Commit("a", "0", "1", segments={0: b"old"})])
    time.sleep(0.005)
    cut = time.time()
    await store.commit([Commit("a", "1", "2", segments={1: b"new"})])
    await store.trim_feed(cut)
    await store.trim_feed(cut - 100)
    page = await whole_feed(store)
    assert (page.segments, page.horizon) == ([b"new"], cut)


async def test_a_position_stays_good_when_its_segment_is_erased(store):
    await create(store)
    time.sleep(0.005)
    await store.commit([Commit("a", "0", "1", segments={0: b"s"})])
    position = (await whole_feed(store)).position
    await store.remove("a")
    await store.erase("a", "ann")
    assert (await whole_feed(store, position=position)).rewound is None
    unknown = [place + 1 if place else 0 for place in position]
    assert (await whole_feed(store, position=unknown)).rewound == [0] * store.feed_width


async def test_what_is_kept_is_stored_once_and_stays_until_its_latest_deadline(store):
    assert not await store.keep("model", 30)
    assert [await store.keep("model", 20, content) for content in (b"\xff 1", b"2")] == [True] * 2
    assert await store.keep("model", 10)
    await store.drop_kept(15)
    assert await store.fetch("model") == b"\xff 1"
    await store.drop_kept(25)
    assert await store.fetch("model") is None


async def test_a_checkpoint_may_replace_the_header(store):
    await create(store)
    await store.commit([Commit("a", "0", "1", checkpoint=Checkpoint(b"", None, 0, FAR, b"new"))])
    assert (await store.read("a", ALL)).header == b"new"


async def test_leases_count_against_a_limit_until_they_end(store):
    assert await store.lease("ann", ["a", "b"], FAR)
    assert not await store.lease("ann", ["c"], FAR, 2)
    assert await store.lease("ann", ["a"], FAR, 2)
    assert await store.lease("bob", ["c"], FAR, 2)
    await store.lease("ann", ["b"], time.time() - 1)
    assert await store.lease("ann", ["c"], FAR, 2)
    await store.lease("ann", ["c"], 0)
    assert await store.lease("ann", ["d"], FAR, 2)


async def test_redis_holds_only_prefixed_keys_and_none_of_a_deleted_session(shared_redis):
    shared_redis.call("FLUSHALL")
    shared_redis.call("SET", "theirs", "1")
    store = await open_store(shared_redis.url)
    await create(store, "needle", labels=["", "tag:secret"])
    await store.lease("ann", ["needle"], FAR)
    await store.commit([Commit("needle", "0", "1", entries(5), None, {0: b"s"}, {0: b"v"})])
    assert {key.partition(":")[0] for key in shared_redis.call("KEYS", "*")} == {
        "motionwire",
        "theirs",
    }
    await store.remove("needle")
    await store.erase("needle", "ann")
    await store.close()
    left = {key.split("}:")[-1] for key in shared_redis.call("KEYS", "*")}
    assert left == {"theirs", "motionwire:v1:horizon", "owners", "feed:ann", "audit", "erased"}


@pytest.mark.slow
async def test_a_plain_url_finds_out_that_it_names_a_cluster_and_uses_every_node(shared_cluster):
    store = await open_store(shared_cluster.nodes[0].url)
    assert all([await create(store, f"spread-{number}") for number in range(30)])
    await store.close()
    assert all(node.call("KEYS", "*spread*") for node in shared_cluster.nodes)


@pytest.mark.slow
async def test_a_sentinel_url_carries_a_user_a_database_and_a_dead_sentinel(needs, tmp_path):
    needs("redis-server")
    with servers.sentinel(tmp_path) as group:
        primary = group.nodes[0]
        primary.call("ACL", "SETUSER", "me", "on", ">p@ss", "~motionwire:*", "+@all")
        hosts = f"127.0.0.1:{servers.free_port()},127.0.0.1:{group.sentinel.port}"
        store = await open_store(f"redis+sentinel://me:p%40ss@{hosts}/main/2")
        assert await create(store)
        await store.close()
        assert list(primary.call("INFO", "keyspace")) == ["db2"]
        for url, cause in (
            (f"redis+sentinel://me:hunter2@{hosts}/main", "password"),
            (f"redis+sentinel://me:hunter2@{hosts}/other", "other"),
            (f"redis://:hunter2@127.0.0.1:{servers.free_port()}", "connecting"),
            (f"{primary.url}?speed=9", "not valid"),
            (group.nodes[1].url, "replica"),
        ):
            with pytest.raises(StoreError, match=cause) as refusal:
                await open_store(url)
            assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "options",
    [
        ("--maxmemory", "90mb", "--maxmemory-policy", "volatile-lru"),
        ("--user", "default", "on", "nopass", "~motionwire:*", "+@all", "-@dangerous", "-wait"),
        ("--rename-command", "INFO", ""),
    ],
    ids=["volatile", "restricted", "no INFO"],
)
async def test_a_managed_redis_works(needs, tmp_path, options):
    needs("redis-server")
    with servers.redis(tmp_path, *options) as redis:
        store = await open_store(redis.url)
        assert await create(store)
        commit = Commit("a", "0", "1", segments={0: b"s"}, replicated=True)
        assert await store.commit([commit]) == [None]
        page = await whole_feed(store)
        await store.close()
    assert (page.segments, page.audit.lost_at) == ([b"s"], 0)


async def test_a_redis_whose_info_leaves_out_its_memory_works(shared_redis, monkeypatch):
    async def info(*_):
        return {"redis_version": "7.4.0", "role": "master"}

    monkeypatch.setattr(Redis, "info", info)
    await (await open_store(shared_redis.url)).close()


async def test_a_redis_that_may_evict_is_refused(needs, tmp_path):
    needs("redis-server")
    with (
        servers.redis(tmp_path, "--maxmemory", "9mb", "--maxmemory-policy", "allkeys-lru") as redis,
        pytest.raises(StoreError, match="noeviction"),
    ):
        await open_store(redis.url)


@pytest.mark.parametrize(
    "address", ["postgres://u:hunter2@localhost", "redis://:hunter2@localhost:port", "redis+x://"]
)
async def test_a_bad_address_is_refused_without_its_password(address):
    with pytest.raises(StoreError) as refusal:
        await open_store(address)
    assert "hunter2" not in str(refusal.value)


async def test_sqlites_files_are_private_and_hold_nothing_of_a_deleted_session(tmp_path):
    def on_disk():
        return b"".join(file.read_bytes() for file in tmp_path.iterdir())

    store = await open_store(str(tmp_path / "s.sqlite"))
    await create(store)
    await store.commit([Commit("a", "0", "1", [Entry(5, b"needle", b"")], None, {0: b"needle"})])
    before, modes = on_disk(), {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
    await store.remove("a")
    await store.erase("a", "ann")
    after = on_disk()
    await store.close()
    assert modes == {0o600} or sys.platform == "win32"  # where files have no such modes
    assert b"needle" in before and b"needle" not in after


async def test_a_sqlite_file_that_ends_as_a_dos_text_does_keeps_its_last_byte(tmp_path):
    file = tmp_path / "s.sqlite"
    await (await open_store(str(file))).close()
    with closing(sqlite3.connect(file)) as db:
        db.executescript("CREATE TABLE last (value); INSERT INTO last VALUES (x'1A')")
    assert file.read_bytes().endswith(b"\x1a")
    await (await open_store(str(file))).close()
    assert file.read_bytes().endswith(b"\x1a")


async def test_a_sqlite_store_of_a_later_format_is_refused(tmp_path):
    file = str(tmp_path / "s.sqlite")
    await (await open_store(file)).close()
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="format version"):
        await open_store(file)


async def test_another_programs_database_is_left_as_it_is(tmp_path):
    file = tmp_path / "theirs.db"
    with closing(sqlite3.connect(file)) as db:
        db.execute("CREATE TABLE customers (name)")
    before = file.read_bytes()
    with pytest.raises(StoreError, match="not a session store"):
        await open_store(str(file))
    assert file.read_bytes() == before
