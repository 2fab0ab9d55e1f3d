import asyncio

import pytest

from motionwire_service.stores import open_store
from motionwire_service.stores.base import StoreError


@pytest.mark.parametrize(
    "address",
    [
        "localhost:6379",
        "redis:6379/0",
        ":secret@cache.example:6380",
        "[::1]:6379",
        "a:1,b:2/main",
        "redis:/localhost",
        "redis//localhost",
        "redis",
        "localhost",
        "192.0.2.1",
    ],
)
def test_a_servers_address_is_not_taken_for_a_file(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(StoreError, match="write redis://HOST:PORT") as refusal:
        asyncio.run(open_store(address))
    assert "secret" not in str(refusal.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("address", ["./localhost:6379", "redis.sqlite", "sessions"])
def test_a_path_is_a_sqlite_file(address, tmp_path, monkeypatch):
    async def open_and_close():
        await (await open_store(address)).close()

    monkeypatch.chdir(tmp_path)
    asyncio.run(open_and_close())
    assert (tmp_path / address).is_file()
