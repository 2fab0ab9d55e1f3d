"""What the first lines of a text stream show: its channels, their units, and its clock."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from motionwire_client.extras import DeviceError
from motionwire_client.protocol import limits
from motionwire_client.sources import keypoints, vocabulary
from motionwire_client.sources.base import Floats
from motionwire_client.sources.lines import Row, Words, is_sample, number

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shape:
    keys: Sequence[int] | Sequence[str]
    """Where a row holds each channel, the keypoints' confidences, and the clock if there is one."""
    width: int | None
    """Cells in a row, unless they have names."""
    channels: Sequence[str]
    units: dict[str, str]
    clock_unit: str | None
    """None where there is no clock, and empty where its title gives no unit."""
    rated: Sequence[keypoints.Rated]
    """Keypoints, by their places in `values`."""

    def values(self, row: Row) -> list[float] | None:
        """The cells at `keys`, or None if the row is not such a sample."""
        if isinstance(row, dict):
            if self.width or row.keys().isdisjoint(self.keys[: len(self.channels)]):
                return None
            cells: list[Any] = [row.get(str(key)) for key in self.keys]
        elif _width(row, self.width) == self.width:
            cells = [row[int(key)] for key in self.keys]
        else:
            return None
        try:
            values = list(map(float, cells))
        except (ValueError, TypeError):
            values = [value for value in map(number, cells) if value is not None]
        timeless = self.clock_unit is not None and values and not math.isfinite(values[-1])
        return None if len(values) < len(cells) or timeless else values


def of(
    rows: Sequence[Row], columns: Sequence[str] | None, wanted: Sequence[str], name: str
) -> Shape:
    """From rows that hold at least one sample, among whatever else was printed.

    A column that is named in `wanted` is a channel, whatever its title or values suggest.
    """
    samples = [row for row in rows if is_sample(row)]
    named = [row for row in samples if isinstance(row, dict)]
    if 2 * len(named) > len(samples):
        counts = Counter(key for row in named for key in row)
        titles = [key for key, count in counts.items() if 5 * count > len(named)]
        cells = [[row.get(key) for key in titles] for row in named]
        return _shape(name, titles, cells, wanted, by_key=True)
    listed = [row for row in samples if isinstance(row, list)]
    usual = Counter(map(len, listed)).most_common(1)[0][0]
    listed = [row for row in listed if len(row) == usual]
    headers = [row for row in rows if isinstance(row, list) and not is_sample(row)]
    for header in [columns] if columns else reversed(headers):
        if _width(listed[0], len(header)) == len(header) and (columns or _names(header, listed[0])):
            return _shape(name, [str(title) for title in header], listed, wanted, by_key=False)
    given = f", not {len(columns)}" if columns else ""
    raise DeviceError(
        f"{name} sends {_width(listed[0], usual - 1)} values a line{given}: "
        "name each of them (option columns), as in acc_x,acc_y,acc_z"
    )


def numbers_samples(readings: Floats, unit: str) -> bool:
    """Whether a clock only steps by 1, as one in seconds, in milliseconds or in samples may."""
    if len(readings) < 2 or vocabulary.seconds_in(unit) or vocabulary.epoch_tick(readings[0]):
        return False
    return bool(np.median(np.diff(readings)) == 1)


def tick(readings: Floats, unit: str, rate: float | None) -> float | None:
    """Seconds in one unit of a clock. None if it ticks too slowly to tell samples apart."""
    steps = np.diff(readings)
    if not (steps > 0).any() or 4 * np.count_nonzero(steps == 0) > len(steps):
        return None
    if stated := vocabulary.seconds_in(unit):
        return stated
    step = float(np.median(steps[steps > 0]))
    if rate and numbers_samples(readings, unit):
        return 1 / rate
    if rate:
        return min(vocabulary.TICKS.values(), key=lambda size: abs(math.log(size * step * rate)))
    size = vocabulary.bare_tick(float(readings[0]), step)
    if step * size >= 1:
        log.warning(
            "the clock is read as one sample in %g s; if that is wrong, give its unit "
            "(option time_unit)",
            step * size,
        )
    return size


def _width(row: Sequence[object], expected: int | None) -> int:
    """Its cells, without the empty one that a separator at the end of the line makes."""
    has_spare = len(row) - 1 == expected and not str(row[-1]).strip()
    return len(row) - 1 if has_spare else len(row)


def _names(header: Sequence[object], sample: Sequence[object]) -> bool:
    """A greeting can have as many words as a sample has values, but not the same separator."""
    return not isinstance(header, Words) or isinstance(sample, Words)


def _shape(
    name: str,
    texts: Sequence[str],
    samples: Sequence[list[object]],
    wanted: Sequence[str],
    *,
    by_key: bool,
) -> Shape:
    titles = _titles([text[: 2 * limits.NAME_LENGTH] for text in texts])
    _check_one_sender(name, titles, samples)
    asked = {vocabulary.tidy(channel).replace("_", "") for channel in wanted}
    cells = {n: [number(sample[n]) for sample in samples] for n in range(len(titles))}
    numeric = {
        n: np.array(own, np.float64) for n, own in cells.items() if 2 * own.count(None) <= len(own)
    }
    rated = keypoints.rated(titles, numeric)
    confidences = {point.confidence for point in rated}
    kept, clocks = [], []
    for n, values in numeric.items():
        title = titles[n]
        is_channel = title.role == "channel" and not vocabulary.counts(title.name, values)
        if (is_channel and n not in confidences) or title.name.replace("_", "") in asked:
            kept.append(n)
        elif title.role == "clock" and np.isfinite(values).any():
            clocks.append(n)
    channels = [titles[n].name for n in kept]
    if not 0 < len(channels) <= limits.CHANNELS:
        raise DeviceError(f"{name} has {len(channels)} channels, not 1 to {limits.CHANNELS}")
    if len(set(channels)) < len(channels):
        raise DeviceError(f"{name} has two channels named {Counter(channels).most_common(1)[0][0]}")
    clock = min(clocks, key=lambda n: titles[n].rank, default=None)
    flat = [point for point in rated if point.flat and point.x in kept and point.y in kept]
    used = [*kept, *(point.confidence for point in flat), *([] if clock is None else [clock])]
    return Shape(
        keys=[texts[n] for n in used] if by_key else used,
        width=None if by_key else len(titles),
        channels=channels,
        units={titles[n].name: titles[n].unit for n in kept if titles[n].unit},
        clock_unit=None if clock is None else titles[clock].unit,
        rated=[
            keypoints.Rated(used.index(p.confidence), used.index(p.x), used.index(p.y), flat=True)
            for p in flat
        ],
    )


def _check_one_sender(
    name: str, titles: Sequence[vocabulary.Title], samples: Sequence[list[object]]
) -> None:
    """The lines of two sensors, under the same titles, would be taken for one wild signal."""
    for n, title in enumerate(titles):
        if vocabulary.SENSOR_TITLE.fullmatch(title.name):
            turns = [cell for cell, _ in groupby(str(sample[n]) for sample in samples)]
            is_tag = title.role != "channel" or None in map(number, turns)
            if is_tag and len(turns) > 2 * len(set(turns)):
                raise DeviceError(
                    f"{name} mixes the lines of several sensors, by its {title.name}: give each "
                    "sensor's values their own names, such as acc_x and gyro_x, or its own topic"
                )


def _titles(texts: Sequence[str]) -> list[vocabulary.Title]:
    """Brackets that tell two columns apart, as in "acc (x)", are part of the name."""
    titles = [vocabulary.title(text.strip()) for text in texts]
    taken = Counter(title.name for title in titles if title.role == "channel")
    return [
        title._replace(name=vocabulary.tidy(text), unit="")
        if title.role == "channel" and taken[title.name] > 1
        else title
        for text, title in zip(texts, titles, strict=True)
    ]
