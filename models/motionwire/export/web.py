"""An export for JavaScript. `clients/js/src/exported/` reads what is written here.

`model.bin` is a magic word, a format version, the CRC-32 of the rest, the length of a JSON header,
that header, and the tables. It is read only by the `index.mjs` of its own version.
"""

import string
import struct
import zlib
from importlib import resources
from typing import Any

import numpy as np
import orjson

from motionwire.arrays import Array
from motionwire.export import compiler, driver, sources
from motionwire.export.memory import Tables
from motionwire.export.sources import Prepared
from motionwire.signals import names, units
from motionwire.signals.channels import Schema
from motionwire.stream import notices
from motionwire.stream.model import StreamModel

FORMAT_VERSION = 1
MAGIC = b"MWEX"
NAMES = ("index.mjs", "index.d.mts", "engine.wasm", "model.bin")
_PREFIX = struct.Struct("<4sIII")


def files(model: StreamModel, source: Schema | None) -> dict[str, bytes]:
    tables, manifest = Tables(), model.manifest
    prepared = sources.prepare_all(model, source, tables)
    machine = prepared[0].machine
    engine, model_units = compiler.web_engine(machine), _units_of(model)
    header = {
        "engine": zlib.crc32(engine),
        "version": manifest.version,
        "actions": manifest.classes,
        "channels": manifest.channels,
        "rate": manifest.rate,
        "min_confidence": model.min_confidence,
        "default_channels": source.channels if source else manifest.channels,
        "default_layout": source and source.layout,
        "default_units": dict(source.units or {}) if source else {},
        "sources": [_source(model, each) for each in prepared],
        "separators": "".join(each for each in string.printable if not names.key(each)),
        "units": [
            {"keys": units.keys_of(name), "unit": model_units.get(name)}
            for name in manifest.channels
        ],
        "factors": {unit: _factors_to(unit) for unit in dict.fromkeys(model_units.values())},
        "commands": driver.COMMANDS,
        "records": {
            name: _fields(array)
            for name, array in (machine.results() | {"stamps": machine.port.stamps}).items()
        },
        "words": {
            "refusals": driver.REFUSALS,
            "causes": notices.CAUSES,
            "likely": notices.LIKELY,
            "fault": notices.FAULT,
            "outcomes": notices.OUTCOMES,
            "most_listed": notices.MOST_LISTED,
            "low_rate": notices.LOW_RATE,
        },
    }
    text = orjson.dumps(header, option=orjson.OPT_NON_STR_KEYS)
    body = text + tables.content
    packed = _PREFIX.pack(MAGIC, FORMAT_VERSION, zlib.crc32(body), len(text)) + body
    static = resources.files(__package__) / "static"
    scripts = [(static / name).read_bytes() for name in NAMES[:2]]
    return dict(zip(NAMES, [*scripts, engine, packed], strict=True))


def _source(model: StreamModel, prepared: Prepared) -> dict[str, Any]:
    schema, placed = prepared.schema, prepared.placed
    columns = prepared.machine.engine.intake.source.columns
    as_trained = (
        tuple(schema.channels) == model.manifest.channels
        and schema.layout in (None, model.manifest.layout)
        and np.array_equal(columns.ravel(), np.arange(len(columns)))
    )
    return {
        "channels": schema.channels,
        "layout": schema.layout,
        "units": dict(schema.units or {}),
        # Then each weight is the factor of its channel's unit, and a session may set it.
        "converts": as_trained and not schema.units,
        "notices": prepared.notices,
        "parts": prepared.parts,
        "layout_place": placed.layout,
        "session_bytes": placed.session_bytes,
        "places": placed.places,
    }


def _units_of(model: StreamModel) -> dict[str, str]:
    return units.by_channel(model.schema.units, model.schema.channels)


def _factors_to(wanted: str) -> dict[str, float]:
    factors = {given: units.factor(given, wanted) for given in (wanted, *units.spellings())}
    return {given: factor for given, factor in factors.items() if factor is not None}


def _fields(array: Array) -> list[tuple[str, int, bool]]:
    """A record's numbers, which all have eight bytes: the name, the place, and if it is whole."""
    fields = (array.dtype.fields or {}).items()
    return [(name, at, kind.kind == "i") for name, (kind, at, *_) in fields if not kind.shape]
