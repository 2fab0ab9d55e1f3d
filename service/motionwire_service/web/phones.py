"""A phone running Sensor Logger pushes here. Each of its recordings becomes a session."""

from typing import Annotated

import orjson
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse

from motionwire.api import is_built_in
from motionwire.formats.parsers import sensor_logger
from motionwire.signals.channels import Schema
from motionwire_service import errors
from motionwire_service.phones.push import Signal, parse
from motionwire_service.web.context import Sender, TheWorker

router = APIRouter(prefix="/v1/models", tags=["phones"])

SHOWN_TO_THE_USER = 499
"""The app shows the text of this status, once a recording."""
INLINE_BYTES = 64 * 2**10


@router.post(
    "/{name}/sensor-logger",
    responses={SHOWN_TO_THE_USER: {"description": "Text for the app to show"}},
    openapi_extra={
        "requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}}
    },
)
async def push(
    name: str,
    request: Request,
    worker: TheWorker,
    caller: Sender,
    standardised: Annotated[
        bool | None, Query(description="On an iPhone: whether Standardise Units & Frames is on.")
    ] = None,
    min_confidence: Annotated[
        float | None, Query(ge=0, le=1, description="Drop segments that are less sure than this.")
    ] = None,
) -> Response:
    """Sensor Logger's push URL. It answers with the session's id and its latest update."""
    try:
        body = await request.body()
        if len(body) <= INLINE_BYTES:
            heard = parse(body)
        else:
            heard = await worker.jobs.run(parse, None, body, quick=True)
        model = await worker.catalog.stream_model(name, caller)
        manifest = model.manifest
        agent = request.headers.get("user-agent", "")
        schema = Schema(manifest.channels, manifest.units)
        # Signs do not matter to a count.
        raw_ios = not is_built_in(model) and sensor_logger.pushes_raw_ios(
            agent, standardised, schema
        )
        if heard is None or not heard.sensors:
            return _json(orjson.dumps({"model": name, "channels": manifest.channels}))
        wanted = heard.for_counting() if is_built_in(model) else Signal(schema, manifest.rate)
        return _json(
            await worker.phones.deliver(
                heard, name, wanted, caller, raw_ios=raw_ios, min_confidence=min_confidence
            )
        )
    except errors.EXPECTED as cause:
        error = errors.describe(cause)
        return PlainTextResponse(error.message, 503 if error.retry else SHOWN_TO_THE_USER)


def _json(content: bytes) -> Response:
    return Response(content, media_type="application/json")
