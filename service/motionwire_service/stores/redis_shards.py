"""Which keys a session has.

Sessions are spread over a fixed number of shards. All keys of a shard have one hash tag, so that on
a Cluster too, one script stores a segment and publishes it to that shard's part of the feed.
"""

import zlib
from itertools import count

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

PREFIX = "motionwire:v1:"
_COUNT = 32


def _prefix(number: int) -> str:
    """Each shard's tag falls in its own share of the slots, so that nodes get equal loads."""
    tag = next(
        tag
        for tag in count()
        if key_slot(b"%d" % tag) * _COUNT // REDIS_CLUSTER_HASH_SLOTS == number
    )
    return f"{PREFIX}{{{tag}}}:"


SHARDS = [_prefix(number) for number in range(_COUNT)]
"""What the keys of each begin with."""


def shard_of(name: str) -> str:
    return SHARDS[zlib.crc32(name.encode()) % _COUNT]


def key_of(session: str) -> str:
    return f"{shard_of(session)}session:{session}"
