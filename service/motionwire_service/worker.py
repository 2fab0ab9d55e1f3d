"""The parts of one worker, started and stopped together."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from time import time

from motionwire.api import Model, is_built_in
from motionwire.errors import MotionwireError
from motionwire_service import access, errors, metrics, versions
from motionwire_service.access import Keys
from motionwire_service.catalog import Catalog
from motionwire_service.jobs.processes import Jobs
from motionwire_service.logs import log
from motionwire_service.phones.holders import Holders
from motionwire_service.sessions.expiry import Sweeper
from motionwire_service.sessions.registry import LEASE_S, Registry
from motionwire_service.sessions.signing import Signer
from motionwire_service.settings import ServerSettings
from motionwire_service.stores import open_store
from motionwire_service.stores.base import Store, StoreError

RELOAD_EVERY_S = 1.0
AUDIT_EVERY_S = 1.0
SWEEP_EVERY_S = 5.0
TRIM_EVERY_S = 60.0
# Often, so that each round has few sessions to write.
CHECKPOINT_ROUND_S = 0.25


@dataclass(frozen=True)
class Worker:
    settings: ServerSettings
    keys: Keys
    store: Store
    catalog: Catalog
    jobs: Jobs
    registry: Registry
    phones: Holders


@asynccontextmanager
async def running(settings: ServerSettings) -> AsyncIterator[Worker]:
    """Enters once the store answers and the kernels of the folder's models are compiled."""
    async with AsyncExitStack() as stack:
        began = time()
        store = await open_store(settings.store)
        stack.push_async_callback(store.close)
        await _check_none_stranded(settings, store)
        jobs = Jobs(settings.job_memory_mb, settings.job_seconds)
        stack.callback(jobs.close)
        warm_up, signer = partial(_warm_up, jobs), Signer()
        kept = versions.Versions(
            store, settings.session_ttl, settings.model_memory_mb * 2**20, warm_up
        )
        catalog = Catalog(settings.artifacts, kept, warm_up, settings.shared_models)
        stack.push_async_callback(catalog.close)
        await catalog.load(needs_a_model=settings.needs_a_model)
        await catalog.keep_versions()
        await signer.share(store)
        registry = Registry(settings, store, catalog, jobs, signer)
        kept.in_use = registry.versions_in_use
        keys = Keys(settings)
        phones = Holders(registry, store, keys)
        worker = Worker(settings, keys, store, catalog, jobs, registry, phones)
        for task in [
            asyncio.create_task(registry.committer.run()),
            *_chores(worker, signer, began),
        ]:
            stack.push_async_callback(asyncio.wait, [task])
            stack.callback(task.cancel)
        stack.push_async_callback(phones.close)
        yield worker


async def _check_none_stranded(settings: ServerSettings, store: Store) -> None:
    """Naming a key that is in use must not hide what it has stored under its hash."""
    owners = access.owners(settings)
    for key, owner in owners.items():
        former = access.key_hash(key)
        if former not in owners.values() and await _has_data(store, former):
            raise MotionwireError(
                f"a key of {owner} has sessions or a feed under the name {former}: call its owner "
                f"that, or give {owner} a new key"
            )


async def _has_data(store: Store, owner: str) -> bool:
    if await store.find(owner, "", None, 1):
        return True
    return bool((await store.feed(owner, [0] * store.feed_width, 1)).segments)


async def _warm_up(jobs: Jobs, model: Model) -> None:
    """Compile a model's kernels in the process that will run them."""
    if is_built_in(model):
        # Sessions are live by now, and a thread that compiles would keep the GIL from them.
        await jobs.compile(model)
    if model.manifest.kind == "stream":
        await asyncio.to_thread(model.warm_up)
    else:
        await jobs.warm_up(model)


def _chores(worker: Worker, signer: Signer, began: float) -> list[asyncio.Task[None]]:
    store, catalog, registry = worker.store, worker.catalog, worker.registry
    ttl, retention = worker.settings.session_ttl, worker.settings.feed_retention

    last_loss = began

    async def audit() -> None:
        nonlocal last_loss
        lost_at = (await store.audit()).lost_at
        if lost_at > last_loss:
            last_loss = lost_at
            metrics.LOST_WRITES.inc()
            log.error("the store may have lost segments")
        await signer.share(store)

    chores: list[tuple[float, Callable[[], Awaitable[None]]]] = [
        (1.0, registry.measure_load),
        (CHECKPOINT_ROUND_S, registry.checkpoint_idle),
        (LEASE_S / 3, registry.renew_leases),
        (RELOAD_EVERY_S, catalog.refresh),
        (versions.RENEW_EVERY_S, catalog.keep_versions),
        (AUDIT_EVERY_S, audit),
        (min(SWEEP_EVERY_S, ttl / 2), Sweeper(store, catalog, signer).sweep),
        (min(TRIM_EVERY_S, retention / 2), lambda: store.trim_feed(time() - retention)),
    ]
    return [asyncio.create_task(_repeat(*chore)) for chore in chores]


async def _repeat(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await chore()
        except StoreError as error:
            errors.report(error)
        except Exception:
            log.exception("a chore failed")
