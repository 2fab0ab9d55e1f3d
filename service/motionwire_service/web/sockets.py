"""uvicorn's WebSocket protocol, with a shortcut for the usual message.

Through ASGI, a message in and its reply out cost a queue, two task switches and two system calls
that pause the socket: a fifth of all that a worker does for it. The shortcut calls straight through
while nothing is waiting in either direction, and otherwise leaves all to ASGI and its backpressure.
"""

import asyncio
from collections.abc import Callable
from typing import Any, cast

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame, Opcode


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
        self.transport.write(Frame(Opcode.TEXT, text).serialize(mask=False))
        return True


class ShortcutProtocol(WebSocketsSansIOProtocol):
    def __init__(self, *, app_state: dict[str, Any], **others: Any) -> None:
        self._shortcut = Shortcut()
        super().__init__(app_state=app_state | {"shortcut": self._shortcut}, **others)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._shortcut.transport = cast(asyncio.Transport, transport)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._shortcut.transport = None

    def resume_writing(self) -> None:
        super().resume_writing()
        self._shortcut.transport = self.transport

    def handle_bytes(self, event: Frame) -> None:
        take = self._shortcut.take
        if not (take and event.fin and self.queue.empty() and take(bytes(event.data))):
            super().handle_bytes(event)


def protocol() -> type[WebSocketsSansIOProtocol]:
    """The hook is not public. In a uvicorn that lacks it, every message goes through ASGI."""
    hooked = hasattr(WebSocketsSansIOProtocol, "handle_bytes")
    return ShortcutProtocol if hooked else WebSocketsSansIOProtocol
