"""The innermost loops of a frame, in forms that work on several numbers at once on any target.

From plain loops LLVM does not find the instruction that multiplies 16-bit numbers and adds them in
pairs, nor keep a short row of sums in registers. And the C library's `log` and `exp` take one
number at a time.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from motionwire.arrays import Floats
from motionwire.compiled import hot_step, inlined_step

INT_LANES, FLOAT_LANES = 16, 8
ROWS = 4
PAIRED_PRODUCTS = "motionwire_paired_products"
"""A function in LLVM's code, which an export may replace with its target's own instruction."""

_INT, _FLOATS = ir.IntType(32), ir.VectorType(ir.FloatType(), FLOAT_LANES)
_SHORTS, _PAIRS = ir.VectorType(ir.IntType(16), INT_LANES), ir.VectorType(_INT, INT_LANES // 2)
_ROOT_OF_HALF, _LOG_2 = int(np.float32(0.5**0.5).view(np.int32)), np.float32(np.log(2))

F32, I32 = np.float32, np.int32


@hot_step
def take_logs(values: Floats) -> None:
    """Of positive, finite float32 `values`, in place."""
    for at in range(len(values)):
        # A value is 2^exponent (1 + s) / (1 − s) for a small s, and that ratio's log is 2 atanh s.
        bits = F32(values[at]).view(I32)
        exponent = I32(bits - _ROOT_OF_HALF) >> 23
        ratio = I32(bits - (exponent << 23)).view(F32)
        s = (ratio - F32(1)) / (ratio + F32(1))
        series = F32(2) + s * s * (F32(2 / 3) + s * s * (F32(2 / 5) + s * s * F32(2 / 7)))
        values[at] = F32(I32(exponent)) * _LOG_2 + s * series


@inlined_step
def exp(value: np.float32) -> np.float32:
    """To a few parts in a million. `value` must lie between −87 and 87."""
    whole = np.rint(value / _LOG_2)
    x = value - whole * _LOG_2
    series = F32(1 / 6) + x * (F32(1 / 24) + x * (F32(1 / 120) + x * F32(1 / 720)))
    series = F32(1) + x * (F32(1) + x * (F32(1 / 2) + x * series))
    return F32(series * I32((I32(whole) + 127) << 23).view(F32))


@intrinsic  # type: ignore[untyped-decorator]
def dots(_: Any, rows: Any, vector: Any) -> Any:
    """Of `ROWS` int8 arrays with an int16 one. Their length is a multiple of `INT_LANES`."""
    result = types.containers.UniTuple(types.int32, ROWS)

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        arrays = [
            context.make_array(rows.dtype)(context, builder, row)
            for row in cgutils.unpack_tuple(builder, given[0])
        ]
        shared = context.make_array(vector)(context, builder, given[1])
        nothing = ir.Constant(_PAIRS, None)
        sums = [cgutils.alloca_once_value(builder, nothing) for _ in arrays]
        multiply = _paired_products(builder.module)
        with _every(builder, INT_LANES, arrays[0].nitems) as (at, _):
            values = _shorts(builder, shared.data, at)
            for array, total in zip(arrays, sums, strict=True):
                pairs = builder.call(multiply, [_shorts(builder, array.data, at), values])
                builder.store(builder.add(builder.load(total), pairs), total)
        add_up = ir.FunctionType(_INT, [_PAIRS])
        name = f"llvm.vector.reduce.add.v{INT_LANES // 2}i32"
        reduce = cgutils.get_or_insert_function(builder.module, add_up, name)
        totals = [builder.call(reduce, [builder.load(total)]) for total in sums]
        return context.make_tuple(builder, result, totals)

    return result(rows, vector), build


@intrinsic  # type: ignore[untyped-decorator]
def add_products(_: Any, one: Any, other: Any, out: Any) -> Any:
    """`out += (one * other[: len(one)]).sum(axis=0)`, in float32.

    Each row is contiguous, and its length a multiple of `FLOAT_LANES`.
    """

    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        *factors, sums = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, given, strict=True)
        )
        total = cgutils.alloca_once(builder, _FLOATS)
        with _every(builder, FLOAT_LANES, sums.nitems) as (at, _):
            builder.store(ir.Constant(_FLOATS, None), total)
            with cgutils.for_range(builder, builder.extract_value(factors[0].shape, 0)) as rows:
                lanes = []
                for array in factors:
                    offset = builder.mul(rows.index, builder.extract_value(array.strides, 0))
                    row = cgutils.pointer_add(builder, array.data, offset)
                    lanes.append(builder.load(_place(builder, row, at, FLOAT_LANES), align=4))
                product = builder.fmul(*lanes, flags=("contract",))
                builder.store(
                    builder.fadd(builder.load(total), product, flags=("contract",)), total
                )
            place = _place(builder, sums.data, at, FLOAT_LANES)
            added = builder.fadd(builder.load(place, align=4), builder.load(total))
            builder.store(added, place, align=4)

    return types.none(one, other, out), build


def _every(builder: Any, lanes: int, length: Any) -> Any:
    return cgutils.for_range_slice(builder, length.type(0), length, length.type(lanes))


def _place(builder: Any, data: Any, at: Any, lanes: int) -> Any:
    vector = ir.VectorType(data.type.pointee, lanes)
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def _shorts(builder: Any, data: Any, at: Any) -> Any:
    return builder.sext(builder.load(_place(builder, data, at, INT_LANES), align=1), _SHORTS)


def _paired_products(module: Any) -> Any:
    """It multiplies two vectors of 16-bit numbers, and adds the products in pairs."""
    kind = ir.FunctionType(_PAIRS, [_SHORTS, _SHORTS])
    function = cgutils.get_or_insert_function(module, kind, PAIRED_PRODUCTS)
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("alwaysinline")
        builder, wide = ir.IRBuilder(function.append_basic_block()), ir.VectorType(_INT, INT_LANES)
        products = builder.mul(*(builder.sext(shorts, wide) for shorts in function.args))
        even, odd = (
            builder.shuffle_vector(products, products, ir.Constant(_PAIRS, list(lanes)))
            for lanes in (range(0, INT_LANES, 2), range(1, INT_LANES, 2))
        )
        builder.ret(builder.add(even, odd))
    return function
