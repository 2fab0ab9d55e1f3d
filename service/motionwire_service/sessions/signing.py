"""Signatures on what a client may give back to a store that has lost it.

The secret is the store's own, so every server on it has the same, whatever its API keys.
"""

import hmac
import json
import secrets
import struct
from collections.abc import Mapping

from motionwire_client.protocol.messages import Segment
from motionwire_service.sessions.records import Header
from motionwire_service.stores.base import Store

_NAME = "secret"
_FOR_EVER = 1e15
_NUMBERS = struct.Struct("<4q4d")


class Signer:
    def __init__(self) -> None:
        self._secret = secrets.token_bytes(32)

    async def share(self, store: Store) -> None:
        """Take the store's secret. One that is new, or has come back empty, gets ours."""
        if (stored := await store.fetch(_NAME)) is None:
            await store.keep(_NAME, _FOR_EVER, self._secret)
            stored = await store.fetch(_NAME)
        self._secret = stored or self._secret

    def segment(self, header: Header, segment: Segment) -> str:
        whole = segment.index, segment.start, segment.end, segment.primitive % 2**32
        # Adding zero drops the sign of -0.0, as JavaScript's JSON does.
        real = (n + 0.0 for n in (segment.start_time, segment.end_time, segment.confidence))
        numbers = _NUMBERS.pack(*whole, *real, header.created_at)
        parts = [numbers, header.session.encode(), segment.label.encode()]
        if segment.set or segment.repetition:
            return self._signed(b"repetition", _counted(segment), *parts)
        return self._signed(b"segment", *parts)

    def ticket(self, header: Header) -> str:
        """With the client's own `start`, it has all that a header is made of."""
        signature = self._signed(b"header", header.model_dump_json().encode())
        return f"{header.created_at!r} {header.version} {signature}"

    def session_id(self, owner: str, tags: Mapping[str, str], name: str) -> str:
        """Signed, since a token reaches every session whose id it knows or can work out."""
        return self._signed(b"session", json.dumps([owner, tags, name], sort_keys=True).encode())

    def _signed(self, *parts: bytes) -> str:
        return hmac.digest(self._secret, b"\0".join(parts), "sha256")[:16].hex()


def _counted(segment: Segment) -> bytes:
    """All that a counter adds to a segment, the same after a trip through any client's JSON."""
    added = [dict(part or {}).values() for part in (segment.repetition, segment.set)]
    unsigned = [[n + 0.0 if isinstance(n, float) else n for n in part] for part in added]
    return json.dumps(unsigned).encode()


def read_ticket(ticket: str) -> tuple[float, str] | None:
    """The time of creation and the model's version that it claims. Neither is checked here."""
    try:
        created_at, version, _ = ticket.split(" ")
        return float(created_at), version
    except ValueError:
        return None
