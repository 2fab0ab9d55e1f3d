"""Call a live kernel on one session's engine, without handing the engine over each time.

An engine is about a hundred arrays in nested tuples. Numba would look at each of them in every
call, which costs as much as two frames. So their addresses and shapes are written once to a block
of memory, from which the kernel reads those that it uses.
"""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba._dispatcher import compute_fingerprint
from numba.core import registry, types
from numba.extending import intrinsic

from motionwire.arrays import Floats
from motionwire.compiled import lean_kernel, specialised
from motionwire.kernel_cache import source_digest

NO_TIMES, NO_TRACE = np.empty(0), np.empty((0, 0), np.float32)

Run = Callable[[Any, Floats, Floats, Floats, bool], int]
"""A live kernel, such as `engine.run`. It is a step, which only `bind` and exports compile."""


class Bound(partial[int]):
    """A `Run` without its first argument. It checks no types."""

    run: Run
    engine: Any
    """Kept alive here, for `block` holds only its addresses."""
    block: Any

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy must point at the copy of the engine."""
        return bind, (self.run, self.engine)


class _Compiled(NamedTuple):
    block_bytes: int
    store: Callable[..., None]
    forward: Callable[..., int]


_COMPILED: dict[tuple[Run, bytes], _Compiled] = {}
"""By the engine's fingerprint, since working out its type would be most of loading a model."""


def bind(run: Run, engine: Any) -> Bound:
    key = run, compute_fingerprint(engine)
    if (compiled := _COMPILED.get(key)) is None:
        compiled = _COMPILED[key] = _compile(run, engine)
    block = np.empty(compiled.block_bytes, np.uint8)
    place = block.ctypes.data
    compiled.store(place, engine)
    bound = Bound(compiled.forward, place, None)
    bound.run, bound.engine, bound.block = run, engine, block
    return bound


def _compile(run: Run, engine: Any) -> _Compiled:
    kind, context = numba.typeof(engine), registry.cpu_target.target_context
    others = NO_TRACE, NO_TIMES, NO_TRACE, False
    return _Compiled(
        block_bytes=context.get_abi_sizeof(context.get_value_type(kind)),
        store=specialised(_kernel_for(run, _store), 0, engine),
        forward=specialised(_kernel_for(run, _forward), 0, kind, *others),
    )


@cache
def _kernel_for(run: Any, function: Any) -> Any:
    """With `run` as its `_live`, and so cached under the digest of `run`'s source too."""
    own = FunctionType(function.__code__, function.__globals__ | {"_live": run})
    own.__qualname__ += "_" + source_digest(Path(run.py_func.__code__.co_filename))
    own.__module__, own.__name__ = run.__module__, run.__name__  # for the log of its compiling
    return lean_kernel(own)


_live: Run


def _store(place: int, engine: Any) -> None:
    _write(place, engine)


def _forward(
    place: int, kind: Any, frames: Floats, times: Floats, trace: Floats, stop: bool
) -> int:
    return _live(_read(place, kind), frames, times, trace, stop)  # noqa: F821


@intrinsic  # type: ignore[untyped-decorator]
def _write(_: Any, place: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[1], builder.inttoptr(given[0], given[1].type.as_pointer()))

    return types.none(place, value), build


@intrinsic  # type: ignore[untyped-decorator]
def _read(_: Any, place: Any, kind: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        value = context.get_value_type(kind.instance_type)
        return builder.load(builder.inttoptr(given[0], value.as_pointer()))

    return kind.instance_type(place, kind), build
