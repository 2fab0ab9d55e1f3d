"""A Lab Streaming Layer stream, through `pylsl`. Times are seconds on the sender's clock."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from motionwire_client.extras import DeviceError, library
from motionwire_client.sources.base import IDLE, TICK_S, Batch, Floats, Source

SEARCH_S = 5.0
BUFFER_S = 30
"""Of liblsl's backlog. Its own 360 s would cost much memory on a wide stream."""
JITTER_S = 1.0


@contextmanager
def connect(
    name: str = "", *, columns: Sequence[str] | None = None, rate: float | None = None
) -> Iterator[Source]:
    """`name` is the stream's name, type or source id. With none, there must be just one stream."""
    pylsl = library("pylsl", "pylsl")
    inlet = pylsl.StreamInlet(_find(pylsl, name), max_buflen=BUFFER_S)
    try:
        info = inlet.info(SEARCH_S)
        title, count = f"the LSL stream {info.name()}", info.channel_count()
        described = _described(info, "label")
        channels = list(columns or described)
        if len(channels) != count or not all(channels):
            raise DeviceError(
                f"{title} has {count} channels: give a name for each (option columns)"
            )
        rate = rate or info.nominal_srate()
        if not rate:
            raise DeviceError(f"{title} has an irregular rate: give its usual one (option rate)")
        units = {c: u for c, u in zip(channels, _described(info, "unit"), strict=False) if u}
        inlet.open_stream(SEARCH_S)
        yield Source(_batches(pylsl, inlet, rate, title), channels, rate, units)
    except (pylsl.util.TimeoutError, pylsl.util.LostError):
        raise DeviceError("the LSL stream was found, but does not answer") from None
    finally:
        inlet.close_stream()


def _find(pylsl: Any, name: str) -> Any:
    deadline = time.monotonic() + SEARCH_S
    while True:
        streams = [s for s in pylsl.resolve_streams(1.0) if s.channel_format() != pylsl.cf_string]
        fitting = [
            stream
            for stream in streams
            if not name
            or name.casefold()
            in map(str.casefold, (stream.name(), stream.type(), stream.source_id()))
        ]
        if len(fitting) == 1:
            return fitting[0]
        if fitting or time.monotonic() > deadline:
            problem = "more than one LSL stream" if fitting else "no LSL stream of numbers"
            there = ", ".join(sorted(f"{s.name()} ({s.source_id()})" for s in fitting or streams))
            raise DeviceError(
                f"{problem} {f'fits {name!r}' if name else 'is there'}. Found: {there or 'none'}"
            )


def _described(info: Any, field: str) -> list[str]:
    # pylsl's own getters print to standard output when the description is incomplete.
    channel, found = info.desc().child("channels").child("channel"), []
    while not channel.empty():
        found.append(channel.child_value(field))
        channel = channel.next_sibling()
    return found


def _batches(pylsl: Any, inlet: Any, rate: float, title: str) -> Iterator[Batch]:
    last = -np.inf
    while True:
        try:
            # A chunk is waited for until it is full, so only the first sample is.
            first, stamp = inlet.pull_sample(TICK_S)
            rest, stamps = inlet.pull_chunk(0.0) if first else ([], [])
        except pylsl.util.LostError:
            raise DeviceError(f"{title} was lost") from None
        if first:
            times = _rising(np.array([stamp, *stamps]), last, rate)
            last = times[-1]
            yield Batch(np.array([first, *rest], np.float32), times)
        else:
            yield IDLE


def _rising(times: Floats, last: float, rate: float) -> Floats:
    """Senders stamp a chunk when they push it, so chunks overlap. That is no reset of the clock."""
    for n, stamp in enumerate(times):
        if last - JITTER_S < stamp <= last:
            times[n] = last + 0.25 / rate
        last = times[n]
    return times
