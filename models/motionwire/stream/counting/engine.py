"""The compiled path from a client's frames to repetitions.

    frame -> sensor checks -> clock -> ticks -> view -> octaves -+-> periods -> a cycle is taken up
                                   |                             +-> following it -> sets
                                   +-> the namer's opinions, if there is one

Everything is decided a frame at a time, so nothing depends on how frames were batched.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.compiled import inlined_step, kernel_step
from motionwire.stream import clock as clocks
from motionwire.stream import intake as intakes
from motionwire.stream import sensor_checks
from motionwire.stream.clock import CLOCK, Source
from motionwire.stream.counting import cycle as cycles
from motionwire.stream.counting import following, naming, octaves, periods, publishing, sets, travel
from motionwire.stream.counting import view as views
from motionwire.stream.counting.following import Follower, Piece
from motionwire.stream.counting.naming import Namer, Naming
from motionwire.stream.counting.octaves import KEPT, STRIDES, TICK_RATE, Octaves
from motionwire.stream.counting.periods import Periods
from motionwire.stream.counting.publishing import Publisher
from motionwire.stream.counting.sets import Outbox, Sets
from motionwire.stream.counting.view import View
from motionwire.stream.evidence.features import Memory
from motionwire.stream.inference import readout
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.intake import Intake
from motionwire.stream.ledger import Ledger, new_ledger
from motionwire.stream.placing import in_one_block
from motionwire.stream.sensor_checks import Norms, Sensors

MARKS_A_SECOND = 5.0
# The probabilities of rest above which no cycle is taken up, and a repetition is not counted.
REST_AT_FIRST = 0.8
REST_IN_A_SET = 0.75
LEAST_RANGE = 0.4  # of a lift that is not finished
RESUMES = 0.6  # the probability that a set is not over, just after its motion has stopped

TICKING = np.dtype(
    [
        ("ticks", "i8"),  # since counting last began
        ("filled", "f8"),  # the share of the next that frames have covered
        ("size", "f8"),  # see `view.look`
        ("origin", "f8"),  # the time of tick 0
    ]
)

F32 = np.float32


class State(NamedTuple):
    """All that a session must remember. Snapshots hold its arrays in this order."""

    clock: Array
    last_frame: Floats
    sensors: Sensors
    reading: Floats
    marks: Floats
    """(mark, 2) a ring: see `clock.mark`."""
    ticking: Array
    held: Floats
    """(channel,) each one's latest value."""
    mean: Floats
    """(channel,) over the tick so far."""
    signals: Floats
    octaves: Octaves
    periods: Periods
    follower: Follower
    sets: Sets
    opinions: Floats
    memory: Memory
    """The namer's."""


class Workspace(NamedTuple):
    blended: Floats
    before: Floats
    """The last tick's signals."""
    votes: Floats
    end: Floats
    repetition: Array
    following: following.Workspace
    outbox: Outbox


class Engine(NamedTuple):
    viewed: View
    naming: Naming
    intake: Intake
    mark_frames: int
    """Model frames between two marks."""
    max_delay: float
    state: State
    work: Workspace
    publisher: Publisher
    ledger: Ledger


def frames_a_mark(source: Source) -> int:
    return math.ceil(source.model_rate / MARKS_A_SECOND)


def new_engine(
    view: View, namer: Namer | None, norms: Norms, source: Source, max_delay: float
) -> Engine:
    names, opinions = naming.new_naming(namer), naming.new_opinions(namer)
    actions, mark_frames = opinions.shape[1], frames_a_mark(source)
    kept_frames = (KEPT + 3) * STRIDES[-1] / TICK_RATE * source.model_rate
    last_frame, held, mean, frame, blended = np.zeros((5, len(source.columns)), F32)
    signals, before = np.zeros((2, len(view.groups)), F32)
    state = State(
        clock=np.zeros(1, CLOCK),
        last_frame=last_frame,
        sensors=sensor_checks.new_sensors(norms),
        reading=np.zeros(readout.POSTERIOR + actions),
        marks=np.zeros((math.ceil(kept_frames / mark_frames) + 2, 2)),
        ticking=np.zeros(1, TICKING),
        held=held,
        mean=mean,
        signals=signals,
        octaves=octaves.new_octaves(view),
        periods=periods.new_periods(),
        follower=following.new_follower(view),
        sets=sets.new_sets(actions),
        opinions=opinions,
        memory=names.memory,
    )
    work = Workspace(
        blended=blended,
        before=before,
        votes=np.zeros(actions),
        end=np.zeros(2),
        repetition=np.zeros(1, sets.REPETITION),
        following=following.new_workspace(view),
        outbox=sets.new_outbox(),
    )
    intake = Intake(source, norms, state.sensors, last_frame, frame)
    publisher = publishing.new_publisher(sets.OUTBOX_SIZE)
    ledger = new_ledger(actions, sets.OUTBOX_SIZE)
    engine = Engine(view, names, intake, mark_frames, max_delay, state, work, publisher, ledger)
    return in_one_block(engine, shared=(view, names.namer, norms, source))


@inlined_step
def run(engine: Engine, frames: Floats, times: Floats, trace: Floats, stop: bool) -> int:
    """As the recogniser's `engine.run`."""
    source, state, clock = engine.intake.source, engine.state, engine.state.clock[0]
    outbox, taken = engine.work.outbox, len(frames)
    outbox.size[0] = engine.ledger.book[0].fresh = 0
    for row in range(1 if stop else len(frames)):
        time = clocks.time_of(source, clock, times, row)
        if clock.made and (stop or clocks.is_break(source, clock, time)):
            _stop(engine)
        if stop:
            break
        if clocks.admits(source, clock, time):
            sound = intakes.receive(engine.intake, clock, frames[row], time)
            if clock.made or sound:
                _advance(engine, time, sound)
            intakes.remember(engine.intake, clock, time, sound)
        if clock.made == 0:
            sets.end_if_rested(state.sets, time, outbox)
        intakes.pass_on(clock, state.reading, trace, row)
        if outbox.size[0] or sensor_checks.has_report(state.sensors):
            taken = -(row + 1)
            break
    done, resting = outbox.repetitions[: outbox.size[0]], state.sets.current[0].action == BACKGROUND
    publishing.publish(engine.publisher, done, resting, source.rate, engine.ledger)
    return taken


@inlined_step
def _advance(engine: Engine, time: float, sound: bool) -> None:
    """Go through the model frames that lie up to this client frame, and their ticks."""
    state, ticking = engine.state, engine.state.ticking[0]
    while _make_frame(engine, time, sound):
        left = TICK_RATE / engine.intake.source.model_rate
        while left > 1e-9:
            left -= _fill_tick(state, left)
            if ticking.filled <= 1 - 1e-9:
                break
            tick = ticking.ticks
            _observe(engine, tick)
            changed = _align(state, tick, engine.work.following)
            if _wants_cycle(state, tick):
                changed |= _consider(engine, tick)
            if changed:
                _follow(engine, tick, np.False_)
            if changed or tick % naming.INTERVAL == 0:
                _weigh_label(state.sets, naming.latest_rest(state.opinions, tick), state.reading)
            ticking.ticks, ticking.filled = tick + 1, 0.0


@inlined_step
def _make_frame(engine: Engine, time: float, sound: bool) -> bool:
    """Hold the next model frame, if it is due. A missing value holds its last."""
    intake, state, blended = engine.intake, engine.state, engine.work.blended
    source, clock, ticking = intake.source, state.clock[0], state.ticking[0]
    share = clocks.next_share(source, clock, time)
    if share < 0:
        return False
    if clock.made == 0:
        since = (time - ticking.origin) * TICK_RATE
        following.restart(state.follower, since if since > ticking.ticks else np.inf)
        ticking.ticks, ticking.filled, ticking.origin = 0, 0.0, time
    known = sound and clocks.is_drawn(source, clock, time, share)
    if clock.made % engine.mark_frames == 0:
        mark = state.marks[clock.made // engine.mark_frames % len(state.marks)]
        clocks.mark(source, clock, time, share, known, mark)
    if known:
        clocks.blend(intake.last_frame, intake.frame, share, blended)
        naming.absorb(engine.naming, blended, clock.made == 0)
        for channel in range(len(blended)):
            if not math.isnan(blended[channel]):
                state.held[channel] = max(-1e15, min(blended[channel], 1e15))
    clock.made += 1
    return True


@inlined_step
def _fill_tick(state: State, ticks: float) -> float:
    """A tick is its frames' mean. Give it what it has room for of a frame that covers so many
    `ticks`, and return how much that is."""
    ticking, mean = state.ticking[0], state.mean
    taken = float(min(ticks, 1 - ticking.filled))
    ticking.filled += taken
    share = F32(taken / ticking.filled)
    for channel in range(len(mean)):
        mean[channel] = (F32(1) - share) * mean[channel] + share * state.held[channel]
    return taken


@inlined_step
def _observe(engine: Engine, tick: int) -> None:
    """Take a full tick into the octaves, and into the evidence for each period."""
    view, state, work, ticking = engine.viewed, engine.state, engine.work, engine.state.ticking[0]
    if tick == 0:
        views.look(view, state.mean, state.signals)  # so that nothing shakes in the first
    for signal in range(len(state.signals)):
        work.before[signal] = state.signals[signal]
    size = views.look(view, state.mean, state.signals)
    ticking.size += (size - ticking.size) / min(tick + 1, 10 * TICK_RATE)
    if tick == 0:
        octaves.restart(state.octaves, state.signals)
        periods.restart(state.periods)
    octaves.absorb(state.octaves, state.signals, work.before if tick else state.signals)
    naming.give_opinion(engine.naming, state.opinions, tick)
    for octave in range(len(STRIDES)):
        if tick % STRIDES[octave] == 0:
            number = tick // STRIDES[octave]
            octaves.take_sample(view, state.octaves, octave, number, ticking.size)
            periods.compare(state.periods, state.octaves, octave, number)


@inlined_step
def _align(state: State, tick: int, work: following.Workspace) -> bool:
    """Take the cycle's search one sample on, if there is a cycle and this tick made a sample."""
    cycle, facts = state.follower.cycle, state.follower.cycle.facts[0]
    if facts.bins == 0 or tick % STRIDES[facts.octave]:
        return False
    latest = tick // STRIDES[facts.octave]
    cycles.search(cycle, state.octaves, latest, latest, work.cycles)
    return True


@inlined_step
def _wants_cycle(state: State, tick: int) -> bool:
    if tick % periods.INTERVAL:
        return False
    periods.search(state.periods, tick)
    return following.wants_cycle(state.follower, state.periods, tick)


@kernel_step
def _consider(engine: Engine, tick: int) -> bool:
    """Take up the cycle of the leading period, if it repeats and is no rest."""
    state, work, votes = engine.state, engine.work.following, engine.work.votes
    lead = state.periods.lead[0]
    period = periods.TICKS[lead.period]
    rest = naming.poll(state.opinions, tick - 2 * period, tick, tick, votes)
    if rest > REST_AT_FIRST:
        return False
    action = naming.leader(votes)
    sides = following.sides_in(engine.viewed, state.octaves, lead.period, tick, work)
    worth = sides * naming.worth(engine.naming, action, period / (sides * TICK_RATE))
    fit = following.try_cycle(
        state.follower, engine.viewed, state.octaves, state.periods, worth, tick, work
    )
    if fit.progress == 0:
        return False
    named = state.sets.current[0].action
    renamed = (
        named != BACKGROUND and action != named and sets.share(votes, action) > sets.CLEAR_VOTE
    )
    if renamed or not following.is_same_exercise(state.follower, work.candidate):
        sets.end(state.sets, engine.work.outbox)
    way = following.take_up(
        state.follower, engine.viewed, state.octaves, state.periods, fit, worth, tick, work
    )
    if not sets.has_begun(state.sets):
        state.follower.place[0].way = way
    return True


@kernel_step
def _follow(engine: Engine, tick: int, stopped: np.bool_) -> None:
    """Count the repetitions that are due, and read off how far the next has got."""
    state, work = engine.state, engine.work
    follower, facts = state.follower, state.follower.cycle.facts[0]
    stride, path = STRIDES[facts.octave], work.following.cycles.path
    latest, most_ticks = tick // stride, engine.max_delay * TICK_RATE
    while True:
        piece = following.next_piece(follower, latest, path)
        due = stopped or following.is_due(follower, piece, latest, most_ticks)
        if not (due and following.is_done(follower, piece) and sets.has_room(work.outbox)):
            break
        counted = _count(engine, piece, tick)
        following.pass_over(follower, state.octaves, piece, counted, latest, work.following)
    under_way = piece.last == latest or piece.cut or piece.progress >= following.MOSTLY_DONE
    open_from = piece.first * stride if under_way else tick
    sets.end_if_rested(state.sets, _locate(engine, open_from)[1], work.outbox)
    following.forget_if_unused(follower, tick)
    if facts.bins == 0:
        sets.end(state.sets, work.outbox)
    readout.clear(state.reading)
    place = follower.place[0]
    now = path[latest % KEPT] if latest >= place.cursor else cycles.IDLE
    going_on = now != cycles.IDLE or tick - place.last_end < place.period
    if going_on and state.sets.current[0].action != BACKGROUND:
        _read(state, piece, latest, now)


@inlined_step
def _count(engine: Engine, piece: Piece, tick: int) -> bool:
    """Add a piece to its set, unless it looks like rest or went nowhere."""
    state, work = engine.state, engine.work
    cycle, octave = state.follower.cycle, state.follower.cycle.facts[0].octave
    stride, places = STRIDES[octave], work.following.places
    path, repetition = work.following.cycles.path, work.repetition[0]
    rest = naming.poll(state.opinions, piece.first * stride, piece.last * stride, tick, work.votes)
    if rest > REST_IN_A_SET:
        return False
    mismatch = cycles.mismatch_along(cycle, state.octaves, path, piece.first, piece.last)
    likeness = 1 - (mismatch / cycles.MOST_MISMATCH) ** 2
    repetition.confidence = (1 - rest / 2) * likeness
    span = following.whole_span(state.follower, piece, tick // stride, path)
    place = state.follower.place[0]
    travel.find_places(engine.viewed, state.octaves, span, place.way, places)
    start, farthest, end, repetition.range = travel.measure(places, span)
    # A force that stops abruptly leaves an echo in the octaves, which looks like half a lift.
    # A lift that the stream's end cuts off is spared, as its range cannot be measured.
    unfinished = not piece.cut and piece.progress < following.WHOLE and piece.last < tick // stride
    stirred = repetition.range < LEAST_RANGE * state.sets.current[0].usual_range
    if unfinished and stirred and travel.is_by_force(place.way):
        return False
    place.last_start = span.first * stride
    octaves.note_exercise(state.octaves)
    repetition.out = (farthest - start) / (end - start)
    late = octaves.delay(octave) - 0.5
    repetition.start[0], repetition.start[1] = _locate(engine, start * stride - late)
    repetition.end[0], repetition.end[1] = _locate(engine, end * stride - late)
    proof = sets.proof_of(likeness, rest, (span.last + 1 - span.first) * stride / TICK_RATE)
    sets.add(state.sets, repetition, proof, work.votes, work.outbox)
    return True


@inlined_step
def _locate(engine: Engine, tick: float) -> tuple[float, float]:
    """The client's frame number and time at a recent tick."""
    source, clock, end = engine.intake.source, engine.state.clock[0], engine.work.end
    marks_a_tick = source.model_rate / (TICK_RATE * engine.mark_frames)
    place, latest = max(0.0, tick) * marks_a_tick, (clock.made - 1) // engine.mark_frames
    frame, time = clocks.locate(engine.state.marks, min(place, latest))
    if place <= latest:
        return frame, time
    beyond = (place - latest) / (marks_a_tick * TICK_RATE)
    clocks.mark_end(source, clock, end)
    return min(frame + beyond * source.rate, end[0]), min(time + beyond, end[1])


@inlined_step
def _read(state: State, piece: Piece, latest: int, place: int) -> None:
    """Fill the reading, in a named set whose best path is in the state `place`."""
    facts, reading = state.follower.cycle.facts[0], state.reading
    reading[readout.ACTION] = state.sets.current[0].action
    if place == cycles.IDLE:
        return
    part = cycles.part_of(facts, place)
    first, end = cycles.first_bin(facts, part), cycles.first_bin(facts, part + 1)
    began = piece.first if piece.last == latest else piece.last + 1
    reading[readout.PROGRESS] = (place + 0.5 - first) / (end - first)
    reading[readout.STAGE] = reading[readout.PRIMITIVE] = int(3 * reading[readout.PROGRESS])
    reading[readout.ELAPSED] = (latest + 1 - began) * STRIDES[facts.octave] / TICK_RATE
    reading[readout.BOUNDARY] = reading[readout.ELAPSED] <= readout.JUST_NOW_SECONDS


@kernel_step
def _weigh_label(gathered: Sets, rest: float, reading: Floats) -> None:
    """Give the reading its posterior, given the namer's probability of `rest`."""
    action = int(reading[readout.ACTION])
    if action == BACKGROUND:  # an exercise that has not yet repeated has no name
        reading[readout.POSTERIOR + BACKGROUND] = rest
    else:
        going_on = (1 - rest) * (1.0 if reading[readout.ELAPSED] else RESUMES)
        reading[readout.POSTERIOR + BACKGROUND] = 1 - going_on
        for other in range(BACKGROUND + 1, len(gathered.votes)):
            reading[readout.POSTERIOR + other] = going_on * sets.probability(gathered.votes, other)
    reading[readout.CONFIDENCE] = reading[readout.POSTERIOR + action]


@kernel_step
def _stop(engine: Engine) -> None:
    """Count what is mostly done. The set goes on if the signal soon returns."""
    state, ticks = engine.state, engine.state.ticking[0].ticks
    if ticks and state.follower.cycle.facts[0].bins:
        _follow(engine, ticks - 1, np.True_)
    sets.release(state.sets, engine.work.outbox)
    state.clock[0].made = 0
    readout.clear(state.reading)
