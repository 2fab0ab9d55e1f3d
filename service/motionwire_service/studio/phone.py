"""A second port, on the network, at which a phone can stream and do nothing else.

It has its own key, which never leaves the process, and none of the studio's routes. The phone
opens an ordinary session, which survives a bad connection, and its frames are read from the store.
"""

import asyncio
import secrets
import socket
import time
from collections.abc import Coroutine, Generator, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import uvicorn
from fastapi import APIRouter, Response

from motionwire.errors import MotionwireError
from motionwire_client.protocol.rest import SessionInfo, TokenRequest
from motionwire_client.sources.base import IDLE, TICK_S, Batch, Source
from motionwire_service import certificate, server
from motionwire_service.access import Keys
from motionwire_service.history import views
from motionwire_service.sessions import records
from motionwire_service.stores.base import Wanted
from motionwire_service.studio.feed import Feed
from motionwire_service.web import console
from motionwire_service.web.app import create_app
from motionwire_service.worker import Worker

TOKEN_S = 12 * 3600
LOOK_EVERY_S = 0.25
LATE_S = 1.0
"""Frames that come later than this are left out: they were made under an earlier prompt."""

Result = TypeVar("Result")


class Address(NamedTuple):
    host: str
    port: int


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """They are for the studio's own server."""
        return nullcontext()


class PhonePort:
    def __init__(self, worker: Worker, address: Address, pem: Path) -> None:
        if not (hosts := certificate.addresses(address.host)):
            raise MotionwireError("this machine is on no network that a phone could reach it by")
        key = secrets.token_hex(16)
        settings = replace(
            worker.settings,
            host=address.host,
            port=address.port,
            api_keys=(key,),
            owner_keys=(),
            https=True,
            tls_cert=certificate.ensure(address.host, pem),
        )
        guarded = replace(worker, settings=settings, keys=Keys(settings))
        caller = guarded.keys.caller(key)
        token = caller.token(TokenRequest(), int(time.time()) + TOKEN_S)
        self.links = [f"https://{host}:{address.port}/#?token={token}" for host in hosts]
        self._store, self._owner = worker.store, caller.owner
        self._loop = asyncio.get_running_loop()
        try:
            listener = socket.create_server(address)
        except OSError as error:
            raise MotionwireError(
                f"cannot open port {address.port} for a phone ({error.strerror}): see --phone-port"
            ) from error
        app = create_app(settings, lambda _: nullcontext(guarded), [_routes(pem)])
        options: dict[str, Any] = server.uvicorn_options(settings) | {"factory": False}
        self._server = _Server(uvicorn.Config(app, **options))
        self._serving = asyncio.create_task(self._server.serve([listener]))

    async def close(self) -> None:
        self._server.should_exit = True
        for connection in list(self._server.server_state.connections):
            connection.transport.abort()  # TLS would wait for a sleeping phone's goodbye
        await self._serving

    def connections(self, feed: Feed) -> Generator[Source, None, None]:
        """Each session that a phone starts, until it ends or a newer one begins."""
        while not feed.closed:
            if session := self._newest():
                batches = self._batches(session)
                yield Source(
                    batches, session.channels, session.rate, session.units or {}, session.layout
                )
            time.sleep(LOOK_EVERY_S)

    def _newest(self) -> SessionInfo | None:
        page = self._wait_for(views.listing(self._store, self._owner, [], None, 1))
        return next((session for session in page.sessions if not session.ended), None)

    def _batches(self, session: SessionInfo) -> Iterator[Batch]:
        at = session.next
        while (newest := self._newest()) and newest.session == session.session:
            found = self._wait_for(records.load(self._store, session.session, Wanted(log_from=at)))
            log = found.stored.log if found else []
            if log:
                at = max(at, log[-1].end - round(LATE_S * session.rate))
            for entry in (entry for entry in log if entry.end > at):
                block = records.logged(entry, len(session.channels)).cut(at, entry.end)
                counted = np.arange(block.seq, block.end) / session.rate
                yield Batch(block.frames, counted if block.times is None else block.times)
                at = entry.end
            yield IDLE
            time.sleep(TICK_S)

    def _wait_for(self, call: Coroutine[Any, Any, Result]) -> Result:
        return asyncio.run_coroutine_threadsafe(call, self._loop).result()


def _routes(pem: Path) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    router.get("/console/static/{name}")(console.asset)

    @router.get("/")
    def page() -> Response:
        return console.page_as("phone")

    @router.get("/console/certificate.crt")
    def authority() -> Response:
        return Response(certificate.authority(pem), media_type=console.CERTIFICATE_TYPE)

    return router
