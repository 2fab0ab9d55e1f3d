"""The jobs. Each returns its answer ready to send, so that the event loop only passes it on."""

import pickle
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, NamedTuple

import orjson

from motionwire import cycles, segmenting
from motionwire.api import Model, is_stream
from motionwire.errors import DataError
from motionwire.signals.recording import Recording
from motionwire.signals.timing import model_frames
from motionwire.stream.results import sets_of
from motionwire_client.errors import LimitError
from motionwire_client.protocol.messages import Classified, Segment, Set
from motionwire_client.protocol.rest import ClipResult, ClipResults, Segmentation
from motionwire_service.jobs import inputs

if TYPE_CHECKING:
    from motionwire.clips.model import ClipModel
    from motionwire.stream.model import StreamModel


class Answer(NamedTuple):
    content: str | bytes
    media_type: str = "application/json"
    notices: Sequence[str] = ()
    """Those that the content has no place for."""


class SegmentRequest(NamedTuple):
    model_name: str
    format: str
    cycle_start: str | None
    cycle_steps: list[str]
    min_confidence: float | None = None


QUICK_WORK = 50_000
MAX_WORK = 20_000_000
"""Frames of the model, which a low rate makes many more than a recording has."""


def warm_up(model: Model) -> None:
    model.warm_up()


def export(model: "StreamModel") -> dict[str, bytes]:
    from motionwire.export import folder

    return folder.files(model)


def verdict(model: "ClipModel", index: int, clip: Recording) -> Classified:
    version = model.manifest.version
    try:
        return Classified(segment=index, version=version, **asdict(model.classify(clip)))
    except DataError as error:
        return Classified(segment=index, version=version, error=str(error))


def classify(model: "ClipModel", name: str, body: inputs.Body, explained: bool) -> Answer:
    results = [_result(model, clip, explained=explained) for clip in inputs.clips(body, model)]
    answer = ClipResults(model=name, version=model.manifest.version, results=results)
    return Answer(answer.model_dump_json())


def _result(
    model: "ClipModel", clip: Recording | inputs.Unusable, *, explained: bool
) -> ClipResult:
    if isinstance(clip, inputs.Unusable):
        return ClipResult(name=clip.name, error=clip.cause)
    try:
        explanation = model.explain(clip) if explained else None
        found = explanation.verdict if explanation and explanation.verdict else model.classify(clip)
    except DataError as error:
        return ClipResult(name=clip.name, error=str(error))
    return ClipResult(
        name=clip.name,
        explanation=asdict(explanation) if explanation else None,
        notes=list(clip.notes),
        **asdict(found),
    )


def segment(
    model: "StreamModel", wanted: SegmentRequest, body: inputs.Body | inputs.Parsed
) -> Answer:
    routine = _routine(model, wanted)
    recording = inputs.recording(body, model)
    _checked_work(model, recording)
    return _segmented(model, wanted, routine, recording)


def segment_if_short(
    model: "StreamModel", wanted: SegmentRequest, body: inputs.Body
) -> Answer | inputs.Parsed:
    """A small body can hold a long recording, which is handed on to the long jobs' process."""
    routine = _routine(model, wanted)
    recording = inputs.recording(body, model)
    if _checked_work(model, recording) > QUICK_WORK:
        return inputs.Parsed(pickle.dumps(recording))
    return _segmented(model, wanted, routine, recording)


def _routine(model: "StreamModel", wanted: SegmentRequest) -> cycles.Routine | None:
    if not wanted.cycle_start:
        return None
    return cycles.routine(model.manifest.classes, wanted.cycle_start, wanted.cycle_steps)


def _checked_work(model: "StreamModel", recording: Recording) -> float:
    work = model_frames(len(recording), recording.times, recording.rate, model.manifest.rate)
    if work > MAX_WORK:
        hours = MAX_WORK / model.manifest.rate / 3600
        raise LimitError(f"a recording for this model may last at most {hours:.0f} hours")
    return work


def _segmented(
    model: "StreamModel",
    wanted: SegmentRequest,
    routine: cycles.Routine | None,
    recording: Recording,
) -> Answer:
    label_format = None if routine or wanted.format == "json" else wanted.format
    found = segmenting.follow(model, [recording], wanted.min_confidence, label_format)
    shift = cycles.find([found], *routine) if routine else None
    if wanted.format == "json":
        answer = Segmentation(
            model=wanted.model_name,
            version=model.manifest.version,
            frames=len(recording),
            rate=recording.rate,
            segments=[Segment.of(each) for each in found.segments],
            counts=Counter(each.label for each in found.segments),
            sets=[Set.of(each) for each in sets_of(found.segments)],
            cycles=shift.to_dict() if shift else None,
            notes=list(recording.notes),
            notices=found.notices,
        )
        return Answer(answer.model_dump_json())
    if shift is None:
        return Answer(found.label_file, "text/plain", found.notices)
    if wanted.format == "csv":
        return Answer(shift.to_csv(), "text/csv", found.notices)
    from motionwire.reports.cycles import page
    from motionwire.reports.html import ModelName

    named = ModelName(wanted.model_name, model.manifest.version)
    return Answer(page(shift, named), "text/html", found.notices)


def explain(model: Model, name: str, form: str, top: int) -> Answer:
    if is_stream(model):
        from motionwire.reports import structure

        if form == "html":
            # A token may ask for it, and is given none of training's warnings.
            return Answer(structure.page(model, name, warnings=False), "text/html")
        found = {"actions": structure.describe(model)}
        return Answer(orjson.dumps(found, option=orjson.OPT_SERIALIZE_NUMPY))
    if form == "html":
        from motionwire.reports import patterns

        return Answer(patterns.page(model, model_name=name), "text/html")
    return Answer(orjson.dumps(model.explain(top=top)))
