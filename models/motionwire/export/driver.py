"""What `Session` does around a live kernel, as one compiled function for JavaScript and C to call.

It decides nothing of its own. It calls the session's rules in the session's order, and leaves the
results in records that the caller copies.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from motionwire.arrays import Array, Floats, Ints
from motionwire.compiled import inlined_step, kernel_step
from motionwire.export.memory import array_at, assembled, replaced, reset
from motionwire.signals import timing
from motionwire.stream import diagnosis, notices, plan, settings, stamps
from motionwire.stream import engine as recogniser
from motionwire.stream.counting import engine as counter
from motionwire.stream.inference import readout
from motionwire.stream.plan import Plan, is_low_rate, source_at
from motionwire.stream.settings import is_rate

BEGIN, CHECK, PUSH, END = range(4)
COMMANDS = {"BEGIN": BEGIN, "CHECK": CHECK, "PUSH": PUSH, "END": END}
"""`BEGIN` takes the rate and the least confidence as its times. It and `CHECK`, which must pass
the times of each push, return 0 or a refusal. `PUSH` returns how many frames it took."""

NO_RATE, NO_CONFIDENCE, ENDED = range(len(stamps.REFUSALS) + 1, len(stamps.REFUSALS) + 4)
REFUSALS = stamps.REFUSALS | {
    NO_RATE: settings.NO_RATE,
    NO_CONFIDENCE: plan.NO_CONFIDENCE,
    ENDED: plan.ENDED,
}
BODY = -1
"""The part of a notice that is about the skeleton's size."""

UPDATE = np.dtype(
    [
        ("ack", "i8"),
        ("action", "i8"),
        ("confidence", "f8"),
        ("primitive", "i8"),
        ("stage", "i8"),
        ("elapsed", "f8"),
        ("progress", "f8"),
        ("boundary", "f8"),
        ("segments", "i8"),  # how many this call gave
        ("notices", "i8"),  # likewise
        ("silent", "i8"),  # whether nothing is labelled while their faults last
        ("in_set", "i8"),
        ("low_rate", "i8"),
    ]
)
NOTICE = np.dtype([("cause", "i8"), ("part", "i8"), ("ratio", "f8"), ("factor", "i8")])
STREAM = np.dtype([("rate", "f8"), ("open", "i8")])


class Port(NamedTuple):
    width: int
    """Of the caller's frames."""
    trained_rate: float
    """0 for a model that runs at any."""
    max_delay: float
    kinds: Ints
    """(part,) see `diagnosis`."""
    stream: Array
    stamps: Array
    update: Array
    posterior: Floats
    """(action,)"""
    notices: Array


class Machine(NamedTuple):
    engine: Any
    port: Port

    def results(self) -> dict[str, Array]:
        """The arrays that a caller reads."""
        ledger, port = self.engine.ledger, self.port
        found = {
            "update": port.update,
            "posterior": port.posterior,
            "counts": ledger.counts,
            "segments": ledger.segments,
            "notices": port.notices,
        }
        if isinstance(self.engine, counter.Engine):
            publisher = self.engine.publisher
            found |= {"repetitions": publisher.timings, "sets": publisher.sets}
            found["set"] = publisher.latest
        return found


def new_machine(plan: Plan, *, any_rate: bool) -> Machine:
    """With room for a source at any rate: the model's own needs the longest rings, and the slowest
    has the longest pauses."""
    source = plan.source()[0]._replace(longest_pause=timing.longest_pause(settings.MIN_RATE))
    engine, channels = plan.new_engine(source), plan.manifest.channels
    norms = engine.intake.norms
    parts = [notices.channels_of(part, channels, norms) for part in range(len(norms.tracked))]
    port = Port(
        width=len(plan.schema.channels),
        trained_rate=0.0 if any_rate else float(plan.manifest.rate),
        max_delay=float(plan.manifest.settings["max_delay_seconds"]),
        kinds=np.array([notices.kind_of(names) for names in parts], np.int64),
        stream=np.zeros(1, STREAM),
        stamps=np.zeros(1, stamps.STAMPS),
        update=np.zeros(1, UPDATE),
        posterior=np.zeros(len(engine.ledger.counts)),
        notices=np.zeros(len(parts) + 1, NOTICE),
    )
    return Machine(engine, port)


def entry_for(kind: Any) -> Callable[..., int]:
    """The function that runs a `Machine` of this numba type."""
    for rule in _PLAIN_RULES:
        register_jitable(_nrt=False, error_model="numpy")(rule)
    counts = kind[0].instance_class is counter.Engine
    run: Any = counter.run if counts else recogniser.run
    paced = _paced_counter if counts else _paced_recogniser
    report = _report_set if counts else _report_body

    def entry(
        layout: Any,
        tables: Any,
        session: Any,
        command: int,
        rows: Any,
        row_count: int,
        given: Any,
        time_count: int,
    ) -> int:
        if command == BEGIN:
            reset(layout, tables, session)
        engine, port = assembled(kind, layout, tables, session)
        stream, times = port.stream[0], array_at(given, (time_count,))
        if command == BEGIN:
            return _begin(port, engine.ledger.book, times[0], times[1])
        port.update[0].segments = port.update[0].notices = 0
        if not stream.open:
            return ENDED if command == CHECK else 0
        if command == CHECK:
            return stamps.check(port.stamps, times, engine.state.clock[0].next, stream.rate)
        was, trained_rate = engine.intake.source, port.trained_rate or stream.rate
        source = source_at(stream.rate, trained_rate, was.columns, was.weights, was.joints)
        engine = replaced(engine, "intake", replaced(engine.intake, "source", source))
        frames = array_at(rows, (row_count, port.width))
        taken: int = run(paced(engine, port), frames, times, frames[:0], command == END)
        stream.open = command != END
        _report_reading(port, engine.state.reading, engine.state.clock, engine.ledger.book)
        report(port, engine.publisher)
        _report_faults(port, engine.intake)
        return abs(taken)

    return kernel_step(entry)


_PLAIN_RULES = (
    counter.frames_a_mark,
    recogniser.waits,
    is_low_rate,
    is_rate,
    plan.is_confidence,
    source_at,
    timing.dropout,
    timing.longest_pause,
    timing.same_rate,
    *diagnosis.RULES,
)
"""The library runs these as Python."""


@kernel_step
def _begin(port: Port, book: Array, rate: float, min_confidence: float) -> int:
    if not is_rate(rate):
        return NO_RATE
    if not plan.is_confidence(min_confidence):
        return NO_CONFIDENCE
    port.stream[0].rate, port.stream[0].open, book[0].min_confidence = rate, 1, min_confidence
    port.update[0].low_rate = is_low_rate(rate, port.trained_rate)
    return 0


@inlined_step
def _paced_recogniser(engine: Any, port: Port) -> Any:
    was, step = engine.timing, engine.tables.judge.step_seconds
    patience, deadline = recogniser.waits(
        engine.intake.source, port.max_delay, was.promptness.patience_seconds, was.lag, step
    )
    now = replaced(replaced(was, "patience", patience), "deadline", deadline)
    return replaced(engine, "timing", now)


@inlined_step
def _paced_counter(engine: Any, port: Port) -> Any:
    return replaced(engine, "mark_frames", counter.frames_a_mark(engine.intake.source))


@kernel_step
def _report_reading(port: Port, reading: Floats, clock: Array, book: Array) -> None:
    update = port.update[0]
    update.ack, update.segments = clock[0].next, book[0].fresh
    update.action, update.confidence = reading[readout.ACTION], reading[readout.CONFIDENCE]
    update.primitive, update.stage = reading[readout.PRIMITIVE], reading[readout.STAGE]
    update.elapsed, update.boundary = reading[readout.ELAPSED], reading[readout.BOUNDARY]
    update.progress = reading[readout.PROGRESS] if update.action else 0.0
    for action in range(len(port.posterior)):
        port.posterior[action] = reading[readout.POSTERIOR + action]


@kernel_step
def _report_set(port: Port, publisher: Any) -> None:
    under_way = publisher.standing[0].under_way and publisher.latest[0].count > 0
    port.update[0].in_set = under_way and port.stream[0].open > 0


@kernel_step
def _report_body(port: Port, publisher: Any) -> None:
    body = publisher.body[0]
    if body.report:
        _add_notice(port, BODY, diagnosis.of_body(body.size))
        body.report = 0


@kernel_step
def _report_faults(port: Port, intake: Any) -> None:
    health = intake.sensors.health
    port.update[0].silent = diagnosis.is_silent(health, intake.last_frame)
    for part in range(len(health)):
        if health[part].report:
            finding = diagnosis.of_part(intake.norms, part, health[part], port.kinds[part])
            _add_notice(port, part, finding)
            health[part].report = 0


@inlined_step
def _add_notice(port: Port, part: int, finding: diagnosis.Finding) -> None:
    notice = port.notices[port.update[0].notices]
    notice.cause, notice.ratio, notice.factor = finding
    notice.part = part
    port.update[0].notices += 1
