"""Keeps the machine code of Numba's CUDA kernels, as ``runtime/jit.py`` does for the host's."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba import cuda
from numba.cuda.dispatcher import CUDACache

from roughgpu_kernels.runtime.checked_files import CheckedFiles


def cached(function: Callable[..., None]) -> Any:
    """A kernel that is compiled at first use, once for each architecture and release of CUDA."""
    kernel = cuda.jit(function)
    with suppress(RuntimeError):  # no folder can be written
        kernel._cache = _DeviceCache(function)  # as enable_caching() does with Numba's class
    return kernel


class _DeviceCache(CUDACache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., None]) -> None:
        super().__init__(function)
        origin = numba.__version__, self._impl.locator.get_source_stamp()
        self._cache_file: Any = CheckedFiles(self._cache_file, origin)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, or code that this release cannot pickle
            super().save_overload(signature, compiled)
