"""An update as the log keeps it for watchers.

As JSON it would be most of what a session writes. So one with no segments or notices is packed: its
label's number, primitive and stage, then its other numbers and the posterior as float32.
"""

import struct

from motionwire.stream import results
from motionwire_client.protocol.messages import Update
from motionwire_service.sessions.records import Header, Status

_PACKED = 1
"""The first byte, where JSON has a brace."""


class UpdatePacker:
    def __init__(self, header: Header) -> None:
        self._labels = (None, *header.actions)
        self._layout = struct.Struct(f"<BQ3h{4 + len(header.actions)}f")

    def pack(self, update: results.Update) -> bytes:
        return self._layout.pack(
            _PACKED,
            update.ack,
            self._labels.index(update.label),
            update.primitive,
            update.stage,
            update.confidence,
            update.elapsed,
            update.progress,
            update.boundary,
            *update.posterior.values(),
        )

    def unpack(self, stored: bytes, status: Status) -> Update:
        if stored[0] != _PACKED:
            return Update.model_validate_json(stored)
        _, ack, label, primitive, stage, *numbers = self._layout.unpack(stored)
        confidence, elapsed, progress, boundary, *posterior = (round(n, 5) for n in numbers)
        return Update(
            ack=ack,
            label=self._labels[label],
            confidence=confidence,
            posterior=dict(zip(map(str, self._labels[1:]), posterior, strict=True)),
            primitive=primitive,
            stage=stage,
            elapsed=elapsed,
            progress=progress,
            boundary=boundary,
            segments=[],
            counts=status.counts,
            notices=[],
        )
