"""`motionwire serve`. Each option is also a MOTIONWIRE_* variable."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from motionwire_service.settings import ServerSettings


class Level(StrEnum):
    debug = "debug"
    info = "info"
    warning = "warning"
    error = "error"


def _option(name: str, metavar: str | None, text: str, **checks: Any) -> Any:
    variable = f"MOTIONWIRE_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", metavar=metavar, help=text, envvar=variable, **checks)


ApiKeys = Annotated[
    list[str] | None,
    _option("api-keys", "KEYS", "Keys that clients must give. Safer in the variable."),
]


def split(values: list[str] | None) -> tuple[str, ...]:
    return tuple(" ".join(values or ()).replace(",", " ").split())


def limit_threads() -> None:
    """Before NumPy is loaded.

    A session's arrays are small, and idle BLAS threads would spin on the other workers' cores.
    """
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")


def command(
    artifacts: Annotated[
        Path,
        typer.Argument(envvar="MOTIONWIRE_ARTIFACTS", help="A folder of models, or one model."),
    ] = Path("artifacts"),
    host: Annotated[
        str, _option("host", "HOST", "The address to listen on.")
    ] = ServerSettings.host,
    port: Annotated[
        int, _option("port", "PORT", "The port.", min=1, max=65535)
    ] = ServerSettings.port,
    store: Annotated[
        str, _option("store", "URL", "Where sessions live: redis://... or a SQLite file.")
    ] = ServerSettings.store,
    workers: Annotated[int, _option("workers", "N", "Processes.", min=1)] = ServerSettings.workers,
    api_keys: ApiKeys = None,
    owner_keys: Annotated[
        list[str] | None,
        _option("owner-keys", "NAME:KEY", "Keys by owner. An owner's keys share its sessions."),
    ] = None,
    shared_models: Annotated[
        list[str] | None,
        _option("shared-models", "NAMES", "Adapted models that every key and token may use."),
    ] = None,
    open: Annotated[
        bool, _option("open", None, "Serve beyond this machine with no keys.")
    ] = ServerSettings.open,
    allow_origin: Annotated[
        list[str] | None,
        _option(
            "allow-origin", "ORIGINS", "Other sites whose pages may call: https://app.example."
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        _option("allow-host", "NAMES", "Names that the server is called by, as behind a proxy."),
    ] = None,
    https: Annotated[
        bool, _option("https", None, "Serve HTTPS with a certificate of its own, as phones need.")
    ] = ServerSettings.https,
    tls_cert: Annotated[
        Path | None,
        _option("tls-cert", "FILE", "Serve HTTPS with this PEM certificate.", exists=True),
    ] = None,
    tls_key: Annotated[
        Path | None, _option("tls-key", "FILE", "Its key, if in another file.", exists=True)
    ] = None,
    max_sessions: Annotated[
        int, _option("max-sessions", "N", "Connected sessions a worker.", min=1)
    ] = ServerSettings.max_sessions,
    sessions_per_key: Annotated[
        int, _option("sessions-per-key", "N", "Connected sessions an owner, on all servers.", min=1)
    ] = ServerSettings.sessions_per_key,
    max_upload_mb: Annotated[
        int, _option("max-upload-mb", "MIB", "The largest body of a request.", min=1)
    ] = ServerSettings.max_upload_mb,
    model_memory_mb: Annotated[
        int, _option("model-memory-mb", "MIB", "For a worker's models. Idle ones make room.", min=1)
    ] = ServerSettings.model_memory_mb,
    job_memory_mb: Annotated[
        int, _option("job-memory-mb", "MIB", "The most memory that a job's process takes.", min=512)
    ] = ServerSettings.job_memory_mb,
    job_seconds: Annotated[
        float, _option("job-seconds", "SECONDS", "The longest that a request's job runs.", min=1)
    ] = ServerSettings.job_seconds,
    session_ttl: Annotated[
        float,
        _option("session-ttl", "SECONDS", "How long a session outlives its connection.", min=1),
    ] = ServerSettings.session_ttl,
    feed_retention: Annotated[
        float, _option("feed-retention", "SECONDS", "How long the feed keeps a segment.", min=1)
    ] = ServerSettings.feed_retention,
    log_level: Annotated[
        Level, _option("log-level", None, "With debug, each session.", case_sensitive=False)
    ] = Level.info,
) -> None:
    """Serve models over WebSocket and REST, with the console at /."""
    limit_threads()
    from motionwire_service.server import serve

    if tls_key and not tls_cert:
        raise typer.BadParameter("--tls-key needs --tls-cert")
    settings = ServerSettings(
        artifacts=artifacts,
        host=host,
        port=port,
        store=store,
        workers=workers,
        api_keys=split(api_keys),
        owner_keys=split(owner_keys),
        open=open,
        allow_origins=tuple(origin.lower().rstrip("/") for origin in split(allow_origin)),
        allow_hosts=tuple(name.lower() for name in split(allow_host)),
        https=https or tls_cert is not None,
        tls_cert=tls_cert,
        tls_key=tls_key,
        max_sessions=max_sessions,
        sessions_per_key=sessions_per_key,
        max_upload_mb=max_upload_mb,
        model_memory_mb=model_memory_mb,
        job_memory_mb=job_memory_mb,
        job_seconds=job_seconds,
        session_ttl=session_ttl,
        feed_retention=feed_retention,
        shared_models=split(shared_models),
        log_level=log_level.value,
    )
    serve(settings)
