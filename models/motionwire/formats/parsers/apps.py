"""What devices' exports mean by their column titles and file names."""

import re
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from motionwire.formats.parsers import sensor_logger
from motionwire.formats.tables import columns
from motionwire.formats.tables.columns import Column
from motionwire.signals import body, names

_SENSOR_WORD = re.compile(rf"(?:^|_)({body.SENSOR_NAME})(?:_|$)")
_METAWEAR = re.compile(
    r"(.+_[0-9A-Fa-f]{12})_([A-Za-z ]+?)(?:_[\d.]+Hz)?(?:_[\d.]+)?(?: ?\(\d+\))?"
)
_MOVELLA = re.compile(r"(.+?)_(\d{8}_\d{4})(\d\d)?\d*(?:_\d+)?")
_MOVELLA_UNITS = {"euler": "deg", "acc": "m/s^2", "free_acc": "m/s^2", "gyr": "deg/s"}
_TOOLBOX_UNITS = {"g_f": "g", "a": "m/s^2", "w": "rad/s", "b": "uT"}
_BARE = {"x", "y", "z", "w", "absolute", "yaw", "pitch", "roll", "heading"}


class SensorFile(NamedTuple):
    """What a file's name says."""

    recording: str
    """Empty if it is the folder."""
    sensor: str
    started: datetime | None = None
    """Where each device names its file by its own start, a little apart from the others'."""


def sensor_in(stem: str, head: bytes) -> SensorFile | None:
    name = names.tidy(stem)
    if known := sensor_logger.sensor(name):
        return SensorFile("", known)
    if name == "raw_data":  # phyphox's experiments with one sensor
        return SensorFile("", name)
    if found := _METAWEAR.fullmatch(stem):
        return SensorFile(found[1], names.tidy(found[2]))
    if b"SampleTimeFine" in head and (found := _MOVELLA.fullmatch(stem)):
        try:
            started = datetime.fromisoformat(found[2].replace("_", "T") + (found[3] or ""))
        except ValueError:
            started = None
        return SensorFile(found[2], names.tidy(found[1]), started)
    if found := _SENSOR_WORD.search(name):
        return SensorFile(f"{name[: found.start()]}_{name[found.end() :]}".strip("_"), found[1])
    return None


def describe(
    stem: str, titles: tuple[str, ...], unit_row: tuple[str, ...]
) -> tuple[str | None, tuple[Column, ...]]:
    """The app that wrote a table, if its titles show that, and its columns."""
    app, plan = _by_titles(titles, unit_row)
    if any(column.name in _BARE for column in plan) or app == sensor_logger.FORMAT:
        found = sensor_in(stem, b"")
        # In "gravity_03.csv" the word may well be a class; only an app's own names are trusted.
        if found and (not found.recording or app == "metawear") and found.sensor != "raw_data":
            plan = tuple(_of_sensor(column, found.sensor, app) for column in plan)
    return app, plan


@lru_cache(maxsize=64)
def _by_titles(
    titles: tuple[str, ...], unit_row: tuple[str, ...]
) -> tuple[str | None, tuple[Column, ...]]:
    plan = columns.plan(titles, unit_row)
    found = [column.name for column in plan]
    if sensor_logger.ELAPSED in found:
        return sensor_logger.FORMAT, plan
    if "elapsed" in found and {"epoch", "epoc"} & set(found):
        return "metawear", plan
    if "sampletimefine" in map(names.key, found):
        return "movella_dot", tuple(
            replace(c, unit=c.unit or _MOVELLA_UNITS.get(c.name[:-2], "")) for c in plan
        )
    if any(name.endswith(("_cal", "_uncal")) for name in found):
        return "shimmer", _without_shimmer_marks(plan)
    if "g_fx" in found:
        return "physics_toolbox", tuple(
            replace(c, unit=c.unit or _TOOLBOX_UNITS.get(c.name[:-1], ""))
            if c.name.endswith(names.AXES)
            else c
            for c in plan
        )
    if titles[0] == "Time (s)":
        return "phyphox", plan
    return None, plan


def _of_sensor(column: Column, sensor: str, app: str | None) -> Column:
    if column.role != "channel" or not (column.name in _BARE or app == sensor_logger.FORMAT):
        return column
    name = column.name if column.name.startswith(sensor) else f"{sensor}_{column.name}"
    unit = sensor_logger.unit(name) if app == sensor_logger.FORMAT else column.unit
    return replace(column, name=name, unit=unit)


def _without_shimmer_marks(plan: tuple[Column, ...]) -> tuple[Column, ...]:
    """Drop the device's own name, so that a model fits any device, and raw twins of a channel."""
    clock = next((column.name for column in plan if "timestamp" in column.name), "")
    device = clock.partition("timestamp")[0].removesuffix("system_")
    calibrated = {c.name.removesuffix("_cal") for c in plan if c.name.endswith("_cal")}
    found = []
    for column in plan:
        signal = re.sub("_(un)?cal$|_raw$", "", column.name)
        twin = signal in calibrated and not column.name.endswith("_cal")
        role = "other" if twin or signal.endswith("event_marker") else column.role
        found.append(replace(column, name=signal.removeprefix(device), role=role))
    return tuple(found)
