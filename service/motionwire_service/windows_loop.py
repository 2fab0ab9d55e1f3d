"""The server's event loop on Windows.

asyncio's selector loop fails there beyond 512 sockets. Its proactor loop has no such limit, but it
closes the listening socket for good when a client leaves before it is accepted (CPython's issue
93821).
"""

import asyncio
import socket
import sys
from typing import Any

assert sys.platform == "win32"

# Timed out, network name deleted, aborted, and Winsock's aborted, reset and not connected.
_CLIENT_GONE = {121, 64, 1236, 10053, 10054, 10057}


def _is_client_gone(error: object) -> bool:
    return isinstance(error, OSError) and error.winerror in _CLIENT_GONE


class _Proactor(asyncio.IocpProactor):
    def accept(self, listener: socket.socket) -> asyncio.Future[Any]:
        return asyncio.ensure_future(self._next_client(listener))

    async def _next_client(self, listener: socket.socket) -> Any:
        while True:
            try:
                return await super().accept(listener)
            except OSError as error:
                if not _is_client_gone(error):
                    raise


class Loop(asyncio.ProactorEventLoop):
    def __init__(self) -> None:
        super().__init__(_Proactor())

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """asyncio would log a traceback for each client that vanishes."""
        if not _is_client_gone(context.get("exception")):
            super().call_exception_handler(context)
