"""Read an owner's feed, which is one stream in each shard."""

import heapq
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from motionwire_service.stores.redis_calls import Argument, Scripted
from motionwire_service.stores.redis_shards import SHARDS

# A position packs a stream id's milliseconds and its counter into one number.
_COUNTER_BITS = 20


class Merged(NamedTuple):
    segments: list[bytes]
    position: list[int]
    following: float | None
    missing: list[int]
    """The numbers of the shards that lack the entry which was read last."""


async def merged(
    redis: Scripted, owner: str, position: Sequence[int], limit: int, not_before: float
) -> Merged:
    """Merge the streams by time, fetching more of one whenever it runs dry."""
    position, page = list(position), list[bytes]()
    floor = max(0, int(not_before * 1000)) << _COUNTER_BITS
    sizes = [2 * limit // len(SHARDS) + 3] * len(SHARDS)

    def request(shard: int, start: str) -> tuple[Argument, ...]:
        return "XRANGE", f"{SHARDS[shard]}feed:{owner}", start, "+", "COUNT", sizes[shard]

    # From the entry that was read last, to see that it is there.
    first = [request(shard, _id(max(place, floor))) for shard, place in enumerate(position)]
    fetched = [deque(rows) for rows in await redis.send(first)]
    more = [len(rows) == sizes[0] for rows in fetched]
    missing = []
    for shard, rows in enumerate(fetched):
        if rows and _position(rows[0][0]) == position[shard]:
            rows.popleft()
        elif position[shard] > floor:
            missing.append(shard)
    heads = [(_position(rows[0][0]), shard) for shard, rows in enumerate(fetched) if rows]
    heapq.heapify(heads)
    while heads and len(page) < limit:
        place, shard = heapq.heappop(heads)
        position[shard] = place
        page.append(fetched[shard].popleft()[1][b"s"])
        if not fetched[shard] and more[shard]:
            sizes[shard] *= 2
            fetched[shard].extend(*await redis.send([request(shard, f"({_id(place)}")]))
            more[shard] = len(fetched[shard]) == sizes[shard]
        if fetched[shard]:
            heapq.heappush(heads, (_position(fetched[shard][0][0]), shard))
    return Merged(page, position, _time(heads[0][0]) if heads else None, missing)


async def rewound(
    redis: Scripted, owner: str, position: Sequence[int], missing: Sequence[int], since: float
) -> list[int] | None:
    """`FeedPage.rewound`. An entry that was erased, or is from before `since`, may be missing."""
    asked = [shard for shard in missing if _time(position[shard]) > since]
    if not asked:
        return None
    erased = await redis.send(
        [("ZSCORE", f"{SHARDS[shard]}erased", f"{owner}:{_id(position[shard])}") for shard in asked]
    )
    forked = {shard for shard, score in zip(asked, erased, strict=True) if score is None}
    return [0 if at in forked else place for at, place in enumerate(position)] if forked else None


def _id(position: int) -> str:
    return "{}-{}".format(*divmod(position, 2**_COUNTER_BITS))


def _time(position: int) -> float:
    return (position >> _COUNTER_BITS) / 1000


def _position(stream_id: bytes) -> int:
    milliseconds, counter = map(int, stream_id.split(b"-"))
    return milliseconds << _COUNTER_BITS | counter
