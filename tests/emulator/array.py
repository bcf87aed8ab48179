"""The device array: memory with known bounds, which only kernels compute on."""

import math
import mmap
import operator
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

ALIGNMENT = 256
POISON = 0xA5
MAP_NORESERVE = 0x4000  # the mmap module has it only from Python 3.13


class Device(nullcontext):
    """There is just one."""

    id = 0


def _forwarded(name):
    return property(operator.attrgetter(f"_data.{name}"))


class ndarray:
    device = Device()
    shape, dtype, size, nbytes, flags = map(
        _forwarded, ("shape", "dtype", "size", "nbytes", "flags")
    )

    def __init__(self, data):
        self._data = data

    def __len__(self):
        return len(self._data)

    def __getitem__(self, index):
        """A view. One element is still an array."""
        return ndarray(self._data[index, ...])

    @property
    def data(self):
        """Of the pointer, there is only the call that fills memory."""
        octets = self._data.reshape(-1).view(np.uint8)
        return SimpleNamespace(memset_async=lambda value, n_bytes: octets[:n_bytes].fill(value))

    def view(self, dtype):
        return ndarray(self._data.view(dtype))

    def set(self, values):
        self._data[...] = values

    def get(self):
        return self._data.copy()

    def item(self):
        return self._data.item()


def empty(shape, dtype):
    """Filled with a conspicuous pattern, because fresh memory that is zero by luck hides bugs."""
    n_bytes = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.full(n_bytes + ALIGNMENT, POISON, np.uint8)
    return ndarray(np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % ALIGNMENT))


def full(shape, value, dtype):
    array = empty(shape, dtype)
    array.set(value)
    return array


def zeros(shape, dtype):
    return full(shape, 0, dtype)


def asarray(values, dtype=None):
    values = np.asarray(values, dtype)
    return full(values.shape, values, values.dtype)


def cumsum(array):
    return asarray(array.get().cumsum())


def sparse_zeros(shape, dtype):
    """A device array of zeros that takes memory only where it is written. Not a part of CuPy.

    For testing 64-bit indexing: make an array of more than 2**32 elements, set a line at its far
    end, and launch a kernel that reads just that part.
    """
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    pages = mmap.mmap(-1, n_bytes, mmap.MAP_PRIVATE | MAP_NORESERVE)
    return ndarray(np.frombuffer(pages, dtype).reshape(shape))
