"""Keeps a table on a GPU from its first use there until it is deleted, if the work on it fits."""

import gc
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from roughgpu.backends.gpu import health
from roughgpu.errors import BackendError
from roughgpu.formatting import format_size
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.cuda.faults import CudaError, cupy_faults
from roughgpu_kernels.table import EncodedTable

if TYPE_CHECKING:
    from roughgpu_kernels.cuda.backend import CudaBackend

RESERVED_BYTES = 32_000_000
"""For the driver, which loads kernels as they are used and rounds allocations up."""
AMPLE = 3
"""With this many times the memory that work needs, what CuPy's pool wastes does not matter."""

# Both go by the id of a table. A weak dictionary would not promise to let go of a backend before
# its memory is given back.
_backends: dict[int, "CudaBackend"] = {}
_watched: set[tuple[int, int]] = set()


def device_holding(table: EncodedTable) -> int | None:
    held = _backends[id(table)].table if id(table) in _backends else table
    return held.codes.device.id if held.on_device else None


def needed_bytes(table: EncodedTable, method_room: int) -> int:
    """The device memory that a method takes, beyond what the table holds there now."""
    upload = table.nbytes if device_holding(table) is None else 0
    return upload + memory_bounds.scratch(table) + method_room + RESERVED_BYTES


@contextmanager
def loaded(table: EncodedTable, method_room: int) -> Iterator["CudaBackend"]:
    """The table's backend, for one method. If a device holds the table, it must be current."""
    from roughgpu_kernels.cuda import device, memory
    from roughgpu_kernels.cuda.backend import CudaBackend

    needed = needed_bytes(table, method_room)
    if needed > (free := memory.free_bytes(AMPLE * needed)):
        raise BackendError(
            f"This work needs {format_size(needed)} on the GPU, which has {format_size(free)} "
            "free. Use the cpu backend, or free GPU memory."
        )
    with nullcontext() if free >= AMPLE * needed else memory.without_caching():
        if id(table) not in _backends:
            release_with(table, device.current())
            _backends[id(table)] = CudaBackend(table)
        yield _backends[id(table)]


def unload(table: EncodedTable, device: int) -> None:
    """Give back the table's copy on a device, and all memory that work on it has taken."""
    _backends.pop(id(table), None)
    gc.collect()  # the frames of an error, and so the arrays of the failed work, may lie in a cycle
    _give_back(device)


def take_over(table: EncodedTable) -> None:
    """Finish a table that was made on a device, and have its memory given back when it is deleted.

    Its kernels are waited for, since it may next be used on another stream, and the owner of the
    raw arrays may change or free them.
    """
    from roughgpu_kernels.cuda import device

    with health.using(number := table.codes.device.id):
        device.wait()
    release_with(table, number)


def release_with(table: EncodedTable, device: int) -> None:
    """Have a device's memory given back when the table is deleted."""
    if (key := (id(table), device)) not in _watched:
        _watched.add(key)
        weakref.finalize(table, _release, key, vars(table), os.getpid()).atexit = False


def _release(key: tuple[int, int], fields: dict[str, Any], process: int) -> None:
    table_id, device = key
    _watched.remove(key)
    _backends.pop(table_id, None)
    fields.clear()  # a finalizer runs while the table still has its arrays
    if process == os.getpid():  # a forked child cannot call on CUDA
        _give_back(device)


def _give_back(number: int) -> None:
    from roughgpu_kernels.cuda import device, memory

    # After a crash, the driver takes nothing back.
    with suppress(CudaError), cupy_faults(), device.selected(number):
        memory.give_back()
