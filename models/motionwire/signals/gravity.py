"""Where a sensor's name or unit misleads, the length of its vector shows what it holds.

Sensor Logger's `Accelerometer` has no gravity, and models that were trained on it may still call it
`accelerometer`. An Apple device reports in g, with the opposite sign, whatever its app was told.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from motionwire.signals import units
from motionwire.signals.channels import Schema
from motionwire.signals.names import AXES

LEAST_WITH_GRAVITY = 0.9 * units.GRAVITY
"""m/s². Motion adds to the mean square of gravity, and a sensor's scale is off by less."""
MOST_IN_G = 3.0
"""Between the usual lengths of a vector that holds gravity, in g and in m/s²."""
# A vector that always holds gravity, and the others that share its unit.
_APPLE_VECTORS = {
    "wrist_motion_gravity": ("wrist_motion_acceleration",),
    "accelerometer_uncalibrated": (),
    "watch_accelerometer_uncalibrated": (),
}


class Felt(NamedTuple):
    """What one sensor's vector was like in training."""

    length: float
    """Its usual root mean square."""
    steady: bool
    """Whether it had a lasting part that could be gravity."""


def as_trained(model: Schema, felt: Callable[[list[int]], Felt]) -> Schema:
    """A model's schema, put right by what it `felt` in the columns of a vector."""
    declared = units.by_channel(model.units, model.channels)
    if raw := apple_units(model.channels, declared, lambda columns: felt(columns).length):
        model = replace(model, units=declared | raw)
    columns = _columns(model.channels, "accelerometer")
    if columns and not _columns(model.channels, "linear_acceleration"):
        length, steady = felt(columns)
        scale = units.factor(declared.get("accelerometer_x", ""), "m/s^2")
        weak = scale is not None and abs(scale) * length < LEAST_WITH_GRAVITY
        model = replace(model, linear_accelerometer=weak or not steady)
    return model


def apple_units(
    channels: Sequence[str], declared: Mapping[str, str], length: Callable[[list[int]], float]
) -> dict[str, str]:
    """`-g` for the channels that are declared in m/s², although their gravity reads about 1."""
    found: dict[str, str] = {}
    for vector, others in _APPLE_VECTORS.items():
        columns = _columns(channels, vector)
        if columns and declared.get(f"{vector}_x") == "m/s^2" and 0 < length(columns) < MOST_IN_G:
            found |= {f"{stem}_{axis}": "-g" for stem in (vector, *others) for axis in AXES}
    return {channel: unit for channel, unit in found.items() if channel in channels}


def _columns(channels: Sequence[str], stem: str) -> list[int]:
    """Those of a vector's three axes, or none."""
    axes = [f"{stem}_{axis}" for axis in AXES]
    return [channels.index(axis) for axis in axes] if set(axes) <= set(channels) else []
