"""Where a sensor's name or unit misleads, the length of its vector shows what it holds.

Sensor Logger's `Accelerometer` has no gravity, and models that were trained on it may still call it
`accelerometer`. An Apple device reports in g, with the opposite sign, whatever its app was told.
Its headphones' gravity is always in m/s², so there only the direction tells.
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
UPRIGHT = 0.3
"""Of gravity: the least that lies along the z axis of a head that is mostly upright."""
_RAW_HEADPHONES = {"headphone_gravity": "-m/s^2", "headphone_acceleration": "-g"}
# A vector that always holds gravity, and the others that share its unit.
_APPLE_VECTORS = {
    "wrist_motion_gravity": ("wrist_motion_acceleration",),
    "accelerometer_uncalibrated": (),
    "watch_accelerometer_uncalibrated": (),
}


class Felt(NamedTuple):
    """What one sensor's vector was like, in training or in a file."""

    length: float
    """Its usual root mean square."""
    steady: bool
    """Whether it had a lasting part that could be gravity."""
    upward: float = 0.0
    """The mean of its z, as a share of its length."""


def as_trained(model: Schema, felt: Callable[[list[int]], Felt]) -> Schema:
    """A model's schema, put right by what it `felt` in the columns of a vector."""
    declared = units.by_channel(model.units, model.channels)
    if raw := apple_units(model.channels, declared, felt):
        model = replace(model, units=declared | raw)
    columns = _columns(model.channels, "accelerometer")
    if columns and not _columns(model.channels, "linear_acceleration"):
        length, steady, _ = felt(columns)
        scale = units.factor(declared.get("accelerometer_x", ""), "m/s^2")
        weak = scale is not None and abs(scale) * length < LEAST_WITH_GRAVITY
        model = replace(model, linear_accelerometer=weak or not steady)
    return model


def apple_units(
    channels: Sequence[str],
    declared: Mapping[str, str],
    felt: Callable[[list[int]], Felt],
    *,
    likely_raw: bool = False,
) -> dict[str, str]:
    """The units of the channels that are declared in m/s², but whose gravity is as Apple gives it.

    `likely_raw` decides for headphones on a head that is not upright.
    """

    def in_metres(vector: str) -> Felt | None:
        columns = _columns(channels, vector)
        return felt(columns) if columns and declared.get(f"{vector}_x") == "m/s^2" else None

    raw: dict[str, str] = {}
    for vector, others in _APPLE_VECTORS.items():
        if (pull := in_metres(vector)) and 0 < pull.length < MOST_IN_G:
            raw |= dict.fromkeys((vector, *others), "-g")
    if pull := in_metres("headphone_gravity"):
        raw |= _RAW_HEADPHONES if pull.upward < (UPRIGHT if likely_raw else -UPRIGHT) else {}
    found = {f"{stem}_{axis}": unit for stem, unit in raw.items() for axis in AXES}
    return {channel: unit for channel, unit in found.items() if channel in channels}


def _columns(channels: Sequence[str], stem: str) -> list[int]:
    """Those of a vector's three axes, or none."""
    axes = [f"{stem}_{axis}" for axis in AXES]
    return [channels.index(axis) for axis in axes] if set(axes) <= set(channels) else []
