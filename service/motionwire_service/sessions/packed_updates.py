"""An update as a client gets it, and as the log keeps it for watchers.

As JSON it would be most of what a session writes. So one with no segments or notices is packed: its
label's number, primitive and stage, then its other numbers and the posterior as float32.
"""

import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import orjson

from motionwire.stream import results
from motionwire_client.protocol.messages import Segment, Update
from motionwire_service.sessions.records import Header, Status

_PACKED, _PACKED_IN_A_SET = 1, 2
"""The first byte, where JSON has a brace. The set itself is in the session's status."""


def as_json(
    update: results.Update,
    counts: Mapping[str, int],
    segments: Sequence[Segment] = (),
    notices: Sequence[str] = (),
    signatures: Sequence[str] = (),
) -> bytes:
    """`messages.Update`, written directly: building the model would cost as much as a push."""
    fields: dict[str, Any] = {
        "type": "update",
        "ack": update.ack,
        "label": update.label,
        "confidence": update.confidence,
        "posterior": update.posterior,
        "primitive": update.primitive,
        "stage": update.stage,
        "elapsed": update.elapsed,
        "progress": update.progress,
        "boundary": update.boundary,
        "segments": segments and [segment.model_dump() for segment in segments],
        "counts": counts,
        "notices": notices,
        "signatures": signatures,
        "set": update.set and update.set._asdict(),
    }
    return orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY)


def is_update(reply: bytes) -> bool:
    """Whether `as_json` wrote this reply."""
    return reply.startswith(b'{"type":"update",')


@lru_cache(maxsize=64)
def _labels_and_layout(*actions: str) -> tuple[tuple[str | None, ...], struct.Struct]:
    """Shared by a model's sessions, and so still in the processor's cache at the next message."""
    return (None, *actions), struct.Struct(f"<BQ3h{4 + len(actions)}f")


class UpdatePacker:
    def __init__(self, header: Header) -> None:
        self._labels, self._layout = _labels_and_layout(*header.actions)

    def pack(self, update: results.Update) -> bytes:
        return self._layout.pack(
            _PACKED_IN_A_SET if update.set else _PACKED,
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

    def unpack(self, stored: bytes | None, status: Status) -> Update | None:
        """None if there is none, or it is damaged."""
        try:
            return self._unpack(stored, status) if stored else None
        except (ValueError, IndexError, struct.error):
            return None

    def _unpack(self, stored: bytes, status: Status) -> Update:
        if stored[0] not in (_PACKED, _PACKED_IN_A_SET):
            return Update.model_validate_json(stored)
        _, ack, label, primitive, stage, *numbers = self._layout.unpack(stored)
        confidence, elapsed, progress, boundary, *posterior = (round(n, 5) for n in numbers)
        begun = (each for each in reversed(status.sets) if each.start < ack)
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
            set=next(begun, None) if stored[0] == _PACKED_IN_A_SET else None,
        )
