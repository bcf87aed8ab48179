"""Sends a large matrix to the GPU raw, where that is quicker than to encode it on the host."""

from dataclasses import replace

import numpy as np

from roughgpu.backends.config import get_config
from roughgpu.backends.gpu import arrays, health, sharing
from roughgpu.columns.source import Column, Numbers, Source
from roughgpu_kernels.table import HostArray

MIN_CELLS = 50_000_000
"""Fewer cells are encoded on the host, since the GPU's passes each wait for it."""
MAX_NARROW_BYTES = 2
"""Small whole numbers in a wider type cross the bus sooner if the host narrows them first."""
N_SAMPLES = 1000
BYTES_PER_ROW = 128
"""The room for the classes, the weights, and a column that must be sorted."""


def is_better_uploaded(matrix: HostArray) -> bool:
    """Whether a table that is to be used on a GPU is also best made there."""
    is_contiguous = matrix.flags.c_contiguous or matrix.flags.f_contiguous
    if matrix.size < MIN_CELLS or not (is_contiguous and _has_device_type(matrix)):
        return False
    if matrix.itemsize <= MAX_NARROW_BYTES:
        return True
    # The host sorts any column but one of whole numbers less than 256 apart, which takes longer.
    sample = matrix[:: max(len(matrix) // N_SAMPLES, 1)].astype(float)
    is_whole = np.isfinite(sample).all() and (sample == sample.round()).all()
    return not (is_whole and np.ptp(sample, axis=0).max() < 256)


def device_for(source: Source) -> int | None:
    """The GPU on which to encode a source, or ``None`` for the host."""
    matrix = source.matrix
    if not (isinstance(matrix, np.ndarray) and get_config().backend == "cuda"):
        return source.device
    if not is_better_uploaded(matrix) or health.machine_problem():
        return None
    if health.problem(device := sharing.assigned_device()):
        return None
    with health.using(device):
        n_bytes = matrix.nbytes + matrix.size + BYTES_PER_ROW * len(matrix)
        return device if arrays.has_room(n_bytes) else None


def on_device(source: Source, device: int | None) -> Source:
    """The source with its numbers on the device that ``device_for`` gave, which is current."""
    if source.matrix is None or device == source.device:
        return source
    matrix = arrays.uploaded(source.matrix)

    def column(j: int) -> Column:
        return Numbers(matrix[:, j]) if j < matrix.shape[1] else beside_rows(source.column(j))

    return replace(source, column=column, matrix=matrix, device=device)


def beside_rows(column: Column) -> Column:
    """A column on the current device, if it is a plain array of numbers."""
    is_plain = isinstance(column, Numbers) and column.indices is None and column.missing is None
    if is_plain and isinstance(column.values, np.ndarray) and _has_device_type(column.values):
        return Numbers(arrays.uploaded(column.values))
    return column


def _has_device_type(array: HostArray) -> bool:
    return array.dtype.kind in "biuf" and array.itemsize <= 8 and array.dtype.isnative
