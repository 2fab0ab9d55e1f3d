"""List the recordings at a path: a file, a folder, a manifest, a zip, or a path inside a zip."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from motionwire import wording
from motionwire.errors import DataError
from motionwire.formats import sources
from motionwire.formats.finding import kinds, workbooks
from motionwire.formats.finding.catalogue import Catalogue, CatalogueEntry
from motionwire.formats.labels import edge_impulse, parsing
from motionwire.formats.options import Options
from motionwire.formats.sources import Budget, InputFile

_LABEL_NAMES = [
    mark + suffix
    for mark in (".labels", "_labels", "-labels", ".label", "_label", "_annotations", "")
    for suffix in (".csv", ".txt", ".tsv", ".eaf", ".json")
]

_Neighbour = Callable[[str], InputFile | None]
"""Gives the file of some name that lies beside a recording."""


@dataclass(frozen=True)
class Finder:
    options: Options
    budget: Budget
    stack: ExitStack
    """Keeps the zips open."""
    labelled: bool = True
    """Whether label files are looked for."""

    def on_disk(self, paths: Sequence[Path]) -> list[CatalogueEntry]:
        """One path, or one of the `groups` of several."""
        if len(paths) > 1:
            folder = paths[0].parent
            files = [sources.on_disk(path, self.budget) for path in paths]
            entries = self.together(str(folder), files)
            for entry in entries:
                stem = _stem_of(entry)
                self._label_beside(
                    [entry], stem or folder.name, self._beside(folder if stem else folder.parent)
                )
            return entries
        path = paths[0]
        if not path.exists():
            return self._in_zip(path)
        source = sources.on_disk(path, self.budget)
        if path.is_dir():
            entries = self._listed(str(path), sources.below(path, self.budget))
        elif kinds.kind_of(source, self.options) == "manifest":
            others = [s for s in sources.below(path.parent, self.budget) if s.path != path]
            return self._listed(str(path.parent), others, source)
        else:
            entries = self.in_file(source)
        self._label_beside(
            entries, path.name if path.is_dir() else source.stem, self._beside(path.parent)
        )
        return entries

    def in_file(self, source: InputFile) -> list[CatalogueEntry]:
        if source.suffix == ".zip":
            return self._listed(source.name, sources.unzipped(source, self.stack, ()))
        if source.suffix in workbooks.SUFFIXES:
            return self._listed(source.name, workbooks.sheets(source, ()))
        kind = kinds.kind_of(source, self.options)
        if kind in ("labels", "manifest") and not (kind == "labels" and self.options.titles):
            raise DataError(
                f"{source.name} looks like a {'label file' if kind == 'labels' else kind}, not a "
                "recording. A table of frames needs a header, or names for its columns "
                "(option columns)"
            )
        return [CatalogueEntry(source.name, source.parts, {"": source}, kind)]

    def together(self, root: str, files: Sequence[InputFile]) -> list[CatalogueEntry]:
        """One of the `groups` of several files."""
        return self._listed(root, files, by_name=True)

    def groups(self, files: Sequence[InputFile], folders: Sequence[object]) -> list[list[int]]:
        """The positions of the files that must be read together, being parts of one recording.

        `folders` says where each file lies. Every other file is a group of its own.
        """
        neighbours = defaultdict(list)
        for n, (source, folder) in enumerate(zip(files, folders, strict=True)):
            if source.suffix in kinds.PARSERS:
                neighbours[folder].append(n)
        leaders = list(range(len(files)))
        for own in (own for own in neighbours.values() if len(own) > 1):
            catalogue = Catalogue("", [files[n] for n in own], self.options, by_name=True)
            shared = [entry for entry in catalogue.entries if len(entry.sources) > 1]
            # Label files and an app's metadata go with them, so only plain recordings stay apart.
            alone = {
                id(e.sources[""])
                for e in catalogue.entries
                if "" in e.sources and not e.lone_sensor
            }
            joined = [n for n in own if shared and id(files[n]) not in alone]
            for n in joined:
                leaders[n] = joined[0]
        found = defaultdict(list)
        for n, leader in enumerate(leaders):
            found[leader].append(n)
        return list(found.values())

    def _in_zip(self, path: Path) -> list[CatalogueEntry]:
        archive = next(
            (p for p in path.parents if p.suffix.lower() == ".zip" and p.is_file()), None
        )
        if archive is None:
            raise DataError(f"{path} does not exist")
        members = sources.unzipped(sources.on_disk(archive, self.budget), self.stack, ())
        inside = {
            PurePosixPath(m.name[len(str(archive)) + 1 :].replace("\\", "/")): m for m in members
        }
        wanted = PurePosixPath(*path.relative_to(archive).parts)
        if wanted in inside:
            entries = self.in_file(replace(inside[wanted], parts=(wanted.name,)))
        elif below := [place for place in inside if wanted in place.parents]:
            files = [replace(inside[p], parts=p.relative_to(wanted).parts) for p in below]
            entries = self._listed(str(path), files)
        else:
            there = wording.listed(list(map(str, inside)), 3) or "nothing"
            raise DataError(f"{archive} has no {wanted} (it has {there})")
        stem = wanted.stem if wanted in inside else wanted.name
        self._label_beside(entries, stem, lambda name: inside.get(wanted.parent / name))
        return entries

    def _listed(
        self,
        root: str,
        files: Sequence[InputFile],
        manifest: InputFile | None = None,
        *,
        by_name: bool = False,
    ) -> list[CatalogueEntry]:
        broken: list[CatalogueEntry] = []
        catalogue = Catalogue(
            root, list(self._opened(files, broken)), self.options, by_name=by_name
        )
        catalogue.entries += broken
        if not catalogue.entries:
            raise DataError(
                f"{root} holds no recordings ({', '.join(kinds.PARSERS)}, .xlsx or .zip)"
            )
        catalogue.hand_out_facts([manifest] if manifest else None)
        if self.labelled and self.options.labels is None:
            catalogue.hand_out_labels()
        entries = [
            entry for entry in catalogue.chosen() if entry.facts or entry.error or not manifest
        ]
        if not entries:
            there = wording.listed(["/".join(entry.parts) for entry in catalogue.entries], 3)
            raise DataError(f"the patterns leave no recording of {root}, which has {there}")
        return entries

    def _opened(
        self, files: Sequence[InputFile], broken: list[CatalogueEntry]
    ) -> Iterator[InputFile]:
        """The files, with each zip and workbook as a folder. What cannot be opened is `broken`."""
        for source in files:
            place = (*source.parts[:-1], source.stem)
            try:
                if source.suffix != ".zip" and source.suffix not in workbooks.SUFFIXES:
                    yield source
                elif self.options.excludes(source.parts):
                    continue
                elif source.suffix == ".zip":
                    yield from self._opened(sources.unzipped(source, self.stack, place), broken)
                else:
                    yield from workbooks.sheets(source, place)
            except DataError as error:
                broken.append(CatalogueEntry.broken(source, error))

    def _beside(self, folder: Path) -> _Neighbour:
        def neighbour(name: str) -> InputFile | None:
            there = os.path.isfile(folder / name)  # noqa: PTH113 (a name too long is no file)
            return sources.on_disk(folder / name, self.budget) if there else None

        return neighbour

    def _label_beside(
        self, entries: Sequence[CatalogueEntry], stem: str, neighbour: _Neighbour
    ) -> None:
        if not (self.labelled and stem and len(entries) == 1 and self.options.labels is None):
            return
        [entry] = entries
        known = {source.name for source in entry.sources.values()} | {
            entry.labels and entry.labels.name
        }
        for file in filter(None, (neighbour(stem + ending) for ending in _LABEL_NAMES)):
            if file.name not in known and kinds.kind_of(file, self.options) == "labels":
                entry.label_with(parsing.read(file))
        lists = filter(None, map(neighbour, edge_impulse.NAMES)) if "" in entry.sources else ()
        for sample in (sample for file in lists for sample in edge_impulse.samples(file)):
            if PureWindowsPath(sample.path).name == entry.parts[-1]:  # with either kind of slash
                entry.list_as(sample)


def _stem_of(entry: CatalogueEntry) -> str:
    """Empty for the sensors that are named after their folder."""
    return entry.sources[""].stem if "" in entry.sources else "".join(entry.parts[-1:])
