"""What is in a project, as the commands' reader sees it. These run in a job process."""

import glob
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motionwire.errors import DataError
from motionwire.evaluation.streams import true_intervals
from motionwire.formats import reader, sources
from motionwire.formats.finding.catalogue import CatalogueEntry
from motionwire.formats.finding.paths import Finder
from motionwire.formats.options import Options
from motionwire.signals.activity import comparable
from motionwire.signals.channels import Schema, schema_of
from motionwire.signals.recording import Recording
from motionwire_service.console import motion, tasks
from motionwire_service.errors import Refusal
from motionwire_service.studio import naming
from motionwire_service.studio.project import WAITING, Project
from motionwire_service.studio.shapes import Listed, Unreadable

OUTLINE_POINTS = 64


class Files(NamedTuple):
    """Those that hold one recording and no other."""

    frames: list[Path]
    labels: Path | None

    @property
    def all(self) -> list[Path]:
        return [*self.frames, *filter(None, [self.labels])]

    @property
    def are_named_alike(self) -> bool:
        """Whether there is one file of frames, which a new label file would be found beside."""
        first, *others = self.frames
        return not others and (self.labels or first).name.startswith(first.stem)


class Item(NamedTuple):
    listed: Listed
    files: Files | None


class Fault(NamedTuple):
    listed: Unreadable
    paths: list[Path]


class Norm(NamedTuple):
    """What a new recording must be like, and where it goes."""

    home: str
    schema: Schema | None
    simulated: bool


class Survey(NamedTuple):
    items: dict[str, Item]
    faults: dict[str, Fault]
    norm: Norm

    def item(self, id: str) -> Item:
        if id not in self.items:
            raise Refusal("not_found", f"{id[:200]} is no longer in the project")
        return self.items[id]

    def paths_of(self, id: str) -> list[Path]:
        """Its own files, whether or not they can be read. Empty if it shares them."""
        if id in self.faults:
            return self.faults[id].paths
        files = self.item(id).files
        return files.all if files else []

    @property
    def actions(self) -> list[str]:
        trained = (item.listed for item in self.items.values() if not item.listed.waiting)
        return list(dict.fromkeys(each.label for one in trained for each in one.intervals))


def take(project: Project, unfinished: Path | None) -> Survey:
    """Without the take that is being recorded."""
    items, faults, trained = {}, {}, []
    left_out = [glob.escape(unfinished.name)] if unfinished else None
    for folder in (project.root, project.root / WAITING):
        entries = _entries(folder)
        found = list(reader.read_each(folder, exclude=left_out)) if entries else []
        recordings = named(project, [each for each in found if isinstance(each, Recording)])
        files = _own_files(project, entries)
        for recording in recordings:
            items[recording.name] = _item(project, recording, files.get(recording.name))
        unusable = [each for each in found if isinstance(each, reader.Unusable)]
        spare = _spare_files(folder, entries) if unusable else []
        for each in unusable:
            fault = _fault(project, each, files.get(project.id_of(each.name)), spare)
            faults[fault.listed.id] = fault
        if folder == project.root:
            trained = recordings
            if unfinished and len(entries) == 1:
                faults = {}  # that the pattern leaves nothing
    return Survey(items, faults, _norm(project, trained))


def for_training(project: Project) -> list[Recording]:
    """Unlike a survey, it stops at a file that cannot be read."""
    if not _entries(project.root):
        raise DataError("there is nothing to train on yet: record some takes")
    try:
        return named(project, reader.read(project.root))
    except DataError as error:
        if not isinstance(error.__cause__, DataError):
            raise
        # The reader's own advice is an option that the page does not have.
        cause = _local(project, str(error.__cause__))
        raise DataError(f"{cause}. Mend the file, or delete it in Record") from None


def readable(project: Project) -> list[Recording]:
    """With those that wait."""
    folders = filter(_entries, (project.root, project.root / WAITING))
    found = (each for folder in folders for each in reader.read_each(folder))
    return named(project, [each for each in found if isinstance(each, Recording)])


def opened(project: Project, item: Item) -> Recording:
    folder = project.root / (WAITING if item.listed.waiting else "")
    only = [glob.escape(path.name) for path in item.files.frames] if item.files else None
    found = [each for each in reader.read_each(folder, include=only) if isinstance(each, Recording)]
    for recording in named(project, found):
        if recording.name == item.listed.id:
            return recording
    raise DataError(f"{item.listed.id} can no longer be read")


def shown(project: Project, item: Item) -> str:
    """With the labels of the survey: read alone, a recording would take its folder for a class."""
    recording = opened(project, item)
    tasks.check_size([recording])
    return (
        motion.of(recording)
        .model_copy(update={"intervals": item.listed.intervals})
        .model_dump_json()
    )


def named(project: Project, recordings: Sequence[Recording]) -> list[Recording]:
    """Each by its path in the folder, with a number where a file holds several."""
    counts = Counter(recording.name for recording in recordings)
    seen: Counter[str] = Counter()

    def renamed() -> Iterator[Recording]:
        for recording in recordings:
            seen[recording.name] += 1
            number = f" ({seen[recording.name]})" if counts[recording.name] > 1 else ""
            yield replace(recording, name=project.id_of(recording.name) + number)

    return list(renamed())


def _entries(folder: Path) -> list[CatalogueEntry]:
    with ExitStack() as stack:
        try:
            return Finder(Options(), sources.Budget.for_disk(), stack).on_disk([folder])
        except DataError as error:
            if "holds no recordings" in str(error):
                return []
            raise


def _own_files(project: Project, entries: Sequence[CatalogueEntry]) -> dict[str, Files]:
    """Of each recording that can be moved away, and leave the others as they were."""
    uses = Counter(entry.labels.name for entry in entries if entry.labels)
    found = {}
    for entry in entries:
        paths = [source.path for source in entry.sources.values()]
        labels = Path(entry.labels.name) if entry.labels else None
        files = Files(list(filter(None, paths)), labels)
        listed = entry.facts or entry.listed_label is not None or uses[str(labels)] > 1
        if all(paths) and not listed and all(project.holds(path.parent) for path in files.all):
            found[project.id_of(entry.name)] = files
    return found


def _spare_files(folder: Path, entries: Sequence[CatalogueEntry]) -> list[Path]:
    """Those that the reader gave to no recording, as it does a label file that it refuses."""
    used = {source.name for entry in entries for source in entry.sources.values()}
    used |= {entry.labels.name for entry in entries if entry.labels}
    found = sources.below(folder, sources.Budget.for_disk())
    return [file.path for file in found if file.path and file.name not in used]


def _fault(
    project: Project, unusable: reader.Unusable, files: Files | None, spare: Sequence[Path]
) -> Fault:
    """A label file at fault goes with its recording, or it could be taken for another's."""
    id, cause = project.id_of(unusable.name), _local(project, unusable.cause)
    paths = [*files.all, *(path for path in spare if str(path) in unusable.cause)] if files else []
    if Path(unusable.name) == project.root:  # a stray table and a take passed for its two sensors
        paths = [path for path in paths if str(path) in unusable.cause]
        id = project.id_of(paths[0]) if paths else id
    return Fault(Unreadable(id=id, cause=cause, can_delete=bool(paths)), paths)


def _item(project: Project, recording: Recording, files: Files | None) -> Item:
    listed = Listed(
        id=recording.name,
        version=project.version_of(files.all if files else []),
        person=recording.subject,
        simulated=naming.is_simulated(recording.subject),
        seconds=recording.seconds,
        frames=len(recording),
        intervals=[motion.LabelledFrames(**each._asdict()) for each in true_intervals(recording)],
        outline=_outline(recording),
        waiting=recording.name.startswith(f"{WAITING}/"),
        can_delete=bool(files),
        # A clip's class comes from its folder, which no label file overrules.
        can_label=bool(files and files.are_named_alike and not recording.label),
    )
    return Item(listed, files)


def _outline(recording: Recording) -> list[int]:
    if len(recording) < 2:
        return []
    frames = comparable(recording.frames, recording.channels)
    edges = np.linspace(0, len(frames), min(OUTLINE_POINTS, len(frames) // 2) + 1).astype(int)
    pieces = np.split(frames, edges[1:-1])
    moved = np.array([np.linalg.norm(np.ptp(piece, axis=0)) for piece in pieces])
    return [round(share) for share in 100 * moved / (moved.max() or 1)]


def _norm(project: Project, recordings: Sequence[Recording]) -> Norm:
    """Where one folder keeps all the recordings, a take joins them."""
    if not recordings:
        return Norm("", None, simulated=False)
    folders = {Path(recording.name).parent for recording in recordings}
    only = project.root / next(iter(folders))
    keeps_all = len(folders) == 1 and only.is_dir() and not any(r.label for r in recordings)
    return Norm(
        project.id_of(only) if keeps_all else "",
        schema_of(recordings[0]),
        simulated=all(naming.is_simulated(recording.subject) for recording in recordings),
    )


def _local(project: Project, message: str) -> str:
    return message.replace(str(project.root / "_")[:-1], "")
