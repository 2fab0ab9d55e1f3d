"""A phone running Sensor Logger pushes here. Each of its recordings becomes a session."""

from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse

from motionwire.formats.parsers import sensor_logger
from motionwire.signals.channels import Schema
from motionwire_client.protocol.messages import Start
from motionwire_service import errors
from motionwire_service.phones import push as phones_push
from motionwire_service.phones.holders import Target, deliver
from motionwire_service.web.context import AnyCaller, TheWorker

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
    caller: AnyCaller,
    standardised: Annotated[
        bool | None, Query(description="On an iPhone: whether Standardise Units & Frames is on.")
    ] = None,
) -> Response:
    """Sensor Logger's push URL. It answers with the session's id and its latest update."""
    try:
        body = await request.body()
        if len(body) <= INLINE_BYTES:
            heard = phones_push.parse(body)
        else:
            heard = await worker.jobs.run(phones_push.parse, None, body, quick=True)
        manifest = (await worker.catalog.stream_model(name)).manifest
        agent = request.headers.get("user-agent", "")
        schema = Schema(manifest.channels, manifest.units)
        raw_ios = sensor_logger.pushes_raw_ios(agent, standardised, schema)
        if heard is None or not heard.sensors:
            return _json({"model": name, "channels": manifest.channels})
        start = Start(
            model=name,
            channels=list(manifest.channels),
            rate=float(manifest.rate),
            units=dict(manifest.units) or None,
            timed=True,
            tags={"source": "sensor-logger", "device": heard.device},
        )
        key = orjson.dumps(["sensor-logger", name, heard.device, heard.recording]).decode()
        session = worker.keys.session_id(caller.owner, key)
        update = await deliver(Target(worker, session, caller.owner, start), heard, raw_ios)
        return _json({"session": session, **update})
    except errors.EXPECTED as cause:
        error = errors.describe(cause)
        return PlainTextResponse(error.message, 503 if error.retry else SHOWN_TO_THE_USER)


def _json(content: dict[str, Any]) -> Response:
    return Response(orjson.dumps(content), media_type="application/json")
