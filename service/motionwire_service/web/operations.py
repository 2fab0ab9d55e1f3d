"""Tokens, health and metrics."""

import math
import time

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from motionwire_client.protocol import rest
from motionwire_service import metrics
from motionwire_service.errors import Refusal
from motionwire_service.sessions.records import utc
from motionwire_service.web.context import KeyHolder, TheWorker

router = APIRouter(tags=["operations"])


@router.post("/v1/tokens")
async def make_token(caller: KeyHolder, wish: rest.TokenRequest | None = None) -> rest.Token:
    """A browser's short-lived stand-in for the key. It cannot list, delete or read the feed."""
    wish = wish or rest.TokenRequest()
    expires = math.ceil(time.time() + wish.expires_in)
    return rest.Token(token=caller.token(wish, expires), expires_at=utc(expires))


@router.get("/v1/owner")
async def get_owner(caller: KeyHolder) -> rest.Owner:
    """Whose key this is. Another key that is given this name shares its sessions and feed."""
    return rest.Owner(name=caller.owner)


@router.get("/health/live")
async def live() -> rest.Health:
    return rest.Health()


@router.get("/health/ready")
async def ready(worker: TheWorker) -> rest.Health:
    """Whether the store takes writes and the server is not stopping."""
    if worker.registry.draining:
        raise Refusal("draining", "this server is stopping")
    await worker.store.ping()
    return rest.Health()


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def read_metrics(_: KeyHolder) -> Response:
    return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)
