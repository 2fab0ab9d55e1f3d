"""What a live kernel does with a client's frame, before and after it makes its model frames."""

from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats
from motionwire.compiled import inlined_step
from motionwire.stream import clock as clocks
from motionwire.stream import sensor_checks
from motionwire.stream.clock import Clock, Source
from motionwire.stream.sensor_checks import Norms, Sensors


class Intake(NamedTuple):
    source: Source
    norms: Norms
    sensors: Sensors
    last_frame: Floats
    """In the model's channels. All NaN if it was not sound."""
    frame: Floats
    """The present one, in the model's channels and with its faulty parts missing."""


@inlined_step
def receive(intake: Intake, clock: Clock, given: Floats, time: float) -> bool:
    """Fill `intake.frame`, and say whether it is sound. If so, a stopped clock starts."""
    source = intake.source
    clocks.convert(source, given, intake.frame)
    period = min(time - clock.last_time, source.dropout) if clock.made else 1 / source.rate
    sound, misled = sensor_checks.check(intake.norms, intake.sensors, intake.frame, period)
    if clock.made == 0 and sound:
        clock.origin = time
        clock.set_back_seconds = clock.dropout_time = clock.dropout_end = 0
        clock.heard_frame, clock.heard_time = clock.next, time
    if not sound:
        taken_back = min(misled, max(0.0, clock.heard_time - clock.origin))
        clock.heard_frame -= taken_back * source.rate
        clock.heard_time -= taken_back
    return sound


@inlined_step
def remember(intake: Intake, clock: Clock, time: float, sound: bool) -> bool:
    """Make the present frame the last, and say whether it ends a dropout."""
    ends_dropout = sound and time - clock.heard_time > intake.source.dropout
    if ends_dropout:
        clock.dropout_frame, clock.dropout_end = clock.heard_frame + 1, time
        clock.dropout_time = clock.heard_time + 1 / intake.source.rate
    if sound:
        clock.heard_frame, clock.heard_time = clock.next, time
    clock.last_index, clock.last_time = clock.next, time
    for channel in range(len(intake.frame)):
        intake.last_frame[channel] = intake.frame[channel] if sound else np.nan
    return bool(ends_dropout)


@inlined_step
def pass_on(clock: Clock, reading: Floats, trace: Floats, row: int) -> None:
    """Be done with a client's frame, whether or not it was used. `trace` may be empty."""
    clock.next += 1
    if len(trace):
        for field in range(trace.shape[1]):
            trace[row, field] = reading[field]
