"""Lay a kernel's argument out in two flat blocks, and put it together again in compiled code.

The *tables* never change, and all of a model's sessions share them. A *session* is all that one
stream writes to. A *layout* of 64-bit words says where everything is:

    the session's bytes; then the place, the source in the tables and the length of its first values
    for each leaf of the nested tuples, in their order:
        an array:   its place (in the tables if that is negative: −1 − place), then its shape
        a number:   itself

So the compiled code depends only on the argument's type, and runs every model of its kind.
"""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import BaseTuple
from numba.extending import intrinsic

from motionwire.arrays import Array

SESSION_BYTES, FIRST_PLACE, FIRST_SOURCE, FIRST_BYTES, LEAVES = range(5)
ALIGNMENT = 8


class Placed(NamedTuple):
    layout: int
    """Its place in the tables."""
    session_bytes: int
    places: dict[str, int]
    """In the session, of the arrays that were asked for."""


class Tables:
    def __init__(self) -> None:
        self.content = bytearray()
        self._places: dict[bytes, int] = {}

    def place(self, argument: Any, twin: Any, named: Mapping[str, Array]) -> Placed:
        """Add an argument. What it shares with its `twin`, which was made in the same way, is
        constant. The session begins with the `named` arrays, in their order."""
        pairs = list(zip(_leaves(argument), _leaves(twin), strict=True))
        own = [
            leaf
            for leaf, other in pairs
            if isinstance(leaf, np.ndarray) and _address(leaf) != _address(other)
        ]
        session, places = _session(own, list(named.values()))
        first = session.lstrip(b"\0")
        values = first.rstrip(b"\0")
        words = [len(session), len(session) - len(first), self._add(values), len(values)]
        for leaf, _ in pairs:
            if isinstance(leaf, np.ndarray):
                place = places[id(leaf)] if id(leaf) in places else -1 - self._add(leaf.tobytes())
                words += [place, *leaf.shape]
            else:
                number = np.float64(leaf).view(np.int64) if _is_real(leaf) else leaf
                words.append(int(number))
        layout = self._add(np.array(words, np.int64).tobytes())
        return Placed(layout, len(session), {name: places[id(a)] for name, a in named.items()})

    def _add(self, content: bytes) -> int:
        if content not in self._places:
            self._places[content] = len(self.content)
            self.content += _padded(content)
        return self._places[content]


def type_of(value: Any) -> Any:
    """As numba's, but every array is contiguous, as it will be once it is placed."""
    if isinstance(value, tuple):
        return BaseTuple.from_types([type_of(each) for each in value], type(value))
    if isinstance(value, np.ndarray):
        return types.Array(numba.from_dtype(value.dtype), value.ndim, "C")
    return numba.typeof(value)


@intrinsic  # type: ignore[untyped-decorator]
def assembled(_: Any, kind: Any, layout: Any, tables: Any, session: Any) -> Any:
    """The argument of this `kind` that a layout describes."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        _, words, constant, mutable = given
        numbers, word_type = count(LEAVES), ir.IntType(64)

        def word() -> Any:
            return builder.load(builder.gep(words, [word_type(next(numbers))]))

        def array(kind: Any) -> Any:
            place = word()
            in_tables = builder.icmp_signed("<", place, word_type(0))
            data = builder.select(
                in_tables,
                builder.gep(constant, [builder.not_(place)]),
                builder.gep(mutable, [place]),
            )
            # Known to be small and positive, a length needs no 64-bit arithmetic.
            shape = [builder.and_(word(), word_type(2**31 - 1)) for _ in range(kind.ndim)]
            return _array(context, builder, kind, data, shape)

        def value(kind: Any) -> Any:
            if isinstance(kind, BaseTuple):
                return context.make_tuple(builder, kind, [value(each) for each in kind])
            if isinstance(kind, types.Array):
                return array(kind)
            if kind == types.none:
                return context.get_dummy_value()
            if isinstance(kind, types.Float):
                real = builder.bitcast(word(), ir.DoubleType())
                return context.cast(builder, real, types.float64, kind)
            return context.cast(builder, word(), types.int64, kind)

        return value(kind.instance_type)

    return kind.instance_type(kind, layout, tables, session), build


@intrinsic  # type: ignore[untyped-decorator]
def array_at(_: Any, data: Any, shape: Any) -> Any:
    """numba's `carray`, which a kernel that counts no references may not call."""
    kind = types.Array(data.dtype, len(shape), "C")

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return _array(context, builder, kind, given[0], cgutils.unpack_tuple(builder, given[1]))

    return kind(data, shape), build


@intrinsic  # type: ignore[untyped-decorator]
def reset(_: Any, layout: Any, tables: Any, session: Any) -> Any:
    """Give a session its first values."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        words, constant, mutable = given
        size, place, source, length = (
            builder.load(builder.gep(words, [ir.IntType(64)(number)])) for number in range(LEAVES)
        )
        cgutils.memset(builder, mutable, size, 0)
        to, start = builder.gep(mutable, [place]), builder.gep(constant, [source])
        cgutils.raw_memcpy(builder, to, start, length, 1)

    return types.none(layout, tables, session), build


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def replaced(_: Any, whole: Any, field: Any, part: Any) -> Any:
    """A named tuple's `_replace`, which numba lacks."""
    number = whole.fields.index(field.literal_value)

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.insert_value(
            given[0], context.cast(builder, given[2], part, whole[number]), number
        )

    return whole(whole, field, part), build


def _array(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    item = ir.IntType(64)(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    strides = [item]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    made = context.make_array(kind)(context, builder)
    data = builder.bitcast(data, made.data.type)
    context.populate_array(
        made, data=data, shape=shape, strides=strides, itemsize=item, meminfo=None
    )
    return made._getvalue()


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for each in value:
            yield from _leaves(each)
    elif value is not None:
        yield value


def _session(arrays: list[Array], first: list[Array]) -> tuple[bytes, dict[int, int]]:
    """A new session's bytes, and each array's place by its id. Arrays that overlap still do."""
    blocks: list[list[Array]] = []
    end = 0
    for array in sorted(arrays, key=_address):
        assert array.flags.c_contiguous
        if _address(array) >= end:
            blocks.append([])
        blocks[-1].append(array)
        end = max(end, _address(array) + array.nbytes)
    ranks = {id(array): rank for rank, array in enumerate([*first, *arrays][::-1])}
    asked = {id(array) for array in first}

    def order(block: list[Array]) -> tuple[bool, int]:
        """Zeros come last, so that few first values need to be stored."""
        early = any(id(array) in asked or any(array.tobytes()) for array in block)
        return not early, -max(ranks[id(array)] for array in block)

    content, places = bytearray(), {}
    for block in sorted(blocks, key=order):
        start = len(content)
        for array in block:
            place = places[id(array)] = start + _address(array) - _address(block[0])
            content[place : place + array.nbytes] = array.tobytes()
        content += bytes(-len(content) % ALIGNMENT)
    return bytes(content), places


def _address(array: Array) -> int:
    return int(array.ctypes.data)


def _is_real(number: object) -> bool:
    return isinstance(number, float | np.floating)


def _padded(content: bytes) -> bytes:
    return content + bytes(-len(content) % ALIGNMENT)
