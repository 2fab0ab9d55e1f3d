"""Sessions in a SQLite file, for the servers of one machine."""

import asyncio
import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from motionwire_service.stores.base import (
    Acknowledged,
    Audit,
    Checkpoint,
    Commit,
    Conflict,
    Entry,
    FeedPage,
    NewSession,
    Outcome,
    Stored,
    StoreError,
    Wanted,
)
from motionwire_service.stores.sqlite_file import SqliteFile

_SESSION_TABLES = ("stamps", "snapshots", "log", "segments", "verdicts", "labels", "sessions")
_MICROSECONDS = 1_000_000
_PROBE_BYTES = 16 * 2**10  # like a snapshot: a full disk may still have room for a page or two
_TRIMMED_AT_ONCE = 500  # so that sessions' commits get in between


class SqliteStore:
    feed_width = 1

    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    @classmethod
    async def open(cls, path: Path) -> "SqliteStore":
        return cls(SqliteFile(path))

    async def create(self, new: NewSession) -> bool:
        async with self._file.writing() as db:
            row = (new.session, new.stamp)
            if not db.execute("INSERT OR IGNORE INTO stamps VALUES (?, ?)", row).rowcount:
                return False
            db.execute(
                "INSERT INTO sessions VALUES (?, ?, ?, '', 0)", (new.session, new.owner, new.header)
            )
            db.executemany(
                "INSERT INTO labels VALUES (?, ?, ?, ?)",
                [(new.owner, label, new.rank, new.session) for label in new.labels],
            )
            _checkpoint(db, new.session, new.checkpoint)
            marks = self._next_mark(db)
        self._file.mark.set_count(marks)
        return True

    async def commit(self, commits: Sequence[Commit]) -> list[Outcome]:
        try:
            async with self._file.writing() as db:
                outcomes: list[Outcome] = [_apply(db, commit) for commit in commits]
                marks = self._next_mark(db) if any(each.marked for each in commits) else None
        except StoreError as error:
            return [error] * len(commits)
        if marks:
            self._file.mark.set_count(marks)
        for commit, outcome in zip(commits, outcomes, strict=True):
            if commit.entries and outcome is None:
                self._file.mark.note_frames(commit.session, commit.entries[-1].end)
        return outcomes

    async def read(self, session: str, wanted: Wanted) -> Stored | None:
        with self._file.reading() as db:
            row = db.execute(
                """SELECT owner, header, status, stamp,
                    (SELECT packed_update FROM log WHERE session = ?1
                        ORDER BY end_frame DESC LIMIT 1),
                    (SELECT snapshot FROM snapshots WHERE ?2 AND session = ?1)
                FROM sessions JOIN stamps USING (session) WHERE session = ?1""",
                (session, wanted.snapshot),
            ).fetchone()
            if row is None:
                return None
            # A comparison with NULL matches nothing, which leaves an unwanted part out.
            log = db.execute(
                """SELECT end_frame, frames, packed_update FROM log
                WHERE session = ? AND end_frame > ? ORDER BY end_frame""",
                (session, wanted.log_from),
            )
            numbered = "SELECT body FROM {} WHERE session = ? AND number >= ? ORDER BY number"
            return Stored._make(
                (
                    *row[1:],
                    [Entry(*entry) for entry in log],
                    _column(db, numbered.format("segments"), session, wanted.segments_from),
                    _column(db, numbered.format("verdicts"), session, wanted.verdicts_from),
                    row[0],
                )
            )

    async def find(self, owner: str, label: str, before: str | None, limit: int) -> list[str]:
        query = """SELECT rank FROM labels WHERE owner = ? AND label = ? AND rank < ?
            ORDER BY rank DESC LIMIT ?"""
        with self._file.reading() as db:
            return _column(db, query, owner, label, before or "~", limit)

    async def due(self, now: float, limit: int) -> list[str]:
        query = "SELECT session FROM sessions WHERE deadline <= ? ORDER BY deadline LIMIT ?"
        with self._file.reading() as db:
            return _column(db, query, now, limit)

    async def acknowledged(self, session: str) -> Acknowledged:
        if (frames := self._file.mark.frames(session)) is not None:
            return Acknowledged(frames, 0.0)
        return Acknowledged(0, (await self.audit()).lost_at)

    async def remove(self, session: str, *, leaves_gap: bool = False) -> bool:
        async with self._file.writing() as db:
            if leaves_gap:
                db.execute(
                    "INSERT OR REPLACE INTO gaps SELECT owner, ? FROM sessions WHERE session = ?",
                    (time.time(), session),
                )
            db.execute(
                """DELETE FROM leases
                WHERE session = ?1 AND owner = (SELECT owner FROM sessions WHERE session = ?1)""",
                [session],
            )
            removed = [
                db.execute(f"DELETE FROM {table} WHERE session = ?", [session]).rowcount
                for table in _SESSION_TABLES
            ]
        self._file.mark.forget(session)
        return any(removed)

    async def erase(self, session: str, owner: str) -> bool:
        async with self._file.writing() as db:
            # The positions stay, since a cursor may name one.
            query = """UPDATE feed SET owner = '', session = '', body = ''
                WHERE session = ? AND +owner = ?"""
            erased = db.execute(query, (session, owner)).rowcount
        await self._file.empty_wal()
        return erased > 0

    async def feed(
        self, owner: str, position: Sequence[int], limit: int, not_before: float = 0.0
    ) -> FeedPage:
        (last,) = position
        with self._file.reading() as db:
            rows = db.execute(
                """SELECT position, body FROM feed WHERE owner = ? AND position > ?
                ORDER BY position LIMIT ?""",
                (owner, max(last, int(not_before * _MICROSECONDS)), limit + 1),
            ).fetchall()
            (horizon,) = _column(db, "SELECT time FROM horizon")
            known = _column(db, "SELECT 1 FROM feed WHERE position = ?", last)
            gaps = _column(db, "SELECT time FROM gaps WHERE owner = ?", owner)
        page, audit = rows[:limit], await self.audit()
        forked = not known and last / _MICROSECONDS > max(horizon, audit.born)
        return FeedPage(
            segments=[body for _, body in page],
            position=[page[-1][0] if page else last],
            following=rows[limit][0] / _MICROSECONDS if len(rows) > limit else None,
            horizon=horizon,
            audit=audit._replace(lost_at=max([audit.lost_at, *gaps])),
            rewound=[0] if forked else None,
        )

    async def trim_feed(self, before: float) -> None:
        async with self._file.writing() as db:
            db.execute("UPDATE horizon SET time = ?1 WHERE time < ?1", [before])
        some = """DELETE FROM feed
            WHERE position IN (SELECT position FROM feed WHERE position < ? LIMIT ?)"""
        while True:
            async with self._file.writing() as db:
                if not db.execute(some, (int(before * _MICROSECONDS), _TRIMMED_AT_ONCE)).rowcount:
                    return
            await asyncio.sleep(0.001)

    async def lease(
        self, owner: str, sessions: Sequence[str], until: float, limit: int | None = None
    ) -> bool:
        async with self._file.writing() as db:
            if limit is not None:
                db.execute("DELETE FROM leases WHERE owner = ? AND until < ?", (owner, time.time()))
                others = "SELECT count(*) FROM leases WHERE owner = ? AND session != ?"
                if _column(db, others, owner, sessions[0])[0] >= limit:
                    return False
            if until:
                rows = [(owner, session, until) for session in sessions]
                db.executemany("INSERT OR REPLACE INTO leases VALUES (?, ?, ?)", rows)
            else:
                gone = [(owner, session) for session in sessions]
                db.executemany("DELETE FROM leases WHERE owner = ? AND session = ?", gone)
            return True

    async def keep(self, name: str, until: float, content: bytes | None = None) -> bool:
        async with self._file.writing() as db:
            later = "UPDATE kept_until SET until = max(until, ?) WHERE name = ?"
            if db.execute(later, (until, name)).rowcount:
                return True
            if content is not None:
                db.execute("INSERT INTO kept_until VALUES (?, ?)", (name, until))
                db.execute("INSERT INTO kept VALUES (?, ?)", (name, content))
            return content is not None

    async def fetch(self, name: str) -> bytes | None:
        with self._file.reading() as db:
            found: list[bytes] = _column(db, "SELECT content FROM kept WHERE name = ?", name)
        return found[0] if found else None

    async def drop_kept(self, before: float) -> None:
        async with self._file.writing() as db:
            due = "SELECT name FROM kept_until WHERE until < ?"
            for table in ("kept", "kept_until"):
                db.execute(f"DELETE FROM {table} WHERE name IN ({due})", [before])

    async def audit(self) -> Audit:
        with self._file.reading() as db:
            self._file.mark.note_boot()
            expected = self._file.mark.count()  # first, as another worker may be committing
            born, lost_at, marks = db.execute("SELECT born, lost_at, marks FROM audit").fetchone()
        if marks < expected:
            async with self._file.writing() as db:
                self._note_loss(db)
                (lost_at,) = _column(db, "SELECT lost_at FROM audit")
        return Audit(born, lost_at)

    async def ping(self) -> None:
        async with self._file.writing() as db:
            db.execute("INSERT OR REPLACE INTO probe VALUES (1, randomblob(?))", [_PROBE_BYTES])

    async def close(self) -> None:
        await self._file.close()

    def _next_mark(self, db: sqlite3.Connection) -> int:
        self._note_loss(db)
        db.execute("UPDATE audit SET marks = marks + 1")
        return int(_column(db, "SELECT marks FROM audit")[0])

    def _note_loss(self, db: sqlite3.Connection) -> None:
        query = "UPDATE audit SET marks = ?1, lost_at = ?2 WHERE marks < ?1"
        db.execute(query, (self._file.mark.count(), time.time()))


def _column(db: sqlite3.Connection, query: str, *values: object) -> list[Any]:
    return [value for (value,) in db.execute(query, values)]


def _apply(db: sqlite3.Connection, commit: Commit) -> Conflict | None:
    session = commit.session
    if not db.execute(
        "UPDATE stamps SET stamp = ? WHERE session = ? AND stamp = coalesce(?, stamp)",
        (commit.stamp, session, commit.held),
    ).rowcount:
        (stamp,) = _column(db, "SELECT stamp FROM stamps WHERE session = ?", session) or [None]
        return None if stamp == commit.stamp else Conflict(stamp)
    for end, frames, update in commit.entries:
        db.execute("INSERT INTO log VALUES (?, ?, ?, ?)", (session, end, update, frames))
    for index, body in commit.segments.items():
        db.execute("INSERT OR REPLACE INTO segments VALUES (?, ?, ?)", (session, index, body))
        db.execute(
            """INSERT INTO feed SELECT
                max(?, coalesce((SELECT seq + 1 FROM sqlite_sequence WHERE name = 'feed'), 0)),
                owner, session, ?
            FROM sessions WHERE session = ?""",
            (int(time.time() * _MICROSECONDS), body, session),
        )
    for index, body in commit.verdicts.items():
        db.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", (session, index, body))
    if commit.checkpoint:
        _checkpoint(db, session, commit.checkpoint)
    return None


def _checkpoint(db: sqlite3.Connection, session: str, checkpoint: Checkpoint) -> None:
    db.execute(
        "UPDATE sessions SET status = ?, deadline = ? WHERE session = ?",
        (checkpoint.status, checkpoint.deadline, session),
    )
    if checkpoint.header:
        db.execute("UPDATE sessions SET header = ? WHERE session = ?", (checkpoint.header, session))
    db.execute(
        "DELETE FROM log WHERE session = ? AND end_frame <= ?", (session, checkpoint.keep_from)
    )
    if checkpoint.snapshot:
        db.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?)", (session, checkpoint.snapshot))
    elif checkpoint.snapshot is not None:
        db.execute("DELETE FROM snapshots WHERE session = ?", [session])
