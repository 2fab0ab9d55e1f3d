"""Every HTTP error has the body of the protocol's `error` message."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from motionwire_client.protocol.messages import Error, ErrorCode
from motionwire_client.protocol.parsing import explained
from motionwire_service import errors
from motionwire_service.errors import Refusal

STATUS: dict[ErrorCode, int] = {
    "bad_message": 422,
    "bad_data": 422,
    "wrong_kind": 422,
    "too_large": 413,
    "timeout": 408,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "unknown_model": 404,
    "unknown_session": 404,
    "gap": 409,
    "ended": 409,
    "mismatch": 409,
    "superseded": 409,
    "damaged_session": 409,
    "model_gone": 410,
    "cursor_expired": 410,
    "too_many_sessions": 429,
    "busy": 503,
    "draining": 503,
    "store_unavailable": 503,
    "internal": 500,
}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Error, "description": "Refused"},
    "503": {"model": Error, "description": "Retry after a pause"},
    "422": {"model": Error, "description": "The input cannot be used"},
}


def response(error: Error, status: int | None = None) -> Response:
    headers = {"Retry-After": "1"} if error.retry else {}
    if error.code == "unauthorized":
        headers["WWW-Authenticate"] = "Bearer"
    status = status or STATUS[error.code]
    return Response(error.model_dump_json(), status, headers, "application/json")


def install(app: FastAPI) -> None:
    for kind in (*errors.EXPECTED, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _handle)


async def _handle(request: Request, cause: Exception) -> Response:
    match cause:
        case RequestValidationError():
            cause = explained(cause.errors())
        case ClientDisconnect():
            cause = Refusal("bad_message", "the connection closed before the request was answered")
        case HTTPException(__cause__=Refusal() as refusal):
            cause = refusal  # FastAPI wraps what is raised while it reads a body
        case HTTPException():
            code: ErrorCode = "not_found" if cause.status_code == 404 else "bad_message"
            answer = response(Error(code=code, message=str(cause.detail)), cause.status_code)
            answer.headers.update(cause.headers or {})
            return answer
    return response(errors.describe(cause))
