"""The one reader: every command and upload gets its recordings here.

A path becomes a list of files (`sources`). These are sorted into recordings (`finding`), parsed
and merged (`parsers`, over `tables`), and given their skeleton, labels (`labels`) and facts.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from motionwire import wording
from motionwire.errors import DataError
from motionwire.formats import sources
from motionwire.formats.finding import catalogue, class_folders, facts, kinds
from motionwire.formats.finding.catalogue import CatalogueEntry
from motionwire.formats.finding.facts import Facts
from motionwire.formats.finding.paths import Finder
from motionwire.formats.labels import attaching, parsing, spellings
from motionwire.formats.options import NO_SPLIT, Options, OptionsForModel, Upload
from motionwire.formats.parsers import frame_files, landmarks, sensor_files
from motionwire.formats.sources import Budget, ForeignError, MisfitError
from motionwire.formats.tables.cells import name_in
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import names, units
from motionwire.signals.checks import NO_ACTION
from motionwire.signals.recording import Recording

Paths = str | Path | Sequence[str | Path]
Data = str | Path | Recording | Sequence[Recording]


class AnyModel(Protocol):
    @property
    def manifest(self) -> Any: ...


class Unusable(NamedTuple):
    """A file that could not be read."""

    name: str
    cause: str


class _Input(NamedTuple):
    """A path or an upload, or several that are parts of one recording."""

    name: str
    entries: Callable[[], list[CatalogueEntry]]


def read(path: Paths, *, model: AnyModel | None = None, **options: Any) -> list[Recording]:
    """The recordings in a file, a folder, a zip, or the folder of a manifest.

    Args:
        path: Where they are. Of several paths, those named as one recording's sensors are merged.
        model: The model that they are read for. A file with no clock then has that model's rate,
            unless `rate` is given, and a note says so.
        **options: The fields of `options.Options`.
    """
    chosen = _options(model, options)
    found: list[Recording] = []
    for group in groups(path, **options):
        with ExitStack() as stack:
            found += _recordings(Finder(chosen, Budget.for_disk(), stack).on_disk(group), chosen)
    return _some(spellings.unified(found), chosen)


def recordings_in(data: Data, model: AnyModel | None = None) -> Sequence[Recording]:
    """Those that are given, or those at a path."""
    if isinstance(data, str | PathLike):
        return read(data, model=model)
    return [data] if isinstance(data, Recording) else data


def read_each(
    path: Paths, *, model: AnyModel | None = None, **options: Any
) -> Iterator[Recording | Unusable]:
    """As `read`, but a file that cannot be read fails alone, in a folder or a zip too."""
    chosen = _options(model, options)
    with ExitStack() as stack:
        finder = Finder(chosen, Budget.for_disk(), stack)
        inputs = [_Input(str(g[0]), partial(finder.on_disk, g)) for g in groups(path, **options)]
        yield from _each(inputs, chosen, stack)


def read_bytes(
    name: str, content: bytes, *, model: AnyModel | None = None, **options: Any
) -> list[Recording]:
    """As `read`, for an upload. Its `name` gives the format, and nothing on disk is opened."""
    chosen = _options(model, options)
    with ExitStack() as stack:
        [given] = _uploaded([Upload(name, content)], chosen, stack)
        return _some(_recordings(given.entries(), chosen), chosen)


def read_uploads(
    files: Sequence[Upload], *, model: AnyModel | None = None, **options: Any
) -> Iterator[Recording | Unusable]:
    """As `read_each`, for the files of one request, which share its limits."""
    chosen = _options(model, options)
    with ExitStack() as stack:
        yield from _each(_uploaded(files, chosen, stack), chosen, stack)


def read_chunks(
    path: Paths, *, model: AnyModel | None = None, **options: Any
) -> Iterator[Recording]:
    """The same frames as `read` in pieces, without label files, in bounded memory.

    Pieces with the same name and subject continue one recording.
    """
    chosen = _options(model, options)
    held: list[Recording] = []
    notes: list[str] = []
    for group in groups(path, **options):
        with ExitStack() as stack:
            entries = Finder(chosen, Budget.for_disk(), stack, labelled=False).on_disk(group)
            for piece in _pieces(entries, chosen, whole=False):
                if isinstance(piece, str):
                    notes.append(piece)
                else:
                    yield from held
                    held, notes = [_noting(piece, notes)], []
    # The last piece waits, to carry the notes on the files after it.
    yield from (_noting(piece, notes) for piece in _some(held, chosen))


def groups(path: Paths, **options: Any) -> list[list[Path]]:
    """The paths, with those together that are parts of one recording."""
    given = [path] if isinstance(path, str | PathLike) else path
    paths = [Path(each).expanduser() for each in given]
    finder = Finder(Options(**options), Budget.for_disk(), ExitStack())
    files = [sources.on_disk(each, finder.budget) for each in paths]
    found = finder.groups(files, [each.parent for each in paths])
    return [[paths[n] for n in group] for group in found]


def upload_groups(uploads: Sequence[Upload], **options: Any) -> list[list[int]]:
    """As `groups`, by position. The first lines of each upload are enough."""
    finder = Finder(Options(**options), Budget.for_upload(), ExitStack())
    return _by_folder(finder, [sources.in_memory(*upload, finder.budget) for upload in uploads])


def _by_folder(finder: Finder, files: Sequence[sources.InputFile]) -> list[list[int]]:
    return finder.groups(files, [file.name.removesuffix(file.parts[-1]) for file in files])


def _options(model: AnyModel | None, given: dict[str, Any]) -> Options:
    if model is None or not model.manifest.channels:  # the built-in one takes any rate
        return Options(**given)
    classes = () if model.manifest.kind == "stream" else model.manifest.classes
    options = OptionsForModel(
        **given, model_channels=frozenset(model.manifest.channels), model_classes=classes
    )
    return replace(options, rate=options.rate or model.manifest.rate)


def _uploaded(uploads: Sequence[Upload], options: Options, stack: ExitStack) -> list[_Input]:
    if options.labels is not None and not isinstance(options.labels, Upload):
        raise DataError(f"the label file {options.labels} is not among the uploaded files")
    finder = Finder(options, Budget.for_upload(), stack)
    files = [sources.in_memory(*upload, finder.budget) for upload in uploads]
    found = []
    for group in _by_folder(finder, files):
        first, *others = own = [files[n] for n in group]
        entries = (
            partial(finder.together, "upload", own) if others else partial(finder.in_file, first)
        )
        found.append(_Input(first.name, entries))
    return found


def _each(
    inputs: Sequence[_Input], options: Options, stack: ExitStack
) -> Iterator[Recording | Unusable]:
    for name, entries in inputs:
        failed: list[Unusable] = []
        try:
            found = _recordings(entries(), options, failed)
            if len(inputs) == 1 and not failed:
                _some(found, options)
        except DataError as error:
            found, failed = [], [Unusable(name, str(error))]
        stack.close()
        yield from found
        yield from failed


def _some(found: list[Recording], options: Options) -> list[Recording]:
    if options.subjects and not found:
        raise DataError(f"no recording is of {wording.listed(options.subjects)} (option subjects)")
    return found


def _recordings(
    entries: Sequence[CatalogueEntry], options: Options, failed: list[Unusable] | None = None
) -> list[Recording]:
    if options.labels is not None:
        if isinstance(options.labels, Upload):
            labels = sources.in_memory(*options.labels, Budget.for_upload())
        else:
            labels = sources.on_disk(Path(options.labels), Budget.for_disk())
        if len(entries) > 1:
            raise DataError(f"{labels.name} can label one recording, but there are {len(entries)}")
        entries[0].labels = catalogue.spans_of(entries[0].name, parsing.read(labels))
    pieces = list(_pieces(entries, options, failed, whole=True))
    found = [piece for piece in pieces if isinstance(piece, Recording)]
    found[:1] = [_noting(r, [note for note in pieces if isinstance(note, str)]) for r in found[:1]]
    if not options.pattern:
        known = options.model_classes if isinstance(options, OptionsForModel) else ()
        found = class_folders.settled(found, entries, known)
    return spellings.unified([_noting(r, [NO_ACTION]) if _is_blank(r) else r for r in found])


def _is_blank(recording: Recording) -> bool:
    """Whether it has a place for labels, and none in it."""
    has_place = isinstance(recording, FileRecording) and recording.has_label_column
    return has_place and not (recording.intervals or recording.label)


def _pieces(
    entries: Sequence[CatalogueEntry],
    options: Options,
    failed: list[Unusable] | None = None,
    *,
    whole: bool,
) -> Iterator[Recording | str]:
    """With a note in the place of each file that is passed over.

    A bad file is added to `failed`, if that is given. Otherwise it stops them all.
    """
    passed: list[DataError] = []
    for entry in entries:
        try:
            pieces = _of_entry(entry, options, whole)
            yield from list(pieces) if whole else pieces
        except DataError as error:
            # A folder may hold a README or a settings file, but a bad table is never passed over.
            prose = all(s.suffix in (".txt", ".json") for s in entry.sources.values())
            misfit = isinstance(error, MisfitError)
            if (misfit and failed is None) or (prose and isinstance(error, ForeignError)):
                passed.append(error)
                yield f"passed over: {error}"
            elif failed is not None:
                failed.append(Unusable(entry.name, str(error)))
            elif len(entries) > 1:
                hint = "To read the rest, leave it out (option exclude)"
                raise DataError(f"{error}. {hint}") from error
            else:
                raise
    if len(passed) == len(entries):
        raise passed[0]


def _noting(recording: Recording, notes: Sequence[str]) -> Recording:
    return replace(recording, notes=(*recording.notes, *notes)) if notes else recording


def _of_entry(entry: CatalogueEntry, options: Options, whole: bool) -> Iterator[Recording]:
    if entry.error:
        raise entry.error
    if options.split is None and (entry.labels or (entry.facts and entry.facts.count)):
        options = replace(options, split=NO_SPLIT)  # they are about the whole file
    pieces = _parsed(entry, options, whole)
    if entry.labels:
        pieces = iter([attaching.attach(_only(entry, pieces), entry.labels, options.tier)])
    for piece in pieces:
        piece = _with_facts(_chosen(piece, options), entry, options)
        if options.keeps(piece.subject):
            yield replace(piece, notes=(*entry.notes, *piece.notes)) if entry.notes else piece


def _parsed(entry: CatalogueEntry, options: Options, whole: bool) -> Iterator[Recording]:
    if entry.kind == "frames":
        return landmarks.placed(
            frame_files.read(entry.name, list(entry.sources.values()), options), options
        )
    if "" in entry.sources:
        return landmarks.placed(
            kinds.parse(entry.sources[""], entry.kind, options, whole=whole), options
        )
    # Sensors are aligned by their clocks, whatever lines they skip.
    options = replace(options, split=NO_SPLIT)
    own = {
        s: kinds.parse(source, entry.kind, options, whole=whole)
        for s, source in entry.sources.items()
    }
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
    # A pattern, or a list of samples, has already said what the folders mean.
    is_class = len(entry.parts) > 1 and not options.pattern and entry.listed_label is None
    folder = entry.parts[-2] if is_class else None
    subject = listed.subject or by_path.subject or recording.subject
    own = recording.label if entry.listed_label is None else entry.listed_label or None
    label = listed.label or by_path.label or own
    if label is None and folder and not (folder == subject and recording.intervals):
        label = name_in(folder)
    count = by_path.count if listed.count is None else listed.count
    if (label, subject, count) == (recording.label, recording.subject, None):
        return recording
    return replace(recording, label=label, subject=subject, count=count)
