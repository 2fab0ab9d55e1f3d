"""A project's folder. Every path that the studio writes to comes from here.

Recordings and label files lie in it as they would for the commands, and models in `artifacts`.
The studio's own files are in `.studio`, which the reader passes over, as it does all hidden names.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from motionwire.artifacts.folder import replace_whole
from motionwire.errors import DataError
from motionwire.formats import sources
from motionwire_service.studio.shapes import TAKE_SECONDS

OWN = ".studio"
ARTIFACTS = "artifacts"
WAITING = f"{OWN}/waiting"


class Notes(BaseModel):
    """What the recordings do not say."""

    format_version: Literal[1] = 1
    """Of the trash's entries too."""
    seconds: dict[str, float] = {}
    """For a take, by action."""
    person: str = "me"

    def seconds_of(self, action: str) -> float:
        return self.seconds.get(action, TAKE_SECONDS)


class Project:
    def __init__(self, folder: Path) -> None:
        self.root = folder.resolve()

    def create(self) -> None:
        if self.root.exists() and not self.root.is_dir():
            raise DataError(f"{self.root} is a file, and a project is a folder")
        self.path(WAITING).mkdir(parents=True, exist_ok=True)
        self.path(ARTIFACTS)
        self.notes()
        self.write(f"{OWN}/.gitignore", "*\n")  # it holds a private key

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """For one studio: two would save models over each other. A crash ends the claim.

        SQLite has the one lock on a file that is the same on every system.
        """
        with closing(sqlite3.connect(self.path(OWN, "lock"), timeout=0)) as lock:
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                raise DataError(f"{self.root} is open in another studio: use that one") from None
            yield

    def holds(self, path: Path) -> bool:
        """Whether it is inside the folder, once links are followed."""
        return path.resolve().is_relative_to(self.root)

    def path(self, *parts: str) -> Path:
        """A place that may be written to."""
        path = self.root.joinpath(*parts)
        if not self.holds(path):
            raise DataError(f"{'/'.join(parts)} leads out of the project's folder")
        return path

    def id_of(self, path: Path | str) -> str:
        return Path(path).relative_to(self.root).as_posix()

    def write(self, name: str, text: str) -> None:
        """Whole, or not at all."""
        path = self.path(name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_whole(path, text.encode())
        except OSError as error:
            raise DataError(f"{name} cannot be written: {error.strerror}") from error

    def notes(self) -> Notes:
        path = self.path(OWN, "project.json")
        try:
            return Notes.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return Notes()
        except ValidationError:
            raise DataError(
                f"{path} is damaged, or from a newer release. It holds only the actions' names "
                "and lengths, and may be deleted"
            ) from None

    def keep(self, notes: Notes) -> None:
        self.write(f"{OWN}/project.json", notes.model_dump_json(indent=1))

    def stamp(self, folder: str = "", without: Path | None = None) -> str:
        """It changes with the files that the reader would find in `folder`."""
        self.path(folder).mkdir(parents=True, exist_ok=True)
        found = sources.below(self.root / folder, sources.Budget.for_disk())
        paths = (file.path for file in found if file.parts[0] != ARTIFACTS)
        return self.version_of(path for path in paths if path and path != without)

    def version_of(self, paths: Iterable[Path]) -> str:
        facts = []
        for path in paths:
            with suppress(OSError):  # a broken link, or a file that has just been moved
                stat = path.stat()
                facts.append((self.id_of(path), stat.st_size, stat.st_mtime_ns))
        return hashlib.sha256(ascii(sorted(facts)).encode()).hexdigest()[:16]
