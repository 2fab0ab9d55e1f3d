"""Tell from their names which files of a folder are the sensors of one recording."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from motionwire.formats.parsers.apps import SensorFile
from motionwire.formats.sources import InputFile
from motionwire.signals import names

_Sensors = dict[str, InputFile]
_START_SPREAD = timedelta(minutes=1)
"""A name may give no seconds."""


def recordings(
    files: Sequence[tuple[InputFile, SensorFile | None]], *, together: bool
) -> Iterator[tuple[str, _Sensors]]:
    """Each recording's name, which is empty if it is the folder's, and its files by sensor."""
    if together:
        sensors: _Sensors = {}
        for source, named in files:
            own = named and named.sensor not in sensors
            sensor = named.sensor if named and own else names.tidy(source.stem)
            sensors[names.tidy(source.parts[-1]) if sensor in sensors else sensor] = source
        yield from [("", sensors)] if sensors else []
        return
    known = [(source, named) for source, named in files if named]
    found = [*_by_name(known), *_by_start(known)]
    copies: Counter[str] = Counter()
    for key, sensors in found:
        copies[key] += 1
        yield f"{key} ({copies[key]})".strip() if copies[key] > 1 else key, sensors


def _by_name(files: Sequence[tuple[InputFile, SensorFile]]) -> list[tuple[str, _Sensors]]:
    """A sensor's second file of one name goes with the other sensors' second files."""
    groups: dict[tuple[str, int], _Sensors] = defaultdict(dict)
    copies: Counter[SensorFile] = Counter()
    for source, named in sorted(files, key=lambda file: file[0].stem):
        if not named.started:
            groups[named.recording, copies[named]][named.sensor] = source
            copies[named] += 1
    return [(key, sensors) for (key, _), sensors in groups.items()]


def _by_start(files: Sequence[tuple[InputFile, SensorFile]]) -> list[tuple[str, _Sensors]]:
    timed = [(named.started, source, named) for source, named in files if named.started]
    groups: list[tuple[datetime, str, _Sensors]] = []
    recent = 0
    for started, source, named in sorted(timed, key=lambda file: file[0]):
        while recent < len(groups) and started - groups[recent][0] > _START_SPREAD:
            recent += 1
        free = [group for group in groups[recent:] if named.sensor not in group[2]]
        if not free:
            groups.append((started, named.recording, {}))
        (free[0] if free else groups[-1])[2][named.sensor] = source
    return [(key, dict(sorted(sensors.items()))) for _, key, sensors in groups]
