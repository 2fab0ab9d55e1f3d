"""The client for programs without asyncio: `aio` on a thread of its own.

with connect("http://localhost:8000", "gym", channels, 50) as stream:
    update = stream.push(frames)
    summary = stream.end()
"""

import asyncio
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from queue import SimpleQueue
from typing import Any, TypeVar, Unpack

from anyio.from_thread import start_blocking_portal
from numpy.typing import ArrayLike

from motionwire_client import aio
from motionwire_client.errors import ClientError
from motionwire_client.protocol.binary import Rows
from motionwire_client.protocol.messages import Classified, Ready, Segment, Summary, Update
from motionwire_client.resume import Event

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

Result = TypeVar("Result")


class _Calls:
    """Run coroutines on the loop's thread. A portal's own calls cost as much as a whole push."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop: asyncio.AbstractEventLoop | None = loop
        self._closing = threading.Lock()

    def run(self, function: Callable[..., Awaitable[Result]], *arguments: Any) -> Result:
        outcome = SimpleQueue[tuple[Any, BaseException | None]]()

        async def call() -> None:
            try:
                outcome.put((await function(*arguments), None))
            except BaseException as error:
                outcome.put((None, error))

        with self._closing:
            if self._loop is None:
                raise ClientError("the stream is closed")
            self._loop.call_soon_threadsafe(self._loop.create_task, call())
        result: Result
        result, error = outcome.get()
        if error:
            raise error
        return result

    def close(self) -> None:
        """Before the loop stops, since a call that it never began would wait for ever."""
        with self._closing:
            self._loop = None


class Stream:
    """`aio.Stream`, without `await`. One thread may send while another reads the events."""

    def __init__(self, stream: aio.Stream, calls: _Calls) -> None:
        self._stream, self._calls = stream, calls

    @property
    def ready(self) -> Ready:
        return self._stream.ready

    @property
    def session(self) -> str:
        return self._stream.session

    @property
    def segments(self) -> list[Segment]:
        return list(self._stream.segments)

    @property
    def verdicts(self) -> list[Classified]:
        return list(self._stream.verdicts)

    @property
    def summary(self) -> Summary | None:
        return self._stream.summary

    @property
    def reconnects(self) -> int:
        return self._stream.reconnects

    def send(self, frames: Rows, times: ArrayLike | None = None) -> None:
        self._calls.run(self._stream.send, frames, times)

    def push(self, frames: Rows, times: ArrayLike | None = None) -> Update:
        return self._calls.run(self._stream.push, frames, times)

    def poll(self) -> list[Event]:
        async def poll() -> list[Event]:
            return self._stream.poll()

        return self._calls.run(poll)

    def __iter__(self) -> Iterator[Event]:
        while event := self._calls.run(self._stream.receive):
            yield event

    def end(self) -> Summary:
        return self._calls.run(self._stream.end)


@contextmanager
def connect(
    url: str | Sequence[str],
    model: str,
    channels: Sequence[str],
    rate: float,
    **options: Unpack[aio.Options],
) -> Iterator[Stream]:
    """As `aio.connect`."""
    opening = aio.connect(url, model, channels, rate, **options)
    with (
        start_blocking_portal(backend_options={"loop_factory": new_event_loop}) as portal,
        closing(_Calls(portal.call(asyncio.get_running_loop))) as calls,
        portal.wrap_async_context_manager(opening) as stream,
    ):
        yield Stream(stream, calls)
