"""The models of a folder, kept current while the server runs, and the built-in one.

Of a few, all are loaded as soon as they are seen. Of many, only the manifests are read, and a model
is loaded when it is asked for.

An adapted model is personal, unless the server shares it. To a caller who does not reach it, it
does not exist.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from motionwire.api import Model, is_stream
from motionwire.artifacts.kinds import BUILT_IN
from motionwire.errors import ArtifactError, MotionwireError
from motionwire.wording import HOW_TO_STREAM, listed
from motionwire_service import metrics
from motionwire_service.access import Caller
from motionwire_service.errors import Refusal
from motionwire_service.logs import log
from motionwire_service.model_folder import Listing, ModelFolder, Summary
from motionwire_service.versions import Loaded, Versions

if TYPE_CHECKING:
    from motionwire.clips.model import ClipModel
    from motionwire.stream.model import StreamModel

FEW = 32
CHECKED_IN_TURN = 100
"""How many artifacts a refresh checks for changes, besides the new ones and those in memory."""
LONGEST_PAUSE_S = 0.05


class Catalog:
    def __init__(
        self,
        folder: Path,
        versions: Versions,
        warm_up: Callable[[Model], Awaitable[None]],
        shared: Iterable[str] = (),
    ) -> None:
        self._shared = frozenset(shared)
        metrics.allow_name(BUILT_IN, allowed=True)
        self.problems: dict[str, str] = {}
        self._folder, self._warm_up = ModelFolder(folder), warm_up
        self._served: dict[str, Summary] = {}
        self._listings: dict[str, Listing] = {}
        """Of every artifact, served or not. The first is the next to be checked."""
        self._versions = versions
        self._refreshing, self._reading = asyncio.Lock(), asyncio.Lock()
        self._loading: dict[str, asyncio.Task[Loaded | None]] = {}
        self._next_read = 0.0
        self._built_in = _built_in()
        self._compiling: asyncio.Future[None] | None = None

    @property
    def summaries(self) -> dict[str, Summary]:
        """An artifact hides the built-in model of its name, even while it cannot be served."""
        built_in = {BUILT_IN: Summary.of(BUILT_IN, self._built_in.manifest)}
        return ({} if BUILT_IN in self.problems else built_in) | self._served

    def summaries_for(self, caller: Caller) -> dict[str, Summary]:
        return {name: each for name, each in self.summaries.items() if self._shows(name, caller)}

    def problems_for(self, caller: Caller) -> dict[str, str]:
        return {name: each for name, each in self.problems.items() if self._shows(name, caller)}

    def version_of(self, name: str) -> str | None:
        summary = self._served.get(name)
        return summary.version if summary else None

    async def load(self, *, needs_a_model: bool = True) -> None:
        await self.refresh()
        if not self._few:  # so that no session waits for kernels to be compiled
            examples = {summary.family: name for name, summary in self._served.items()}
            await asyncio.gather(*map(self._load, examples.values()))
        if self._served:
            return
        folder = self._folder.path
        if needs_a_model and self.problems:
            causes = "; ".join(islice(self.problems.values(), FEW))
            raise ArtifactError(f"there is no model to serve in {folder}: {causes}")
        log.info("no trained models", folder=str(folder), serving=BUILT_IN)
        # With nothing else to serve, every client would wait for this, some past their time limit.
        await self._compile_built_in()

    async def close(self) -> None:
        unfinished: list[asyncio.Future[Any]] = [*self._loading.values()]
        unfinished += [self._compiling] if self._compiling else []
        for each in unfinished:
            each.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)

    async def refresh(self) -> None:
        """Take in what is new or changed. A model that fails to load leaves the last good one."""
        async with self._refreshing:
            new = await self._names() - self._listings.keys()
            in_turn = list(islice(self._listings, CHECKED_IN_TURN))
            for name in in_turn:
                self._listings[name] = self._listings.pop(name)
            held = {name for name, each in self._served.items() if each.version in self._versions}
            due = sorted({*new, *in_turn, *held} - self._loading.keys())
            changes = await asyncio.to_thread(self._folder.changes, due, self._listings.copy())
            few = len(self._listings.keys() | changes.keys()) <= FEW
            loads = []
            for name, (listing, summary) in changes.items():
                if not listing:
                    self._forget(name)
                elif few or self._is_held(name):
                    loads.append(self._load(name))
                elif isinstance(summary, Exception):
                    self._reject(name, listing, summary)
                else:
                    self._accept(name, listing, summary)
            await asyncio.gather(*loads)

    async def any_model(self, name: str, caller: Caller) -> Model:
        if name == BUILT_IN and name not in self._listings:
            return self._built_in
        if not self._shows(name, caller):
            raise self._unknown(name, caller)
        loaded = self._versions.get(self.version_of(name) or "")
        if not loaded and (name in self._listings or name in await self._names()):
            loaded = await self._load(name)
        if self._shows(name, caller):  # which may have changed with what was on disk
            if loaded:
                return loaded.model
            if name in self.problems:
                raise Refusal("unknown_model", f"{name!r} cannot be served: {self.problems[name]}")
        raise self._unknown(name, caller)

    async def stream_model(self, name: str, caller: Caller) -> "StreamModel":
        model = await self.any_model(name, caller)
        if not is_stream(model):
            raise Refusal("wrong_kind", f"{name!r} classifies clips: {HOW_TO_STREAM}")
        if model is self._built_in:
            await asyncio.shield(self._compile_built_in())
        return model

    async def clip_model(self, name: str, caller: Caller) -> "ClipModel":
        model = await self.any_model(name, caller)
        if is_stream(model):
            raise Refusal("wrong_kind", f"{name!r} is a stream model: this needs a clip model")
        return model

    async def version(self, version: str) -> "StreamModel | None":
        """The model that a session began with, from this server or from the store."""
        if version == self._built_in.manifest.version:
            await asyncio.shield(self._compile_built_in())
            return self._built_in
        if not (loaded := await self._find(version)):
            await self.refresh()
            loaded = await self._find(version)
        if not (loaded and is_stream(loaded.model)):
            return None
        await self._versions.use(loaded)
        return loaded.model

    async def keep_versions(self) -> None:
        """Of a few models, all count as in use: a stored session may be waiting for one."""
        in_use = set(self._versions.in_use()) - {self._built_in.manifest.version}
        for version in in_use:
            if version not in self._versions:  # it made room while its session was opening
                await self._find(version)
        served = {summary.version for summary in self._served.values()}
        await self._versions.renew(in_use | served if self._few else in_use, served)

    @property
    def _few(self) -> bool:
        return len(self._listings) <= FEW

    def _is_personal(self, name: str) -> bool:
        """An artifact that cannot be served may be."""
        summary = self._served.get(name)
        adapted = bool(summary.adapted_from) if summary else name in self.problems
        return adapted and name not in self._shared

    def _shows(self, name: str, caller: Caller) -> bool:
        return not self._is_personal(name) or caller.reaches_personal(name)

    def _unknown(self, name: str, caller: Caller) -> Refusal:
        """In the same words whether or not it is someone else's."""
        known = listed(sorted(self.summaries_for(caller)), FEW)
        message = f"there is no model {name!r}: this server has {known}"
        if not caller.has_key:
            message += ". A token reaches an adapted model only if it was made for it"
        elif not caller.is_only_owner:
            message += f". This key reaches an adapted model only as NAME@{caller.owner}"
        return Refusal("unknown_model", message)

    def _is_held(self, name: str) -> bool:
        return (self.version_of(name) or "") in self._versions

    async def _find(self, version: str) -> Loaded | None:
        if held := self._versions.get(version):
            return held
        name = next((name for name, each in self._served.items() if each.version == version), None)
        if name and (loaded := await self._load(name)) and loaded.model.manifest.version == version:
            return loaded
        return await self._versions.fetch(version)

    async def _names(self) -> set[str]:
        """Those in the folder now. Any other is forgotten."""
        known = set(self._listings)
        names = await asyncio.to_thread(self._folder.names)
        for name in known - names:
            self._forget(name)
        return names

    def _compile_built_in(self) -> "asyncio.Future[None]":
        """Once, and not at every start: many servers never count. A failure is tried again."""
        last = self._compiling
        if last is None or (last.done() and (last.cancelled() or last.exception())):
            last = self._compiling = asyncio.ensure_future(self._warm_up(self._built_in))
        return last

    def _load(self, name: str) -> "asyncio.Future[Loaded | None]":
        """What is on disk now, or else the last good one. All who ask meanwhile share the work."""
        if name not in self._loading:
            self._loading[name] = asyncio.create_task(self._read(name))
        return asyncio.shield(self._loading[name])

    async def _read(self, name: str) -> Loaded | None:
        try:
            listing = await asyncio.to_thread(self._folder.listing, name)
            while listing:
                try:
                    return await self._adopt(name, listing)
                except Exception as error:
                    tried, listing = listing, await asyncio.to_thread(self._folder.listing, name)
                    if listing == tried:  # or else it was being written
                        self._reject(name, listing, error)
                        return self._versions.get(self.version_of(name) or "")
            self._forget(name)
            return None
        finally:
            del self._loading[name]

    async def _adopt(self, name: str, listing: Listing) -> Loaded:
        # One at a time, since two threads that import numba can deadlock.
        async with self._reading:
            await asyncio.sleep(self._next_read - time.monotonic())
            began = time.monotonic()
            loaded = await asyncio.to_thread(Loaded.read, self._folder.path_of(name))
            # The thread keeps the GIL from live sessions, which now get as long to catch up.
            ended = time.monotonic()
            self._next_read = ended + min(ended - began, LONGEST_PAUSE_S)
        await self._warm_up(loaded.model)
        manifest = loaded.model.manifest
        self._accept(name, listing, Summary.of(name, manifest))
        log.info("model loaded", model=name, kind=manifest.kind, version=manifest.version)
        return self._versions.add(loaded)

    def _accept(self, name: str, listing: Listing, summary: Summary) -> None:
        self._listings[name], self._served[name] = listing, summary
        metrics.allow_name(name, allowed=not self._is_personal(name))
        if self.problems.pop(name, None):
            metrics.MODEL_PROBLEMS.set(len(self.problems))

    def _reject(self, name: str, listing: Listing, error: Exception) -> None:
        """Clients can read `problems`, so a path or a traceback goes only to the log."""
        if isinstance(error, MotionwireError):
            cause, problem = str(error), _without(self._folder.path_of(name), name, str(error))
        else:
            cause, problem = repr(error), f"{name} does not run: see the server's log"
        if (listing, problem) != (self._listings.get(name), self.problems.get(name)):
            log.error("model rejected", model=name, cause=cause)
        self._listings[name], self.problems[name] = listing, problem
        if not self._is_held(name):
            self._served.pop(name, None)
        metrics.MODEL_PROBLEMS.set(len(self.problems))

    def _forget(self, name: str) -> None:
        if self._listings.pop(name, None):
            log.info("model removed", model=name)
        self._served.pop(name, None)
        self.problems.pop(name, None)
        metrics.MODEL_PROBLEMS.set(len(self.problems))


def _built_in() -> "StreamModel":
    from motionwire.stream.counting.model import Counter

    return Counter.built_in()


def _without(path: Path, name: str, text: str) -> str:
    return text.replace(str(path), name) if path.name else text
