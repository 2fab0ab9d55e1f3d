"""`/v1/stream`: one task reads a socket's messages while another sends the stored replies."""

import asyncio
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from motionwire_client.errors import LimitError, ProtocolError
from motionwire_client.protocol import binary, limits
from motionwire_client.protocol.binary import Block
from motionwire_client.protocol.messages import End, Error, Start
from motionwire_client.protocol.parsing import live_message, parse
from motionwire_service import access, errors
from motionwire_service.errors import Refusal
from motionwire_service.jobs.processes import QUICK_BYTES, Jobs
from motionwire_service.sessions.connection import Connection
from motionwire_service.web.sockets import Shortcut
from motionwire_service.worker import Worker

START_TIMEOUT_S = 10.0
STALL_S = 20.0
"""A client that takes no reply for this long loses its place."""


class Disconnected(Exception):
    pass


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    """A plain ASGI application: a framework's layers would be paid for at every message."""
    worker: Worker = scope["state"]["worker"]
    headers = Headers(scope=scope)
    # A socket that closes under a send raises an OSError.
    with suppress(Disconnected, OSError):
        await receive()
        # Accepted first, since a browser tells a page nothing of a refused handshake.
        await send({"type": "websocket.accept"})
        try:
            if scope["path"] != "/v1/stream":
                raise Refusal("not_found", "the WebSocket's path is /v1/stream")
            start = await _start(receive)
            access.check_headers(worker.settings, headers)
            bearer = headers.get("authorization", "").partition(" ")[2]
            caller = worker.keys.caller(start.token or bearer)
            caller.check_may_send()
            holding = worker.registry.hold(caller.tagged(start), caller, tags=caller.tags)
            async with holding as (connection, ready, verdicts):
                greeting = [ready.model_dump_json().encode(), *verdicts]
                shortcut = scope["state"].get("shortcut") or Shortcut()
                await Conversation(connection, worker.jobs, receive, send, shortcut).run(greeting)
            error = connection.error
        except (Disconnected, OSError) as gone:
            # Its task holds it, and its frames hold the task: a cycle around the whole session.
            gone.__traceback__ = None
            return
        except Exception as cause:
            error = errors.describe(cause)
            await send({"type": "websocket.send", "text": error.model_dump_json()})
        await send({"type": "websocket.close", "code": _close_code(error)})


async def _start(receive: Receive) -> Start:
    try:
        async with asyncio.timeout(START_TIMEOUT_S):
            content = _content(await receive())
    except TimeoutError:
        raise Refusal("timeout", f"no start message came in {START_TIMEOUT_S:g} s") from None
    if len(content) > limits.START_BYTES:
        raise LimitError(f"a start may have at most {limits.START_BYTES} bytes")
    message = parse(content) if isinstance(content, str) else None
    if not isinstance(message, Start):
        raise ProtocolError("the first message must be a start, as JSON text")
    return message


def _content(event: Message) -> str | bytes:
    if event["type"] == "websocket.disconnect":
        raise Disconnected
    content: str | bytes | None = event.get("bytes")
    return event["text"] if content is None else content


class Conversation:
    def __init__(
        self, connection: Connection, jobs: Jobs, receive: Receive, send: Send, shortcut: Shortcut
    ) -> None:
        self._shortcut = shortcut
        self._channels, self._timed = (
            len(connection.state.header.channels),
            connection.state.header.timed,
        )
        self._connection, self._jobs, self._receive, self._send = connection, jobs, receive, send
        self._sending: Message | None = None

    async def run(self, greeting: list[bytes]) -> None:
        """Until the last reply is sent, or the client is gone or has stopped reading."""
        tasks = asyncio.create_task(self._read()), asyncio.create_task(self._write(greeting))
        try:
            done: set[asyncio.Task[None]] = set()
            while not done:
                stuck = self._sending
                done, _ = await asyncio.wait(tasks, timeout=STALL_S, return_when="FIRST_COMPLETED")
                if not done and stuck and stuck is self._sending:
                    raise Disconnected
        finally:
            self._shortcut.take = self._connection.deliver = None
            for task in tasks:
                task.cancel()
        for failure in [task.exception() for task in done]:
            if failure:
                raise failure

    async def _read(self) -> None:
        connection, channels, timed = self._connection, self._channels, self._timed
        message: Block | Start | End
        while True:
            self._shortcut.take = self._take
            content = _content(await self._receive())
            self._shortcut.take = None
            if connection.closing:
                await asyncio.sleep(0)
                continue
            try:
                if isinstance(content, bytes):
                    message = binary.decode(content, channels, timed)
                elif len(content) <= QUICK_BYTES:
                    message = live_message(content, channels)
                else:
                    parsing = self._jobs.run(live_message, None, content, channels, quick=True)
                    message = await parsing
                if isinstance(message, Block):
                    await connection.feed(message)
                elif isinstance(message, End):
                    await connection.end(message.next)
                else:
                    raise ProtocolError("this connection already has a session")
            except errors.EXPECTED as cause:
                await connection.refuse(errors.describe(cause))
            except Exception as cause:
                connection.fail(errors.describe(cause))

    def _take(self, content: bytes) -> bool:
        try:
            return self._connection.feed_at_once(
                binary.decode(content, self._channels, self._timed)
            )
        except errors.EXPECTED:
            return False  # `_read` meets the same refusal, and answers it
        except Exception as cause:
            self._connection.fail(errors.describe(cause))
            return True

    async def _write(self, replies: list[bytes]) -> None:
        while replies:
            self._connection.deliver = None
            for reply in replies:
                self._sending = {"type": "websocket.send", "text": reply.decode()}
                await self._send(self._sending)
            self._sending, self._connection.deliver = None, self._shortcut.send
            replies = await self._connection.replies()


def _close_code(error: Error | None) -> int:
    if error is None:
        return 1000
    return {"draining": 1012, "internal": 1011}.get(error.code, 1013 if error.retry else 1008)
