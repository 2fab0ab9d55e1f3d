"""What a caller can say about files that do not say it themselves.

The commands and REST take the same options as text, and make their flags and fields from
`TEXT_FORMS`. That happens for `--help` too, so this module must load no NumPy.

A message names an option as "(option time_unit)", which is true for every way in.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from motionwire.errors import DataError


class Upload(NamedTuple):
    """A file in memory. Its name gives the format, and is never opened."""

    name: str
    content: bytes


@dataclass(frozen=True)
class Options:
    rate: float | None = None
    """Frames a second, for files with no clock. A file's own clock always wins."""
    time_unit: str | None = None
    """The unit of the time column: s, ms, us or ns."""
    columns: Sequence[str] | None = None
    """Names for the columns of an array, or of a table with no header."""
    channels: Sequence[str] | None = None
    """The channels to keep, or their stems."""
    units: Mapping[str, str] | None = None
    """By channel or stem."""
    layout: str | None = None
    """The vendor's skeleton."""
    aspect: float | None = None
    """The width of the picture over its height, for image landmarks."""
    mirrored: bool = False
    """Whether the skeleton was tracked in a mirrored picture."""
    pattern: str | None = None
    """Where the path holds the subject, label and count, as in `{subject}/{label}_*.csv`."""
    labels: str | Path | Upload | None = None
    """A label file for the one recording, where it is not found by its name."""
    tier: str | None = None
    """The ELAN tier that holds the actions."""
    merge: bool = False
    """Whether the files of each folder are the sensors of one recording, whatever their names."""

    def __post_init__(self) -> None:
        from motionwire.signals import skeletons, units

        for name, value in {"rate": self.rate, "aspect ratio": self.aspect}.items():
            if value is not None and not 0 < value < math.inf:
                raise DataError(f"the {name} must be a positive number, not {value}")
        if self.layout is not None:
            object.__setattr__(self, "layout", skeletons.layout_named(self.layout))
        if self.time_unit is not None and units.quantity(self.time_unit) != "time":
            raise DataError(f"the time unit must be s, ms, us or ns, not {self.time_unit!r}")

    def rate_for(self, name: str) -> float:
        """The rate of a file with no clock."""
        if self.rate is None:
            raise DataError(f"{name} has no times that give its rate: give the rate (option rate)")
        return self.rate

    def needs(self, column: str) -> bool:
        """Whether a column is a channel even if it is titled like a status or a confidence."""
        return False


@dataclass(frozen=True)
class OptionsForModel(Options):
    """A model gets every column that it was trained on."""

    model_channels: Sequence[str] = ()

    def needs(self, column: str) -> bool:
        return column in self.model_channels


def parse_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def parse_units(text: str) -> dict[str, str]:
    """`acc=g,gyro=deg/s`, in which a unit with no name is for every channel."""
    pairs = [pair.rpartition("=") for pair in parse_names(text)]
    return {name.strip() or "*": unit.strip() for name, _, unit in pairs}


def parse_aspect(text: str) -> float:
    width, _, height = text.lower().replace("x", ":").replace("/", ":").partition(":")
    try:
        return float(width) / float(height or 1)
    except (ValueError, ZeroDivisionError):
        raise DataError(f"the aspect is given as 16:9, 640x480 or 1.5, not {text!r}") from None


class TextForm(NamedTuple):
    """An option as it is typed."""

    given_as: type
    placeholder: str | None
    help: str
    parse: Callable[[str], object] | None = None


TEXT_FORMS = {
    "rate": TextForm(float, "HZ", "Frames a second, for files with no times."),
    "time_unit": TextForm(str, "UNIT", "The unit of the time column: s, ms, us or ns."),
    "columns": TextForm(
        str, "NAMES", "Names for an array or a table with no header: time,acc_x,...", parse_names
    ),
    "channels": TextForm(
        str, "NAMES", "Keep only these channels or stems: acc,gyro_z.", parse_names
    ),
    "units": TextForm(
        str, "UNITS", "Units that the files do not state: acc=g,gyro=deg/s.", parse_units
    ),
    "layout": TextForm(str, "NAME", "The vendor's skeleton, such as kinect_v2, coco_17 or leap."),
    "aspect": TextForm(
        str, "W:H", "The shape of the picture, for image landmarks: 16:9.", parse_aspect
    ),
    "mirrored": TextForm(bool, None, "The skeleton was tracked in a mirrored picture."),
    "pattern": TextForm(str, "PATTERN", "What the paths say: '{subject}/{label}_{count}.csv'."),
    "labels": TextForm(str, "FILE", "The label file, if it is not named after the recording."),
    "tier": TextForm(str, "NAME", "The ELAN tier that holds the actions."),
    "merge": TextForm(bool, None, "The files of each folder are the sensors of one recording."),
}


def parsed(given: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords for `Options`, from options as they were typed. What is empty was not given."""
    keywords = {}
    for name, value in given.items():
        if value is not None and value is not False and value != "":
            parse = TEXT_FORMS[name].parse
            keywords[name] = parse(value) if parse and isinstance(value, str) else value
    return keywords
