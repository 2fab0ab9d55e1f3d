"""The console's own files. They hold no data, so they need no key."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from motionwire_service import certificate
from motionwire_service.errors import Refusal
from motionwire_service.web.context import TheService

router = APIRouter(include_in_schema=False)

STATIC = Path(__file__).with_name("static")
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


@router.get("/")
async def page() -> Response:
    return FileResponse(STATIC / "index.html", headers=_HEADERS, media_type="text/html")


@router.get("/console/certificate.crt")
def authority(service: TheService) -> Response:
    if not service.settings.https or service.settings.tls_cert:
        raise Refusal("not_found", "this server has no certificate of its own: see --https")
    return Response(certificate.authority(), media_type="application/x-x509-ca-cert")


@router.get("/console/static/{name}")
async def asset(
    name: Literal["console.css", "console.js", "icon.svg", "motionwire.js"],
) -> Response:
    path = STATIC / name
    return FileResponse(path, headers=_HEADERS, media_type=_TYPES[path.suffix])
