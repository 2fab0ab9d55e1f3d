"""The versions of models that are in memory. The store keeps those of sessions for every server."""

import asyncio
import math
import tempfile
import time
from collections.abc import Awaitable, Callable, Container, Iterable
from dataclasses import dataclass
from pathlib import Path

import motionwire
from motionwire.api import Model, is_stream
from motionwire.artifacts import folder
from motionwire.errors import MotionwireError
from motionwire_service import metrics
from motionwire_service.logs import log
from motionwire_service.stores.base import Store

RENEW_EVERY_S = 5.0
RENEWED_AT_ONCE = 50
RENEWAL_ROUNDS = 6
"""With more versions than are renewed at once, each has its turn within this many rounds."""
MARGIN_S = 60.0
"""Past a session's deadline. It covers the time between two renewals, and clocks that differ."""


@dataclass
class Loaded:
    model: Model
    bundle: bytes
    """For the store, from `folder.bundle`. Empty for a clip model, on which no session rests."""
    size: int
    """Bytes of memory."""
    used_at: float = -math.inf
    """By a session."""
    renewed_at: float = -math.inf

    @classmethod
    def read(cls, path: Path) -> "Loaded":
        model = motionwire.load(path)
        files = folder.bundle(path, model.manifest)
        bundle = files if is_stream(model) else b""
        # Its arrays, and as much again for its objects and the holes that loading leaves.
        return cls(model, bundle, 2 * len(files) + len(bundle))


class Versions:
    """Past `max_bytes`, the one that was asked for longest ago goes, unless it is in use."""

    def __init__(
        self, store: Store, ttl: float, max_bytes: int, warm_up: Callable[[Model], Awaitable[None]]
    ) -> None:
        self.in_use: Callable[[], Iterable[str]] = tuple
        """Gives the versions of the connected sessions."""
        self._store, self._ttl, self._max_bytes, self._warm_up = store, ttl, max_bytes, warm_up
        self._held: dict[str, Loaded] = {}
        self._fetching = asyncio.Lock()

    def __contains__(self, version: str) -> bool:
        return version in self._held

    def get(self, version: str) -> Loaded | None:
        if loaded := self._held.pop(version, None):
            self._held[version] = loaded
        return loaded

    def add(self, loaded: Loaded) -> Loaded:
        """Returns the copy that is held, which may be an earlier one."""
        version = loaded.model.manifest.version
        if held := self.get(version):
            return held
        self._make_room(loaded.size)
        self._held[version] = loaded
        metrics.MODELS_LOADED.set(len(self._held))
        return loaded

    async def use(self, loaded: Loaded) -> None:
        """Have the store keep it for as long as a session on it can last."""
        loaded = self.add(loaded)
        loaded.used_at = time.time()
        await self._keep(loaded)

    async def fetch(self, version: str) -> Loaded | None:
        """From the store."""
        async with self._fetching:
            if held := self.get(version):
                return held
            if (bundle := await self._store.fetch(_name(version))) is None:
                return None
            try:
                loaded = await asyncio.to_thread(_unbundled, bundle)
            except MotionwireError as error:
                log.error("stored model rejected", version=version, cause=str(error))
                return None
            if loaded.model.manifest.version != version:
                return None
            await self._warm_up(loaded.model)
            return self.add(loaded)

    async def renew(self, used: Iterable[str], served: Container[str]) -> None:
        """Forget those that nothing can ask for. Put sessions' back if the store lost them."""
        now = time.time()
        for version in self._held.keys() & used:
            self._held[version].used_at = now
        self._held = {v: h for v, h in self._held.items() if v in served or self._until(h) > now}
        self._make_room(0)
        metrics.MODELS_LOADED.set(len(self._held))
        needed = [held for held in self._held.values() if self._until(held) > now]
        needed.sort(key=lambda held: held.renewed_at)
        for held in needed[: max(RENEWED_AT_ONCE, math.ceil(len(needed) / RENEWAL_ROUNDS))]:
            await self._keep(held)
            await asyncio.sleep(0)  # SQLite answers without ever giving way

    def _make_room(self, size: int) -> None:
        """The latest stays when no other is coming, so that one over the limit is read once."""
        excess = size + sum(held.size for held in self._held.values()) - self._max_bytes
        if excess <= 0:
            return
        in_use = set(self.in_use())
        for version in list(self._held)[: None if size else -1]:
            if excess > 0 and version not in in_use:
                excess -= self._held.pop(version).size

    def _until(self, held: Loaded) -> float:
        return held.used_at + self._ttl + MARGIN_S

    async def _keep(self, held: Loaded) -> None:
        name, until = _name(held.model.manifest.version), self._until(held)
        if held.bundle and not await self._store.keep(name, until):
            await self._store.keep(name, until, held.bundle)
        held.renewed_at = time.time()


def _name(version: str) -> str:
    return f"model:{version}"


def _unbundled(bundle: bytes) -> Loaded:
    """By way of files, so that it passes every check that a served artifact does."""
    with tempfile.TemporaryDirectory(prefix="motionwire-model-") as place:
        folder.unbundle(bundle, Path(place))
        return Loaded.read(Path(place))
