"""Bring a client's frames to the model's rate, and find the breaks in its stream."""

import math
from typing import Any, NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import kernel_step
from motionwire.signals.pose import Joints, blank_lost_joints_of_frame
from motionwire.signals.timing import SNAP, STEP_BACK_SECONDS

CLOCK = np.dtype(
    [
        ("next", "i8"),  # the client's frames so far
        ("last_index", "i8"),  # of the last one that was used
        ("last_time", "f8"),
        ("origin", "f8"),  # the time at which recognition last began
        ("made", "i8"),  # model frames since then; 0 while it is stopped
        ("stamp", "f8"),  # the latest time as the client gave it
        ("shared", "i8"),  # how many frames after the first have come with that time
        ("heard_frame", "f8"),  # the last frame with a sound value
        ("heard_time", "f8"),
        ("dropout_frame", "f8"),  # where the latest dropout began
        ("dropout_time", "f8"),
        ("dropout_end", "f8"),  # a time
        ("late", "f8"),  # the time of the last frame that was skipped
        ("set_back_frame", "f8"),  # where the clock last was
        ("set_back_seconds", "f8"),
    ]
)
Clock = Any


class Source(NamedTuple):
    """How one client's frames become the model's."""

    columns: Ints
    """(channel, term) see `ChannelMap`."""
    weights: Floats
    rate: float
    model_rate: float
    """Made equal to `rate` where they are within 0.1%."""
    dropout: float
    """Seconds. No frame is drawn across a longer pause."""
    longest_pause: float
    """Seconds. A longer one is a break."""
    joints: Joints
    """Among the model's channels."""


@kernel_step
def convert(source: Source, frame: Floats, out: Floats) -> None:
    """One client frame in the model's channels. Lost joints and infinities are missing."""
    for channel in range(len(out)):
        value = np.float32(0)
        for term in range(source.columns.shape[1]):
            value += source.weights[channel, term] * frame[source.columns[channel, term]]
        out[channel] = value if abs(value) < np.inf else np.nan
    blank_lost_joints_of_frame(source.joints, out)


@kernel_step
def time_of(source: Source, clock: Clock, times: Floats, row: int) -> float:
    """The time of the next frame. `times` is empty if the frames came with none."""
    return _given_time(source, clock, times[row]) if len(times) else _own_time(source, clock)


@kernel_step
def _given_time(source: Source, clock: Clock, stamp: float) -> float:
    """The time of a frame that came with one. Those that share it follow it at the rate."""
    clock.shared = clock.shared + 1 if stamp == clock.stamp and clock.next else 0
    clock.stamp = stamp
    return float(stamp + clock.shared / source.rate)


@kernel_step
def _own_time(source: Source, clock: Clock) -> float:
    """The time of a frame that came without one. Once a client has sent times, they carry on."""
    by_count, was_by_count = clock.next / source.rate, clock.last_index / source.rate
    if abs(clock.last_time - was_by_count) < 1e-9 * (1 + was_by_count):
        return float(by_count)
    return float(clock.last_time + (clock.next - clock.last_index) / source.rate)


@kernel_step
def is_break(source: Source, clock: Clock, time: float) -> bool:
    """Frames with no sound value are as much a pause as frames that never came."""
    return bool(
        time < clock.last_time - STEP_BACK_SECONDS or time - clock.heard_time > source.longest_pause
    )


@kernel_step
def admits(source: Source, clock: Clock, time: float) -> bool:
    """A frame that is no later than the last one used is skipped. But if the next goes on from it,
    the clock was set back, and the model's frames follow the new time."""
    if clock.made == 0 or time > clock.last_time:
        return True
    if clock.last_index == clock.next - 1 or time <= clock.late:
        clock.late = time
        return False
    seconds = clock.last_time + (clock.next - clock.last_index) / source.rate - time
    clock.set_back_frame, clock.set_back_seconds = clock.next, seconds
    clock.origin -= seconds
    clock.last_time -= seconds
    clock.heard_time -= seconds
    return True


@kernel_step
def elapsed(clock: Clock, mark: Floats) -> float:
    """The seconds from the origin to a recent frame number and time."""
    before = mark[0] < clock.set_back_frame
    return float(mark[1] - clock.origin - (clock.set_back_seconds if before else 0.0))


@kernel_step
def next_share(source: Source, clock: Clock, time: float) -> float:
    """Where the next model frame lies between the last client frame (0) and one at `time` (1).

    Negative if it lies beyond, and must wait for another frame.
    """
    ahead = (time - clock.origin) * source.model_rate - clock.made
    if ahead < -SNAP:
        return -1.0
    if ahead <= SNAP:
        return 1.0
    return float(max(0.0, 1 - ahead / ((time - clock.last_time) * source.model_rate)))


@kernel_step
def time_at(clock: Clock, time: float, share: float) -> float:
    """Of the model frame at `share` of the way to a client frame at `time`."""
    return float(time - (1 - share) * (time - clock.last_time))


@kernel_step
def is_drawn(source: Source, clock: Clock, time: float, share: float) -> bool:
    """Whether that model frame can be drawn between the two, and is not inside a dropout."""
    return bool(share == 1 or clock.made == 0 or time - clock.last_time <= source.dropout)


@kernel_step
def mark(source: Source, clock: Clock, time: float, share: float, known: bool, out: Floats) -> None:
    """Write that model frame's number and time, as the client has them."""
    if known:
        out[0] = clock.next - (1 - share) * (clock.next - clock.last_index)
        out[1] = time_at(clock, time, share)
    else:  # no boundary lies inside a dropout
        mark_end(source, clock, out)


@kernel_step
def mark_end(source: Source, clock: Clock, out: Floats) -> None:
    """Write the frame number and the time at which the sound frames end."""
    out[0], out[1] = clock.heard_frame + 1, clock.heard_time + 1 / source.rate


@kernel_step
def locate(marks: Floats, place: float) -> tuple[float, float]:
    """The client's frame number and time at a fractional place in a ring of marks."""
    low, high = marks[math.floor(place) % len(marks)], marks[math.ceil(place) % len(marks)]
    share = place - math.floor(place)
    return low[0] + share * (high[0] - low[0]), low[1] + share * (high[1] - low[1])


@kernel_step
def blend(last: Floats, current: Floats, share: float, out: Floats) -> None:
    for channel in range(len(out)):
        between = last[channel] + np.float32(share) * (current[channel] - last[channel])
        out[channel] = current[channel] if share == 1 or math.isnan(between) else between
