"""Connect to one Redis, to the primary that Sentinels name, or to a Cluster.

    redis://[user:password@]host[:port][/db]
    redis+sentinel://[user:password@]host:port,host:port/service[/db]
    redis+cluster://[user:password@]host:port,host:port

With `rediss` in place of `redis`, connections use TLS.
"""

from contextlib import AsyncExitStack
from typing import Any
from urllib.parse import urlsplit

from redis.asyncio import Redis, RedisCluster, Sentinel
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ResponseError

from motionwire_service.stores.base import TIMEOUT_S, StoreError

Client = Redis | RedisCluster
SENTINEL_PORT = 26379
REDIS_PORT = 6379
# A dead Sentinel must not use up the time in which the next one could answer.
SENTINEL_TIMEOUT_S = 0.5


async def connect(url: str) -> Client:
    scheme, _, topology = urlsplit(url).scheme.partition("+")
    if scheme not in ("redis", "rediss") or topology not in ("", "sentinel", "cluster"):
        raise StoreError(
            "a Redis URL begins with redis://, redis+sentinel:// or redis+cluster://, "
            "or with rediss in place of redis"
        )
    try:
        client = _client(url, scheme, topology)
        async with AsyncExitStack() as unless_fit:
            unless_fit.push_async_callback(client.aclose)
            if topology or not (await _report(client)).get("cluster_enabled"):
                await _check_fit(client)
                unless_fit.pop_all()
                return client
    except (ValueError, TypeError) as error:
        raise StoreError("the store's URL has a host, port or option that is not valid") from error
    return await connect(url.replace("://", "+cluster://", 1))


def _client(url: str, scheme: str, topology: str) -> Client:
    # One retry covers a pooled connection that a restart closed. Every script can be repeated.
    common: dict[str, Any] = {
        "protocol": 2,
        "retry": Retry(NoBackoff(), 1),
        "socket_timeout": None,
        "socket_connect_timeout": TIMEOUT_S,
    }
    if not topology:
        return Redis.from_url(url, **common)
    parts = urlsplit(url)
    credentials, at, hosts = parts.netloc.rpartition("@")
    service, _, db = parts.path.strip("/").partition("/")
    options: dict[str, Any] = dict(parse_url(f"redis://{credentials}{at}/{db}?{parts.query}"))
    options |= common | {"ssl": scheme == "rediss"}
    default_port = SENTINEL_PORT if topology == "sentinel" else REDIS_PORT
    places = [urlsplit(f"//{host}") for host in hosts.split(",")]
    nodes = [(place.hostname or "", place.port or default_port) for place in places]
    if topology == "cluster":
        return RedisCluster(startup_nodes=[ClusterNode(*node) for node in nodes], **options)
    if not service:
        raise StoreError("a Sentinel URL ends with the service's name: redis+sentinel://HOSTS/NAME")
    asking = {name: value for name, value in options.items() if name.startswith("ssl")} | {
        "password": options.pop("sentinel_password", None),
        "socket_timeout": SENTINEL_TIMEOUT_S,
        "retry": Retry(NoBackoff(), 0),
    }
    primary: Redis = Sentinel(nodes, sentinel_kwargs=asking).master_for(service, **options)
    return primary


async def _report(client: Client, **where: Any) -> dict[str, Any]:
    """INFO. A managed Redis may leave out any field, or refuse the command."""
    try:
        return dict(await client.info(**where))
    except ResponseError:
        return {}


async def _check_fit(client: Client) -> None:
    if isinstance(client, RedisCluster):
        await client.initialize()
        reports = [await _report(client, target_nodes=node) for node in client.get_primaries()]
    else:
        reports = [await _report(client)]
    for report in reports:
        version = str(report.get("redis_version", ""))
        if version and tuple(map(int, version.split(".")[:2])) < (6, 2):
            raise StoreError(f"this Redis is version {version}, and 6.2 or later is needed")
        if report.get("role", "master") != "master":
            raise StoreError("this Redis is a replica: give its primary, or its Sentinels")
        # The volatile policies evict only keys with a time to live, and ours have none.
        policy = report.get("maxmemory_policy", "")
        if policy.startswith("allkeys") and report.get("maxmemory") != 0:
            raise StoreError(
                f"this Redis has maxmemory-policy {policy}, so it could drop sessions without a "
                "word: set it to noeviction, or to a volatile policy"
            )
