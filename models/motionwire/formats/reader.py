"""The one reader: every command and upload gets its recordings here.

A path becomes a list of files (`sources`). These are sorted into recordings (`finding`), parsed
and merged (`parsers`, over `tables`), and given their skeleton, labels (`labels`) and facts.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from motionwire import wording
from motionwire.errors import DataError
from motionwire.formats import sources
from motionwire.formats.finding import facts, kinds, workbooks
from motionwire.formats.finding.catalogue import Catalogue, CatalogueEntry
from motionwire.formats.finding.facts import Facts
from motionwire.formats.labels import attaching, parsing, spellings
from motionwire.formats.options import Options, OptionsForModel, Upload
from motionwire.formats.parsers import landmarks, sensor_files
from motionwire.formats.sources import Budget, ForeignError, InputFile
from motionwire.formats.tables.cells import name_in
from motionwire.signals import names, units
from motionwire.signals.recording import Recording

_LABEL_NAMES = [
    mark + suffix
    for mark in (".labels", "_labels", "-labels", ".label", "_label", "_annotations", "")
    for suffix in (".csv", ".txt", ".tsv", ".eaf", ".json")
]


class AnyModel(Protocol):
    @property
    def manifest(self) -> Any: ...


def read(path: str | Path, *, model: AnyModel | None = None, **options: Any) -> list[Recording]:
    """The recordings in a file, a folder, a zip, or the folder of a manifest.

    Args:
        path: Where they are.
        model: The model that they are read for. A file with no clock then has that model's rate,
            unless `rate` is given, and a note says so.
        **options: The fields of `options.Options`.
    """
    chosen = _options(model, options)
    with ExitStack() as stack:
        return _recordings(_on_disk(Path(path), chosen, stack, labelled=True), chosen)


def read_bytes(
    name: str,
    content: bytes,
    *,
    model: AnyModel | None = None,
    budget: Budget | None = None,
    **options: Any,
) -> list[Recording]:
    """As `read`, for an upload. Its `name` gives the format, and nothing on disk is opened.

    The files of one request share a `budget`.
    """
    chosen = _options(model, options)
    if chosen.labels is not None and not isinstance(chosen.labels, Upload):
        raise DataError(f"the label file {chosen.labels} is not among the uploaded files")
    source = sources.in_memory(name, content, budget or Budget.for_upload())
    with ExitStack() as stack:
        return _recordings(_in_file(source, chosen, stack, labelled=True), chosen)


def read_chunks(
    path: str | Path, *, model: AnyModel | None = None, **options: Any
) -> Iterator[Recording]:
    """The same frames as `read` in pieces, without label files, in bounded memory.

    Pieces with the same name and subject continue one recording.
    """
    chosen = _options(model, options)
    with ExitStack() as stack:
        entries = _on_disk(Path(path), chosen, stack, labelled=False)
        yield from _pieces(entries, chosen, foreign=[], whole=False)


def _options(model: AnyModel | None, given: dict[str, Any]) -> Options:
    if model is None:
        return Options(**given)
    options = OptionsForModel(**given, model_channels=model.manifest.channels)
    return replace(options, rate=options.rate or model.manifest.rate)


def _on_disk(
    path: Path, options: Options, stack: ExitStack, labelled: bool
) -> list[CatalogueEntry]:
    budget, path = Budget.for_disk(), path.expanduser()
    if not path.exists():
        raise DataError(f"{path} does not exist")
    source = sources.on_disk(path, budget)
    if path.is_dir():
        entries = _listed(str(path), _opened(sources.below(path, budget), stack), options, labelled)
    elif kinds.kind_of(source, options) == "manifest":
        others = [s for s in sources.below(path.parent, budget) if s.path != path]
        return _listed(str(path.parent), _opened(others, stack), options, labelled, source)
    else:
        entries = _in_file(source, options, stack, labelled)
    if labelled and len(entries) == 1 and options.labels is None:
        stem = path.name if path.is_dir() else source.stem
        for beside in (path.parent / (stem + ending) for ending in _LABEL_NAMES if stem):
            if beside != path and os.path.isfile(beside):  # noqa: PTH113 (a name too long is no file)
                file = sources.on_disk(beside, budget)
                if kinds.kind_of(file, options) == "labels":
                    entries[0].label_with(parsing.read(file))
    return entries


def _in_file(
    source: InputFile, options: Options, stack: ExitStack, labelled: bool
) -> list[CatalogueEntry]:
    if source.suffix == ".zip":
        return _listed(
            source.name, _opened(sources.unzipped(source, stack, ()), stack), options, labelled
        )
    if source.suffix in workbooks.SUFFIXES:
        return _listed(source.name, workbooks.sheets(source, ()), options, labelled)
    kind = kinds.kind_of(source, options)
    if kind in ("labels", "manifest") and not (kind == "labels" and options.columns):
        raise DataError(
            f"{source.name} looks like a {'label file' if kind == 'labels' else kind}, not a "
            "recording. A table of frames needs a header, or names for its columns (option columns)"
        )
    return [CatalogueEntry(source.name, source.parts, {"": source}, kind)]


def _opened(found: Sequence[InputFile], stack: ExitStack) -> list[InputFile]:
    """The files, with each zip and workbook as a folder."""
    opened = []
    for source in found:
        place = (*source.parts[:-1], source.stem)
        if source.suffix == ".zip":
            opened += _opened(sources.unzipped(source, stack, place), stack)
        elif source.suffix in workbooks.SUFFIXES:
            opened += workbooks.sheets(source, place)
        else:
            opened.append(source)
    return opened


def _listed(
    root: str,
    found: Sequence[InputFile],
    options: Options,
    labelled: bool,
    manifest: InputFile | None = None,
) -> list[CatalogueEntry]:
    catalogue = Catalogue(root, found, options)
    if not catalogue.entries:
        raise DataError(f"{root} holds no recordings ({', '.join(kinds.PARSERS)}, .xlsx or .zip)")
    catalogue.hand_out_facts([manifest] if manifest else None)
    if labelled and options.labels is None:
        catalogue.hand_out_labels()
    return [entry for entry in catalogue.entries if entry.facts or not manifest]


def _recordings(entries: Sequence[CatalogueEntry], options: Options) -> list[Recording]:
    if options.labels is not None:
        if isinstance(options.labels, Upload):
            labels = sources.in_memory(*options.labels, Budget.for_upload())
        else:
            labels = sources.on_disk(Path(options.labels), Budget.for_disk())
        if len(entries) > 1:
            raise DataError(f"{labels.name} can label one recording, but there are {len(entries)}")
        entries[0].labels = parsing.read(labels)
    foreign: list[DataError] = []
    found = list(_pieces(entries, options, foreign, whole=True))
    if foreign:
        notes = (f"passed over: {error}" for error in foreign)
        found[0] = replace(found[0], notes=(*found[0].notes, *notes))
    # One folder of labelled recordings is a place to keep them, not a class.
    folders = {entry.parts[-2] if len(entry.parts) > 1 else None for entry in entries}
    if len(folders) == 1 and any(recording.intervals for recording in found):
        found = [replace(r, label=None) if r.label in folders else r for r in found]
    return spellings.unified(found)


def _pieces(
    entries: Sequence[CatalogueEntry], options: Options, foreign: list[DataError], whole: bool
) -> Iterator[Recording]:
    """The reason for each file that is passed over is added to `foreign`."""
    for entry in entries:
        try:
            pieces = _parsed(entry, options, whole)
            if entry.labels:
                pieces = iter([attaching.attach(_only(entry, pieces), entry.labels, options.tier)])
            for piece in pieces:
                yield _with_facts(_chosen(piece, options), entry, options)
        except ForeignError as error:
            # A folder may hold a README or a settings file, but a bad table is never passed over.
            if not all(s.suffix in (".txt", ".json") for s in entry.sources.values()):
                raise
            foreign.append(error)
    if len(foreign) == len(entries):
        raise foreign[0]


def _parsed(entry: CatalogueEntry, options: Options, whole: bool) -> Iterator[Recording]:
    own = {
        s: kinds.parse(source, entry.kind, options, whole=whole)
        for s, source in entry.sources.items()
    }
    if "" in own:
        return landmarks.placed(own[""], options)
    budget = next(iter(entry.sources.values())).budget
    merged = sensor_files.merged(entry.name, own, options, budget, whole)
    return landmarks.placed(sensor_files.finished(merged, entry.unused, entry.metadata), options)


def _only(entry: CatalogueEntry, pieces: Iterator[Recording]) -> Recording:
    first, *others = pieces
    if others:
        raise DataError(f"{entry.name} holds several people or clips, so one label file cannot fit")
    return first


def _chosen(recording: Recording, options: Options) -> Recording:
    """Apply the caller's choice of channels, and the units that the caller knows."""
    if options.channels:
        kept = [
            n for n, c in enumerate(recording.channels) if names.stem_among(c, options.channels)
        ]
        channels = tuple(recording.channels[n] for n in kept)
        for stem in options.channels:
            if not any(names.stem_among(channel, [stem]) for channel in channels):
                there = wording.listed(recording.channels, 12)
                raise DataError(f"{recording.name} has no channel {stem} (it has {there})")
        known = {name: unit for name, unit in recording.units.items() if name in channels}
        recording = replace(
            recording, frames=recording.frames[:, kept], channels=channels, units=known
        )
    if options.units:
        given = units.by_channel(options.units, recording.channels)
        recording = replace(recording, units={**recording.units, **given})
    return recording


def _with_facts(recording: Recording, entry: CatalogueEntry, options: Options) -> Recording:
    """A manifest outranks a pattern, which outranks the file itself, and that its folder."""
    listed, by_path = entry.facts or Facts(), Facts()
    if options.pattern:
        paths = [entry.name, *(source.name for source in entry.sources.values())]
        by_path = facts.from_path(options.pattern, entry.name, paths)
    # A pattern has already said what the folders mean.
    folder = entry.parts[-2] if len(entry.parts) > 1 and not options.pattern else None
    subject = listed.subject or by_path.subject or recording.subject
    label = listed.label or by_path.label or recording.label
    if label is None and folder and not (folder == subject and recording.intervals):
        label = name_in(folder)
    count = by_path.count if listed.count is None else listed.count
    if (label, subject, count) == (recording.label, recording.subject, None):
        return recording
    return replace(recording, label=label, subject=subject, count=count)
