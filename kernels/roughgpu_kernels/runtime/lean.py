"""Kernels that make no arrays, and so need not count the references to those that they pass on."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from roughgpu_kernels.runtime.jit import kernel

P = ParamSpec("P")
R = TypeVar("R")


def lean_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A ``kernel`` without Numba's runtime, whose atomic counts can cost more than a short call."""
    compiled: Any = kernel(function)
    getattr(compiled, "targetoptions", {})["_nrt"] = False  # NUMBA_DISABLE_JIT leaves it plain
    return compiled
