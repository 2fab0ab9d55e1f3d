"""Find the sensors that are broken, and make their values missing before they become evidence.

A part is a sensor's triad, any other lone channel, the skeleton or a hand. Lost, dead and frozen
parts show in single frames. Gravity and scale show in windows of half a second, each of which
votes, so that an odd moment in a sound sensor's life counts for little. A turn that leaves
gravity familiar shows only in how the sensor moves, which the network is taught to see.
`notices` words the faults.
"""

import math
from typing import Any, NamedTuple, cast

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.compiled import hot_step, inlined_step, kernel_step, lean_kernel

SOUND, LOST, DEAD, FROZEN, WEIGHTLESS, TOO_LARGE, TOO_CALM, TURNED, MOVES_TURNED = range(9)

WINDOW_SECONDS = 0.5
NOTICE_SECONDS, SLOW_NOTICE_SECONDS = 1.5, 3.0  # for which a fault must last to be reported
MARGIN = 3.0  # times beyond anything in training
# A sound past outweighs so many windows' votes. People lie down, for long, in ways that look like a
# turned sensor, but seldom turn one in mid-stream.
CREDIT, TURNED_CREDIT = 4.0, 160.0
DEBT, TURNED_DEBT, SCALE_DEBT = 6.0, 24.0, 40.0  # sound windows after which a fault is forgotten
CONCENTRATION = 10.0  # of the kernel around each direction of gravity in training: about 18°
VIGOUR_WIDTH = 0.6
NEGLIGIBLE = -10.0  # nats
TURNED_NATS = 1.2  # by which negated axes must explain a window's gravity better, for a vote
TURNS, AS_IT_IS = 8, cast(int, np.int64(0))  # a bit for each axis that is negated
USUALLY_THERE = 0.75  # of the training frames; the absence of any other part is no fault
NEVER_SEEN, RARE_POSE_VOTES = -5.5, 10.0  # a log density; the votes needed where it is higher
CLEAR_VOTES = 4.0  # of one such window, for a sensor with no sound past
MOUNTING_SECONDS = 3.0  # of motion that looks turned
# Much motion looks the same either way round. So a sensor that was found turned owes seconds of
# motion that looks right, and that many more for each second that does not.
MOUNTING_DEBT, RELAPSE = 30.0, 8.0
SURELY_TURNED = 0.95  # a sensor that only sits askew gets up to about 0.9, and is labelled rightly
IN_MOTION = 0.25  # of a part's spread in vigorous motion
LEAST_JOINTS = 0.5  # of a skeleton, for it to be followed

HEALTH = np.dtype(
    [
        ("fault", "i8"),
        ("since", "f8"),  # seconds for which it has lasted
        ("still", "f8"),  # seconds for which no value has changed
        ("odd", "i8"),  # the fault that its windows last voted for
        ("votes", "f8"),  # above 0, that fault holds
        ("turned_votes", "f8", TURNS),
        ("turned", "i8"),  # whether those have decided that it is
        ("size", "f8"),  # these three of the last window: its root mean square,
        ("steady", "f8"),  # the length of its mean,
        ("spread", "f8"),  # and what is left
        ("at_rest", "f8"),  # the length of the mean in the last window with little motion
        ("has_moved", "i8"),  # as briskly as in training, so that its unit cannot be too large
        ("noticed", "i8"),  # a bit for each fault that has been reported
        ("report", "i8"),  # a fault that waits to be worded
    ]
)
Health = Any


class Norms(NamedTuple):
    """What training saw of each part."""

    columns: Ints
    """Those of all the parts, one after another."""
    firsts: Ints
    """(part + 1,) where each begins in `columns`."""
    tracked: Ints
    """(part,) 1 for a skeleton, which may lose some of its joints."""
    presence: Floats
    """(part,) the share of frames in which it had values."""
    longest_still: Floats
    """(part,) seconds without a change, beyond which it is frozen."""
    sizes: Floats
    """(3, part) the least, usual and greatest root mean square of a window. 0 if not checked."""
    lively: Floats
    """(part,) the spread within a window of vigorous motion."""
    least_share: Floats
    """(part,) of `lively`, in the windows where some sensor moved."""
    directions: Floats
    """(direction, channel) unit vectors of gravity, for the sensors that feel it; else zeros."""
    vigours: Floats
    """(direction, part) the `vigour` of the window that gave each. NaN where it is not known."""
    any_way_round: bool
    """Whether the model takes a turned sensor, which is then no fault."""


class Sensors(NamedTuple):
    """A session's state."""

    health: Array
    """(part,)"""
    last: Floats
    """(channel,) the frame before, as it came."""
    window: Floats
    """(3, channel) the count, sum and sum of squares."""
    window_seconds: Floats
    """(1,)"""
    mounting: Floats
    """(1,) seconds of motion that looked turned, less those that did not, and any debt."""


def untrained(columns: Ints, channels: int) -> Norms:
    """With no training to go by: these columns are one part, which can only be lost or dead."""
    return Norms(
        columns=np.ascontiguousarray(columns),
        firsts=np.array([0, len(columns)]),
        tracked=np.ones(1, np.int64),
        presence=np.ones(1),
        longest_still=np.full(1, np.inf),
        sizes=np.zeros((3, 1)),
        lively=np.ones(1),
        least_share=np.zeros(1),
        directions=np.zeros((1, channels)),
        vigours=np.full((1, 1), np.nan),
        any_way_round=True,
    )


def new_sensors(norms: Norms) -> Sensors:
    channels = norms.directions.shape[1]
    health = np.zeros(len(norms.tracked), HEALTH)
    last, window = np.zeros(channels, np.float32), np.zeros((3, channels))
    return Sensors(health, last, window, np.zeros(1), np.zeros(1))


@inlined_step
def check(norms: Norms, sensors: Sensors, frame: Floats, period: float) -> tuple[bool, float]:
    """Blank the faulty parts of a frame, which comes `period` seconds after the last.

    Returns whether anything sound is left, and for how many seconds before this frame a fault that
    has only now been found had already lasted.
    """
    _add_to_window(frame, sensors.window)
    sensors.window_seconds[0] += period
    if sensors.window_seconds[0] >= WINDOW_SECONDS - 1e-9:
        _judge_window(norms, sensors)
    heard, faulty, misleading, back = False, False, False, 0.0
    for part in range(len(sensors.health)):
        health, columns = sensors.health[part], norms.columns[_of(norms, part)]
        fault = _fault(norms, part, health, sensors.last, frame, period)
        if fault != health.fault:
            if fault == FROZEN or _voted(fault):
                back = max(back, health.still if fault == FROZEN else WINDOW_SECONDS)
            health.fault, health.since = fault, health.still if fault == FROZEN else 0.0
        if fault == SOUND:
            for column in columns:
                heard |= abs(frame[column]) > 0
            continue
        faulty = True
        _report(norms, part, health, period)
        misleading |= _voted(fault) and _feels_gravity(norms, part)
        for column in columns:
            frame[column] = np.nan
    # With the accelerometer in other axes or units, the rest is likely to be so too.
    if heard and not faulty:
        return True, back
    return not misleading and _is_enough(norms, sensors, heard), back


@hot_step
def _add_to_window(frame: Floats, window: Floats) -> None:
    for channel in range(len(frame)):
        there = not math.isnan(frame[channel])
        value = np.float64(frame[channel]) if there else 0.0
        window[0, channel] += there
        window[1, channel] += value
        window[2, channel] += value * value


@inlined_step
def moves_as_if_turned(sensors: Sensors) -> bool:
    return bool(sensors.mounting[0] > MOUNTING_SECONDS)


@inlined_step
def vote_on_mounting(norms: Norms, sensors: Sensors, turned: float, seconds: float) -> None:
    """`turned` is the network's probability of it, over the last `seconds`. Held poses have no
    say: people lie down in ways that training never saw."""
    moving = False
    for part in range(len(sensors.health)):
        moving |= sensors.health[part].spread > IN_MOTION * norms.lively[part]
    if moving:
        votes, most = sensors.mounting[0], MOUNTING_SECONDS + MOUNTING_DEBT
        if turned > SURELY_TURNED and moves_as_if_turned(sensors):
            votes = min(most, votes + RELAPSE * seconds)
        elif turned > SURELY_TURNED:
            votes = most if votes + seconds > MOUNTING_SECONDS else votes + seconds
        else:
            votes = max(-2 * MOUNTING_SECONDS, votes - seconds)
        sensors.mounting[0] = votes
    if moves_as_if_turned(sensors):
        for part in range(len(sensors.health)):
            health = sensors.health[part]
            if not (norms.tracked[part] or health.noticed >> MOVES_TURNED & 1):
                health.noticed |= 1 << MOVES_TURNED
                health.report = MOVES_TURNED


@inlined_step
def share_sound(norms: Norms, sensors: Sensors) -> float:
    """Of the parts. One that is often absent is sound without its values."""
    failed = 0
    for part in range(len(sensors.health)):
        failed += sensors.health[part].fault != SOUND and norms.presence[part] >= USUALLY_THERE
    return 1 - failed / len(sensors.health)


@inlined_step
def has_report(sensors: Sensors) -> bool:
    waiting = False
    for health in sensors.health:
        waiting |= health.report != SOUND
    return waiting


@kernel_step
def _is_enough(norms: Norms, sensors: Sensors, heard: bool) -> bool:
    """Whether the sound parts can stand for the whole. `heard` says that some value is not 0."""
    parts = failed = with_gravity = failed_gravity = 0
    for part in range(len(sensors.health)):
        if norms.presence[part] >= USUALLY_THERE:
            fails, gravity = sensors.health[part].fault != SOUND, _feels_gravity(norms, part)
            parts, failed = parts + 1, failed + fails
            with_gravity, failed_gravity = (
                with_gravity + gravity,
                failed_gravity + (fails and gravity),
            )
    if not heard:  # switches and gyroscopes may all read 0, but not beside a part that has failed
        return parts > 0 and failed == 0
    # Gravity alone tells one held pose from another.
    return failed <= most_lost(parts) and not 0 < with_gravity == failed_gravity


@lean_kernel
def most_lost(parts: int) -> int:
    """How many of its sensors or joints a model is taught to do without."""
    return max(1, parts // 4)


@inlined_step
def _of(norms: Norms, part: int) -> slice:
    return slice(norms.firsts[part], norms.firsts[part + 1])


@kernel_step
def _voted(fault: int) -> bool:
    return fault >= WEIGHTLESS


@kernel_step
def _feels_gravity(norms: Norms, part: int) -> bool:
    length = 0.0
    for column in norms.columns[_of(norms, part)]:
        length += abs(norms.directions[0, column])
    return length > 0


@inlined_step
def _fault(
    norms: Norms, part: int, health: Health, last: Floats, frame: Floats, period: float
) -> int:
    columns = norms.columns[_of(norms, part)]
    present, changed, zero = 0, False, True
    for column in columns:
        if not math.isnan(frame[column]):
            present += 1
            changed |= frame[column] != last[column]
            zero &= frame[column] == 0
        last[column] = frame[column]
    health.still = 0.0 if changed else health.still + period
    if present < len(columns) * (LEAST_JOINTS if norms.tracked[part] else 1):
        return LOST
    if zero and (norms.tracked[part] or _feels_gravity(norms, part)):
        return DEAD
    # Some gyroscopes give exactly 0 at rest. A dead one shows when the others move.
    if health.still > norms.longest_still[part] and not zero:
        return FROZEN
    if health.votes > 0:
        return int(health.odd)
    return TURNED if health.turned else SOUND


@kernel_step
def _report(norms: Norms, part: int, health: Health, period: float) -> None:
    health.since += period
    expected = health.fault == LOST and norms.presence[part] < USUALLY_THERE
    # Vigorous motion hides gravity, and with it the cause: wait a little for a calm window.
    unclear = health.at_rest == 0 and health.size > 0.06 * norms.sizes[1, part]
    slow = health.fault == TURNED or (health.fault == WEIGHTLESS and unclear)
    wait = SLOW_NOTICE_SECONDS if slow else NOTICE_SECONDS
    if health.fault == TOO_CALM and health.votes < DEBT / 2:
        return  # one limb may well move for a moment without another
    if health.since >= wait and not (expected or health.noticed >> health.fault & 1):
        health.noticed |= 1 << health.fault
        health.report = health.fault


@kernel_step
def _judge_window(norms: Norms, sensors: Sensors) -> None:
    window, liveliest, with_gravity, calm = sensors.window, 0.0, 0, 0
    for part in range(len(sensors.health)):
        with_gravity += _feels_gravity(norms, part)
    for part in range(len(sensors.health)):
        health, total, steady = sensors.health[part], 0.0, 0.0
        for column in norms.columns[_of(norms, part)]:
            window[1, column] /= window[0, column]
            total += window[2, column] / window[0, column]
            steady += window[1, column] ** 2
        health.size, health.steady = math.sqrt(total), math.sqrt(steady)
        health.spread = math.sqrt(abs(total - steady))
        gravity = _feels_gravity(norms, part)
        calm += gravity and health.fault == SOUND and _is_calm(norms, part, health)
        # A gyroscope that was too large must not clear itself: its tremor would pass for motion.
        doubted = _stands(health, TOO_LARGE) and with_gravity > 0 and not gravity
        if (
            norms.sizes[2, part] > 0
            and health.size <= MARGIN * norms.sizes[2, part]
            and not doubted
        ):
            liveliest = max(liveliest, health.spread / norms.lively[part])
    for part in range(len(sensors.health)):
        health = sensors.health[part]
        if norms.sizes[2, part] > 0 and abs(health.size) < np.inf:
            _vote_on_size(norms, part, health, liveliest, 0 < with_gravity == calm)
            pulled = _feels_gravity(norms, part) and health.steady > 0.5 * norms.sizes[1, part]
            if pulled and not norms.any_way_round:
                _vote_on_turns(norms, part, health, window[1])
    for channel in range(window.shape[1]):
        window[0, channel] = window[1, channel] = window[2, channel] = 0
    sensors.window_seconds[0] = 0


@inlined_step
def _stands(health: Health, fault: int) -> bool:
    return bool(health.votes > 0 and health.odd == fault)


@kernel_step
def _is_calm(norms: Norms, part: int, health: Health) -> bool:
    """Far calmer than it ever was in training while some part moved."""
    return bool(health.spread < norms.lively[part] * norms.least_share[part] / (2 * MARGIN))


@kernel_step
def _vote_on_size(norms: Norms, part: int, health: Health, liveliest: float, still: bool) -> None:
    """`still` says that every sensor that feels gravity is calm."""
    odd = SOUND
    if health.steady > 0.97 * health.size:
        health.at_rest = health.steady
    health.has_moved |= health.spread > 0.1 * norms.lively[part]
    vector = norms.firsts[part + 1] - norms.firsts[part] == 3
    restless = still and vector and health.spread > 0.5 * norms.lively[part]
    suspect = health.size == 0 or not (health.has_moved or _feels_gravity(norms, part))
    if restless or health.size > MARGIN * norms.sizes[2, part]:
        odd = TOO_LARGE
    elif _feels_gravity(norms, part) and health.steady < 0.25 * norms.sizes[1, part]:
        odd = WEIGHTLESS
    elif _is_calm(norms, part, health) and suspect and liveliest >= 0.5:
        odd = TOO_CALM
    elif _stands(health, TOO_LARGE) and liveliest < 0.5:
        return  # rest says nothing about a gyroscope's scale
    elif _stands(health, TOO_CALM) and suspect:
        return
    if odd != SOUND:
        health.odd = odd
    elif health.odd == TOO_CALM:
        health.votes = min(health.votes, 0.0)
    debt = SCALE_DEBT if health.noticed >> TOO_LARGE & 1 else DEBT  # it shows only in brisk motion
    health.votes = max(-CREDIT, min(debt, health.votes + (-1 if odd == SOUND else 1)))


@kernel_step
def _vote_on_turns(norms: Norms, part: int, health: Health, mean: Floats) -> None:
    """Whether gravity would look more as in training with some of the axes negated."""
    as_it_is = _log_density(norms, part, health, mean, AS_IT_IS)
    # An arm that is held up looks, for a while, like a sensor that is upside down.
    needed = 0.0 if health.turned or as_it_is < NEVER_SEEN else RARE_POSE_VOTES
    health.turned = False
    for turn in range(1, TURNS):
        gain = 0.0
        if as_it_is < -TURNED_NATS:  # no density is above 1
            gain = _log_density(norms, part, health, mean, turn) - as_it_is
        most = CLEAR_VOTES if as_it_is < NEVER_SEEN and health.turned_votes[turn] >= 0 else 1.0
        votes = health.turned_votes[turn] + max(-1.0, min(most, 2 * (gain / TURNED_NATS - 1)))
        health.turned_votes[turn] = max(-TURNED_CREDIT, min(TURNED_DEBT, votes))
        health.turned |= health.turned_votes[turn] > needed


@kernel_step
def _log_density(norms: Norms, part: int, health: Health, mean: Floats, turn: int) -> float:
    """How usual a window's gravity and vigour are together. An arm that is up and still may be new
    where one that is up and waving is not."""
    columns, now, total = norms.columns[_of(norms, part)], vigour(health.spread, health.steady), 0.0
    scale = CONCENTRATION / health.steady
    x = mean[columns[0]] * (-scale if turn & 1 else scale)
    y = mean[columns[1]] * (-scale if turn & 2 else scale)
    z = mean[columns[2]] * (-scale if turn & 4 else scale)
    for example in range(len(norms.directions)):
        seen, apart = norms.directions[example], (now - norms.vigours[example, part]) / VIGOUR_WIDTH
        exponent = x * seen[columns[0]] + y * seen[columns[1]] + z * seen[columns[2]]
        exponent -= CONCENTRATION + (0.0 if math.isnan(apart) else apart**2 / 2)
        if exponent > NEGLIGIBLE:
            total += math.exp(exponent)
    return math.log(total / len(norms.directions) + 1e-3)


@lean_kernel
def vigour(spread: float, gravity: float) -> float:
    """On a logarithmic scale, on which all tremor is the same."""
    return math.log(spread / gravity + 0.03)
