"""The one place that launches kernels. CuPy checks nothing about a launch, so this does."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import cupy as cp
import numpy as np

from roughgpu_kernels.cuda import source
from roughgpu_kernels.encoded import Array, HostArray

WARP = 32
MAX_GRID = (2**31 - 1, 65_535)
MAX_THREADS = 1024
MAX_SHARED_BYTES = 48 * 1024  # what every device gives a block without being asked for more


def launch(
    kernel: str,
    grid: tuple[int, int],
    threads: int,
    *arguments: Array | int | None,
    shared_bytes: int = 0,
) -> None:
    """Run a kernel on the current device, unless the grid is empty.

    Integers take the types in the kernel's signature, and ``None`` is a null pointer.
    """
    if 0 in grid:
        return
    if (
        any(size > most for size, most in zip(grid, MAX_GRID, strict=True))
        or threads not in range(WARP, MAX_THREADS + 1, WARP)
        or shared_bytes > MAX_SHARED_BYTES
    ):
        raise ValueError(f"{kernel}: cannot launch {grid} × {threads} with {shared_bytes} bytes")
    code_type = str(getattr(arguments[0], "dtype", ""))
    types = {**source.C_TYPES, source.TEMPLATE_TYPE: code_type}
    checked = tuple(
        _check(kernel, parameter, np.dtype(types[parameter.c_type]), argument)
        for parameter, argument in zip(source.signatures()[kernel], arguments, strict=True)
    )
    function = _function(source.instance(kernel, code_type), cp.cuda.Device().id)
    function(grid, (threads,), checked, shared_mem=shared_bytes)


def upload(numbers: Sequence[int] | HostArray, dtype: type[np.generic] = np.uint32) -> Array:
    return cp.asarray(np.array(numbers, dtype, order="C"))


def _check(kernel: str, parameter: source.Parameter, dtype: np.dtype[Any], argument: Any) -> Any:
    if not parameter.is_pointer:
        return dtype.type(int(argument))  # raises OverflowError rather than wrap
    if argument is None or (
        isinstance(argument, cp.ndarray) and argument.dtype == dtype and argument.flags.c_contiguous
    ):
        return argument
    raise TypeError(f"{kernel}: {parameter.name} must be a contiguous device array of {dtype}")


@cache
def _function(instance: str, device: int) -> Any:
    return _module().get_function(instance)


@cache
def _module() -> Any:
    return cp.RawModule(
        code=source.source(), options=source.OPTIONS, name_expressions=source.instances()
    )
