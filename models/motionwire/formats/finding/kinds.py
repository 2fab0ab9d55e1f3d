"""Tell what a file holds, and choose its parser."""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from motionwire.errors import DataError
from motionwire.formats.finding import facts
from motionwire.formats.labels import edge_impulse, parsing
from motionwire.formats.options import Options
from motionwire.formats.parsers import apps, bvh, events, json_files, ntu, numpy_files, tabular, uea
from motionwire.formats.sources import HEAD_BYTES, InputFile
from motionwire.formats.tables import columns, dialect
from motionwire.formats.tables.times import FileRecording

Kind = Literal["recording", "events", "frames", "labels", "manifest", "other"]
Parser = Callable[[InputFile, Options, bool], Iterator[FileRecording]]

TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".trc", ".mot", ".sto")
PARSERS: dict[str, Parser] = {
    **dict.fromkeys(TEXT, tabular.read_text),
    **dict.fromkeys((".parquet", ".pq"), tabular.read_parquet),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), json_files.read),
    ".cbor": json_files.read_cbor,
    ".npy": numpy_files.read_npy,
    ".npz": numpy_files.read_npz,
    ".bvh": bvh.read,
    ".skeleton": ntu.read,
    ".ts": uea.read,
}
LABEL_MARK = re.compile(r"(?i)(?:^|[._ -]+)(?:labels?|annotations?|segments)$")
COUNTED_SUFFIX = ".repetitions.csv"
"""Of the table that `motionwire count` writes. Its guesses must not pass for labels."""
_PROSE = ("readme", "license", "licence", "notes", "changelog")
# Most tables are cleared without being split: they have none of these words, and have a header.
_SUSPECT = re.compile(rb"start|begin|onset|from|file|path|recording|clip")
_HEADERLESS = re.compile(rb"\s*[-.\d]|[^\n]*\t[\d:.]+\t")


def kind_of(source: InputFile, options: Options) -> Kind:
    if source.stem.lower() in _PROSE and source.suffix == ".txt":
        return "other"
    if source.parts[-1].endswith(COUNTED_SUFFIX):
        return "other"
    if source.parts[-1] == "manifest.json" and _is_of_a_model(source):
        return "other"  # a model that is kept beside its recordings
    if source.suffix == ".eaf" or source.parts[-1] in edge_impulse.NAMES:
        return "labels"
    if source.suffix == ".json":
        marks = (b'"timeserieslabels"', b'"annotations"', b'"annotation_id"')
        marked = any(mark in source.head for mark in marks) and b'"keypoints"' not in source.head
        return "labels" if marked else "recording"
    if source.suffix not in PARSERS:
        return "other"
    head = source.head.removeprefix(b"\xef\xbb\xbf")  # a file that cannot be opened fails here
    if source.suffix not in TEXT:
        return "recording"
    marked = bool(LABEL_MARK.search(source.stem))
    if not (marked or _SUSPECT.search(head[:1024].lower()) or _HEADERLESS.match(head)):
        return "recording"
    if len(source.head) == HEAD_BYTES:
        head = head[: head.rfind(b"\n") + 1]
    rows = [cells for _, cells in dialect.split_rows(source.name, head.decode(errors="replace"))]
    format = parsing.format_of(rows)
    if format == "events" and not marked:
        return "events"
    if format in ("csv", "events") or (format and marked):
        return "labels"
    if format and not _is_table(rows, format, options):
        return "labels"
    if facts.header_in(rows):
        return "manifest"
    # What is called labels is held to be, so that its faults are named, unless it has frames.
    roles = [column.role for column in columns.plan(tuple(rows[0]))] if rows else []
    return (
        "labels" if marked and "clock" not in roles and roles.count("channel") < 3 else "recording"
    )


def _is_table(rows: list[list[str]], format: str, options: Options) -> bool:
    """Whether rows with no header are frames, although they look like spans."""
    named = len(options.titles) == len(rows[0]) or options.skip_rows
    return bool(named) or parsing.are_frames(rows, format)


def timed_channels(source: InputFile) -> set[str]:
    """The channels that a text table's header names, if it names a clock too."""
    try:
        head = source.head.decode("utf-8-sig", "replace").splitlines()[: dialect.HEAD_LINES]
        found = dialect.sniff(source.name, head, ())
    except DataError:
        return set()
    _, plan = apps.describe(source.stem, found.titles, found.units)
    timed = columns.best(plan, "clock") is not None
    return {column.name for column in plan if timed and column.role == "channel"}


def parse(
    source: InputFile, kind: Kind, options: Options, *, whole: bool
) -> Iterator[FileRecording]:
    if kind == "events":
        return events.read(source, options, whole)
    if source.suffix not in PARSERS and b"\0" in source.head:
        raise DataError(f"{source.name} is in no known format: {', '.join(PARSERS)}, .xlsx or .zip")
    return PARSERS.get(source.suffix, tabular.read_text)(source, options, whole)


def _is_of_a_model(manifest: InputFile) -> bool:
    """A damaged one is known by the arrays beside it."""
    if b'"format_version"' in manifest.head:
        return True
    return bool(manifest.path and any(manifest.path.parent.glob("arrays-*.safetensors")))
