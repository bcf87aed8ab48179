"""Compiles the kernels, and caches them so that damage or a full disk only costs a compilation."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from roughgpu_kernels.runtime import numba_loaded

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


class KernelCache(FunctionCache):  # type: ignore[misc]
    """The cache of one kernel. It raises ``RuntimeError`` if no folder can be written."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        origin = numba.__version__, self._impl.locator.get_source_stamp()
        self._cache_file: Any = _CheckedFiles(self._cache_file, origin)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _CheckedFiles:
    """Numba's index and data files, with a checksum and the origin in each data file.

    LLVM would run damaged machine code or abort on it. And Numba writes the index first, so after
    a failed write the index may name the code of another signature or of an earlier source.
    """

    def __init__(self, files: Any, origin: object) -> None:
        self._files, self._origin = files, origin

    def load(self, key: object) -> Any:
        """The stored code for a signature and processor, or ``None`` if it must be compiled."""
        with suppress(Exception):  # a damaged pickle can raise nearly anything
            checksum, payload = self._files.load(key)
            if zlib.crc32(payload) == checksum:
                origin, stored_key, code = pickle.loads(payload)
                if (origin, stored_key) == (self._origin, key):
                    return code
        return None

    def save(self, key: object, code: Any) -> None:
        payload = dumps((self._origin, key, code))
        entry = zlib.crc32(payload), payload
        try:
            self._files.save(key, entry)
        except Exception:  # saving reads the index, which may be damaged
            self.flush()
            self._files.save(key, entry)

    def flush(self) -> None:
        self._files.flush()
