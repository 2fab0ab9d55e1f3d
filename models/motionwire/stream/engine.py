"""The compiled path from a client's frames to live readings and final segments.

    frame -> clock -> features -> every `stride` frames, a step: evidence -+-> live filter
                                                                           +-> settling

Everything is decided a frame at a time, so nothing depends on how frames were batched.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.compiled import kernel_step, lean_kernel
from motionwire.stream import clock as clocks
from motionwire.stream.clock import CLOCK, Source
from motionwire.stream.evidence import features, mixing
from motionwire.stream.evidence.features import Memory, Recipe
from motionwire.stream.evidence.mixing import Mixer, Pending
from motionwire.stream.inference import filter as filters
from motionwire.stream.inference import readout, refine, settle
from motionwire.stream.inference.filter import Chain, Particles
from motionwire.stream.inference.readout import Readout
from motionwire.stream.inference.settle import Settling, Timing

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


class State(NamedTuple):
    """All that a session must remember. Snapshots hold its arrays in this order."""

    clock: Array
    last_frame: Floats
    memory: Memory
    pending: Pending
    particles: Particles
    reading: Floats
    settling: Settling
    window: Floats
    """(3, channel) the count, sum and sum of squares of the latest frames, for `sensor_checks`."""
    window_frames: Array


class Workspace(NamedTuple):
    frame: Floats
    blended: Floats
    end: Floats
    mixing: mixing.Workspace
    settling: settle.Workspace


class Engine(NamedTuple):
    tables: Tables
    source: Source
    timing: Timing
    window_limit: int
    state: State
    work: Workspace


def new_engine(tables: Tables, source: Source, max_delay: float, window_seconds: float) -> Engine:
    mixer, chain, step = tables.judge, tables.chain, tables.judge.step_seconds
    lag, reach = int(mixer.lags.max(initial=0)), max(1, round(refine.REACH_SECONDS / step))
    # A slow client's frames come in lumps, and the last of a lump must still meet the deadline.
    lump = max(0.0, 1 / source.rate - 1 / source.model_rate)
    deadline = max(lag + 2, math.floor((max_delay - lump) / step - 1e-9))
    patience = min(deadline - 1, max(lag + 1, round(settle.PATIENCE_SECONDS / step)))
    sharpness = 1 / (step * (mixer.settle_mix.network or mixer.settle_mix.kalman))
    refinement = refine.OBSERVATIONS_A_SECOND * step * sharpness
    timing = Timing(lag, patience, deadline, reach, sharpness, refinement)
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
        window=np.zeros((3, channels)),
        window_frames=np.zeros(1, np.int64),
    )
    capacity = 2 * (ring + math.ceil(source.longest_pause / step))  # what one frame can make final
    settling_work = settle.new_workspace(chain, tables.slots, capacity)
    frame, blended = np.zeros((2, channels), F32)
    work = Workspace(frame, blended, np.zeros(2), mixing_work, settling_work)
    return Engine(tables, source, timing, max(2, round(window_seconds * source.rate)), state, work)


@lean_kernel
def run(engine: Engine, frames: Floats, times: Floats, trace: Floats, stop: bool) -> int:
    """Take frames until there is something to report, and return how many were taken.

    The count is negated if segments wait in the outbox or the window is full. `times` and `trace`
    may be empty; `trace` gets a reading for each frame. With `stop`, settle what is open instead.
    """
    state, clock = engine.state, engine.state.clock[0]
    for row in range(1 if stop else len(frames)):
        time = times[row] if len(times) else _own_time(engine.source, clock)
        if clock.made and (stop or clocks.is_break(engine.source, clock, time)):
            _stop(engine)
        if stop:
            break
        if clock.made == 0 or time > clock.last_time:  # a repeated time is skipped
            _take(engine, frames[row], time)
        clock.next += 1
        if len(trace):
            for field in range(trace.shape[1]):
                trace[row, field] = state.reading[field]
        if engine.work.settling.outbox.size[0] or state.window_frames[0] >= engine.window_limit:
            return -(row + 1)
    return len(frames)


@kernel_step
def _own_time(source: Source, clock: clocks.Clock) -> float:
    """The time of a frame that came without one. Once a client has sent times, they carry on."""
    by_count, was_by_count = clock.next / source.rate, clock.last_index / source.rate
    if abs(clock.last_time - was_by_count) < 1e-9 * (1 + was_by_count):
        return float(by_count)
    return float(clock.last_time + (clock.next - clock.last_index) / source.rate)


@kernel_step
def _take(engine: Engine, frame: Floats, time: float) -> None:
    """Make and absorb the model frames that lie up to this client frame."""
    tables, source, _, _, state, work = engine
    clock, marks = state.clock[0], state.settling.recent.marks
    clocks.convert(source, frame, work.frame)
    if clock.made == 0:
        clock.origin, state.memory.frames[0] = time, 0
    while True:
        share = clocks.next_share(source, clock, time)
        if share < 0:
            break
        step, place = clock.made // tables.stride, clock.made % tables.stride
        if place == 0:
            mark = marks[step % len(marks)]
            mark[0] = clock.next - (1 - share) * (clock.next - clock.last_index)
            mark[1] = time - (1 - share) * (time - clock.last_time)
        clocks.blend(state.last_frame, work.frame, share, work.blended)
        features.absorb(tables.recipe, state.memory, work.blended)
        clock.made += 1
        if place == tables.stride - 1:
            _step(engine, step)
    clock.last_index, clock.last_time = clock.next, time
    state.window_frames[0] += 1
    for channel in range(len(work.frame)):
        value = state.last_frame[channel] = work.frame[channel]
        if not math.isnan(value):
            state.window[0, channel] += 1
            state.window[1, channel] += value
            state.window[2, channel] += np.float64(value) ** 2


@kernel_step
def _step(engine: Engine, step: int) -> None:
    tables, _, timing, _, state, work = engine
    mixed = work.mixing
    missing = features.describe(tables.recipe, state.memory, mixed.features)
    mixing.weigh(tables.judge, state.pending, step, missing, mixed)
    filters.advance(
        tables.chain,
        state.particles,
        step,
        mixed.live,
        mixed.estimate.state_logit,
        filters.SUM,
        work.settling.filter,
    )
    readout.read(tables.readout, state.particles, step, mixed.present, missing, state.reading)
    if step >= timing.lag:
        _settle(engine, step - timing.lag)


@kernel_step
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
    tables, source, timing, _, state, work = engine
    clock = state.clock[0]
    steps = clock.made // tables.stride
    for step in range(max(0, steps - timing.lag), steps):
        _settle(engine, step)
    if steps:
        work.end[0], work.end[1] = clock.last_index + 1, clock.last_time + 1 / source.rate
        outbox = work.settling.outbox
        settle.finish(tables.chain, timing, state.settling, steps - 1, work.end, outbox)
    clock.made = 0
    for field in range(len(state.reading)):
        state.reading[field] = 0
