"""Copies a large array to the current device in pieces, through two pinned buffers.

The bus reads only pinned memory, and to pin a whole table takes far longer than to copy it. So the
host's threads fill one buffer while the bus empties the other. CuPy's pool keeps both for reuse.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import cupy as cp
import numpy as np
from numpy.typing import NDArray

from roughgpu_kernels.runtime.threads import chunks, default_threads, parallel_map

PIECE_BYTES = 1 << 25
"""The size of a buffer. It is a power of two, so a piece holds whole numbers of any type."""
MAX_THREADS = 8
"""About this many can fill a buffer as fast as the bus empties it."""


def is_large(array: Any) -> bool:
    """Whether an array is on the host, and long enough to gain from the buffers."""
    return isinstance(array, np.ndarray) and array.nbytes > 2 * PIECE_BYTES


def in_pieces(
    source: NDArray[Any], target: Any, piece_bytes: int | None = None
) -> Iterator[tuple[int, int]]:
    """Copy an array to a C-contiguous device array of its shape and type.

    This yields the start and stop of each piece, in bytes. A kernel that is then launched on the
    current stream finds that piece in place, and runs while the next is on its way.
    """
    data = np.ascontiguousarray(source).reshape(-1).view(np.uint8)
    computing, copying = cp.cuda.get_current_stream(), cp.cuda.Stream(non_blocking=True)
    copying.wait_event(computing.record())  # earlier kernels may still use the target's memory
    size = piece_bytes or PIECE_BYTES
    buffers = _Buffer(size), _Buffer(size)
    try:
        for start, buffer in zip(range(0, len(data), size), itertools.cycle(buffers)):
            piece = data[start : start + size]
            computing.wait_event(buffer.send(piece, target.data.ptr + start, copying))
            yield start, start + len(piece)
    finally:
        copying.synchronize()
        for buffer in buffers:
            buffer.release()


class _Buffer:
    def __init__(self, n_bytes: int) -> None:
        self._bytes = np.frombuffer(cp.cuda.alloc_pinned_memory(n_bytes), np.uint8)
        self._emptied: Any = None

    def send(self, piece: NDArray[np.uint8], address: int, stream: Any) -> Any:
        """Start to copy some bytes to an address on the device. The event marks their arrival."""
        if self._emptied:
            self._emptied.synchronize()
        threads = min(default_threads(), MAX_THREADS)
        runs = [slice(*run) for run in chunks(len(piece), -(-len(piece) // threads))]
        parallel_map(lambda run: np.copyto(self._bytes[run], piece[run]), runs, threads)
        runtime, pinned = cp.cuda.runtime, self._bytes.ctypes.data
        runtime.memcpyAsync(address, pinned, len(piece), runtime.memcpyHostToDevice, stream.ptr)
        self._emptied = stream.record()
        return self._emptied

    def release(self) -> None:
        """Give the memory back to the pool now. A thread that came too late may still hold this."""
        del self._bytes
