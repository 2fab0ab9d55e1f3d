"""uvicorn's WebSocket protocol, with a shortcut for the usual message, and a lingering close.

Through ASGI, a message in and its reply out cost a queue, two task switches and two system calls
that pause the socket: a fifth of all that a worker does for it. The shortcut calls straight through
while nothing is waiting in either direction, and otherwise leaves all to ASGI and its backpressure.
The usual message also arrives alone and whole, and is then spared the parser's generators.
"""

import asyncio
from collections.abc import Callable, Generator
from functools import lru_cache
from typing import Any, cast

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import CloseCode, Frame, Opcode, apply_mask  # type: ignore[attr-defined]
from websockets.protocol import OPEN
from websockets.streams import StreamReader

LINGER_S = 10.0
LINGER_QUIET_S = 0.5
# A frame's first two bytes, as in RFC 6455, 5.2.
_FINAL_BINARY, _MASKED, _LENGTH_FOLLOWS = 0x82, 0x80, 126


class Shortcut:
    """A connection's `scope["state"]["shortcut"]`."""

    def __init__(self) -> None:
        self.take: Callable[[bytes], bool] | None = None
        """Is offered each binary message that none is queued before, and says if it took it."""
        self.transport: asyncio.Transport | None = None
        """None while the client is behind with its reading."""

    def send(self, text: bytes) -> bool:
        if self.transport is None or self.transport.is_closing():
            return False
        self.transport.write(_text_header(len(text)) + text)
        return True


@lru_cache(maxsize=1024)
def _text_header(length: int) -> bytes:
    """A server's frames are not masked, so all of one length begin alike."""
    return Frame(Opcode.TEXT, bytes(length)).serialize(mask=False)[:-length]


class _Reader(StreamReader):
    between_frames = False

    def at_eof(self) -> Generator[None, None, bool]:
        """The parser waits here, and only here, for a frame's first byte."""
        self.between_frames = True
        ended = yield from super().at_eof()
        self.between_frames = False
        return ended


def lone_message(data: bytes) -> bytes | None:
    """The payload, if `data` is exactly one binary message from a client, of under 64 KiB."""
    if len(data) < 8 or data[0] != _FINAL_BINARY:
        return None
    length, start = data[1] - _MASKED, 6
    if length == _LENGTH_FOLLOWS:
        length, start = data[2] << 8 | data[3], 8
    if data[1] > _MASKED + _LENGTH_FOLLOWS or len(data) != start + length:
        return None
    return apply_mask(data[start:], data[start - 4 : start])


class ShortcutProtocol(WebSocketsSansIOProtocol):
    def __init__(self, *, app_state: dict[str, Any], **others: Any) -> None:
        self._shortcut = Shortcut()
        self._linger_until: float | None = None
        super().__init__(app_state=app_state | {"shortcut": self._shortcut}, **others)
        self.conn.reader = self._reader = _Reader()
        self.conn.parser = self.conn.parse()
        next(self.conn.parser)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._shortcut.transport = cast(asyncio.Transport, transport)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._shortcut.transport = None

    def resume_writing(self) -> None:
        super().resume_writing()
        self._shortcut.transport = self.transport

    def data_received(self, data: bytes) -> None:
        take = self._shortcut.take
        # `frames` holds the fragments of a message that has begun.
        idle = self._reader.between_frames and self.conn.state is OPEN and not self.frames
        message = lone_message(data) if take and idle and self.queue.empty() else None
        if not (take and message and take(message)):
            super().data_received(data)

    def handle_bytes(self, event: Frame) -> None:
        take = self._shortcut.take
        if not (take and event.fin and self.queue.empty() and take(bytes(event.data))):
            super().handle_bytes(event)

    def handle_parser_exception(self) -> None:
        """Let the rest of a message that is too big arrive. It is called for each piece of it.

        Closing with bytes unread resets the line, and the client would never see the close code.
        """
        if self._linger_until is None:
            close = self.conn.close_sent
            if self.close_sent or close is None or close.code != CloseCode.MESSAGE_TOO_BIG:
                super().handle_parser_exception()
                return
            self._linger_until = self.loop.time() + LINGER_S
            self._shortcut.transport = None
            self.close_sent = self.disconnected = True
            self.queue.put_nowait({"type": "websocket.disconnect", "code": close.code})
            self.transport.write(b"".join(self.conn.data_to_send()))
        if self.close_timer:
            self.close_timer.cancel()
        wait = min(LINGER_QUIET_S, self._linger_until - self.loop.time())
        self.close_timer = self.loop.call_later(wait, self.transport.close)


def protocol() -> type[WebSocketsSansIOProtocol]:
    """The hook is not public. In a uvicorn that lacks it, every message goes through ASGI."""
    hooked = hasattr(WebSocketsSansIOProtocol, "handle_bytes")
    return ShortcutProtocol if hooked else WebSocketsSansIOProtocol
