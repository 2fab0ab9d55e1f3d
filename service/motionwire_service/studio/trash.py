"""What was deleted or replaced. Nothing ever leaves it but by being restored."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from motionwire.errors import DataError
from motionwire_service.errors import Refusal
from motionwire_service.studio import naming
from motionwire_service.studio.project import OWN, Project
from motionwire_service.studio.shapes import Deleted

TRASH = f"{OWN}/trash"
LISTED = 100


class _Entry(BaseModel):
    """A change to it raises the project's `format_version`, which covers the whole trash."""

    title: str
    paths: list[str] = Field(min_length=1)
    """Where its files were. A recording comes before its labels."""
    needs: str | None = None
    """The recording of a label file, which alone would stop the folder from being read."""


def put(project: Project, title: str, paths: Sequence[Path], needs: Path | None = None) -> None:
    for path, kept in _places(project, title, paths, needs):
        path.rename(kept)


def put_copy(project: Project, title: str, path: Path, needs: Path | None = None) -> None:
    """Of what is about to be replaced in one step, and so is never missing."""
    [(_, kept)] = _places(project, title, [path], needs)
    draft = kept.with_name(".draft")
    (shutil.copytree if path.is_dir() else shutil.copy2)(path, draft)
    draft.rename(kept)


def listed(project: Project) -> list[Deleted]:
    """The latest first."""
    found = []
    for folder in sorted(project.path(TRASH).glob("*"), reverse=True)[:LISTED]:
        with suppress(Refusal):
            found.append(Deleted(id=folder.name, title=_entry(project, folder).title))
    return found


def restore(project: Project, id: str) -> None:
    """What is in its place by now goes to the trash in its turn."""
    folder = next((each for each in project.path(TRASH).glob("*") if each.name == id), None)
    if folder is None:
        raise _gone()
    entry = _entry(project, folder)
    if entry.needs and not (project.root / entry.needs).exists():
        raise DataError(f"restore {entry.needs} first")
    moves = [(folder / "files" / name, _place(project, name)) for name in entry.paths]
    moves = [(kept, path) for kept, path in moves if kept.exists() or kept.is_symlink()]
    if present := [path for _, path in moves if path.exists()]:
        put(project, entry.title, present, project.root / entry.needs if entry.needs else None)
    for kept, path in moves:
        path.parent.mkdir(parents=True, exist_ok=True)
        kept.rename(path)
    shutil.rmtree(folder)


def _places(
    project: Project, title: str, paths: Sequence[Path], needs: Path | None
) -> list[tuple[Path, Path]]:
    """Each file, and its place in a new entry."""
    names, folder = [project.id_of(path) for path in paths], f"{TRASH}/{naming.now()}"
    places = [(_place(project, name), project.path(folder, "files", name)) for name in names]
    entry = _Entry(title=title, paths=names, needs=project.id_of(needs) if needs else None)
    project.write(f"{folder}/entry.json", entry.model_dump_json())
    for _, kept in places:
        kept.parent.mkdir(parents=True, exist_ok=True)
    return places


def _place(project: Project, name: str) -> Path:
    """It may itself be a link to anywhere, since moving a link leaves its file alone."""
    if ".." in Path(name).parts:
        raise DataError(f"{name} leads out of the project's folder")
    return project.path(Path(name).parent.as_posix()) / Path(name).name


def _entry(project: Project, folder: Path) -> _Entry:
    try:
        entry = _Entry.model_validate_json(
            project.path(project.id_of(folder), "entry.json").read_bytes()
        )
    except (OSError, ValidationError, DataError):
        raise _gone() from None
    if not any((folder / "files" / Path(entry.paths[0]).parent).glob("[!.]*")):
        raise _gone()  # a crash came before its files did
    return entry


def _gone() -> Refusal:
    return Refusal("not_found", "this is no longer in the trash")
