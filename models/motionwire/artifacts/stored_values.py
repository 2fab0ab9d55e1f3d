"""Hold an artifact's values to the shapes, types and ranges that a model needs.

A right hash shows only that the files are as they were written. Compiled kernels check no bounds,
so a misshapen array would give wrong results, or crash the process.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.errors import ArtifactError

Kind = TypeVar("Kind")

ANY, SOME = range(2**62), range(1, 2**62)
Axis = int | range
"""The length that an axis must have, or those that it may have."""


@dataclass(frozen=True)
class StoredValues:
    """The values below one place in a model. Each method returns one, or raises `ArtifactError`."""

    by_name: Mapping[str, Any]
    """All of the model's, under dotted names."""
    place: str = ""

    def below(self, name: str) -> "StoredValues":
        return StoredValues(self.by_name, self._full(name))

    def refuse(self, name: str, cause: str) -> NoReturn:
        raise ArtifactError(f"{self._full(name)} {cause}")

    def value(self, name: str = "") -> Any:
        if self._full(name) not in self.by_name:
            self.refuse(name, "is missing")
        return self.by_name[self._full(name)]

    def instance(self, name: str, kind: type[Kind]) -> Kind:
        if not isinstance(found := self.value(name), kind):
            self.refuse(name, f"is of type {type(found).__name__}, and must be {kind.__name__}")
        return found

    def part(self, name: str, kind: type) -> "StoredValues":
        self.instance(name, kind)
        return self.below(name)

    def each(self, name: str, length: Axis) -> list["StoredValues"]:
        """The items of a tuple."""
        count = len(self.instance(name, tuple))
        if not _fits(count, length):
            self.refuse(name, f"has {count} items, and must have {_spelled(length)}")
        return [self.below(name).below(str(place)) for place in range(count)]

    def texts(self, name: str, length: Axis) -> list[str]:
        return [item.instance("", str) for item in self.each(name, length)]

    def array(self, name: str, dtype: type[np.generic], *shape: Axis) -> Array:
        found: Array = self.instance(name, np.ndarray)
        if found.ndim != len(shape) or not all(map(_fits, found.shape, shape)):
            has, wanted = (", ".join(map(_spelled, each)) for each in (found.shape, shape))
            self.refuse(name, f"has shape ({has}), and must have ({wanted})")
        if not np.issubdtype(found.dtype, dtype) or found.dtype == np.float16:
            self.refuse(name, f"holds {found.dtype}, and must hold {dtype.__name__}")
        return found

    def floats(
        self, name: str, dtype: type[np.floating[Any]], *shape: Axis, least: float = -math.inf
    ) -> Floats:
        """Finite ones."""
        found = self.array(name, dtype, *shape)
        if not np.isfinite(found).all():
            self.refuse(name, "holds values that are not finite")
        self._check_range(name, found, least, math.inf)
        return found

    def indices(self, name: str, *shape: Axis, below: int, least: int = 0) -> Ints:
        found = self.array(name, np.int64, *shape)
        self._check_range(name, found, least, below - 1)
        return found

    def number(self, name: str, least: float = -math.inf, most: float = math.inf) -> float:
        return float(self._scalar(name, int | float, least, most))

    def count(self, name: str, least: int, most: int) -> int:
        return int(self._scalar(name, int, least, most))

    def _scalar(self, name: str, kind: Any, least: float, most: float) -> Any:
        """A stream model stores a number as an array with no axes, and a clip model as it is."""
        found = self.value(name)
        if isinstance(found, np.ndarray):
            found = self.array(name, np.int64 if kind is int else np.float64).item()
        if not isinstance(found, kind):
            self.refuse(name, f"must be a {'whole ' if kind is int else ''}number")
        self._check_range(name, np.array(found), least, most)
        return found

    def _check_range(self, name: str, values: Array, least: float, most: float) -> None:
        if len(outside := values[~((values >= least) & (values <= most))]):
            self.refuse(name, f"holds {outside[0]}, and must be from {least} to {most}")

    def _full(self, name: str) -> str:
        return f"{self.place}.{name}".strip(".")


def _fits(length: int, axis: Axis) -> bool:
    return length in axis if isinstance(axis, range) else length == axis


def _spelled(axis: Axis) -> str:
    if not isinstance(axis, range):
        return str(axis)
    return f"{axis.start} or more" if axis.stop == ANY.stop else f"{axis.start} to {axis[-1]}"
