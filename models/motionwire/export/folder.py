"""The files of an export."""

from collections.abc import Mapping
from pathlib import Path

from motionwire.api import Model, is_stream
from motionwire.errors import ArtifactError, DataError
from motionwire.export import c, web
from motionwire.export.targets import Target
from motionwire.signals.channels import Schema
from motionwire.stream.model import StreamModel
from motionwire.wording import HOW_TO_STREAM

_MARK = b"Made by motionwire export"
_TEXTS = (".mjs", ".mts", ".h")


def exportable(model: Model) -> StreamModel:
    if not is_stream(model):
        raise DataError(f"a model that classifies clips cannot be exported: {HOW_TO_STREAM}")
    return model


def files(
    model: StreamModel, target: Target = Target.WEB, source: Schema | None = None
) -> dict[str, bytes]:
    """By name. `source` says what the frames will be, if not the training channels."""
    return web.files(model, source) if target is Target.WEB else c.files(model, source, target)


def check_target(folder: Path, target: Target) -> None:
    """Refuse a place where an export would overwrite something that is not one."""
    if folder.is_file():
        raise ArtifactError(f"{folder} is a file, and an export is a folder")
    names = web.NAMES if target is Target.WEB else c.NAMES
    there = [folder / name for name in names if (folder / name).exists()]
    texts = [file for file in there if file.suffix in _TEXTS]
    foreign = [file for file in texts if _MARK not in file.read_bytes()] if texts else there
    if foreign:
        raise ArtifactError(f"{foreign[0]} is not an export's, and exporting would replace it")


def write(folder: Path, contents: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
