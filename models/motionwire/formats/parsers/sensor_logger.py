"""Sensor Logger: its sensors and units, its exported folders, and its JSON readings.

Readings come in the app's JSON export and in its HTTP pushes, live or saved. All of them pass
through `samples`, so a model that was trained on a phone's files knows that phone's pushes.
The app's `Accelerometer` has no gravity, so its channels are named `linear_acceleration`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.errors import DataError
from motionwire.formats.sources import InputFile
from motionwire.signals import channels as matching
from motionwire.signals import gravity, names
from motionwire.signals.channels import ChannelMap, Schema
from motionwire.signals.recording import Recording

FORMAT = "sensor_logger"
ELAPSED = "seconds_elapsed"
"""The column by which the app's tables are known."""
MOTION_SENSORS = {
    names.key(name): name
    for name in (
        "accelerometer",
        "accelerometer_uncalibrated",
        "total_acceleration",
        "gravity",
        "gyroscope",
        "gyroscope_uncalibrated",
        "magnetometer",
        "magnetometer_uncalibrated",
        "orientation",
        "wrist_motion",
        "headphone",
        "watch_accelerometer",
        "watch_total_acceleration",
        "watch_gravity",
        "watch_gyroscope",
        "watch_magnetometer",
        "watch_orientation",
    )
}
_UNITS = (
    ("quaternion", ""),
    ("orientation_q", ""),
    ("rotation_rate", "rad/s"),
    ("gyroscope", "rad/s"),
    ("magnetometer", "uT"),
    ("accel", "m/s^2"),
    ("gravity", "m/s^2"),
    ("roll", "rad"),
    ("pitch", "rad"),
    ("yaw", "rad"),
)
_IN_G = (
    "accelerometer_uncalibrated",
    "wrist_motion_gravity",
    "wrist_motion_acceleration",
    "headphone_acceleration",
)
_NOT_VALUES = ("sensor", "time", ELAPSED, "accuracy")

_R = TypeVar("_R", bound=Recording)


class RawReading(NamedTuple):
    """One entry of a push or of a JSON export, not yet checked."""

    name: str
    nanoseconds: int | None
    """Since the epoch."""
    values: Any


class Samples(NamedTuple):
    """The readings of one sensor."""

    channels: list[str]
    nanoseconds: Ints
    values: Floats
    """(sample, channel)"""


class Export(NamedTuple):
    """The files of an exported folder, by what they are for."""

    sensors: dict[str, InputFile]
    unused: list[str]
    metadata: InputFile | None


def sensor(name: str) -> str | None:
    """Our name for a sensor as a file or a push spells it. None unless it senses motion."""
    return MOTION_SENSORS.get(names.key(name))


def unit(channel: str, *, raw_ios: bool = False) -> str:
    """`raw_ios` is an iPhone with "Standardise Units & Frames" off: it negates, and uses some g."""
    found = next((unit for word, unit in _UNITS if word in channel), "")
    if raw_ios and found == "m/s^2":
        return "-g" if channel.startswith(_IN_G) else "-m/s^2"
    if raw_ios and channel in ("orientation_yaw", "orientation_pitch"):
        return "-rad"
    return found


def is_raw_ios(metadata: Mapping[str, Any]) -> bool:
    """Whether an export's metadata is that of an iPhone that does not standardise."""
    standardised = str(metadata.get("standardisation")).lower() == "true"
    return str(metadata.get("platform")).lower() == "ios" and not standardised


def pushes_raw_ios(user_agent: str, standardised: bool | None, model: Schema) -> bool:
    """An iPhone negates acceleration unless told not to, and its pushes do not say which."""
    if standardised is not None:
        return not standardised and "okhttp" not in user_agent  # Android ignores the setting
    if "CFNetwork" not in user_agent:
        return False
    if any(unit.startswith("-") for unit in (model.units or {}).values()):
        return True  # the model was trained on such a phone's own files
    raise DataError(
        "An iPhone's signs depend on Standardise Units & Frames, in Settings, Sensor "
        "Configuration. Add ?standardised=true or ?standardised=false to the push URL"
    )


def channel_map(channels: Sequence[str], model: Schema, *, raw_ios: bool) -> ChannelMap:
    """From a phone's channels to a model's."""
    units = {channel: unit(channel, raw_ios=raw_ios) for channel in channels}
    return matching.match(Schema(list(channels), units), model)


def sensors_needed(sent: Mapping[str, Sequence[str]], model: Schema) -> set[str]:
    """Which of the sensors that are `sent`, each with its channels, make up a model's channels."""
    owners = [sensor for sensor, channels in sent.items() for _ in channels]
    channels = [channel for own in sent.values() for channel in own]
    return {owners[n] for n in channel_map(channels, model, raw_ios=False).columns.ravel()}


def by_name(readings: Iterable[RawReading]) -> dict[str, list[RawReading]]:
    grouped = defaultdict(list)
    for reading in readings:
        grouped[reading.name].append(reading)
    return grouped


def samples(sensor: str, readings: Sequence[RawReading]) -> Samples:
    """The numeric fields of a sensor's first reading are its channels, in order of their names."""
    if not all(r.nanoseconds is not None and isinstance(r.values, dict) for r in readings):
        raise DataError(f"each reading of {sensor} needs a time and values")
    fields = [
        field
        for field, value in readings[0].values.items()
        # A field that is null in one reading is still a channel.
        if (value is None or type(value) in (int, float)) and field not in _NOT_VALUES
    ]
    fields.sort(key=names.tidy)
    channels = [matching.as_linear(f"{sensor}_{names.tidy(field)}") for field in fields]
    try:
        with np.errstate(over="ignore"):
            values = np.array([[r.values.get(f) for f in fields] for r in readings], np.float32)
    except (ValueError, TypeError, OverflowError):
        values = np.empty(0, np.float32)
    if not fields or values.ndim != 2 or len(set(channels)) < len(channels):
        raise DataError(f"the values of {sensor} must be numbers, each with its own name")
    values[np.isinf(values)] = np.nan
    return Samples(channels, np.array([r.nanoseconds for r in readings], np.int64), values)


def readings_in(items: Sequence[Mapping[str, Any]]) -> list[RawReading] | None:
    """The readings of saved pushes or of a JSON export. None for any other JSON."""
    if isinstance(items[0].get("payload"), list):
        entries = (entry for push in items for entry in push["payload"])
        return [
            RawReading(str(entry["name"]), int(entry["time"]), entry["values"])
            for entry in entries
            if isinstance(entry.get("values"), dict)
        ]
    if "sensor" in items[0] and any(ELAPSED in item for item in items):
        return [
            RawReading(
                str(item["sensor"]),
                int(item["time"]) if sensor(str(item["sensor"])) else None,
                {field: _number(value) for field, value in item.items()},
            )
            for item in items
        ]
    return None


def _number(value: Any) -> Any:
    """The JSON export writes its numbers as text."""
    if not isinstance(value, str):
        return value
    try:
        return float(value)
    except ValueError:
        return None if value in ("", "null") else value


def named(recording: _R) -> _R:
    """With the names that `samples` gives."""
    channels = tuple(map(matching.as_linear, recording.channels))
    if len(set(channels)) < len(channels):
        return recording  # beside linear acceleration, an accelerometer is another sensor
    units = {matching.as_linear(name): unit for name, unit in recording.units.items()}
    return replace(recording, channels=channels, units=units)


def from_table(recording: _R) -> _R:
    """One of the app's tables, with the names, the order and the units that its pushes have."""
    # The app does not standardise unless it is told to.
    return _in_order(named(_by_gravity(recording, likely_raw=True)))


def with_metadata(recording: _R, metadata: Mapping[str, Any]) -> _R:
    """With the units that an export's metadata implies."""
    if not metadata:
        return recording
    raw_ios = is_raw_ios(metadata)
    stated = replace(recording, units={c: unit(c, raw_ios=raw_ios) for c in recording.units})
    # Before version 1.63 a watch's files were in g even where the metadata says "standardised".
    return _by_gravity(stated, likely_raw=False)


def _by_gravity(recording: _R, *, likely_raw: bool) -> _R:
    def felt(columns: list[int]) -> gravity.Felt:
        vectors = recording.frames[:, columns]
        lengths = np.linalg.norm(vectors, axis=1)
        if not (heard := lengths > 0).any():
            return gravity.Felt(0.0, steady=False)
        upward = float(np.mean(vectors[heard, 2] / lengths[heard]))
        return gravity.Felt(float(np.median(lengths[heard])), steady=True, upward=upward)

    raw = gravity.apple_units(recording.channels, recording.units, felt, likely_raw=likely_raw)
    return replace(recording, units={**recording.units, **raw})


def _in_order(recording: _R) -> _R:
    """A table's columns come in any order, often z, y, x. Put them as `samples` does."""
    order = sorted(range(len(recording.channels)), key=recording.channels.__getitem__)
    channels = tuple(recording.channels[n] for n in order)
    return replace(recording, frames=recording.frames.take(order, axis=1), channels=channels)


def has_readings(files: Collection[InputFile]) -> bool:
    """Whether any of the files is one of the app's tables."""
    return any(ELAPSED.encode() in source.head for source in files)


def is_exported(source: InputFile) -> bool:
    """Whether a file is one of the rest that the app exports, such as Battery.csv."""
    own = has_readings([source]) or "Metadata" in source.stem or not source.head
    return own and bool(re.fullmatch(r"[A-Z][A-Za-z]+(-.*)?", source.stem))


def is_empty_annotation(source: InputFile) -> bool:
    """The app leaves an empty Annotation.csv in every export."""
    return source.stem == "Annotation" and not source.head


def sort_export(name: str, files: Iterable[InputFile]) -> Export:
    """Keep the motion sensors that have readings, and find the metadata."""
    sensors, unused, metadata = {}, [], None
    for source in files:
        known, rows = sensor(source.stem), source.head.strip().count(b"\n")
        if source.stem == "Metadata" and rows:
            metadata = source
        elif known and rows > 1:
            sensors[known] = source
        elif rows:
            unused.append(source.stem)
    if not sensors:
        raise DataError(f"{name} has no motion sensor with more than one reading")
    return Export(sensors, unused, metadata)
