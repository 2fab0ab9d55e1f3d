"""The subject, label and true count of files that do not hold them: by a manifest, or by path."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from motionwire.errors import DataError
from motionwire.formats.labels.parsing import FILE_TITLES
from motionwire.formats.options import LONGEST_PATTERN
from motionwire.formats.sources import InputFile
from motionwire.formats.tables import columns, dialect
from motionwire.formats.tables.cells import NOT_AVAILABLE, name_in
from motionwire.signals import names

_FIELDS = {"subject": "[^/]+?", "label": "[^/]+?", "count": r"\d+"}
_COUNTS = ("count", "reps", "repetitions")


@dataclass(frozen=True)
class Facts:
    subject: str | None = None
    label: str | None = None
    count: int | None = None


def header_in(rows: Sequence[Sequence[str]]) -> tuple[int, dict[str, int]] | None:
    """Which row is a manifest's header, and the column of the file and of each fact."""
    for at, cells in enumerate(rows[:20]):
        plan = columns.plan(tuple(cells)) if len(cells) < 16 else ()
        keys = [names.key(column.name) for column in plan]
        found = {
            "file": next((keys.index(key) for key in FILE_TITLES if key in keys), None),
            "subject": columns.best(plan, "subject"),
            "label": columns.best(plan, "label"),
            "count": next((keys.index(key) for key in _COUNTS if key in keys), None),
        }
        given = {part: n for part, n in found.items() if n is not None}
        # A table of frames may name its video too, but it has vectors or names one file twice.
        if "file" in given and len(given) > 1 and not any(c.name[-2:] in ("x", "_x") for c in plan):
            files = [row[given["file"]] for row in rows[at + 1 :] if len(row) > given["file"]]
            if 2 * len(set(files)) > len(files):
                return at, given
    return None


def read(source: InputFile) -> list[tuple[str, str, Facts]]:
    """Each row's place, the path that it names, and its facts."""
    rows = dialect.text_rows(source)
    header = header_in([cells for _, cells in rows])
    if header is None:
        raise DataError(f"{source.name}: a manifest needs a file column, and each file once")
    entries = []
    for line, row in rows[header[0] + 1 :]:
        place = f"{source.name}, line {line}"
        cells = {part: name_in(row[n]) if n < len(row) else "" for part, n in header[1].items()}
        if cells.get("count") in NOT_AVAILABLE:
            del cells["count"]
        entries.append((place, cells.pop("file"), _facts(place, cells)))
    return entries


def from_path(pattern: str, name: str, paths: Sequence[str]) -> Facts:
    """What `pattern` finds at the end of the first of a recording's `paths` that it fits."""
    if len(pattern) > LONGEST_PATTERN:
        raise DataError(f"a pattern may have {LONGEST_PATTERN} characters")
    expression = ""
    for part in re.split(r"(\{\w*\}|\*\*/|\*)", pattern.replace("\\", "/")):
        field = part[1:-1].lower() if re.fullmatch(r"\{\w*\}", part) else None
        if field in _FIELDS and f"<{field}>" not in expression:
            expression += f"(?P<{field}>{_FIELDS[field]})"
        elif field is not None:
            expression += "[^/]+?"
        else:
            expression += {"*": "[^/]*?", "**/": "(?:[^/]+/)*"}.get(part, pl.escape_regex(part))
    if "?P<" not in expression:
        raise DataError(f"the pattern {pattern} has none of {{subject}}, {{label}} and {{count}}")
    # A pattern may come with an upload, and polars, unlike `re`, matches in linear time.
    slashed = pl.Series([path.replace(os.sep, "/") for path in paths])
    matches = slashed.str.extract_groups(rf"(?i)(?:^|/){expression}(?:\.[a-z]+)?$")
    for found in matches.to_list():
        if found and None not in found.values():
            return _facts(name, {part: name_in(text) for part, text in found.items()})
    raise DataError(f"{name} does not fit the pattern {pattern}")


def _facts(place: str, cells: dict[str, str]) -> Facts:
    count = cells.get("count", "")
    if count and not (count.isdecimal() and len(count) < 10):
        raise DataError(f"{place}: the count must be a whole number, not {count!r}")
    return Facts(
        cells.get("subject") or None, cells.get("label") or None, int(count) if count else None
    )
