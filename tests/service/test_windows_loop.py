import asyncio
import sys

import pytest

if sys.platform != "win32":
    pytest.skip("this loop is for Windows", allow_module_level=True)

from motionwire_service.windows_loop import Loop


def echoed(clients):
    """What each of so many clients, all connected at once, gets back for its number."""

    async def echo(reader, writer):
        writer.write(await reader.readline())
        writer.close()

    async def exchange():
        async with await asyncio.start_server(echo, "127.0.0.1") as server, asyncio.timeout(120):
            address = server.sockets[0].getsockname()
            links = [await asyncio.open_connection(*address) for _ in range(clients)]
            for number, (_, writer) in enumerate(links):
                writer.write(b"%d\n" % number)
            numbers = [int(await reader.readline()) for reader, _ in links]
            for _, writer in links:
                writer.close()
            return numbers

    with asyncio.Runner(loop_factory=Loop) as runner:
        return runner.run(exchange())


def test_a_server_holds_more_sockets_than_select_can():
    assert echoed(600) == list(range(600))


def test_a_client_that_leaves_before_it_is_accepted_does_not_close_the_port(monkeypatch):
    accept = asyncio.IocpProactor.accept
    failures = [OSError(0, "The specified network name is no longer available", None, 64)]

    def failing_at_first(proactor, listener):
        if not failures:
            return accept(proactor, listener)
        failed = asyncio.get_running_loop().create_future()
        failed.set_exception(failures.pop())
        return failed

    monkeypatch.setattr(asyncio.IocpProactor, "accept", failing_at_first)
    assert echoed(2) == [0, 1]
