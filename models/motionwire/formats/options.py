"""What a caller can say about files that do not say it themselves.

The commands and REST take the same options as text, and make their flags and fields from
`TEXT_FORMS`. That happens for `--help` too, so this module must load no NumPy.

A message names an option as "(option time_unit)", which is true for every way in.
"""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from motionwire.errors import DataError

NO_SPLIT = "none"
LONGEST_PATTERN = 500


class Upload(NamedTuple):
    """A file in memory. Its name gives the format, and is never opened."""

    name: str
    content: bytes


@dataclass(frozen=True)
class Options:
    rate: float | None = None
    """Frames a second, for files with no clock. A file's own clock always wins."""
    time_unit: str | None = None
    """The unit of the time column: s, ms, us or ns, or a number of them such as `100ns`."""
    columns: Sequence[str] | None = None
    """A name for each column, or for each channel, or `old=new` for some of them."""
    time_column: str | None = None
    label_column: str | None = None
    skip_rows: int = 0
    """Lines at the top of a text table that are not read."""
    split: str | int | None = None
    """Where takes end: `blank`, `gap`, a number of rows, a column, a marker's text, or `none`."""
    array: str | None = None
    """Which array of an `.npz` holds the frames."""
    include: Sequence[str] | None = None
    """Patterns for the paths to read, in a folder or zip."""
    exclude: Sequence[str] | None = None
    subjects: Sequence[str] | None = None
    """Patterns for the people to keep."""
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
    """The ELAN tier, the annotator or the observed subject whose labels to take."""
    merge: bool = False
    """Whether the files of each folder are the sensors of one recording, whatever their names."""

    def __post_init__(self) -> None:
        from motionwire.signals import skeletons

        for name, value in {"rate": self.rate, "aspect ratio": self.aspect}.items():
            if value is not None and not 0 < value < math.inf:
                raise DataError(f"the {name} must be a positive number, not {value}")
        if self.layout is not None:
            object.__setattr__(self, "layout", skeletons.layout_named(self.layout))
        if self.time_unit is not None:
            tick_of(self.time_unit)
        if self.skip_rows < 0:
            raise DataError(f"the number of rows to skip cannot be {self.skip_rows}")
        for name in ("columns", "channels", "include", "exclude", "subjects"):
            if isinstance(given := getattr(self, name), str):
                object.__setattr__(self, name, parse_names(given))
        for patterns in (self.include, self.exclude, self.subjects):
            if len(",".join(patterns or ())) > LONGEST_PATTERN:
                raise DataError(f"a pattern may have {LONGEST_PATTERN} characters")
        if 0 < len(self.renames) < len(self.columns or ()):
            raise DataError("give a name for every column, or only old=new pairs (option columns)")

    @property
    def renames(self) -> dict[str, str]:
        pairs = (name.rpartition("=") for name in self.columns or () if "=" in name)
        return {old.strip(): new.strip() for old, _, new in pairs}

    @property
    def titles(self) -> Sequence[str]:
        """The names of the columns in their order, if they were given so."""
        return () if self.renames else self.columns or ()

    def excludes(self, parts: Sequence[str]) -> bool:
        return bool(self.exclude and _path_fits(parts, self.exclude))

    def includes(self, parts: Sequence[str]) -> bool:
        return not self.excludes(parts) and (not self.include or _path_fits(parts, self.include))

    def keeps(self, subject: str | None) -> bool:
        return not self.subjects or _fits(subject or "", self.subjects)

    def rate_for(self, name: str) -> float:
        """The rate of a file with no clock."""
        if self.rate is None:
            raise DataError(f"{name} has no times that give its rate: give the rate (option rate)")
        return self.rate

    def needs(self, column: str) -> bool:
        """Whether a column is a channel, whatever its title or its values suggest."""
        return False


@dataclass(frozen=True)
class OptionsForModel(Options):
    """A model gets every column that it was trained on."""

    model_channels: Collection[str] = ()
    model_classes: Collection[str] = ()
    """Those of a clip model. A folder with such a name is a class."""

    def needs(self, column: str) -> bool:
        return column in self.model_channels


def _fits(text: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(text.casefold(), pattern.casefold()) for pattern in patterns)


def _path_fits(parts: Sequence[str], patterns: Sequence[str]) -> bool:
    """A pattern stands for whole names anywhere in the path, so for a folder too."""
    inner = (pattern.replace("\\", "/").removeprefix("./").strip("/") for pattern in patterns)
    return _fits(f"/{'/'.join(parts)}/", [f"*/{pattern}/*" for pattern in inner])


def tick_of(time_unit: str) -> float:
    """The seconds in a unit such as `ms` or `100ns`."""
    from motionwire.signals import units

    found = re.fullmatch(r"([1-9]\d{0,8}(?:\.\d+)?)?(.*)", time_unit.strip(), re.DOTALL)
    if not found or units.quantity(found[2]) != "time" or "-" in time_unit:
        raise DataError(
            f"the time unit must be s, ms, us or ns, or a number of them as in 100ns, "
            f"not {time_unit!r}"
        )
    return float(found[1] or 1) * (units.factor(found[2], "s") or 1.0)


def parse_count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text.strip()):
        raise DataError(f"a number of rows must be a whole number, not {text!r}")
    return int(text)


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
    "time_unit": TextForm(str, "UNIT", "The unit of the time column: s, ms, us, ns or 100ns."),
    "columns": TextForm(
        str, "NAMES", "Name the columns: time,acc_x,... Or rename some: aX=acc_x.", parse_names
    ),
    "time_column": TextForm(str, "NAME", "The column that holds the times."),
    "label_column": TextForm(str, "NAME", "The column that holds the labels."),
    "skip_rows": TextForm(str, "N", "Lines to skip at the top of each table.", parse_count),
    "split": TextForm(
        str, "WHERE", "Where takes end: blank, gap, N rows, a column, a marker's text, or none."
    ),
    "array": TextForm(str, "NAME", "The array of an .npz that holds the frames."),
    "include": TextForm(str, "PATTERNS", "Read only these paths: 'train,*_acc.csv'.", parse_names),
    "exclude": TextForm(str, "PATTERNS", "Leave out these paths: 'old,info.csv'.", parse_names),
    "subjects": TextForm(str, "PATTERNS", "Keep only these people: 'ann,p0*'.", parse_names),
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
    "tier": TextForm(str, "NAME", "The ELAN tier, or the annotator, whose labels to take."),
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
