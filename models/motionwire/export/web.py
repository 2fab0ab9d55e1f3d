"""An export for JavaScript. `clients/js/src/exported/` reads what is written here.

`model.bin` is a magic word, a format version, and the CRC-32 of the rest. That is deflated, and
holds the length of a JSON header, the header, and the tables. Only the `index.mjs` of its own
version reads it.
"""

import struct
import zlib
from functools import cache
from importlib import resources
from typing import Any

import numpy as np
import orjson

from motionwire import wording
from motionwire.arrays import Array
from motionwire.export import compiler, driver, sources
from motionwire.export.families import Family, counters_families
from motionwire.export.memory import Tables
from motionwire.export.sources import Prepared
from motionwire.signals import names, units
from motionwire.signals.channels import MOST_UNCONVERTED, Schema, unit_notice
from motionwire.soundness.leaving_out import MOST_CHANNELS
from motionwire.stream import notices
from motionwire.stream.model import StreamModel

FORMAT_VERSION = 1
MAGIC = b"MWEX"
NAMES = ("index.mjs", "index.d.mts", "engine.wasm", "model.bin")
_PREFIX, _LENGTH = struct.Struct("<4sII"), struct.Struct("<I")


def files(model: StreamModel, source: Schema | None) -> dict[str, bytes]:
    tables, manifest = Tables(), model.manifest
    prepared = sources.prepare_all(model, source, tables)
    families = [] if manifest.channels else counters_families()
    forms = list(dict.fromkeys(each for family in families for each in family.forms.values()))
    prepared_forms = [sources.prepare(model, Schema(channels), tables) for channels in forms]
    machine = (prepared or prepared_forms)[0].machine
    engine = compiler.web_engine(machine)
    model_units = units.by_channel(model.schema.units, manifest.channels)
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
        "forms": [_source(model, each) for each in prepared_forms],
        "families": [_family(family, forms) for family in families],
        **_characters(),
        "spellings": units.spellings(),
        "units": [_unit(model_units.get(name)) for name in manifest.channels],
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
            "comma": wording.listed(["", ""]),
            "more": wording.listed(["", ""], most=1).replace("1", "{count}"),
            "most_listed": MOST_CHANNELS,
            "most_unconverted": MOST_UNCONVERTED,
            "low_rate": notices.LOW_RATE,
        },
    }
    text = orjson.dumps(header, option=orjson.OPT_NON_STR_KEYS)
    body = zlib.compress(_LENGTH.pack(len(text)) + text + tables.content)
    packed = _PREFIX.pack(MAGIC, FORMAT_VERSION, zlib.crc32(body)) + body
    static = resources.files(__package__) / "static"
    scripts = [(static / name).read_bytes() for name in NAMES[:2]]
    return dict(zip(NAMES, [*scripts, engine, packed], strict=True))


@cache
def _characters() -> dict[str, str]:
    """Those that the library passes over in a name and in a unit, or reads as a minus."""
    characters = list(map(chr, range(ord("\N{IDEOGRAPHIC SPACE}") + 1)))  # the last of the spaces
    return {
        "separators": "".join(each for each in characters if not names.key(each)),
        "unit_separators": "".join(c for c in characters if units.standard(f"m{c}g") == "mg"),
        "minuses": "".join(each for each in characters if units.standard(f"{each}g") == "-g"),
    }


def _source(model: StreamModel, prepared: Prepared) -> dict[str, Any]:
    schema, placed = prepared.schema, prepared.placed
    return {
        "channels": schema.channels,
        "layout": schema.layout,
        "units": dict(schema.units or {}),
        "terms": _terms(model, prepared),
        "notices": prepared.notices,
        "parts": prepared.parts,
        "layout_place": placed.layout,
        "session_bytes": placed.session_bytes,
        "places": placed.places,
    }


def _terms(model: StreamModel, prepared: Prepared) -> list[dict[str, Any]] | None:
    """The weights that are no more than a unit's factor, if all are: a session may set those."""
    schema, source = prepared.schema, prepared.machine.engine.intake.source
    as_trained = (
        tuple(schema.channels) == model.manifest.channels
        and schema.layout in (None, model.manifest.layout)
        and np.array_equal(source.columns.ravel(), np.arange(len(source.columns)))
    )
    only_sensors = model.manifest.channels and not (schema.layout or len(source.joints.columns))
    if schema.units or not (as_trained or only_sensors):
        return None
    return [
        {
            "place": place,
            "channel": place // source.columns.shape[1],
            "keys": units.keys_of(schema.channels[source.columns.flat[place]]),
        }
        for place in np.flatnonzero(source.weights).tolist()
    ]


def _family(family: Family, forms: list[tuple[str, ...]]) -> dict[str, Any]:
    numbers = {",".join(map(str, n)): forms.index(each) for n, each in family.forms.items()}
    return family._asdict() | {"forms": numbers}


def _unit(wanted: str | None) -> dict[str, Any]:
    """What converts to a channel's unit, and the notice for all else."""
    known = [wanted, *units.spellings().values()] if wanted else []
    factors = {given: units.factor(given, known[0]) for given in known}
    return {
        "factors": {given: factor for given, factor in factors.items() if factor is not None},
        "notice": unit_notice("{given}", wanted, ["{channels}"]),
    }


def _fields(array: Array) -> list[tuple[str, int, bool]]:
    """A record's numbers, which all have eight bytes: the name, the place, and if it is whole."""
    fields = (array.dtype.fields or {}).items()
    return [(name, at, kind.kind == "i") for name, (kind, at, *_) in fields if not kind.shape]
