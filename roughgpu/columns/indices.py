"""Work on a column's indices, which may be on a device.

On the host it is done in slices, since NumPy widens each index to eight bytes.
"""

import itertools

import numpy as np

from roughgpu.backends.gpu import arrays
from roughgpu_kernels.table import Array, HostArray, is_on_device, to_device_of

SLICE = 1 << 17
FEW_COMPARED = 24
"""Up to so many values, comparing a long slice with each is quicker than NumPy's ``bincount``."""


def take(table: HostArray, indices: Array | None) -> Array:
    """``table[indices]``, or the table itself if there are no indices."""
    if indices is None:
        return table
    if is_on_device(indices):
        return to_device_of(indices, table)[indices]
    result = np.empty(len(indices), table.dtype)
    is_bytes = table.itemsize == indices.itemsize == 1 and len(table) <= 256
    for start in range(0, len(indices), SLICE):
        part = indices[start : start + SLICE]
        if is_bytes:  # several times as fast as indexing
            translated = part.tobytes().translate(table.tobytes().ljust(256))
            result[start : start + SLICE] = np.frombuffer(translated, table.dtype)
        else:
            result[start : start + SLICE] = table.take(part)
    return result


def occurrences(indices: Array, n_values: int, weights: Array | None = None) -> HostArray:
    """How many rows have each index, by weight."""
    if is_on_device(indices):
        return arrays.occurrences(indices, n_values, weights)
    counts = np.zeros(n_values, np.int64)
    if weights is None and n_values * indices.itemsize <= FEW_COMPARED and len(indices) >= SLICE:
        for start, value in itertools.product(range(0, len(indices), SLICE), range(1, n_values)):
            counts[value] += np.count_nonzero(indices[start : start + SLICE] == value)
        counts[0] = len(indices) - counts.sum()
        return counts
    step = max(SLICE, n_values)
    for start in range(0, len(indices), step):
        rows = slice(start, start + step)
        part = np.bincount(indices[rows], None if weights is None else weights[rows], n_values)
        counts += part.astype(np.int64, copy=False)
    return counts


def first_row(wanted: HostArray, indices: HostArray | None) -> int:
    """The first row that holds one of the wanted values."""
    return int(take(wanted, indices).argmax())
