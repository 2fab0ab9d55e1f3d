"""Files wherever they are: on disk, in a zip or in an upload. Also the limits on their size."""

import codecs
import io
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import orjson

from motionwire.errors import DataError

HEAD_BYTES = 4096
PIECE_BYTES = 8 * 2**20
MAX_COLUMNS = 10_000
MAX_ZIP_DEPTH = 2
"""A zip of class folders may hold the zips that a phone exported."""
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""With bzip2 and LZMA, zipfile unpacks all that it has read, however little was asked for."""


class ForeignError(DataError):
    """A file that is well formed, but is no recording. A folder may hold such files."""


class MisfitError(ForeignError):
    """A table that was read, but is of no use. It does not stop a folder."""


@dataclass
class Budget:
    """What is left of the limits of one read, or of all the files of one request.

    It stops a small file from unpacking without end.
    """

    files: int
    unpacked_bytes: int
    values: int
    document_bytes: int
    """Of each zipped text that is parsed whole, which takes many times its size in memory."""
    upload: bool = False
    _spent_values: int = field(default=0, init=False)

    @classmethod
    def for_disk(cls) -> "Budget":
        return cls(files=1_000_000, unpacked_bytes=64 * 2**30, values=2**34, document_bytes=2**32)

    @classmethod
    def for_upload(cls) -> "Budget":
        return cls(
            files=10_000,
            unpacked_bytes=512 * 2**20,
            values=2**26,
            document_bytes=128 * 2**20,
            upload=True,
        )

    def unpack(self, name: str, archive: zipfile.ZipFile) -> None:
        # zipfile never gives more than a member's declared size, so the directory can be trusted.
        members = archive.infolist()
        size = sum(member.file_size for member in members)
        if len(members) > self.files:
            raise DataError(f"{name} holds {len(members):,} files; the limit is {self.files:,}")
        if size > self.unpacked_bytes:
            raise DataError(
                f"{name} unpacks to {size >> 20:,} MB; "
                f"the limit is {self.unpacked_bytes >> 20:,} MB"
            )
        if self.upload and any(member.compress_type not in _BOUNDED_METHODS for member in members):
            raise DataError(f"{name} is not compressed with Deflate: save it as an ordinary zip")
        self.files -= len(members)
        self.unpacked_bytes -= size

    def spend(self, name: str, frames: float, channels: int) -> None:
        """Call before making frames whose number the size of the file does not bound."""
        if channels > MAX_COLUMNS:
            raise DataError(f"{name} has {channels:,} columns; the limit is {MAX_COLUMNS:,}")
        if frames * channels > self.values:
            raise DataError(
                f"{name} would make {self._spent_values + frames * channels:,.0f} values or more, "
                f"with what was read before; the limit is {self._spent_values + self.values:,}"
            )
        self.values -= int(frames * channels)
        self._spent_values += int(frames * channels)


@dataclass(frozen=True)
class InputFile:
    name: str
    """What messages call it."""
    parts: tuple[str, ...]
    """Its folders below the one that is being read, then its file name."""
    opener: Callable[[], IO[bytes]]
    budget: Budget
    path: Path | None = None
    """Set for a plain file on disk, which some libraries can read in pieces."""
    depth: int = 0
    """How many zips it is inside."""
    unpacked_bytes: int = 0
    """Its size, if it is inside a zip."""

    @cached_property
    def suffix(self) -> str:
        stem, dot, suffix = self.parts[-1].rpartition(".")
        return dot + suffix.lower() if stem else ""

    @property
    def stem(self) -> str:
        return self.parts[-1][: -len(self.suffix) or None]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as file:
                yield file
        except (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise DataError(f"{self.name} cannot be read: {cause}") from error

    @contextmanager
    def as_file(self, text: str | None = None) -> Iterator[Path]:
        """For libraries that take nothing but a path. `text` stands in for the content."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"file{self.suffix}")
            path.write_bytes(self._document() if text is None else text.encode())
            yield path

    @cached_property
    def head(self) -> bytes:
        with self.open() as file:
            return file.read(HEAD_BYTES)

    def content(self) -> bytes:
        with self.open() as file:
            return b"".join(_pieces(file)) if self.depth else file.read()

    def _document(self) -> bytes:
        limit = self.budget.document_bytes
        if self.unpacked_bytes > limit:
            raise DataError(
                f"{self.name} unpacks to {self.unpacked_bytes >> 20:,} MB; "
                f"the limit is {limit >> 20:,} MB for this format"
            )
        return self.content()

    def text(self) -> str:
        return decode(self.name, self._document())

    def json(self) -> Any:
        """The document in a `.json` or `.labels` file, or else a list of the one on each line."""
        content = self._document().removeprefix(codecs.BOM_UTF8)
        if b"NaN" in content:  # which Python writes, although JSON has none
            content = re.sub(rb"(?<=[\[,: ])NaN(?=\s*[,\]}])", b"null", content)
        try:
            if self.suffix in (".json", ".labels"):
                return orjson.loads(content)
            return [orjson.loads(line) for line in content.splitlines() if line.strip()]
        except orjson.JSONDecodeError as error:
            raise DataError(f"{self.name} is not JSON: {error}") from error


def _pieces(member: IO[bytes]) -> Iterator[bytes]:
    """Asked for everything, zipfile unpacks up to 2 GB before it cuts to the declared size."""
    return iter(partial(member.read, PIECE_BYTES), b"")


def decode(name: str, content: bytes, first_line: int = 1) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + content.count(b"\n", 0, error.start)
        raise DataError(f"{name}, line {line}: this is not UTF-8 text; save it as UTF-8") from None


def on_disk(path: Path, budget: Budget, parts: tuple[str, ...] | None = None) -> InputFile:
    return InputFile(str(path), parts or (path.name,), lambda: path.open("rb"), budget, path)


def in_memory(name: str, content: bytes, budget: Budget) -> InputFile:
    return InputFile(name, (re.split(r"[/\\]", name)[-1],), partial(io.BytesIO, content), budget)


def below(folder: Path, budget: Budget) -> list[InputFile]:
    """Every visible file under `folder`."""

    def refuse(error: OSError) -> None:
        raise DataError(f"{error.filename} cannot be read: {error.strerror}")

    found = []
    for place, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(place)
        real = here.resolve()
        # A link to a folder above would be walked without end.
        folders[:] = [
            name
            for name in folders
            if _visible(name) and not real.is_relative_to((here / name).resolve())
        ]
        parts = here.relative_to(folder).parts
        found += [on_disk(here / name, budget, (*parts, name)) for name in files if _visible(name)]
    return found


def unzipped(source: InputFile, stack: ExitStack, place: tuple[str, ...]) -> list[InputFile]:
    """The files of a zip, as if it were the folder `place`. Nothing is written to disk."""
    if source.depth >= MAX_ZIP_DEPTH:
        raise DataError(f"{source.name}: zips may be nested at most {MAX_ZIP_DEPTH} deep")
    try:
        archive = stack.enter_context(zipfile.ZipFile(source.path or io.BytesIO(source.content())))
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise DataError(f"{source.name} is not a zip that can be read: {error}") from error
    source.budget.unpack(source.name, archive)
    members = {
        parts: member
        for member in archive.infolist()
        if all(map(_visible, parts := tuple(re.split(r"[/\\]", member.filename.lstrip("/")))))
    }
    # Zipping a folder puts its name before every path.
    wrapped = len({parts[0] for parts in members}) == 1 and all(len(p) > 1 for p in members)
    if len(members) == 1 and place:  # "walk_1.zip" is as good as the one file in it
        place = (
            place[:-1]
            if PurePosixPath(*next(iter(members))).stem == place[-1].partition(".")[0]
            else place
        )
    found = []
    for parts, member in members.items():
        name = f"{source.name}/{member.filename}"
        opener = partial(_open_member, archive, member)
        inside = place + (parts[1:] if wrapped else parts)
        found.append(
            InputFile(
                name,
                inside,
                opener,
                source.budget,
                depth=source.depth + 1,
                unpacked_bytes=member.file_size,
            )
        )
    return found


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise NotImplementedError("it is encrypted, so unpack the zip first")
    return archive.open(member)


def _visible(name: str) -> bool:
    return bool(name) and not name.startswith((".", "~$", "__MACOSX"))
