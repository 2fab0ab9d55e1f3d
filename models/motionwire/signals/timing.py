"""What a column of times says about the rate, and about where the signal breaks off."""

import numpy as np

from motionwire.arrays import Floats, Ints

GAP_SECONDS = 1.0
GAP_FRAMES = 5
"""A step is a gap when it is longer than both of these."""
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
    steps = steps[(steps >= 0) & (steps <= max(GAP_SECONDS, GAP_FRAMES * usual))]
    regular = steps[np.abs(steps - usual) < 0.55 * usual]
    # A steady clock that drops frames keeps its rate. One that stamps frames in bursts, as they
    # arrive, has only an average.
    hurried = np.count_nonzero(steps <= 0.45 * usual)
    if regular.sum() >= 0.5 * steps.sum() and hurried <= 0.05 * len(steps):
        steps = regular
    return float(f"{len(steps) / steps.sum():.5g}")


def longest_pause(rate: float) -> float:
    """The seconds between two frames beyond which the signal has a gap."""
    return max(GAP_SECONDS, GAP_FRAMES / rate)


def model_frames(frames: int, times: Floats | None, rate: float, model_rate: float) -> float:
    """The work that frames give a model, which fills in between slow ones but not across a gap."""
    if times is None:
        return frames * max(1.0, model_rate / rate)
    seconds = np.minimum(np.abs(times[1:] - times[:-1]), longest_pause(rate)).sum()
    return max(frames, float(seconds) * model_rate)


def breaks(times: Floats, rate: float) -> Ints:
    """The frames that follow a gap or a step back in time."""
    steps = np.diff(times)
    return np.flatnonzero((steps < 0) | (steps > longest_pause(rate))) + 1


def same_rate(one: float, other: float) -> bool:
    return abs(one - other) <= 1e-3 * max(one, other)
