"""From the kernels' Python to one module of LLVM code that is for no machine in particular.

numba optimises each function for this CPU as it goes, which fixes the size of a pointer. So its
code is taken before that. This leaves numba unable to run anything: it needs a process of its own.
"""

import re
from typing import Any

from llvmlite import binding as llvm
from numba.core import caching, cgutils, codegen, registry, types

from motionwire.export import driver
from motionwire.export.memory import type_of
from motionwire.stream.evidence.lanes import PAIRED_PRODUCTS

ENTRY = "motionwire_entry"
"""`i32 (layout, tables, session, i32 command, frames, i32 count, times, i32 count)`: see `driver`.
It returns −1 if a kernel raised."""

# A load that states no alignment takes this layout's, and a small pointer's suits any machine.
_NEUTRAL = 'target datalayout = "e-p:32:32-i64:64"\n'
_TARGET = re.compile(r"^target .*\n", re.MULTILINE)
_CALLER = """
declare i32 @"{function}"(ptr, ptr, ptr, ptr, ptr, i64, ptr, i64, ptr, i64)

define i32 @{entry}(ptr %layout, ptr %tables, ptr %session, i32 %command,
                    ptr %frames, i32 %rows, ptr %times, i32 %stamps) {{
  %result = alloca i64
  %exception = alloca ptr
  %command.64 = zext i32 %command to i64
  %rows.64 = zext i32 %rows to i64
  %stamps.64 = zext i32 %stamps to i64
  %status = call i32 @"{function}"(ptr %result, ptr %exception, ptr %layout, ptr %tables,
      ptr %session, i64 %command.64, ptr %frames, i64 %rows.64, ptr %times, i64 %stamps.64)
  %wide = load i64, ptr %result
  %value = trunc i64 %wide to i32
  %returned = icmp eq i32 %status, 0
  %answer = select i1 %returned, i32 %value, i32 -1
  ret i32 %answer
}}
"""


def lowered(machine: driver.Machine) -> bytes:
    """The bitcode of `ENTRY`, for machines of this one's type."""
    whole = llvm.parse_assembly(_NEUTRAL)
    _divert_numba(whole)
    entry: Any = driver.entry_for(type_of(machine))
    pointer, count = types.misc.CPointer, types.int64
    signature = (
        *(pointer(types.int64), pointer(types.uint8), pointer(types.uint8), count),
        *(pointer(types.float32), count, pointer(types.float64), count),
    )
    entry.compile(signature)
    function = entry.overloads[signature].fndesc.llvm_func_name
    whole.link_in(llvm.parse_assembly(_NEUTRAL + _CALLER.format(function=function, entry=ENTRY)))
    keep_only(whole, ENTRY, PAIRED_PRODUCTS)
    return bytes(whole.as_bitcode())


def keep_only(module: Any, *names: str) -> None:
    """Make all else private to the module, and drop what those functions do not use."""
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in names:
            value.linkage = llvm.Linkage.internal
    machine = llvm.Target.from_default_triple().create_target_machine()
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))


def _divert_numba(whole: Any) -> None:
    """From now on, whatever numba compiles goes into `whole` as it is, and nowhere else."""
    context = registry.cpu_target.target_context
    context.refresh()

    def add_ir_module(_: Any, module: Any) -> None:
        text = _TARGET.sub("", cgutils.normalize_ir_text(str(module)), 2)
        whole.link_in(llvm.parse_assembly(_NEUTRAL + text))

    def finalize(library: Any) -> None:
        library._finalized = True

    def nothing(*_: object, **__: object) -> None:
        pass

    codegen.CPUCodeLibrary.add_ir_module, codegen.CPUCodeLibrary.finalize = add_ir_module, finalize
    context.create_cpython_wrapper = context.codegen().set_env = nothing
    caching.Cache._load_overload = caching.Cache._save_overload = nothing
