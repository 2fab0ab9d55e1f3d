"""The durable feed of final segments, and its cursors.

A cursor holds the store's identity, a position in it and a time: every segment after the position
was stored at that time or later. Segments may be missing once the store has trimmed past that time,
has another identity, or does not know the position.
"""

import base64
import struct
import time
import zlib
from typing import NamedTuple

import orjson

from motionwire_service.errors import Refusal
from motionwire_service.sessions.records import utc
from motionwire_service.stores.base import FeedPage, Store

FORMAT_VERSION = 2
# The version, a checksum of the owner, the time, the position and, since version 2, the identity.
_LAYOUTS = {1: "<BId{}q", 2: "<BId{}qd"}


class _Cursor(NamedTuple):
    since: float
    position: list[int]
    identity: float | None


async def page(store: Store, owner: str, after: str | None, limit: int, retention: float) -> bytes:
    """`rest.Feed`, written around the stored JSON of the segments."""
    now, beginning = time.time(), [0] * store.feed_width
    cursor = _opened(after, owner, store.feed_width) if after else None
    position = cursor.position if cursor else beginning
    found = await store.feed(owner, position, limit, now - retention)
    # A page stops short of a damaged segment, which the next one then has alone.
    while len(found.segments) > 1 and (sound := _sound(found.segments)) < len(found.segments):
        found = await store.feed(owner, position, max(1, sound), now - retention)
    if cursor and (cause := _gap(cursor, found, now - retention)):
        raise _expired(cause, found, found.rewound or position, owner)
    if len(found.segments) == 1 and not _sound(found.segments):
        raise _expired("the next segment is damaged", found, found.position, owner)
    since = max(found.horizon, now if found.following is None else found.following)
    written = _written(_Cursor(since, found.position, found.audit.identity), owner)
    return b'{"segments":[%b],"cursor":"%b"}' % (b",".join(found.segments), written.encode())


def _sound(segments: list[bytes]) -> int:
    """How many come before the first that would break the page's JSON."""
    for count, segment in enumerate(segments):
        try:
            orjson.loads(segment)["index"]
        except (ValueError, LookupError, TypeError):
            return count
    return len(segments)


def _expired(cause: str, found: FeedPage, position: list[int], owner: str) -> Refusal:
    onward = _Cursor(max(time.time(), found.horizon), position, found.audit.identity)
    return Refusal(
        "cursor_expired",
        f"{cause}, so segments after this cursor may be gone: note the gap, and go on with "
        "this error's cursor",
        cursor=_written(onward, owner),
    )


def _gap(cursor: _Cursor, found: FeedPage, retained_from: float) -> str | None:
    horizon, audit = max(found.horizon, retained_from), found.audit
    if cursor.since < horizon:
        return f"the feed reaches back only to {utc(horizon):%Y-%m-%dT%H:%M:%SZ}"
    # A cursor of format 1 is from before the store's first audit.
    if audit.identity != (cursor.identity or audit.born):
        when = f"{utc(audit.identity):%Y-%m-%dT%H:%M:%SZ}"
        return f"the store was replaced or restored, or may have lost something, before {when}"
    return "the store has lost segments that this cursor had passed" if found.rewound else None


def _written(cursor: _Cursor, owner: str) -> str:
    layout = _LAYOUTS[FORMAT_VERSION].format(len(cursor.position))
    fields = zlib.crc32(owner.encode()), cursor.since, *cursor.position, cursor.identity
    return (
        base64.urlsafe_b64encode(struct.pack(layout, FORMAT_VERSION, *fields)).decode().rstrip("=")
    )


def _opened(text: str, owner: str, width: int) -> _Cursor:
    try:
        packed = base64.urlsafe_b64decode(text + "==")
        _, checksum, since, *rest = struct.unpack(_LAYOUTS[packed[0]].format(width), packed)
        cursor = _Cursor(since, rest[:width], rest[width] if rest[width:] else None)
        if checksum == zlib.crc32(owner.encode()) and min(cursor.position) >= 0 and since >= 0:
            return cursor
    except (ValueError, LookupError, struct.error):
        pass
    raise Refusal("bad_message", "`after` is not a cursor that this store gave to this key")
