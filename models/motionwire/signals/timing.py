"""What a column of times says about the rate, and about where the signal breaks off."""

import numpy as np

from motionwire.arrays import Floats, Ints

GAP_SECONDS = 1.0
GAP_FRAMES = 5
"""A step that is longer than both of these says nothing about the rate."""
DROPOUT_SECONDS, LONGEST_DROPOUT_SECONDS = 0.5, 3.25
"""Radios drop out for up to 3 s. An action goes on through that."""
STEP_BACK_SECONDS = 1.0
"""Clocks are corrected, and packets overtake each other, by less than this."""
EPOCH_TIMES = 1e9
"""Seconds past this (the year 2001) are taken to count from the epoch."""
SNAP = 0.01
"""Of a frame. Times are rounded when written, so one this near to a frame's is that frame's."""


def rate_of(times: Floats) -> float | None:
    """Frames a second, whatever the jitter, dropouts and gaps. None if time never advances."""
    steps = np.diff(times)
    forward = steps[steps > 0]
    if not len(forward):
        return None
    middle = (len(forward) - 1) // 2
    usual = np.partition(forward, middle)[middle]
    steps = steps[(steps >= 0) & (steps <= long_step(1 / usual))]
    regular = steps[np.abs(steps - usual) < 0.55 * usual]
    # A steady clock that drops frames keeps its rate. One that stamps frames in bursts, as they
    # arrive, has only an average.
    hurried = np.count_nonzero(steps <= 0.45 * usual)
    if regular.sum() >= 0.5 * steps.sum() and hurried <= 0.05 * len(steps):
        steps = regular
    return float(f"{len(steps) / steps.sum():.5g}")


def long_step(rate: float) -> float:
    """The seconds between two frames beyond which a step is no ordinary one."""
    return max(GAP_SECONDS, GAP_FRAMES / rate)


def longest_pause(rate: float) -> float:
    """The seconds between two frames beyond which the signal has a gap."""
    return max(LONGEST_DROPOUT_SECONDS, GAP_FRAMES / rate)


def dropout(rate: float) -> float:
    """The seconds between two frames beyond which no frame is drawn between them."""
    return max(DROPOUT_SECONDS, GAP_FRAMES / rate)


def model_frames(frames: int, times: Floats | None, rate: float, model_rate: float) -> float:
    """The work that frames give a model, which fills in between slow ones but not across a gap."""
    if times is None:
        return frames * max(1.0, model_rate / rate)
    seconds = np.minimum(np.abs(times[1:] - times[:-1]), longest_pause(rate)).sum()
    return max(frames, float(seconds) * model_rate)


def spread(times: Floats, rate: float) -> Floats:
    """Frames that share a time follow it at the rate. `stream.clock` does the same, live."""
    numbers = np.arange(len(times))
    firsts = np.maximum.accumulate(np.where(np.diff(times, prepend=np.nan) != 0, numbers, 0))
    return times + (numbers - firsts) / rate


def breaks(times: Floats, rate: float) -> Ints:
    """The frames that follow a gap, or a long step back in time."""
    steps = np.diff(spread(times, rate))
    return np.flatnonzero((steps < -STEP_BACK_SECONDS) | (steps > longest_pause(rate))) + 1


def same_rate(one: float, other: float) -> bool:
    return abs(one - other) <= 1e-3 * max(one, other)
