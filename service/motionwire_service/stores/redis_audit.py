"""Notice that Redis has lost writes, and learn of its replicas.

Each commit that opens or ends a session or publishes a segment leaves its writer's next mark in the
shard. The writer remembers the last that was acknowledged, and `lua/audit.lua` compares the two.

Marks show that something was lost, but not whose it was, nor that frames were. So a writer also
remembers how many frames were acknowledged for each session that it wrote lately, and leaves that
testimony with the sessions: when it is asked to, before it forgets, and when it stops.
"""

import asyncio
import secrets
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, count
from typing import NamedTuple

import orjson

from motionwire_service.stores.base import Audit, StoreError
from motionwire_service.stores.redis_calls import Argument, Call, Scripted, guarded
from motionwire_service.stores.redis_shards import SHARDS, shard_of

VOUCH_WITHIN_S = 10.0
LEAVE_WITHIN_S = 1.0
REMEMBERED_S = 30.0
"""A write is remembered for this long, and up to twice. After a deeper loss, nobody can tell."""


class Mark(NamedTuple):
    """As `lua/commit.lua` reads it."""

    writer: str
    acknowledged: int
    number: int
    now: str


class _Finding(NamedTuple):
    """What `lua/audit.lua` returns, or the worst of that over several shards."""

    born: float
    lost_at: float
    doubted: float
    asked: float


class Auditor:
    def __init__(self, redis: Scripted) -> None:
        self._redis, self._writer = redis, secrets.token_hex(8)
        self._numbers = count(1)
        self._acknowledged = dict.fromkeys(SHARDS, 0)
        self._frames: dict[str, int] = {}
        self._earlier_frames: dict[str, int] = {}
        self._frames_from = time.time()
        self._remembers_from = 0.0
        """No write since this time is forgotten."""

    def mark(self, shard: str) -> Mark:
        return Mark(self._writer, self._acknowledged[shard], next(self._numbers), repr(time.time()))

    def acknowledge(self, shard: str, mark: Mark) -> None:
        self._acknowledged[shard] = max(self._acknowledged[shard], mark.number)

    def note_frames(self, session: str, frames: int) -> None:
        if frames > self._frames.get(session, 0):
            self._frames[session] = frames

    def forget(self, session: str) -> None:
        """A phone's next session can have the same id."""
        self._frames.pop(session, None)
        self._earlier_frames.pop(session, None)

    async def audit(self, owner: str = "", patience: float = VOUCH_WITHIN_S) -> Audit:
        """With an owner, its last gap counts as a loss."""
        found, frames_from = await self._audit(self._request(owner, patience)), self._frames_from
        forgetting = time.time() > frames_from + REMEMBERED_S
        if found.asked or forgetting:
            found = await self._audit(self._request(owner, patience), self._testimony())
        if forgetting and self._frames_from == frames_from:  # unless another call came first
            if self._earlier_frames:
                self._remembers_from = frames_from
            self._earlier_frames, self._frames, self._frames_from = self._frames, {}, time.time()
        return Audit(found.born, found.lost_at, in_doubt=found.doubted > 0)

    async def assume_the_worst(self) -> None:
        """Any session may have lost writes, and nobody is left to say which."""
        await self._audit(self._request(remembers=False), self._testimony())

    async def leave(self) -> None:
        """So that nobody waits for this writer to vouch."""
        with suppress(StoreError, TimeoutError):
            async with asyncio.timeout(LEAVE_WITHIN_S):
                await self._audit(self._request(leaving=True), self._testimony())

    async def survey(self) -> None:
        replicas = self._redis.replicas
        async with guarded():
            shards = {replicas.primary(shard): shard for shard in SHARDS}
            for primary, shard in shards.items():
                await replicas.survey(primary, partial(self._wait, shard))

    async def confirm(self, shard: str, primary: object) -> bool:
        """`Replicas.confirm`, for all that was read or written on `primary` so far."""
        async with guarded():
            return await self._redis.replicas.confirm(primary, partial(self._wait, shard))

    async def _wait(self, shard: str, replicas: int, seconds: float) -> int:
        call = self._call([shard], self._request(), {})
        return (await self._redis.run_and_wait("audit", call, replicas, seconds)).replicas

    async def _audit(
        self, request: bytes, testimony: Mapping[str, bytes] | None = None
    ) -> _Finding:
        groups = [[shard] for shard in SHARDS] if self._redis.clustered else [SHARDS]
        calls = [self._call(group, request, testimony or {}) for group in groups]
        results = await self._redis.run_all("audit", calls)
        for result in results:
            if isinstance(result, StoreError):
                raise result
        return _Finding(*(max(map(float, column)) for column in zip(*chain(*results), strict=True)))

    def _request(
        self,
        owner: str = "",
        patience: float = VOUCH_WITHIN_S,
        *,
        leaving: bool = False,
        remembers: bool = True,
    ) -> bytes:
        """Numbers that are stored go as text, which Lua cannot round."""
        return orjson.dumps(
            {
                "writer": self._writer,
                "now": repr(time.time()),
                "owner": owner,
                "patience": patience,
                "leaving": leaving,
                "remembers_from": self._remembers_from if remembers else sys.float_info.max,
            }
        )

    def _testimony(self) -> dict[str, bytes]:
        by_shard: dict[str, dict[str, str]] = {shard: {} for shard in SHARDS}
        for session, frames in (self._earlier_frames | self._frames).items():
            most = max(frames, self._earlier_frames.get(session, 0))
            by_shard[shard_of(session)][session] = str(most)
        return {shard: orjson.dumps(sessions) for shard, sessions in by_shard.items()}

    def _call(self, shards: Sequence[str], request: bytes, testimony: Mapping[str, bytes]) -> Call:
        arguments: list[Argument] = [request]
        for shard in shards:
            arguments += self._acknowledged[shard], testimony.get(shard, b"")
        return Call(list(shards), arguments)
