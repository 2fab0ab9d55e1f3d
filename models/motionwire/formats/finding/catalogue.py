"""Sort the files of a folder into recordings, each with its sensors, labels and facts."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Self
from urllib.parse import unquote

from motionwire import wording
from motionwire.errors import DataError
from motionwire.formats.finding import facts, kinds, pairing
from motionwire.formats.finding.facts import Facts
from motionwire.formats.finding.kinds import Kind
from motionwire.formats.labels import edge_impulse, parsing
from motionwire.formats.labels.spans import LabelFile
from motionwire.formats.options import Options
from motionwire.formats.parsers import apps, frame_files, sensor_logger
from motionwire.formats.sources import InputFile, MisfitError
from motionwire.formats.tables import dialect

_Parts = tuple[str, ...]
_LABEL_FOLDERS = ("labels", "annotations")


@dataclass
class CatalogueEntry:
    """The files of one recording, or one file of several recordings."""

    name: str
    parts: _Parts
    """Its path below the folder that is being read. A sensor folder's is that of the folder."""
    sources: dict[str, InputFile]
    """By sensor."""
    kind: Kind = "recording"
    unused: list[str] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    labels: LabelFile | None = None
    listed_label: str | None = None
    """Its class in a list of samples, which is empty if the list says that it has none."""
    facts: Facts | None = None
    notes: list[str] = field(default_factory=list)
    lone_sensor: str | None = None
    """The sensor that its one file is named after."""
    error: DataError | None = None
    """Why it cannot be read, if that is known already."""

    @classmethod
    def broken(cls, source: InputFile, error: DataError) -> Self:
        return cls(source.name, source.parts, {"": source}, error=error)

    def paths(self) -> list[_Parts]:
        return [self.parts, *(source.parts for source in self.sources.values())]

    def label_with(self, labels: LabelFile) -> None:
        if self.labels:
            raise DataError(
                f"{self.name} has two label files, {self.labels.name} and {labels.name}: "
                "remove one, or choose one (option labels)"
            )
        self.labels = labels

    def list_as(self, sample: edge_impulse.Sample) -> None:
        """An export lists each sample twice, and its spans may be in a third file."""
        if sample.spans or not self.labels:
            self.listed_label = sample.label
        if sample.spans and not (self.labels and self.labels.format == sample.spans.format):
            self.label_with(sample.spans)


class Catalogue:
    def __init__(
        self, root: str, sources: Sequence[InputFile], options: Options, *, by_name: bool = False
    ) -> None:
        """With `by_name`, only their names can make files one recording."""
        self.entries: list[CatalogueEntry] = []
        self._options = options
        self._label_files: list[InputFile] = []
        self._sample_lists: list[InputFile] = []
        self._manifests: list[InputFile] = []
        self._by_stem: dict[str, list[CatalogueEntry]] = defaultdict(list)
        folders: dict[_Parts, list[tuple[InputFile, Kind]]] = defaultdict(list)
        phyphox = {s.parts[:-2] for s in sources if s.parts[-2:] == ("meta", "device.csv")}
        for source in sorted(sources, key=lambda source: source.parts):
            if source.parts[-2:-1] == ("meta",) and source.parts[:-2] in phyphox:
                continue
            try:
                kind = kinds.kind_of(source, options)
            except DataError as error:
                self.entries.append(CatalogueEntry.broken(source, error))
                continue
            if kind in ("labels", "manifest") and options.excludes(source.parts):
                continue
            if kind == "labels":
                if source.suffix == edge_impulse.SUFFIX:
                    self._sample_lists.append(source)
                elif not sensor_logger.is_empty_annotation(source):
                    self._label_files.append(source)
            elif kind == "manifest":
                self._manifests.append(source)
            elif kind != "other":
                folders[source.parts[:-1]].append((source, kind))
        for folder, found in folders.items():
            together = options.merge or folder in phyphox
            together = together or (not by_name and _complement_each_other(found))
            self.entries += _entries(root, folder, found, together)
        self.entries.sort(key=lambda entry: entry.parts)
        for entry in self.entries:
            for stem in {_stem(parts[-1]) for parts in entry.paths() if parts}:
                self._by_stem[stem].append(entry)

    def chosen(self) -> list[CatalogueEntry]:
        """The recordings that the caller's patterns leave, each with the files that they leave."""
        found = []
        for entry in self.entries:
            kept = {s: f for s, f in entry.sources.items() if self._options.includes(f.parts)}
            if kept:
                found.append(replace(entry, sources=kept))
        _mark_misfits(found)
        return found

    def hand_out_facts(self, chosen: Sequence[InputFile] | None) -> None:
        for manifest in chosen or self._manifests:
            for place, path, listed in facts.read(manifest):
                self._named(place, path, manifest.parts[:-1]).facts = listed

    def hand_out_labels(self) -> None:
        strays = []
        for source in self._label_files:
            beside = self._beside(source)
            try:
                self._hand_out(source, beside)
            except DataError as error:
                if beside:
                    beside.error = error
                else:
                    strays.append(CatalogueEntry.broken(source, error))
        for source in self._sample_lists:
            try:
                self._hand_out_samples(source)
            except DataError as error:
                strays.append(CatalogueEntry.broken(source, error))
        self.entries += strays

    def _hand_out_samples(self, source: InputFile) -> None:
        by_path = {parts: entry for entry in self.entries for parts in entry.paths()}
        folder, unread = source.parts[:-1], []
        for sample in edge_impulse.samples(source):
            path = PurePosixPath(sample.path.replace("\\", "/")).parts
            # The list in a subfolder may give paths from the export's top.
            if entry := by_path.get(folder + path) or by_path.get(folder + path[-1:]):
                entry.list_as(sample)
            else:
                unread.append(sample.path)
        if unread:
            note = f"{source.name} lists samples that are not read: {wording.listed(unread, 3)}"
            self.entries[0].notes.append(note)

    def _hand_out(self, source: InputFile, beside: CatalogueEntry | None) -> None:
        file = parsing.read(source)
        by_file = defaultdict(list)
        for span in file.spans:
            by_file[span.file].append(span)
        # A recording may have been renamed since it was labelled, but not its label file.
        if beside and len(by_file) <= 1:
            beside.label_with(file)
        elif "" in by_file:
            raise DataError(
                f"{source.name} holds labels, but it is not clear for which recording: "
                "name it after that one, as NAME.labels.csv or NAME.txt beside NAME.csv"
            )
        else:
            for path, own in by_file.items():
                entry = self._named(own[0].place, path, source.parts[:-1])
                entry.label_with(replace(file, spans=own))

    def _beside(self, source: InputFile) -> CatalogueEntry | None:
        folder = source.parts[:-1]
        stem = kinds.LABEL_MARK.sub("", source.stem)
        near = folder[:-1] if folder and folder[-1].lower() in _LABEL_FOLDERS else None
        fitting = [
            entry
            for entry in self._by_stem.get(_stem(stem), ())
            if any(
                p[:-1] == folder or (near is not None and p[: len(near)] == near)
                for p in entry.paths()
            )
        ]
        if not fitting and (not stem or len(self.entries) == 1 or len(self._label_files) == 1):
            fitting = [e for e in self.entries if any(p[:-1] == folder for p in e.paths())]
        return fitting[0] if len(fitting) == 1 else None

    def _named(self, place: str, path: str, folder: _Parts) -> CatalogueEntry:
        """The recording that a row names, by as much of its path as tells it from the others."""
        *above, _ = unquote(path).replace("\\", "/").rstrip("/").split("/")
        stem, plain = _stems_in(path)
        found = self._by_stem.get(stem) or self._by_stem.get(plain, [])
        here = (*folder, *(part for part in above if part != "."))
        for fits in (lambda p: p[:-1] == here, lambda p: p[-2:-1] == tuple(above[-1:])):
            if len(found) > 1:
                found = [entry for entry in found if any(map(fits, entry.paths()))] or found
        if len(found) != 1:
            cause = (
                f"could be {wording.listed([e.name for e in found], 3)}"
                if found
                else "is not there"
            )
            raise DataError(f"{place}: the recording {path!r} {cause}")
        return found[0]


def spans_of(recording: str, file: LabelFile) -> LabelFile:
    """The part of a label file that is about one recording, where it is about several."""
    paths = list(dict.fromkeys(span.file for span in file.spans))
    if len(paths) < 2:
        return file
    own = [path for path in paths if _stem(_last_name(recording)) in _stems_in(path)]
    if len(own) != 1:
        raise DataError(
            f"{file.name} labels {wording.listed(paths, 3)}, and none is plainly {recording}"
        )
    return replace(file, spans=[span for span in file.spans if span.file == own[0]])


def _mark_misfits(entries: Sequence[CatalogueEntry]) -> None:
    """Among pairs of sensors, a file whose partner is lost has too few channels to be of use."""
    sets = Counter(frozenset(e.sources) for e in entries if e.kind == "recording")
    usual, count = (sets.most_common(1) or [(frozenset(), 0)])[0]
    for entry in entries if 2 * count > len(entries) and len(usual) > 1 else ():
        own = {entry.lone_sensor} if entry.lone_sensor else set(entry.sources)
        if own < usual and not entry.error:
            lacking = wording.listed(sorted(usual - own))
            entry.error = MisfitError(f"{entry.name} has no {lacking}, as most recordings here do")


def _last_name(path: str) -> str:
    return unquote(path).replace("\\", "/").rstrip("/").rpartition("/")[2]


def _stems_in(path: str) -> tuple[str, str]:
    """Label Studio puts eight hex digits before the name of an upload."""
    name = _last_name(path)
    return _stem(name), _stem(re.sub("^[0-9a-f]{8}-", "", name))


def _stem(name: str) -> str:
    stem, dot, suffix = unicodedata.normalize("NFC", name).casefold().rpartition(".")
    known = f".{suffix}" in (*kinds.PARSERS, ".zip", ".xls", ".xlsx")
    return stem if dot and known else stem + dot + suffix


def _complement_each_other(found: Sequence[tuple[InputFile, Kind]]) -> bool:
    """Tables that have no channel in common cannot be takes of one thing, so are its sensors."""
    seen: set[str] = set()
    for source, kind in found if len(found) > 1 else ():
        own = (
            kinds.timed_channels(source)
            if kind == "recording" and source.suffix in kinds.TEXT
            else set()
        )
        if not own or own & seen:
            return False
        seen |= own
    return bool(seen)


def _entries(
    root: str, folder: _Parts, found: Sequence[tuple[InputFile, Kind]], together: bool
) -> Iterator[CatalogueEntry]:
    frames: dict[str, dict[str, InputFile]] = defaultdict(dict)
    sensor_files, loose = [], []
    for source, kind in found:
        named = apps.sensor_in(source.stem, source.head) if kind == "recording" else None
        if frame := frame_files.frame_in(source):
            frames[frame[0]][source.stem] = source
        elif named or (together and kind == "recording"):
            sensor_files.append((source, named))
        else:
            loose.append((source, kind))
    for key, files in frames.items():
        parts = folder if len(frames) == 1 else (*folder, key)
        yield CatalogueEntry("/".join((root, *parts)), parts, files, "frames")
    for key, sources in pairing.recordings(sensor_files, together=together):
        if key and len(sources) == 1:
            [(sensor, source)] = sources.items()
            yield CatalogueEntry(source.name, source.parts, {"": source}, lone_sensor=sensor)
        elif key:
            yield CatalogueEntry("/".join((root, *folder, key)), (*folder, key), sources)
        elif together or len(sources) > 1 or all(sensor_logger.is_exported(s) for s, _ in loose):
            name = "/".join((root, *folder))
            if sensor_logger.has_readings(sources.values()):
                rest = [source for source, _ in loose if sensor_logger.is_exported(source)]
                loose = [(s, kind) for s, kind in loose if not sensor_logger.is_exported(s)]
                yield _sensor_logger_entry(name, folder, [*sources.values(), *rest])
            else:
                yield CatalogueEntry(name, folder, sources)
        else:
            loose += [(source, "recording") for source in sources.values()]
    for source, kind in loose:
        yield CatalogueEntry(source.name, source.parts, {"": source}, kind)


def _sensor_logger_entry(name: str, folder: _Parts, files: Sequence[InputFile]) -> CatalogueEntry:
    try:
        export = sensor_logger.sort_export(name, files)
    except DataError as error:
        return CatalogueEntry(name, folder, {"": files[0]}, error=error)
    entry = CatalogueEntry(name, folder, export.sensors, unused=export.unused)
    for source in files:
        if sensor_logger.sensor(source.stem) and not source.head.strip().count(b"\n"):
            entry.notes.append(f"{source.name} is empty, and is left out")
    if export.metadata:
        titles, values, *_ = (cells for _, cells in dialect.text_rows(export.metadata))
        entry.metadata = dict(zip(titles, values, strict=False))
    return entry
