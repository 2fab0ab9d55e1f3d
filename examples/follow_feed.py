"""Follow the durable feed into a SQL table, so that every segment lands there exactly once.

    MOTIONWIRE_TOKEN=KEY python examples/follow_feed.py http://localhost:8000 segments.db

The cursor is saved in the same transaction as its page, so the program can stop at any point.
"""

import json
import os
import sqlite3
import sys
import time
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

TABLES = """
CREATE TABLE IF NOT EXISTS segments (
    session TEXT, number INTEGER, label TEXT, started_at TEXT, ended_at TEXT,
    confidence REAL, tags TEXT, PRIMARY KEY (session, number));
CREATE TABLE IF NOT EXISTS feed (id INTEGER PRIMARY KEY, cursor TEXT);
CREATE TABLE IF NOT EXISTS gaps (noticed_at TEXT, cause TEXT);
"""
FIELDS = ("session", "index", "label", "started_at", "ended_at", "confidence")


def copy_page(db, server, key):
    """Copy the next page, and return how many segments it had."""
    (cursor,) = db.execute("SELECT cursor FROM feed").fetchone() or [""]
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    with urlopen(Request(f"{server}/v1/segments?after={cursor}", None, headers), timeout=30) as got:
        page = json.load(got)
    rows = [(*(s[field] for field in FIELDS), json.dumps(s["tags"])) for s in page["segments"]]
    with db:
        # After a store's failover a segment can come a second time, and the key keeps it out.
        db.executemany("INSERT INTO segments VALUES (?,?,?,?,?,?,?) ON CONFLICT DO NOTHING", rows)
        db.execute("INSERT OR REPLACE INTO feed VALUES (0, ?)", [page["cursor"]])
    return len(rows)


def note_gap(db, error):
    """Segments may be missing. The error's cursor goes on with those that are not."""
    print(f"warning: {error['message']}", file=sys.stderr)
    with db:
        db.execute("INSERT INTO gaps VALUES (datetime(), ?)", [error["message"]])
        db.execute("INSERT OR REPLACE INTO feed VALUES (0, ?)", [error["cursor"]])


def follow(server, database, key):
    db = sqlite3.connect(database)
    db.executescript(TABLES)
    while True:
        try:
            if copy_page(db, server.rstrip("/"), key):
                continue
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code == 410:
                note_gap(db, json.load(error))
                continue
            if isinstance(error, HTTPError) and error.code < 500:
                sys.exit(f"error: {error.read().decode()}")  # such as a wrong key
            print(f"retrying: {error}", file=sys.stderr)
        time.sleep(1)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    follow(*sys.argv[1:], os.environ.get("MOTIONWIRE_TOKEN"))
