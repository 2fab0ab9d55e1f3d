"""Where messages go: JSON lines, OSC or MQTT."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from urllib.parse import urlsplit

import orjson

from motionwire_client import broker
from motionwire_client.extras import DeviceError, library
from motionwire_client.sinks.events import Message

Send = Callable[[Message], None]
PREFIX = "motionwire"
FLUSH_S = 5.0
# OSC receivers take arguments by position, and many of them know only 32-bit numbers and strings.
OSC_ARGUMENTS: dict[str, dict[str, type]] = {
    "start": {},
    "live": {"label": str, "confidence": float, "progress": float},
    "label": {"label": str, "confidence": float},
    "segment": {"label": str, "confidence": float, "index": int, "seconds": float},
    "repetition": {"label": str, "set": int, "count": int}
    | dict.fromkeys(("duration", "out", "back", "range"), float),
    "classified": {"label": str, "confidence": float, "segment": int},
    "end": {},
}
log = logging.getLogger(__name__)


@contextmanager
def json_lines(path: Path | None) -> Iterator[Send]:
    """Added to a file, or with None written to standard output."""
    with path.open("ab") if path else nullcontext(sys.stdout.buffer) as file:

        def send(message: Message) -> None:
            if message["type"] != "live":
                file.write(orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE))
                file.flush()

        yield send


@contextmanager
def osc(url: str) -> Iterator[Send]:
    clients = library("pythonosc.udp_client", "python-osc>=1.10")
    try:
        parts = urlsplit(url)
        if not (parts.hostname and parts.port):
            raise ValueError("an OSC address looks like osc://localhost:9000")
        # Receivers mostly listen on IPv4 alone, and UDP would not tell of a wrong choice.
        host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname
        client = clients.SimpleUDPClient(host, parts.port)
    except (OSError, ValueError) as error:
        raise DeviceError(f"cannot send to {url}: {error}") from None
    prefix, failing = parts.path.strip("/") or PREFIX, False

    def send(message: Message) -> None:
        nonlocal failing
        seconds = message.get("end_time", 0) - message.get("start_time", 0)
        fields = message | {"seconds": seconds}
        kinds = OSC_ARGUMENTS[message["type"]] | {"person": str}
        arguments = [kind(fields[name] or kind()) for name, kind in kinds.items()]
        try:
            client.send_message(f"/{prefix}/{message['type']}", arguments)
            failing = False
        except OSError as error:
            if not failing:
                log.warning("cannot send to %s: %s", url, error)
            failing = True

    with closing(client):
        yield send


@contextmanager
def mqtt(url: str) -> Iterator[Send]:
    address = broker.address(url)
    prefix = address.topic.strip("/") or PREFIX
    if "+" in prefix or "#" in prefix:
        raise DeviceError(f"results cannot be published under a wildcard: {prefix}")
    published = taken = 0

    def send(message: Message) -> None:
        nonlocal published
        if message["type"] != "live":
            published += 1
            client.publish(f"{prefix}/{message['type']}", orjson.dumps(message), qos=1)

    def count(*_: object) -> None:
        nonlocal taken
        taken += 1

    with broker.connect(address) as client:
        client.on_publish = count
        try:
            yield send
        finally:
            deadline = time.monotonic() + FLUSH_S
            while taken < published and time.monotonic() < deadline:
                time.sleep(0.01)
            if lost := published - taken:
                problem = f"{address} did not take {lost} results"
                if not sys.exception():  # a second error would hide the first
                    raise DeviceError(problem)
                log.warning(problem)
