"""The durable feed of final segments, and its cursors.

A cursor holds a position in the store and a time: every segment after the position was stored at
that time or later. Once the store has trimmed past that time, segments may be missing.
"""

import base64
import struct
import time
import zlib

from motionwire_service.errors import Refusal
from motionwire_service.sessions.records import utc
from motionwire_service.stores.base import Store

FORMAT_VERSION = 1


async def page(store: Store, owner: str, after: str | None, limit: int, retention: float) -> bytes:
    """`rest.Feed`, written around the stored JSON of the segments."""
    layout = struct.Struct(f"<BId{store.feed_width}q")
    mark, now = zlib.crc32(owner.encode()), time.time()
    since, position = _opened(after, layout, mark) if after else (None, [0] * store.feed_width)
    found = await store.feed(owner, position, limit)
    horizon = max(found.horizon, now - retention)
    if since is not None and since < horizon:
        raise Refusal(
            "cursor_expired",
            f"the feed reaches back only to {utc(horizon):%Y-%m-%dT%H:%M:%SZ}, so segments after "
            "this cursor may be gone: start again with no cursor",
        )
    if since is None and found.following is not None and found.following < horizon:
        # Or the cursor that this page gives would have expired already.
        await store.trim_feed(horizon)
        found = await store.feed(owner, position, limit)
    since = max(found.horizon, now if found.following is None else found.following)
    cursor = base64.urlsafe_b64encode(layout.pack(FORMAT_VERSION, mark, since, *found.position))
    return b'{"segments":[%b],"cursor":"%b"}' % (b",".join(found.segments), cursor.rstrip(b"="))


def _opened(cursor: str, layout: struct.Struct, mark: int) -> tuple[float, list[int]]:
    try:
        version, marked, since, *position = layout.unpack(base64.urlsafe_b64decode(cursor + "=="))
    except (ValueError, struct.error):
        version = None
    if version != FORMAT_VERSION or marked != mark or min(position) < 0 or not since >= 0:
        raise Refusal("bad_message", "`after` is not a cursor that this store gave to this key")
    return since, position
