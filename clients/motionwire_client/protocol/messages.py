"""The JSON messages of `/v1/stream`.

Frames count from 0 in the client's own numbering, and ends are exclusive.
"""

from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, Strict, TypeAdapter

from motionwire_client.protocol import limits

Count = Annotated[int, Strict(), Field(ge=0, le=limits.COUNT)]
Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_LENGTH)]
Rate = Annotated[float, Strict(), Field(ge=limits.MIN_RATE, le=limits.MAX_RATE)]
Probability = Annotated[float, Strict(), Field(ge=0, le=1)]
Channels = Annotated[list[Name], Field(min_length=1, max_length=limits.CHANNELS, fail_fast=True)]
Units = Annotated[dict[Name, Name], Field(max_length=limits.CHANNELS)]
Row = Annotated[list[Annotated[float, Strict()] | None], Field(fail_fast=True)]
Times = Annotated[list[Annotated[float, Strict()]], Field(fail_fast=True)]
TagName = Annotated[Name, Field(pattern="^[^:=]+$")]
TagValue = Annotated[str, Field(max_length=limits.NAME_LENGTH, coerce_numbers_to_str=True)]
Tags = Annotated[dict[TagName, TagValue], Field(max_length=limits.TAGS)]

ErrorCode = Literal[
    "bad_message",
    "bad_data",
    "too_large",
    "gap",
    "ended",
    "timeout",
    "unauthorized",
    "forbidden",
    "not_found",
    "unknown_model",
    "wrong_kind",
    "unknown_session",
    "mismatch",
    "model_gone",
    "damaged_session",
    "superseded",
    "cursor_expired",
    "busy",
    "too_many_sessions",
    "draining",
    "store_unavailable",
    "internal",
]


class Request(BaseModel):
    """What a client sends. A misspelt field is refused, where ignoring it would mislead."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Reply(BaseModel):
    """What a server sends. Clients ignore the fields that a later server adds."""

    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )

    @classmethod
    def of(cls, result: object) -> Self:
        """From the library's result of the same name."""
        return cls.model_validate(result, from_attributes=True)


class Set(Reply):
    """Repetitions of one exercise, with no long rest between them."""

    model_config = ConfigDict(allow_inf_nan=False)

    index: Count
    label: str
    count: Count
    start: Count
    end: Count
    start_time: float
    end_time: float
    rest: float | None = None
    """Seconds since the set before ended. Null for the first."""
    confidence: float
    """In its label."""


class Repetition(Reply):
    """How one repetition was done."""

    model_config = ConfigDict(allow_inf_nan=False)

    duration: float
    """Seconds."""
    out: float
    """Seconds from its start to the farthest point."""
    back: float
    range: float
    """How far it went, where the mean of its set's first three is 1."""


class Segment(Reply):
    """One finished action. It is sent once and never changes."""

    model_config = ConfigDict(allow_inf_nan=False)

    index: Count
    label: str
    start: Count
    end: Count
    start_time: float
    """Seconds on the client's clock, or from the first frame where it sends no times."""
    end_time: float
    confidence: float
    primitive: int
    """The majority of the segment's Z path: the style in which the action was done."""
    repetition: Repetition | None = None
    """From a model that counts."""
    set: Set | None = None
    """That of a repetition, up to and with it."""


class Start(Request):
    """Open a session, or with `session` resume one."""

    type: Literal["start"] = "start"
    model: Name
    channels: Channels
    rate: Rate
    """Frames a second."""
    token: str | None = Field(default=None, max_length=limits.TOKEN_LENGTH, repr=False)
    """An API key or a short-lived token."""
    classify: Name | None = None
    """A clip model that gives its verdict on each final segment."""
    units: Units | None = None
    """By channel, or by a stem such as "acc"."""
    layout: Name | None = None
    """The vendor's skeleton."""
    min_confidence: Probability | None = None
    """Segments that are less sure than this are dropped. Higher is fewer false, and more missed."""
    timed: bool = False
    """Whether each row of a binary message begins with a float64 time."""
    tags: Tags = {}
    started_at: AwareDatetime | None = None
    """When frame 0 was captured. It dates the segments in the durable feed."""
    client: str | None = Field(default=None, pattern="^[0-9a-z]{1,32}$")
    """Random, and the same on all of one client's connections: it is never `superseded` by them."""
    session: Name | None = None
    seen: Count = 0
    """How many segments the client holds."""
    seen_end: Count | None = None
    """The end of the last of them."""
    seen_verdicts: Count = 0
    """The index of the first segment whose verdict the client lacks."""
    skip_to: Count | None = None
    """The first frame that the client can still send."""
    recent: list[Segment] = Field(default=[], max_length=limits.RECENT_SEGMENTS, fail_fast=True)
    """The last segments that the client holds, to refill a store that lost them."""
    signatures: list[Name] = Field(default=[], max_length=limits.RECENT_SEGMENTS, fail_fast=True)
    """The last that the client was given. Only a segment whose signature is here is taken back."""
    ticket: Name | None = None
    """From the last `ready`. It opens the session again in a store that lost all of it."""


class Frames(Request):
    type: Literal["frames"] = "frames"
    seq: Count
    """The number of the first frame."""
    frames: list[Row] = Field(fail_fast=True)
    """A row a frame, in the order of `channels`. Null is a missing value."""
    times: Times | None = None
    """Seconds, one for each frame."""


class End(Request):
    """Settle what is open."""

    type: Literal["end"] = "end"
    next: Count | None = None
    """How many frames the client has sent. If the server holds another number, it is a gap."""


class Limits(Reply):
    message_bytes: int = limits.MESSAGE_BYTES
    frames_per_message: int = limits.FRAMES_PER_MESSAGE


class Span(Reply):
    """Frames from `start` up to `end`."""

    start: int
    end: int


class Ready(Reply):
    type: Literal["ready"] = "ready"
    session: str
    next: int
    """Send from this frame."""
    segments: list[Segment]
    """Those after `seen`."""
    signatures: list[str] = []
    """One for each of `segments`, to give back on a resume."""
    ticket: str | None = None
    """To give back on a resume."""
    model: str
    version: str
    actions: list[str]
    counts: dict[str, int]
    """Final segments so far, by action."""
    ended: bool
    """If so, only `end` is left to send, and it repeats the summary."""
    lost: Span | None
    """Frames whose motion is lost: `skip_to` passed over them, or the stored state is damaged."""
    limits: Limits
    expires_in: float
    """Seconds for which the session, once it has a frame, outlives its connection."""


class Update(Reply):
    """The state at frame `ack - 1`, judged from no later frame."""

    type: Literal["update"] = "update"
    ack: int
    """Frames before this one are processed and stored."""
    label: str | None
    """Null for background and for unknown motion."""
    confidence: float
    posterior: dict[str, float]
    """By action. What is missing from 1 is background."""
    primitive: int
    stage: int
    elapsed: float
    """Seconds since the action began."""
    progress: float
    """From 0 to 1 through the action."""
    boundary: float
    """The probability that an action has just begun."""
    segments: list[Segment]
    """Those that became final with these frames."""
    counts: dict[str, int]
    """Final segments so far, by action."""
    notices: list[str]
    signatures: list[str] = []
    """One for each segment that the server sent with this update, to give back on a resume."""
    set: Set | None = None
    """The one that is under way, from a model that counts. Null at rest."""


class Classified(Reply):
    """The clip model's verdict on a final segment."""

    type: Literal["classified"] = "classified"
    segment: int
    """The segment's index."""
    label: str | None = None
    """Null where `reason` says why it has no label, or `error` why there is no verdict."""
    confidence: float = 0.0
    scores: dict[str, float] = {}
    reason: str | None = None
    """Why it has no label: the motion is unknown, or a sensor is broken."""
    version: str | None = None
    """That of the clip model."""
    error: str | None = None


class Summary(Reply):
    type: Literal["summary"] = "summary"
    session: str
    segments: list[Segment]
    """Those not yet sent."""
    frames: int
    segment_count: int
    counts: dict[str, int]
    lost: list[Span]
    """Every range of frames that was skipped."""
    notices: list[str] = []
    """Those that the last frames raised, which no update carried."""
    sets: list[Set] = []
    """From a model that counts."""


class Error(Reply):
    """A refusal. It is also the body of every HTTP error."""

    type: Literal["error"] = "error"
    code: ErrorCode
    message: str
    fatal: bool = True
    """If false, one message was refused and the session goes on. If true, the connection closes."""
    retry: bool = False
    """Whether to connect again after a pause, resuming the session if there is one."""
    next: int | None = None
    """The frame to send next, when the session goes on."""
    segments: list[Segment] = []
    """With `model_gone`, those after `seen`."""
    cursor: str | None = None
    """With `cursor_expired`, one that goes on with what the feed still has."""


ClientMessage = Annotated[Start | Frames | End, Field(discriminator="type")]
ServerMessage = Annotated[
    Ready | Update | Classified | Summary | Error, Field(discriminator="type")
]

CLIENT_MESSAGE: TypeAdapter[ClientMessage] = TypeAdapter(ClientMessage)
SERVER_MESSAGE: TypeAdapter[ServerMessage] = TypeAdapter(ServerMessage)
