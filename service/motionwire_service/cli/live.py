"""Show a stream's labels as they come: a line for each person, under the finished segments."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import datetime
from typing import Unpack

from rich.live import Live
from rich.text import Text

from motionwire import wording
from motionwire.signals.recording import Recording
from motionwire.signals.timing import EPOCH_TIMES
from motionwire_client import aio
from motionwire_client.protocol.messages import Classified, Ready, Segment, Set, Summary, Update
from motionwire_client.sources import Result, Source, relay
from motionwire_service.cli import devices, output

REDRAWS_A_SECOND = 12
BAR_CELLS = 10


def replay(recording: Recording, url: str, model: str, speed: float = 1.0) -> list[Segment]:
    """Play a recording to a server, showing its labels live. Returns the final segments."""
    segments: list[Segment] = []

    def collect(result: Result) -> None:
        segments.extend(getattr(result.event, "segments", ()))

    show(devices.played(recording, speed), url, model, collect)
    return segments


def show(
    source: Source,
    url: str | Sequence[str],
    model: str,
    forward: Callable[[Result], None],
    *,
    quiet: bool = False,
    **options: Unpack[aio.Options],
) -> None:
    """`quiet` leaves standard output to `forward`."""
    display = _Display(source, quiet=quiet)

    def deliver(result: Result) -> None:
        forward(result)
        display.add(result)

    with nullcontext() if quiet and sys.stdout.isatty() else footer(display.status):
        relay(source, url, model, deliver, **options)


@contextmanager
def footer(text: Callable[[], Text]) -> Iterator[None]:
    """On a terminal, keep `text()` at the bottom, under whatever is printed meanwhile."""
    if not sys.stderr.isatty():
        yield
        return
    with Live(
        console=output.console(stderr=True),
        get_renderable=text,
        refresh_per_second=REDRAWS_A_SECOND,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ):
        yield


def note(text: str) -> None:
    """As `output.note`, but through `sys.stderr`, which a footer replaces to stay beneath."""
    print(output.message(text), file=sys.stderr, flush=True)


@contextmanager
def warnings_shown() -> Iterator[None]:
    """Print what the client's sources and sinks log."""

    class Printer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            note(f"warning: {record.getMessage()}")

    log, printer = logging.getLogger("motionwire_client"), Printer(logging.WARNING)
    log.addHandler(printer)
    try:
        yield
    finally:
        log.removeHandler(printer)


def bar(share: float) -> str:
    full = round(BAR_CELLS * min(max(share, 0.0), 1.0))
    return "█" * full + "░" * (BAR_CELLS - full)


def in_view(source: Source) -> str:
    """Where everyone stands, in the measures of `--zone`."""
    return "; ".join(
        f"{place.across:.2f} across" + (f", {place.distance:.1f} away" if place.distance else "")
        for place in source.in_view.values()
    )


class _Display:
    def __init__(self, source: Source, *, quiet: bool) -> None:
        self._source, self._quiet = source, quiet
        self._latest: dict[str, tuple[str, Update]] = {}
        self._on_terminal = sys.stderr.isatty()

    def add(self, result: Result) -> None:
        person, session, event = result
        who = f"[{person}] " if person else ""
        match event:
            case Ready():
                note(f"{who}Session {session} on {event.model}")
            case Update():
                self._finished(who, event)
                before = self._latest[session][1].label if session in self._latest else None
                if event.label != before and not (self._on_terminal or self._quiet):
                    note(f"{who}{self._seconds(event)}  live: {event.label or '-'}")
                self._latest[session] = who, event
            case Classified():
                verdict = event.error or wording.verdict(
                    event.label, event.confidence, event.reason
                )
                self._say(f"{who}segment {event.segment} is classified as: {verdict}")
            case Summary():
                self._latest.pop(session, None)
                self._finished(who, event)
                totals = wording.totals(event.counts) or "no actions"
                if event.sets:
                    totals = wording.workout([each.count for each in event.sets])
                    totals += f" ({wording.listed([_named(each) for each in event.sets], 12)})"
                self._say(f"{who}Ended after {event.frames} frames: {totals}")

    def status(self) -> Text:
        lines = []
        for who, update in list(self._latest.values()):
            label = output.plain(update.label or "-")
            if update.set:
                label = output.plain(f"set {update.set.index + 1}: {_named(update.set)}")
            lines.append(
                Text.assemble(
                    output.plain(f"{who}{self._seconds(update)}  "),
                    (f"{label:<16}", "bold green" if update.label or update.set else "dim"),
                    f" {update.confidence:4.0%}  {bar(update.progress if update.label else 0)}  ",
                    (output.plain(wording.totals(update.counts)), "dim"),
                )
            )
        if places := in_view(self._source):
            lines.append(Text(f"In view: {places}", "dim"))
        return Text("\n", no_wrap=True, overflow="ellipsis").join(lines or [Text("Waiting", "dim")])

    def _seconds(self, update: Update) -> str:
        return f"{update.ack / self._source.rate:8.2f} s"

    def _finished(self, who: str, event: Update | Summary) -> None:
        for notice in event.notices:
            note(f"{who}note: {notice}")
        for segment in event.segments:
            span = f"{_clock(segment.start_time)} to {_clock(segment.end_time)}"
            self._say(f"{who}{span}  {_described(segment)}")

    def _say(self, text: str) -> None:
        if not self._quiet:
            print(output.plain(text), flush=True)


def _named(done: Set) -> str:
    return f"{done.label} × {done.count}"


def _described(segment: Segment) -> str:
    if not (segment.set and (done := segment.repetition)):
        return f"{segment.label} ({segment.confidence:.0%})"
    return (
        f"set {segment.set.index + 1}: {_named(segment.set)}  "
        f"out {done.out:.1f} s, back {done.back:.1f} s, range {done.range:.0%}"
    )


def _clock(seconds: float) -> str:
    if EPOCH_TIMES < seconds < 10 * EPOCH_TIMES:
        return datetime.fromtimestamp(seconds).strftime("%H:%M:%S.%f")[:-4]
    return f"{seconds:8.2f} s"
