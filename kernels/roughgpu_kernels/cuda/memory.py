"""Device memory: copying to it, how much is free, and giving it back. It is CuPy's default pool."""

from contextlib import AbstractContextManager
from typing import Any

import cupy as cp
import numpy as np

from roughgpu_kernels.cuda import transfer

STAGED_BYTES = 1 << 16
"""Up to here, an upload goes through CuPy's pinned memory, and the host need not wait for it."""
IDLE_BYTES = 1 << 20
"""The pool may keep this much, so that a run of tiny tables does not call on the driver."""


def to_device(array: Any) -> Any:
    """A host array copied to the current device. An array that is there stays as it is."""
    if not isinstance(array, np.ndarray):
        return array
    if array.nbytes <= STAGED_BYTES:
        return cp.asarray(np.ascontiguousarray(array))
    # cupy.asarray would pin a second copy of the array on the host, and never let go of that.
    copy = cp.empty(array.shape, array.dtype)
    if transfer.is_large(array):
        for _ in transfer.in_pieces(array, copy):
            pass
    else:
        copy.set(array)
    return copy


def free_bytes(wanted: int) -> int:
    """What can be allocated on the current device. The pool is emptied if ``wanted`` needs that.

    What the pool then still holds lies between arrays in use, and may suit none of our sizes.
    """
    if _unreserved_bytes() < wanted:
        cp.get_default_memory_pool().free_all_blocks()
    return _unreserved_bytes()


def without_caching() -> AbstractContextManager[Any]:
    """Within this, arrays take just the sum of their sizes, at the cost of calls on the driver.

    Otherwise the pool cuts a small array out of a large idle block, which it cannot then release.
    """
    allocate, pool = cp.cuda.get_allocator(), cp.get_default_memory_pool()

    def afresh(n_bytes: int) -> Any:
        pool.free_all_blocks()
        return allocate(n_bytes)

    return cp.cuda.using_allocator(afresh)


def give_back() -> None:
    """Return to the driver, and so to other libraries and processes, what no array uses."""
    if (pool := cp.get_default_memory_pool()).free_bytes() > IDLE_BYTES:
        pool.free_all_blocks()


def _unreserved_bytes() -> int:
    pool, (free, _) = cp.get_default_memory_pool(), cp.cuda.runtime.memGetInfo()
    limit = pool.get_limit()  # CUPY_GPU_MEMORY_LIMIT sets it, and 0 stands for none
    return max(min(free, limit - pool.total_bytes()), 0) if limit else free
