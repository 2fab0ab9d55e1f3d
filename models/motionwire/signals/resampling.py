"""Frames between those that were recorded: at other times, at another rate, or across gaps.

All of it sees a whole (time, channel) array. `stream.clock` does the same for a frame at a time,
and `merging` for sensors whose samples are still arriving.
"""

import numpy as np

from motionwire.arrays import Floats
from motionwire.compiled import kernel
from motionwire.signals.timing import SNAP


def at_positions(frames: Floats, positions: Floats) -> Floats:
    """Frames interpolated at fractional frame numbers. A whole number gives that frame."""
    before = np.floor(positions).astype(int)
    share = (positions - before).astype(np.float32)[:, None]
    low, high = frames[before], frames[np.ceil(positions).astype(int).clip(max=len(frames) - 1)]
    between: Floats = low + share * (high - low)
    return between


def even_positions(ticks: Floats) -> Floats | None:
    """The fractional frame numbers at ticks 0, 1, 2…, given each frame's tick.

    None if the frames lie on those ticks already. A frame that is no later than one before it
    is skipped.
    """
    if np.abs(ticks - np.arange(len(ticks))).max() <= SNAP:
        return None
    ticks, frames = np.unique(np.maximum.accumulate(ticks), return_index=True)
    return np.interp(np.arange(int(ticks[-1] + SNAP) + 1), ticks, frames)


def at_times(frames: Floats, times: Floats, wanted: Floats) -> Floats:
    """Frames that were taken at `times`, interpolated at the `wanted` times, in float32."""
    columns = [np.interp(wanted, times, column) for column in frames.T]
    return np.column_stack(columns).astype(np.float32)


def fill_gaps(frames: Floats) -> None:
    """Draw each missing value between its neighbours. A channel with no value stays as it is."""
    missing = ~np.isfinite(frames)
    for channel in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        holes, known = np.flatnonzero(missing[:, channel]), np.flatnonzero(~missing[:, channel])
        frames[holes, channel] = np.interp(holes, known, frames[known, channel])


@kernel
def resample(frames: Floats, steps: int) -> Floats:
    """(time, channel) as (steps, channel), over the same span.

    A triangular window as wide as the spacing interpolates linearly when stretching, and averages
    when squeezing, so that fast motion does not alias into slow.
    """
    sampled = np.zeros((steps, frames.shape[1]), np.float32)
    spacing = (len(frames) - 1) / max(1, steps - 1)
    reach = max(1.0, spacing)
    for step in range(steps):
        place = step * spacing
        first = max(0, int(np.floor(place - reach)) + 1)
        last = min(len(frames), int(np.ceil(place + reach)))
        total = 0.0
        for frame in range(first, last):
            total += reach - abs(frame - place)
        for frame in range(first, last):
            weight = np.float32((reach - abs(frame - place)) / total)
            for channel in range(frames.shape[1]):
                sampled[step, channel] += weight * frames[frame, channel]
    return sampled
