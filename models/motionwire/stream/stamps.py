"""Refuse a client's times unless they are seconds: in another unit, each step would be a gap."""

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.compiled import lean_kernel

MAX_TIME = 1e11  # seconds; beyond it a float64 cannot tell one frame from the next
TELLING_STEPS = 5  # a clock's first steps, which give away its unit; fewer may be pauses
TELLING_STAMPS = TELLING_STEPS + 1

SECONDS, NO_NUMBER, MILLISECONDS, MICROSECONDS, NANOSECONDS = range(5)
REFUSALS = {
    NO_NUMBER: "the time of frame {frame} is {value:g}, which is not a number of seconds",
    **{
        code: f"the times seem to be in {unit}: they step by {{value:g}}, at {{rate:g}} frames a "
        "second. Give times in seconds"
        for code, unit in enumerate(("milliseconds", "microseconds", "nanoseconds"), MILLISECONDS)
    },
}

STAMPS = np.dtype(
    [
        ("frame", "i8"),  # these two are for the words of a refusal
        ("value", "f8"),
        ("count", "i8"),  # of the first distinct times. With all of them, the unit is seconds
        ("frames", "f8", TELLING_STAMPS),
        ("times", "f8", TELLING_STAMPS),
        ("steps", "f8", TELLING_STEPS),  # a frame, from each to the next
    ]
)


@lean_kernel
def check(seen: Array, times: Floats, first: int, rate: float) -> int:
    """`SECONDS`, or why the `times` from frame `first` on are refused, and are not remembered."""
    stamps = seen[0]
    count = stamps.count
    for row in range(len(times)):
        if not abs(times[row]) < MAX_TIME:
            stamps.frame, stamps.value = first + row, times[row]
            return NO_NUMBER
        if count == 0 or (count < TELLING_STAMPS and times[row] != stamps.times[count - 1]):
            stamps.frames[count], stamps.times[count] = first + row, times[row]
            count += 1
    if stamps.count < count == TELLING_STAMPS:
        steps = stamps.steps
        for at in range(TELLING_STEPS):  # sorted as they come
            step = stamps.times[at + 1] - stamps.times[at]
            step /= stamps.frames[at + 1] - stamps.frames[at]
            place = at
            while place > 0 and steps[place - 1] > step:
                steps[place] = steps[place - 1]
                place -= 1
            steps[place] = step
        stamps.value = steps[TELLING_STEPS // 2]
        periods = stamps.value * rate
        for unit in range(MILLISECONDS, NANOSECONDS + 1):
            periods /= 1000
            if 1 / 3 < periods < 3:
                return unit
    stamps.count = count
    return SECONDS


def as_stored(seen: Array) -> list[list[float]] | None:
    """The first distinct times after their frame numbers, until they are seen to be seconds."""
    count, frames, times = (seen[0][field].tolist() for field in ("count", "frames", "times"))
    if count == TELLING_STAMPS:
        return None
    return [[int(frames[at]), times[at]] for at in range(count)]


def restore(seen: Array, stored: list[list[float]] | None) -> None:
    seen["count"] = TELLING_STAMPS if stored is None else len(stored)
    for at, (frame, time) in enumerate(stored or []):
        seen["frames"][0, at], seen["times"][0, at] = frame, time
