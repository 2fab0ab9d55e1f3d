"""`/console/api`: what the page needs beyond the public routes. It changes with the page."""

from collections.abc import Awaitable
from typing import Annotated, Literal

import segno
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, Json

from motionwire_client.errors import ProtocolError
from motionwire_client.protocol import limits, messages
from motionwire_service import access, certificate
from motionwire_service.console import figure, motion, tasks
from motionwire_service.jobs.inputs import Uploads
from motionwire_service.web import bodies
from motionwire_service.web.context import AnyCaller, TheService

router = APIRouter(prefix="/console/api", include_in_schema=False)


_BY_FORM = bodies.Reading.model_construct()
"""The page gives its reading options as fields of the form."""


class Labelling(bodies.Reading):
    intervals: Json[list[motion.Labelled]] | None = None


class Source(messages.Request):
    channels: messages.Channels
    layout: messages.Name | None = None


class Link(messages.Request):
    url: str = Field(max_length=700)


class Code(messages.Reply):
    rows: list[list[int]]
    """The squares of a QR code, with its margin: 1 is dark."""


class Reach(messages.Reply):
    """How a phone can get to this server."""

    addresses: list[str]
    """Empty if the server listens on loopback alone, or if the page came over the network."""
    own_certificate: bool


@router.post("/read")
async def read(request: Request, service: TheService, _: AnyCaller) -> Response:
    body, _options = await bodies.read(request, _BY_FORM)
    return await _json(service.jobs.run(tasks.read, None, body, quick=bodies.is_small(body)))


@router.post("/labelled")
async def labelled(request: Request, service: TheService, _: AnyCaller) -> list[motion.Labelled]:
    body, _options = await bodies.read(request, _BY_FORM)
    if not isinstance(body, Uploads) or len(body.files) != 2:
        raise ProtocolError("send a form with the recording and then its label file")
    return await service.jobs.run(tasks.labelled, None, body, quick=bodies.is_small(body))


@router.post("/labels")
async def label_file(request: Request, service: TheService, _: AnyCaller) -> Response:
    """The recording comes too, since a label file's times are on the recording's own clock."""
    body, options = await bodies.read(request, Labelling.model_construct())
    if not isinstance(body, Uploads) or options.intervals is None:
        raise ProtocolError("send a form with the recording and its intervals")
    quick = bodies.is_small(body)
    return await _json(
        service.jobs.run(tasks.label_file, None, body, options.intervals, quick=quick)
    )


@router.get("/simulated")
async def simulated(
    sensor: Literal["imu", "skeleton"],
    seed: Annotated[int, Query(ge=0, le=limits.COUNT)],
    service: TheService,
    _: AnyCaller,
) -> Response:
    return await _json(service.jobs.run(tasks.simulated, None, sensor, seed, quick=True))


@router.get("/models/{name}")
async def overview(name: str, service: TheService, _: AnyCaller) -> Response:
    model = await service.catalog.any_model(name)
    return await _json(service.jobs.run(tasks.overview, model, quick=True))


@router.post("/figure")
async def stick_figure(source: Source, _: AnyCaller) -> figure.Figure | None:
    return figure.of(source.channels, source.layout)


@router.get("/reach")
async def reach(request: Request, service: TheService, _: AnyCaller) -> Reach:
    settings = service.settings
    # Only someone at this machine needs its addresses. Others already know one that works.
    wanted = access.is_loopback(request.url.hostname or "") and not access.is_loopback(
        settings.host
    )
    return Reach(
        addresses=certificate.addresses(settings.host) if wanted else [],
        own_certificate=settings.https and not settings.tls_cert,
    )


@router.post("/qr")
def qr_code(link: Link, _: AnyCaller) -> Code:
    """A POST, since the link may hold a token."""
    try:
        code = segno.make_qr(link.url)
    except ValueError as error:
        raise ProtocolError("the link does not fit in a QR code") from error
    return Code(rows=[list(row) for row in code.matrix_iter()])


async def _json(job: Awaitable[str]) -> Response:
    return Response(await job, media_type="application/json")
