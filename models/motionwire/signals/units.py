"""Units: their many spellings, the factors between them, and those that values make plain.

A leading minus, as in `-g`, declares a sensor whose sign is the opposite of the usual one: iOS
reports -1 g on the axis that points up, where Android and most boards report +1 g.
"""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from motionwire.arrays import Floats
from motionwire.signals import body, names
from motionwire.signals.recording import Recording

GRAVITY = 9.80665
_DEGREE = math.pi / 180
# Each unit's quantity, its size in SI units, and its other spellings.
_UNITS = {
    "m/s^2": ("acceleration", 1.0, "m/s2 m/s/s ms-2 m/sec2 mps2 m_s2 м/с2"),
    "g": ("acceleration", GRAVITY, "gs gn"),
    "mg": ("acceleration", GRAVITY / 1000, "millig"),
    "rad/s": ("angular rate", 1.0, "rad/sec radians/s radians/second rads-1 rad_s рад/с"),
    "deg/s": ("angular rate", _DEGREE, "dps °/s °/sec deg/sec degrees/s degrees/second deg_s"),
    "mdps": ("angular rate", _DEGREE / 1000, "mdeg/s"),
    "rad": ("angle", 1.0, "radian radians"),
    "deg": ("angle", _DEGREE, "° degree degrees"),
    "m": ("length", 1.0, "metre metres meter meters"),
    "cm": ("length", 0.01, "centimetres centimeters"),
    "mm": ("length", 0.001, "millimetre millimetres millimeter millimeters"),
    "km": ("length", 1000.0, ""),
    "in": ("length", 0.0254, "inch inches"),
    "m/s": ("speed", 1.0, ""),
    "km/h": ("speed", 1 / 3.6, ""),
    "uT": ("magnetic field", 1e-6, "μt microtesla"),
    "T": ("magnetic field", 1.0, "tesla"),
    "gauss": ("magnetic field", 1e-4, ""),
    "mgauss": ("magnetic field", 1e-7, "milligauss"),
    "Pa": ("pressure", 1.0, ""),
    "hPa": ("pressure", 100.0, "mbar"),
    "kPa": ("pressure", 1000.0, ""),
    "V": ("voltage", 1.0, "volts"),
    "mV": ("voltage", 0.001, "mvolts"),
    "uV": ("voltage", 1e-6, "μv uvolts"),
    "s": ("time", 1.0, "sec secs second seconds с 秒"),
    "ms": ("time", 1e-3, "msec millis millisecs millisecond milliseconds"),
    "us": ("time", 1e-6, "μs usec micros microsecond microseconds"),
    "ns": ("time", 1e-9, "nsec nanos nanosecond nanoseconds"),
    "min": ("time", 60.0, "minutes"),
}
_SPELLINGS = {
    spelling: unit
    for unit, (_, _, others) in _UNITS.items()
    for spelling in (unit.lower().replace("^", ""), *others.split())
}
_NONE = {"", "-", "n/a", "na", "none", "no_units", "nounits", "a.u.", "unitless"}


@lru_cache(maxsize=1024)
def standard(unit: str) -> str:
    """Our spelling of a unit. An unknown one stays as it is, and "no unit" becomes empty."""
    text = re.sub(r"[\s^*()\[\]]", "", unicodedata.normalize("NFKC", unit)).lower()
    text = text.replace("−", "-")
    if text in _NONE:
        return ""
    sign = "-" if text.startswith("-") else ""
    known = _SPELLINGS.get(text.removeprefix("-"))
    return sign + known if known else unit.strip()


def quantity(unit: str) -> str | None:
    """What a unit measures, such as "length". None for an unknown unit."""
    known = _UNITS.get(standard(unit).removeprefix("-"))
    return known[0] if known else None


def factor(source: str, target: str) -> float | None:
    """What to multiply by to turn `source` units into `target` units. None if nothing does."""
    source, target = standard(source), standard(target)
    if source == target:
        return 1.0
    if quantity(source) is None or quantity(source) != quantity(target):
        return None
    sign = -1 if source.startswith("-") != target.startswith("-") else 1
    return sign * _UNITS[source.removeprefix("-")][1] / _UNITS[target.removeprefix("-")][1]


def spellings() -> dict[str, str]:
    """Our spelling of each that `standard` knows, for an export to look up."""
    known = [sign + unit for unit in _SPELLINGS for sign in ("", "-")]
    return {text: standard(text) for text in (*known, *sorted(_NONE))}


def keys_of(channel: str) -> list[str]:
    """Under which a channel's unit may be declared, nearest first."""
    return [*names.stems(channel), *names.tidy(channel).split("_")[1:-1], "*"]


def by_channel(declared: Mapping[str, str] | None, channels: Sequence[str]) -> dict[str, str]:
    """Each channel's unit, from keys that are channels, stems such as `acc`, or `*` for all."""
    if not declared:
        return {}
    units = {names.key(name): standard(unit) for name, unit in declared.items()}
    found = {}
    for channel in channels:
        if unit := next((units[key] for key in keys_of(channel) if key in units), ""):
            found[channel] = unit
    return found


def infer(recording: Recording) -> dict[str, str]:
    """Declared units, else those that the values make plain. A channel in doubt has none."""
    frames = recording.frames[:: max(1, len(recording) // 5000)].astype(np.float64)
    parts = body.describe(recording.channels)
    found: dict[int, str | None] = {}
    for columns in parts.sensors.values():
        channel = recording.channels[columns[0]]
        if body.feels_gravity(channel):
            found |= dict.fromkeys(columns, _acceleration_unit(frames[:, columns]))
        elif body.is_gyroscope(channel):
            found |= dict.fromkeys(columns, _turning_unit(frames[:, columns]))
    if parts.joints and recording.layout != "mediapipe_image":
        unit = _torso_unit(body.body_axis(recording, parts))
        found |= {column: unit for columns in parts.joints.values() for column in columns}
    plain = {recording.channels[column]: unit for column, unit in found.items() if unit}
    return plain | by_channel(recording.units, recording.channels)


def _lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=1)
    return lengths[np.isfinite(lengths) & (lengths > 0)]


def _acceleration_unit(vectors: Floats) -> str | None:
    lengths = _lengths(vectors)
    if len(lengths) < 5:
        return None
    low, middle = np.percentile(lengths, [20, 50])
    # Gravity pulls one way for long stretches. Motion alone can average 1 m/s² in length too,
    # but it points every way.
    pull = np.linalg.norm(vectors[np.isfinite(vectors).all(axis=1)].mean(axis=0))
    if low < 0.6 * middle or pull < 0.3 * middle:
        return None
    sizes = {"g": 1.0, "m/s^2": GRAVITY, "mg": 1000.0}
    return next((unit for unit, size in sizes.items() if 0.8 < middle / size < 1.35), None)


def _turning_unit(vectors: Floats) -> str | None:
    lengths = _lengths(vectors)
    if len(lengths) < 5:
        return None
    # A body in motion turns at 0.5 to 15 rad/s, which is 30 to 900 deg/s. A gyroscope at rest
    # reads a few deg/s of noise and bias, but never for long enough to look like motion.
    low, peak = np.percentile(lengths, [10, 99])
    if 0.5 < peak < 15 and peak > 5 * low:
        return "rad/s"
    whole = np.array_equal(vectors, np.round(vectors), equal_nan=True)  # raw counts
    return "deg/s" if 40 < peak < 2000 and not whole else None


def _torso_unit(torsos: Floats) -> str | None:
    lengths = _lengths(torsos)
    if torsos.shape[1] < 3 or not len(lengths):
        return None
    length = float(np.median(lengths))
    return next((u for u in ("m", "cm", "mm") if 0.2 < length * _UNITS[u][1] < 0.8), None)
