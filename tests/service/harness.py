"""A server on a thread of the test's process, which starts at once, and a client with no smarts."""

import json
import socket
import sqlite3
import threading
from contextlib import asynccontextmanager, closing, contextmanager

import httpx
import psutil
import uvicorn
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.servers import START_TIMEOUT_S, wait_for
from motionwire_client import blocking
from motionwire_client.protocol import binary, rest
from motionwire_client.protocol.messages import SERVER_MESSAGE
from motionwire_service.settings import ServerSettings
from motionwire_service.web import sockets
from motionwire_service.web.app import create_app
from motionwire_service.worker import running

KEY, OTHER_KEY = "first-key-0123456789", "other-key-0123456789"
PATIENCE_S = START_TIMEOUT_S  # an answer, too, may have to wait for a kernel to be compiled


class Local:
    def __init__(self, listener):
        self.listener, port = listener, listener.getsockname()[1]
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        self.socket_url = f"ws://127.0.0.1:{port}/v1/stream"
        self.http = httpx.Client(
            base_url=self.url, timeout=PATIENCE_S, trust_env=False, verify=False
        )


@contextmanager
def local(artifacts, store, **settings):
    """`store` is an address as `--store` takes it, or the folder for a SQLite file."""
    address = store if isinstance(store, str) else str(store / "store.sqlite")

    @asynccontextmanager
    async def run(settings):
        async with running(settings) as handle.worker:
            yield handle.worker

    with socket.create_server(("127.0.0.1", 0)) as listener:
        handle = Local(listener)
        app = create_app(ServerSettings(artifacts, store=address, **settings), run)
        server = uvicorn.Server(
            uvicorn.Config(
                app,
                ws=sockets.protocol(),
                ws_per_message_deflate=False,
                log_config=None,
                timeout_graceful_shutdown=1,
            )
        )
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            wait_for(lambda: server.started or not thread.is_alive(), START_TIMEOUT_S)
            assert server.started
            with handle.http:
                yield handle
        finally:
            server.should_exit = True
            thread.join()


def copy_store(source, target):
    """Copy a SQLite store while it is in use. Copying it back loses the writes in between."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def alter_store(file, statement):
    with closing(sqlite3.connect(file)) as db, db:
        db.execute(statement)


def metric(server, name):
    """A counter's value. Servers on threads of this process share theirs."""
    lines = server.http.get("/metrics").text.splitlines()
    return sum(float(line.split()[1]) for line in lines if line.startswith(f"motionwire_{name} "))


def feed(server, **query):
    return rest.Feed.model_validate(server.http.get("/v1/segments", params=query).json())


def has_ended(process):
    """An orphan stays a zombie where nothing collects it, as in some containers."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def spans(segments):
    """Of the library's segments, the protocol's, or their JSON."""
    fields = [s._asdict() if isinstance(s, tuple) else dict(s) for s in segments]
    return [(s["index"], s["label"], s["start"], s["end"]) for s in fields]


def undisturbed(model, frames):
    session = model.session()
    found = spans([*session.push(frames).segments, *session.end()])
    assert len(found) >= 3
    return found


class Wire:
    """One connection. Every message that it receives is checked against the protocol."""

    def __init__(self, server, **options):
        options |= {"proxy": None, "max_queue": None, "open_timeout": PATIENCE_S}
        self.socket = connect(server.socket_url, **options).__enter__()
        self.segments, self.verdicts, self.signatures = [], [], []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, **message):
        self.socket.send(json.dumps(message))

    def receive(self):
        """The next message that is not a verdict."""
        while True:
            text = self.socket.recv(PATIENCE_S)
            message = json.loads(text)
            assert SERVER_MESSAGE.validate_json(text).model_dump(mode="json") == message
            if message["type"] != "classified":
                self.segments += message["segments"]
                self.signatures += message.get("signatures", [])
                return message
            self.verdicts.append(message)

    def ask(self, **message):
        self.send(**message)
        return self.receive()

    def start(self, motion, **fields):
        hello = {"model": "imu", "channels": list(motion.channels), "rate": motion.rate}
        return self.ask(type="start", **hello | fields)

    def push(self, frames, seq, times=None):
        self.socket.send(binary.encode(binary.Block(seq, frames, times)))
        return self.receive()

    def play(self, frames, first=0, size=50):
        """Send frames[first:], and return the last update."""
        update = None
        for seq in range(first, len(frames), size):
            update = self.push(frames[seq : seq + size], seq)
            assert update.get("ack") == min(seq + size, len(frames)), update
        return update

    def close_code(self):
        try:
            raise AssertionError(f"still open: {self.socket.recv(60)}")
        except ConnectionClosed as closed:
            return closed.rcvd.code


def whole_session(server, motion, **fields):
    """Stream all of `motion`, and return the session's id and its segments."""
    with Wire(server) as wire:
        session = wire.start(motion, **fields)["session"]
        wire.play(motion.frames, size=500)
        assert wire.ask(type="end")["type"] == "summary"
        return session, wire.segments


def streaming(urls, motion, **options):
    return blocking.connect(urls, "imu", motion.channels, motion.rate, **options)


def play_half_in_flight(stream, frames):
    """Push the first half, and leave the second in flight."""
    half = len(frames) // 2
    stream.push(frames[:half])
    for seq in range(half, len(frames), 10):
        stream.send(frames[seq : seq + 10])
