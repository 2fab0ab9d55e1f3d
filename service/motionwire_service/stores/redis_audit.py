"""Notice that Redis has lost writes, and learn of its replicas.

Each commit that publishes a segment or ends a session leaves its writer's next mark in the shard.
The writer remembers the last that was acknowledged, and `lua/audit.lua` compares the two.
"""

import asyncio
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, count
from typing import NamedTuple

from motionwire_service.stores.base import Audit, StoreError
from motionwire_service.stores.redis_calls import Call, Scripted, guarded
from motionwire_service.stores.redis_shards import SHARDS

VOUCH_WITHIN_S = 10.0
LEAVE_WITHIN_S = 1.0


class Mark(NamedTuple):
    """As `lua/commit.lua` reads it."""

    writer: str
    acknowledged: int
    number: int
    now: str


class Auditor:
    def __init__(self, redis: Scripted) -> None:
        self._redis, self._writer = redis, secrets.token_hex(8)
        self._numbers = count(1)
        self._acknowledged = dict.fromkeys(SHARDS, 0)

    def mark(self, shard: str) -> Mark:
        return Mark(self._writer, self._acknowledged[shard], next(self._numbers), repr(time.time()))

    def acknowledge(self, shard: str, mark: Mark) -> None:
        self._acknowledged[shard] = max(self._acknowledged[shard], mark.number)

    async def audit(self, patience: float = VOUCH_WITHIN_S, *, leaving: bool = False) -> Audit:
        groups = [[shard] for shard in SHARDS] if self._redis.clustered else [SHARDS]
        calls = [self._call(group, patience, leaving=leaving) for group in groups]
        results = await self._redis.run_all("audit", calls)
        for result in results:
            if isinstance(result, StoreError):
                raise result
        born, lost_at, doubted = (
            max(map(float, column)) for column in zip(*chain(*results), strict=True)
        )
        return Audit(born, lost_at, in_doubt=doubted > 0)

    async def leave(self) -> None:
        """So that nobody waits for this writer to vouch."""
        with suppress(StoreError, TimeoutError):
            async with asyncio.timeout(LEAVE_WITHIN_S):
                await self.audit(leaving=True)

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
        call = self._call([shard], VOUCH_WITHIN_S, leaving=False)
        return (await self._redis.run_and_wait("audit", call, replicas, seconds)).replicas

    def _call(self, shards: Sequence[str], patience: float, *, leaving: bool) -> Call:
        marks = [self._acknowledged[shard] for shard in shards]
        flag = "1" if leaving else ""
        return Call(list(shards), [self._writer, time.time(), patience, flag, *marks])
