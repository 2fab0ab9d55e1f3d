"""What is in the served folder. Every call here waits for the disk, and so is for a thread."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from motionwire.artifacts.folder import MANIFEST, read_manifest
from motionwire.artifacts.manifest import Manifest
from motionwire_client.protocol.rest import ModelInfo

Listing = frozenset[tuple[str, int, int]]
"""The name, size and time of each file of an artifact. Empty where there is no artifact."""


class Summary(NamedTuple):
    """All that is remembered of a model that is not in memory."""

    version: str
    family: str
    """The same for models that run the same kernels."""
    info: bytes
    """Its `ModelInfo`, as JSON."""
    info_for_tokens: bytes
    adapted_from: tuple[str, ...]

    @classmethod
    def of(cls, name: str, manifest: Manifest) -> "Summary":
        family = [manifest.kind, *map(manifest.settings.get, ("repeats", "variant"))]
        family.append(manifest.format_version)  # a counter of format 1 also runs the recogniser's
        whole = info(name, manifest)
        packed = whole.model_dump_json().encode()
        shorter = for_tokens(whole).model_dump_json().encode() if whole.warnings else packed
        return cls(manifest.version, str(family), packed, shorter, manifest.adapted_from)


class Change(NamedTuple):
    listing: Listing
    summary: Summary | Exception


def info(name: str, manifest: Manifest) -> ModelInfo:
    fields = manifest.model_dump(exclude={"details"})
    return ModelInfo(name=name, version=manifest.version, **fields)


def for_tokens(model: ModelInfo) -> ModelInfo:
    """Training's warnings name its files, and so often its people, and a token is for anyone."""
    return model.model_copy(update={"warnings": []})


class ModelFolder:
    """A folder of artifacts, or one artifact."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_artifact = False

    def names(self) -> set[str]:
        """Those of the folders that may be artifacts. No other name is ever made into a path."""
        self._is_artifact = (self.path / MANIFEST).is_file()
        if self._is_artifact:
            return {self.path.name or self.path.resolve().name}
        try:
            found = os.scandir(self.path)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return set()
        with found:
            return {each.name for each in found if each.name[0] != "." and _is_folder(each)}

    def path_of(self, name: str) -> Path:
        return self.path if self._is_artifact else self.path / name

    def listing(self, name: str) -> Listing:
        files = set()
        with (
            suppress(FileNotFoundError, NotADirectoryError, PermissionError),
            os.scandir(self.path_of(name)) as found,
        ):
            for file in found:
                if file.name == MANIFEST or file.name.endswith(".safetensors"):
                    with suppress(OSError):
                        stat = file.stat()
                        files.add((file.name, stat.st_size, stat.st_ctime_ns))
        return frozenset(files)

    def changes(self, names: Iterable[str], known: Mapping[str, Listing]) -> dict[str, Change]:
        """Those of `names` whose files are not as `known`."""
        changed = {}
        for name in names:
            if (listing := self.listing(name)) != known.get(name, frozenset()):
                changed[name] = Change(listing, self._summary(name))
        return changed

    def _summary(self, name: str) -> Summary | Exception:
        try:
            return Summary.of(name, read_manifest(self.path_of(name)))
        except Exception as error:
            return error


def _is_folder(entry: os.DirEntry[str]) -> bool:
    with suppress(OSError):  # a link that leads to itself
        return entry.is_dir()
    return False
