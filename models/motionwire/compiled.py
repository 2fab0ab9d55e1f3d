"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from motionwire import kernel_cache
from motionwire.kernel_progress import Reporter
from motionwire.kernel_steps import HotStepCompiler, KernelCompiler, StepCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that loops vectorise. NaN and infinity keep their meaning: they mark
# missing values and impossible paths. But `isfinite` is x − x, which reordering folds away, so
# a kernel asks `abs(x) < np.inf`.
FAST_MATH = {"contract", "reassoc", "arcp", "nsz"}

event.register("numba:compile", Reporter())


def kernel(function: Function) -> Function:
    """Compile with numba on first use, cached on disk, without the GIL."""
    return _cached(_compile(function, _nrt=True))


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its arrays.

    For the steps of a frame, which pass dozens of small arrays around, counting costs more than
    the arithmetic.
    """
    return _cached(_compile(function, _nrt=False, pipeline_class=KernelCompiler))


def kernel_step(function: Function) -> Function:
    """A part of a lean kernel, which Python cannot call: it has no machine code of its own."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, pipeline_class=StepCompiler)


def hot_step(function: Function) -> Function:
    """A `kernel_step` that takes much of a frame's time.

    No array that it writes may overlap another argument, so its loops need no checks. It stays a
    call, so they have the registers to themselves.
    """
    return _compile(function, _nrt=False, no_cpython_wrapper=True, pipeline_class=HotStepCompiler)


def inlined_step(function: Function) -> Function:
    """A `kernel_step` that is copied into its caller. A call passes every array of a tuple by
    value, which for a whole model costs more than a frame's arithmetic."""
    return _compile(
        function, _nrt=False, no_cpython_wrapper=True, pipeline_class=StepCompiler, forceinline=True
    )


def specialised(function: Function, *example: object) -> Function:
    """The machine code of a kernel for arguments typed as `example`. It checks no types."""
    signature = tuple(numba.typeof(argument) for argument in example)
    return cast(Function, cast(Any, function).compile(signature))


def _cached(compiled: Function) -> Function:
    kernel_cache.attach(compiled)
    return compiled


def _compile(function: Function, **options: object) -> Function:
    common = {
        "nogil": True,
        "fastmath": FAST_MATH,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        "forceinline": False,  # or it is inherited from the caller
    }
    return cast(Function, numba.njit(**common | options)(function))
