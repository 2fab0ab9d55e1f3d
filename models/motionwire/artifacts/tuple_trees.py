"""Store nested named tuples of arrays and numbers as an artifact's flat arrays."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar, get_type_hints

import numpy as np

from motionwire.arrays import Array

Tree = TypeVar("Tree")

# Evaluating them each time would be most of loading a model.
_annotations: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def flatten(tree: Any, prefix: str = "") -> dict[str, Array]:
    """The leaves, under dotted names."""
    if tree is None:
        return {}
    if not hasattr(tree, "_fields"):
        return {prefix: np.asarray(tree)}
    return {
        name: leaf
        for field, branch in tree._asdict().items()
        for name, leaf in flatten(branch, f"{prefix}.{field}".lstrip(".")).items()
    }


def rebuild(kind: type[Tree], arrays: Mapping[str, Array], prefix: str = "") -> Tree:
    """The inverse of `flatten`, guided by the annotations of `kind`."""
    built: Any
    if hasattr(kind, "_fields"):
        fields = _annotations(kind).items()
        built = kind(*(rebuild(t, arrays, f"{prefix}.{name}".lstrip(".")) for name, t in fields))
    elif kind in (int, float, bool):
        built = kind(arrays[prefix].item())  # type: ignore[call-arg]
    else:
        built = np.ascontiguousarray(arrays[prefix])
    result: Tree = built
    return result
