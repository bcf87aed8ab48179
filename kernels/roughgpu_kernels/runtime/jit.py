"""Compiles the kernels, and caches them so that damage or a full disk only costs a compilation."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

import numba
from numba.core.caching import FunctionCache

from roughgpu_kernels.runtime import numba_loaded
from roughgpu_kernels.runtime.checked_files import CheckedFiles
from roughgpu_kernels.runtime.compiler import KernelCompiler

P = ParamSpec("P")
R = TypeVar("R")

numba_loaded.set()


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile at first use, and keep the machine code.

    Numba caches beside the source or, from a read-only install, in the user's cache folder. If
    it can write to neither, it raises, and each process compiles for itself.
    """
    compiled = numba.njit(
        function,
        nogil=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        pipeline_class=KernelCompiler,
    )
    with suppress(RuntimeError):
        compiled._cache = KernelCache(function)  # as enable_caching() does with Numba's class
    return compiled


def lean_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A ``kernel`` that makes no arrays, and so need not count references to those that it gets.

    Those atomic counts can cost more than a short call.
    """
    compiled: Any = kernel(function)
    getattr(compiled, "targetoptions", {})["_nrt"] = False  # NUMBA_DISABLE_JIT leaves it plain
    return compiled


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A short helper for inner loops. A longer one compiles sooner as a ``subroutine``."""
    return numba.njit(function, inline="always")


class KernelCache(FunctionCache):  # type: ignore[misc]
    """The cache of one kernel. It raises ``RuntimeError`` if no folder can be written."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        origin = numba.__version__, self._impl.locator.get_source_stamp()
        self._cache_file: Any = CheckedFiles(self._cache_file, origin)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)
