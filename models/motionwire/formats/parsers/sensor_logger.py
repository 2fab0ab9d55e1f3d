"""Sensor Logger's names and units, which its files and its live pushes share."""

from collections.abc import Mapping
from typing import Any

from motionwire.signals import names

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


def sensor(name: str) -> str | None:
    """Our name for a sensor as a file or a push spells it. None unless it senses motion."""
    return MOTION_SENSORS.get(names.key(name))


def channels(sensor: str, values: Mapping[str, Any]) -> dict[str, str]:
    """The channel of each numeric field in one reading, in the order that files are read in."""
    fields = [
        field
        for field, value in values.items()
        if type(value) in (int, float) and field not in ("time", "seconds_elapsed", "accuracy")
    ]
    return {field: f"{sensor}_{names.tidy(field)}" for field in sorted(fields, key=names.tidy)}


def unit(channel: str, raw_ios: bool = False) -> str:
    """`raw_ios` is an iPhone with "Standardise Units & Frames" off: it negates, and uses some g."""
    found = next((unit for word, unit in _UNITS if word in channel), "")
    if raw_ios and found == "m/s^2":
        return "-g" if channel.startswith(_IN_G) else "-m/s^2"
    if raw_ios and channel in ("orientation_yaw", "orientation_pitch"):
        return "-rad"
    return found
