"""Where sessions live. `base` is the interface, with SQLite and Redis behind it."""

import re
from pathlib import Path

from motionwire_service.stores.base import Store, StoreError

_SERVER_ADDRESS = re.compile(
    r"[^/\\]*:[0-9]+(/[\w-]*)*(\?.*)?|rediss?(\+\w+)?(:.*|//.*)?|localhost|[0-9]+(\.[0-9]+){3}"
)
"""What was meant for Redis. As a file, it would give each machine a store of its own."""


async def open_store(address: str) -> Store:
    """A Redis, for a URL, or else the SQLite file at that path."""
    scheme, is_url, rest = address.partition("://")
    if is_url and scheme.startswith("redis"):
        from motionwire_service.stores.redis import RedisStore

        return await RedisStore.open(address)
    if is_url and scheme != "sqlite":
        raise StoreError(f"the store must be a redis:// URL or a SQLite file, not {scheme}://")
    if not is_url and _SERVER_ADDRESS.fullmatch(address):
        raise StoreError(
            "the store looks like a server's address: write redis://HOST:PORT, or begin the path "
            "of a SQLite file with ./"
        )
    from motionwire_service.stores.sqlite import SqliteStore

    return await SqliteStore.open(Path(rest if is_url else address))
