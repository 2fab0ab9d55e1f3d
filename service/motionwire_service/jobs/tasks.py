"""The jobs. Each returns its answer ready to send, so that the event loop only passes it on."""

from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, NamedTuple, cast

import orjson

from motionwire.api import Model
from motionwire.errors import DataError
from motionwire.signals.recording import Interval, Recording
from motionwire_client.errors import LimitError
from motionwire_client.protocol.messages import Classified, Segment
from motionwire_client.protocol.rest import ClipResult, ClipResults, Segmentation
from motionwire_service.jobs import inputs
from motionwire_service.sessions import pushing

if TYPE_CHECKING:
    from motionwire.clips.model import ClipModel
    from motionwire.stream.model import StreamModel


class Answer(NamedTuple):
    content: str | bytes
    media_type: str = "application/json"


QUICK_WORK = 50_000
MAX_WORK = 20_000_000
"""Frames of the model, which a low rate makes many more than a recording has."""


def warm_up(model: Model) -> None:
    model.warm_up()


def verdict(model: "ClipModel", index: int, clip: Recording) -> Classified:
    version = model.manifest.version
    try:
        return Classified(segment=index, version=version, **asdict(model.classify(clip)))
    except DataError as error:
        return Classified(segment=index, version=version, error=str(error))


def classify(model: "ClipModel", name: str, body: inputs.Body, explained: bool) -> Answer:
    results = [_result(model, clip, explained) for clip in inputs.clips(body)]
    answer = ClipResults(model=name, version=model.manifest.version, results=results)
    return Answer(answer.model_dump_json())


def _result(model: "ClipModel", clip: Recording | inputs.Unusable, explained: bool) -> ClipResult:
    if isinstance(clip, inputs.Unusable):
        return ClipResult(name=clip.name, error=clip.cause)
    try:
        explanation = asdict(model.explain(clip)) if explained else None
        return ClipResult(name=clip.name, explanation=explanation, **asdict(model.classify(clip)))
    except DataError as error:
        return ClipResult(name=clip.name, error=str(error))


def segment(
    model: "StreamModel",
    name: str,
    body: inputs.Body,
    form: str,
    cycle_start: str | None,
    steps: list[str],
    quick: bool,
) -> Answer | None:
    """None if it was taken for a quick job, and is not."""
    from motionwire import cycles, segmenting

    routine = cycles.routine(model.manifest.classes, cycle_start, steps) if cycle_start else None
    recording = inputs.recording(body)
    cost = pushing.of(len(recording), recording.times, recording.rate, model.manifest.rate)
    if cost > MAX_WORK:
        hours = MAX_WORK / model.manifest.rate / 3600
        raise LimitError(f"a recording for this model may last at most {hours:.0f} hours")
    if quick and cost > QUICK_WORK:
        return None
    found = segmenting.follow(model, [recording])
    shift = cycles.find([found], *routine) if routine else None
    if form == "json":
        answer = Segmentation(
            model=name,
            version=model.manifest.version,
            frames=len(recording),
            rate=recording.rate,
            segments=[Segment(**each._asdict()) for each in found.segments],
            counts=Counter(each.label for each in found.segments),
            cycles=shift.to_dict() if shift else None,
        )
        return Answer(answer.model_dump_json())
    if shift is None:
        from motionwire.formats.labels import attaching

        intervals = [Interval(each.label, each.start, each.end) for each in found.segments]
        return Answer(attaching.render(recording, intervals, form), "text/plain")
    if form == "csv":
        return Answer(shift.to_csv(), "text/csv")
    from motionwire.reports.cycles import page

    return Answer(page(shift), "text/html")


def explain(model: Model, form: str, top: int) -> Answer:
    if model.manifest.kind == "stream":
        from motionwire.reports import structure

        streams = cast("StreamModel", model)
        if form == "html":
            return Answer(structure.page(streams), "text/html")
        found = {"actions": structure.describe(streams)}
        return Answer(orjson.dumps(found, option=orjson.OPT_SERIALIZE_NUMPY))
    clips = cast("ClipModel", model)
    if form == "html":
        from motionwire.reports import patterns

        return Answer(patterns.page(clips), "text/html")
    return Answer(orjson.dumps(clips.explain(top=top)))
