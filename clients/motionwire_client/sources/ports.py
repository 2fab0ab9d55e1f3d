"""Lines of text from standard input, a serial port or an MQTT topic."""

import os
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from motionwire_client import broker
from motionwire_client.extras import DeviceError, library
from motionwire_client.sources import lines, text
from motionwire_client.sources.base import TICK_S, Source
from motionwire_client.sources.text import Hints

BAUD = 115_200
MAX_WAITING_MESSAGES = 100_000
NO_HINTS = Hints()


@contextmanager
def pipe(hints: Hints = NO_HINTS, descriptor: int | None = None) -> Iterator[Source]:
    """Standard input, or another file descriptor."""
    source = sys.stdin.fileno() if descriptor is None else descriptor
    inbox = text.pump(lambda: os.read(source, 2**14) or None, "standard input")
    yield text.source(inbox, "standard input", hints, device=False)


@contextmanager
def serial(port: str, hints: Hints = NO_HINTS, baud: int = BAUD) -> Iterator[Source]:
    pyserial = library("serial", "pyserial")
    try:
        link = pyserial.Serial(port, baud, timeout=TICK_S, exclusive=True)
    except (OSError, ValueError) as error:
        found = library("serial.tools.list_ports", "pyserial").comports()
        ports = ", ".join(sorted(each.device for each in found)) or "none"
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise DeviceError(
            f"{port} cannot be opened ({cause}). Serial ports here: {ports}"
        ) from None
    in_use, first = threading.Lock(), b""

    def read() -> bytes | None:
        nonlocal first
        with in_use:
            if not link.is_open:
                return None
            data: bytes = link.read(link.in_waiting or 1)
        if first.endswith(b"\n"):
            return data
        # The port opens in the middle of a sample, and what is left of its first number is wrong.
        head, newline, rest = data.partition(b"\n")
        first += head + newline
        if not newline:
            return first if len(first) > text.MAX_LINE_BYTES else b""
        cut = any(map(lines.is_sample, lines.rows(first.decode(errors="replace").strip())))
        return rest if cut else first + rest

    try:
        advice = f". Does the board use {baud} baud (option baud)?"
        yield text.source(text.pump(read, port), port, hints, device=True, advice=advice)
    finally:
        with in_use:
            link.close()


@contextmanager
def mqtt(url: str, hints: Hints = NO_HINTS) -> Iterator[Source]:
    """With a wildcard in the topic, each topic that it matches is a sender of its own."""
    address = broker.address(url)
    levels = address.topic.split("/")
    misplaced = "#" in levels[:-1] or any(len(at) > 1 and {"+", "#"} & set(at) for at in levels)
    if not address.topic or misplaced:
        raise DeviceError("an MQTT source needs a topic, such as mqtt://localhost/gym/+/imu")
    several = not {"+", "#"}.isdisjoint(levels)
    inbox: text.Inbox = queue.Queue(MAX_WAITING_MESSAGES)

    def receive(message: Any) -> None:
        if message.retain:  # the broker's memory of some time ago
            return
        payload = message.payload.strip()
        if payload.startswith((b"{\n", b"{\r", b"[\n", b"[\r")):  # JSON set out on several lines
            payload = b" ".join(payload.splitlines())
        with suppress(queue.Full):  # the times show the gap
            inbox.put_nowait(text.chunk(payload, message.topic if several else None))

    with broker.connect(address, receive):
        yield text.source(inbox, f"the MQTT topic {address.topic}", hints, device=True)
