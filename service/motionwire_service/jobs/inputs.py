"""A request's body, turned into recordings inside a job process."""

import pickle
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import Field, ValidationError

from motionwire.api import Model
from motionwire.errors import DataError, MotionwireError
from motionwire.formats.options import Upload
from motionwire.signals.recording import Recording
from motionwire_client.errors import LimitError, ProtocolError
from motionwire_client.protocol import binary, limits
from motionwire_client.protocol.messages import Request
from motionwire_client.protocol.parsing import explained
from motionwire_client.protocol.rest import Clip


class Uploads(NamedTuple):
    files: list[Upload]
    reading: dict[str, Any]
    """Keywords for `motionwire.read`. `labels` is the name of one of the files."""


class Parsed(NamedTuple):
    """A recording on its way to another job process. The server passes it on unopened."""

    pickled: bytes


Body = bytes | Uploads
"""JSON, or files."""


class Unusable(NamedTuple):
    name: str
    cause: str


class _Batch(Request):
    """`rest.ClipBatch`, with a bad clip let through so that it can fail alone."""

    clips: list[Annotated[Clip | Any, Field(union_mode="left_to_right")]] = Field(
        min_length=1, max_length=limits.CLIPS_PER_BATCH
    )


def clips(body: Body, model: "Model | None" = None) -> Iterator[Recording | Unusable]:
    """Files are read for the `model`, if there is one."""
    found = _uploaded(body, model) if isinstance(body, Uploads) else _listed(body)
    for number, clip in enumerate(found):
        if number == limits.CLIPS_PER_BATCH:
            raise LimitError(f"a batch may have at most {limits.CLIPS_PER_BATCH} clips")
        yield clip


def recording(body: Body | Parsed, model: "Model | None" = None) -> Recording:
    """The one recording of a request."""
    if isinstance(body, Parsed):
        parsed: Recording = pickle.loads(body.pickled)
        return parsed
    if not isinstance(body, Uploads):
        try:
            return _recording(Clip.model_validate_json(body), "recording")
        except ValidationError as error:
            raise explained(error.errors()) from None
    found = list(clips(body, model))
    for each in found:
        if isinstance(each, Unusable):
            raise DataError(each.cause)
    if len(found) != 1:
        raise DataError(f"the upload holds {len(found)} recordings: send one at a time")
    assert isinstance(found[0], Recording)
    return found[0]


def _uploaded(uploads: Uploads, model: "Model | None") -> Iterator[Recording | Unusable]:
    from motionwire.formats import reader

    files, reading = list(uploads.files), dict(uploads.reading)
    if labels := [file for file in files if file.name == reading.get("labels")]:
        reading["labels"] = labels[-1]
        files.remove(labels[-1])
    for found in reader.read_uploads(files, model=model, **reading):
        yield found if isinstance(found, Recording) else Unusable(*found)


def _listed(body: bytes) -> Iterator[Recording | Unusable]:
    try:
        batch = _Batch.model_validate_json(body)
    except ValidationError as error:
        raise explained(error.errors()) from None
    for number, clip in enumerate(batch.clips):
        name = f"clip {number}"
        try:
            yield _recording(Clip.model_validate(clip), name)
        except ValidationError as error:
            yield Unusable(name, f"{name}: {explained(error.errors())}")
        except (MotionwireError, ProtocolError) as error:
            yield Unusable(clip.name or name, f"{clip.name or name}: {error}")


def _recording(clip: Clip, name: str) -> Recording:
    block = binary.block_of(0, clip.frames, clip.times, len(clip.channels))
    return Recording(
        block.frames,
        tuple(clip.channels),
        clip.rate,
        block.times,
        name=clip.name or name,
        units=clip.units or {},
        layout=clip.layout,
    )
