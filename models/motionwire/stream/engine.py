"""The compiled path from a client's frames to live readings and final segments.

    frame -> sensor checks -> clock -> features
    every `stride` frames, a step: evidence -+-> live filter -> reading
                                             +-> settling -> shapes -> segments

Everything is decided a frame at a time, so nothing depends on how frames were batched.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.compiled import inlined_step, kernel_step, lean_kernel
from motionwire.stream import clock as clocks
from motionwire.stream import sensor_checks, shapes
from motionwire.stream.clock import CLOCK, Source
from motionwire.stream.evidence import features, mixing
from motionwire.stream.evidence.features import Memory, Recipe
from motionwire.stream.evidence.mixing import Mixer, Pending
from motionwire.stream.inference import filter as filters
from motionwire.stream.inference import readout, refine, settle
from motionwire.stream.inference.filter import Chain, Particles
from motionwire.stream.inference.readout import Readout
from motionwire.stream.inference.settle import Promptness, Settling, Timing
from motionwire.stream.sensor_checks import Norms, Sensors
from motionwire.stream.shapes import Shapes

PROLONGED = 1.5  # times an action's usual length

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
    frame: Floats
    blended: Floats
    end: Floats
    mixing: mixing.Workspace
    settling: settle.Workspace
    shapes: shapes.Workspace


class Engine(NamedTuple):
    tables: Tables
    source: Source
    timing: Timing
    state: State
    work: Workspace


def new_engine(tables: Tables, source: Source, max_delay: float) -> Engine:
    mixer, chain, step = tables.judge, tables.chain, tables.judge.step_seconds
    lag, reach = int(mixer.lags.max(initial=0)), max(1, round(refine.REACH_SECONDS / step))
    # A slow client's frames come in lumps, and the last of a lump must still meet the deadline.
    lump = max(0.0, 1 / source.rate - 1 / source.model_rate)
    deadline = max(lag + 2, math.floor((max_delay - lump) / step - 1e-9))
    patience = min(deadline - 1, max(lag + 1, round(tables.promptness.patience_seconds / step)))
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
    work = Workspace(frame, blended, np.zeros(2), mixing_work, settling_work, shapes_work)
    return Engine(tables, source, timing, state, work)


@lean_kernel
def run(engine: Engine, frames: Floats, times: Floats, trace: Floats, stop: bool) -> int:
    """Take frames until there is something to report, and return how many were taken.

    The count is negated if segments wait in the outbox, or a sensor has a fault to report. `times`
    and `trace` may be empty; `trace` gets a reading for each frame. With `stop`, settle what is
    open instead.
    """
    source, state, clock = engine.source, engine.state, engine.state.clock[0]
    for row in range(1 if stop else len(frames)):
        if len(times):
            time = clocks.given_time(source, clock, times[row])
        else:
            time = clocks.own_time(source, clock)
        if clock.made and (stop or clocks.is_break(source, clock, time)):
            _stop(engine)
        if stop:
            break
        if clocks.admits(source, clock, time):
            _take(engine, frames[row], time)
        clock.next += 1
        if len(trace):
            for field in range(trace.shape[1]):
                trace[row, field] = state.reading[field]
        if engine.work.settling.outbox.size[0] or sensor_checks.has_report(state.sensors):
            return -(row + 1)
    return len(frames)


@inlined_step
def _take(engine: Engine, frame: Floats, time: float) -> None:
    tables, source, _, state, work = engine
    clock = state.clock[0]
    clocks.convert(source, frame, work.frame)
    period = min(time - clock.last_time, source.dropout) if clock.made else 1 / source.rate
    sound, misled = sensor_checks.check(tables.norms, state.sensors, work.frame, period)
    if clock.made == 0 and sound:
        clock.origin, state.memory.frames[0] = time, 0
        clock.set_back[1] = clock.dropout[1] = clock.dropout[2] = 0
        clock.heard[0], clock.heard[1] = clock.next, time
    if not sound:
        taken_back = min(misled, max(0.0, clock.heard[1] - clock.origin))
        clock.heard[0] -= taken_back * source.rate
        clock.heard[1] -= taken_back
    if clock.made or sound:
        _make_frames(engine, time, sound)
    if sound:
        if time - clock.heard[1] > source.dropout:
            clock.dropout[0], clock.dropout[2] = clock.heard[0] + 1, time
            clock.dropout[1] = clock.heard[1] + 1 / source.rate
            settle.postpone(state.settling, clock.heard[0] + 0.5, float(clock.next), time)
        clock.heard[0], clock.heard[1] = clock.next, time
    clock.last_index, clock.last_time = clock.next, time
    for channel in range(len(work.frame)):
        state.last_frame[channel] = work.frame[channel] if sound else np.nan


@inlined_step
def _make_frames(engine: Engine, time: float, sound: bool) -> None:
    """Make and absorb the model frames that lie up to this client frame."""
    tables, source, _, state, work = engine
    clock, marks = state.clock[0], state.settling.recent.marks
    unbroken = time - clock.last_time <= source.dropout or clock.made == 0
    while True:
        share = clocks.next_share(source, clock, time)
        if share < 0:
            break
        step, place = clock.made // tables.stride, clock.made % tables.stride
        known = sound and (unbroken or share == 1)
        now = time - (1 - share) * (time - clock.last_time)
        if place == 0:
            mark = marks[step % len(marks)]
            if known:
                mark[0], mark[1] = clock.next - (1 - share) * (clock.next - clock.last_index), now
            else:  # no boundary lies inside a dropout
                mark[0], mark[1] = clock.heard[0] + 1, clock.heard[1] + 1 / source.rate
        if known:
            clocks.blend(state.last_frame, work.frame, share, work.blended)
            features.absorb(tables.recipe, state.memory, work.blended)
        clock.made += 1
        if place == tables.stride - 1:
            _step(engine, step, 0.0 if known else now - clock.heard[1])


@inlined_step
def _step(engine: Engine, step: int, unheard: float) -> None:
    """`unheard` is the seconds since the last sound frame."""
    tables, _, timing, state, work = engine
    mixed, missing, known = work.mixing, 1.0, unheard < features.HOLD_SECONDS
    if known:
        missing = features.describe(tables.recipe, state.memory, mixed.features)
        mixing.weigh(tables.judge, state.pending, step, missing, mixed)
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
    if known:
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
    """Finish each segment in the outbox after the first `given`: its end, and its likeness."""
    tables, source, _, state, work = engine
    clock, rate = state.clock[0], source.model_rate / tables.stride
    for final in work.settling.outbox.finals[given : work.settling.outbox.size[0]]:
        if clock.dropout[1] < final.end[1] <= clock.dropout[2]:
            final.end[0], final.end[1] = clock.dropout[0], clock.dropout[1]
        start, end = (
            clocks.elapsed(clock, final.start) * rate,
            clocks.elapsed(clock, final.end) * rate,
        )
        likeness = shapes.compare(
            tables.shapes, state.path, final.action, start, end, step, work.shapes
        )
        usual = tables.readout.typical_seconds[final.action] * rate
        if end - start > PROLONGED * usual:  # a wave or a walk that just went on for longer
            latest = shapes.compare(
                tables.shapes, state.path, final.action, end - usual, end, step, work.shapes
            )
            likeness = latest if latest[0] + latest[1] > likeness[0] + likeness[1] else likeness
        final.likeness[0], final.likeness[1] = likeness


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
    tables, source, timing, state, work = engine
    clock, outbox = state.clock[0], work.settling.outbox
    given = outbox.size[0]
    steps = clock.made // tables.stride
    for step in range(max(0, steps - timing.lag), steps):
        _settle(engine, step)
    if steps:
        work.end[0], work.end[1] = clock.heard[0] + 1, clock.heard[1] + 1 / source.rate
        settle.finish(tables.chain, timing, state.settling, steps - 1, work.end, outbox)
        _complete(engine, given, steps - 1)
    clock.made = 0
    readout.clear(state.reading)
