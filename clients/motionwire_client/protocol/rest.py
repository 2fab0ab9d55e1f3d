"""The bodies of the HTTP routes. An error's body is `messages.Error`."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from motionwire_client.protocol import limits
from motionwire_client.protocol.messages import (
    Channels,
    Classified,
    Name,
    Rate,
    Reply,
    Request,
    Row,
    Segment,
    Set,
    Span,
    TagName,
    Times,
    Units,
    Update,
)


class Clip(Request):
    """A finished clip, or a whole recording."""

    channels: Channels
    rate: Rate
    frames: list[Row] = Field(fail_fast=True)
    times: Times | None = None
    units: Units | None = None
    layout: Name | None = None
    name: Name | None = None
    """What the result and any error call it."""


class ClipBatch(Request):
    clips: list[Clip] = Field(min_length=1, max_length=limits.CLIPS_PER_BATCH)


class ClipResult(Reply):
    name: str
    label: str | None = None
    """Null where `reason` says why it has no label, or `error` why this clip failed."""
    confidence: float = 0.0
    scores: dict[str, float] = {}
    reason: str | None = None
    """Why it has no label: the motion is unknown, or a sensor is broken."""
    error: str | None = None
    explanation: dict[str, Any] | None = None
    """With `?explain=true`: the patterns of each class, and where it shows those of its label."""
    notes: list[str] = []
    """What the reader of an uploaded file left out or assumed."""


class ClipResults(Reply):
    model: str
    version: str
    results: list[ClipResult]
    """One for each clip, in order."""


class Segmentation(Reply):
    model: str
    version: str
    frames: int
    rate: float
    segments: list[Segment]
    counts: dict[str, int]
    sets: list[Set] = []
    """From a model that counts."""
    cycles: dict[str, Any] | None = None
    """With `?cycle_start=LABEL`: each cycle's duration, steps and flags, and their summary."""
    notes: list[str] = []
    """What the reader of an uploaded file left out or assumed."""
    notices: list[str] = []
    """What a live session would have warned of, such as a sensor that looks broken."""


class ModelInfo(Reply):
    name: str
    kind: str
    version: str
    channels: list[str]
    """Empty for the built-in model, which takes any at any rate."""
    rate: float
    classes: list[str]
    units: dict[str, str]
    layout: str | None
    settings: dict[str, Any]
    validation: dict[str, Any] | None
    """`split`, `scores` and `shares_subjects`."""
    warnings: list[str]


class Models(Reply):
    models: list[ModelInfo]
    problems: dict[str, str]
    """Why a folder's newest artifact is not being served, by name."""


class SessionInfo(Reply):
    session: str
    model: str
    version: str
    channels: list[str]
    rate: float
    units: dict[str, str] | None
    layout: str | None
    classify: str | None
    tags: dict[str, str]
    created_at: datetime
    updated_at: datetime
    """When it last stored frames, to within some seconds."""
    expires_at: datetime
    ended: bool
    next: int
    label: str | None
    """The live label at frame `next - 1`."""
    segment_count: int
    counts: dict[str, int]
    lost: list[Span]


class SessionDetail(SessionInfo):
    segments: list[Segment]
    verdicts: list[Classified]
    sets: list[Set] = []
    """From a model that counts."""


class Sessions(Reply):
    sessions: list[SessionInfo]
    """The newest first."""
    cursor: str | None
    """Pass as `after` for the next page. Null on the last."""


class FeedSegment(Segment):
    """A segment in the durable feed, unique by `session` and `index`."""

    session: str
    model: str
    version: str
    tags: dict[str, str]
    started_at: datetime
    ended_at: datetime


class Feed(Reply):
    segments: list[FeedSegment]
    cursor: str
    """Pass as `after` next time, also after an empty page."""


TokenScope = Literal["stream", "watch"]


class TokenRequest(Request):
    expires_in: int = Field(default=600, ge=1, le=limits.TOKEN_SECONDS)
    """Seconds."""
    scope: TokenScope = "stream"
    """To stream, upload and watch, or only to watch."""
    tags: dict[TagName, Annotated[str, Field(max_length=limits.NAME_LENGTH)]] = Field(
        default={}, max_length=limits.TAGS, json_schema_extra={"additionalProperties": False}
    )
    """The sessions that it opens get these tags, and it reaches no session without them."""
    models: list[Name] = Field(default=[], max_length=limits.TOKEN_MODELS)
    """The personal models that it may see and use, of those that its key may."""


class Token(Reply):
    token: str
    expires_at: datetime


class Owner(Reply):
    name: str


class Health(Reply):
    status: Literal["ok"] = "ok"


class WatchedFrames(Reply):
    """Frames that a watched session stored."""

    seq: int
    frames: list[list[float | None]]
    times: list[float] | None


WATCH_EVENTS: dict[str, type[Reply]] = {
    "session": SessionInfo,
    "frames": WatchedFrames,
    "update": Update,
    "segment": Segment,
    "classified": Classified,
    "end": SessionInfo,
}
"""The data of each server-sent event of `GET /v1/sessions/{id}/events`, by the event's name."""
