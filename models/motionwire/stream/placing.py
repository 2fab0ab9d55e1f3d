"""Give the arrays that a live kernel writes fixed places, so that a resumed session is exact.

A vectorised loop first checks how far apart its arrays lie. If they are close it runs a scalar
twin, whose sums round differently. With arrays wherever the allocator puts them, about one session
in a hundred could differ from the others in its last digits.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from motionwire.arrays import Array

Tree = TypeVar("Tree")

MARGIN = 1024  # bytes at each end of the block: more than any loop asks for
GAP = 128  # bytes between two arrays, for which AVX2's loops stay vectorised


def in_one_block(tree: Tree, *, shared: Sequence[object]) -> Tree:
    """A copy of nested named tuples, whose `shared` branches are only read and stay in place."""
    kept = set(map(id, shared))
    own: dict[int, Array] = {}
    _gather(tree, kept, own)
    sizes = [-(-array.nbytes // GAP) * GAP + GAP for array in own.values()]
    block, at = np.zeros(sum(sizes) + 2 * MARGIN, np.uint8), MARGIN
    moved: dict[int, Array] = {}
    for (key, array), size in zip(own.items(), sizes, strict=True):
        moved[key] = np.ndarray(array.shape, array.dtype, block, at)
        moved[key][...] = array
        at += size
    copy: Tree = _rebuilt(tree, kept, moved)
    return copy


def _gather(branch: Any, kept: set[int], own: dict[int, Array]) -> None:
    """By identity, since two branches may hold the same array."""
    if isinstance(branch, np.ndarray):
        own[id(branch)] = branch
    elif isinstance(branch, tuple) and id(branch) not in kept:
        for twig in branch:
            _gather(twig, kept, own)


def _rebuilt(branch: Any, kept: set[int], moved: dict[int, Array]) -> Any:
    if isinstance(branch, tuple) and id(branch) not in kept:
        return type(branch)(*[_rebuilt(twig, kept, moved) for twig in branch])
    return moved.get(id(branch), branch)
