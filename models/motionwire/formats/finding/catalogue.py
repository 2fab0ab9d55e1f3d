"""Sort the files of a folder into recordings, each with its sensors, labels and facts."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from motionwire import wording
from motionwire.errors import DataError
from motionwire.formats.finding import facts, kinds
from motionwire.formats.finding.facts import Facts
from motionwire.formats.finding.kinds import Kind
from motionwire.formats.labels import parsing
from motionwire.formats.labels.parsing import LabelFile
from motionwire.formats.options import Options
from motionwire.formats.parsers import apps, sensor_logger
from motionwire.formats.sources import InputFile
from motionwire.formats.tables import dialect
from motionwire.signals import names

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
    facts: Facts | None = None

    def paths(self) -> list[_Parts]:
        return [self.parts, *(source.parts for source in self.sources.values())]

    def label_with(self, labels: LabelFile) -> None:
        if self.labels:
            raise DataError(
                f"{self.name} has two label files, {self.labels.name} and {labels.name}: "
                "remove one, or choose one (option labels)"
            )
        self.labels = labels


class Catalogue:
    def __init__(self, root: str, sources: Sequence[InputFile], options: Options) -> None:
        self.entries: list[CatalogueEntry] = []
        self._label_files: list[InputFile] = []
        self._manifests: list[InputFile] = []
        self._by_stem: dict[str, list[CatalogueEntry]] = defaultdict(list)
        folders: dict[_Parts, list[tuple[InputFile, Kind]]] = defaultdict(list)
        phyphox = {s.parts[:-2] for s in sources if s.parts[-2:] == ("meta", "device.csv")}
        for source in sorted(sources, key=lambda source: source.parts):
            if source.parts[-2:-1] == ("meta",) and source.parts[:-2] in phyphox:
                continue
            kind = kinds.kind_of(source, options)
            if kind == "labels":
                if not sensor_logger.is_empty_annotation(source):
                    self._label_files.append(source)
            elif kind == "manifest":
                self._manifests.append(source)
            elif kind != "other":
                folders[source.parts[:-1]].append((source, kind))
        for folder, found in folders.items():
            together = options.merge or folder in phyphox or _complement_each_other(found)
            self.entries += _entries(root, folder, found, together)
        self.entries.sort(key=lambda entry: entry.parts)
        for entry in self.entries:
            for stem in {_stem(parts[-1]) for parts in entry.paths() if parts}:
                self._by_stem[stem].append(entry)

    def hand_out_facts(self, chosen: Sequence[InputFile] | None) -> None:
        for manifest in chosen or self._manifests:
            for place, path, listed in facts.read(manifest):
                self._named(place, path, manifest.parts[:-1]).facts = listed

    def hand_out_labels(self) -> None:
        for source in self._label_files:
            file = parsing.read(source)
            by_file = defaultdict(list)
            for span in file.spans:
                by_file[span.file].append(span)
            beside = self._beside(source)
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
        *above, last = unquote(path).replace("\\", "/").rstrip("/").split("/")
        # Label Studio puts eight hex digits before the name of an upload.
        plain = re.sub("^[0-9a-f]{8}-", "", last)
        found = self._by_stem.get(_stem(last)) or self._by_stem.get(_stem(plain), [])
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
    groups: dict[str, dict[str, InputFile]] = defaultdict(dict)
    loose = []
    for source, kind in found:
        named = apps.sensor_in(source.stem, source.head) if kind == "recording" else None
        if together and kind == "recording":
            shared = named and named[1] not in groups[""]
            named = "", named[1] if named and shared else names.tidy(source.stem)
        if named and named[1] not in groups[named[0]]:
            groups[named[0]][named[1]] = source
        else:
            loose.append((source, kind))
    for key, sources in groups.items():
        if key and len(sources) == 1:
            loose += [(source, "recording") for source in sources.values()]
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
    export = sensor_logger.sort_export(name, files)
    entry = CatalogueEntry(name, folder, export.sensors, unused=export.unused)
    if export.metadata:
        titles, values, *_ = (cells for _, cells in dialect.text_rows(export.metadata))
        entry.metadata = dict(zip(titles, values, strict=False))
    return entry
