"""Sessions in Redis, shared by any number of servers."""

import asyncio
import heapq
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Hashable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import chain
from typing import Any

import orjson

from motionwire_service.stores import redis_feed
from motionwire_service.stores.base import (
    Acknowledged,
    Audit,
    Commit,
    Conflict,
    Entry,
    FeedPage,
    NewSession,
    Outcome,
    Stored,
    StoreError,
    Wanted,
)
from motionwire_service.stores.redis_audit import Auditor, Mark
from motionwire_service.stores.redis_calls import Argument, Call, Scripted, guarded
from motionwire_service.stores.redis_shards import PREFIX, SHARDS, key_of, shard_of

SURVEY_EVERY_S = 1.0
VOUCHING_S = 3.0
"""Long enough for every living server to notice that Redis has changed, and say what it wrote."""
_RESTORED = "motionwire:restored"
"""Whoever restores a backup sets it. One that was taken with no server running shows no loss."""


class RedisStore:
    feed_width = len(SHARDS)

    def __init__(self, redis: Scripted, auditor: Auditor) -> None:
        self._redis, self._auditor = redis, auditor
        self._surveys = asyncio.create_task(self._survey_often())

    @classmethod
    async def open(cls, url: str) -> "RedisStore":
        redis = await Scripted.open(url)
        auditor = Auditor(redis)
        async with AsyncExitStack() as unless_open:
            unless_open.push_async_callback(redis.close)
            await redis.wait_until_up(SHARDS)
            await _horizon(redis, 0)
            if (await auditor.audit()).in_doubt:
                await asyncio.sleep(VOUCHING_S)
            # After a crash of the whole host, nobody is left to vouch, so the wait ends here.
            await auditor.audit(patience=0)
            if await redis.send([("EXISTS", _RESTORED)]) == [1]:
                await auditor.assume_the_worst()
                await redis.send([("DEL", _RESTORED)])
            with suppress(StoreError):  # a failover is under way
                await auditor.survey()
            unless_open.pop_all()
        return cls(redis, auditor)

    async def create(self, new: NewSession) -> bool:
        commit = Commit(new.session, "", new.stamp, checkpoint=new.checkpoint, replicated=True)
        primary = self._redis.replicas.primary(key_of(new.session))
        mark = self._auditor.mark(shard_of(new.session))
        arguments = _arguments([commit], {id(commit): mark}, new)
        if await self._redis.run("commit", key_of(new.session), *arguments):
            return False
        (outcome,) = await self._confirmed([commit], primary)
        if outcome is not None:
            raise outcome if isinstance(outcome, StoreError) else _unreplicated()
        self._auditor.forget(new.session)
        self._auditor.acknowledge(shard_of(new.session), mark)
        return True

    async def commit(self, commits: Sequence[Commit]) -> list[Outcome]:
        if not self._redis.clustered:
            groups = [commits]
        else:
            shards: defaultdict[str, list[Commit]] = defaultdict(list)
            for commit in commits:
                shards[shard_of(commit.session)].append(commit)
            groups = list(shards.values())
        marks = {id(c): self._auditor.mark(shard_of(c.session)) for c in commits if c.marked}
        calls = [_call(group, marks) for group in groups]
        # Under Sentinels a segment waits too, so that a planned failover loses none that was sent.
        waiting = marks if self._redis.replicas.under_sentinels else {}
        unconfirmed = [[c for c in each if c.replicated or id(c) in waiting] for each in groups]
        primaries = [
            self._redis.replicas.primary(call.keys[0]) if group else None
            for call, group in zip(calls, unconfirmed, strict=True)
        ]
        failed: dict[int, Outcome] = {}
        for group, refused in zip(groups, await self._redis.run_all("commit", calls), strict=True):
            if isinstance(refused, StoreError):
                failed |= {id(commit): refused for commit in group}
            else:
                failed |= {id(group[n]): Conflict(stamp.decode() or None) for n, stamp in refused}

        async def confirm(group: list[Commit], primary: Hashable) -> None:
            if applied := [commit for commit in group if id(commit) not in failed]:
                outcomes = await self._confirmed(applied, primary)
                failed.update(zip(map(id, applied), outcomes, strict=True))

        if any(unconfirmed):
            await asyncio.gather(*map(confirm, unconfirmed, primaries))
        for commit in commits:
            if failed and failed.get(id(commit)) is not None:
                continue
            if commit.entries:
                self._auditor.note_frames(commit.session, commit.entries[-1].end)
            if marks and id(commit) in marks:
                self._auditor.acknowledge(shard_of(commit.session), marks[id(commit)])
        return [failed.get(id(commit)) for commit in commits]

    async def read(self, session: str, wanted: Wanted) -> Stored | None:
        starts = ("" if start is None else start for start in wanted[1:])
        key = key_of(session)
        primary = self._redis.replicas.primary(key)
        found = await self._redis.run("read", key, "1" if wanted.snapshot else "", *starts)
        if not found:
            if self._redis.replicas.under_sentinels:  # it may have opened on the next primary
                await self._auditor.confirm(shard_of(session), primary)
            return None
        header, status, stamp, latest, snapshot, log, segments, verdicts, owner = found
        entries = [Entry(int(end.partition(b"-")[0]), pairs[1], pairs[3]) for end, pairs in log]
        return Stored(
            header, status, stamp.decode(errors="replace"), latest or None, snapshot or None,
            entries, segments, verdicts, owner.decode(errors="replace"),
        )  # fmt: skip

    async def find(self, owner: str, label: str, before: str | None, limit: int) -> list[str]:
        top = f"({before}" if before else "+"
        found = await self._on_each_shard(
            "ZREVRANGEBYLEX", f"sessions:{owner}:{label}", top, "-", "LIMIT", 0, limit
        )
        return [rank.decode() for rank in heapq.nlargest(limit, chain(*found))]

    async def due(self, now: float, limit: int) -> list[str]:
        found = []
        for key in ("deadlines:2", "deadlines"):  # the second has those last written in format 1
            found += await self._on_each_shard("ZRANGEBYSCORE", key, "-inf", now, "LIMIT", 0, limit)
        return [session.decode() for session in chain(*found)][:limit]

    async def acknowledged(self, session: str) -> Acknowledged:
        frames, unknown_before = await self._redis.send(
            [
                ("HGET", key_of(session), "acknowledged"),
                ("HGET", f"{shard_of(session)}audit", "unknown_before"),
            ]
        )
        return Acknowledged(int(frames or 0), float(unknown_before or 0))

    async def remove(self, session: str, *, leaves_gap: bool = False) -> bool:
        gap_at = [time.time()] if leaves_gap else []
        async with self._on_the_primary():
            owner = await self._redis.run("remove", key_of(session), *gap_at)
        if owner:
            await self.lease(owner.decode(), [session], 0)
        return bool(owner)

    async def erase(self, session: str, owner: str) -> bool:
        async with self._on_the_primary():
            return bool(await self._redis.run("erase", shard_of(session), owner, session))

    async def feed(
        self, owner: str, position: Sequence[int], limit: int, not_before: float = 0.0
    ) -> FeedPage:
        async with self._on_the_primary():
            page = await redis_feed.merged(self._redis, owner, position, limit, not_before)
            # Read last, and moved first by a trim: a page that a trim cut into shows its horizon.
            horizon, audit = await _horizon(self._redis, 0), await self._auditor.audit(owner)
            since = max(horizon, audit.born)
            rewound = await redis_feed.rewound(self._redis, owner, position, page.missing, since)
        return FeedPage(page.segments, page.position, page.following, horizon, audit, rewound)

    async def trim_feed(self, before: float) -> None:
        await _horizon(self._redis, before)
        for shard in SHARDS:
            await self._redis.run("trim", shard, int(before * 1000))

    async def lease(
        self, owner: str, sessions: Sequence[str], until: float, limit: int | None = None
    ) -> bool:
        arguments = (time.time(), until, "" if limit is None else limit, *sessions)
        return bool(await self._redis.run("lease", f"{PREFIX}leases:{owner}", *arguments))

    async def keep(self, name: str, until: float, content: bytes | None = None) -> bool:
        given = () if content is None else (content,)
        return bool(await self._redis.run("keep", f"{shard_of(name)}kept", name, until, *given))

    async def fetch(self, name: str) -> bytes | None:
        found: list[bytes | None] = await self._redis.send(
            [("HGET", f"{shard_of(name)}kept", name)]
        )
        return found[0]

    async def drop_kept(self, before: float) -> None:
        counts = await self._on_each_shard("ZCOUNT", "kept:until", "-inf", before)
        for shard, count in zip(SHARDS, counts, strict=True):
            if count:
                await self._redis.run("drop_kept", f"{shard}kept", before)

    async def audit(self) -> Audit:
        async with self._on_the_primary():
            return await self._auditor.audit()

    async def ping(self) -> None:
        # A full Redis refuses this even where the key is there, and then nothing is replicated.
        await self._on_each_shard("SETNX", "probe", "")

    async def close(self) -> None:
        self._surveys.cancel()
        await asyncio.wait([self._surveys])
        await self._auditor.leave()
        await self._redis.close()

    async def _confirmed(self, applied: Sequence[Commit], primary: Hashable) -> list[Outcome]:
        """Stamp the sessions again, which shows that this connection's Redis has them, and wait."""
        again = _call([Commit(each.session, each.stamp, each.stamp) for each in applied], {})
        stamps: dict[int, bytes] = {}

        async def wait(replicas: int, seconds: float) -> int:
            waited = await self._redis.run_and_wait("commit", again, replicas, seconds)
            stamps.update(waited.result)
            return waited.replicas

        try:
            async with guarded():
                behind = (
                    None if await self._redis.replicas.confirm(primary, wait) else _unreplicated()
                )
        except StoreError as error:
            return [error] * len(applied)
        outcomes: list[Outcome] = [behind if each.replicated else None for each in applied]
        for number, stamp in stamps.items():
            outcomes[number] = Conflict(stamp.decode() or None)
        return outcomes

    @asynccontextmanager
    async def _on_the_primary(self) -> AsyncIterator[None]:
        """Fail if the block's calls went to a primary that Sentinels are replacing."""
        primary = self._redis.replicas.primary(SHARDS[0])
        yield
        if self._redis.replicas.under_sentinels:
            await self._auditor.confirm(SHARDS[0], primary)

    async def _survey_often(self) -> None:
        while True:
            await asyncio.sleep(SURVEY_EVERY_S)
            with suppress(StoreError):  # which the calls that it fails report
                await self._auditor.survey()

    async def _on_each_shard(self, command: str, key: str, *arguments: Argument) -> list[Any]:
        return await self._redis.send([(command, shard + key, *arguments) for shard in SHARDS])


async def _horizon(redis: Scripted, at_least: float) -> float:
    return float(await redis.run("horizon", f"{PREFIX}horizon", time.time(), at_least))


def _unreplicated() -> StoreError:
    return StoreError("Redis's replicas did not confirm a write")


def _call(commits: Sequence[Commit], marks: dict[int, Mark]) -> Call:
    return Call([key_of(commit.session) for commit in commits], _arguments(commits, marks))


def _arguments(
    commits: Sequence[Commit], marks: dict[int, Mark], new: NewSession | None = None
) -> list[Argument]:
    """As `lua/commit.lua` reads them. They are two, since redis-py takes a microsecond over each.

    Frame numbers and times go as text, which Lua cannot round.
    """
    plans, contents = [], list[bytes]()
    for commit in commits:
        entries, extra = [], None
        for end, frames, update in commit.entries:
            entries.append((str(end), len(frames), len(update)))
            contents += frames, update
        if commit.checkpoint or commit.segments or commit.verdicts:
            snapshot = (commit.checkpoint and commit.checkpoint.snapshot) or b""
            extra = _extra(commit, marks.get(id(commit)), new) | {"snapshot_bytes": len(snapshot)}
            contents.append(snapshot)
        held = "*" if commit.held is None else commit.held
        plans.append((held, commit.stamp, entries, extra or False))
    return [orjson.dumps(plans, default=bytes.decode), b"".join(contents)]


def _extra(commit: Commit, mark: Mark | None, new: NewSession | None) -> dict[str, Any]:
    checkpoint = commit.checkpoint
    extra: dict[str, Any] = {
        "segments": [(str(index), body) for index, body in commit.segments.items()],
        "verdicts": [(str(index), body) for index, body in commit.verdicts.items()],
    }
    if checkpoint:
        extra |= {
            "status": checkpoint.status,
            "keep_from": str(checkpoint.keep_from),
            "deadline": str(checkpoint.deadline),
            "drop_snapshot": checkpoint.snapshot == b"",
        }
        if checkpoint.header:
            extra["header"] = checkpoint.header
    if mark:
        extra["mark"] = tuple(mark)
    if new:
        extra["new"] = {name: getattr(new, name) for name in ("header", "owner", "rank", "labels")}
    return extra
