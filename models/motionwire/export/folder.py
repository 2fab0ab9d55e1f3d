"""The files of an export."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from motionwire.api import Model, is_stream
from motionwire.errors import ArtifactError, DataError
from motionwire.export import c, sources, web
from motionwire.export.targets import Target
from motionwire.signals.channels import Schema
from motionwire.stream.model import StreamModel
from motionwire.wording import HOW_TO_STREAM

_MARK = b"Made by motionwire export"
_TEXTS = (".mjs", ".mts", ".h")


class Exported(NamedTuple):
    files: list[Path]
    notices: list[str]
    """Of matching the source's channels to the model's."""


def export(
    model: Model,
    out: str | Path,
    *,
    target: str = Target.WEB,
    channels: Sequence[str] = (),
    units: Mapping[str, str] | None = None,
    layout: str | None = None,
) -> Exported:
    """Write a stream model to a folder, as code that runs with no Python.

    `channels`, `units` and `layout` describe the frames, if they will not be as in training.

    Raises:
        DataError: The model classifies clips, or those frames do not fit it.
        ArtifactError: Files that are not an export's would be replaced.
    """
    if target not in list(Target):
        raise DataError(f"the target must be one of {', '.join(Target)}, not {target!r}")
    place, target = Path(out), Target(target)
    _check_place(place, target)
    if not is_stream(model):
        raise DataError(f"a model that classifies clips cannot be exported: {HOW_TO_STREAM}")
    source = sources.described(model, channels, units or {}, layout)
    is_named = model.manifest.channels or (source and source.channels)
    if not is_named and (source or target is not Target.WEB):
        raise DataError("this model takes any channels: name yours (option channels)")
    notices = model.plan(source, model.manifest.rate).source()[1] if source else []
    place.mkdir(parents=True, exist_ok=True)  # or its refusal would wait for the compiler
    contents = files(model, target, source)
    write(place, contents)
    return Exported([place / name for name in contents], notices)


def files(
    model: StreamModel, target: Target = Target.WEB, source: Schema | None = None
) -> dict[str, bytes]:
    """By name. `source` says what the frames will be, if not the training channels."""
    return web.files(model, source) if target is Target.WEB else c.files(model, source, target)


def _check_place(folder: Path, target: Target) -> None:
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
