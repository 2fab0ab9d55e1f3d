"""A session's state as bytes: a format version, a checksum, a JSON header, then the arrays."""

import struct
import zlib
from typing import Any, NamedTuple

import orjson

from motionwire.arrays import Array
from motionwire.errors import StateError

FORMAT_VERSION = 2
_PREFIX = struct.Struct("<HII")  # version, CRC-32 of the rest, length of the header


class Snapshot(NamedTuple):
    version: int
    header: dict[str, Any]
    content: bytes
    """The arrays, one after another."""


def pack(header: dict[str, Any], arrays: list[Array]) -> bytes:
    text = orjson.dumps(header)
    body = b"".join([text, *(array.tobytes() for array in arrays)])
    return _PREFIX.pack(FORMAT_VERSION, zlib.crc32(body), len(text)) + body


def unpack(state: bytes) -> Snapshot:
    if len(state) < _PREFIX.size:
        raise StateError("the session's state is damaged: it is too short")
    version, checksum, length = _PREFIX.unpack_from(state)
    body = state[_PREFIX.size :]
    if not 1 <= version <= FORMAT_VERSION:
        raise StateError(
            f"the session's state has format version {version}, and this release reads "
            f"up to {FORMAT_VERSION}"
        )
    if zlib.crc32(body) != checksum:
        raise StateError("the session's state is damaged: its checksum differs")
    try:
        return Snapshot(version, orjson.loads(body[:length]), body[length:])
    except orjson.JSONDecodeError as error:
        raise StateError("the session's state is damaged: its header cannot be read") from error


def fill(arrays: list[Array], content: bytes) -> None:
    if sum(array.nbytes for array in arrays) != len(content):
        raise StateError("the session's state does not fit this model")
    at = 0
    for array in arrays:
        array.reshape(-1).view("u1").data[:] = content[at : at + array.nbytes]
        at += array.nbytes
