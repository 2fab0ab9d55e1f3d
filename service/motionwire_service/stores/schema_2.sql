-- What format 2 adds to `schema.sql`.

-- `marks` counts the commits that published a segment or ended a session. See `sqlite_mark.py`.
CREATE TABLE audit (born REAL NOT NULL, lost_at REAL NOT NULL, marks INTEGER NOT NULL);
CREATE TABLE probe (one INTEGER PRIMARY KEY, filler BLOB NOT NULL);

-- Apart from `kept`, so that putting off a deadline does not rewrite a model.
CREATE TABLE kept_until (name TEXT PRIMARY KEY, until REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX kept_by_deadline ON kept_until (until);
CREATE TABLE kept (name TEXT PRIMARY KEY, content BLOB NOT NULL);
