"""Quicker ways through LLVM for kernels that are built from many small ones.

Numba optimises each function and turns it into machine code, and does both again in each of its
callers, however deep. For the search that was half of the wait on a new machine.
"""

from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _PartLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # Callers link a copy, which is taken now. What stays behind yields no machine code.
        self._finalized = True
        self._get_module_for_linking()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _ShortLoopsLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _Pipeline(Compiler):  # type: ignore[misc]
    library_class: type[JITCodeLibrary]

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = self.library_class(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class Part(_Pipeline):
    """Leaves all optimisation to the callers."""

    library_class = _PartLibrary


class ShortLoops(_Pipeline):
    """Neither unrolls nor vectorises, which only slows loops of a few turns."""

    library_class = _ShortLoopsLibrary
