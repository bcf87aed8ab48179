"""Compiles the kernels."""

from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

import numba

from roughgpu_kernels.runtime import numba_loaded
from roughgpu_kernels.runtime.cache import KernelCache

P = ParamSpec("P")
R = TypeVar("R")

numba_loaded.set()


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile at first use, and keep the machine code.

    Numba caches beside the source or, from a read-only install, in the user's cache folder. If
    it can write to neither, it raises, and each process compiles for itself.
    """
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):
        compiled._cache = KernelCache(function)  # as enable_caching() does with Numba's class
    return compiled


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A helper that is compiled into the kernels that call it."""
    return numba.njit(function, inline="always")
