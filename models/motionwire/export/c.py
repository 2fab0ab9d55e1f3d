"""An export for C: an object file that holds one model, and its header."""

import re
import zlib

from jinja2 import Environment, PackageLoader, StrictUndefined

from motionwire import wording
from motionwire.arrays import Array
from motionwire.export import compiler, driver, sources
from motionwire.export.memory import Tables
from motionwire.export.targets import Target
from motionwire.signals.channels import Schema
from motionwire.soundness.leaving_out import MOST_CHANNELS
from motionwire.stream import notices
from motionwire.stream.model import StreamModel

NAMES = ("motionwire.h", "motionwire.o")
_TYPES = {"i": "int64_t", "f": "double"}
_PLACEHOLDER = re.compile(r"\{(\w+)[^}]*\}")


def files(model: StreamModel, source: Schema | None, target: Target) -> dict[str, bytes]:
    tables, manifest = Tables(), model.manifest
    prepared = sources.prepare(model, source or Schema(manifest.channels), tables)
    results, placed = prepared.machine.results(), prepared.placed
    content = bytes(tables.content)
    # The object of one export and the header of another then fail to link, and the name says why.
    symbol = f"motionwire_o_of_the_same_export_{zlib.crc32(content):08x}"
    code = compiler.model_object(prepared.machine, content, placed.layout, symbol, target)
    environment = Environment(
        loader=PackageLoader("motionwire.export", "static"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["string"] = _string
    header = environment.get_template("motionwire.h.jinja").render(
        target=target,
        manifest=manifest,
        min_confidence=model.min_confidence,
        channels=prepared.schema.channels,
        call=symbol,
        commands=driver.COMMANDS,
        fields={name: _fields(array) for name, array in results.items()},
        lengths={name: len(array) for name, array in results.items()},
        rest=(placed.session_bytes - sum(array.nbytes for array in results.values())) // 8,
        refusals={code: _unfilled(words) for code, words in driver.REFUSALS.items()},
        causes=[_unfilled(words) for _, words in sorted(notices.CAUSES.items())],
        parts=[wording.listed(names, MOST_CHANNELS) for names in prepared.parts],
    )
    return dict(zip(NAMES, [header.encode(), code], strict=True))


def _fields(array: Array) -> list[tuple[str, str]]:
    return [(_TYPES[array.dtype[name].kind], name) for name in array.dtype.names or ()]


def _unfilled(words: str) -> str:
    return _PLACEHOLDER.sub(r"<\1>", words)


def _string(text: str) -> str:
    """A C literal. Labels are users' text, so all but the plainest bytes are escaped."""
    plain = re.compile(r"[\w ,.:;()<>'`-]", re.ASCII)
    escaped = (chr(byte) if plain.match(chr(byte)) else f"\\{byte:03o}" for byte in text.encode())
    return f'"{"".join(escaped)}"'
