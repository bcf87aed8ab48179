"""Keeps arrays in a temporary file, and joins strings from there and from memory."""

import io
import itertools
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from roughgpu.columns import arrow
from roughgpu.errors import RoughGPUError
from roughgpu.readers.streams import temporary_file
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import HostArray


class SpillFile:
    """A temporary file, which is made when it gets its first array and closes with the stack."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._lock = stack, threading.Lock()
        self._file: Any = None

    def put(self, array: HostArray) -> "Spilled":
        try:
            self._file = self._file or temporary_file(self._stack)
            start = self._file.seek(0, io.SEEK_END)
            self._file.write(array.data)
            self._file.flush()
        except OSError as error:
            raise RoughGPUError(
                f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}. "
                "Free some space, or set TMPDIR to another folder."
            ) from None
        return Spilled(self, start, len(array), array.dtype)

    def read_into(self, target: HostArray, start: int) -> None:
        with self._lock:
            self._file.seek(start)
            self._file.readinto(target.data)


class Spilled(NamedTuple):
    """An array of one dimension in a ``SpillFile``."""

    file: SpillFile
    start: int
    size: int
    dtype: np.dtype[Any]

    def read(self) -> HostArray:
        self.file.read_into(array := np.empty(self.size, self.dtype), self.start)
        return array


class SpilledStrings(NamedTuple):
    """The ``arrow.layout`` of some strings."""

    data: Spilled
    bounds: Spilled


def joined(parts: Sequence[Any]) -> Any:
    """One Arrow array of strings from several, any of which may be ``SpilledStrings``."""
    layouts: list[Any] = [p if isinstance(p, SpilledStrings) else arrow.layout(p) for p in parts]
    starts = [0, *itertools.accumulate(data.size for data, _ in layouts)]
    firsts = [0, *itertools.accumulate(bounds.size - 1 for _, bounds in layouts)]
    kind, bound = (pa.string(), np.int32) if starts[-1] < 2**31 else (pa.large_string(), np.int64)
    all_data, all_bounds = np.empty(starts[-1], np.uint8), np.zeros(firsts[-1] + 1, bound)

    def copy(i: int) -> None:
        (data, bounds), target = layouts[i], all_data[starts[i] : starts[i + 1]]
        if isinstance(data, Spilled):
            data.file.read_into(target, data.start)
            bounds = bounds.read()
        else:
            target[:] = data
        np.add(bounds[1:], starts[i], all_bounds[firsts[i] + 1 : firsts[i + 1] + 1], dtype=bound)

    parallel_map(copy, range(len(parts)), arrow.threads_for(firsts[-1]))
    buffers = [None, pa.py_buffer(all_bounds), pa.py_buffer(all_data)]
    return pa.Array.from_buffers(kind, firsts[-1], buffers)
