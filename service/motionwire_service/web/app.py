"""The ASGI application."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from motionwire_service.console import pages
from motionwire_service.settings import Settings
from motionwire_service.web import console, failures, models, operations, phones, sessions, stream
from motionwire_service.web.guard import Guard
from motionwire_service.worker import Service, running

ROUTERS = (
    models.router,
    phones.router,
    sessions.router,
    operations.router,
    pages.router,
    console.router,
)

Runner = Callable[[Settings], AbstractAsyncContextManager[Service]]


def create_app(settings: Settings, run: Runner = running) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        async with run(settings) as service:
            yield {"service": service}

    api = FastAPI(
        title="Motionwire",
        version=version("motionwire"),
        lifespan=lifespan,
        responses=failures.DOCUMENTED,
        # Their pages load scripts from other hosts. `/openapi.json` stays.
        docs_url=None,
        redoc_url=None,
    )
    for router in ROUTERS:
        api.include_router(router)
    failures.install(api)
    api.add_middleware(Guard, settings)
    if settings.allow_origins:
        api.add_middleware(
            CORSMiddleware, settings.allow_origins, allow_methods=["*"], allow_headers=["*"]
        )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        await (stream.serve if scope["type"] == "websocket" else api)(scope, receive, send)

    return app
