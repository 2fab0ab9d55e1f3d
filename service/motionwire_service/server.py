"""Run the application under uvicorn, in one worker or several."""

import asyncio
import gc
import os
import signal
import socket
import ssl
import sys
import tempfile
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

import uvicorn
from pydantic import TypeAdapter
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE

from motionwire.errors import MotionwireError
from motionwire_client.protocol import limits
from motionwire_service import access, logs, supervisor
from motionwire_service.logs import log
from motionwire_service.settings import ServerSettings
from motionwire_service.web import sockets
from motionwire_service.web.app import create_app
from motionwire_service.worker import Worker, running

# A client that has vanished loses its place after both of these.
PING_EVERY_S = 10.0
PING_TIMEOUT_S = 10.0
DRAIN_S = 3.0
STOP_S = 5.0
EXIT_S = 1.5
_HANDED_DOWN = "MOTIONWIRE_WORKER_SETTINGS"
_SHARED = "PROMETHEUS_MULTIPROC_DIR"
"""Names a folder that the workers share."""
_SETTINGS = TypeAdapter(ServerSettings)
_LOOP = "motionwire_service.windows_loop:Loop" if sys.platform == "win32" else "auto"


def serve(settings: ServerSettings) -> None:
    access.check_exposure(settings)
    if settings.workers > 1 and sys.platform == "win32":  # its loop cannot share a port
        raise MotionwireError(
            "on Windows a server has one worker: for more, run servers on other ports with the "
            "same --store"
        )
    prepare(settings)
    os.environ[_HANDED_DOWN] = _SETTINGS.dump_json(settings).decode()
    application, options = f"{__name__}:worker_app", uvicorn_options(settings)
    if settings.workers == 1:
        uvicorn.run(application, **options)
        return
    with tempfile.TemporaryDirectory(prefix="motionwire-metrics-") as folder:
        os.environ[_SHARED] = folder
        try:
            supervisor.supervise(uvicorn.Config(application, **options), DRAIN_S + STOP_S + EXIT_S)
        finally:
            _raise_if_none_started(Path(folder))


def prepare(settings: ServerSettings) -> None:
    """Make this process ready to serve."""
    _check_port(settings)
    _raise_file_limit()
    logs.configure(settings.log_level)
    # uvicorn raises the signal again once it has stopped, which would look like a crash.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


@contextmanager
def private() -> Iterator[str]:
    """The address of a server on a thread of this process, with only the built-in model.

    It keeps nothing. As a process of its own it would get the terminal's Ctrl-C, and stop before
    its sessions were settled.
    """
    logs.keep_to_errors()
    with (
        tempfile.TemporaryDirectory(prefix="motionwire-", ignore_cleanup_errors=True) as folder,
        socket.create_server((ServerSettings.host, 0)) as listener,
    ):
        port, store = listener.getsockname()[1], str(Path(folder, "store.sqlite"))
        settings = ServerSettings(Path(folder, "artifacts"), port=port, store=store)
        options: dict[str, Any] = uvicorn_options(settings) | {"factory": False}
        server = uvicorn.Server(uvicorn.Config(create_app(settings), **options))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            while not server.started:
                thread.join(0.05)
                if not thread.is_alive():
                    raise MotionwireError("the server for counting did not start")
            yield f"http://{settings.host}:{port}"
        finally:
            server.should_exit = True
            if server.started:  # or it is still compiling, and Ctrl-C must not wait for that
                thread.join()


def uvicorn_options(settings: ServerSettings) -> dict[str, Any]:
    return {
        "factory": True,
        "host": settings.host,
        "port": settings.port,
        "workers": settings.workers,
        "loop": _LOOP,
        "ssl_certfile": _certificate(settings),
        "ssl_keyfile": settings.tls_key,
        "lifespan": "on",
        "log_config": None,
        "access_log": False,
        "server_header": False,
        "proxy_headers": False,
        "ws": sockets.protocol(),
        "ws_max_size": limits.MESSAGE_BYTES,
        "ws_per_message_deflate": False,
        "ws_ping_interval": PING_EVERY_S,
        "ws_ping_timeout": PING_TIMEOUT_S,
        "timeout_graceful_shutdown": int(STOP_S),
    }


def worker_app() -> ASGIApp:
    settings = _SETTINGS.validate_json(os.environ[_HANDED_DOWN])
    logs.configure(settings.log_level)
    return create_app(settings, as_process)


@asynccontextmanager
async def as_process(settings: ServerSettings) -> AsyncIterator[Worker]:
    """The worker, with what only the owner of a process may do."""
    async with AsyncExitStack() as stack:
        try:
            worker = await stack.enter_async_context(running(settings))
        except MotionwireError as error:
            _give_up(settings, error)
        if settings.workers > 1:
            Path(os.environ[_SHARED], "started").touch()
        for number in (signal.SIGTERM, signal.SIGINT):
            _drain_first(number, worker)
        # A full collection walks every socket's objects, and every session waits for it.
        gc.collect()
        gc.freeze()
        gc.set_threshold(10_000, 2, 20)
        scheme = "https" if settings.https else "http"
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        log.info("serving", url=f"{scheme}://{host}:{settings.port}", pid=os.getpid())
        yield worker
    log.info("stopped", pid=os.getpid())


def _give_up(settings: ServerSettings, error: MotionwireError) -> NoReturn:
    """End a worker that cannot start. Left to uvicorn, the cause would be a traceback."""
    if settings.workers == 1:
        print(f"error: {error}", file=sys.stderr, flush=True)
    elif Path(os.environ[_SHARED], "started").exists():
        log.error("worker failed to start", cause=str(error))  # and another is started
    else:
        Path(os.environ[_SHARED], "failed").write_text(str(error))
        os._exit(STARTUP_FAILURE)
    os._exit(1)


def _raise_if_none_started(shared: Path) -> None:
    if (shared / "failed").exists():
        raise MotionwireError((shared / "failed").read_text())


def _drain_first(number: signal.Signals, worker: Worker) -> None:
    """Let clients have their replies before uvicorn's own handler closes their sockets."""
    loop, registry = asyncio.get_running_loop(), worker.registry
    stop: Any = signal.getsignal(number)

    async def drain() -> None:
        if not registry.draining:
            log.info("draining", sessions=len(registry.connections))
            registry.drain()
            deadline = loop.time() + DRAIN_S
            while registry.connections and loop.time() < deadline:
                await asyncio.sleep(0.02)
        stop(number, None)

    signal.signal(number, lambda *_: asyncio.run_coroutine_threadsafe(drain(), loop))


def _check_port(settings: ServerSettings) -> None:
    """Fail before the models are loaded. Without `listen`, the port stays closed."""
    try:
        family, kind, _, _, address = socket.getaddrinfo(
            settings.host, settings.port, type=socket.SOCK_STREAM
        )[0]
        with socket.socket(family, kind) as probe:
            if sys.platform != "win32":  # where it would bind a port that is in use
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(address)
    except OSError as error:
        raise MotionwireError(
            f"cannot serve on {settings.host} port {settings.port}: {error.strerror}"
        ) from error


def _certificate(settings: ServerSettings) -> Path | None:
    if settings.tls_cert:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(
                settings.tls_cert, settings.tls_key
            )
        except ssl.SSLError as error:
            raise MotionwireError(
                f"{settings.tls_cert} is not a PEM certificate whose key is in it or in --tls-key"
            ) from error
    if settings.tls_cert or not settings.https:
        return settings.tls_cert
    from motionwire_service import certificate

    return certificate.ensure(settings.host, names=settings.allow_hosts)


def _raise_file_limit() -> None:
    """Each session is a socket, and the usual limit is 1,024 or fewer."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):
            wanted = 65_536 if hard == resource.RLIM_INFINITY else hard
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
