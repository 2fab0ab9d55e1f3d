"""What every HTTP request passes first: its Host and Origin, and the size and pace of its body."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from motionwire_service import access, errors
from motionwire_service.errors import Refusal
from motionwire_service.settings import ServerSettings
from motionwire_service.web import failures

BODY_PAUSE_S = 30.0
UPLOADS_AT_ONCE = 4
"""Bodies in memory may add up to this many of the largest."""


class Guard:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app, self._settings = app, settings
        self._limit = settings.max_upload_mb * 2**20
        self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        size, reading, answered = 0, True, False

        async def counted() -> Message:
            nonlocal size, reading
            try:
                async with asyncio.timeout(BODY_PAUSE_S if reading and not answered else None):
                    message = await receive()
            except TimeoutError:
                raise Refusal("timeout", f"the body paused for {BODY_PAUSE_S:g} s") from None
            reading, added = message.get("more_body", False), len(message.get("body", b""))
            size += added
            self._held += added
            self._check_size(size)
            if added and self._held > UPLOADS_AT_ONCE * self._limit:
                raise Refusal("busy", "the server holds too many uploads: retry in a moment")
            return message

        async def marked(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                message["headers"] = [*message["headers"], (b"x-content-type-options", b"nosniff")]
            await send(message)

        try:
            headers = Headers(scope=scope)
            # Probes call by any name, and learn nothing.
            if not scope["path"].startswith("/health/"):
                access.check_headers(self._settings, headers)
            self._check_size(int(headers.get("content-length", 0)))
            await self._app(scope, counted, marked)
        except (Exception, asyncio.CancelledError) as cause:
            # uvicorn cancels the requests that outlast its stopping, and would answer 500.
            stopping = Refusal("draining", "this server is stopping: send the request again")
            error = errors.describe(cause if isinstance(cause, Exception) else stopping)
            if not answered:
                await failures.response(error)(scope, receive, marked)
        finally:
            self._held -= size

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            megabytes = self._settings.max_upload_mb
            raise Refusal("too_large", f"a request's body may have at most {megabytes} MiB")
