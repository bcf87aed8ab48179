"""CuPy's kernels take every subnormal float32 for 0. These keep that from changing a code."""

from typing import Any

import numpy as np

from roughgpu.columns.source import Column, on_host
from roughgpu_kernels.table import Array, device_of, is_on_device

SMALLEST_NORMAL_BITS = 0x800000


def has_subnormals(array: Array) -> bool:
    """Whether an array has float32 values that a device would take for 0."""
    if array.dtype != np.float32:
        return False
    with device_of(array):
        magnitudes = array.view(np.int32) & 0x7FFFFFFF
        return bool(((magnitudes > 0) & (magnitudes < SMALLEST_NORMAL_BITS)).any().item())


def without_subnormals(column: Column) -> Column:
    """The column, moved to the host if CuPy's kernels would misread it."""
    values: Any = column.values
    return on_host(column) if is_on_device(values) and has_subnormals(values) else column


def comparable(values: Array, numbers: Any) -> tuple[Array, Any]:
    """A column and numbers on the host, in types that compare on any device as they do here.

    The column has no subnormals itself, or it would have been moved to the host.
    """
    if is_on_device(values) and values.dtype == np.float32:
        with np.errstate(over="ignore"):
            rounded = np.float32(numbers)
        if has_subnormals(rounded):
            return values.astype(np.float64), rounded.astype(np.float64)
    return values, numbers
