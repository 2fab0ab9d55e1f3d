"""The versions of stream models that sessions use. The store keeps them for every server."""

import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import motionwire
from motionwire.api import Model, is_stream
from motionwire.artifacts import folder
from motionwire.errors import MotionwireError
from motionwire_service.logs import log
from motionwire_service.stores.base import Store

if TYPE_CHECKING:
    from motionwire.stream.model import StreamModel

RENEW_EVERY_S = 5.0
MARGIN_S = 60.0
"""Past a session's deadline. It covers the time between two renewals, and clocks that differ."""


@dataclass
class _Version:
    model: "StreamModel"
    bundle: bytes
    used_at: float


class Versions:
    def __init__(
        self, store: Store, ttl: float, warm_up: Callable[[Model], Awaitable[None]]
    ) -> None:
        self._store, self._ttl, self._warm_up = store, ttl, warm_up
        self._held: dict[str, _Version] = {}
        self._fetching = asyncio.Lock()

    def add(self, model: "StreamModel", bundle: bytes) -> None:
        """`bundle` is from `folder.bundle`."""
        self._held[model.manifest.version] = _Version(model, bundle, time.time())

    async def use(self, version: str) -> "StreamModel | None":
        """The model, which the store then has for as long as a session on it can last."""
        if version not in self._held:
            async with self._fetching:
                await self._fetch(version)
        if held := self._held.get(version):
            held.used_at = time.time()
            await self._keep(version, held)
        return held.model if held else None

    async def renew(self, in_use: Iterable[str]) -> None:
        """Forget those whose sessions have expired. Put the rest back if the store lost them."""
        now = time.time()
        for version in self._held.keys() & in_use:
            self._held[version].used_at = now
        self._held = {v: held for v, held in self._held.items() if self._until(held) > now}
        for version, held in list(self._held.items()):
            await self._keep(version, held)

    def _until(self, held: _Version) -> float:
        return held.used_at + self._ttl + MARGIN_S

    async def _keep(self, version: str, held: _Version) -> None:
        name, until = _name(version), self._until(held)
        if not await self._store.keep(name, until):
            await self._store.keep(name, until, held.bundle)

    async def _fetch(self, version: str) -> None:
        bundle = None if version in self._held else await self._store.fetch(_name(version))
        if bundle is None:
            return
        try:
            model = await asyncio.to_thread(_loaded, bundle)
        except MotionwireError as error:
            log.error("stored model rejected", version=version, cause=str(error))
            return
        if is_stream(model) and model.manifest.version == version:
            await self._warm_up(model)
            self.add(model, bundle)


def _name(version: str) -> str:
    return f"model:{version}"


def _loaded(bundle: bytes) -> Model:
    """By way of files, so that it passes every check that a served artifact does."""
    with tempfile.TemporaryDirectory(prefix="motionwire-model-") as place:
        folder.unbundle(bundle, Path(place))
        return motionwire.load(place)
