"""Functions that only kernels call, compiled as cheaply as Numba allows.

A jitted function is wrapped for Python, optimised and turned into machine code, and then each
caller optimises and translates its copy once more. A subroutine stops at LLVM's unoptimised code.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, ParamSpec, TypeVar

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from roughgpu_kernels.runtime.compiler import KernelCompiler

P = ParamSpec("P")
R = TypeVar("R")


def subroutine(function: Callable[P, R]) -> Callable[P, R]:
    """Let kernels call a function, with positional arguments. A constant counts as its type."""

    @cache
    def compiled(arguments: tuple[Any, ...]) -> Any:
        flags, context = Flags(), cpu_target.target_context
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.nrt = True
        flags.error_model = "numpy"
        library = _Unoptimised(context.codegen(), function.__qualname__)
        contexts = cpu_target.typing_context, context
        return KernelCompiler(*contexts, library, arguments, None, flags, {}).compile_extra(
            function
        )

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            return compiled(tuple(map(_plain, arguments))).signature

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callee = compiled(signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, arguments)

    return function


def _plain(kind: Any) -> Any:
    """Numba would compile anew for a variable that it has so far seen only as a constant."""
    if isinstance(kind, types.Tuple):
        return types.Tuple([*map(_plain, kind)])
    return types.unliteral(kind)


class _Unoptimised(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
