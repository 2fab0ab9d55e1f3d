"""Whether a write has reached the replicas, and whether the Redis that took it is still primary.

A primary that is being replaced goes on taking writes for some seconds, all of which are then
dropped, and it looks like one that never had a replica. So replicas are remembered for a while, and
Sentinels are asked, where there are some.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from redis.asyncio import Redis, RedisCluster
from redis.asyncio.sentinel import SentinelConnectionPool
from redis.exceptions import RedisError

from motionwire_service.stores.base import StoreError
from motionwire_service.stores.redis_client import Client

WAIT_S = 0.25
SURVEY_WAIT_S = 0.1
REMEMBERED_S = 20.0
"""How long a replica that has stopped keeping up is waited for. Sentinel demotes sooner."""

Wait = Callable[[int, float], Awaitable[int]]
"""Writes, waits up to some seconds for a number of replicas, and gives how many had the write."""


@dataclass
class _Known:
    listed: int = 1
    """Any of those that Sentinels list may be promoted. Elsewhere the one that is ahead is."""
    linked: int = 0
    keeping_up: int = 0
    seen_at: float = 0.0


class _View(NamedTuple):
    """What one Sentinel says."""

    epoch: int
    primary: tuple[str, int] | None
    """None during a failover."""
    listed: int
    linked: int
    """Those of the listed replicas that have finished their first copy."""


class Replicas:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._known: dict[Hashable, _Known] = {}
        pool = getattr(client, "connection_pool", None)
        self._pool = pool if isinstance(pool, SentinelConnectionPool) else None
        self._sentinels: list[Redis] = self._pool.sentinel_manager.sentinels if self._pool else []
        self._answering = list(self._sentinels)

    @property
    def under_sentinels(self) -> bool:
        return self._pool is not None

    def primary(self, key: str) -> Hashable:
        """Names the Redis that takes this key now. Ask before the write that is to be confirmed."""
        if isinstance(self._client, RedisCluster):
            # Empty while the client looks for the nodes again.
            nodes = self._client.nodes_manager.slots_cache.get(self._client.keyslot(key))
            return nodes[0].name if nodes else None
        return self._pool.master_address if self._pool else None

    async def confirm(self, primary: Hashable, wait: Wait) -> bool:
        """Whether the replicas have what was written. Raises if the primary is being replaced."""
        known = self._known.setdefault(primary, _Known())
        wanted = min(known.listed, known.keeping_up)
        replicated = not wanted or await wait(wanted, WAIT_S) >= wanted
        if not (replicated and 0 < wanted == known.listed):
            await self._ask(self._answering, primary)
        return replicated

    async def survey(self, primary: Hashable, wait: Wait) -> None:
        """Learn how many replicas keep up, and leave a primary that has been replaced."""
        known = self._known.setdefault(primary, _Known())
        await self._ask(list(self._sentinels), primary)
        keeping_up = await wait(known.listed, SURVEY_WAIT_S) if known.listed else 0
        now = time.monotonic()
        if keeping_up >= min(known.listed, known.keeping_up) or now > known.seen_at + REMEMBERED_S:
            known.keeping_up, known.seen_at = keeping_up, now

    async def _ask(self, sentinels: list[Redis], primary: Hashable) -> None:
        if self._pool is None:
            return
        name = self._pool.service_name
        answers = await asyncio.gather(*(_view(sentinel, name) for sentinel in sentinels))
        # A dead one would cost each write its timeout, so only a survey tries it again.
        self._answering = [each for each, view in zip(sentinels, answers, strict=True) if view]
        views = [view for view in answers if view]
        newest = [view for view in views if view.epoch == max(each.epoch for each in views)]
        if any(view.primary != primary for view in newest):
            await self._pool.get_master_address()  # type: ignore[no-untyped-call]
            raise StoreError("Redis is failing over")
        if newest:
            known, linked = self._known[primary], max(view.linked for view in newest)
            if linked > known.linked:  # it may be promoted before a survey has seen it keep up
                known.keeping_up, known.seen_at = max(known.keeping_up, linked), time.monotonic()
            known.listed, known.linked = max(view.listed for view in newest), linked


async def _view(sentinel: Any, service: str) -> _View | None:
    try:
        replicas = await sentinel.sentinel_slaves(service)
        # Last, so that a replica which is missing above because it was promoted shows here.
        primary = await sentinel.sentinel_master(service)
    except (RedisError, OSError):
        return None
    failing_over = "failover_in_progress" in primary["flags"]
    listed = [each for each in replicas if each["flags"] == each["role-reported"] == "slave"]
    return _View(
        epoch=int(primary["config-epoch"]),
        primary=None if failing_over else (primary["ip"], primary["port"]),
        listed=len(listed),
        linked=sum(each["master-link-status"] == "ok" for each in listed),
    )
