"""The ASGI application."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from motionwire_service.settings import ServerSettings
from motionwire_service.web import console, failures, models, operations, phones, sessions, stream
from motionwire_service.web.guard import Guard
from motionwire_service.worker import Worker, running

ROUTERS = (models.router, phones.router, sessions.router, operations.router, console.router)

Runner = Callable[[ServerSettings], AbstractAsyncContextManager[Worker]]


def create_app(
    settings: ServerSettings, run: Runner = running, routers: Sequence[APIRouter] = ROUTERS
) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Worker]]:
        async with run(settings) as worker:
            yield {"worker": worker}

    api = FastAPI(
        title="Motionwire",
        version=version("motionwire"),
        lifespan=lifespan,
        responses=failures.DOCUMENTED,
        # Their pages load scripts from other hosts. `/openapi.json` stays.
        docs_url=None,
        redoc_url=None,
    )
    for router in routers:
        api.include_router(router)
    failures.install(api)
    api.add_middleware(Guard, settings)
    if settings.allow_origins:
        api.add_middleware(
            CORSMiddleware,
            settings.allow_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=[models.NOTICES_HEADER],
        )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        await (stream.serve if scope["type"] == "websocket" else api)(scope, receive, send)

    return app
