"""Call Redis and the scripts in `lua/`. A call ends in time, with a result or a `StoreError`."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from typing import Any, NamedTuple

from redis.asyncio import RedisCluster
from redis.exceptions import BusyLoadingError, ClusterDownError, RedisClusterException, RedisError

from motionwire_service.stores.base import TIMEOUT_S, StoreError
from motionwire_service.stores.redis_client import Client, connect
from motionwire_service.stores.redis_replicas import Replicas

# Under redis-py's pool size, past which it raises. Commits do not queue behind these.
CONCURRENT_CALLS = 32
_TURNS = 30
COMING_UP_S = 30.0
"""How long to wait for a Redis that is loading its data, or a Cluster that is forming."""
_ASK_AGAIN_S = 0.25

Argument = bytes | str | int | float


class Call(NamedTuple):
    keys: list[str]
    arguments: Sequence[Argument]


class Waited(NamedTuple):
    result: Any
    replicas: int
    """How many had the script's writes."""


class Scripted:
    def __init__(self, client: Client) -> None:
        self.clustered = isinstance(client, RedisCluster)
        self.replicas = Replicas(client)
        self._client: Any = client
        self._slots = asyncio.Semaphore(CONCURRENT_CALLS)
        self._scripts = {
            file.name.removesuffix(".lua"): self._client.register_script(file.read_text())
            for file in (files(__package__) / "lua").iterdir()
        }

    @classmethod
    async def open(cls, url: str) -> "Scripted":
        async with guarded():
            return cls(await connect(url))

    async def wait_until_up(self, keys: Sequence[str]) -> None:
        """Until the nodes that have `keys` serve them. Any other failure is raised at once."""
        deadline = time.monotonic() + COMING_UP_S
        while True:
            try:
                await self.send([("EXISTS", key) for key in keys])
                return
            except StoreError as error:
                coming_up = isinstance(error.__cause__, BusyLoadingError | ClusterDownError)
                if not coming_up or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(_ASK_AGAIN_S)

    async def run(self, script: str, key: str, *arguments: Argument) -> Any:
        async with guarded(), self._slots:
            return await self._scripts[script](self._keys([key]), arguments)

    async def run_all(self, script: str, calls: Sequence[Call]) -> list[Any]:
        """Each call's result, a list, or its `StoreError`. The script may be run twice."""
        registered, results = self._scripts[script], [None] * len(calls)
        calls = [Call(self._keys(keys), arguments) for keys, arguments in calls]

        async def alone(call: Call, result: Any) -> Any:
            if isinstance(result, list):
                return result
            try:
                async with guarded():
                    return await registered(*call)
            except StoreError as error:
                return error

        if len(calls) == 1:
            return [await alone(calls[0], None)]
        # A pipeline costs a third as much. What it could not do is tried call by call, which loads
        # the script where it is missing, and keeps one node's trouble from the others' sessions.
        commands = [("EVALSHA", registered.sha, len(keys), *keys, *rest) for keys, rest in calls]
        with suppress(StoreError):
            async with guarded():
                results = await self._pipeline(commands, raise_on_error=False)
        if all(isinstance(result, list) for result in results):
            return results
        return await asyncio.gather(*map(alone, calls, results))

    async def run_and_wait(self, script: str, call: Call, replicas: int, seconds: float) -> Waited:
        """WAIT covers only what its own connection wrote, so the two go in one pipeline."""
        keys = self._keys(call.keys)
        node = {"target_nodes": self._client.get_node_from_key(keys[0])} if self.clustered else {}
        sha = self._scripts[script].sha
        async with guarded():
            pipeline = self._client.pipeline(transaction=False)
            pipeline.execute_command("EVALSHA", sha, len(keys), *keys, *call.arguments, **node)
            pipeline.execute_command("WAIT", replicas, round(seconds * 1000), **node)
            result, reached = await pipeline.execute(False)
            if isinstance(result, Exception):
                raise result
        # A Redis that has no WAIT for this user shows no replicas.
        return Waited(result, reached if isinstance(reached, int) else 0)

    async def send(self, commands: Sequence[Sequence[Argument]]) -> list[Any]:
        async with guarded(), self._slots:
            return await self._pipeline(commands, raise_on_error=True)

    async def close(self) -> None:
        await self._client.aclose()

    async def _pipeline(
        self, commands: Sequence[Sequence[Argument]], raise_on_error: bool
    ) -> list[Any]:
        pipeline = self._client.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        return list(await pipeline.execute(raise_on_error))

    def _keys(self, keys: list[str]) -> list[str]:
        """Scripts derive keys from a hash tag, and could stop halfway in a slot that is moving.

        A Cluster refuses there, before it runs, a script that names a missing key among others.
        """
        return [*keys, f"{keys[0]}:missing"] if self.clustered and "}" in keys[0] else keys


@asynccontextmanager
async def guarded() -> AsyncIterator[None]:
    """Time is counted in turns of the loop, so that a worker that lags does not blame Redis."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def count_down(turns: int) -> None:
        nonlocal timer
        if turns:
            timer = loop.call_later(TIMEOUT_S / _TURNS, count_down, turns - 1)
        else:
            timeout.reschedule(loop.time())

    timer = loop.call_later(TIMEOUT_S / _TURNS, count_down, _TURNS - 1)
    try:
        async with asyncio.timeout(None) as timeout:
            yield
    except TimeoutError as error:
        raise StoreError(f"Redis gave no answer in {TIMEOUT_S:g} s") from error
    except (RedisError, RedisClusterException, OSError) as error:
        raise StoreError(f"Redis failed: {error}") from error
    finally:
        timer.cancel()
