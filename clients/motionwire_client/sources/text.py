"""Frames from lines of text, wherever they come from: a pipe, a serial port or a broker."""

import logging
import math
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from motionwire_client.extras import DeviceError
from motionwire_client.protocol import limits
from motionwire_client.sources import keypoints, lines, shape, turns, vocabulary
from motionwire_client.sources.base import IDLE, TICK_S, Batch, Floats, Source, leaving
from motionwire_client.sources.lines import Row

MEASURE_S = 2.0
"""How long a stream is watched to find its rate. Those frames are late, not lost."""
ENOUGH_WITH_A_RATE = vocabulary.COUNTED_ROWS + 1
"""Samples, which then need only show which columns are counters."""
STUDIED = 300
"""Rows that decide the channels and the clock."""
MAX_WATCHED = 3 * limits.MAX_RATE
NO_NUMBERS_S = 10.0
MAX_LINE_BYTES = 2**20
PAUSE_S = 1.0
"""A device with no clock that falls behind by this much has missed samples."""
FASTER_THAN_1_HZ = 1.5
"""Lines a second, past which a clock that steps by 1 is not in seconds."""
SENDER_GONE_S = 10.0
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hints:
    """What the lines do not say themselves."""

    columns: Sequence[str] | None = None
    rate: float | None = None
    time_unit: str | None = None
    also_channels: Sequence[str] = ()
    """Columns to keep although they look like counters or status."""


class Chunk(NamedTuple):
    arrival: float
    lines: Sequence[str] = ()
    sender: str | None = None


Inbox = queue.Queue[Chunk | DeviceError | None]
"""None ends the stream."""


def pump(read: Callable[[], bytes | None], name: str) -> Inbox:
    """Read until None comes, on a thread, so that a busy consumer cannot overflow a device."""
    inbox: Inbox = queue.Queue(1000)

    def run() -> None:
        rest = b""
        try:
            while (data := read()) is not None:
                whole, _, rest = (rest + data).replace(b"\r", b"\n").rpartition(b"\n")
                if len(rest) > MAX_LINE_BYTES:
                    raise OSError(f"a line is longer than {MAX_LINE_BYTES} bytes")
                if whole:
                    inbox.put(chunk(whole))
            inbox.put(chunk(rest))
            inbox.put(None)
        except OSError as error:
            inbox.put(DeviceError(f"{name} cannot be read: {error}"))

    threading.Thread(target=run, daemon=True).start()
    return inbox


def chunk(data: bytes, sender: str | None = None) -> Chunk:
    return Chunk(time.perf_counter(), data.decode("utf-8-sig", "replace").splitlines(), sender)


def source(inbox: Inbox, name: str, hints: Hints, *, device: bool, advice: str = "") -> Source:
    """Wait for enough lines to describe the stream.

    A `device` samples whether or not it is heard, so its silence is a gap. A pipe's is not.
    """
    if hints.time_unit not in (None, *vocabulary.TICKS):
        raise DeviceError(f"the time unit is s, ms, us or ns, not {hints.time_unit!r}")
    arrivals = _arrivals(inbox)
    first = _watch(arrivals, name, hints, advice)
    leader = next(a.sender for a in first if any(map(lines.is_sample, a.rows)))
    if sensors := turns.sensors_in(_studied(first, leader)):
        join = _joining(lambda: turns.Joiner(sensors))
        first, arrivals = list(map(join, first)), map(join, arrivals)
    own = [arrival for arrival in first if arrival.sender == leader]
    studied = _studied(first, leader)
    form = shape.of(studied, hints.columns, hints.also_channels, name)
    arrived = np.array([each.time for each in own for row in each.rows if form.values(row)])
    tick, rate = None, hints.rate
    if form.clock_unit is not None:
        readings = np.array([values[-1] for row in studied if (values := form.values(row))])
        unit = hints.time_unit or form.clock_unit
        if not rate and shape.numbers_samples(readings, unit) and _pace(arrived) > FASTER_THAN_1_HZ:
            rate = _arrival_rate(arrived, f"{name} has a clock that only counts its lines")
        tick = shape.tick(readings, unit, rate)
        rate = rate or (_clock_rate(readings * tick) if tick else None)
    rate = rate or _arrival_rate(arrived, f"{name} has no clock")
    if not limits.MIN_RATE <= rate <= limits.MAX_RATE:
        raise DeviceError(
            f"{name} has a rate of {rate:g} Hz, outside {limits.MIN_RATE} to {limits.MAX_RATE}: "
            "give its rate (option rate) or its clock's unit (option time_unit)"
        )
    reader = _Reader(name, form, rate, tick, device=device)
    return Source(reader.batches(chain(first, arrivals)), form.channels, rate, form.units)


class _Arrival(NamedTuple):
    time: float
    rows: list[Row]
    sender: str | None


def _arrivals(inbox: Inbox) -> Iterator[_Arrival]:
    while True:
        try:
            item = inbox.get(timeout=TICK_S)
        except queue.Empty:
            item = Chunk(time.perf_counter())
        if item is None:
            return
        if isinstance(item, DeviceError):
            raise item
        texts = (line.strip(" ") for line in item.lines if line.lstrip(" \t,;")[:1] not in "#")
        yield _Arrival(item.arrival, [r for text in texts for r in lines.rows(text)], item.sender)


def _studied(arrivals: Sequence[_Arrival], sender: str | None) -> list[Row]:
    rows = [row for arrival in arrivals if arrival.sender == sender for row in arrival.rows]
    return rows[: next(n for n, row in enumerate(rows) if lines.is_sample(row)) + STUDIED]


def _joining(new: Callable[[], turns.Joiner]) -> Callable[[_Arrival], _Arrival]:
    joiners: dict[str | None, turns.Joiner] = defaultdict(new)
    return lambda arrival: arrival._replace(rows=list(joiners[arrival.sender].joined(arrival.rows)))


def _watch(arrivals: Iterator[_Arrival], name: str, hints: Hints, advice: str) -> list[_Arrival]:
    heard: list[_Arrival] = []
    began, samples, rows = np.inf, 0, 0
    for arrival in arrivals:
        if arrival.rows:
            heard.append(arrival)
            rows += len(arrival.rows)
            samples += sum(samples > STUDIED or lines.is_sample(row) for row in arrival.rows)
            began = min(began, arrival.time) if samples else began
        measured = samples > 2 and arrival.time - began >= MEASURE_S
        if measured or (hints.rate and samples >= ENOUGH_WITH_A_RATE) or rows > MAX_WATCHED * 10:
            break
        wordy = not samples and rows > 20 and arrival.time - heard[0].time > NO_NUMBERS_S
        if samples > MAX_WATCHED or wordy:
            break
    if not samples:
        example = f", only such as {_shown(heard[-1].rows[-1])}" if heard else ""
        raise DeviceError(f"{name} sent no lines of numbers{example}{advice}")
    return heard


def _clock_rate(seconds: Floats) -> float:
    steps = np.diff(seconds)
    steps = steps[steps > 0]
    # The mean, since whole milliseconds step 17, 17, 16 at 60 Hz.
    return _rounded(1 / float(steps[steps < 1.8 * np.median(steps)].mean()))


def _pace(arrivals: Floats) -> float:
    """Lines a second, or NaN if they came all at once."""
    # Lines come in bursts, of which only the last line was sampled just then.
    times, counts = np.unique(arrivals, return_counts=True)
    if len(times) < 2 or times[-1] - times[0] < MEASURE_S / 2:
        return math.nan
    return _rounded(float(np.polyfit(times - times[0], np.cumsum(counts), 1)[0]))


def _arrival_rate(arrivals: Floats, cause: str) -> float:
    if math.isnan(rate := _pace(arrivals)):
        raise DeviceError(f"{cause}, and its pace shows no rate: give one (option rate)")
    log.warning(
        "%s. It sends %g lines a second; to fix the rate, give it (option rate)", cause, rate
    )
    return rate


def _rounded(rate: float) -> float:
    return float(round(rate) if abs(rate - round(rate)) < 0.002 * rate else f"{rate:.4g}")


def _shown(row: Row) -> str:
    return repr(" ".join(map(str, row)) if isinstance(row, list) else str(row))[:80]


class _Reader:
    def __init__(
        self, name: str, form: shape.Shape, rate: float, tick: float | None, *, device: bool
    ) -> None:
        self._form, self._rate, self._tick, self._device = form, rate, tick, device
        self._name = name
        self._senders: dict[str | None, tuple[float, float]] = {}
        """When each was last heard, and the time of its next sample."""
        self._skipped = 0
        self._unseen = keypoints.Unseen(form.rated) if form.rated else None

    def batches(self, arrivals: Iterator[_Arrival]) -> Iterator[Batch]:
        for arrival in arrivals:
            for sender, (heard, _) in list(self._senders.items()):
                if sender and arrival.time - heard > SENDER_GONE_S:
                    del self._senders[sender]
                    yield leaving(sender)
            samples = self._samples(arrival)
            if not samples:
                yield IDLE
                continue
            table = np.array(samples)
            if self._unseen:
                self._unseen.blank(table)
            counted = self._counted(arrival, len(table))
            times = table[:, -1] * self._tick if self._tick else counted
            yield Batch(table[:, : len(self._form.channels)], times, arrival.sender)

    def _samples(self, arrival: _Arrival) -> list[list[float]]:
        samples = []
        for row in arrival.rows:
            if values := self._form.values(row):
                samples.append(values)
            elif samples or self._senders:  # a header and a greeting come before the first sample
                self._skipped += 1
                if math.log10(self._skipped).is_integer():  # the 1st, 10th, 100th...
                    log.warning(
                        "%s: skipped %s, which is no sample (%d so far)",
                        self._name,
                        _shown(row),
                        self._skipped,
                    )
        return samples

    def _counted(self, arrival: _Arrival, count: int) -> Floats:
        heard, first = self._senders.get(arrival.sender, (arrival.time, 0.0))
        missed = arrival.time - heard - count / self._rate
        first += missed if self._device and missed > PAUSE_S else 0.0
        self._senders[arrival.sender] = arrival.time, first + count / self._rate
        return first + np.arange(count) / self._rate
