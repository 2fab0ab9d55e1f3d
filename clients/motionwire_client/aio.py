"""The asyncio client. It reconnects and resumes by itself, so a stream outlives its server.

async with connect("http://localhost:8000", "gym", channels, 50) as stream:
    update = await stream.push(frames)
    summary = await stream.end()
"""

import asyncio
import random
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from itertools import cycle
from typing import TypedDict, Unpack
from urllib.parse import urlsplit

from numpy.typing import ArrayLike
from pydantic import ValidationError
from websockets.asyncio.client import ClientConnection
from websockets.asyncio.client import connect as open_socket
from websockets.exceptions import WebSocketException

from motionwire_client.errors import (
    ClientError,
    ConnectionFailed,
    FramesLost,
    ProtocolError,
    ServerError,
)
from motionwire_client.protocol.binary import Rows
from motionwire_client.protocol.messages import (
    SERVER_MESSAGE,
    Classified,
    Error,
    Ready,
    Segment,
    ServerMessage,
    Start,
    Summary,
    Update,
)
from motionwire_client.protocol.parsing import explained
from motionwire_client.resume import Event, Ledger

PATIENCE_S = 120.0
FIRST_PAUSE_S = 0.05
MAX_PAUSE_S = 2.0
OPEN_TIMEOUT_S = 10.0
# A half-open connection is noticed after both of these.
PING_EVERY_S = 5.0
PING_TIMEOUT_S = 10.0
UNREAD_EVENTS = 10_000
"""Past this many, an unread update that holds no segment or notice gives way to the next."""
_SCHEMES = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}

Token = str | Callable[[], str] | None


class Options(TypedDict, total=False):
    token: Token
    """An API key or a token, or a function that gives a fresh one for each connection."""
    patience: float
    """Seconds for which to go on reconnecting."""
    classify: str | None
    units: Mapping[str, str] | None
    layout: str | None
    min_confidence: float | None
    timed: bool
    tags: Mapping[str, str] | None
    started_at: datetime | None
    session: str | None
    """Take over a session that another process began, and send on from `stream.ready.next`."""
    seen: int


class Stream:
    ready: Ready
    """The server's latest greeting."""

    def __init__(self, urls: Sequence[str], start: Start, token: Token, patience: float) -> None:
        self.summary: Summary | None = None
        self.reconnects = 0
        self._urls, self._token, self._patience = urls, token, patience
        self._ledger = Ledger(start)
        self._events: deque[Event] = deque()
        self._pushed: list[Update] | None = None
        self._pushing = asyncio.Lock()
        self._greeted = self._failure_raised = False
        self._failure: Exception | None = None
        self._deadline: float | None = None
        self._changed, self._sendable = asyncio.Event(), asyncio.Event()

    @property
    def session(self) -> str:
        return self.ready.session

    @property
    def segments(self) -> list[Segment]:
        """Every final segment so far."""
        return self._ledger.segments

    @property
    def verdicts(self) -> list[Classified]:
        return self._ledger.verdicts

    async def send(self, frames: Rows, times: ArrayLike | None = None) -> None:
        """Queue (time, channel) frames, or one frame. Waits only while 16 MiB are unanswered."""
        await self._queue(frames, times)
        await asyncio.sleep(0)

    async def push(self, frames: Rows, times: ArrayLike | None = None) -> Update:
        """Send frames and wait for their update, with the segments that came meanwhile."""
        updates: list[Update] = []
        async with self._pushing:
            self._pushed = updates
            try:
                await self._queue(frames, times)
                await self._until(lambda: self._ledger.answered)
            finally:
                self._pushed = None
        if len(updates) == 1:
            return updates[0]
        merged = {
            "segments": [segment for update in updates for segment in update.segments],
            "notices": [notice for update in updates for notice in update.notices],
        }
        return updates[-1].model_copy(update=merged)

    def poll(self) -> list[Event]:
        """The events that have come since the last call, without waiting."""
        if not self._events:
            self._raise_failure()
        events, self._events = list(self._events), deque()
        return events

    async def receive(self) -> Event | None:
        """The next event, or None after the summary."""
        await self._until(lambda: bool(self._events or self.summary))
        return self._events.popleft() if self._events else None

    async def __aiter__(self) -> AsyncIterator[Event]:
        while event := await self.receive():
            yield event

    async def end(self) -> Summary:
        """Settle what is open. Raises `FramesLost` if some frames could not be recognised."""
        self._ledger.ending = True
        self._sendable.set()
        await self._until(lambda: self.summary is not None)
        assert self.summary
        if self.summary.lost:
            raise FramesLost(self.summary)
        return self.summary

    async def _queue(self, frames: Rows, times: ArrayLike | None) -> None:
        await self._until(lambda: not self._ledger.full)
        self._raise_failure()
        self._ledger.add(frames, times)
        self._sendable.set()

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._raise_failure()
            self._changed.clear()
            await self._changed.wait()

    def _raise_failure(self) -> None:
        if self._failure:
            self._failure_raised = True
            raise self._failure

    async def _run(self) -> None:
        try:
            await self._stay_connected()
        except Exception as failure:
            self._failure = failure
        finally:
            if not (self._failure or self.summary):
                self._failure = ClientError("the stream is closed")
            self._changed.set()

    async def _stay_connected(self) -> None:
        clock, pause, reached = asyncio.get_running_loop().time, FIRST_PAUSE_S, False
        for attempt, url in enumerate(cycle(self._urls), 1):
            try:
                cause = await self._converse(url)
                reached = True
            except (OSError, WebSocketException, TimeoutError) as error:
                cause = str(error) or "no answer came"
            if self.summary:
                return
            if self._deadline is None:
                self._deadline, pause = clock() + self._patience, FIRST_PAUSE_S
            # A wrong address should fail at once. Only a server that was there is waited for.
            never_there = not (reached or self._greeted) and attempt == len(self._urls)
            if never_there or clock() > self._deadline:
                raise ConnectionFailed(f"cannot stream to {url}: {cause}{self._stranded()}")
            await asyncio.sleep(pause * random.uniform(0.5, 1.5))
            pause = min(2 * pause, MAX_PAUSE_S)

    def _stranded(self) -> str:
        ledger = self._ledger
        if ledger.sent == ledger.acked:
            return ""
        return f". Frames {ledger.acked} to {ledger.sent} were not acknowledged"

    async def _converse(self, url: str) -> str:
        """One connection. Returns why it ended, if that is worth another."""
        local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
        token = await asyncio.to_thread(self._token) if callable(self._token) else self._token
        async with open_socket(
            url,
            compression=None,
            proxy=None if local else True,
            open_timeout=OPEN_TIMEOUT_S,
            ping_interval=PING_EVERY_S,
            ping_timeout=PING_TIMEOUT_S,
            close_timeout=1,
            max_size=None,
        ) as socket:
            await socket.send(self._ledger.start(token))
            sender = None
            try:
                while not isinstance(message := _parsed(await socket.recv(decode=False)), Error):
                    if isinstance(message, Ready):
                        self._on_ready(message)
                        sender = asyncio.create_task(self._send_all(socket))
                    else:
                        self._on_event(message)
                    self._changed.set()
                    if self.summary:
                        return "the session ended"
            finally:
                if sender:
                    sender.cancel()
        if not self._ledger.on_error(message):
            raise ServerError(message)
        return message.message

    async def _send_all(self, socket: ClientConnection) -> None:
        try:
            while True:
                self._sendable.clear()
                while (message := self._ledger.outgoing()) is not None:
                    await socket.send(message)
                await self._sendable.wait()
        except WebSocketException:
            pass  # the reader meets the same end, after the replies that came before it

    def _on_ready(self, ready: Ready) -> None:
        self._ledger.on_ready(ready)
        self.reconnects += self._greeted
        self.ready, self._greeted = ready, True
        if self._ledger.answered and not self._ledger.ending:
            self._deadline = None

    def _on_event(self, message: Event) -> None:
        self._deadline = None
        if self._ledger.ending or not self._ledger.answered:
            self._sendable.set()
        if (event := self._ledger.on_event(message)) is None:
            return
        if isinstance(event, Summary):
            self.summary = event
        elif isinstance(event, Update) and self._pushed is not None:
            self._pushed.append(event)
        last = self._events[-1] if len(self._events) >= UNREAD_EVENTS else None
        if isinstance(last, Update) and not (last.segments or last.notices):
            self._events.pop()
        self._events.append(event)


@asynccontextmanager
async def connect(
    url: str | Sequence[str],
    model: str,
    channels: Sequence[str],
    rate: float,
    **options: Unpack[Options],
) -> AsyncIterator[Stream]:
    """Open a session on a server, or on whichever answers of several that share a store.

    Leaving the block ends the session. After an exception it is left for another client to resume.
    """
    token, patience = options.pop("token", None), options.pop("patience", PATIENCE_S)
    given = {name: value for name, value in options.items() if value is not None}
    try:
        start = Start.model_validate(
            {"model": model, "channels": list(channels), "rate": float(rate), **given}
        )
    except ValidationError as error:
        raise explained(error.errors()) from None
    urls = [socket_url(each) for each in ([url] if isinstance(url, str) else url)]
    stream = Stream(urls, start, token, patience)
    task = asyncio.create_task(stream._run())
    try:
        await stream._until(lambda: stream._greeted)
        yield stream
        if not (stream.summary or stream._failure_raised):
            await stream.end()
    finally:
        if not stream.summary:
            task.cancel()
        await asyncio.wait([task])


def socket_url(url: str) -> str:
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        valid = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ProtocolError(f"a server's address looks like http://localhost:8000, not {url!r}")
    path = parts.path.rstrip("/").removesuffix("/v1/stream")
    return f"{_SCHEMES[parts.scheme]}://{parts.netloc}{path}/v1/stream"


def _parsed(text: bytes) -> ServerMessage:
    try:
        return SERVER_MESSAGE.validate_json(text)
    except ValidationError as error:
        cause = explained(error.errors())
        raise ProtocolError(f"the server's message is not understood: {cause}") from None
