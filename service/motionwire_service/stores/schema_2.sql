-- What format 2 adds to `schema.sql`.

-- `marks` counts the commits that opened or ended a session or published a segment.
-- See `sqlite_mark.py`.
CREATE TABLE audit (born REAL NOT NULL, lost_at REAL NOT NULL, marks INTEGER NOT NULL);
CREATE TABLE probe (one INTEGER PRIMARY KEY, filler BLOB NOT NULL);

-- Apart from `kept`, so that putting off a deadline does not rewrite a model.
CREATE TABLE kept_until (name TEXT PRIMARY KEY, until REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX kept_by_deadline ON kept_until (until);
CREATE TABLE kept (name TEXT PRIMARY KEY, content BLOB NOT NULL);

-- When a session of the owner last expired without a segment that it may have had.
CREATE TABLE gaps (owner TEXT PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;

-- A server of format 1 that is still running now fails to read any session. Otherwise it would take
-- those of format 2 for damaged, refuse their clients for good, and expire them unsettled.
ALTER TABLE log RENAME COLUMN reply TO packed_update;
