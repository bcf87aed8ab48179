"""Takes in an array that a user holds on a GPU."""

from collections.abc import Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from roughgpu.backends.config import get_config
from roughgpu.backends.gpu import health
from roughgpu_kernels.common.order_keys import from_keys, to_keys
from roughgpu_kernels.table import COUNT, WEIGHT, Array, HostArray, is_on_device, to_device_of

if TYPE_CHECKING:
    from roughgpu_kernels.cuda.ranges import RawColumns


def adopted(data: Any) -> Array:
    """A CuPy array over the same memory, or a copy on the host if that GPU cannot be used."""
    health.refuse(health.machine_problem())
    import cupy

    _, device = data.__dlpack_device__()
    with cupy.cuda.Device(device):
        array = data if isinstance(data, cupy.ndarray) else cupy.from_dlpack(data)
    if not (problem := health.problem(device)):
        return array
    backend = get_config().backend
    if backend == "cuda":
        health.refuse(problem)
    if backend == "auto":
        health.warn_once(problem)
    with health.using(device):
        return array.get(order="A")


def device_number(array: Array) -> int | None:
    return array.device.id if is_on_device(array) else None


def module() -> ModuleType:
    import cupy

    return cupy


def raw_columns(columns: Sequence[tuple[Array, Array | None]]) -> "RawColumns":
    """The kernels that encode columns, each given as its values and any mask of missing cells."""
    from roughgpu_kernels.cuda.ranges import RawColumns

    return RawColumns(columns)


def occurrences(indices: Array, n_values: int, weights: Array | None) -> HostArray:
    """How many rows have each index, by weight, as (n_values,) int64."""
    counts = np.zeros(n_values, COUNT)
    if len(indices):
        if weights is not None:
            weights = module().ascontiguousarray(to_device_of(indices, weights), WEIGHT)
        first, last = to_keys(np.array([[0], [n_values - 1]]).astype(indices.dtype))
        columns = raw_columns([(indices, None)])
        (counted,) = columns.count({0: (first, last)}, n_values.bit_length(), weights)
        counts[from_keys(counted.lows, indices.dtype)] = counted.weights[:, 0]
    return counts
