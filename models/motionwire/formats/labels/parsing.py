"""Parse files of named spans of time: `start,end,label`, Audacity, ELAN and Label Studio."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, pairwise
from typing import Any

import numpy as np
import polars as pl

from motionwire.errors import DataError
from motionwire.formats.labels import eaf, edge_impulse
from motionwire.formats.labels.spans import LabelFile, LabelSpan
from motionwire.formats.sources import InputFile
from motionwire.formats.tables import columns, dialect
from motionwire.formats.tables.cells import name_in
from motionwire.formats.tables.columns import Column
from motionwire.formats.tables.times import spelled_seconds
from motionwire.signals import names, units

_START = re.compile(r"(?:t_)?(?:start|begin|onset|from)(?:_(.*)|(time|frame))?")
_END = re.compile(r"(?:t_)?(?:end|stop|offset|to|finish)(?:_(.*)|(time|frame))?")
_NAMES = ("label", "event", "annotation", "name", "text")
FILE_TITLES = ("file", "filename", "path", "filepath", "recording", "clip")
_WIDEST = 40
_EDGES = {"start", "stop", "point"}
_FEWEST_FRAMES = 8
_NUMBER = r"-?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
_TIME = re.compile(rf"{_NUMBER}|[\d:]+:\d\d[.,]?\d*")


def header_in(rows: Sequence[Sequence[str]]) -> tuple[int, dict[str, int]] | None:
    """Which row is a header with a start, an end and a name, and the column of each."""
    for at, cells in enumerate(rows[:20]):
        plan = columns.plan(tuple(cells)) if len(cells) < _WIDEST else ()
        found = {}
        for part, pattern in (("start", _START), ("end", _END)):
            fitting = [n for n, column in enumerate(plan) if pattern.fullmatch(column.name)]
            if fitting:
                found[part] = min(fitting, key=lambda n: "time" not in plan[n].name)
        titles = [names.key(column.name) for column in plan]
        if "duration" in titles and "end" not in found:
            found["duration"] = titles.index("duration")
        named = [titles.index(title) for title in _NAMES if title in titles]
        label = named[0] if named else columns.best(plan, "label")
        if "event" in titles:
            found["event"] = label = titles.index("event")
        if label is None and len(cells) == 3 and {"start", "end"} <= found.keys():
            label = min({0, 1, 2} - {*found.values()})  # in whatever language
        if "start" not in found and label is not None:
            found |= _edge_columns(plan, rows[at + 1 : at + 21])
        if "start" in found and found.keys() & {"end", "duration", "edge"} and label is not None:
            files = [titles.index(t) for t in (*FILE_TITLES, "observationid") if t in titles]
            if (subject := columns.best(plan, "subject")) is not None:
                found["tier"] = subject
            return at, found | {"label": label} | ({"file": files[0]} if files else {})
    return None


def _edge_columns(plan: Sequence[Column], rows: Sequence[Sequence[str]]) -> dict[str, int]:
    """BORIS gives a span as two rows, with a column that says START or STOP."""
    clock = columns.best(plan, "clock")
    for n in range(len(plan)) if clock is not None else ():
        said = {row[n].lower() if n < len(row) else "" for row in rows}
        if clock is not None and "start" in said and said <= _EDGES:
            return {"start": clock, "edge": n}
    return {}


def are_frames(rows: Sequence[Sequence[str]], format: str) -> bool:
    """Whether rows with no header, which look like spans, make no sense as such."""
    rows = [row for row in rows if row[0] != "\\"][:20]
    if format == "elan" and re.match(r"\d+[-/.]\d", rows[0][0]):
        return True  # a date is no tier
    if len(rows) < _FEWEST_FRAMES:
        return False
    try:
        spans = [(_audacity if format == "audacity" else _elan)("", list(row)) for row in rows]
    except DataError:
        return True
    follow = [
        0 <= one.start <= one.end
        and (one.tier != after.tier or one.start + one.end <= 2 * after.start)
        for one, after in pairwise(spans)
    ]
    measured = all(re.fullmatch(_NUMBER, span.label) for span in spans) and not all(
        span.label.isdecimal() for span in spans
    )
    return measured or 4 * sum(follow) < 3 * len(follow)


def format_of(rows: Sequence[Sequence[str]]) -> str | None:
    """The kind of spans in a text file that starts with `rows`, if it holds spans."""
    if header := header_in(rows):
        return _table_format(header[1])
    rows = [row for row in rows if row[0] != "\\"]
    timed = [[bool(_TIME.fullmatch(cell)) for cell in row] for row in rows]
    if (
        rows
        and all(row[:2] == [True, True] for row in timed)
        and not any(any(row[3:]) for row in rows)
    ):
        return "audacity"
    if rows and all(4 <= len(row) <= 16 and not row[0] and sum(row) >= 2 for row in timed):
        return "elan"
    return None


def read(source: InputFile) -> LabelFile:
    if source.suffix == ".eaf":
        return eaf.read(source)
    if source.suffix == edge_impulse.SUFFIX:
        return edge_impulse.read(source)
    if source.suffix == ".json":
        try:
            return LabelFile(source.name, "label_studio", list(_label_studio(source)))
        except (AttributeError, KeyError, TypeError) as error:
            raise DataError(f"{source.name} is not a Label Studio export: {error!r}") from error
    rows = dialect.text_rows(source)
    cells = [row for _, row in rows]
    if header := header_in(cells):
        at, found = header
        return _table(source.name, cells[at], found, rows[at + 1 :])
    # By the first row that fits, so that a title above is passed and a bad row below is named.
    fitting = ((at, format_of([row])) for at, row in enumerate(cells[:20]))
    at, format = next((found for found in fitting if found[1]), (0, None if rows else "audacity"))
    if format is None:
        raise DataError(
            f"{source.name} is no label file: it needs the columns start, end and label"
        )
    parse = _audacity if format == "audacity" else _elan
    spans = [parse(f"{source.name}, line {n}", row) for n, row in rows[at:] if row[0] != "\\"]
    return LabelFile(source.name, format, spans)


def _table(
    name: str, titles: list[str], found: dict[str, int], rows: Sequence[tuple[int, list[str]]]
) -> LabelFile:
    column = columns.plan(tuple(titles))[found["start"]]
    words = [column.unit, *column.name.split("_")]
    scale = next(filter(None, (units.factor(word, "s") for word in words)), 1.0)
    in_frames = bool(re.search("frame|sample|index|idx|row", f"{column.name} {column.unit}"))
    spans: list[LabelSpan] = []
    edges = []
    for line, row in rows:
        place = f"{name}, line {line}"
        if any(row[len(titles) :]):
            raise DataError(
                f"{place}: the row has {len(row)} fields, but the header has {len(titles)} names"
            )
        cells = {part: row[n] if n < len(row) else "" for part, n in found.items()}
        if not spans and not any(letter.isdigit() for cell in row for letter in cell):
            continue  # a row of units
        start = _time(place, cells["start"], scale)
        end = _time(place, cells.get("end", cells.get("duration", "0")), scale)
        end += 0 if "end" in found else start
        label, file, tier = name_in(cells["label"]), cells.get("file", ""), cells.get("tier", "")
        spans.append(LabelSpan(label, start, end, place, file, tier))
        edges.append(cells.get("edge", "").lower())
    if "edge" in found:
        spans = list(_paired(spans, edges))
    return LabelFile(name, _table_format(found), spans, in_frames)


def _table_format(found: dict[str, int]) -> str:
    return "events" if "event" in found and "edge" not in found else "csv"


def _paired(moments: Sequence[LabelSpan], edges: Sequence[str]) -> Iterator[LabelSpan]:
    begun: dict[tuple[str, str, str], LabelSpan] = {}
    for moment, edge in zip(moments, edges, strict=True):
        key = moment.label, moment.file, moment.tier
        if edge == "point":
            yield moment
        elif edge == "stop" and key in begun:
            yield replace(begun.pop(key), end=moment.start)
        elif edge == "start" and key not in begun:
            begun[key] = moment
        else:
            raise DataError(f"{moment.place}: each START of {moment.label} needs one STOP after it")
    for moment in begun.values():
        raise DataError(f"{moment.place}: {moment.label} has a START but no STOP")


def _audacity(place: str, row: list[str]) -> LabelSpan:
    start, end, *label = row if len(row) > 1 else [*row, ""]
    return LabelSpan(name_in(" ".join(label)), _time(place, start), _time(place, end), place)


def _elan(place: str, row: list[str]) -> LabelSpan:
    """The tier, a participant, the begin, end and duration in each chosen spelling, the text."""
    row = [cell for cell in row if not cell.lower().endswith(".eaf")]
    times = list(dropwhile(lambda cell: not _TIME.fullmatch(cell), row[1:-1]))
    spellings = [(":" in cell, cell.isdecimal()) for cell in times]
    if not times or spellings[0] not in spellings[1:]:
        raise DataError(f"{place}: an ELAN row needs a begin time, an end time and a label")
    scale = 1e-3 if times[0].isdecimal() else 1.0
    start, end = (_time(place, times[n], scale) for n in (0, spellings.index(spellings[0], 1)))
    return LabelSpan(name_in(row[-1]), start, end, place, tier=row[0])


def _label_studio(source: InputFile) -> Iterator[LabelSpan]:
    document = source.json()
    for task in document if isinstance(document, list) else [document]:
        paths = [v for v in task.get("data", task).values() if isinstance(v, str)]
        file = next((path for path in paths if re.search(r"\.[A-Za-z]{3,7}$", path)), "")
        for annotator, regions in _by_annotator(task).items():
            for number, value in enumerate(regions, 1):
                place = f"{source.name}, region {number}"
                start, end = (_time(place, str(value[edge])) for edge in ("start", "end"))
                for label in value["timeserieslabels"]:
                    yield LabelSpan(name_in(label), start, end, place, file, annotator)


def _by_annotator(task: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """The regions of each annotator's last annotation. Those who all agree count as one."""
    found = {}
    for annotation in task.get("annotations") or ():
        who = annotation.get("completed_by", "")
        if regions := _regions({"annotations": [annotation]}):
            found[str(who.get("email") or who.get("id") if isinstance(who, dict) else who)] = (
                regions
            )
    opinions = {
        frozenset(str((r["start"], r["end"], r["timeserieslabels"])) for r in regions)
        for regions in found.values()
    }
    return found if len(opinions) > 1 else {"": _regions(task)}


def _regions(task: dict[str, Any]) -> list[dict[str, Any]]:
    """Those of the task's last annotation, else of its prediction, else of the short export."""
    done = [a for a in task.get("annotations") or () if not a.get("was_cancelled")]
    if chosen := done or [p for p in task.get("predictions") or () if isinstance(p, dict)]:
        values = [result.get("value", {}) for result in chosen[-1]["result"]]
    else:
        values = [item for field in task.values() if isinstance(field, list) for item in field]
    return [value for value in values if isinstance(value, dict) and "timeserieslabels" in value]


def _time(place: str, cell: str, scale: float = 1.0) -> float:
    cell = cell.replace("−", "-")
    if re.fullmatch(_NUMBER, cell):
        seconds = float(cell.replace(",", ".")) * scale
    else:
        seconds = float(spelled_seconds(pl.Series([cell]))[0])
    if not np.isfinite(seconds):
        raise DataError(f"{place}: {cell[:40]!r} is not a time")
    return seconds
