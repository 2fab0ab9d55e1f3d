"""Take up a cycle when the motion begins to repeat, and follow it from one repetition to the next.

All positions here are ticks, or the samples of an octave, since counting last began.
"""

from typing import Any, NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.compiled import inlined_step, kernel_step
from motionwire.stream.counting import cycle as cycles
from motionwire.stream.counting import periods as period_search
from motionwire.stream.counting import travel
from motionwire.stream.counting.cycle import IDLE, Cycle, Facts
from motionwire.stream.counting.octaves import KEPT, STRIDES, TICK_RATE, Octaves
from motionwire.stream.counting.periods import LAGS, OCTAVES, TICKS, Periods
from motionwire.stream.counting.travel import Span
from motionwire.stream.counting.view import View

# Taking up a cycle. Lengths are in periods.
SEEN_TO_REPEAT = 1.81
UNEXPLAINED = 1.84  # by the present cycle
RETRY = 0.2
LOOK_BACK = 4.06  # before the run of the period began
TWO_REPETITIONS = 1.88
PROOF = 0.41
RUN_WEIGHT = 0.77  # of the period's own evidence, in that proof
MOST_RUN_EVIDENCE = 3.0
REPEATING = 0.65  # the share of a motion's power that is left in its mean cycle
LOYALTY = 1.01  # more proof, for a while after a repetition
LOYAL_SECONDS = 20.0
OTHER_PERIOD = 1.47  # times longer or shorter
DISSENT = 0.54  # the evidence for another period that replaces a cycle which still fits,
DISSENT_PERIODS = 2.3  # and for how long it must have led
ONSET = 0.6  # the mismatch under which a set has plainly begun
CUT_REACH = 0.1  # from that onset to a turning point, where repetitions are counted
REST_REACH = 0.2  # back from there to the rest pose, where they are said to begin
SLOW = 0.5  # of the greatest speed
RATHER_AHEAD = 3.0  # times as far, since a force comes before the motion that it causes
SAME_LIFT = 0.6  # the likeness of a period's two halves that makes them two sides,
SHORTEST_PAIR_SECONDS = 3.5  # unless it is quicker: a swinging limb pulls twice in each cycle
SAME_EXERCISE = 0.75  # the cosine between two cycles' powers by signal
# Following it.
MOSTLY_DONE = 0.51
WHOLE = 0.85
LEAD_IN = 0.5  # the share of a fragment before an unbroken run that counts towards its last piece
AFTER_THE_CUT = 0.12
AFTER_STOPPING = 0.65
MOST_UNSEEN = 0.25  # at either end of a repetition
LEARNING = 0.13
FORGET_SECONDS = 22.0

PLACE = np.dtype(
    [
        ("cursor", "i8"),  # the first sample that is still to be judged
        ("last_start", "f8"),  # of the latest repetition
        ("last_end", "f8"),
        ("taken_up", "f8"),
        ("tried", "f8"),
        ("period", "f8"),  # of late, as the search for periods would see it
        ("worth", "f8"),  # repetitions in such a period
        ("late", "i8"),  # the bins by which the cycle begins after the rest pose
        ("way", "i8"),  # see `travel`. It holds for a set, so that its ranges compare
        ("owed", "f8"),  # what the first piece of an unbroken run lacked: see `is_done`
        ("dissent", "f8"),
        ("dissent_periods", "f8"),
    ]
)
Place = Any
LONG_AGO = -1e9


class Follower(NamedTuple):
    cycle: Cycle
    place: Array
    """(1,)"""


class Workspace(NamedTuple):
    candidate: Cycle
    cycles: cycles.Workspace
    places: Floats
    """See `travel.find_places`."""


class Piece(NamedTuple):
    """Samples of the best path that lie within one repetition."""

    first: int
    last: int
    progress: float
    cut: bool
    """Whether the path goes straight on into the next."""
    lead_in: float
    """The progress of an uncounted fragment from which it went straight on."""


def new_follower(view: View) -> Follower:
    place = np.zeros(1, PLACE)
    place["last_start"] = place["last_end"] = place["taken_up"] = LONG_AGO
    return Follower(cycles.new_cycle(len(view.groups)), place)


def new_workspace(view: View) -> Workspace:
    signals = len(view.groups)
    places = np.zeros((KEPT, signals + view.accelerometers), np.float32)
    return Workspace(cycles.new_cycle(signals), cycles.new_workspace(signals), places)


@kernel_step
def restart(follower: Follower, skipped: float) -> None:
    """Number the ticks from 0 again, where that was tick `skipped`. The cycle is kept."""
    place, facts = follower.place[0], follower.cycle.facts[0]
    place.last_start = max(LONG_AGO, place.last_start - skipped)
    place.last_end = max(LONG_AGO, place.last_end - skipped)
    place.taken_up = max(LONG_AGO, place.taken_up - skipped)
    place.cursor, place.tried, place.dissent, place.dissent_periods = 0, LONG_AGO, 0.0, 0.0
    facts.favoured_to = -1
    cycles.begin_search(follower.cycle, place.cursor, IDLE)


@kernel_step
def forget_if_unused(follower: Follower, tick: int) -> None:
    place = follower.place[0]
    unused = tick - max(place.last_end, place.taken_up)
    if unused > max(FORGET_SECONDS * TICK_RATE, 2.5 * place.period):
        follower.cycle.facts[0].bins = 0


@kernel_step
def wants_cycle(follower: Follower, periods: Periods, tick: int) -> bool:
    """After a step of the search for periods: whether to try the leading one."""
    place, lead = follower.place[0], periods.lead[0]
    if lead.period == period_search.NONE:
        return False
    ticks = TICKS[lead.period]
    if (
        follower.cycle.facts[0].bins
        and max(ticks / place.period, place.period / ticks) > OTHER_PERIOD
    ):
        place.dissent += lead.gain
        place.dissent_periods += period_search.INTERVAL / ticks
    else:
        place.dissent = place.dissent_periods = 0.0
    repeated = tick - periods.runs[lead.period].start >= SEEN_TO_REPEAT * ticks
    unexplained = tick - max(place.last_end, place.taken_up) >= UNEXPLAINED * ticks
    wanted = (
        repeated and (unexplained or _is_outvoted(place)) and tick - place.tried >= RETRY * ticks
    )
    if wanted:
        place.tried = tick
    return bool(wanted)


@inlined_step
def _is_outvoted(place: Place) -> bool:
    return bool(place.dissent >= DISSENT and place.dissent_periods >= DISSENT_PERIODS)


@kernel_step
def sides_in(view: View, octaves: Octaves, period: int, tick: int, work: Workspace) -> int:
    """2 if a period holds a lift on each side, as of lunges felt at one wrist, and otherwise 1."""
    octave, lag = OCTAVES[period], LAGS[period]
    if not view.accelerometers or TICKS[period] < SHORTEST_PAIR_SECONDS * TICK_RATE:
        return 1
    latest = tick // STRIDES[octave]
    span = Span(octave, latest - int(SEEN_TO_REPEAT * lag), latest, latest, latest)
    return 2 if travel.lift_likeness(view, octaves, span, lag / 2, work.places) > SAME_LIFT else 1


@kernel_step
def try_cycle(
    follower: Follower,
    view: View,
    octaves: Octaves,
    periods: Periods,
    worth: float,
    tick: int,
    work: Workspace,
) -> Piece:
    """Make a candidate of the latest period, and find how far back it fits. The piece has no
    progress if that is too little proof that the motion repeats."""
    place, lead, candidate = follower.place[0], periods.lead[0], work.candidate
    run, facts = periods.runs[lead.period], candidate.facts[0]
    period = period_search.nearest(TICKS[lead.period] / min(1.0, worth))
    facts.octave, facts.bins, facts.parts = OCTAVES[period], LAGS[period], max(1, round(worth))
    stride = STRIDES[facts.octave]
    latest, first = tick // stride, _look_back(facts, run.start, tick)
    if not _is_outvoted(place):
        first = max(first, int(place.last_end // stride) + 1)
    facts.favoured_from, facts.favoured_to = int(run.start // stride) + 1, latest
    nothing = Piece(latest, latest, 0.0, False, 0.0)
    if first + facts.bins > latest or octaves.spread[facts.octave, 0] < octaves.sway[facts.octave]:
        return nothing
    cycles.take_latest(candidate, octaves, latest, work.cycles)
    piece, path = _last_run(candidate, octaves, first, latest, work), work.cycles.path
    if piece.progress < TWO_REPETITIONS * facts.parts:
        return nothing
    earlier = latest - facts.bins  # the rest fits because it is the candidate
    fit = cycles.TOLERANCE - cycles.mismatch_along(candidate, octaves, path, piece.first, earlier)
    proof = fit * (earlier + 1 - piece.first) / facts.bins
    proof += RUN_WEIGHT * min(run.score - run.before, MOST_RUN_EVIDENCE)
    if proof < PROOF + LOYALTY * (tick - place.last_end < LOYAL_SECONDS * TICK_RATE):
        return nothing
    cycles.learn(candidate, octaves, piece.first, piece.last, latest, 1.0, work.cycles)
    if _is_sway(candidate, view, octaves):
        return nothing
    piece = _last_run(candidate, octaves, first, latest, work)
    return piece if piece.progress >= TWO_REPETITIONS * facts.parts else nothing


@kernel_step
def _is_sway(cycle: Cycle, view: View, octaves: Octaves) -> bool:
    """By the cycle's own size, since the octave's spread lingers after a large movement."""
    facts, squares, count = cycle.facts[0], 0.0, 0
    for signal in range(len(view.groups)):
        if view.groups[signal] == 0:
            for place in range(facts.bins):
                squares, count = squares + cycle.shape[place, signal] ** 2, count + 1
    return bool(squares / count < REPEATING * octaves.sway[facts.octave])


@inlined_step
def _look_back(facts: Facts, start: float, tick: int) -> int:
    """The first sample in which to look for a run that began at the tick `start`."""
    stride = STRIDES[facts.octave]
    return max(0, int(start / stride - LOOK_BACK * facts.bins), tick // stride + 1 - KEPT)


@kernel_step
def _last_run(cycle: Cycle, octaves: Octaves, first: int, latest: int, work: Workspace) -> Piece:
    """Align the samples afresh, and give the last stretch in which the path is not idle."""
    path = work.cycles.path
    cycles.begin_search(cycle, first, IDLE)
    cycles.search(cycle, octaves, first, latest, work.cycles)
    cycles.trace_back(cycle, first, latest, path)
    last = latest
    while last > first and path[last % KEPT] == IDLE:
        last -= 1
    start, progress = last, 0.0
    while start > first and path[(start - 1) % KEPT] != IDLE:
        progress += cycles.progress(cycle, path[(start - 1) % KEPT], path[start % KEPT])
        start -= 1
    return Piece(start, last, progress, False, 0.0)


@kernel_step
def is_same_exercise(follower: Follower, candidate: Cycle) -> bool:
    """Whether the candidate moves the same signals as the present cycle, or only renumbers it."""
    cycle, products, own, others = follower.cycle, 0.0, 1e-30, 1e-30
    for signal in range(len(cycle.weights)):
        one = other = 0.0
        for place in range(cycle.facts[0].bins):
            one += cycle.weights[signal] * cycle.shape[place, signal] ** 2
        for place in range(candidate.facts[0].bins):
            other += cycle.weights[signal] * candidate.shape[place, signal] ** 2
        products, own, others = products + one * other, own + one * one, others + other * other
    return _is_outvoted(follower.place[0]) or products**2 > SAME_EXERCISE**2 * own * others


@kernel_step
def take_up(
    follower: Follower,
    view: View,
    octaves: Octaves,
    periods: Periods,
    run: Piece,
    worth: float,
    tick: int,
    work: Workspace,
) -> int:
    """Follow the candidate, which fits this `run`. It is cut where the run began. Return the way
    in which its travel is best found."""
    place, facts, period = follower.place[0], work.candidate.facts[0], periods.lead[0].period
    stride = STRIDES[facts.octave]
    latest = tick // stride
    oldest = latest + 1 - KEPT
    began, before = max(oldest, run.last - facts.bins), max(oldest, run.last - 2 * facts.bins)
    span = Span(facts.octave, began, run.last, before, latest)
    way = travel.choose_way(view, octaves, span, work.places)
    travel.find_places(view, octaves, span, way, work.places)
    cut, rest = _cut_and_rest(octaves, run, way, work)
    place.late = (cut - rest) % facts.bins
    cycles.copy_turned(work.candidate, cut, follower.cycle)
    first = _look_back(facts, periods.runs[period].start, tick)
    place.cursor = max(first, int(place.last_end // stride) + 1)
    place.period, place.worth, place.taken_up = TICKS[period], worth, tick
    place.dissent = place.dissent_periods = place.owed = 0.0
    cycles.begin_search(follower.cycle, place.cursor, IDLE)
    cycles.search(follower.cycle, octaves, place.cursor, latest, work.cycles)
    return way


@kernel_step
def _cut_and_rest(octaves: Octaves, run: Piece, way: int, work: Workspace) -> tuple[int, int]:
    """The bin near the run's onset at which to count, and the one of the rest pose."""
    candidate, facts, path = work.candidate, work.candidate.facts[0], work.cycles.path
    bins, onset = facts.bins, run.first
    while onset < run.first + bins // 2:
        if cycles.mismatch_along(candidate, octaves, path, onset, onset + bins // 8) < ONSET:
            break
        onset += 1
    first, reach = max(run.first, run.last + 1 - bins), int(CUT_REACH * bins)
    near = path[onset % KEPT]
    if travel.is_by_force(way):
        near = _slow_bin(first, run.last, near, work)
    cut = _turning_point(first, run.last, near, reach, reach, work)
    return cut, _turning_point(first, run.last, cut, int(REST_REACH * bins), 0, work)


@kernel_step
def _slow_bin(first: int, last: int, onset: int, work: Workspace) -> int:
    """The bin nearest the `onset` in which the body is slow. A force that sets in abruptly matches
    the cycle where that force begins: halfway back, a quarter of a cycle before the rest pose."""
    bins, fastest = work.candidate.facts[0].bins, 0.0
    for number in range(first, last):
        fastest = max(fastest, travel.speed(work.places, number))
    best, least = onset, np.inf
    for number in range(first, last):
        place = work.cycles.path[number % KEPT]
        distance = min((place - onset) % bins, RATHER_AHEAD * ((onset - place) % bins))
        if distance < least and travel.speed(work.places, number) < SLOW * fastest:
            best, least = place, distance
    return int(best)


@kernel_step
def _turning_point(
    first: int, last: int, near: int, before: int, after: int, work: Workspace
) -> int:
    """Of the bins `near` one, that in which these samples are farthest from their middle."""
    bins, best, farthest = work.candidate.facts[0].bins, near, 0.0
    for number in range(first, last + 1):
        place = work.cycles.path[number % KEPT]
        if (near - place) % bins <= before or (place - near) % bins <= after:
            distance = travel.from_centre(work.places, number, first, last)
            if distance > farthest:
                best, farthest = place, distance
    return int(best)


@kernel_step
def next_piece(follower: Follower, latest: int, path: Ints) -> Piece:
    """The first piece after the cursor that is mostly done, or else the last one."""
    cycle, place, facts = follower.cycle, follower.place[0], follower.cycle.facts[0]
    place.cursor = max(place.cursor, latest + 1 - KEPT)
    cycles.trace_back(cycle, place.cursor, latest, path)
    first, last, before = latest + 1, -1, IDLE
    progress = lead_in = 0.0
    for number in range(place.cursor, latest + 1):
        now = path[number % KEPT]
        if now == IDLE:
            continue
        touches = before != IDLE and last == number - 1
        if before == IDLE or not _goes_on(facts, before, now, number - last):
            piece = Piece(first, last, progress, touches, lead_in)
            if is_done(follower, piece):
                return piece
            lead_in = progress if touches else 0.0
            first, progress = number, 0.0
        progress += cycles.progress(cycle, before if touches and first < number else IDLE, now)
        last, before = number, now
    return Piece(first, last, progress, False, lead_in)


@inlined_step
def is_done(follower: Follower, piece: Piece) -> bool:
    """Whether a piece is enough of a repetition. Where the cut is not at the rest pose, a run's
    first and last pieces are two parts of one repetition, which must count once."""
    ends_a_run = not piece.cut and _follows_on(follower, piece)
    owed = follower.place[0].owed if ends_a_run else 0.0
    return bool(piece.progress >= min(MOSTLY_DONE + owed, WHOLE))


@inlined_step
def _follows_on(follower: Follower, piece: Piece) -> bool:
    """Whether it begins where the latest repetition ended."""
    stride = STRIDES[follower.cycle.facts[0].octave]
    return bool(piece.first * stride - follower.place[0].last_end <= 2 * stride)


@inlined_step
def _goes_on(facts: Facts, before: int, now: int, samples: int) -> bool:
    """Whether two bins, so many samples apart, are of one repetition. It may be held halfway."""
    same_part = cycles.part_of(facts, before) == cycles.part_of(facts, now)
    return bool(same_part and now >= before - (samples > 1) and samples <= 2 * facts.bins)


@inlined_step
def whole_span(follower: Follower, piece: Piece, latest: int, path: Ints) -> Span:
    """A piece's samples from rest to rest, with the bins that it lacks at its ends. A repetition
    from rest begins otherwise than one that follows another, so the path joins it late."""
    facts, entered = follower.cycle.facts[0], path[piece.first % KEPT]
    part = cycles.part_of(facts, entered)
    first_bin, end_bin = cycles.first_bin(facts, part), cycles.first_bin(facts, part + 1)
    most = round(MOST_UNSEEN * (end_bin - first_bin))
    before = min(entered - first_bin, most, piece.first - follower.place[0].cursor)
    after = 0 if piece.cut else min(end_bin - 1 - path[piece.last % KEPT], most)
    late = follower.place[0].late
    first = max(0, latest + 1 - KEPT, piece.first - before - late)
    last = max(first, min(piece.last + after - late, latest))
    again = _also_at_rest(follower.place[0], STRIDES[facts.octave], first, last, latest)
    return Span(facts.octave, first, last, max(again, latest + 1 - KEPT), latest)


@inlined_step
def _also_at_rest(place: Place, stride: int, first: int, last: int, latest: int) -> int:
    """The far end of the repetition beside this one, or a sample of the pause. What comes before
    a set or after it is the last choice, since the body may be anywhere then."""
    length, ended = last - first, int(place.last_end / stride) - place.late
    if 2 * (first - ended) < length:
        return int(place.last_start / stride)
    if 2 * (latest - last) > length:
        return min(last + length, latest)
    return int(max(first - length, ended))


@inlined_step
def is_due(follower: Follower, piece: Piece, latest: int, most_ticks: float) -> bool:
    """Whether enough has followed a piece to be sure of its end."""
    facts = follower.cycle.facts[0]
    wait = (AFTER_THE_CUT if piece.cut else AFTER_STOPPING) * facts.bins
    return bool(latest - piece.last >= max(1.0, min(wait, most_ticks / STRIDES[facts.octave] - 3)))


@kernel_step
def pass_over(
    follower: Follower, octaves: Octaves, piece: Piece, counted: bool, latest: int, work: Workspace
) -> None:
    """Go on after a piece. If it was counted, the cycle learns from it."""
    cycle, place, facts = follower.cycle, follower.place[0], follower.cycle.facts[0]
    stride, last_bin = STRIDES[facts.octave], work.cycles.path[piece.last % KEPT]
    if counted:
        if not _follows_on(follower, piece):
            place.owed = max(0.0, 1 - piece.progress) - LEAD_IN * piece.lead_in
        place.last_end = (piece.last + 0.5) * stride
        if piece.progress > WHOLE:
            ticks = (piece.last + 1 - piece.first) * stride * place.worth
            place.period += (ticks - place.period) / 2
        cycles.learn(cycle, octaves, piece.first, piece.last, latest, LEARNING, work.cycles)
    place.cursor = piece.last + 1
    cycles.begin_search(cycle, place.cursor, last_bin)
    cycles.search(cycle, octaves, place.cursor, latest, work.cycles)
