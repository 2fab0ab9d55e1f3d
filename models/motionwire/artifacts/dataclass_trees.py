"""A tree of frozen dataclasses, to and from an artifact's JSON details and named arrays."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from motionwire.arrays import Array


def pack(value: Any, arrays: dict[str, Array], path: str = "model") -> Any:
    """`value` in JSON's types. Its arrays move into `arrays`, named by their place in the tree."""
    if isinstance(value, np.ndarray):
        arrays[path] = value
        return {"array": path}
    if is_dataclass(value):
        parts = {
            f.name: pack(getattr(value, f.name), arrays, f"{path}.{f.name}") for f in fields(value)
        }
        return {"type": type(value).__name__, "fields": parts}
    if isinstance(value, tuple):
        return [pack(item, arrays, f"{path}.{place}") for place, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def unpack(packed: Any, arrays: Mapping[str, Array], types: Mapping[str, type]) -> Any:
    """The reverse of `pack`. A file can name only the classes in `types`."""
    if isinstance(packed, list):
        return tuple(unpack(item, arrays, types) for item in packed)
    if not isinstance(packed, dict):
        return packed
    if "array" in packed:
        return arrays[packed["array"]]
    parts = {name: unpack(part, arrays, types) for name, part in dict(packed["fields"]).items()}
    return types[packed["type"]](**parts)
