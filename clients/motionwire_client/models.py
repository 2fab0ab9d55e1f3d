"""Ask a server which models it has."""

from http.client import HTTPException
from urllib import error, parse, request

from motionwire_client.aio import socket_url
from motionwire_client.errors import ConnectionFailed
from motionwire_client.protocol.messages import Error
from motionwire_client.protocol.rest import ModelInfo, Models

TIMEOUT_S = 10.0


def served(url: str, token: str | None = None) -> list[ModelInfo]:
    """`url` is any address that `connect` takes."""
    address = "http" + socket_url(url).removeprefix("ws").removesuffix("stream") + "models"
    local = parse.urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1")
    asking = request.Request(address)
    if token:
        asking.add_unredirected_header("Authorization", f"Bearer {token}")
    opener = request.build_opener(request.ProxyHandler({} if local else None))
    try:
        try:
            with opener.open(asking, timeout=TIMEOUT_S) as answer:
                return Models.model_validate_json(answer.read()).models
        except error.HTTPError as refusal:
            raise ConnectionFailed(Error.model_validate_json(refusal.read()).message) from None
    except (ValueError, HTTPException):
        raise ConnectionFailed(f"{url} does not answer as a Motionwire server") from None
    except OSError as failure:
        cause = getattr(failure, "reason", failure)
        raise ConnectionFailed(
            f"cannot reach {url} ({cause}): is motionwire serve running?"
        ) from None
