"""What the store keeps of a session, and how it is read back."""

import re
import secrets
import struct
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from motionwire.errors import StateError
from motionwire_client.errors import ProtocolError
from motionwire_client.protocol import binary, limits
from motionwire_client.protocol.messages import Classified, Segment, Set, Span
from motionwire_service.errors import Refusal
from motionwire_service.stores.base import Entry, Store, Stored, Wanted

FORMAT_VERSION = 2
_ID = re.compile("[0-9a-f]{32}")
_LAST_SECOND = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_Shape = TypeVar("_Shape", bound=BaseModel)


class Header(BaseModel):
    """What is fixed when a session opens. Only a version of the model that is gone is replaced."""

    format_version: Literal[2] = 2
    session: str
    owner: str
    model: str
    version: str
    actions: list[str]
    channels: list[str]
    rate: float
    units: dict[str, str] | None
    layout: str | None
    classify: str | None
    min_confidence: float
    """Never a default that is left open, which another release could read otherwise."""
    timed: bool
    tags: dict[str, str]
    started_at: float | None
    created_at: float

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """Those sessions gave every segment, and go on doing so."""
        version = stored.get("format_version") if isinstance(stored, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise Refusal("busy", "a newer release stored this session: retry on another server")
        if version == 1:
            return stored | {"format_version": 2, "min_confidence": 0.0}
        return stored

    @property
    def rank(self) -> str:
        """Sorts sessions by age."""
        return f"{int(self.created_at * 1e6):017d}-{self.session}"

    @property
    def labels(self) -> list[str]:
        """What a listing finds it by: nothing, a tag's name, or a name and value."""
        return ["", *self.tags, *(f"{name}:{value}" for name, value in self.tags.items())]


class Status(BaseModel):
    """What changes, as of the last checkpoint. The log may run ahead of `next` and `last`."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    next: int = 0
    last: str = ""
    """The last update, without its segments and notices."""
    segment_count: int = 0
    counts: dict[str, int] = {}
    sets: list[Set] = []
    """The latest."""
    lost: list[Span] = []
    origin: float | None = None
    """The time since the epoch at which the segments' clock read zero."""
    clock: float = 0.0
    """Its reading at the end of the last segment, or before that at the first frame."""
    claimed: int = 0
    """How many segments a client has said that it holds, where that was more than the store did."""
    ended: bool = False
    judged: int = 0
    """Segments before this one have their verdict."""
    memo: bytes = b""
    """State of whatever feeds the session from inside the server."""
    updated_at: float = 0.0
    checkpointed_at: float = 0.0
    deadline: float = 0.0

    def count(self, segment: Segment) -> None:
        """Take in the next final segment."""
        self.segment_count = segment.index + 1
        self.counts[segment.label] = self.counts.get(segment.label, 0) + 1
        if segment.set:
            if self.sets and self.sets[-1].index == segment.set.index:
                self.sets.pop()
            self.sets.append(segment.set)
            del self.sets[: -limits.LISTED_SETS]


class Found(NamedTuple):
    header: Header
    status: Status
    stored: Stored


def new_id() -> str:
    return secrets.token_hex(16)


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def utc(seconds: float) -> datetime:
    """Clients choose their clocks, so a time outside the calendar is moved to its edge."""
    return datetime.fromtimestamp(min(max(0.0, seconds), _LAST_SECOND), UTC)


def header_of(stored: Stored) -> Header:
    try:
        return Header.model_validate_json(stored.header)
    except ValidationError:
        raise StateError("its record is damaged") from None


def has_damaged_header(stored: Stored) -> bool:
    with suppress(StateError):
        header_of(stored)
        return False
    return True


def segments(stored: Stored) -> list[Segment]:
    return _readable(Segment, stored.segments)


def verdicts(stored: Stored) -> list[Classified]:
    return _readable(Classified, stored.verdicts)


def _readable(shape: type[_Shape], bodies: Iterable[bytes]) -> list[_Shape]:
    """One that is damaged is left out, and does not hide the rest."""
    found = []
    for body in bodies:
        with suppress(ValidationError):
            found.append(shape.model_validate_json(body))
    return found


def logged(entry: Entry, channels: int) -> binary.Block:
    """The frames of a log entry. Their size tells whether they carry times."""
    try:
        rows = entry.end - binary.SEQ.unpack_from(entry.frames)[0]
        timed = len(entry.frames) > binary.SEQ.size + rows * binary.row_bytes(channels, False)
        block = binary.decode(entry.frames, channels, timed)
        if block.end == entry.end:
            return block
    except (struct.error, ProtocolError):
        pass
    raise StateError(f"its frames before {entry.end} are damaged")


async def load(store: Store, session: str, wanted: Wanted) -> Found | None:
    stored = await store.read(session, wanted)
    return await parsed(store, stored) if stored else None


async def parsed(store: Store, stored: Stored) -> Found:
    header = header_of(stored)
    try:
        return Found(header, Status.model_validate_json(stored.status), stored)
    except ValidationError:
        rest = Wanted(log_from=0, segments_from=0, verdicts_from=0)
        whole = await store.read(header.session, rest)
        return Found(header, _status_from_the_rest(header, whole or stored), stored)


def _status_from_the_rest(header: Header, stored: Stored) -> Status:
    found = segments(stored)
    ends = [entry.end for entry in stored.log] + [segment.end for segment in found]
    status = Status(
        next=max(ends, default=0),
        judged=max((each.segment + 1 for each in verdicts(stored)), default=0),
        updated_at=header.created_at,
        deadline=header.created_at,
    )
    for segment in found:
        status.count(segment)
    return status


async def read(
    store: Store, session: str, owner: str, wanted: Wanted, tags: Mapping[str, str] | None = None
) -> Found:
    """A session of this owner, with these tags. Any other is refused as one that never was."""
    stored = await store.read(session, wanted) if is_id(session) else None
    if stored is None or stored.owner != owner:
        raise unknown()
    found = await parsed(store, stored)
    if tags and not tags.items() <= found.header.tags.items():
        raise unknown()
    return found


def unknown() -> Refusal:
    return Refusal(
        "unknown_session",
        "there is no such session: it expired, was deleted, was lost with the store, "
        "or belongs to another key",
    )
