"""A SQLite file that an event loop can use without waiting for the disk.

In WAL mode a transaction is a few writes to the page cache, far cheaper than a hop to a thread, so
transactions run on the loop. What waits for the disk, the checkpoint, runs on a thread.
"""

import asyncio
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from motionwire_service.stores.base import TIMEOUT_S, StoreError
from motionwire_service.stores.sqlite_mark import MarkFile

SCHEMAS = ("schema.sql", "schema_2.sql")
"""What each format version adds."""
FORMAT_VERSION = len(SCHEMAS)
# Each message rewrites a page or two, and small pages keep that cheap.
PAGE_BYTES = 1024
CHECKPOINT_EVERY_S = 1.0
# Under steady writes the WAL never empties by itself. Past this, writers wait while it does.
WAL_BYTES = 64 * 2**20


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, "sqlite")
        with self._translated():
            # Open for as long as the connections are: closing it would drop their locks.
            # In text mode, Windows would cut off a last byte of 0x1A.
            self._handle = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
            left_open = Path(f"{path}-wal").exists()
            self._db = self._connect()
            self._prepare(left_open=left_open)
            self._background = self._connect()
            self._db.execute("PRAGMA busy_timeout = 0")
        self._checkpoints = asyncio.create_task(self._checkpoint_often())

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._translated(), self._db:
            self._db.execute("BEGIN")
            yield self._db

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[sqlite3.Connection]:
        """A transaction. Its body must not await, since all tasks share the connection."""
        deadline = time.monotonic() + TIMEOUT_S
        with self._translated():
            while True:
                try:
                    self._db.execute("BEGIN IMMEDIATE")
                    break
                except sqlite3.OperationalError as error:
                    _raise_unless_locked(error, deadline)
                await asyncio.sleep(0.001)
            with self._db:
                yield self._db

    async def empty_wal(self) -> None:
        """Move the WAL into the file, so that no copy of deleted rows is left in it."""
        await self._checkpoint("PASSIVE")
        await self._checkpoint("TRUNCATE")

    async def close(self) -> None:
        self._checkpoints.cancel()
        await asyncio.wrap_future(self._thread.submit(self._background.close))
        self._thread.shutdown()
        self._db.close()
        self.mark.close()
        os.close(self._handle)

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, TIMEOUT_S, isolation_level=None, check_same_thread=False)
        db.executescript(
            f"""PRAGMA page_size = {PAGE_BYTES};
            PRAGMA synchronous = NORMAL;
            PRAGMA secure_delete = ON;
            PRAGMA cache_size = -32768;
            PRAGMA wal_autocheckpoint = 0;"""
        )
        return db

    def _prepare(self, *, left_open: bool) -> None:
        """Make the tables that are missing, and note whether writes may be."""
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if not db.execute("SELECT 1 FROM sqlite_schema").fetchone():
                version = 0
            elif not 1 <= version <= FORMAT_VERSION:
                raise StoreError(
                    f"{self._path} is not a session store of format version {FORMAT_VERSION} "
                    "or earlier"
                )
            self.mark, now = MarkFile(self._path), time.time()
            for schema in SCHEMAS[version:]:
                for statement in (files(__package__) / schema).read_text().split(";"):
                    db.execute(statement)
            if version < 1:
                db.execute("INSERT INTO horizon VALUES (?)", [now])
            if version < 2:
                restored = version == 1 and self.mark.born  # from before an earlier upgrade
                lost_at = now + 1e-3 if restored else 0  # after its birth, or no cursor would tell
                db.execute("INSERT INTO audit VALUES (?, ?, 0)", (now, lost_at))
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                self.mark.begin_again(now, 0)
            else:
                born, marks = db.execute("SELECT born, marks FROM audit").fetchone()
                if self.mark.born != born or (left_open and self.mark.rebooted):
                    db.execute("UPDATE audit SET lost_at = ?", [now])
                    self.mark.begin_again(born, marks)
            self.mark.note_boot()
        # SQLite does not wait here for another worker that is opening the same new file.
        deadline = time.monotonic() + TIMEOUT_S
        while True:
            try:
                self._db.executescript("PRAGMA journal_mode = WAL; SELECT * FROM horizon")
                return
            except sqlite3.OperationalError as error:
                _raise_unless_locked(error, deadline)
            time.sleep(0.01)

    async def _checkpoint_often(self) -> None:
        while True:
            await asyncio.sleep(CHECKPOINT_EVERY_S)
            # A full disk is reported by the writes that it refuses.
            with suppress(StoreError):
                if await self._checkpoint("PASSIVE") * PAGE_BYTES > WAL_BYTES:
                    # SQLite leaves the file's sync to the last checkpoint, which writers wait for.
                    for _ in range(2):
                        with self._translated():
                            await asyncio.wrap_future(self._thread.submit(os.fsync, self._handle))
                        await self._checkpoint("PASSIVE")
                    await self._checkpoint("RESTART")

    async def _checkpoint(self, mode: str) -> int:
        """Return how many pages the WAL held."""

        def run() -> int:
            return int(self._background.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()[1])

        with self._translated():
            return await asyncio.wrap_future(self._thread.submit(run))

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"the store in {self._path} failed: {error}") from error


def _raise_unless_locked(error: sqlite3.OperationalError, deadline: float) -> None:
    if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
        raise error
