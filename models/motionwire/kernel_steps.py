"""Compile the steps of a kernel only as parts of it.

numba optimises every function and makes machine code of it, with all that it calls, and then does
so again inside each caller. Nothing runs a step's own machine code, so here a step stops at LLVM's
unoptimised form, and the kernel is optimised once.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = self._library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)

    def _library(self, generator: Any, name: str) -> Any:
        library = _KernelLibrary(generator, name)
        library.enable_object_caching()
        return library


class StepCompiler(KernelCompiler):
    def _library(self, generator: Any, name: str) -> Any:
        return _StepLibrary(generator, name)


class HotStepCompiler(StepCompiler):
    def _library(self, generator: Any, name: str) -> Any:
        self.state.flags.noalias = True
        return _HotStepLibrary(generator, name)


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """All that is linked into a kernel becomes private to it.

    A step is handed every field of every array in its arguments, and LLVM then passes only those
    that it uses. It also drops the steps' variables, for which loading would import half of numba.
    """

    def finalize(self) -> None:
        self._own = {value.name for value in self._defined()}
        super().finalize()

    def _optimize_final_module(self) -> None:
        for value in self._defined():
            if value.name not in self._own:
                value.linkage = llvm.Linkage.internal
        super()._optimize_final_module()

    def _defined(self) -> list[Any]:
        values = (*self._final_module.functions, *self._final_module.global_variables)
        return [value for value in values if not value.is_declaration]


class _StepLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        """Keep the code for callers. Only the variables, which numba then sets, are loaded."""
        self._finalized = True
        whole = self._get_module_for_linking()
        variables = [str(v) for v in whole.global_variables if v.linkage == llvm.Linkage.common]
        self._final_module = llvm.parse_assembly("\n".join(variables))
        super()._finalize_final_module()


class _HotStepLibrary(_StepLibrary):
    def add_ir_module(self, module: Any) -> None:
        module.functions[0].attributes.add("noinline")  # the step itself comes first
        super().add_ir_module(module)
