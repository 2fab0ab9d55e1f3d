"""`/v1/models`: list them, and run one on finished recordings."""

import io
import json
import zipfile
from pathlib import PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from motionwire.formats.options import parse_names
from motionwire_client.errors import ProtocolError
from motionwire_client.protocol import rest
from motionwire_service import model_folder
from motionwire_service.jobs import inputs, tasks
from motionwire_service.web import bodies
from motionwire_service.web.context import AnyCaller, KeyHolder, TheWorker
from motionwire_service.web.jobs import CallersJobs

router = APIRouter(prefix="/v1/models", tags=["models"])

# Reports hold users' labels. They are escaped, and could not run or load anything even if not.
_PAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
NOTICES_HEADER = "Motionwire-Notices"
_NOTICES, _NOTICE_LENGTH = 5, 300  # proxies refuse headers of over 4 KB
_TEXT: dict[str, Any] = {"text/html": {}, "text/csv": {}, "text/plain": {}}
_EXPORT_TYPES = {
    ".mjs": "text/javascript",
    ".mts": "text/plain",
    ".wasm": "application/wasm",
    ".bin": "application/octet-stream",
}
ExportFile = Literal["index.mjs", "index.d.mts", "engine.wasm", "model.bin"]


class ClassifyOptions(bodies.ReadingQuery):
    explain: bool = False
    """Add the patterns of each class, and where each clip shows those of its label."""


class SegmentOptions(bodies.ReadingQuery):
    min_confidence: float | None = Field(None, ge=0, le=1)
    """Drop segments that are less sure than this."""
    cycle_start: str | None = None
    """The action that begins each cycle."""
    cycle_steps: str | None = None
    """The steps of a good cycle, by default the most common ones: pick,place,screw."""
    format: Literal["json", "csv", "html", "audacity", "elan", "eaf", "label_studio"] = "json"
    """A label file, or with `cycle_start` the cycles as csv or html."""


@router.get("", response_model=rest.Models)
async def list_models(worker: TheWorker, caller: AnyCaller) -> Response:
    # From JSON that is ready, since thousands of models would hold up the live sessions.
    catalog = worker.catalog
    models = b",".join(
        summary.info if caller.has_key else summary.info_for_tokens
        for _, summary in sorted(catalog.summaries_for(caller).items())
    )
    problems = json.dumps(catalog.problems_for(caller)).encode()
    content = b'{"models":[%b],"problems":%b}' % (models, problems)
    return Response(content, media_type="application/json")


@router.get("/{name}")
async def get_model(name: str, worker: TheWorker, caller: AnyCaller) -> rest.ModelInfo:
    info = model_folder.info(name, (await worker.catalog.any_model(name, caller)).manifest)
    return info if caller.has_key else model_folder.for_tokens(info)


@router.post(
    "/{name}/classify",
    response_model=rest.ClipResults,
    openapi_extra=bodies.documented(rest.ClipBatch),
)
async def classify(
    name: str,
    options: Annotated[ClassifyOptions, Query()],
    request: Request,
    worker: TheWorker,
    jobs: CallersJobs,
) -> Response:
    """Label finished clips. One that cannot be used gets an error, and the rest their labels."""
    model = await worker.catalog.clip_model(name, jobs.caller)
    body, options = await bodies.read(request, options)
    job = jobs.run(tasks.classify, model, name, body, options.explain, quick=bodies.is_small(body))
    return _response(await job)


@router.post(
    "/{name}/segment",
    response_model=rest.Segmentation,
    responses={200: {"content": _TEXT}},
    openapi_extra=bodies.documented(rest.Clip),
)
async def segment(
    name: str,
    options: Annotated[SegmentOptions, Query()],
    request: Request,
    worker: TheWorker,
    jobs: CallersJobs,
) -> Response:
    """Find the actions in a whole recording, as a live session would, and its cycle times."""
    model = await worker.catalog.stream_model(name, jobs.caller)
    body, options = await bodies.read(request, options)
    if options.cycle_start and options.format not in ("json", "csv", "html"):
        raise ProtocolError("cycles come as json, csv or html")
    if not options.cycle_start and (options.cycle_steps or options.format == "html"):
        raise ProtocolError("cycle_steps and the format html need a cycle_start")
    wanted = tasks.SegmentRequest(
        model_name=name,
        format=options.format,
        cycle_start=options.cycle_start,
        cycle_steps=parse_names(options.cycle_steps or ""),
        min_confidence=options.min_confidence,
    )
    if not bodies.is_small(body) or options.format == "html":
        return _response(await jobs.run(tasks.segment, model, wanted, body, quick=False))
    answer = await jobs.run(tasks.segment_if_short, model, wanted, body, quick=True)
    if isinstance(answer, inputs.Parsed):
        answer = await jobs.run(tasks.segment, model, wanted, answer, quick=False)
    return _response(answer)


@router.get("/{name}/explain", response_model=dict[str, Any], responses={200: {"content": _TEXT}})
async def explain(
    name: str,
    worker: TheWorker,
    jobs: CallersJobs,
    format: Literal["json", "html"] = "json",
    top: Annotated[int, Query(ge=1, le=100, description="Patterns for each class.")] = 5,
) -> Response:
    """A clip model's most telling patterns, or a stream model's stages and durations."""
    model = await worker.catalog.any_model(name, jobs.caller)
    quick = format == "json"
    return _response(await jobs.run(tasks.explain, model, name, format, top, quick=quick))


@router.get(
    "/{name}/export", response_class=Response, responses={200: {"content": {"application/zip": {}}}}
)
async def export(name: str, worker: TheWorker, caller: KeyHolder, jobs: CallersJobs) -> Response:
    """A stream model for JavaScript, as `motionwire export` writes it, in a zip."""
    files = await jobs.export(await worker.catalog.stream_model(name, caller))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file, content in files.items():
            archive.writestr(file, content)
    return Response(packed.getvalue(), media_type="application/zip")


@router.get(
    "/{name}/export/{file}",
    response_class=Response,
    responses={200: {"content": {kind: {} for kind in _EXPORT_TYPES.values()}}},
)
async def export_file(
    name: str, file: ExportFile, worker: TheWorker, caller: KeyHolder, jobs: CallersJobs
) -> Response:
    """One file of that export."""
    files = await jobs.export(await worker.catalog.stream_model(name, caller))
    return Response(files[file], media_type=_EXPORT_TYPES[PurePath(file).suffix])


def _response(answer: tasks.Answer) -> Response:
    headers = {"Content-Security-Policy": _PAGE_POLICY}
    if answer.notices:
        # As ASCII JSON, since a notice holds the names of the caller's channels.
        headers[NOTICES_HEADER] = json.dumps(
            [notice[:_NOTICE_LENGTH] for notice in answer.notices[:_NOTICES]]
        )
    return Response(answer.content, 200, headers, answer.media_type)
