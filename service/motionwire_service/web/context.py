"""What every route can ask for: the worker, and who is calling."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from motionwire_service.access import Caller
from motionwire_service.errors import Refusal
from motionwire_service.sessions import records
from motionwire_service.stores.base import Wanted
from motionwire_service.worker import Worker

_BEARER = HTTPBearer(auto_error=False, description="An API key or a token, if the server has keys.")


async def _worker(request: Request) -> Worker:
    worker: Worker = request.state.worker
    return worker


TheWorker = Annotated[Worker, Depends(_worker)]


async def _caller(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> Caller:
    keys = (await _worker(request)).keys
    if bearer:
        return keys.caller(bearer.credentials)
    # An EventSource cannot set headers. URLs end up in proxies' logs, so a key is not taken there.
    caller = keys.caller(request.query_params.get("token"))
    if keys.required and caller.has_key:
        raise Refusal("unauthorized", "a URL may carry a token, but an API key goes in the header")
    return caller


AnyCaller = Annotated[Caller, Depends(_caller)]
"""The holder of a key or a token."""


async def _sender(caller: AnyCaller) -> Caller:
    caller.check_may_send()
    return caller


Sender = Annotated[Caller, Depends(_sender)]
"""The holder of a key, or of a token that may do more than watch."""


async def _key_holder(caller: AnyCaller) -> Caller:
    if not caller.has_key:
        raise Refusal("forbidden", "this needs an API key: a token is not enough")
    return caller


KeyHolder = Annotated[Caller, Depends(_key_holder)]


async def check_reach(worker: Worker, caller: Caller, session: str) -> None:
    """To a token with fixed tags, a session that lacks them does not exist."""
    if caller.tags:
        await records.read(worker.store, session, caller.owner, Wanted(), caller.tags)
