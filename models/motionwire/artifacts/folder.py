"""Write and read an artifact's folder.

The arrays' file is named after its own hash and the manifest is replaced last, in one rename. So a
reader, or a crash, meets the old model or the new one and never a mix.
"""

import hashlib
import json
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import ValidationError
from safetensors import SafetensorError

from motionwire.arrays import Array
from motionwire.artifacts.manifest import FORMAT_VERSION, Manifest
from motionwire.errors import ArtifactError

MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 64 * 2**20

Arrays = Mapping[str, Array]


def sealed(manifest: Manifest, arrays: Arrays) -> Manifest:
    """The manifest with the hash of its fields and these arrays."""
    digest = _digest(manifest.model_dump(mode="json"), _packed(arrays))
    return manifest.model_copy(update={"content_hash": digest})


def write(path: str | Path, manifest: Manifest, arrays: Arrays) -> None:
    folder, manifest = Path(path), sealed(manifest, arrays)
    arrays_file = _arrays_file(folder, manifest)
    try:
        check_target(folder)
        folder.mkdir(parents=True, exist_ok=True)
        replace_whole(arrays_file, _packed(arrays))
        replace_whole(folder / MANIFEST, manifest.model_dump_json(indent=1).encode())
        for stale in set(folder.glob("arrays-*.safetensors")) - {arrays_file}:
            stale.unlink()
    except OSError as error:
        raise ArtifactError(f"cannot write the model to {folder}: {error.strerror}") from error


def check_target(folder: Path) -> None:
    """Refuse a place where saving would overwrite something that is not a model, or hide some."""
    if folder.is_file():
        raise ArtifactError(f"{folder} is a file, and a model is saved as a folder")
    manifest = folder / MANIFEST
    if manifest.exists() and not any(folder.glob("arrays-*.safetensors")):
        raise ArtifactError(f"{manifest} is not a model's, and saving here would replace it")
    # A server takes a folder with a manifest for one model, and looks no further.
    if not manifest.exists() and (inner := next(folder.glob("*/arrays-*.safetensors"), None)):
        raise ArtifactError(
            f"{folder} holds other models, such as {inner.parent.name}, and a server would no "
            f"longer find them: give this one a folder of its own, such as {folder / 'new'}"
        )


def read_manifest(path: str | Path) -> Manifest:
    """The manifest alone, not checked against the arrays."""
    return _read_fields(Path(path))[0]


def read(path: str | Path) -> tuple[Manifest, dict[str, Array]]:
    """The manifest and the arrays, checked against the content hash."""
    folder = Path(path)
    manifest, fields = _read_fields(folder)
    arrays_file = _arrays_file(folder, manifest)
    try:
        packed = arrays_file.read_bytes()
        if _digest(fields, packed) != manifest.content_hash:
            raise ArtifactError(f"the model in {folder} is damaged: its content hash differs")
        return manifest, {k: np.array(v) for k, v in safetensors.numpy.load(packed).items()}
    except KeyError as error:
        raise ArtifactError(f"the model in {folder} is damaged: NumPy has no {error}") from error
    except (OSError, SafetensorError, ValueError) as error:
        raise ArtifactError(f"the model in {folder} is damaged: {error}") from error


def bundle(path: Path, manifest: Manifest) -> bytes:
    """The two files of the model that was read from `path`, as they are, in one piece."""
    try:
        text, packed = (path / MANIFEST).read_bytes(), _arrays_file(path, manifest).read_bytes()
        if _digest(json.loads(text), packed) == manifest.content_hash:
            return b"\0".join([text, packed])
    except (OSError, ValueError, TypeError):
        pass
    raise ArtifactError(f"the model in {path} changed while it was read")


def unbundle(content: bytes, path: Path) -> None:
    text, _, packed = content.partition(b"\0")
    (path / MANIFEST).write_bytes(text)
    _arrays_file(path, read_manifest(path)).write_bytes(packed)


def _read_fields(folder: Path) -> tuple[Manifest, dict[str, Any]]:
    file = folder / MANIFEST
    if not file.is_file():
        raise ArtifactError(f"{folder} is not a model: it has no {MANIFEST}")
    try:
        if file.stat().st_size > MAX_MANIFEST_BYTES:
            raise ArtifactError(f"{file} is larger than {MAX_MANIFEST_BYTES} bytes")
        fields = json.loads(file.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise ArtifactError(
                f"{folder} has format version {fields['format_version']}, and this release reads "
                f"up to {FORMAT_VERSION}: upgrade Motionwire"
            )
        return Manifest.model_validate(fields), fields
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ArtifactError(f"{file} is damaged: {place}: {first['msg']}") from error
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise ArtifactError(f"{file} is damaged: {error!r}") from error


def _packed(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({k: np.asarray(v, order="C") for k, v in arrays.items()})


def _digest(fields: Mapping[str, Any], packed: bytes) -> str:
    text = json.dumps({**fields, "content_hash": ""}, sort_keys=True)
    digest = hashlib.sha256(text.encode())
    digest.update(packed)
    return digest.hexdigest()


def _arrays_file(folder: Path, manifest: Manifest) -> Path:
    return folder / f"arrays-{''.join(filter(str.isalnum, manifest.version))}.safetensors"


def replace_whole(file: Path, content: bytes) -> None:
    draft = file.with_name(f".{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
