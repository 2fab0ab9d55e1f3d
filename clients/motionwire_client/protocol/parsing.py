"""Parse a client's JSON. A failed validation becomes one sentence that names the field."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from motionwire_client.protocol import binary
from motionwire_client.protocol.errors import LimitError, ProtocolError
from motionwire_client.protocol.messages import CLIENT_MESSAGE, End, Frames, Start

_PAST_A_LIMIT = {"too_long", "string_too_long"}
_SENTENCE_LENGTH = 400


def parse(text: str | bytes) -> Start | Frames | End:
    """A client's JSON message."""
    try:
        return CLIENT_MESSAGE.validate_json(text)
    except ValidationError as error:
        raise explained(error.errors(include_url=False, include_input=False)) from None


def live_message(text: str, channels: int) -> binary.Block | Start | End:
    """A JSON message of a live session, with its frames as arrays."""
    parsed = parse(text)
    if isinstance(parsed, Frames):
        return binary.block_of(parsed.seq, parsed.frames, parsed.times, channels)
    return parsed


def explained(errors: Sequence[Mapping[str, Any]]) -> ProtocolError:
    """The first of pydantic's errors. Its input is left out: it may be a secret, or motion."""
    first = errors[0]
    place = ".".join(map(str, first["loc"]))
    cause = {
        "extra_forbidden": "there is no such field",
        "union_tag_not_found": 'a message needs a "type": start, frames or end',
    }.get(first["type"], first["msg"])
    if "recursion limit" in cause:
        return LimitError("the JSON is nested more than 200 levels deep")
    kind = LimitError if first["type"] in _PAST_A_LIMIT else ProtocolError
    return kind((f"{place}: {cause}" if place else cause)[:_SENTENCE_LENGTH])
