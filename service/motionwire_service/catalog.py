"""The models of a folder, kept current while the server runs, and the built-in one."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import motionwire
from motionwire.api import Model, is_stream
from motionwire.artifacts.folder import MANIFEST, bundle
from motionwire.artifacts.kinds import BUILT_IN
from motionwire.errors import ArtifactError, MotionwireError
from motionwire.wording import HOW_TO_STREAM
from motionwire_service import metrics
from motionwire_service.errors import Refusal
from motionwire_service.logs import log
from motionwire_service.versions import Versions

if TYPE_CHECKING:
    from motionwire.clips.model import ClipModel
    from motionwire.stream.model import StreamModel

Listing = frozenset[tuple[str, int, int]]
"""The name, size and time of each file of an artifact."""


class Catalog:
    def __init__(
        self, folder: Path, versions: Versions, warm_up: Callable[[Model], Awaitable[None]]
    ) -> None:
        self.problems: dict[str, str] = {}
        self._folder, self._warm_up = folder, warm_up
        self._loaded: dict[str, Model] = {}
        self._listings: dict[str, Listing] = {}
        self._versions = versions
        self._refreshing = asyncio.Lock()
        self._built_in = _built_in()
        self._compiling: asyncio.Future[None] | None = None

    @property
    def models(self) -> dict[str, Model]:
        """An artifact hides the built-in model of its name, even while it cannot be served."""
        return ({} if BUILT_IN in self.problems else {BUILT_IN: self._built_in}) | self._loaded

    async def load(self) -> None:
        await self.refresh()
        if self._loaded:
            return
        if causes := "; ".join(self.problems.values()):
            raise ArtifactError(f"there is no model to serve in {self._folder}: {causes}")
        log.info("no trained models", folder=str(self._folder), serving=BUILT_IN)
        # With nothing else to serve, every client would wait for this, some past their time limit.
        await self._compile_built_in()

    async def close(self) -> None:
        if self._compiling:
            self._compiling.cancel()
            await asyncio.gather(self._compiling, return_exceptions=True)

    async def refresh(self) -> None:
        """Load what is new or changed. A model that fails to load leaves the last good one."""
        async with self._refreshing:
            found = await asyncio.to_thread(_scan, self._folder)
            for name in self._listings.keys() - found.keys():
                del self._listings[name]
                self._loaded.pop(name, None)
                self.problems.pop(name, None)
                log.info("model removed", model=name)
            async with asyncio.TaskGroup() as warming:
                for name, (path, listing) in found.items():
                    if self._listings.get(name) != listing:
                        self._listings[name] = listing
                        # One at a time, since two threads that import numba can deadlock.
                        if model := await self._read(name, path):
                            warming.create_task(self._adopt(name, path, model))
            metrics.MODEL_PROBLEMS.set(len(self.problems))

    async def any_model(self, name: str) -> Model:
        if name not in self.models and not self._refreshing.locked():
            await self.refresh()
        if name in self.models:
            return self.models[name]
        if name in self.problems:
            raise Refusal("unknown_model", f"{name!r} cannot be served: {self.problems[name]}")
        known = ", ".join(sorted(self.models))
        raise Refusal("unknown_model", f"there is no model {name!r}: this server has {known}")

    async def stream_model(self, name: str) -> "StreamModel":
        model = await self.any_model(name)
        if not is_stream(model):
            raise Refusal("wrong_kind", f"{name!r} classifies clips: {HOW_TO_STREAM}")
        if model is self._built_in:
            await asyncio.shield(self._compile_built_in())
        return model

    async def clip_model(self, name: str) -> "ClipModel":
        model = await self.any_model(name)
        if is_stream(model):
            raise Refusal("wrong_kind", f"{name!r} is a stream model: this needs a clip model")
        return model

    async def version(self, version: str) -> "StreamModel | None":
        """The model that a session began with, from this server or from the store."""
        if version == self._built_in.manifest.version:
            await asyncio.shield(self._compile_built_in())
            return self._built_in
        if model := await self._versions.use(version):
            return model
        await self.refresh()
        return await self._versions.use(version)

    async def keep_versions(self, in_use: Iterable[str]) -> None:
        """Those that are served count as in use: a stored session may be waiting for one."""
        served = (model.manifest.version for model in self._loaded.values())
        await self._versions.renew({*in_use, *served})

    def _compile_built_in(self) -> "asyncio.Future[None]":
        """Once, and not at every start: many servers never count. A failure is tried again."""
        last = self._compiling
        if last is None or (last.done() and (last.cancelled() or last.exception())):
            last = self._compiling = asyncio.ensure_future(self._warm_up(self._built_in))
        return last

    async def _read(self, name: str, path: Path) -> "Model | None":
        try:
            return await asyncio.to_thread(motionwire.load, path)
        except Exception as error:
            self._reject(name, path, error)
            return None

    async def _adopt(self, name: str, path: Path, model: Model) -> None:
        try:
            if is_stream(model):
                files = await asyncio.to_thread(bundle, path, model.manifest)
            await self._warm_up(model)
        except Exception as error:
            self._reject(name, path, error)
            return
        self._loaded[name] = model
        self.problems.pop(name, None)
        if is_stream(model):
            self._versions.add(model, files)
        log.info(
            "model loaded", model=name, kind=model.manifest.kind, version=model.manifest.version
        )

    def _reject(self, name: str, path: Path, error: Exception) -> None:
        """Clients can read `problems`, so a path or a traceback goes only to the log."""
        if isinstance(error, MotionwireError):
            cause, self.problems[name] = str(error), _without(path, name, str(error))
        else:
            cause, self.problems[name] = repr(error), f"{name} does not run: see the server's log"
        log.error("model rejected", model=name, cause=cause)


def _built_in() -> "StreamModel":
    from motionwire.stream.counting.model import Counter

    return Counter.built_in()


def _without(path: Path, name: str, text: str) -> str:
    return text.replace(str(path), name) if path.name else text


def _scan(folder: Path) -> dict[str, tuple[Path, Listing]]:
    """The artifacts in a folder, or the folder itself if it is one."""
    paths = [folder] if (folder / MANIFEST).is_file() else sorted(folder.glob("[!.]*/"))
    found = {}
    for path in paths:
        listing = set()
        for file in (*path.glob(MANIFEST), *path.glob("*.safetensors")):
            with suppress(OSError):
                stat = file.stat()
                listing.add((file.name, stat.st_size, stat.st_ctime_ns))
        if listing:
            found[path.name or path.resolve().name] = path, frozenset(listing)
    return found
