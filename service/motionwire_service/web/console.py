"""The console's routes.

Its own files hold no data, so they need no key. `/console/api` is what the page needs beyond the
public routes, and changes with the page.
"""

import ssl
from collections.abc import Awaitable
from pathlib import Path
from typing import Annotated, Literal

import segno
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import Field, Json

from motionwire_client.errors import ProtocolError
from motionwire_client.protocol import limits, messages
from motionwire_service import access, certificate
from motionwire_service.console import figure, fitting, motion, tasks
from motionwire_service.errors import Refusal
from motionwire_service.jobs.inputs import Uploads
from motionwire_service.settings import ServerSettings
from motionwire_service.web import bodies
from motionwire_service.web.context import AnyCaller, Sender, TheWorker
from motionwire_service.web.jobs import CallersJobs

router = APIRouter(include_in_schema=False)

STATIC = Path(__file__).parents[1] / "console/static"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    # An upgraded server must not be driven by yesterday's page.
    "Cache-Control": "no-cache",
    "Referrer-Policy": "same-origin",
}
# Stated, since Windows takes them from its registry, which often calls scripts plain text.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
CERTIFICATE_TYPE = "application/x-x509-ca-cert"
_BY_FORM = bodies.ReadingQuery.model_construct()
"""The page gives its reading options as fields of the form."""


class ReadingFor(bodies.ReadingQuery):
    model: str | None = None


class Labelling(bodies.ReadingQuery):
    intervals: Json[list[motion.LabelledFrames]] | None = None


class FigureRequest(messages.Request):
    channels: messages.Channels
    layout: messages.Name | None = None


class CodeRequest(messages.Request):
    url: str = Field(max_length=700)


class Code(messages.Reply):
    rows: list[list[int]]
    """The squares of a QR code, with its margin: 1 is dark."""


class Reach(messages.Reply):
    """How a phone or a program can get to this server."""

    addresses: list[str]
    """Empty if the server listens on loopback alone, or if the page came over the network."""
    authority: str | None
    """That of the server's own certificate, if it has one, as PEM."""


def page_as(mode: Literal["console", "studio", "phone"]) -> Response:
    """The one page, which is told the views that its server has routes for."""
    text = (STATIC / "index.html").read_text(encoding="utf-8")
    return HTMLResponse(text.replace('data-mode="console"', f'data-mode="{mode}"'), 200, _HEADERS)


@router.get("/")
def page() -> Response:
    return page_as("console")


@router.get("/console/certificate.crt")
def authority(worker: TheWorker) -> Response:
    if not _self_signed(worker.settings):
        raise Refusal("not_found", "this server has no certificate of its own: see --https")
    return Response(certificate.authority(), media_type=CERTIFICATE_TYPE)


@router.get("/console/static/{name}")
async def asset(
    name: Literal["console.css", "console.js", "icon.svg", "motionwire.js"],
) -> Response:
    path = STATIC / name
    return FileResponse(path, headers=_HEADERS, media_type=_TYPES[path.suffix])


@router.post("/console/api/read")
async def read(request: Request, worker: TheWorker, jobs: CallersJobs) -> Response:
    body, options = await bodies.read(request, ReadingFor.model_construct())
    quick = bodies.is_small(body)
    if options.model is None:
        return await _json(jobs.run(tasks.read, None, body, quick=quick))
    model = await worker.catalog.any_model(options.model, jobs.caller)
    return await _json(jobs.run(tasks.read_for, model, body, quick=quick))


@router.post("/console/api/groups")
async def groups(request: Request, jobs: CallersJobs) -> list[list[int]]:
    """The positions of the files that must be sent together. The start of each is enough."""
    body, _options = await bodies.read(request, _BY_FORM)
    if not isinstance(body, Uploads):
        raise ProtocolError("send a form with the files")
    return await jobs.run(tasks.groups, None, body, quick=bodies.is_small(body))


@router.post("/console/api/labelled")
async def labelled(request: Request, jobs: CallersJobs) -> list[motion.LabelledFrames]:
    body, _options = await bodies.read(request, _BY_FORM)
    if not isinstance(body, Uploads) or len(body.files) < 2:
        raise ProtocolError("send a form with the recording and then its label file")
    return await jobs.run(tasks.labelled, None, body, quick=bodies.is_small(body))


@router.post("/console/api/labels")
async def label_file(request: Request, jobs: CallersJobs) -> Response:
    """The recording comes too, since a label file's times are on the recording's own clock."""
    body, options = await bodies.read(request, Labelling.model_construct())
    if not isinstance(body, Uploads) or options.intervals is None:
        raise ProtocolError("send a form with the recording and its intervals")
    quick = bodies.is_small(body)
    return await _json(jobs.run(tasks.label_file, None, body, options.intervals, quick=quick))


@router.get("/console/api/simulated")
async def simulated(
    sensor: Literal["imu", "skeleton"],
    seed: Annotated[int, Query(ge=0, le=limits.COUNT)],
    jobs: CallersJobs,
    sets: bool = False,
) -> Response:
    task = tasks.simulated_set if sets else tasks.simulated
    return await _json(jobs.run(task, None, sensor, seed, quick=True))


@router.get("/console/api/models/{name}")
async def overview(name: str, worker: TheWorker, jobs: CallersJobs) -> Response:
    model = await worker.catalog.any_model(name, jobs.caller)
    return await _json(jobs.run(tasks.overview, model, quick=True))


@router.post("/console/api/figure")
async def stick_figure(source: FigureRequest, _: AnyCaller) -> figure.Figure | None:
    return figure.of(source.channels, source.layout)


@router.post("/console/api/fits")
async def fits(candidates: fitting.Candidates, jobs: CallersJobs) -> fitting.Fits:
    return await jobs.run(fitting.rank, None, candidates, quick=True)


@router.get("/console/api/reach")
async def reach(request: Request, worker: TheWorker, _: Sender) -> Reach:
    settings = worker.settings
    # Only someone at this machine needs its addresses. Others already know one that works.
    wanted = access.is_loopback(request.url.hostname or "") and not access.is_loopback(
        settings.host
    )
    return Reach(
        addresses=certificate.addresses(settings.host) if wanted else [],
        authority=ssl.DER_cert_to_PEM_cert(certificate.authority())
        if _self_signed(settings)
        else None,
    )


@router.post("/console/api/qr")
def qr_code(link: CodeRequest, _: Sender) -> Code:
    """A POST, since the link may hold a token."""
    try:
        code = segno.make_qr(link.url)
    except ValueError as error:
        raise ProtocolError("the link does not fit in a QR code") from error
    return Code(rows=[list(row) for row in code.matrix_iter()])


def _self_signed(settings: ServerSettings) -> bool:
    return settings.https and not settings.tls_cert


async def _json(job: Awaitable[str]) -> Response:
    return Response(await job, media_type="application/json")
