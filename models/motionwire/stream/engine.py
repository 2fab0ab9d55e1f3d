"""The compiled path from a client's frames to live readings and final segments.

    frame -> sensor checks -> clock -> features
    every `stride` frames, a step: evidence -+-> live filter -> reading
                                             +-> settling -> shapes -> publishing -> segments

Everything is decided a frame at a time, so nothing depends on how frames were batched.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.compiled import inlined_step, kernel_step
from motionwire.stream import clock as clocks
from motionwire.stream import intake as intakes
from motionwire.stream import publishing, sensor_checks, shapes
from motionwire.stream.clock import CLOCK, Source
from motionwire.stream.evidence import features, mixing
from motionwire.stream.evidence.features import Memory, Recipe
from motionwire.stream.evidence.mixing import Mixer, Pending
from motionwire.stream.inference import filter as filters
from motionwire.stream.inference import readout, refine, settle
from motionwire.stream.inference.filter import BACKGROUND, Chain, Particles
from motionwire.stream.inference.readout import Readout
from motionwire.stream.inference.settle import Promptness, Settling, Timing
from motionwire.stream.intake import Intake
from motionwire.stream.ledger import Ledger, new_ledger
from motionwire.stream.placing import in_one_block
from motionwire.stream.publishing import Publisher
from motionwire.stream.sensor_checks import Norms, Sensors
from motionwire.stream.shapes import Shapes

PROLONGED = 1.5  # times an action's usual length
SLIVER, SLIVER_SECONDS = 0.15, 0.4  # of an action's usual length, and at most: too short to be one

F32 = np.float32


class Tables(NamedTuple):
    """All that a model has learned."""

    recipe: Recipe
    judge: Mixer
    """Under the name that artifacts store."""
    chain: Chain
    readout: Readout
    stride: int
    """Frames a step."""
    slots: int
    """Particles a mode."""
    promptness: Promptness
    shapes: Shapes
    norms: Norms


class State(NamedTuple):
    """All that a session must remember. Snapshots hold its arrays in this order."""

    clock: Array
    last_frame: Floats
    memory: Memory
    pending: Pending
    particles: Particles
    reading: Floats
    settling: Settling
    sensors: Sensors
    path: Array
    """See `shapes`."""


class Workspace(NamedTuple):
    blended: Floats
    end: Floats
    mixing: mixing.Workspace
    settling: settle.Workspace
    shapes: shapes.Workspace


class Engine(NamedTuple):
    tables: Tables
    intake: Intake
    timing: Timing
    least_part: float
    """Of an action's usual length: a shorter segment that lacks a stage is left out."""
    state: State
    work: Workspace
    publisher: Publisher
    ledger: Ledger


def waits(
    source: Source, max_delay: float, patience_seconds: float, lag: int, step: float
) -> tuple[int, int]:
    """The patience and the deadline of `Timing`, in steps of `step` seconds."""
    # A slow client's frames come in lumps, and the last of a lump must still meet the deadline.
    lump = max(0.0, 1 / source.rate - 1 / source.model_rate)
    deadline = max(lag + 2, math.floor((max_delay - lump) / step - 1e-9))
    return min(deadline - 1, max(lag + 1, round(patience_seconds / step))), deadline


def new_engine(
    tables: Tables, calibration: Floats, max_delay: float, least_part: float, source: Source
) -> Engine:
    mixer, chain, step = tables.judge, tables.chain, tables.judge.step_seconds
    lag, reach = int(mixer.lags.max(initial=0)), max(1, round(refine.REACH_SECONDS / step))
    patience, deadline = waits(source, max_delay, tables.promptness.patience_seconds, lag, step)
    sharpness = 1 / (step * (mixer.settle_mix.network or mixer.settle_mix.kalman))
    refinement = refine.OBSERVATIONS_A_SECOND * step * sharpness
    timing = Timing(lag, patience, deadline, reach, sharpness, refinement, tables.promptness)
    ring, channels = deadline + reach + 3, len(source.columns)
    pending, mixing_work = mixing.new_workspace(mixer, features.width(tables.recipe))
    state = State(
        clock=np.zeros(1, CLOCK),
        last_frame=np.zeros(channels, F32),
        memory=features.new_memory(tables.recipe),
        pending=pending,
        particles=filters.new_particles(len(chain.entry), tables.slots),
        reading=np.zeros(readout.POSTERIOR + len(chain.switches)),
        settling=settle.new_settling(chain, tables.slots, ring),
        sensors=sensor_checks.new_sensors(tables.norms),
        path=shapes.new_path(tables.shapes),
    )
    capacity = 2 * (ring + math.ceil(source.longest_pause / step))  # what one frame can make final
    settling_work = settle.new_workspace(chain, tables.slots, capacity)
    frame, blended = np.zeros((2, channels), F32)
    shapes_work = shapes.new_workspace(len(chain.switches))
    work = Workspace(blended, np.zeros(2), mixing_work, settling_work, shapes_work)
    intake = Intake(source, tables.norms, state.sensors, state.last_frame, frame)
    publisher = publishing.new_publisher(calibration, step)
    ledger = new_ledger(len(chain.switches), capacity)
    engine = Engine(tables, intake, timing, least_part, state, work, publisher, ledger)
    return in_one_block(engine, shared=(tables, tables.norms, tables.promptness, source))


@inlined_step
def run(engine: Engine, frames: Floats, times: Floats, trace: Floats, stop: bool) -> int:
    """Take frames until there is something to report, and return how many were taken.

    The count is negated if the ledger may have fresh segments, or there is a fault to report.
    `times` and `trace` may be empty; `trace` gets a reading for each frame. With `stop`, settle
    what is open instead.
    """
    source, state, clock = engine.intake.source, engine.state, engine.state.clock[0]
    outbox, taken = engine.work.settling.outbox, len(frames)
    outbox.size[0] = engine.ledger.book[0].fresh = 0
    for row in range(1 if stop else len(frames)):
        time = clocks.time_of(source, clock, times, row)
        if clock.made and (stop or clocks.is_break(source, clock, time)):
            _stop(engine)
        if stop:
            break
        if clocks.admits(source, clock, time):
            _take(engine, frames[row], time)
        intakes.pass_on(clock, state.reading, trace, row)
        if outbox.size[0] or sensor_checks.has_report(state.sensors):
            taken = -(row + 1)
            break
    if outbox.size[0]:
        finals, size = outbox.finals[: outbox.size[0]], state.memory.stance[0].size
        publishing.publish(
            engine.publisher, finals, size, source.rate, source.dropout, engine.ledger
        )
    return taken


@inlined_step
def _take(engine: Engine, frame: Floats, time: float) -> None:
    clock = engine.state.clock[0]
    sound = intakes.receive(engine.intake, clock, frame, time)
    if clock.made == 0 and sound:
        engine.state.memory.frames[0] = 0
    if clock.made or sound:
        _make_frames(engine, time, sound)
    if intakes.remember(engine.intake, clock, time, sound):
        settle.postpone(engine.state.settling, clock.dropout_frame - 0.5, float(clock.next), time)


@inlined_step
def _make_frames(engine: Engine, time: float, sound: bool) -> None:
    """Make and absorb the model frames that lie up to this client frame."""
    tables, intake, state, work = engine.tables, engine.intake, engine.state, engine.work
    source, clock, marks = intake.source, state.clock[0], state.settling.recent.marks
    while True:
        share = clocks.next_share(source, clock, time)
        if share < 0:
            break
        step, place = clock.made // tables.stride, clock.made % tables.stride
        known = sound and clocks.is_drawn(source, clock, time, share)
        if place == 0:
            clocks.mark(source, clock, time, share, known, marks[step % len(marks)])
        if known:
            clocks.blend(intake.last_frame, intake.frame, share, work.blended)
            features.absorb(tables.recipe, state.memory, work.blended)
        clock.made += 1
        if place == tables.stride - 1:
            unheard = 0.0 if known else clocks.time_at(clock, time, share) - clock.heard_time
            _step(engine, step, unheard)


@inlined_step
def _step(engine: Engine, step: int, unheard: float) -> None:
    """`unheard` is the seconds since the last sound frame."""
    tables, timing, state, work = engine.tables, engine.timing, engine.state, engine.work
    mixed, missing, known = work.mixing, 1.0, unheard < features.HOLD_SECONDS
    if known:
        missing = features.describe(tables.recipe, state.memory, mixed.features)
        distrusted = sensor_checks.moves_as_if_turned(state.sensors)
        turned = mixing.weigh(tables.judge, state.pending, step, missing, distrusted, mixed)
        sensor_checks.vote_on_mounting(
            tables.norms, state.sensors, turned, tables.judge.step_seconds
        )
    else:
        first = unheard - tables.judge.step_seconds < features.HOLD_SECONDS
        mixing.carry_over(
            state.pending, step, unheard, first, tables.readout.typical_seconds, mixed
        )
    shapes.note(tables.shapes, state.path, step, state.memory.levels[0])
    state_logit = state.pending.state_logit[step % len(state.pending.state_logit)]
    filters.advance(
        tables.chain,
        state.particles,
        step,
        mixed.live,
        state_logit,
        filters.SUM,
        work.settling.filter,
    )
    if known and not sensor_checks.moves_as_if_turned(state.sensors):
        readout.read(tables.readout, state.particles, step, mixed.present, missing, state.reading)
    else:
        readout.clear(state.reading)
    if step >= timing.lag:
        given = work.settling.outbox.size[0]
        _settle(engine, step - timing.lag)
        if work.settling.outbox.size[0] > given:
            _complete(engine, given, step)


@kernel_step
def _complete(engine: Engine, given: int, step: int) -> None:
    """Finish each segment in the outbox after the first `given`: its end, and its likeness.

    A sliver becomes background.
    """
    tables, intake, state, work = engine.tables, engine.intake, engine.state, engine.work
    clock, rate = state.clock[0], intake.source.model_rate / tables.stride
    for final in work.settling.outbox.finals[given : work.settling.outbox.size[0]]:
        if clock.dropout_time < final.end[1] <= clock.dropout_end:
            final.end[0], final.end[1] = clock.dropout_frame, clock.dropout_time
        last_heard = clock.heard_time + 1 / intake.source.rate
        if last_heard < final.end[1] and clock.last_time > last_heard + features.HOLD_SECONDS:
            final.end[0], final.end[1] = clock.heard_frame + 1, last_heard  # in a dropout still
        typical = tables.readout.typical_seconds[final.action]
        frames = round(final.end[0]) - round(final.start[0])
        seconds = max(final.end[1] - final.start[1], frames / intake.source.rate)
        given_up = not final.whole and seconds < engine.least_part * typical
        if given_up or seconds < min(SLIVER * typical, SLIVER_SECONDS):
            final.action = BACKGROUND
            continue
        start, end = (
            clocks.elapsed(clock, final.start) * rate,
            clocks.elapsed(clock, final.end) * rate,
        )
        likeness = shapes.compare(
            tables.shapes, state.path, final.action, start, end, step, work.shapes
        )
        usual = typical * rate
        if end - start > PROLONGED * usual:  # a wave or a walk that just went on for longer
            latest = shapes.compare(
                tables.shapes, state.path, final.action, end - usual, end, step, work.shapes
            )
            likeness = latest if latest[0] + latest[1] > likeness[0] + likeness[1] else likeness
        # The examples had all their sensors, so a segment that lacks some is bound to be far.
        sound = sensor_checks.share_sound(tables.norms, state.sensors) or 1.0
        final.likeness[0], final.likeness[1] = sound * likeness[0], likeness[1]


@inlined_step
def _settle(engine: Engine, step: int) -> None:
    pending, at = engine.state.pending, step % len(engine.state.pending.state_logit)
    settle.advance(
        engine.tables.chain,
        engine.timing,
        engine.state.settling,
        step,
        pending.evidence[at],
        pending.state_logit[at],
        engine.work.settling,
    )


@kernel_step
def _stop(engine: Engine) -> None:
    """Settle the steps that were waiting for hindsight, and close what is open."""
    tables, timing, state, work = engine.tables, engine.timing, engine.state, engine.work
    clock, outbox = state.clock[0], work.settling.outbox
    given = outbox.size[0]
    steps = clock.made // tables.stride
    for step in range(max(0, steps - timing.lag), steps):
        _settle(engine, step)
    if steps:
        clocks.mark_end(engine.intake.source, clock, work.end)
        settle.finish(tables.chain, timing, state.settling, steps - 1, work.end, outbox)
        _complete(engine, given, steps - 1)
    clock.made = 0
    readout.clear(state.reading)
