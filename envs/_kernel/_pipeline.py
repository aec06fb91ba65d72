"""Numba's compiler, with the work that our kernels do not need left out.

Numba optimises every function, generates its machine code and wraps it for Python, and then does
so again for each function that calls it. Here a kernel that another kernel calls is only
translated to LLVM's language. The rest is done once, for the kernel that Python calls.
"""

import gc
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from numba.core import codegen, compiler, registry, types

from ._lanes import BlockType, LanesType


class _Library(codegen.JITCodeLibrary):
    """A function that Python calls, with all that it calls in turn."""

    is_for_batches = False

    def _optimize_functions(self, ll_module: Any) -> None:
        """A first pass over each function alone, which speeds up only the batch's step."""
        ll_module.data_layout = self._codegen._data_layout
        if self.is_for_batches:
            super()._optimize_functions(ll_module)

    def add_linking_library(self, library: Any) -> None:
        inner = library._linking_libraries if isinstance(library, _InnerLibrary) else []
        for each in (library, *inner):
            if each not in self._linking_libraries:
                super().add_linking_library(each)

    def _optimize_final_module(self) -> None:
        # LLVM then drops each function that it has inlined. Only Python's wrapper stays.
        for function in self.get_defined_functions():
            if not function.name.startswith("_ZN7cpython"):
                function.linkage = "internal"
        super()._optimize_final_module()


class _InnerLibrary(_Library):
    """A function that only kernels call. It has no machine code of its own."""

    codegen: Any = SimpleNamespace(set_env=lambda name, environment: None)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class Pipeline(compiler.Compiler):
    def define_pipelines(self) -> Any:
        state: Any = self.state
        kind = _InnerLibrary if state.flags.no_cpython_wrapper else _Library
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        # Batches are stepped by `_batch_loop`, and by the adapters' `_compiled_loop`.
        state.library.is_for_batches = state.func_id.modname.endswith("_loop") or any(
            isinstance(kind, LanesType | BlockType | types.CPointer) for kind in state.args
        )
        return super().define_pipelines()

    def compile_extra(self, func: Any) -> Any:
        """Compiling makes millions of objects, which Python's collector would keep going over."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            if was_collecting:
                gc.enable()


class _Inner(registry.CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile a version for each constant, and for each width of an integer."""
        plain = (types.int64 if kind == types.int32 else types.unliteral(kind) for kind in args)
        return super().get_call_template(tuple(plain), kws)


class Kernel(registry.CPUDispatcher):
    """A compiled function as Python calls it. Kernels that name it get its inner twin."""

    @cached_property
    def _inner(self) -> _Inner:
        options = {**self.targetoptions, "no_cpython_wrapper": True}
        return _Inner(self.py_func, {}, options, Pipeline)

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._inner)
